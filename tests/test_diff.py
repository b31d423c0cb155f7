"""unitrace diff, on archives whose times are made up, and on the tutorial's program."""

import json
import re

import pytest
from harness import ROOT, mpirun, only, said
from otf2_files import Foreign

DIFF = ["unitrace", "diff"]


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


@pytest.mark.parametrize(
    "words",
    [["a"], ["a", "b", "c"], ["--fail-above=much", "a", "b"], ["--fail-above=-1", "a", "b"]],
)
def test_wrong_usage(user, words):
    assert len(said(user.run(*DIFF, *words, status=2))) == 1


def test_the_tutorial(user):
    """Its commands are run as they stand, on two ranks."""
    text = (ROOT / "docs/tutorial.md").read_text()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.S)).replace(
        "PREFIX", str(user.prefix)
    )
    script = script.replace("mpirun -n 2", " ".join(mpirun(2)))

    output = " ".join(user.run("bash", "-ec", script).stdout.split())
    first, second = re.findall(r"energy (\S+)", output)
    assert first == second and "i += ranks" in (user.directory / "pairs.c").read_text()
    assert re.search(r"MPI_Allreduce 40 .* pairs\.c:\d+ .* Faster, in exclusive time", output)
    assert (user.directory / "before.html").stat().st_size > 0
