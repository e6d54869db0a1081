"""These tests run against the installed wheel, and hold it to the `sameas` command."""

import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARY, BIBLIOTHEQUE = EXAMPLES / "library.ttl", EXAMPLES / "bibliotheque.ttl"


def command(*arguments, check=True):
    program = Path(sys.executable).parent / "sameas"
    return subprocess.run([program, *map(str, arguments)], check=check, capture_output=True, text=True)


def word(draw):
    return "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(draw.randint(3, 4))).title()


def people(count, seed=0):
    draw = random.Random(seed)
    towns = [word(draw) for _ in range(40)]
    return [
        {
            "name": f"{word(draw)} {word(draw)}",
            "born": f"{draw.randint(1850, 1990)}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
            "town": draw.choice(towns),
        }
        for _ in range(count)
    ]


@pytest.fixture
def frames():
    """Rows 20 to 59 of the first are the first 40 of the second."""
    everyone = pd.DataFrame(people(100))
    staff = everyone[:60].assign(id=[f"s{number}" for number in range(60)])
    register = everyone[20:].assign(id=[f"r{number}" for number in range(20, 100)])
    return staff, register.rename(columns={"name": "label", "born": "birth_date"})
