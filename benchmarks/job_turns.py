"""Times MPI jobs that take short turns on all cores, from the start of their ranks to their exit.
Jobs that run one after the other on a shared host differ by several percent."""

import os
import select
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Dict, List, Mapping, Sequence

from bench import MPI_SETTINGS, Word

RANKS, TURN_S = 2, 0.05
# Open MPI gives each rank a process group of its own, whose number is the rank's process id.
WAIT_FOR_TURN = 'echo $$; kill -STOP $$; exec "$@" > /dev/null'


def is_stopped(pid: int) -> bool:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("T")


class Job:
    """Its ranks are launched and stopped before they start the command."""

    def __init__(self, command: Sequence[Word], place: Path, settings: Mapping[str, str]) -> None:
        launch = ["mpirun", "-n", RANKS, "sh", "-c", WAIT_FOR_TURN, "rank", *command]
        self.seconds = 0.0
        self.launcher = subprocess.Popen(
            list(map(str, launch)),
            cwd=place,
            env={**os.environ, **MPI_SETTINGS, **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert self.launcher.stdout
        pids = [int(self.launcher.stdout.readline()) for _ in range(RANKS)]
        self.running: Dict[int, int] = {os.pidfd_open(pid): pid for pid in pids}
        while not all(map(is_stopped, pids)):
            time.sleep(0.001)

    def signal(self, number: int) -> None:
        for pid in self.running.values():
            with suppress(ProcessLookupError):
                os.killpg(pid, number)

    def take_turn(self) -> None:
        began = time.monotonic()
        self.signal(signal.SIGCONT)
        while self.running and (left_s := began + TURN_S - time.monotonic()) > 0:
            for ended in select.select(list(self.running), [], [], left_s)[0]:
                os.close(ended)
                del self.running[ended]
        self.signal(signal.SIGSTOP)
        self.seconds += time.monotonic() - began
        if not self.running:
            errors = self.launcher.communicate()[1]
            if self.launcher.returncode or "unitrace: warning" in errors:
                raise RuntimeError(f"{self.launcher.args!r} has failed:\n{errors}")


def race(jobs: Sequence[Job]) -> List[float]:
    """Gives the sum of each job's turns."""
    with ExitStack() as ending:
        for job in jobs:
            ending.callback(job.signal, signal.SIGKILL)
        while running := [job for job in jobs if job.running]:
            for job in running:
                job.take_turn()
    return [job.seconds for job in jobs]
