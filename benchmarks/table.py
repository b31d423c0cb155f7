"""Figures with their spread and targets, printed as Markdown tables."""

import statistics
from dataclasses import dataclass, field
from typing import List, Optional, Sequence, Union


@dataclass
class Figure:
    """The median of some repeats, shown with their range."""

    repeats: Sequence[float]
    unit: str = ""
    at_most: Optional[float] = None
    at_least: Optional[float] = None
    digits: int = 2

    @property
    def value(self) -> float:
        return statistics.median(self.repeats)

    def is_met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )

    def spread(self) -> str:
        low, high = (f"{end(self.repeats):.{self.digits}f}" for end in (min, max))
        return "" if low == high else f" ({low} to {high})"

    def __str__(self) -> str:
        text = f"{self.value:.{self.digits}f}{self.unit}{self.spread()}"
        for sign, target in (("≤", self.at_most), ("≥", self.at_least)):
            if target is not None:
                text += f" [{sign} {target:g}]"
        return text if self.is_met() else f"{text} **missed**"


@dataclass
class Check:
    """Something that must hold, with the words that say whether it does."""

    text: str
    holds: bool

    def is_met(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return self.text if self.holds else f"{self.text} **missed**"


Cell = Union[str, Figure, Check]


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: List[Sequence[Cell]] = field(default_factory=list)

    def add(self, *cells: Cell) -> None:
        self.rows.append([*cells, *[""] * (len(self.columns) - len(cells))])

    def is_met(self) -> bool:
        return all(cell.is_met() for row in self.rows for cell in row if not isinstance(cell, str))

    def __str__(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
        return f"{self.title}\n\n{body}\n"
