"""Measures unitrace beside the floor and its peers. Exits with 1 if a target is missed."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from bench import Bench

# Each is a module with a function `tables`.
PARTS = (
    "events",
    "messages",
    "openmp_and_io",
    "writing",
    "flight_recorder",
    "sampling",
    "accuracy",
    "process",
    "applications",
    "scale",
    "command",
    "data_tables",
    "analysis",
    "ranges",
    "viewing",
    "gains",
    "gate",
    "trends",
    "import_tau",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where unitrace is installed")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{part}'; choose from {', '.join(PARTS)}")
    all_met = True
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory(dir=".") as directory:
            bench = Bench(options.prefix.resolve(), Path(directory).resolve())
            for table in importlib.import_module(part).tables(bench):
                print(table, flush=True)
                all_met &= table.is_met()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
