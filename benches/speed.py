"""Prints the speed table of docs/results.md, with Splink beside it: python benches/speed.py PAIRS SAMEAS...

PAIRS is the folder of the pairs. Give a second binary to compare two builds. Each figure is that of the middle one of
three runs, which start with no vectors cached.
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
from typing import NamedTuple

import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

# The name with "@" is a folder with 1,000 of that pair's sources, written as events. Half have a partner.
ROWS = [
    ("doremus-fp", []),
    ("artists-moma-nga", []),
    ("aac-princeton-npg", []),
    ("artists-moma-nga@50_1000~events", []),
    ("icews-wiki", []),
    ("nomisma-pleiades", []),
    ("dbp15k-zh", []),
    ("dbp15k-fr", []),
    ("dbp15k-fr", ["--model", "none"]),
    ("music-5", []),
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


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def f1(sameas: str, links: Path, pair: Path) -> float:
    """Of the links that the reference covers."""
    if (pair / "scope.txt").exists():
        scope = set((pair / "scope.txt").read_text().split())
        header, *rows = links.read_text().splitlines(keepends=True)
        links.write_text(header + "".join(row for row in rows if row.split("\t")[0] in scope))
    judge = "either" if json.loads((pair / "pair.json").read_text())["scoring"] == "partial" else "all"
    command = [sameas, "eval", str(links), str(pair / "reference.tsv"), "--json", "--judge", judge]
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["f1"])


def cost(command: list[str]) -> Cost:
    """By GNU time."""

    def once() -> Cost:
        with tempfile.TemporaryDirectory() as cache:
            hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
            variables = os.environ | {"XDG_CACHE_HOME": cache, "HF_HOME": hub}
            timed = ["time", "-f", "%U %S %e %M", *command]
            done = subprocess.run(timed, env=variables, check=True, capture_output=True, text=True)
        user, system, wall, kilobytes = map(float, done.stderr.splitlines()[-1].split())
        return Cost(user + system, wall, kilobytes / 1024)

    return sorted(once() for _ in range(3))[1]


def graphs(pair: Path) -> list[str]:
    return [str(graph) for side in ("source", "target") for graph in sorted(pair.glob(f"{side}*"))]


def link(sameas: str, pair: Path, flags: list[str], links: Path) -> Cost:
    verb = "link" if len(graphs(pair)) == 2 else "cluster"
    return cost([sameas, verb, *graphs(pair), "-o", str(links), *flags])


def after_loading(sameas: str, pair: Path, whole: Cost) -> Cost:
    """What remains of the `whole` run, less the time to load each graph for an empty query."""
    loads = [cost([sameas, "query", graph, "ASK {}"]) for graph in graphs(pair)]
    cpu, wall = sum(load.cpu for load in loads), sum(load.wall for load in loads)
    return Cost(whole.cpu - cpu, whole.wall - wall, whole.megabytes)


def table(file: Path, columns: dict[str, str]) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    with gzip.open(file, "rt") as lines:
        for line in lines:
            subject, predicate, value = line.split(" ", 2)
            if column := columns.get(predicate[predicate.rfind("/") + 1 : -1]):
                rows.setdefault(subject[1:-1], {"unique_id": subject[1:-1]})[column] = value[1:-4].lower()
    return pd.DataFrame(rows.values(), columns=["unique_id", *columns.values()], dtype=object)


def splink(pair: Path, links: Path) -> Cost:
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
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    found[["unique_id_l", "unique_id_r"]].to_csv(links, sep="\t", header=["source", "target"], index=False)
    return Cost(cpu, wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def compressing_seconds(file: Path) -> float:
    data, start = gzip.decompress(file.read_bytes()), time.process_time()
    gzip.compress(data)
    return time.process_time() - start


def main(folder: str, *binaries: str) -> None:
    pairs = Path(folder)
    compressing = sum(map(compressing_seconds, (pairs / "baseball").glob("*.nt.gz")))
    print(f"gzip.compress takes {compressing:.1f} CPU s here.\n")
    print("| pair | by | CPU s | scaled | wall s | peak MB | F1 |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as work:
        links = Path(work, "links.tsv")

        def show(name: str, by: list[str], spent: Cost) -> None:
            times = f"{spent.cpu:.2f} | {spent.cpu * REFERENCE_SECONDS / compressing:.2f} | {spent.wall:.1f}"
            score = f1(binaries[0], links, pairs / name)
            print(f"| {name} | {' '.join(by)} | {times} | {spent.megabytes:,.0f} | {score:.3f} |", flush=True)

        for name, flags in ROWS:
            for sameas in binaries:
                whole = link(sameas, pairs / name, flags, links)
                show(name, [Path(sameas).name, *flags], whole)
                if name == "baseball":
                    show(name, [Path(sameas).name, "after loading"], after_loading(sameas, pairs / name, whole))
        show("baseball", ["Splink", "after loading"], splink(pairs / "baseball", links))


if __name__ == "__main__":
    main(*sys.argv[1:])
