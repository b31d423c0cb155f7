"""Builds and runs programs as a user does, against an installed unitrace."""

import json
import os
import shlex
import subprocess
import time
from collections import Counter
from pathlib import Path

import checker
import children
import sanitizers
from archive import Archive

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
OWN_RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"  # in a shell under a launcher
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # Tests run side by side, and each job would take the first cores and spin on them.
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    # Looking for GPUs and other devices would take a third of a short job's time.
    "HWLOC_PLUGINS_PATH": "",
    "HWLOC_COMPONENTS": "-linuxio,-x86",
}
# For a rank that would otherwise spend most of its time in sched_yield.
NO_YIELD = {"OMPI_MCA_mpi_yield_when_idle": "0"}
# Hydra dies of SIGPIPE if it passes the end of its input on to ranks that have already ended, also
# without unitrace. So launchers get a pipe whose other end stays open.
LAUNCHERS = ("mpirun", "mpiexec.hydra")
ENDLESS_INPUT, _ = os.pipe()
# What changes for each way in which Open MPI can carry messages.
TRANSPORTS = {
    "shm": {},
    "tcp": {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"},
    "ucx": {
        "OMPI_MCA_pml": "ucx",
        "OMPI_MCA_pml_ucx_tls": "any",
        "OMPI_MCA_pml_ucx_devices": "any",
        "OMPI_MCA_osc": "sm,ucx",  # the others hang over UCX, also without unitrace
        "UCX_TLS": "self,posix,sysv",
    },
}


def mpirun(ranks):
    return ["mpirun", "-n", str(ranks)]


def rank_for_each(commands):
    """A job with one rank for each command."""
    words = ["mpirun"]
    for command in commands:
        words += ["-n", "1", *command, ":"]
    return words[:-1]


def each_with(settings, *command):
    """A job with one rank for each dictionary of settings."""
    return rank_for_each(
        ["env", *(f"UNITRACE_{k}={v}" for k, v in setting.items()), *command]
        for setting in settings
    )


def said(result):
    """The lines that unitrace printed."""
    return [line[10:] for line in result.stderr.splitlines() if line.startswith("unitrace: ")]


def warnings(result):
    return [line[9:] for line in said(result) if line.startswith("warning: ")]


def only(items):
    items = list(items)
    assert len(items) == 1, "\n".join(map(str, ["one item was expected, but there are:", *items]))
    return items[0]


def recorded(report):
    """The paths without the frames that stacks have added."""
    return [path for path in report["paths"] if not path.get("frame")]


def visits(report):
    total = Counter()
    for path in recorded(report):
        total[path["name"]] += path["visits"]
    return total


def named_paths(report, frames=False):
    """Each path with its names below the root, joined with slashes; a root with its own."""
    names = {}
    for path in report["paths"]:
        is_shown = frames or not path.get("frame")
        is_root = path["parent"] is None
        names[path["id"]] = [] if is_root else names[path["parent"]] + [path["name"]] * is_shown
        if is_shown:
            yield "/".join(names[path["id"]]) or path["name"], path


def by_path(report, frames=False):
    return dict(named_paths(report, frames))


def tree(report, frames=False):
    """The visits below the roots by path, summed over call sites."""
    total = Counter()
    for name, path in named_paths(report, frames):
        if path["parent"] is not None:
            total[name] += path["visits"]
    return total


def line_of(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    return only(number for number, line in enumerate(lines, 1) if text in line)


class User:
    """Someone at a shell in one directory."""

    def __init__(self, prefix, directory, checker=None):
        self.prefix, self.directory, self.checker = prefix, directory, checker
        self.wrapper = []  # a command that sets things up, and then becomes the user's
        foreign = ("UNITRACE_", "SLURM_", "PBS_", "LSB_", "COLUMNS")
        foreign += ("TAU_", "PROFILEDIR", "TRACEDIR", "COUNTER")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.environment.update(
            MPI_SETTINGS,
            PATH=f"{prefix}/bin:{os.environ['PATH']}",
            PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
            XDG_CACHE_HOME=f"{directory}.cache",
        )

    def start(self, *command, env=None, **settings):
        variables = {f"UNITRACE_{name}": str(value) for name, value in settings.items()}
        return subprocess.Popen(
            [*self.wrapper, *command],
            cwd=self.directory,
            env={**self.environment, **variables, **(env or {})},
            stdin=ENDLESS_INPUT if command[0] in LAUNCHERS else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="backslashreplace",
        )

    def finish(self, process, status=0):
        try:
            stdout, stderr = children.output_of(process, may_fail=status is None)
        finally:
            children.end(process)
        result = subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
        # A process that has lost its environment reports here.
        assert not sanitizers.REPORT.search(stderr), stderr
        assert status is None or result.returncode == status, f"{stdout}\n{stderr}"
        return result

    def run(self, *command, status=0, **settings):
        """Upper-case arguments are UNITRACE_ settings. A status of None accepts any."""
        began = time.monotonic()
        result = self.finish(self.start(*command, **settings), status)
        result.seconds = time.monotonic() - began
        return result

    def flags(self, *options):
        return shlex.split(self.run("pkg-config", *options, "unitrace").stdout)

    def runs(self):
        return sorted(path.parent for path in self.directory.glob("*/unitrace.run"))

    def report(self, *arguments):
        return json.loads(self.run("unitrace", "report", "--format", "json", *arguments).stdout)

    def unchecked_archive(self):
        return Archive(only(self.runs()) / "traces.otf2")

    def archive(self, run=None, complete=True, **ending):
        """Reads and checks an archive. One that is not complete may lack a message's other end."""
        anchor = self.directory / (run or only(self.runs())) / "traces.otf2"
        if self.checker:
            checker.check(self.checker, *([] if complete else ["--partial"]), anchor)
        archive = Archive(anchor)
        archive.check_threads(**ending)
        if complete:
            archive.check_communication()
        return archive

    def check_tallies(self, archive, throttled=()):
        """Compares the profile and the archive with what the program itself has counted."""
        files = sorted(self.directory.glob("tally-*"))
        assert len(files) == len(archive.locations)
        sent, received = archive.traffic()
        for file in files:
            rank, thread = file.name.split("-")[1:]
            lines = map(str.split, file.read_text().splitlines())
            expected = {name: tuple(map(int, numbers)) for name, *numbers in lines}
            rows = recorded(self.report("--flat", "--rank", rank, "--thread", thread))
            # Saving the tallies is file I/O too.
            io = {name for r, name in archive.regions.items() if archive.families[r] == "I/O"}
            ignored = {"(threads)", self.report()["program"], *(io - expected.keys())}
            assert expected == {
                row["name"]: (row["visits"], row["bytes_sent"], row["bytes_received"])
                for row in rows
                if row["name"] not in ignored
            }
            traced = {
                place[2]: (count, sent[place], received[place])
                for place, count in archive.visits.items()
                if place[:2] == (int(rank), int(thread)) and place[2] not in ignored
            }
            for name in throttled:
                assert traced[name][0] < expected[name][0]
                traced[name] = (expected[name][0], *traced[name][1:])
            assert traced == expected
