"""Writes each fuzz target's first inputs: seeds.py PREFIX DIRECTORY. It imports tests/support."""

import random
import re
import struct
import sys
import tempfile
from pathlib import Path

import loop_profiles
from event_files import RandomLocation
from every_call import every_call
from harness import PROGRAMS, User, mpirun, only
from jobs import Hung
from profile_files import body_of
from tau_traces import ring

FILTERS = [
    "# int a::b<c>(int)\nexclude *\ninclude file src/*.c\ninclude 'ns::f(int, [a-z]?)'\r\n",
    "\ufeffSCOREP_REGION_NAMES_BEGIN\n EXCLUDE void\\ f<int>(*) MANGLED _Z* DEMANGLED a\\#\n"
    " INCLUDE main\nSCOREP_REGION_NAMES_END\n"
    "SCOREP_FILE_NAMES_BEGIN EXCLUDE */lib/* SCOREP_FILE_NAMES_END\n",
]
VALUES = [
    "on",
    "'0'",
    "mpi, pthread",
    "0.5",
    "20 ms",
    "1 kHz",
    "~/a/%h-%p/%%",
    "PAPI_TOT_INS;perf::CYCLES",
]
WINDOW, WINDOW_CHECKSUM, MARKER = 65536, 48, 512
EVENT_CHUNK = 1024  # as in fuzz_events.c
RUNS = [
    ("regions.c", "nested", {}),
    ("regions.c", "counters", {"MONITOR": 1}),
    ("regions.c", "pauses", {"MODE": "profile"}),
    ("tools.c", "metrics", {}),
    ("tools.c", "intervals", {"MODE": "profile"}),
    ("threads.c", "failing_locks", {"CALLERS": "all"}),
    ("threads.c", "endings", {"FILTER": "../filter"}),
    ("teams.c", "odd_tasks", {}),
    ("teams.c", "nested", {}),
    ("hot.c", "threads", {"SAMPLE": 50}),
    ("files.c", "all_kinds", {"WRAP": "io"}),
]
STEPS = """\
#include <stdlib.h>
void step(void) {}
int main(int argc, char **argv) { for (int i = atoi(argv[1]); i > 0; i--) step(); }
"""


def packed(data):
    """As support.c reads it."""
    pieces = re.findall(rb"((?:.{8})*?)((?:\0{8}){8,8192}|\Z)", data, re.S)
    return b"".join(struct.pack("II", len(some), len(zeros)) + some for some, zeros in pieces)


class Seeds:
    def __init__(self, prefix, directory, scratch):
        self.directory, self.count = directory, 0
        self.user = User(prefix, scratch)
        self.flags = self.user.flags("--cflags", "--libs")
        self.user.run("cc", "-shared", "-fPIC", Path(__file__).with_name("keep_spools.c"), "-okeep")

    def add(self, target, data):
        self.count += 1
        (self.directory / target).mkdir(parents=True, exist_ok=True)
        (self.directory / target / str(self.count)).write_bytes(data)

    def build(self, source, *options):
        program = self.user.directory / source.stem
        if not program.exists():
            self.user.run("mpicc", "-D_GNU_SOURCE", *options, source, "-o", program, *self.flags)
        return program

    def record(self, *command, **settings):
        user = User(self.user.prefix, Path(tempfile.mkdtemp(dir=self.user.directory)))
        user.run(*command, env={"LD_PRELOAD": str(self.user.directory / "keep")}, **settings)
        run = only(user.runs())
        state = (run / "spool/0.state").read_bytes()
        (used,) = struct.unpack_from("Q", state, 16)
        journal = (run / "spool/0.journal").read_bytes().rstrip(b"\0")
        journal = bytearray(journal + bytes(-len(journal) % WINDOW))
        # A window without a checksum is not checked, so that its mutations reach the decoder.
        for start in range(0, len(journal), WINDOW):
            struct.pack_into("Q", journal, start + WINDOW_CHECKSUM, 0)
        self.add("spool", packed(state[:used] + journal))
        self.add("profile", body_of(run / "profile.unitrace"))

    def add_runs(self):
        scratch = self.user.directory
        (scratch / "filter").write_text("exclude file *.h\nexclude exits\n")
        for source, scenario, settings in RUNS:
            self.record(self.build(PROGRAMS / source, "-g", "-fopenmp"), scenario, **settings)
        (scratch / "steps.c").write_text(STEPS)
        steps = self.build(scratch / "steps.c", "-finstrument-functions")
        self.record(steps, "3", FILTER="../filter")
        self.record(steps, str(WINDOW // 8), THROTTLE="off")  # these reach the journal file
        every_call().build(self.user, "c", *self.flags)
        self.record(*mpirun(4), scratch / "a.out", CALLERS="none")
        drift = [loop_profiles.iteration(solve=0.01 + n / 5000 + (n == 60)) for n in range(100)]
        self.add("profile", body_of(loop_profiles.write(scratch / "loop", [drift], [60], bins=12)))
        for stored in sorted(PROGRAMS.parent.glob("stored/profile-*.unitrace")):
            self.add("profile", stored.read_bytes())

    def add_killed_jobs(self):
        for how in "receives sends anyone requests barrier ibarrier finalized mismatch".split():
            user = User(self.user.prefix, Path(tempfile.mkdtemp(dir=self.user.directory)))
            with Hung(
                user, lambda name: self.build(PROGRAMS / name), how, 3, MODE="profile"
            ) as job:
                job.status_when(lambda found: found["threads"][0]["waits"])
            run = only(user.runs())
            data = (run / "unitrace.run").read_bytes().ljust(MARKER, b"\0")
            for rank in range(3):
                state = (run / f"spool/{rank}.state").read_bytes()
                data += state[: struct.unpack_from("Q", state, 16)[0]]
            self.add("run", packed(data))

    def add_texts(self):
        for text in FILTERS:
            self.add("filter", text.encode())
        usage = self.user.run("unitrace", "run", "--help").stdout
        for variable, text in re.findall(r"\((UNITRACE_\w+)\)\n(.*\n.*)", usage):
            choices = re.search(r"Values: ([^.]*)", text)
            for value in choices[1].split(", ") if choices else VALUES:
                self.add("settings", f"{variable}={value}\0UNITRACE_TYPO=1\0".encode())

    def add_tau_traces(self):
        forms = [("threads", "0.edf", "0.0.0.trc"), ("nodes", "0.edf", "0000.trc")]
        for number, (form, edf, trc) in enumerate([*forms, ("merged", "edf", "trc")]):
            for layout, order in ["A<", "A>", "B<", "C>"]:
                trace = ring(2, steps=2, layout=layout, order=order)
                other = trace.thread(0, 1)
                other.sample("Executable | /bin/app", 0)
                other.sample("PAPI_TOT_INS", 5, grows=1)
                other.visit("task")
                files = trace.write(self.user.directory / f"{form}{layout}{order}", form)
                definitions = only(files.glob(f"*.{edf}")).read_bytes()
                records = only(files.glob(f"*.{trc}")).read_bytes()
                self.add("trc", bytes([number]) + definitions + b"\0" + records)
            self.add("edf", definitions)

    def add_event_files(self):
        for seed in range(16):
            order = "big" if seed % 4 == 0 else "little"
            self.add("events", RandomLocation(random.Random(seed), order, EVENT_CHUNK).events(150))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        seeds = Seeds(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(temporary))
        seeds.add_runs()
        seeds.add_killed_jobs()
        seeds.add_texts()
        seeds.add_tau_traces()
        seeds.add_event_files()
