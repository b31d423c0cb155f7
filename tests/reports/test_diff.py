"""unitrace diff, on archives whose times are made up, and on the tutorial's program."""

import json
import re

import pytest
from harness import ROOT, each_with, mpirun, only, said
from jobs import die
from otf2_files import Foreign

DIFF = ["unitrace", "diff"]
LOOP = "!$omp parallel @a.c:1"
CUT_OFF = "its archive is damaged or cut off"


def made_up(user, name, ranks, **milliseconds):
    with Foreign(user.directory / name, ranks) as other:
        for rank in range(ranks):
            now = 0
            for region, length in milliseconds.items():
                other.visit(rank, region, now, now := now + length)
    return name


@pytest.fixture
def runs(user):
    before = made_up(user, "a", 2, MPI_Init=100, solve=1000, output=200, tiny=2, old=98)
    return before, made_up(user, "b", 4, MPI_Init=900, solve=500, output=300, tiny=6, new=40)


def test_changes_per_rank_with_more_ranks(user, runs):
    assert user.run(*DIFF, *runs).stdout.splitlines() == [
        "program: 1.30s -> 846ms, -35%; 2 -> 4 ranks; without starting and ending MPI",
        "",
        "Slower, in exclusive time per rank:",
        "   +100ms  output (200ms -> 300ms, +50%)",
        "  +40.0ms  new (new)",
        "",
        "Faster, in exclusive time per rank:",
        "   -500ms  solve (1.00s -> 500ms, -50%)",
        "  -98.0ms  old (gone)",
    ]
    assert "tiny (2.00ms -> 6.00ms, +200%)" in user.run(*DIFF, "--all", *runs).stdout
    answer = json.loads(user.run(*DIFF, "--format=JSON", *runs).stdout)
    paths = {path["name"]: path for path in answer["paths"]}
    assert paths["solve"]["after"] == {"visits": 1, "inclusive_s": 0.5, "exclusive_s": 0.5}
    assert paths["new"]["before"] is paths["old"]["after"] is None and "MPI_Init" not in paths


@pytest.mark.parametrize("limit", ["49", " 10 % ", "0"])
def test_a_path_that_matters_fails_the_limit(user, runs, limit):
    result = user.run(*DIFF, "--fail-above", limit, *runs, status=1)

    assert only(said(result)).startswith("output is more than") and "Faster" in result.stdout


def test_within_the_limit(user, runs):
    assert said(user.run(*DIFF, "--fail-above=51", *runs)) == []
    assert said(user.run(*DIFF, "--fail-above=0", "a", "a")) == []


def test_many_archives_of_another_tool(user):
    before = [made_up(user, f"a{i}", 1, solve=100 + i) for i in range(5)]
    after = [made_up(user, f"b{i}", 1, solve=120 + i) for i in range(5)]

    result = user.run(*DIFF, "--fail-above=10", *before, "--vs", *after, status=1)
    assert only(said(result)) == "solve is more than 10% slower: 102ms -> 122ms, +20%"


def test_waiting_in_finalize_counts(user):
    for name, first_ends in (("a", 200), ("b", 800)):
        with Foreign(user.directory / name, 4) as job:
            for rank, end in enumerate([first_ends, 200, 200, 200]):
                job.visit(rank, "solve", 0, end)
                job.visit(rank, "MPI_Finalize", end, first_ends + 50)

    result = user.run(*DIFF, "--fail-above=200", "a", "b", status=1)
    assert result.stdout.startswith("program: 200ms -> 800ms, +300%")


def test_many_small_changes_fail_the_whole(user):
    for name, length in (("a", 100), ("b", 120)):
        made_up(user, name, 1, **{f"part{i}": length for i in range(10)})

    assert only(said(user.run(*DIFF, "--fail-above=15", "a", "b", status=1))).startswith(
        "program is"
    )


def with_openmp(user, name, threads, serial, parallel):
    with Foreign(user.directory / name, 1) as job:
        job.add_threads(0, threads - 1)
        team, end = job.team(*range(threads)), serial + parallel
        with job.inside(0, "solve", 0, end), job.member(0, team, LOOP, serial, end, fork=serial):
            pass
        for worker in range(1, threads):
            with job.member(worker, team, LOOP, serial, end):
                pass
    return name


def test_more_threads_that_end_sooner_are_faster(user):
    runs = with_openmp(user, "a", 1, 100, 900), with_openmp(user, "b", 4, 100, 300)

    assert user.run(*DIFF, "--fail-above=0", *runs).stdout.splitlines()[:4] == [
        "program: 1.00s -> 400ms, -60%; 1 -> 4 threads per rank",
        "",
        "Slower, in exclusive time per rank, summed over its threads:",
        f"   +300ms  solve > {LOOP} (900ms -> 1.20s, +33%)",
    ]
    answer = json.loads(user.run(*DIFF, "--format=json", *runs).stdout)
    assert (answer["after"]["elapsed_s"], answer["after"]["compared_s"]) == (0.4, 1.3)


def test_fewer_threads_that_end_later_fail_the_limit(user):
    runs = with_openmp(user, "a", 4, 100, 300), with_openmp(user, "b", 1, 100, 900)

    result = user.run(*DIFF, "--fail-above=10", *runs, status=1)

    assert only(said(result)) == f"solve > {LOOP} is more than 10% slower: 300ms -> 900ms, +200%"
    assert "regressed  program: 400ms -> 1.00s, +150%" in result.stdout


def test_the_limit_covers_all_threads_if_both_runs_have_as_many(user):
    runs = with_openmp(user, "a", 4, 700, 300), with_openmp(user, "b", 4, 500, 400)
    result = user.run(*DIFF, "--fail-above=20", *runs, status=1)

    assert result.stdout.startswith("program: 1.00s -> 900ms, -10%\n")
    assert only(said(result)) == f"solve > {LOOP} is more than 20% slower: 1.20s -> 1.60s, +33%"


def why_incomplete(user, whole, short):
    """The gate fails with the run on either side, whatever the limit, and for one reason."""
    reasons = set()
    for runs, which in (((whole, short), "later"), ((short, whole), "earlier")):
        result = user.run(*DIFF, "--fail-above=1e9", *runs, status=3)
        start, reason = said(result)[-1].split(": ")
        assert start.endswith(f"cannot be compared, since the {which} run, {short}, is incomplete")
        assert f"The {which} run is incomplete: {reason}." in " ".join(result.stdout.split())
        reasons.add(reason)
    user.run(*DIFF, whole, short)
    return only(reasons)


def archive_of(user, run):
    (user.directory / run / "profile.unitrace").unlink()
    return f"{run}/traces.otf2"


@pytest.fixture
def job(user, program):
    user.run(*mpirun(2), program("endings.c"), "normal", OUTPUT="whole")
    return [*mpirun(2), program("endings.c")]


@pytest.mark.parametrize(
    "how, ranks, reason",
    [
        ("kill", 2, "ranks 0-1 ended abruptly, as by a kill or a crash"),
        # The launcher might kill a second rank before it has exited.
        ("all_exit", 1, "did not come to a normal end"),
    ],
)
def test_a_job_that_ended_early_fails_the_gate(user, job, how, ranks, reason):
    die(user, *mpirun(ranks), job[-1], how, OUTPUT="short")

    assert why_incomplete(user, "whole", "short").endswith(reason)
    user.run("unitrace", "recover", "short")
    assert why_incomplete(user, "whole", "short").endswith(reason)
    assert why_incomplete(user, archive_of(user, "whole"), archive_of(user, "short")) == CUT_OFF


def test_a_late_profile_does_not_hide_that_a_rank_s_events_are_lost(user, program):
    job = [*mpirun(2), program("descendants.c", "-DIN_JOB"), "works_after_the_job"]
    user.run(*job, OUTPUT="all")
    user.run(*job, OUTPUT="lost", FINALIZE="later")
    for file in [*user.directory.glob("lost/spool/1.*"), user.directory / "lost/profile.unitrace"]:
        file.unlink()

    assert why_incomplete(user, "all", "lost") == "rank 1 left no events that can be read"


def test_a_job_that_lacks_a_rank_fails_the_gate(user, job):
    user.run(*each_with([{}, {"MODE": "off"}], job[-1], "normal"), OUTPUT="off")
    user.run(*job, "normal", OUTPUT="lost", FINALIZE="later")
    assert said(user.run(*DIFF, "--fail-above=1e9", "whole", "lost")) == []
    for file in [*user.directory.glob("lost/spool/1.*"), user.directory / "lost/profile.unitrace"]:
        file.unlink()

    assert why_incomplete(user, "whole", "lost") == "rank 1 left no events that can be read"
    assert why_incomplete(user, "whole", "off").startswith("rank 1 had the library missing or off")
    user.run(*DIFF, "--fail-above=0", "off", "off")


def test_a_program_that_fails_and_a_snapshot_fail_the_gate(user):
    source = "#include <stdlib.h>\n#include <unitrace_tools.h>\n"
    source += 'int main(int n, char **words) { unitrace_snapshot("early"); return atoi(words[1]); }'
    (user.directory / "exit.c").write_text(source)
    user.run("cc", "exit.c", *user.flags("--cflags", "--libs"))
    for status in (0, 3):
        user.run("./a.out", str(status), status=status, OUTPUT=f"run{status}")

    assert why_incomplete(user, "run0", "run3").startswith("the program exited with 3")
    assert "snapshot" in why_incomplete(user, "run0", "run0/snapshots/early.0")
    user.run(*DIFF, "--fail-above=0", "run3", "run3")
    assert "exited with 3" in why_incomplete(user, "run0", archive_of(user, "run3"))


def test_a_cut_trace_fails_the_gate_only_without_its_profile(user, job):
    user.run(*job, "normal", "100000", OUTPUT="cut", MAX_SIZE="64K")

    user.run(*DIFF, "--fail-above=1e9", "whole", "cut")
    assert why_incomplete(user, "whole", archive_of(user, "cut")).endswith("a part of the run")


def test_an_archive_that_is_damaged_or_empty_fails_the_gate(user, runs):
    made_up(user, "empty", 2, MPI_Init=100)
    with Foreign(user.directory / "open", 1) as other:
        other.ranks[0].enter(0, other.region("main"))
        other.visit(0, "solve", 0, 10)
    (user.directory / "b/traces/1.evt").unlink()

    assert why_incomplete(user, "a", "b") == why_incomplete(user, "a", "open") == CUT_OFF
    assert why_incomplete(user, "a", "empty") == "it has no recorded time"


@pytest.mark.parametrize(
    "words",
    [
        *("a", "a b c", "--fail-above=much a b", "--fail-above=-1 a b", "--measure= a b"),
        *("--vs a b", "a b --vs", "--vs", "a --vs b --vs c", "--format=pdf a b"),
    ],
)
def test_wrong_usage(user, words):
    assert len(said(user.run(*DIFF, *words.split(), status=2))) == 1


def test_the_tutorial(user):
    """Its commands are run as they stand, on two ranks."""
    text = (ROOT / "docs/guide/slow-job.md").read_text()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace(
        "PREFIX", str(user.prefix)
    )
    script = script.replace("mpirun -n 2", " ".join(mpirun(2)))

    output = " ".join(user.run("bash", "-ec", script).stdout.split())
    first, second = re.findall(r"energy (\S+)", output)
    assert first == second and "i += ranks" in (user.directory / "pairs.c").read_text()
    assert re.search(r"MPI_Allreduce from pairs\.c:\d+ 40 .* Faster, in exclusive time", output)
    assert (user.directory / "before.html").stat().st_size > 0
