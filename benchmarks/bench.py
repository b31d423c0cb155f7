"""Builds and runs programs against an installed unitrace, each run in a directory of its own."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import List, Mapping, Optional, Sequence, Union

Word = Union[str, int, Path]

LONGEST_RUN_S, WARM_MIB = 600, 128
# Linux reports freed memory to its host after two seconds, and does so in several passes.
HAND_BACK_S = 15
RESULTS = {"profile": "profile.unitrace", "trace": "traces.otf2"}
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def warm_page_cache(directory: Path, mib: int = WARM_MIB) -> None:
    """A virtual machine may hand free memory back to its host. Whoever then writes a file pays ten
    times as much, by luck, unless that memory has just been touched."""
    with tempfile.TemporaryFile(dir=directory) as file:
        for _ in range(mib):
            file.write(bytes(1 << 20))


@dataclass
class Outcome:
    seconds: float
    output: str
    directory: Path  # until the next run

    def numbers(self) -> List[List[float]]:
        return [[float(word) for word in line.split()] for line in self.output.splitlines()]


@dataclass
class Bench:
    prefix: Path
    directory: Path

    @property
    def command(self) -> Path:
        return self.prefix / "bin" / "unitrace"

    @property
    def simulator(self) -> Path:
        """It is not installed, and lies in the build's tree, around the prefix."""
        return self.prefix.parent / "bin" / "simulator"

    @property
    def headers(self) -> str:
        return f"-I{self.prefix}/include"

    @property
    def library(self) -> List[str]:
        """The flags that build a program with unitrace."""
        folder = self.prefix / "lib"
        return [self.headers, f"-L{folder}", f"-Wl,-rpath,{folder}", "-lunitrace"]

    def build(self, name: str, source: str, *flags: Word, compiler: str = "cc") -> Path:
        program, path = self.directory / name, Path(__file__).with_name("programs") / source
        subprocess.run([compiler, "-O2", path, "-o", program, *map(str, flags)], check=True)
        return program

    def run(
        self,
        command: Sequence[Word],
        settings: Optional[Mapping[str, str]] = None,
        is_warm: bool = True,
    ) -> Outcome:
        """A run of ours is left in the folder 'run' of the outcome's directory."""
        place = self.directory / "last"
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        os.sync()
        if is_warm:
            warm_page_cache(place)
        else:
            time.sleep(HAND_BACK_S)
        ours = {"UNITRACE_QUIET": "1", "UNITRACE_OUTPUT": "run", **(settings or {})}
        began = time.monotonic()
        done = subprocess.run(
            [str(word) for word in command],
            cwd=place,
            env={**os.environ, **MPI_SETTINGS, **ours},
            capture_output=True,
            text=True,
            timeout=LONGEST_RUN_S,
        )
        seconds = time.monotonic() - began
        expected = [name for name in ours if name == "UNITRACE_MAX_SIZE"]
        warnings = [line for line in done.stderr.splitlines() if "unitrace: warning" in line]
        if done.returncode != 0 or any(not any(e in line for e in expected) for line in warnings):
            raise RuntimeError(f"{done.args} ended with {done.returncode}:\n{done.stderr}")
        # The library lets a program run on whatever happens, and recording nothing is very fast.
        result = RESULTS.get(ours.get("UNITRACE_MODE", ""))
        if result and not (place / ours["UNITRACE_OUTPUT"] / result).exists():
            raise RuntimeError(f"{done.args} has left no {result}")
        return Outcome(seconds, done.stdout, place)
