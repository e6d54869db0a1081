"""Makes tasks for `dedupe` out of other tasks, for judge.py to train on: python benches/duplicates.py FOLDER COUNT TASK...

The records of a task's graphs go into one graph. Each of the COUNT cuts has its own size and its own share of
duplicates, and in some each record is only a name, or all its values in one string.
Only tasks in gzipped N-Triples or CSV are read. Give none whose graphs have duplicates that its reference lacks.
"""

import csv
import gzip
import json
import random
import re
import sys
from itertools import combinations
from pathlib import Path

from tasks import Task

CLUSTERS = [10, 30, 100, 300, 1000]
SHARES_WITH_DUPLICATES = [0, 0.03, 0.1, 0.3, 0.6, 1, 1]
MAX_CLUSTER_SIZES = [2, 4, 10, 100]
MAX_OTHERS = [0, 100, 1000, 3000]
NAMES = ("name", "label", "preflabel", "title")

# The values of each entity, each with the last part of its property.
Records = dict[str, list[tuple[str, str]]]


def read(file: Path) -> Records:
    records: Records = {}
    if file.suffix == ".csv":
        with file.open(newline="") as rows:
            for row in csv.DictReader(rows):
                entity = row.pop("id")
                records[entity] = [(column, json.dumps(cell, ensure_ascii=False)[1:-1]) for column, cell in row.items()]
        return records
    with gzip.open(file, "rt", newline="\n") as lines:
        for found in filter(None, (re.match(r'<(.*?)> <.*?([^/#:]*)> "(.*)"', line) for line in lines)):
            records.setdefault(found[1], []).append((found[2], found[3]))
    return records


def one_graph(task: Task) -> Records:
    """Properties with one name become one. Those that only one of the graphs has are left out."""

    def unified(name: str) -> str:
        return "name" if (name := re.sub(r"[\W_]", "", name.lower())) in NAMES else name

    graphs = [read(graph) for graph in task.graphs]
    shared = set.intersection(*({unified(name) for own in graph.values() for name, _ in own} for graph in graphs))
    return {
        entity: values
        for graph in graphs
        for entity, own in graph.items()
        if (values := [(unified(name), value) for name, value in own if value and unified(name) in shared])
    }


def clusters_of(task: Task, records: Records) -> list[list[str]]:
    cluster_of: dict[str, set[str]] = {}
    for ends in sorted(task.reference):
        if all(end in records for end in ends):
            joined = set[str]().union(*(cluster_of.get(end, {end}) for end in ends))
            cluster_of |= dict.fromkeys(joined, joined)
    return sorted(sorted(cluster) for entity, cluster in cluster_of.items() if entity == min(cluster))


def write_cut(folder: Path, task: Task, records: Records, clusters: list[list[str]]) -> None:
    draw = random.Random(folder.name)
    others = sorted(records.keys() - {entity for cluster in clusters for entity in cluster})
    # Planted look-alikes are few, and were made to differ in their fields. So such a task stays whole.
    form = "fields" if task.planted else draw.choice(["fields", "fields", "name", "string"])
    if not task.planted:
        share, max_size = draw.choice(SHARES_WITH_DUPLICATES), draw.choice(MAX_CLUSTER_SIZES)
        clusters = [
            draw.sample(cluster, min(len(cluster), max_size if draw.random() < share else 1))
            for cluster in draw.sample(clusters, min(len(clusters), draw.choice(CLUSTERS)))
        ]
        others = draw.sample(others, min(len(others), draw.choice(MAX_OTHERS)))
    clustered = [entity for cluster in clusters for entity in cluster]

    def values(entity: str) -> list[tuple[str, str]]:
        own = sorted(records[entity], key=lambda field: (field[0] != "name", field[0]))
        return {"fields": own, "name": own[:1], "string": [("name", ", ".join(value for _, value in own[:8]))]}[form]

    files = {
        "source.nt": [
            f'<{entity}> <urn:field:{name}> "{value}" .'
            for entity in clustered + others
            for name, value in values(entity)
        ],
        "reference.tsv": ["\t".join(pair) for cluster in clusters for pair in combinations(cluster, 2)],
        "planted.tsv": ["\t".join(pair) for pair in sorted(task.planted)],
        "scope.txt": clustered if task.judged_sources else [],
        "family.txt": [task.family],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))


def main(folder: str, count: str, *tasks: str) -> None:
    for task in (Task(Path(path)) for path in tasks):
        if all(graph.name.endswith((".nt.gz", ".csv")) for graph in task.graphs):
            records = one_graph(task)
            clusters = clusters_of(task, records)
            for number in range(int(count) if clusters else 0):
                write_cut(Path(folder, f"{task.name}-cut{number}"), task, records, clusters)


if __name__ == "__main__":
    main(*sys.argv[1:])
