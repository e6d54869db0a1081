"""A task to fit the model on, as a folder.

It has a source.* graph, a target.* graph unless the task is to find duplicates, and these files:

- reference.tsv: the true links. It is empty where no entity has a partner.
- scope.txt, if only some sources were judged: their IRIs.
- known.tsv, if the reference is partial: links whose ends were judged. Pairs of other entities count neither way.
- planted.tsv, if some pairs are there to be hard: those pairs. An error on one costs more than another.
- seeds.tsv, if some links are given.

A task's family is its name up to the first "@" or "~", or else what a file family.txt says. Tasks from the same data
belong in one family.
"""

import re
from pathlib import Path

Pair = tuple[str, str]


def pairs(text: str) -> set[Pair]:
    rows = (line.split("\t") for line in text.splitlines())
    return {(row[0], row[1]) for row in rows if row[0] not in ("source", row[1])}


class Task:
    def __init__(self, folder: Path) -> None:
        def read(name: str, folder: Path = folder) -> str:
            return (folder / name).read_text() if (folder / name).exists() else ""

        self.folder, self.name = folder, folder.name
        whole = re.split("[@~]", self.name)[0]
        self.family = read("family.txt", folder.with_name(whole)).strip() or whole
        self.graphs = [graph for side in ("source", "target") for graph in folder.glob(f"{side}.*")]
        self.seeds, self.planted = pairs(read("seeds.tsv")), pairs(read("planted.tsv"))
        self.reference = pairs(read("reference.tsv")) - self.seeds
        known = pairs(read("known.tsv"))
        self.judged_sources = set(read("scope.txt").split()) | {source for source, _ in known}
        self.judged_targets = {target for _, target in known}

    def is_judged(self, pair: Pair) -> bool:
        return not self.judged_sources or pair[0] in self.judged_sources or pair[1] in self.judged_targets

    def command(self, sameas: str) -> list[str]:
        """Writes the links to standard output."""
        seeds = ["--seeds", str(self.folder / "seeds.tsv")] if self.seeds else []
        verb = "link" if len(self.graphs) == 2 else "dedupe"
        return [sameas, verb, *map(str, self.graphs), *seeds, "--format", "tsv", "--threads", "1"]
