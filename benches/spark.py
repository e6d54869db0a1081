"""Cost and F1 on a local cluster of two executor processes, beside one machine.

python benches/spark.py PAIR... [--partitions 8] [--model none] [--kill] [--share 0.1]

A pair is a folder with source.nt.gz, target.nt.gz and reference.tsv.
"""

import argparse
import gzip
import json
import tempfile
import threading
import time
import urllib.request
import zlib
from pathlib import Path
from typing import Any

import psutil
import sameas
import sameas.spark
from pyspark.sql import SparkSession


def cpu_seconds() -> float:
    """Of this process and all below it, ended ones too."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return float(sum(sum(process.cpu_times()[:4]) for process in family))


def shuffled_megabytes(spark: SparkSession) -> float:
    context = spark.sparkContext
    with urllib.request.urlopen(
        f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/allexecutors"
    ) as reply:
        return float(sum(executor["totalShuffleWrite"] for executor in json.load(reply)) / 1e6)


def kill_an_executor(work: Path) -> None:
    """In the middle of the first scoring."""
    while not list(work.glob("*/*-scores-1/_temporary/*/task_*")):
        time.sleep(0.1)
    family = psutil.Process().children(recursive=True)
    next(process for process in family if "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())).kill()
    print("killed an executor", flush=True)


def unpacked(file: Path, share: float, folder: Path) -> Path:
    """With the triples of this share of the subjects."""
    path = folder / file.stem
    with gzip.open(file) as lines, path.open("wb") as out:
        out.writelines(line for line in lines if zlib.crc32(line[: line.find(b" ")]) < share * 2**32)
    return path


def measure(spark: SparkSession, pair: Path, options: argparse.Namespace, work: Path) -> dict[str, Any]:
    source, target = (unpacked(pair / f"{side}.nt.gz", options.share, work) for side in ("source", "target"))
    model: dict[str, Any] = {"model": options.model} if options.model else {}
    cpu = time.process_time()
    alone = sameas.link(source, target, **model)
    alone_cpu = time.process_time() - cpu
    if options.kill:
        threading.Thread(target=kill_an_executor, args=[work], daemon=True).start()
    cpu, wall, shuffled = cpu_seconds(), time.monotonic(), shuffled_megabytes(spark)
    linked = sameas.spark.link(source, target, work=work, partitions=options.partitions, **model)
    cost = {"wall s": time.monotonic() - wall, "CPU s": cpu_seconds() - cpu}
    scores = [
        sameas.evaluate(links, pair / "reference.tsv", judge="either") for links in (alone, linked.links.toArrow())
    ]
    return {
        "triples": alone.summary["source"]["triples"] + alone.summary["target"]["triples"],
        "F1 alone": scores[0]["f1"],
        "CPU s alone": alone_cpu,
        "F1": scores[1]["f1"],
        "precision": scores[1]["precision"],
        **cost,
        "shuffled MB": shuffled_megabytes(spark) - shuffled,
        "kept MB": sum(file.stat().st_size for file in work.glob("sameas-*/*/*")) / 1e6,
        "rounds": linked.rounds,
        "largest partition": linked.largest_partition,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="+", type=Path)
    parser.add_argument("--partitions", type=int, default=8)
    parser.add_argument("--model")
    parser.add_argument("--kill", action="store_true", help="kill an executor while it scores")
    parser.add_argument(
        "--share", type=float, default=1.0, help="keep this share of the subjects, to see the cost alone"
    )
    options = parser.parse_args()
    settings = {
        "spark.master": "local-cluster[2,1,3072]",
        "spark.executor.memory": "3g",
        "spark.sql.shuffle.partitions": "4",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "FATAL",
    }
    spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    for pair in options.pairs:
        with tempfile.TemporaryDirectory() as work:
            figures = measure(spark, pair, options, Path(work))
        print(pair.name, *(f"{name} {round(value, 3)}" for name, value in figures.items()), sep=", ", flush=True)


if __name__ == "__main__":
    main()
