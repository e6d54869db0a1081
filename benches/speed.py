"""Prints the speed table of docs/results.md, with Splink beside it: python benches/speed.py SAMEAS PAIRS

PAIRS is the folder of the pairs. Each run starts with no vectors cached.
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

ROWS = [
    ("doremus-fp", []),
    ("artists-moma-nga", []),
    ("aac-princeton-npg", []),
    ("icews-wiki", []),
    ("nomisma-pleiades", []),
    ("dbp15k-zh", []),
    ("dbp15k-fr", []),
    ("dbp15k-fr", ["--model", "none"]),
    ("baseball", []),
]
# Times are scaled to a machine that compresses baseball's two files in so many CPU seconds.
REFERENCE_SECONDS = 4.2
BASEBALL_COLUMNS = {
    "source": {"nameFirst": "first", "nameLast": "last", "nameGiven": "given"}
    | {"birthYear": "year", "birthMonth": "month", "birthDay": "day"},
    "target": {"name_first": "first", "name_last": "last", "name_given": "given"}
    | {"birth_year": "year", "birth_month": "month", "birth_day": "day"},
}


def f1(sameas: str, links: Path, pair: Path) -> float:
    """Of the links that the reference covers."""
    if (pair / "scope.txt").exists():
        scope = set((pair / "scope.txt").read_text().split())
        header, *rows = links.read_text().splitlines(keepends=True)
        links.write_text(header + "".join(row for row in rows if row.split("\t")[0] in scope))
    judge = "either" if json.loads((pair / "pair.json").read_text())["scoring"] == "partial" else "all"
    command = [sameas, "eval", str(links), str(pair / "reference.tsv"), "--json", "--judge", judge]
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["f1"])


def link(sameas: str, pair: Path, flags: list[str], links: Path) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes, by GNU time."""
    graphs = [str(next(pair.glob(f"{side}.*"))) for side in ("source", "target")]
    with tempfile.TemporaryDirectory() as cache:
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        variables = os.environ | {"XDG_CACHE_HOME": cache, "HF_HOME": hub}
        command = ["time", "-f", "%U %S %e %M", sameas, "link", *graphs, "-o", str(links), *flags]
        done = subprocess.run(command, env=variables, check=True, capture_output=True, text=True)
    user, system, wall, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, wall, kilobytes / 1024


def table(file: Path, columns: dict[str, str]) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    with gzip.open(file, "rt") as lines:
        for line in lines:
            subject, predicate, value = line.split(" ", 2)
            if column := columns.get(predicate[predicate.rfind("/") + 1 : -1]):
                rows.setdefault(subject[1:-1], {"unique_id": subject[1:-1]})[column] = value[1:-4].lower()
    return pd.DataFrame(rows.values(), columns=["unique_id", *columns.values()], dtype=object)


def splink(pair: Path, links: Path) -> tuple[float, float, float]:
    """With a model that was written for baseball. The time starts once its tables are loaded."""
    tables = [table(pair / f"{side}.nt.gz", columns) for side, columns in BASEBALL_COLUMNS.items()]
    cpu, wall = time.process_time(), time.monotonic()
    name, birth = block_on("first", "last"), block_on("year", "month", "day")
    settings = SettingsCreator(
        link_type="link_only",
        comparisons=[compare.NameComparison(column) for column in ("first", "last", "given")]
        + [compare.ExactMatch(column) for column in ("year", "month", "day")],
        blocking_rules_to_generate_predictions=[name, birth, block_on("last", "year")],
    )
    database = DuckDBAPI()
    frames = [database.register(frame, dataset_display_name=side) for frame, side in zip(tables, "ab", strict=True)]
    linker = Linker(frames, settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match([block_on("first", "last", "year")], recall=0.9)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for rule in (name, birth):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    found = linker.inference.predict(threshold_match_probability=0.5).as_pandas_dataframe()
    found = found.sort_values("match_weight", ascending=False).drop_duplicates("unique_id_l")
    cost = time.process_time() - cpu, time.monotonic() - wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    found[["unique_id_l", "unique_id_r"]].to_csv(links, sep="\t", header=["source", "target"], index=False)
    return cost


def compressing_seconds(file: Path) -> float:
    data, start = gzip.decompress(file.read_bytes()), time.process_time()
    gzip.compress(data)
    return time.process_time() - start


def main(sameas: str, folder: str) -> None:
    pairs = Path(folder)
    compressing = sum(map(compressing_seconds, (pairs / "baseball").glob("*.nt.gz")))
    print(f"gzip.compress takes {compressing:.1f} CPU s here.\n")
    print("| pair | flags | CPU s | scaled | wall s | wall / CPU | peak MB | F1 |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as work:
        links = Path(work, "links.tsv")

        def show(name: str, flags: str, cpu: float, wall: float, megabytes: float) -> None:
            times = f"{cpu:.1f} | {cpu * REFERENCE_SECONDS / compressing:.1f} | {wall:.1f} | {wall / cpu:.2f}"
            print(
                f"| {name} | {flags} | {times} | {megabytes:,.0f} | {f1(sameas, links, pairs / name):.3f} |", flush=True
            )

        for name, flags in ROWS:
            show(name, " ".join(flags), *link(sameas, pairs / name, flags, links))
        show("baseball", "Splink, after loading", *splink(pairs / "baseball", links))


if __name__ == "__main__":
    main(*sys.argv[1:])
