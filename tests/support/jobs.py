"""Starts jobs that hang or die, and cleans up after them."""

import contextlib
import itertools
import json
import os
import select
import shutil
import signal
import struct
import sys
import time

from children import TIMEOUT_S, is_gone
from harness import mpirun
from spool_files import HEARTBEAT_TAG, body_of

# Open MPI would give the other ranks a second to end, and have them all spin.
QUICK = {"OMPI_MCA_odls_base_sigkill_timeout": "0", "OMPI_MCA_mpi_yield_when_idle": "1"}


def eventually(look):
    deadline = time.monotonic() + TIMEOUT_S / 3
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def status_of(user, *arguments):
    return json.loads(user.run("unitrace", "status", "--format", "json", *arguments).stdout)


def await_death(user, *arguments):
    """A launcher may end before its ranks have."""

    def is_over():
        result = user.run("unitrace", "status", "--format", "json", *arguments, status=None)
        return '"state": "running"' not in result.stdout and '"finishing"' not in result.stdout

    eventually(is_over)


def die(user, *command, env=None, **settings):
    result = user.run(*command, status=None, env={**QUICK, **(env or {})}, **settings)
    await_death(user)
    return result


def await_heartbeats(states):
    """Returns once each of those state files has had two new beats, which lie a second apart."""
    seen = {file: set() for file in states}

    def look():
        for file, beats in seen.items():
            state = file.read_bytes()
            beats.add(struct.unpack_from("Q", state, body_of(state, HEARTBEAT_TAG)))
        return min(map(len, seen.values())) > 2

    eventually(look)


def kill_in_silence(user, processes):
    """Takes serial programs by their runs' names. Each prints a line after its last event."""
    try:
        assert all(process.stdout.readline() for process in processes.values())
        await_heartbeats(user.directory / run / "spool/0.state" for run in processes)
    finally:
        for process in processes.values():
            process.kill()
    for process in processes.values():
        user.finish(process, status=-signal.SIGKILL)


def on_nodes(run):
    """The files outside a run that its links lead to."""
    return [link.readlink() for link in run.glob("spool/*") if link.is_symlink()]


def spools_in(node_memory):
    return list(node_memory.glob(".unitrace-spool-*"))


def late_profiles(run):
    """Any rank that is held up after MPI_Finalize writes one."""
    return list(run.glob("processes.unitrace/*/profile.unitrace"))


def files_of(run):
    """Without the index, and without the directory of processes if that has only late profiles."""
    late = late_profiles(run)
    has_only_late = late and set(run.glob("processes.unitrace/**/*")) == {
        path for profile in late for path in (profile, profile.parent)
    }
    left_out = {"unitrace.index", "processes.unitrace" if has_only_late else None}
    return sorted(set(os.listdir(run)) - left_out)


def drop_lock(run):
    """As on a file system without locks."""
    shutil.copy(run / "unitrace.run", run / "unlocked")
    (run / "unlocked").rename(run / "unitrace.run")


def from_afar(user, unshare, *words):
    """A command on a host with another boot id and its own memory."""
    (user.directory / "boot").write_text("another\n")
    script = "mount --bind boot /proc/sys/kernel/random/boot_id && mount -t tmpfs none /dev/shm"
    return [*unshare, "sh", "-c", f'{script} && exec "$@"', "", *words]


def on_host(name):
    """The start of a command, after unshare. Only the real root may write the name to /proc."""
    rename = f"import socket; socket.sethostname({name!r})"
    return ["sh", "-c", '"$0" -c "$1" && shift && exec "$@"', sys.executable, rename]


class Hung:
    """A job of programs/hangs.c, which is killed at the end of a `with` block."""

    def __init__(self, user, program, how, ranks, env=None, **settings):
        self.user, self.files = user, [user.directory / f"pid{rank}" for rank in range(ranks)]
        command = [*mpirun(ranks), program("hangs.c"), how]
        self.process = user.start(*command, env={**QUICK, **(env or {})}, **settings)

    def __enter__(self):
        eventually(lambda: all(f.exists() and f.read_text().endswith("\n") for f in self.files))
        self.pids = [int(file.read_text()) for file in self.files]
        return self

    def status_when(self, holds, *arguments):
        return eventually(lambda: holds(found := status_of(self.user, *arguments)) and found)

    def settled_status(self):
        """The status once each thread has been where it hangs for 0.4 s."""

        def has_settled(thread):
            is_there = thread["waits"] or thread["path"][-1] in ("busy", "MPI_Finalize")
            return is_there and thread["seconds"] > 0.4

        self.status_when(lambda found: all(map(has_settled, found["threads"])))
        # That look may have begun too early to count the waits, and have been held up.
        return status_of(self.user)

    def await_lines(self, text, count):
        """Gives the job's next lines on stderr that hold the text, once there are so many."""
        stream, seen = self.process.stderr, bytearray()

        def look():
            if select.select([stream], [], [], 0)[0]:
                seen.extend(os.read(stream.fileno(), 1 << 16))
            lines = [line for line in seen.decode().split("\n")[:-1] if text in line]
            return len(lines) >= count and lines

        return eventually(look)

    def let_go(self):
        (self.user.directory / "go").touch()
        self.result = self.user.finish(self.process)

    def kill_ranks(self):
        # All stop first, or one might notice another's death and end by itself.
        for number, pid in itertools.product((signal.SIGSTOP, signal.SIGKILL), self.pids):
            with contextlib.suppress(ProcessLookupError):  # the launcher may have been quicker
                os.kill(pid, number)
        eventually(lambda: all(map(is_gone, self.pids)))

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.kill_ranks()
            self.result = self.user.finish(self.process, status=None)
