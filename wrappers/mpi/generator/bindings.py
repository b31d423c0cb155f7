"""Reads which Fortran procedures and shared data an MPI's own libraries have."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict, List

# The common blocks and module variables that hold sentinels, in Open MPI and in MPICH.
SENTINELS = re.compile(r"mpi_fortran_\w+|mpi(priv|fcmb)\w+|MPIR_F08_MPI_\w+")


@dataclass
class Bindings:
    libraries: Dict[str, str] = field(default_factory=dict)  # by procedure
    sentinels: List[str] = field(default_factory=list)


def loadable_path(library: Path, objdump: str) -> str:
    """By its soname, which outlasts an update of the package."""
    headers = subprocess.check_output([objdump, "-p", str(library)], text=True)
    soname = re.search(r"SONAME +(\S+)", headers)
    real = Path(os.path.realpath(library))
    return str(real.with_name(soname[1]) if soname and real.with_name(soname[1]).exists() else real)


def read_bindings(libraries: List[Path], nm: str, objdump: str) -> Bindings:
    bindings = Bindings()
    for library in libraries:
        path = loadable_path(library, objdump)
        for line in subprocess.check_output([nm, "-D", str(library)], text=True).splitlines():
            kind, symbol = line.split()[-2:]
            symbol = symbol.split("@")[0]
            if SENTINELS.fullmatch(symbol):
                bindings.sentinels.append(symbol)
            elif kind in "TW":
                bindings.libraries[symbol] = path
    bindings.sentinels = sorted(set(bindings.sentinels))
    return bindings
