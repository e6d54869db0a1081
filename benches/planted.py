"""Generates small tasks with planted look-alikes, for judge.py to train on: python benches/planted.py FOLDER [COUNT]

Real pairs of graphs hold few look-alikes whose only candidates are each other, and those are the links that do most harm.
Each task here has its own made-up words, its own harmless differences between partners, and its own kinds of sibling.
The labels are right by construction.
"""

import csv
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

COLUMNS = ("name", "group", "branch", "amount", "year", "day", "street", "code", "latitude", "longitude")
NAME_SIBLINGS = ("qualifier", "other qualifier", "number", "prefix", "reordered")
# The columns in which each of the other kinds of sibling differs. Its name is the same.
FIELD_SIBLINGS = {"category": "group", "amount": "amount", "year": "year", "place": "latitude"}


@dataclass(frozen=True)
class Thing:
    words: tuple[str, ...]
    values: dict[str, str] = field(default_factory=dict)

    def changed(self, **values: object) -> "Thing":
        return replace(self, values=self.values | {column: str(value) for column, value in values.items()})


class World:
    """The words and the habits of one task."""

    def __init__(self, seed: int) -> None:
        self.random = draw = random.Random(seed)
        self.size = draw.choice([5, 12, 30, 60, 110, 110, 110, 200, 400])
        self.common = [self.word() for _ in range(draw.choice([4, 12, 30]))]
        self.rare = [self.word() for _ in range(max(8, int(self.size * draw.choice([0.2, 0.5, 3]))))]
        self.common_words = draw.choice([0, 1, 1, 2, 3])
        self.qualifiers = [tuple(self.word() for _ in range(draw.choice([1, 1, 2]))) for _ in range(draw.randint(2, 4))]
        self.groups = [self.word() for _ in range(draw.choice([2, 6, 12]))]
        self.branches = [self.word() for _ in range(15)]
        richness = draw.choice([0, 0.3, 0.3, 0.6])
        self.columns = [column for column in COLUMNS[1:-1] if draw.random() < richness]
        kinds = [*NAME_SIBLINGS, *(kind for kind, column in FIELD_SIBLINGS.items() if column in self.columns), "prefix"]
        kinds += [kind for kind in kinds if kind in FIELD_SIBLINGS]
        self.siblings = draw.sample(kinds, draw.choice([0, 1, 1, 2]))
        self.has_numbers = "number" in self.siblings or draw.random() < 0.15
        self.qualified = draw.choice([0.03, 0.1, 0.3]) if any("qualifier" in kind for kind in self.siblings) else 0
        self.siblings_share_code = draw.random() < 0.6
        self.habit_words = [self.word() for _ in range(draw.randint(1, 2))]
        # How often partners differ in each harmless way. A way in which siblings differ is none.
        self.typos, self.gaps = draw.choice([0, 0.05, 0.1, 0.2]), draw.choice([0, 0.1, 0.3])
        self.habits = draw.choice([0, 0, 0, 0.15, 0.5, 1])
        self.omissions = draw.choice([0, 0, 0, 0.15, 0.3]) * (not set(self.siblings) & set(NAME_SIBLINGS))
        self.reorderings = draw.choice([0, 0, 0, 0.3, 1]) * ("reordered" not in self.siblings)
        self.slips = draw.choice([0, 0.01, 0.05])
        self.drift = draw.choice([0, 0.01, 0.03])
        telling = {FIELD_SIBLINGS.get(kind) for kind in self.siblings} | (
            {"branch"} if "category" in self.siblings else set()
        )
        self.errors = {column: draw.choice([0, 0, 0.02, 0.2]) * (column not in telling) for column in self.columns}

    def word(self) -> str:
        pick = self.random.choice
        return "".join(pick("bdfghklmnprstvz") + pick("aeiou") for _ in range(self.random.randint(2, 4))).title()

    def thing(self) -> Thing:
        draw = self.random
        words = [draw.choice(self.rare) for _ in range(2 if self.common_words < 2 else 1)]
        words = [*(draw.choice(self.common) for _ in range(self.common_words)), *words]
        words += [str(draw.randint(1, 30))] if self.has_numbers and draw.random() < 0.5 else []
        words += draw.choice(self.qualifiers) if draw.random() < self.qualified else ()
        return Thing(tuple(words)).changed(
            group=draw.choice(self.groups),
            branch=draw.choice(self.branches),
            amount=round(10 ** draw.uniform(2, 4.5)),
            year=draw.randint(1700, 2000),
            day=f"{draw.randint(1900, 2000)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
            street=f"{draw.randint(1, 90)} {self.word()} {self.common[0]}",
            code=draw.randint(1_000_000, 9_999_999),
            latitude=f"{draw.uniform(42, 54):.4f}",
            longitude=f"{draw.uniform(0, 12):.4f}",
        )

    def siblings_of(self, kind: str) -> tuple[Thing, Thing]:
        draw, first, stranger = self.random, self.thing(), self.thing()
        base = tuple(word for word in first.words if all(word not in words for words in self.qualifiers))
        one, other = draw.sample(self.qualifiers, 2)
        plain = tuple(word for word in base if not word.isdigit())
        numbers = draw.sample(range(1, 30), 2)
        names = {
            "qualifier": (base, base + one),
            "other qualifier": (base + one, base + other),
            "number": tuple((*plain, str(number)) for number in numbers),
            "prefix": (base, (*stranger.words[: draw.choice([1, 2])], *base)),
            "reordered": (base, (base[1], base[0], *base[2:])),
        }.get(kind, (first.words, first.words))
        first, second = (replace(first, words=words) for words in names)
        values = first.values
        changes: dict[str, dict[str, object]] = {
            "category": {"group": draw.choice([group for group in self.groups if group != values["group"]])}
            | {"branch": stranger.values["branch"]},
            "amount": {"amount": round(int(values["amount"]) * draw.uniform(3, 30))},
            "year": {"year": int(values["year"]) - draw.randint(20, 200)},
            "place": {"latitude": f"{float(values['latitude']) + draw.uniform(1.5, 8):.4f}"},
        }
        second = second.changed(**changes.get(kind, {}))
        if kind in ("prefix", "reordered"):
            # Relatives have dates and numbers of their own, where they have any.
            second = second.changed(year="", day="", amount="", code="", latitude="", longitude="")
        elif not self.siblings_share_code:
            second = second.changed(code=draw.choice(["", stranger.values["code"]]))
        return (first, second) if draw.random() < 0.5 else (second, first)

    def as_in_target(self, thing: Thing) -> Thing:
        """The same thing, with the harmless differences of this task."""
        draw, words, stranger = self.random, list(thing.words), self.thing()
        if draw.random() < self.typos and len(word := words[at := draw.randrange(len(words))]) > 5:
            words[at] = word[:3] + word[4:]
        if draw.random() < self.omissions and len(words) > 2:
            del words[draw.randrange(self.common_words or 1)]
        if draw.random() < self.reorderings:
            words = [words[-1], *words[:-1]]
        if draw.random() < self.habits:
            words.append(draw.choice(self.habit_words))
        wrong = {column: stranger.values[column] for column, rate in self.errors.items() if draw.random() < rate}
        thing = replace(thing, words=tuple(words)).changed(**wrong)
        if amount := thing.values["amount"]:
            thing = thing.changed(amount=round(int(amount) * draw.gauss(1, self.drift)))
        if (year := thing.values["year"]) and draw.random() < self.slips:
            thing = thing.changed(year=int(year) + draw.choice([-1, 1]))
        gaps = (column for column in ("year", "code") if "year" not in self.siblings and draw.random() < self.gaps)
        return thing.changed(**dict.fromkeys(gaps, ""))


def write_task(folder: Path, seed: int) -> None:
    world = World(seed)
    draw, used = world.random, set[frozenset[str]]()
    rows: dict[str, dict[str, Thing]] = {"source": {}, "target": {}}
    links: list[tuple[str, str]] = []
    planted: list[tuple[str, str]] = []

    def fresh(make: Callable[[], tuple[Thing, ...]]) -> tuple[Thing, ...]:
        """Things whose names no earlier one has, in any order."""
        things = make()
        while used & (names := {frozenset(thing.words) for thing in things}):
            world.rare.append(world.word())
            things = make()
        used.update(names)
        return things

    def add(side: str, thing: Thing) -> str:
        iri = f"http://{side}.example/{draw.getrandbits(40)}"
        rows[side][iri] = world.as_in_target(thing) if side == "target" else thing
        return iri

    def link(thing: Thing) -> None:
        links.append((add("source", thing), add("target", thing)))

    for _ in range(world.size):
        link(*fresh(lambda: (world.thing(),)))
    for side in rows:
        for _ in range(int(world.size * draw.choice([0.05, 0.1, 0.15, 0.5, 2]))):
            add(side, *fresh(lambda: (world.thing(),)))
    # A namesake in the target. Where there are only names, nothing tells it from the partner.
    for _ in range(round(world.size * draw.choice([0, 0, 0, 0.03, 0.15]))):
        (thing,) = fresh(lambda: (world.thing(),))
        link(thing)
        add("target", replace(world.thing(), words=thing.words))
    for kind in world.siblings:

        def make(kind: str = kind) -> tuple[Thing, ...]:
            return world.siblings_of(kind)

        count = max(1, round(world.size * draw.uniform(0.015, 0.055)))
        # Some siblings stand side by side in both graphs. Of the others, each graph has one.
        for _ in range(0 if kind in ("prefix", "reordered") else max(1, count // draw.choice([1, 2]))):
            for thing in fresh(make):
                link(thing)
        for _ in range(count):
            first, second = fresh(make)
            planted.append((add("source", first), add("target", second)))

    folder.mkdir(parents=True, exist_ok=True)
    columns = world.columns + (["longitude"] if "latitude" in world.columns else [])
    for side, things in rows.items():
        with (folder / f"{side}.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["id", "name", *columns])
            for iri, thing in sorted(things.items()):
                table.writerow([iri, " ".join(thing.words), *(thing.values[column] for column in columns)])
    (folder / "family.txt").write_text("planted")
    for name, pairs in (("reference", links), ("planted", planted)):
        (folder / f"{name}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs))


def write_network(folder: Path, seed: int) -> None:
    """People who know a few others. Many have one of a few names, and only those others tell them apart."""
    world = World(seed)
    draw, known = world.random, world.random.choice([60, 150, 400])
    linked = known + round(known * draw.choice([0.1, 0.3, 1]))
    alone = round(known * draw.choice([0.1, 0.5, 1.5]))
    friends, gaps = draw.randint(2, 5), draw.choice([0, 0, 0.1, 0.3])
    common_names = [f"{world.word()} {world.word()}" for _ in range(draw.choice([2, 8, 30]))]
    people = [
        (
            f"{world.word()} {world.word()}" if number < known else draw.choice(common_names),
            draw.sample(range(known), friends),
        )
        for number in range(linked + 2 * alone)
    ]
    iris = {side: [f"http://{side}.example/{draw.getrandbits(40)}" for _ in people] for side in ("source", "target")}
    folder.mkdir(parents=True, exist_ok=True)
    for (side, own), first_alone in zip(iris.items(), (linked, linked + alone), strict=True):
        with (folder / f"{side}.nt").open("w") as file:
            for number in [*range(linked), *range(first_alone, first_alone + alone)]:
                name, others = people[number]
                file.write(f'<{own[number]}> <urn:name> "{name}" .\n')
                file.writelines(
                    f"<{own[number]}> <urn:knows> <{own[other]}> .\n" for other in others if draw.random() >= gaps
                )
    links = (f"{iris['source'][number]}\t{iris['target'][number]}\n" for number in range(linked))
    (folder / "reference.tsv").write_text("".join(links))
    (folder / "family.txt").write_text("networks")


def main(folder: str, count: str = "360") -> None:
    for seed in range(int(count)):
        write_task(Path(folder, f"planted-{seed}"), seed)
    for seed in range(int(count) // 6):
        write_network(Path(folder, f"network-{seed}"), seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
