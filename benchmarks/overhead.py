"""Measures the cost of an event and the memory of a long run, and compares both with the targets.

Exits with 1 if a target is missed. It needs about 2 GB of disk in the working directory.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import List, Tuple

TARGET_RATIOS = {"profile": 2.5, "trace": 3.0}
KINDS = {"handle": "one region", "paths": "4096 call paths", "name": "by name"}
ROUNDS, PAIRS_PER_ROUND = 21, 500_000
# Peak memory differs by some pages from run to run, with the address space's layout.
MEMORY_NOISE_KIB = 256


def build(prefix: Path, directory: Path) -> Path:
    program, library = directory / "pairs", prefix / "lib"
    source = Path(__file__).with_name("pairs.c")
    flags = [f"-I{prefix}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lunitrace"]
    subprocess.run(["cc", "-O2", str(source), "-o", str(program), *flags], check=True)
    return program


def run(program: Path, mode: str, kind: str, rounds: int) -> Tuple[List[List[float]], int]:
    """Returns each round's two times, and the peak resident KiB, finalize included."""
    with tempfile.TemporaryDirectory(dir=program.parent) as output:
        settings = {"UNITRACE_MODE": mode, "UNITRACE_QUIET": "1", "UNITRACE_OUTPUT": output}
        peak = program.with_name("peak")
        # Started from here, the program would inherit Python's larger peak.
        command = ["/usr/bin/time", "-f%M", f"-o{peak}", str(program), kind]
        lines = subprocess.check_output(
            [*command, str(rounds), str(PAIRS_PER_ROUND)], env={**os.environ, **settings}, text=True
        )
    times = [[float(word) for word in line.split()] for line in lines.splitlines()]
    return times, int(peak.read_text())


def measure_pairs(program: Path) -> bool:
    all_met = True
    print(f"{'mode':8} {'pair':16} {'2 rdtsc':>9} {'pair':>9} {'ratio':>6}  target")
    for mode, target in TARGET_RATIOS.items():
        for kind, label in KINDS.items():
            times, _ = run(program, mode, kind, ROUNDS)
            bare, pair = (statistics.median(column) for column in zip(*times))
            ratio = statistics.median(pair / bare for bare, pair in times)
            verdict = f"{target} {verdict_on(ratio <= target)}"
            all_met &= ratio <= target
            print(f"{mode:8} {label:16} {bare:6.1f} ns {pair:6.1f} ns {ratio:6.2f}  {verdict}")
    return all_met


def measure_memory(program: Path) -> bool:
    all_met = True
    print(f"\n{'mode':8} {'10M events':>12} {'100M events':>12} {'ratio':>6}  target")
    for mode in TARGET_RATIOS:
        short, long = (
            run(program, mode, "handle", events // (2 * PAIRS_PER_ROUND))[1]
            for events in (10_000_000, 100_000_000)
        )
        is_flat = long <= short + MEMORY_NOISE_KIB
        all_met &= is_flat
        print(
            f"{mode:8} {short:8} KiB {long:8} KiB {long / short:6.2f}  flat {verdict_on(is_flat)}"
        )
    return all_met


def verdict_on(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where unitrace is installed")
    prefix = parser.parse_args().prefix.resolve()
    with tempfile.TemporaryDirectory(dir=".") as directory:
        program = build(prefix, Path(directory).resolve())
        return 0 if all([measure_pairs(program), measure_memory(program)]) else 1


if __name__ == "__main__":
    sys.exit(main())
