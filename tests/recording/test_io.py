"""File I/O, against what strace sees of the same program without the library."""

import functools
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import PROGRAMS, by_path, line_of, mpirun, only, recorded, visits, warnings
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
    path = only(p for p in recorded(user.report()) if p["site"] and p["site"]["line"] == line)
    assert (path["name"], path["visits"], path["bytes_written"]) == ("write", 10, 10000)
    assert "800B read in 4 calls" in " ".join(user.run("unitrace", "report").stdout.split())


def counted_visits(report):
    return report["overhead"]["counted"]["events"] // 2


def test_it_is_on_unless_left_out(user, files):
    _, expected = bytes_by_strace(user, files(), "all_kinds")
    result = user.run(*RUN, "./a.out", "all_kinds")
    assert bytes_by_report(user) == expected and warnings(result) == []

    shutil.rmtree(only(user.runs()))
    user.run(*RUN, "./a.out", "all_kinds", WRAP="mpi,pthread,openmp")
    assert user.report()["files"] == [] and "write" not in visits(user.report())


@pytest.mark.parametrize("wrap, expected", [("", 0), ("mpi", 0), ("mpi,io", 1)])
def test_only_who_asks_for_it_hears_that_it_is_bypassed(user, files, wrap, expected):
    result = user.run(files("-lc", *user.flags("--libs")), "letters", WRAP=wrap)

    for texts in warnings(result), user.report()["warnings"]:
        assert sum("I/O goes straight" in text for text in texts) == expected


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_only_the_calls_that_reach_the_kernel_stay_timed(user, files, mode):
    user.run(*RUN, files(), "letters", MODE=mode)

    report = user.report()
    size = min((user.directory / "letters").stat().st_blksize, 8192)
    flushes = sum(call % size == 0 for call in range(10000, 300000))
    assert bytes_by_report(user) == {("letters", "write"): 300000}
    assert visits(report)["fputc"] == 300000 and counted_visits(report) == 290000 - flushes
    assert "stays with the caller" in only(report["warnings"]) and report["findings"] == []
    if mode == "trace":
        assert 10000 <= user.archive().visits_of("fputc") <= 10000 + flushes


@pytest.mark.parametrize(
    "source, scenario, settings",
    [("files.c", "letters", {"THROTTLE": "off"}), ("streams.c", "unbuffered", {})],
)
def test_calls_that_are_all_timed(user, files, source, scenario, settings):
    user.run(*RUN, files(source=source), scenario, MODE="profile", **settings)

    assert counted_visits(user.report()) == 0 < visits(user.report())["fputc"]


@pytest.mark.parametrize("rate", ["off", 5000])
def test_a_path_keeps_the_time_of_its_timed_calls(user, files, rate):
    user.run(*RUN, files(source="streams.c"), "small_then_large", SAMPLE=rate, MODE="profile")

    report = user.report()
    in_files = sum(file["seconds"] for file in report["files"])
    calls = [path for path in report["paths"] if path["site"] and path["visits"] > 0]
    assert counted_visits(report) > 19000
    assert sum(path["exclusive_s"] for path in calls) == pytest.approx(in_files, rel=1e-3)


@pytest.mark.parametrize("flags", [[], FORTIFIED])
def test_counted_calls_of_every_family_keep_their_bytes(user, files, flags):
    user.run(*RUN, files(*flags, source="streams.c"), "every_family")

    report = user.report()
    expected = {"fputs": 50000, "fwrite": 50000, "fgets": 100001, "getline": 100001}
    expected.update(fread=70001, getc=700001, fgetc=700000)
    assert {name: visits(report)[name] for name in expected} == expected
    assert bytes_by_report(user) == {("lines", "write"): 700000, ("lines", "read"): 4 * 700000}
    assert counted_visits(report) > sum(expected.values()) - 7 * 10000 - 2000
    user.archive()


def test_counted_calls_follow_a_stream_to_another_file(user, files):
    user.run(*RUN, files(source="streams.c"), "changing_files")

    names = ["first", "reopened", "copied", "next", "last"]
    assert bytes_by_report(user) == {(name, "write"): 50000 for name in names}


def test_a_forked_child_counts_for_itself(user, files):
    user.run(*RUN, files(source="streams.c"), "forks", WRAP="io")

    assert [visits(user.report("--process", n))["fputc"] for n in "01"] == [100000, 50000]


def test_threads_that_share_a_throttled_stream(user, files):
    user.run(*RUN, files(source="streams.c"), "shared")

    expected = {("letters", "write"): 100000, ("lines", "write"): 700000, ("lines", "read"): 700000}
    assert bytes_by_report(user) == expected


def test_streams_that_are_wide_closed_or_no_files(user, files):
    user.run(*RUN, files(source="streams.c"), "unusual")

    assert bytes_by_report(user) == {("cookie", "write"): 50000}
    assert (user.directory / "wide").read_text() == "x" * 50000


def test_scanf_asks_for_the_position_once_for_each_buffer(user, files):
    size = (user.directory / "numbers").write_text("".join(f"{n}\n" for n in range(50000)))
    trace = "strace -f -y -o log -etrace=lseek,read"
    user.run("sh", "-c", f"{trace} unitrace run {files(source='streams.c')} scan_input < numbers")

    calls = Counter(re.findall(r"(\w+)\(0<.*/numbers>", (user.directory / "log").read_text()))
    assert bytes_by_report(user) == {("numbers", "read"): size}
    # The first call asks before it reads, and the last one asks twice at the end of the file.
    assert calls["lseek"] == calls["read"] + 3


def test_scanf_from_a_pipe(user, files):
    size = (user.directory / "numbers").write_text("".join(f"{n}\n" for n in range(50000)))
    user.run("sh", "-c", f"cat numbers | unitrace run {files(source='streams.c')} scan_input")

    file = only(user.report()["files"])
    assert (file["name"], file["bytes_read"]) == ("(standard input)", size)


def test_scanf_among_other_calls(user, files):
    user.run(*RUN, files(source="streams.c"), "scan_among_others")

    assert bytes_by_report(user) == {("zeros", "write"): 1000000, ("zeros", "read"): 1000000}


def test_tiny_posix_calls_leave_the_trace(user, files, other_clock):
    preloaded = ["env", f"LD_PRELOAD={other_clock('stepping_clock.c')}"]
    user.run(*preloaded, files(*user.flags("--libs")), "crumbs", CLOCK="monotonic")

    assert bytes_by_report(user) == {("crumbs", "write"): 400000}
    assert (visits(user.report())["write"], counted_visits(user.report())) == (50000, 0)
    assert user.archive().visits_of("write") == 10000


@pytest.fixture
def incidental(user, files):
    return functools.partial(user.run, *RUN, files(source="incidental_io.c"))


def test_a_child_that_soon_calls_exec_is_not_recorded(user, incidental):
    result = incidental("brief_child")

    assert user.report()["processes"] == [] or result.stdout == "long\n"
    assert bytes_by_report(user)["parent", "write"] == 3


@pytest.mark.parametrize(
    "scenario, wrap", [("brief_child", "io"), ("working_child", ""), ("locking_child", "")]
)
def test_a_child_whose_io_is_recorded(user, incidental, scenario, wrap):
    incidental(scenario, WRAP=wrap)

    assert len(user.report()["processes"]) == 1 and bytes_by_report(user)["child", "write"] == 3


def test_a_tool_that_only_calls_exec_leaves_no_run(user, files):
    user.run(*RUN, "/usr/bin/env", "nice", files(), "letters")

    assert len(user.runs()) == 1 and bytes_by_report(user) == {("letters", "write"): 300000}


def test_a_system_tool_is_recorded_once_it_has_worked(user):
    copy = [*RUN, "/bin/dd", "if=/dev/zero", "of=out", "bs=1", "count=300000"]
    user.run(*copy, env={"LC_ALL": "C"})
    assert 0 < bytes_by_report(user)["out", "write"] <= 300000
    assert any("first 10ms" in text for text in user.report()["warnings"])

    shutil.rmtree(only(user.runs()))
    user.run(*copy, WRAP="io")
    assert bytes_by_report(user)["out", "write"] == 300000


@pytest.mark.parametrize("wrap", ["", "io"])
def test_a_child_of_vfork_is_not_taken_for_its_parent(user, incidental, wrap):
    incidental("vforked_children", WRAP=wrap)

    assert bytes_by_report(user) == {("parent", "write"): 3} and user.report()["processes"] == []
    user.archive()


@pytest.mark.parametrize("wrap, threads", [("", 1), ("mpi,io", 1), ("io", 2)])
def test_a_library_s_own_thread_gets_no_location(user, incidental, wrap, threads):
    incidental("helper_thread", WRAP=wrap)

    assert len(user.report()["locations"]) == len(bytes_by_report(user)) == threads


@pytest.mark.parametrize("settings", [{}, {"WRAP": "mpi,io"}])
def test_mpi_s_threads_get_no_location(user, files, settings):
    user.run(*mpirun(2), *RUN, files("-DWITH_MPI"), "through_mpi", **settings)

    assert len(user.report()["locations"]) == 2


@pytest.mark.parametrize("wrap, expected", [("", 0), ("mpi,io", 1)])
def test_a_last_line_is_no_work_after_mpi_finalize(user, files, wrap, expected):
    user.run(*mpirun(1), *RUN, files("-DWITH_MPI"), "alone", "last line", WRAP=wrap)

    assert sum("after MPI_Finalize" in text for text in user.report()["warnings"]) == expected


def test_a_handler_that_jumps_out_of_open(user, incidental):
    result = incidental("jumps", MODE="profile")

    assert warnings(result) == []
    assert bytes_by_report(user)["after", "write"] == 3
    callers = {name for path in by_path(user.report()) for name in path.split("/")[:-1]}
    assert not callers & {"open", "close"}


@pytest.mark.parametrize("scenario", ["crash_handler", "late_crash_handler"])
def test_a_handler_that_writes_on_a_small_stack(incidental, scenario):
    assert incidental(scenario).stdout == "last words"


def test_a_thread_that_is_cancelled_in_scanf(user, incidental):
    incidental("cancelled")

    assert visits(user.report())["fscanf"] == 2
    user.archive()


@pytest.mark.parametrize(
    "scenario, total, text",
    [
        ("many_descriptors", 250 * 210, "more than 50000 pairs of a file and a descriptor"),
        ("many_paths_and_files", 1600 * 64, "more than 100000 pairs of a call path and a file"),
    ],
)
def test_pairs_past_a_limit_share_a_name(user, incidental, scenario, total, text):
    incidental(scenario, MODE="profile")

    report = user.report()
    written = {file["name"]: file["bytes_written"] for file in report["files"]}
    assert written["(other files)"] > 0 and sum(written.values()) == total
    assert text in only(report["warnings"])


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

    # On a busy machine, the lack of a core is a true finding too.
    finding = only(one for one in user.report()["findings"] if one["kind"] != "no_core")
    assert (finding["kind"], finding["file"]) == ("small_writes", str(user.directory / "crumbs"))
    assert f"files.c:{line_of('files.c', line)}" in finding["text"]
    assert "50000 writes of 8B" in finding["text"]
    assert 0 < finding["gain_s"] <= 1.01 * finding["seconds"]


@pytest.mark.parametrize("scenario, expected", [("alone", [1]), ("write_much", [])])
def test_one_rank_that_writes_for_all_is_a_finding(user, files, scenario, expected):
    user.run(*mpirun(2), *RUN, files("-DWITH_MPI"), scenario, WRAP="mpi,io")

    found = [one for one in user.report()["findings"] if one["kind"] == "one_rank_io"]
    assert [one["culprit_rank"] for one in found] == expected


def test_io_of_one_rank_in_two_functions_is_one_finding(user, files):
    user.run(*mpirun(2), *RUN, files("-DWITH_MPI"), "alone_twice", WRAP="mpi,io")

    finding = only(one for one in user.report()["findings"] if one["kind"].endswith("io"))
    assert finding["kind"] == "one_rank_io" and finding["text"].count("rank 0 waits") == 1
