"""Cuts each task of a folder into smaller ones, for judge.py to train on: python benches/cuts.py TASKS [COUNT]

The cuts differ in size, in the share of entities that keep their partner, and in the properties that remain. Without
them the judge could tell each task by its size, and would learn it by heart. Only whole tasks in gzipped N-Triples are cut.
"""

import gzip
import random
import sys
from pathlib import Path

from tasks import Task

LINKS = [10, 30, 100, 300, 1000]
# Every third cut is a short list, as a sheet of a few rows is.
FEW_LINKS = [2, 4, 8, 15]
SHARES_WITH_PARTNER = [0, 0.05, 0.1, 0.2, 0.4, 0.7, 0.9, 1]
MAX_OTHERS = [100, 1000, 3000, 8000]
# A property whose name has one of these is never left out.
NAMING = ("name", "label", "title", "type")

# The lines of each subject.
Graph = dict[str, list[str]]


def read(file: Path) -> Graph:
    graph: Graph = {}
    with gzip.open(file, "rt", newline="\n") as lines:
        for line in lines:
            graph.setdefault(line[1 : line.find("> ")], []).append(line)
    return graph


def write_cut(folder: Path, graphs: list[Graph], task: Task, draw: random.Random, sizes: list[int]) -> None:
    sources = sorted({source for source, _ in task.reference})
    chosen = set(draw.sample(sources, min(len(sources), draw.choice(sizes))))
    share = draw.choice(SHARES_WITH_PARTNER if len(chosen) >= 100 else SHARES_WITH_PARTNER[4:])
    partnered = {source for source in sorted(chosen) if draw.random() < share}
    gone = {target for source, target in task.reference if source in chosen - partnered}
    targets = {target for source, target in task.reference if source in partnered} - gone
    others = [sorted(graphs[0].keys() - set(sources)), sorted(graphs[1].keys() - gone)]
    counts = [int(len(others[0]) * len(chosen) / len(sources) * draw.random()), draw.choice(MAX_OTHERS)]
    kept = [
        own | set(draw.sample(rest, min(len(rest), count, MAX_OTHERS[-1])))
        for own, rest, count in zip((chosen, targets), others, counts, strict=True)
    ]
    share_of_properties, seed = draw.choice([1, 1, 1, 0.5, 0]), draw.random()
    folder.mkdir(exist_ok=True)
    for side, graph, entities in zip(("source", "target"), graphs, kept, strict=True):
        lines = [(line, *line.split(" ", 2)[1:]) for entity in sorted(entities) for line in graph.get(entity, [])]
        properties = {
            name
            for name in {name for _, name, _ in lines}
            if any(word in name.lower() for word in NAMING)
            or random.Random(f"{seed}{name}").random() < share_of_properties
        }
        (folder / f"{side}.nt").write_text(
            "".join(
                line
                for line, name, value in lines
                if name in properties and (value[1:-4] in entities or value[1:-4] not in graph)
            )
        )
    links = [link for link in task.reference if link[0] in kept[0] and link[1] in kept[1]]
    for name, pairs in (("reference", links), ("known", [link for link in task.reference if link[0] in chosen])):
        (folder / f"{name}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in sorted(pairs)))


def main(folder: str, count: str = "12") -> None:
    for task in map(Task, sorted(Path(folder).iterdir())):
        if "@" in task.name or task.seeds or not all(graph.name.endswith(".nt.gz") for graph in task.graphs):
            continue
        graphs = [read(graph) for graph in task.graphs]
        for number in range(int(count)):
            name = f"{task.name}@cut{number}"
            write_cut(Path(folder, name), graphs, task, random.Random(name), FEW_LINKS if number % 3 == 2 else LINKS)


if __name__ == "__main__":
    main(*sys.argv[1:])
