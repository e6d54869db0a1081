"""Trains the judge on a folder of tasks: python benches/judge.py SAMEAS TASKS FEATURES [--folds 5]

tasks.py describes the folder. SAMEAS runs once on each task, and what its judge sees is kept in the folder FEATURES.
Tasks for `link` and tasks for `dedupe` train trees of their own, so give a folder of one kind.
Empty FEATURES after a change to the features or the matcher.

With --folds, the families of tasks are split into that many groups. Each group is scored by trees that were trained on
the others. Those are the figures to trust. The trees that are written were trained on all families.
"""

import argparse
import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from tasks import Task

JUDGE = Path(__file__).parent.parent / "src/judge"
HEADER = "# Written by benches/judge.py. trees.rs says how to read it.\n"
ROUNDS = 240
# Trees with random limits, each on a few of the features, so that none can single out one task.
SETTINGS = {
    "objective": "binary",
    "num_leaves": 30,
    "learning_rate": 0.16,
    "lambda_l2": 30,
    "min_sum_hessian_in_leaf": 5,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
# About this many pairs of each task are trained on. Those that the matcher got wrong or doubted are drawn first.
PAIRS_PER_TASK = 2500
# A task counts as this many links, whatever its size. One of only a few links counts less.
LINKS_PER_TASK, FEW_LINKS = 200, 25
# The tasks of one family count together as their number to this power.
FAMILY_POWER = 0.55
# An error on a planted pair counts as this many others.
PLANTED_WEIGHT = 6

Floats = NDArray[np.float32]


@dataclass
class Judged:
    """The pairs of one task that the judge rules on, and whose truth is known."""

    task: Task
    names: list[str]
    features: Floats
    start: Floats
    # For each pair, how far the trees count where they speak for it, and where they speak against it.
    trust: Floats
    is_link: NDArray[np.bool_]
    is_planted: NDArray[np.bool_]

    def corrected(self, trees: lightgbm.Booster) -> Floats:
        points = np.asarray(trees.predict(self.features, raw_score=True), dtype=np.float32)
        return self.start + points * np.where(points < 0, self.trust[:, 1], self.trust[:, 0])

    def f1(self, log_odds: Floats) -> float:
        linked = log_odds > 0
        return float(2 * (linked & self.is_link).sum() / (linked.sum() + len(self.task.reference)))


def read_judged(sameas: str, task: Task, folder: Path) -> Judged | None:
    file = folder / f"{task.name}.tsv"
    if not file.exists():
        environment = os.environ | {"SAMEAS_FEATURES": str(file)}
        subprocess.run(task.command(sameas), env=environment, capture_output=True, check=True)
        file.touch()
    if not (lines := file.read_text().splitlines()):
        return None
    # The judge's left graph is the smaller one, which may be the target.
    rows = [(left, right, rest) for left, right, rest in (line.split("\t", 2) for line in lines[1:])]
    rows = [row for row in rows if task.is_judged((row[0], row[1])) or task.is_judged((row[1], row[0]))]
    if not rows:
        return None
    numbers = np.loadtxt([row[2] for row in rows], dtype=np.float32, delimiter="\t", ndmin=2)
    is_link, is_planted = (
        np.array([(left, right) in pairs or (right, left) in pairs for left, right, _ in rows])
        for pairs in (task.reference, task.planted)
    )
    return Judged(task, lines[0].split("\t")[5:], numbers[:, 3:], numbers[:, 0], numbers[:, 1:3], is_link, is_planted)


def sample(judged: Judged, tasks_in_family: int) -> tuple[NDArray[np.bool_], Floats]:
    """Which pairs to train on, and their weights. A pair that was drawn by a small chance stands for many."""
    probability = 1 / (1 + np.exp(-judged.start))
    interest = 0.03 + abs(judged.is_link - probability) + judged.is_planted
    chance = np.minimum(1, interest * PAIRS_PER_TASK / interest.sum())
    drawn = np.random.default_rng(0).random(len(chance)) < chance
    weight = LINKS_PER_TASK / (len(judged.task.reference) + FEW_LINKS) * tasks_in_family ** (FAMILY_POWER - 1)
    return drawn, (weight * np.where(judged.is_planted, PLANTED_WEIGHT, 1) / chance)[drawn]


def train(tasks: list[Judged]) -> lightgbm.Booster:
    sizes = Counter(judged.task.family for judged in tasks)
    samples = [(judged, *sample(judged, sizes[judged.task.family])) for judged in tasks]
    pairs = lightgbm.Dataset(
        np.concatenate([judged.features[drawn] for judged, drawn, _ in samples]),
        label=np.concatenate([judged.is_link[drawn] for judged, drawn, _ in samples]),
        init_score=np.concatenate([judged.start[drawn] for judged, drawn, _ in samples]),
        weight=np.concatenate([weights for _, _, weights in samples]),
        feature_name=tasks[0].names,
    )
    return lightgbm.train(SETTINGS, pairs, ROUNDS)


def lines_of(node: dict[str, Any], names: list[str], depth: int = 0) -> Iterator[str]:
    """A node of LightGBM's dump and all below it, as trees.rs reads them."""
    indent = " " * depth
    if "leaf_value" in node:
        yield f"{indent}{node['leaf_value']:.3f}\n"
        return
    yield f"{indent}{node['internal_value']:.3f} if {names[node['split_feature']]} <= {node['threshold']:.5f}\n"
    for child in ("left_child", "right_child"):
        yield from lines_of(node[child], names, depth + 1)


def report_left_out(tasks: list[Judged], folds: int) -> None:
    families = sorted({judged.task.family for judged in tasks})
    print("family\tF1 of the matcher\tF1 of a judge that never saw the family")
    for fold in range(folds):
        left_out = families[fold::folds]
        trees = train([judged for judged in tasks if judged.task.family not in left_out])
        for family in left_out:
            own = [judged for judged in tasks if judged.task.family == family and judged.task.reference]
            before = fmean(judged.f1(judged.start) for judged in own)
            after = fmean(judged.f1(judged.corrected(trees)) for judged in own)
            print(f"{family}\t{before:.3f}\t{after:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sameas")
    parser.add_argument("tasks", type=Path)
    parser.add_argument("features", type=Path)
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    arguments.features.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = sorted(arguments.tasks.iterdir())
        read = pool.map(lambda folder: read_judged(arguments.sameas, Task(folder), arguments.features), folders)
        tasks = [judged for judged in read if judged]
    if arguments.folds:
        report_left_out(tasks, arguments.folds)
    trees = (tree["tree_structure"] for tree in train(tasks).dump_model()["tree_info"])
    output = arguments.output or JUDGE / ("two_graphs.txt" if len(tasks[0].task.graphs) == 2 else "one_graph.txt")
    output.write_text(HEADER + "\n".join("".join(lines_of(tree, tasks[0].names)) for tree in trees))


if __name__ == "__main__":
    main()
