"""Measures `check` and `link --previous` on pairs with known links: python benches/check.py SAMEAS PAIR ...

A pair is a folder with source.*, target.* and reference.tsv. Up to 2,000 of its true links are drawn. A tenth of them get
a wrong target: a random one, a sibling of the right one, or a namesake. A few targets are deleted, among them the
right ones of a fifth of the wrong links, and a few are merged
into a record with a new IRI.

Then the pair is linked, and updated twice: with the same graphs, and after 1% of the target's records have changed.
"""

import csv
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

LINKS = 2000
WRONG, DELETED, MERGED, CHANGED = 0.1, 0.02, 0.02, 0.01
REPLACED_BY = "<http://purl.org/dc/terms/isReplacedBy>"
LITERAL = re.compile(r'"(.*)"')

Link = tuple[str, str]
Records = dict[str, list[list[str]]]


def sameas(*arguments: object) -> str:
    return subprocess.run([sys.argv[1], *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def links_in(text: str) -> set[Link]:
    return {(cells[0], cells[1]) for line in text.splitlines()[1:] if len(cells := line.split("\t")) > 1}


def read_records(graph: Path, folder: Path) -> Records:
    """The predicates and objects of each subject, as N-Triples spells them."""
    (folder / "other.nt").write_text('<urn:a> <urn:b> "c" .\n')
    saved = ["--source-save", folder / "saved.nt"]
    sameas("link", graph, folder / "other.nt", "--model", "none", *saved)
    records: Records = defaultdict(list)
    for line in (folder / "saved.nt").read_text().split("\n")[:-1]:
        subject, predicate, value = line.removesuffix(" .").split(" ", 2)
        records[subject].append([predicate, value])
    return records


def write_records(records: Records, path: Path, renamed: dict[str, str]) -> Path:
    triples = ((subject, *fact) for subject, facts in records.items() for fact in facts)
    path.write_text("".join(" ".join(renamed.get(term, term) for term in triple) + " .\n" for triple in triples))
    return path


def labels_of(source: Path, target: Path, targets: set[str], folder: Path) -> dict[str, str]:
    (folder / "none.tsv").write_text("source\ttarget\n")
    (folder / "all.tsv").write_text("source\ttarget\n" + "".join(f"urn:x\t{iri}\n" for iri in targets))
    difference = sameas("diff", folder / "none.tsv", folder / "all.tsv", "--graphs", source, target)
    return {cells[2]: cells[4].lower() for line in difference.splitlines() if len(cells := line.split("\t")) > 4}


def plant(links: list[Link], truth: set[Link], labels: dict[str, str], draw: random.Random) -> dict[Link, str]:
    """Gives each link its kind. A namesake shares the most words with the right target's label, and a sibling is next to
    it when the labels are sorted."""
    ordered = sorted(labels, key=lambda iri: (labels[iri], iri))
    places = {iri: place for place, iri in enumerate(ordered)}
    words = {iri: set(re.findall(r"\w+", label)) for iri, label in labels.items()}
    planted = {}
    for number, (source, target) in enumerate(links):
        kind = "right"
        if number < WRONG * len(links) and target in labels:
            kind = ("random", "sibling", "namesake")[number % 3]
            others = [iri for iri in ordered if (source, iri) not in truth]
            own = words[target]
            target = {
                "random": draw.choice(others),
                "sibling": min(others, key=lambda iri: abs(places[iri] - places[target])),
                "namesake": max(others, key=lambda iri: len(words[iri] & own) / len(words[iri] | own or {""})),
            }[kind]
        planted[source, target] = kind
    return planted


def measure_check(pair: Path, source: Path, target: Path, records: Records, folder: Path) -> None:
    draw = random.Random(30)
    truth = links_in((pair / "reference.tsv").read_text())
    links = draw.sample(sorted(truth), min(LINKS, len(truth)))
    # The wrong targets are of the same classes as the right ones.
    classes = {value for _, iri in truth for name, value in records.get(f"<{iri}>", []) if name.endswith("#type>")}
    alike = (iri for iri, facts in records.items() if not classes or any(value in classes for _, value in facts))
    labels = labels_of(source, target, {iri[1:-1] for iri in alike if iri.startswith("<")}, folder)
    planted = plant(links, truth, labels, draw)
    uses = Counter(iri for _, iri in planted)
    right = [link for link, kind in planted.items() if kind == "right" and uses[link[1]] == 1]
    deleted, merged = right[: int(DELETED * len(links))], right[-int(MERGED * len(links)) :]
    planted |= dict.fromkeys(deleted, "deleted") | dict.fromkeys(merged, "merged")
    gone = {f"<{iri}>" for _, iri in deleted}
    # A wrong link is hardest to see where the right partner is no longer there to compete.
    orphans = {source for (source, _), kind in list(planted.items())[: len(links) // 50] if kind != "right"}
    gone |= {f"<{iri}>" for source, iri in links if source in orphans and uses[iri] == 0}
    renamed = {f"<{iri}>": f"<{iri}-new>" for _, iri in merged}
    changed = write_records({iri: facts for iri, facts in records.items() if iri not in gone}, folder / "t.nt", renamed)
    with changed.open("a") as file:
        file.writelines(f"{old} {REPLACED_BY} {new} .\n" for old, new in renamed.items())
    (folder / "planted.tsv").write_text("source\ttarget\n" + "".join(f"{a}\t{b}\n" for a, b in planted))

    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows(sameas("check", source, changed, folder / "planted.tsv")):
        statuses[planted[row["source"], row["target"]]][row["status"]] += 1
    for kind, counts in sorted(statuses.items()):
        print(f"  {kind:9}", ", ".join(f"{count} {status}" for status, count in counts.most_common()))
    wrong = statuses["random"] + statuses["sibling"] + statuses["namesake"]
    shares = [counts["wrong"] / counts.total() for counts in (wrong, statuses["right"])]
    print(f"  called wrong: {shares[0]:.1%} of the wrong links, {shares[1]:.2%} of the right ones")


def measure_update(source: Path, records: Records, folder: Path) -> None:
    draw = random.Random(30)
    target = write_records(records, folder / "t.nt", {})
    (folder / "first.tsv").write_text(sameas("link", source, target, "--format", "tsv"))
    first, update = links_in((folder / "first.tsv").read_text()), ["--previous", folder / "first.tsv"]
    same = links_in(sameas("link", source, target, "--format", "tsv", *update))

    # Of the records that change, half are deleted. In the others, each value is written backwards.
    touched = draw.sample(sorted(records), int(CHANGED * len(records)))
    records = dict(records)
    for iri in touched[::2]:
        del records[iri]
    for iri in touched[1::2]:
        records[iri] = [[name, LITERAL.sub(backwards, value)] for name, value in records[iri]]
    target, touched_iris = write_records(records, folder / "t.nt", {}), set(touched)
    sources = {source for source, iri in first if f"<{iri}>" in touched_iris}

    def others(links: set[Link]) -> set[Link]:
        return {link for link in links if link[0] not in sources and f"<{link[1]}>" not in touched_iris}

    updated, anew = (
        others(links_in(sameas("link", source, target, "--format", "tsv", *flags))) for flags in (update, [])
    )
    shares = [len(links ^ others(first)) / len(others(first)) for links in (updated, anew)]
    print(f"  of {len(first)} links, {len(first ^ same)} change with the same graphs")
    print(
        f"  after 1% of the records change, {shares[0]:.2%} of the other links do ({shares[1]:.2%} without --previous)"
    )


def backwards(literal: re.Match[str]) -> str:
    return '"' + re.sub(r"\\.", " ", literal[1])[::-1] + '"'


for pair in map(Path, sys.argv[2:]):
    print(pair.name)
    source, target = (next(pair.glob(f"{side}.*")) for side in ("source", "target"))
    with tempfile.TemporaryDirectory() as name:
        records = read_records(target, Path(name))
        measure_check(pair, source, target, records, Path(name))
        measure_update(source, records, Path(name))
