"""What is stored of a release, and the program that stores it. docs/internals/testing.md says how.

Usage: stored_release.py SOURCE PREFIX DIRECTORY
"""

import json
import re
import shutil
import sys
from pathlib import Path

from harness import PROGRAMS, ROOT, User, mpirun, tree

JSON = ["--format", "json"]
# What the release has made of its run, by the name of the stored file.
OUTPUTS = {
    "report.json": ["report", "run", *JSON],
    "flat.json": ["report", "run", "--flat", *JSON],
    "thread.json": ["report", "run", "--rank", "1", "--thread", "1", *JSON],
    "profile.json": ["report", "--job", "77", "--no-analysis", "--all", *JSON],
    "status.json": ["status", "run", "--all", *JSON],
    "diff.json": ["diff", "run", "other", "--all", *JSON],
    "report.csv": ["report", "run", "--format", "csv"],
}
EXPORTS = {
    "folded": [],
    "pprof": [],
    "cubex": [],
    "tau": ["--callpath-depth", "3"],
    "perfetto": ["--ranks", "0-1", "--from", "0.01", "--to", "100"],
}
# The release's own examples and test programs: the compiler and its arguments, and the program's.
BUILDS = {
    "api": ("cc regions.c", "nested"),
    "tools": ("cc tools.c", "metrics"),
    "totals": ("cc tools.c", "totals"),
    "job": ("mpicc -fopenmp finished.c", ""),
    "fortran": ("gfortran include/unitrace.f90 manual.f90", ""),
    "tau": ("cc -DPROFILING_ON every_macro.c elsewhere.c", ""),
    "tau in C++": ("c++ -DPROFILING_ON -xc++ every_macro.c elsewhere.c -xnone", ""),
    "tau in Fortran": ("gfortran every_call.f90", ""),
    "hpcxx": ("c++ -DPROFILING_ON hpcxx.cpp", ""),
    "cctlib": ("c++ cctlib.cpp", ""),
    "perfmon": ("mpicc perfmon.c", ""),
    "itoyori": ("mpicxx -std=c++17 -DITYR_PROFILER_MODE=stats -DREAL_CLOCK itoyori.cpp", ""),
}
ADAPTERS = ("tau", "hpcxx", "cctlib", "perfmon", "itoyori")
TEST_PROGRAMS = "check.h regions.c tools.c manual.f90".split()
TEST_PROGRAMS += [f"tau/{name}" for name in ("every_macro.c", "elsewhere.c", "every_call.f90")]


def build(user, name):
    """Compiles the sources in the user's directory with the headers there. Gives the command."""
    (compiler, *words), arguments = map(str.split, BUILDS[name])
    headers = ["include", *(f"include/unitrace/{a}" for a in ADAPTERS), PROGRAMS / "itoyori"]
    options = [*(f"-I{folder}" for folder in headers), "-g", "-D_GNU_SOURCE", "-pthread"]
    user.run(compiler, *options, *words, *user.flags("--libs"), "-lm")
    return [*(mpirun(2) if compiler.startswith("mpi") else []), "./a.out", *arguments]


def counts(user, name):
    """What a program records, as far as that is the same in every run."""
    user.run(*build(user, name), OUTPUT="counted", WRAP="mpi,openmp", METRICS="none")
    report = user.report("counted")
    return {
        "visits": dict(tree(report)),
        "counters": {c["name"]: [c["count"], c["sum"]] for c in report["counters"]},
        "metrics": {
            metric["name"]: sum(p["metrics"][metric["name"]]["exclusive"] for p in report["paths"])
            for metric in report["metrics"]
        },
    }


def symbols(user, library):
    """With their versions. MPI's functions are left out, since they depend on the vendor."""
    listing = user.run("nm", "-D", "--defined-only", user.prefix / "lib" / library).stdout
    return sorted(re.findall(r" [B-Zi] (?!(?i:mpi_))(\S+)", listing))


def flags(user, command):
    text = user.run("unitrace", command, "--help").stdout
    return sorted(set(re.findall(r"(?:^ +|, )(--?[a-z][\w-]*)", text, re.M)))


def export(user, kind, output):
    user.run("unitrace", "export", kind, "run", *EXPORTS[kind], "--output", output)


def store_sources(user, source):
    shutil.copytree(user.prefix / "include", user.directory / "include")
    for module in user.directory.glob("include/**/*.mod"):
        module.unlink()
    examples = (user.prefix / "share/unitrace/examples").iterdir()
    programs = (source / "tests/programs" / name for name in TEST_PROGRAMS)
    for file in [*examples, *programs, ROOT / "tests/stored/finished.c"]:
        shutil.copy(file, user.directory)


def store_runs(user):
    job = build(user, "job")
    settings = {"WRAP": "mpi,openmp,io", "SAMPLE": 500, "MONITOR": 0.1}
    settings["METRICS"] = "perf::PAGE-FAULTS"
    user.run(*job, OUTPUT="other", MODE="profile")
    user.run(*job, OUTPUT="run", env={"SLURM_JOB_ID": "77"}, **settings)
    (user.directory / "outputs").mkdir()
    for name, words in OUTPUTS.items():
        (user.directory / "outputs" / name).write_text(user.run("unitrace", *words).stdout)
    for kind in EXPORTS:
        export(user, kind, f"outputs/{kind}")


def store(source, prefix, directory):
    def pack(name, *files):
        user.run(
            "tar", "--owner=0", "--group=0", "--numeric-owner", "-cJf", directory / name, *files
        )

    user = User(prefix, Path.cwd())
    store_sources(user, source)
    pack("sources.tar.xz", *sorted(path.name for path in user.directory.iterdir()))
    store_runs(user)
    pack("runs.tar.xz", "run", "other", "outputs")
    commands = re.findall(r"^  (\w+)", user.run("unitrace", "--help").stdout, re.M)
    libraries = sorted(path.name for path in prefix.glob("lib/libunitrace*.so.0"))
    facts = {
        "flags": {command: flags(user, command) for command in commands},
        "counts": {name: counts(user, name) for name in BUILDS},
        "symbols": {library: symbols(user, library) for library in libraries},
    }
    (directory / "interface.json").write_text(json.dumps(facts, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    store(*(Path(word).resolve() for word in sys.argv[1:]))
