"""UNITRACE_WRAP=io, against what strace sees of the same program without the library."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import PROGRAMS, line_of, mpirun, only, visits, warnings
from jobs import die

RUN = ["unitrace", "run"]
MOVES = "read,readv,pread64,preadv,write,writev,pwrite64,pwritev"
PLAIN = 'plain <&> "data"'
FORTIFIED = ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]


@pytest.fixture
def files(user):
    """Builds ./a.out, which is relinked only if the flags say so."""

    def built(*flags, source="files.c"):
        compiler = (
            "gfortran" if source.endswith(".f90") else "mpicc" if "-DWITH_MPI" in flags else "cc"
        )
        user.run(compiler, "-O2", "-g", "-D_GNU_SOURCE", PROGRAMS / source, *flags)
        return "./a.out"

    return built


def bytes_by_strace(user, *command):
    trace = ["strace", "-y", "-xx", "-s0", "-o", "log", f"-etrace={MOVES}"]
    result = user.run(*trace, *command)
    moved = Counter()
    pattern = r"^p?(read|write)\w*\(\d+<([\\x0-9a-f]+)>.* = ([1-9]\d*)$"
    for verb, name, count in re.findall(pattern, (user.directory / "log").read_text(), re.M):
        path = Path(bytes.fromhex(name.replace("\\x", "")).decode())
        if path.parent == user.directory:
            moved[path.name, verb] += int(count)
    return result.stdout, moved


def bytes_by_report(user):
    moved = Counter()
    for file in user.report()["files"]:
        if Path(file["name"]).parent == user.directory:
            moved[Path(file["name"]).name, "read"] += file["bytes_read"]
            moved[Path(file["name"]).name, "write"] += file["bytes_written"]
    return +moved


@pytest.mark.parametrize(
    "source, flags", [("files.c", []), ("files.c", FORTIFIED), ("files.f90", [])]
)
def test_bytes_of_each_file_equal_strace_s(user, files, source, flags):
    output, expected = bytes_by_strace(user, files(*flags, source=source), "all_kinds")
    result = user.run(*RUN, "./a.out", "all_kinds", WRAP="io")

    assert result.stdout == output and warnings(result) == []
    assert bytes_by_report(user) == expected and len(expected) >= 6
    done = sum(event.fields[1] for event in user.archive().all("IoOperationComplete"))
    assert done == sum(expected.values()) + len(output)


@pytest.mark.parametrize("library", ["shared", "static"])
def test_bytes_of_a_call_path_in_a_relinked_program(user, files, prefix, library):
    flags = user.flags("--libs", *["--static"] * (library == "static"))
    if library == "static":
        flags[flags.index("-lunitrace")] = prefix / "lib/libunitrace.a"
    user.run(files(*flags), "all_kinds", WRAP="io")

    line = line_of("files.c", "ten times")
    path = only(p for p in user.report()["paths"] if p["site"] and p["site"]["line"] == line)
    assert (path["name"], path["visits"], path["bytes_written"]) == ("write", 10, 10000)
    assert "800B read in 4 calls" in " ".join(user.run("unitrace", "report").stdout.split())


def test_it_is_off_unless_asked_for(user, files):
    user.run(*RUN, files(), "all_kinds")

    assert user.report()["files"] == [] and "write" not in visits(user.report())


def test_throttled_calls_keep_their_bytes(user, files):
    user.run(*RUN, files(), "letters", WRAP="io")

    assert bytes_by_report(user) == {("letters", "write"): 300000}
    assert visits(user.report())["fputc"] == 300000 > user.archive().visits_of("fputc")
    assert user.report()["findings"] == []


def test_threads_that_scan_one_stream(user, files):
    user.run(*RUN, files(), "shared_stream", WRAP="pthread,io")

    assert bytes_by_report(user) == {("numbers", "write"): 250000, ("numbers", "read"): 250000}


def test_files_past_the_limit_share_a_name(user, files):
    user.run(*RUN, files(), "many_files", WRAP="io", MODE="profile")

    report = user.report()
    written = {file["name"]: file["bytes_written"] for file in report["files"]}
    assert written["(other files)"] == 100 * 3 and sum(written.values()) == 10100 * 3
    assert "more than 10000 files" in only(report["warnings"])


def test_a_killed_program(user, files):
    die(user, *RUN, files(), "killed", WRAP="io")
    user.run("unitrace", "recover")

    assert bytes_by_report(user)[PLAIN, "write"] == 10 * 1000 + 500 + 2 * 123 + 4 + 9
    assert user.archive(complete=False, killed=True).visits_of("write") == 12


def test_what_mpi_io_does_inside_counts_once(user, files):
    user.run(*mpirun(2), *RUN, files("-DWITH_MPI"), "through_mpi", WRAP="mpi,io")

    assert bytes_by_report(user) == {("shared data", "write"): 8000, ("shared data", "read"): 600}
    assert not {"write", "pwrite", "pwritev"} & visits(user.report()).keys()
    user.archive()


@pytest.mark.parametrize("scenario, line", [("crumbs", "a crumb"), ("flushed_lines", "each line")])
def test_many_small_writes_are_a_finding(user, files, scenario, line):
    user.run(*RUN, files(), scenario, WRAP="io")

    finding = only(user.report()["findings"])
    assert (finding["kind"], finding["file"]) == ("small_writes", str(user.directory / "crumbs"))
    assert f"files.c:{line_of('files.c', line)}" in finding["text"]
    assert "50000 writes of 8B" in finding["text"]


@pytest.mark.parametrize("scenario, expected", [("alone", [1]), ("write_much", [])])
def test_one_rank_that_writes_for_all_is_a_finding(user, files, scenario, expected):
    user.run(*mpirun(2), *RUN, files("-DWITH_MPI"), scenario, WRAP="mpi,io")

    found = [one for one in user.report()["findings"] if one["kind"] == "one_rank_io"]
    assert [one["culprit_rank"] for one in found] == expected
