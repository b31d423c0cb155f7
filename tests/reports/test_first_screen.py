"""The split of time and the first finding of real jobs under default settings.

A busy machine adds a finding of its own, which these tests pass over.
"""

import os
import re
import subprocess
import threading
import time
from collections import Counter

import pytest
from bounds import Between
from harness import OWN_RANK, PROGRAMS, line_of, mpirun, only, said
from pytest import approx

PHASES = ("computing", "sleeping", "io", "mpi")
TOLERANCE = 0.03  # of the run


@pytest.fixture(autouse=True)
def needs_samples(software_events, sanitized):
    if "thread" in sanitized:
        pytest.skip("nothing is sampled with the thread sanitizer")
    if not os.path.exists("/proc/thread-self/schedstat"):
        pytest.skip("this kernel does not tell how long a thread waits for a core")


def drain(pipe):
    with open(pipe, "rb", buffering=0) as file:
        while file.read(1 << 16):
            time.sleep(0.015)


def ail(user, executable, scenario, ranks=1, prefix=()):
    """Gives the report, the closing lines, and each phase's time in all and without a core."""
    for rank in range(ranks * (scenario in ("mixed", "slow_file"))):
        os.mkfifo(pipe := user.directory / f"slow.{rank}")
        threading.Thread(target=drain, args=[pipe], daemon=True).start()
    result = user.run(*mpirun(ranks), *prefix, "unitrace", "run", executable, scenario)
    wall, ready = Counter(), Counter()
    for rank in range(ranks):
        for phase, line in zip(PHASES, open(user.directory / f"clocks.{rank}"), strict=True):
            wall[phase] += float(line.split()[0])
            ready[phase] += float(line.split()[1])
    report = user.report()
    parts = dict(report["time"])
    whole = parts.pop("all_s")
    assert sum(parts.values()) == approx(whole)
    for finding in report["findings"]:
        assert finding["share"] == approx(finding["seconds"] / whole) and finding["advice"]
    return report, said(result), wall, ready


@pytest.fixture
def ailments(program):
    return program("ailments.c", plain=True)


def first_of(report):
    return next(finding for finding in report["findings"] if finding["kind"] != "no_core")


def of_kind(report, kind):
    return only(finding for finding in report["findings"] if finding["kind"] == kind)


def on_one_cpu():
    return ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


@pytest.mark.parametrize("is_cramped", [False, True])
def test_the_parts_agree_with_the_program_s_and_the_kernel_s_clocks(user, ailments, is_cramped):
    report, _, wall, ready = ail(user, ailments, "mixed", 2, on_one_cpu() if is_cramped else ())

    parts = report["time"]
    slack = TOLERANCE * parts["all_s"]
    # Whatever the process does before MPI_Init and after MPI_Finalize is not on its clocks.
    outside = parts["all_s"] - parts["mpi_startup_s"] - sum(wall.values())
    for phase in ("computing", "sleeping", "io"):
        true = wall[phase] - ready[phase]
        # What a hypervisor takes is on no clock of the kernel's.
        unseen = parts["unknown_s"] * (phase == "computing")
        assert parts[f"{phase}_s"] + unseen == Between(true - slack, true + slack + outside), phase
    lost = sum(ready.values()) - ready["mpi"]
    assert parts["no_core_s"] == Between(lost - slack, lost + ready["mpi"] + slack + outside)
    in_mpi = parts["mpi_waiting_s"] + parts["mpi_transfer_s"]
    assert in_mpi + parts["no_core_s"] == Between(
        wall["mpi"] + lost - slack, wall["mpi"] + lost + slack + outside
    )
    assert parts["thread_waiting_s"] == 0 and report["limits"] == []


def test_a_hot_function_and_its_line(user, ailments):
    report, closing, _, _ = ail(user, ailments, "hot_function")

    finding = first_of(report)
    assert (finding["kind"], finding["cause"]["name"]) == ("hot_spot", "assemble")
    assert finding["cause"]["site"]["line"] == line_of("ailments.c", "the hot line")
    assert finding["seconds"] == Between(0.95, report["time"]["computing_s"])
    assert "Next comes tidy_up" in finding["text"] and report["verdict"] == "findings"
    # The table and the closing lines give that function the same share.
    text = user.run("unitrace", "report").stdout
    in_table = float(re.search(r"^ +assemble .* (\S+)%", text, re.M)[1])
    path = report["paths"][finding["path"]]
    assert in_table == approx(100 * path["inclusive_s"] / report["time"]["all_s"], abs=0.051)
    flat = only(row for row in user.report("--flat")["paths"] if row["name"] == "assemble")
    at_finalize = int(re.search(r"(\d+)% assemble", " ".join(closing))[1])
    late = report["wall_s"] - float(re.search(r"ran for (\S+)s", " ".join(closing))[1])
    share = 100 * flat["exclusive_s"] / report["time"]["all_s"]
    assert at_finalize == Between(share - 1, share / (1 - late / report["wall_s"]) + 1.5)
    assert " 0.0%" not in text and "no line information" not in " ".join(text.split())


def test_code_without_lines_says_how_to_get_them(user):
    user.run("mpicc", "-O2", "-D_GNU_SOURCE", PROGRAMS / "ailments.c", "-o", "bare")
    finding = first_of(ail(user, "./bare", "hot_function")[0])

    assert finding["cause"]["name"] == "assemble"
    assert finding["advice"].startswith("Build bare with -g")


def test_time_in_the_c_library_is_its_caller_s(user, ailments):
    finding = first_of(ail(user, ailments, "hot_copies")[0])

    assert (finding["kind"], finding["cause"]["name"]) == ("hot_spot", "hot_copies")
    assert finding["cause"]["site"]["line"] == line_of("ailments.c", "the copy")
    assert finding["advice"].startswith("Make fewer or cheaper calls of")


@pytest.mark.parametrize("is_privileged", [True, False])
@pytest.mark.parametrize("scenario", ["page_faults", "slow_page_faults"])
def test_time_in_the_kernel(user, ailments, scenario, is_privileged):
    if not is_privileged and os.geteuid() != 0:
        pytest.skip("this user has no privilege to give up")
    prefix = () if is_privileged else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    report = ail(user, ailments, scenario, prefix=prefix)[0]

    finding = first_of(report)
    assert finding["cause"]["name"] == scenario and "in the kernel" in finding["text"]
    assert finding["seconds"] == Between(0.3, report["time"]["computing_s"])


def test_io_with_its_file_and_caller(user, ailments):
    report, _, wall, _ = ail(user, ailments, "slow_file", 2)

    finding = first_of(report)
    assert (finding["kind"], finding["cause"]["name"]) == ("io", "checkpoint")
    assert finding["cause"]["site"]["line"] == line_of("ailments.c", "the checkpoint")
    assert finding["seconds"] == approx(wall["io"], abs=TOLERANCE * report["time"]["all_s"])
    assert re.search(r"/slow\.[01]$", finding["file"])


def test_sleep_is_placed(user, ailments):
    finding = first_of(ail(user, ailments, "sleeps")[0])

    assert (finding["cause"]["name"], finding["asleep"]) == ("back_off", True)


def test_an_imbalance_names_the_work_that_only_one_rank_has(user, ailments):
    finding = of_kind(ail(user, ailments, "extra_work", 2)[0], "imbalance")

    assert (finding["culprit_rank"], finding["cause"]["name"]) == (1, "refine")


def test_a_rank_that_is_blocked_in_poll_is_late_there(user, ailments):
    finding = of_kind(ail(user, ailments, "blocks", 2)[0], "imbalance")

    assert (finding["culprit_rank"], finding["cause"]["name"]) == (1, "await_input")


def test_time_without_a_core_is_no_excess_of_the_code_that_it_falls_in(user, ailments):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("only one rank is to lack a core, which takes two CPUs")
    bind = f'exec taskset -c $(({OWN_RANK} ? {cpus[1]} : {cpus[0]})) "$@"'
    spin = ["taskset", "-c", str(cpus[1]), "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin) for _ in range(3)]
    try:
        report = ail(user, ailments, "works_then_blocks", 2, ["sh", "-c", bind, "sh"])[0]
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()

    caused = Counter()
    for cause in report["causes"]:
        caused[cause["name"]] += cause["seconds"]
    assert caused["assemble"] < 0.2 * caused["await_input"]


def test_waiting_for_a_late_rank_in_a_call_on_a_file_is_no_io(user, ailments):
    report, _, wall, _ = ail(user, ailments, "closes_late", 2)

    assert report["time"]["mpi_waiting_s"] > report["time"]["io_s"] - (sum(wall.values()) - 2) + 0.5


def test_throttled_locks_hide_no_time_without_a_core(user, ailments):
    report, _, wall, ready = ail(user, ailments, "quick_locks", 2, on_one_cpu())

    slack = TOLERANCE * report["time"]["all_s"]
    assert report["time"]["no_core_s"] >= ready["computing"] - slack
    assert of_kind(report, "hot_spot")["cause"]["name"] == "quick_locks"
    # Start-up lacks a core too, but is no typical instance.
    start_up = only(path for path in report["paths"] if path["name"] == "MPI_Init")
    assert of_kind(report, "no_core")["from_s"] >= start_up["min_s"]


def test_sleep_between_polls_is_waiting(user, ailments):
    report, _, wall, ready = ail(user, ailments, "sleeps_between_polls", 2)

    slack = TOLERANCE * report["time"]["all_s"]
    assert report["time"]["mpi_waiting_s"] >= 0.6 - ready["mpi"] - slack
    assert report["time"]["sleeping_s"] <= wall["sleeping"] + slack


def test_two_ranks_on_one_cpu(user, ailments):
    if os.cpu_count() < 2:
        pytest.skip("on a machine with one CPU, no binding is to blame")
    report = ail(user, ailments, "hot_function", 2, on_one_cpu())[0]

    finding = report["findings"][0]
    assert finding["kind"] == "no_core" and finding["seconds"] > 1
    assert "ranks 0-1 are bound to CPU " in finding["text"] and "bind-to core" in finding["advice"]
    assert not {"transfer", "unexplained"} & {one["kind"] for one in report["findings"]}


@pytest.mark.parametrize(
    "settings, flags, limit",
    [
        ({"WRAP": "io"}, [], "MPI's calls were not recorded"),
        ({"SAMPLE": "off"}, [], "The run has no samples"),
        ({"MODE": "profile"}, [], "Who waits for whom is not known"),
        ({}, ["--rank=1"], "Only a part of the job is selected"),
    ],
)
def test_a_limit_stands_at_the_top(user, ailments, settings, flags, limit):
    user.run(*mpirun(2), "unitrace", "run", ailments, "sleeps", **settings)

    assert only(user.report(*flags)["limits"]).startswith(limit)
    assert (
        user.run("unitrace", "report", *flags).stdout.splitlines()[2].startswith("Limit: " + limit)
    )
