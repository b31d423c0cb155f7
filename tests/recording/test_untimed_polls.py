"""Polls in tight loops, most of which read no clock."""

from harness import NO_YIELD, by_path, mpirun, visits
from jobs import die

ROUNDS = 100
BURST = 500_000
EXPECTED = {"MPI_Test": 2 * BURST, "MPI_Testany": 2 * BURST + 1, "MPI_Iprobe": 2 * BURST + 2}


def job(program, scenario, burst):
    return [*mpirun(1), program("tight_polls.c"), scenario, str(burst)]


def polls_of(report):
    return {name: visits(report)[name] for name in EXPECTED}


def test_millions_of_polls_are_counted_exactly(user, program, sanitized):
    user.run(*job(program, "ends", BURST), env=NO_YIELD)

    report = user.report()
    assert polls_of(report) == EXPECTED
    # With a sanitizer, a loop may be too slow to count as a tight one.
    assert sanitized or report["overhead"]["counted"]["events"] > 0


def test_a_kill_loses_no_poll(user, program):
    die(user, *job(program, "is_killed", BURST), env=NO_YIELD)

    assert polls_of(user.report()) == EXPECTED
    user.run("unitrace", "recover")
    assert polls_of(user.report()) == EXPECTED


def test_work_between_bursts_is_not_polling(user, program):
    burst = 5000
    result = user.run(*job(program, "works_between_bursts", burst), env=NO_YIELD)
    worked_s, polled_s = map(float, result.stdout.split())

    profiled = by_path(user.report("--flat"))["MPI_Iprobe"]
    assert profiled["visits"] == sum(range(burst, burst + ROUNDS))
    steps = [e for e in user.archive().all("Enter", "Leave") if e.region == "MPI_Iprobe"]
    traced_s = sum(e.time if e.kind == "Leave" else -e.time for e in steps) / 1e9
    assert 0 < profiled["inclusive_s"] < polled_s + 0.1 * worked_s
    assert 0 < traced_s < polled_s + 0.1 * worked_s


def test_a_poll_that_finds_a_message_is_recorded_with_it(user, program):
    result = user.run(*job(program, "finds_messages", 3000), env=NO_YIELD)

    counts = visits(user.report())
    assert [counts["MPI_Test"], counts["MPI_Testany"]] == list(map(int, result.stdout.split()))
    received = user.archive(complete=False).all("MpiIrecv")
    assert [(event.region, *event.fields[2:4]) for event in received] == [
        ("MPI_Testany" if number % 2 else "MPI_Test", number, number) for number in range(ROUNDS)
    ]
