"""Inputs for LAMMPS that are made from its melt example."""

import re
from pathlib import Path
from typing import List, Tuple

from bench import Word


def melt(script: Path, cells: Tuple[int, int, int], steps: int, cut: float = 0.5) -> List[Word]:
    """Writes a script for two ranks, and gives its command. A cell has four atoms, and rank 0 gets
    the share `cut` of the box."""
    text = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    text = text.replace("0 10 0 10 0 10", " ".join(f"0 {length}" for length in cells))
    text = text.replace("atom_style", "processors 2 1 1\natom_style")
    ending = f"balance 0.0 x {cut}\nrun {steps}"
    script.write_text(re.sub(r"^run\s+250", ending, text, flags=re.M))
    return ["lmp", "-in", script, "-log", "none"]
