"""Fits src/matcher/fitted.json to a folder of tasks: python benches/fit.py SAMEAS TASKS [--leave-out FAMILY ...]

tasks.py describes the folder. The families that are left out have no say, and their score shows whether a gain is real.
Train the judge again afterwards, as it corrects the matcher that it was trained on.
"""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from tasks import Task, pairs

FITTED = Path(__file__).parent.parent / "src/matcher/fitted.json"
# Each pass tries every number this many times larger and smaller.
STEPS = [1.6, 1.25]
# A smaller gain is as likely noise.
MIN_GAIN = 0.0008
# Where nothing is a link, so many false ones halve the score.
TOLERABLE_FALSE_LINKS = 200

Numbers = dict[str, float]


def score_task(sameas: str, numbers: str, task: Task) -> float:
    """From 0 to 1: the F1, less the share of the planted look-alikes that were linked."""
    environment = os.environ | {"SAMEAS_FITTED": numbers}
    output = subprocess.run(task.command(sameas), env=environment, capture_output=True, text=True, check=True).stdout
    links = set(filter(task.is_judged, pairs(output) - task.seeds))
    reference, look_alikes = task.reference, task.planted - task.reference
    if len(task.graphs) == 1:
        links, reference = ({(min(pair), max(pair)) for pair in own} for own in (links, reference))
    if not reference:
        return TOLERABLE_FALSE_LINKS / (TOLERABLE_FALSE_LINKS + len(links))
    f1 = 2 * len(links & reference) / (len(links) + len(reference))
    return f1 * (1 - len(links & look_alikes) / max(len(look_alikes), 1))


def score(sameas: str, numbers: Numbers, tasks: list[Task]) -> float:
    """The mean over the tasks."""
    with tempfile.NamedTemporaryFile("w") as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        json.dump(numbers, file)
        file.flush()
        return fmean(pool.map(lambda task: score_task(sameas, file.name, task), tasks))


def fit(sameas: str, numbers: Numbers, tasks: list[Task]) -> Numbers:
    """Coordinate ascent: changes one number at a time, and keeps what helps."""
    best = score(sameas, numbers, tasks)
    for step in STEPS:
        for name, value in list(numbers.items()):
            for tried in (value * step, value / step):
                changed = numbers | {name: float(f"{tried:.3g}")}
                if (own := score(sameas, changed, tasks)) > best + MIN_GAIN:
                    numbers, best = changed, own
                    print(f"{best:.4f} with {name} = {numbers[name]}", flush=True)
                    break
    return numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sameas")
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="FAMILY")
    parser.add_argument("--output", type=Path, default=FITTED)
    arguments = parser.parse_args()
    tasks = [Task(folder) for folder in sorted(arguments.tasks.iterdir())]
    fitted_on = [task for task in tasks if task.family not in arguments.leave_out]
    before = json.loads(FITTED.read_text())
    after = fit(arguments.sameas, before, fitted_on)
    arguments.output.write_text(json.dumps(after, indent=2) + "\n")
    groups = {name: [task for task in tasks if task.family == name] for name in arguments.leave_out}
    for name, group in ({"fitted on": fitted_on} | groups).items():
        print(f"{name}: {score(arguments.sameas, before, group):.3f} -> {score(arguments.sameas, after, group):.3f}")


if __name__ == "__main__":
    main()
