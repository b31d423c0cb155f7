"""How often `unitrace scaling` is right about made-up runs whose laws are known.

Usage: forecasts.py UNITRACE [SEEDS]

It times nothing, so its figures are the same on any machine.
"""

import json
import subprocess
import sys
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Sequence

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
laws = import_module("scaling_laws")

# The sizes, the runs of each, and their noise.
DESIGNS = (
    ((1, 2, 4, 8), 1, 0.0),
    ((1, 2, 4, 8), 1, 0.01),
    ((1, 2, 4, 8), 1, 0.03),
    ((1, 2, 4, 8), 3, 0.03),
    ((1, 2, 4, 8), 1, 0.05),
    ((2, 4, 8), 1, 0.03),
    ((4, 8, 16, 32, 64), 1, 0.03),
    ((16, 32, 64, 128), 1, 0.03),
)


class Outcome(NamedTuple):
    is_named: bool
    error: float
    is_covered: bool


def judge(command: str, model: Any, repeats: int) -> Outcome:
    with TemporaryDirectory() as directory:
        runs = [
            model.write_profile(Path(directory, f"{size}-{repeat}"), size)
            for size, repeat in product(model.sizes, range(repeats))
        ]
        study = json.loads(subprocess.check_output([command, "scaling", "--format=json", *runs]))
    forecast = study["forecast"][-1]
    truth = model.seconds(forecast["size"])
    return Outcome(
        (study["mode"] == "weak") == model.is_weak
        and (study["bottleneck"] or {}).get("name") == laws.CULPRITS[model.fault],
        abs(forecast["time_s"] / truth - 1),
        forecast["low_s"] <= truth <= forecast["high_s"],
    )


def cells_of(outcomes: Sequence[Outcome]) -> list[str]:
    count = len(outcomes)
    return [
        f"{sum(one.is_named for one in outcomes) / count:.1%}",
        f"{sum(one.error <= 0.15 for one in outcomes) / count:.1%}",
        f"{median(one.error for one in outcomes):.1%}",
        f"{sum(one.is_covered for one in outcomes) / count:.1%}",
    ]


def main() -> None:
    seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 50
    print("| Ranks | Runs of each | Noise | Right part | Within 15% | Median error | In interval |")
    print("|---" * 7 + "|")
    for sizes, repeats, noise in DESIGNS:
        outcomes = [
            judge(sys.argv[1], laws.Model(fault, is_weak, sizes, seed, noise), repeats)
            for fault, is_weak, seed in product(laws.CULPRITS, (False, True), range(seeds))
        ]
        design = [", ".join(map(str, sizes)), str(repeats), f"{noise:.0%}"]
        print("|", " | ".join(design + cells_of(outcomes)), "|", flush=True)


if __name__ == "__main__":
    main()
