"""Times commands that take short turns. A shared host changes the speed of each core by half from
one second to the next, so commands that run one after the other cannot be compared closely."""

import itertools
import os
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import List, Optional, Sequence

from bench import Word, warm_page_cache

TURNS, FIRST_TURN_S, WARM_MIB = 16, 0.1, 96


@dataclass
class Contender:
    """Its turns are sized by its last time, so that all contenders end at about the same time."""

    command: Sequence[Word]
    cores: int
    turn_s: float = FIRST_TURN_S
    process: Optional["subprocess.Popen[bytes]"] = None

    def take_turn(self, number: int) -> float:
        """Gives the time of the turn. A command that has one core changes it with each turn."""
        allowed = sorted(os.sched_getaffinity(0))[:2]
        cores = allowed if self.cores == 2 else [allowed[number % 2]]
        began = time.monotonic()
        if self.process:
            os.sched_setaffinity(self.process.pid, cores)
            self.process.send_signal(signal.SIGCONT)
        else:
            command = ["taskset", "-c", ",".join(map(str, cores)), *map(str, self.command)]
            self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        end = os.pidfd_open(self.process.pid)
        if not select.select([end], [], [], self.turn_s)[0]:
            os.kill(self.process.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        os.close(end)
        if self.process.poll():
            raise RuntimeError(f"{self.command} ended with {self.process.returncode}")
        return time.monotonic() - began

    def has_ended(self) -> bool:
        return self.process is not None and self.process.returncode is not None


def race(contenders: Sequence[Contender], directory: Path) -> List[float]:
    """Gives the sum of each command's turns. The commands write to the directory's disk."""
    seconds = [0.0] * len(contenders)
    try:
        for number in itertools.count():
            running = [i for i, one in enumerate(contenders) if not one.has_ended()]
            if not running:
                break
            for i in running:
                warm_page_cache(directory, WARM_MIB)
                seconds[i] += contenders[i].take_turn(number)
    finally:
        for contender, took_s in zip(contenders, seconds):
            if contender.process:
                contender.process.kill()
                contender.process.wait()
            contender.process, contender.turn_s = None, took_s / TURNS
    return seconds
