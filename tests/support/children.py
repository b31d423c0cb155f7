"""Waits for the processes that a test has started, and leaves none of them behind."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

# Only a hang may reach this. A build of the whole project takes minutes on a busy machine.
TIMEOUT_S = 600
PATIENCE_S = 5


def state_and_parent(pid):
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return "Z", None
    return state, int(parent)


def is_gone(pid):
    """A process is a zombie once its first thread has ended, but holds its locks until all have."""
    try:
        return state_and_parent(pid)[0] == "Z" and len(os.listdir(f"/proc/{pid}/task")) <= 1
    except (FileNotFoundError, ProcessLookupError):
        return True


def is_launcher_without_ranks(pid):
    others = (state_and_parent(path.name) for path in Path("/proc").glob("[0-9]*"))
    return Path(f"/proc/{pid}/exe").resolve().name == "orterun" and not any(
        parent == pid and state != "Z" for state, parent in others
    )


def output_of(process, may_fail):
    """Open MPI 4.1's mpirun can deadlock in PMIx_server_finalize once a rank has died in MPI_Init,
    also without unitrace. Only SIGKILL ends it then."""
    deadline, was_alone = time.monotonic() + TIMEOUT_S, False
    while True:
        try:
            return process.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                raise
        is_alone = may_fail and is_launcher_without_ranks(process.pid)
        if is_alone and was_alone:
            process.kill()
        was_alone = is_alone


def end(process):
    """A launcher gets the time to take its ranks with it."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE_S)
    process.kill()
