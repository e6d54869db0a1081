"""Spark Connect, as on Databricks, where a session has no `sparkContext`."""

import subprocess
import sys

from test_spark import graph, write

# A process has either a classic session or one of Spark Connect.
PROGRAM = """
import sys
import sameas.spark
from pyspark.sql import SparkSession

spark = SparkSession.builder.remote("local[2]").config("spark.sql.shuffle.partitions", "2").getOrCreate()
source, target, work = sys.argv[1:]
linked = sameas.spark.link(source, target, work=work, partitions=2, rounds=2, model=None)
for row in linked.links.collect():
    print("link", row.source, row.target)
spark.stop()
"""


def test_it_links_through_a_local_connect_server(tmp_path):
    files = [write(tmp_path / f"{side}.nt", graph(side, range(300))) for side in "ab"]
    run = subprocess.run([sys.executable, "-c", PROGRAM, *files, tmp_path], check=False, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]
    links = {tuple(line.split()[1:]) for line in run.stdout.splitlines() if line.startswith("link urn:a:person")}
    truth = {(f"urn:a:person:{7 * number}", f"urn:b:person:{11 * number}") for number in range(300)}
    assert len(links & truth) >= 285 and len(links - truth) <= 3
