"""plot.py PAGE PICTURE draws the first table of the performance page as bars."""

import itertools
import sys
from pathlib import Path
from typing import List

from matplotlib.figure import Figure

COLOURS = ("#74add1", "#2b5c9e", "#fdb863", "#c8681b", "#7f7f7f", "#bdbdbd")


def first_table(page: str) -> List[List[str]]:
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), page.splitlines())
    rows = itertools.takewhile(lambda line: line.startswith("|"), lines)
    return [[cell.strip().replace("`", "") for cell in row.split("|")[1:-1]] for row in rows]


def main() -> None:
    (_, *tools), _, *rows = first_table(Path(sys.argv[1]).read_text())
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    axes = figure.subplots()
    bars, middles, place = {}, [], 0
    for _, *cells in rows:
        measured = [one for one in zip(tools, COLOURS, cells) if one[2]]
        middles.append(place + (len(measured) - 1) / 2)
        for tool, colour, cell in measured:
            bars[tool] = axes.barh(place, float(cell), height=0.9, color=colour)
            axes.bar_label(bars[tool], [cell], padding=2, fontsize=8)
            place += 1
        place += 1
    axes.set_yticks(middles, [row[0] for row in rows])
    axes.set_ylim(place - 1, -1)
    axes.set_xlabel("Cost in floors (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend([bars[tool] for tool in tools], tools, frameon=False)
    figure.savefig(sys.argv[2], dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
