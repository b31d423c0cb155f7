"""unitrace diff as a gate for CI, mostly on profiles whose times and noise are made up."""

import json
import random
import re
import struct

import made_up_profiles
import pytest
from harness import ROOT, mpirun, only, said
from jobs import die
from made_up_profiles import FRAME, IDLE, JOB, LOCATION, REGION, WATCHED_AND_SAMPLED, Rank, Thread
from otf2_files import Foreign
from profile_files import rewrite, sections_of
from pytest import approx

USER, MPI = 1 << 8, 2 << 8
ROW, ROOT_SAMPLED = 112, 96  # the size of a row, and where the first row's sampled time lies
KERNELS = {"forces": 6, "neighbours": 3, "integrate": 1}


def write(user, name, *ranks, start=0, program="program", sampled=False, flags=WATCHED_AND_SAMPLED):
    """A rank is a thread's seconds by path, or a Rank. Functions are manual regions or frames."""
    ranks = [rank if isinstance(rank, Rank) else Rank([Thread(rank, flags)]) for rank in ranks]
    file = made_up_profiles.write(user.directory / name, ranks)
    sections = []
    for tag, body in sections_of(file):
        if tag == JOB:
            body = body[:8] + struct.pack("<Q", start) + body[16:]
            body = body.replace(b"program", program.encode())
        elif tag == REGION and struct.unpack_from("<4xI", body)[0] == FRAME:
            kind = MPI if body[8:].startswith(b"MPI_") else FRAME if sampled else USER
            body = struct.pack("<II", 0, kind) + body[8:]
        sections.append((tag, body))
    rewrite(file, sections)
    return name


def sides(user, before, after, in_turns=True, **options):
    """The words for diff. Each side is a list of runs, and a run is a rank or a list of ranks."""
    words = []
    for side, runs in enumerate((before, after)):
        for number, run in enumerate(runs):
            start = 2 * number + side if in_turns else 100 * side + number
            ranks = run if isinstance(run, list) else [run]
            words.append(write(user, f"{'ab'[side]}{number}", *ranks, start=start, **options))
    return [*words[: len(before)], "--vs", *words[len(before) :]]


def diff(user, *words, status=0):
    return user.run("unitrace", "diff", *words, status=status)


def gate(user, limit, *words):
    result = diff(user, f"--fail-above={limit}", "--format=json", *words, status=None)
    answer = json.loads(result.stdout)["gate"]
    assert result.returncode == {"regressed": 1, "incomparable": 3}.get(answer["outcome"], 0)
    assert said(result) == ([] if answer["outcome"] == "passed" else [answer["text"]])
    return answer


def busy_run(chance, kernels, **factors):
    """Two ranks on a machine whose speed varies, and which takes their cores for up to as long as
    they compute. The quicker rank waits for the other."""
    speed, load, ranks = chance.gauss(1, 0.025), chance.random(), []
    for _ in range(2):
        ranks.append({})
        for name, seconds in kernels.items():
            seconds *= speed * chance.gauss(factors.get(name, 1), 0.01)
            no_core = seconds * load * chance.random()
            ranks[-1][name] = (seconds + no_core, 0, no_core)
    lengths = [sum(times[0] for times in rank.values()) for rank in ranks]
    return [rank | {"MPI_Allreduce": max(lengths) - own} for rank, own in zip(ranks, lengths)]


def trials(user, limit, kernels, count=50, **factors):
    chance = random.Random(limit)
    for _ in range(count):
        before = [busy_run(chance, kernels) for _ in range(5)]
        after = [busy_run(chance, kernels, **factors) for _ in range(5)]
        yield gate(user, limit, *sides(user, before, after))


@pytest.mark.parametrize(
    "limit, kernels", [(5, KERNELS), (0, {f"step/part_{i}": 1 for i in range(18)})]
)
def test_equal_versions_seldom_alarm(user, limit, kernels):
    assert [answer["outcome"] for answer in trials(user, limit, kernels)].count("regressed") <= 1


@pytest.mark.parametrize("kernel", ["forces", "neighbours"])
def test_a_kernel_that_is_10_percent_slower_is_caught_and_named(user, kernel):
    answers = trials(user, 5, KERNELS, **{kernel: 1.1})

    causes = [answer["cause"]["name"] for answer in answers if answer["outcome"] == "regressed"]
    assert causes.count(kernel) >= 45


@pytest.mark.parametrize("runs", [1, 2, 3, 5])
def test_20_percent_in_a_fifth_of_the_run(user, runs):
    def side(small):
        seconds = [{"large": 1.6 + i / 1e3, "small": small + i / 1e3} for i in range(runs)]
        return [{name: (s, s, 0) for name, s in run.items()} for run in seconds]

    assert gate(user, 10, *sides(user, side(0.4), side(0.4)))["outcome"] == "passed"
    assert gate(user, 25, *sides(user, side(0.4), side(0.48)))["outcome"] == "passed"
    assert re.fullmatch(
        r"small is more than 10% slower: 40\dms -> 48\dms, \+20%; it sleeps or is blocked for"
        " longer",
        gate(user, 10, *sides(user, side(0.4), side(0.48)))["text"],
    )


def test_the_noise_is_student_s(user):
    """The tables of t give 2.896 for 8 degrees of freedom at 1%, and 3.365 for 5."""
    runs = [{"solve": seconds} for seconds in (8, 9, 10, 11, 12)]

    five, two = (gate(user, 5, *sides(user, runs, runs[:n], flags=0)) for n in (5, 2))
    assert five["checks"][0]["noise"] == approx(2.896 * (2.5 * 2 / 5) ** 0.5, rel=1e-3)
    assert two["checks"][0]["noise"] == approx(3.365 * (10.5 / 5 * 0.7) ** 0.5, rel=1e-3)


def test_runs_that_cannot_decide_say_so(user):
    noisy = [{"solve": seconds} for seconds in (8, 9, 10, 11, 12)]
    slower = [{"solve": run["solve"] + 1} for run in noisy]

    answer = gate(user, 5, *sides(user, noisy, slower))
    assert answer["outcome"] == "undecided" and answer["text"].startswith(
        "the runs are too noisy to decide on a limit of 5%: program has 10.0s -> 11.0s, +10%, but"
        " the noise is 29%"
    )
    assert gate(user, 5, *sides(user, noisy, noisy))["outcome"] == "undecided"
    assert gate(user, 50, *sides(user, noisy, slower))["outcome"] == "passed"
    answer = gate(user, 5, *sides(user, [{"solve": 10}], [{"solve": 10.7}]))
    assert "too few" in answer["text"] and "give 5 runs on each side" in answer["text"]


def steady(paths, factor=1):
    return [{name: s * factor * (1 + i / 1e3) for name, s in paths.items()} for i in range(5)]


def test_a_real_growth_that_is_within_noise_of_the_limit(user):
    before = [KERNELS | {"forces": 6 + i / 50} for i in range(5)]
    words = sides(user, before, [run | {"forces": run["forces"] + 0.59} for run in before])

    outcomes = [gate(user, limit, *words)["outcome"] for limit in (0, 5, 10, 15)]
    assert outcomes == ["regressed", "regressed", "undecided", "passed"]


def test_a_busy_machine_moves_time_between_sleeps(user):
    """The wait for a core after one sleep is charged to a later one."""

    def runs(long, short, no_core):
        paths = {"long": long, "short": short}
        return [{name: (s + no_core, s, no_core) for name, s in paths.items()}] * 5

    quiet = runs(0.24, 0.04, 0)
    assert gate(user, 5, *sides(user, quiet, runs(0.225, 0.055, 0.15)))["outcome"] != "regressed"
    assert gate(user, 5, *sides(user, quiet, runs(0.225, 0.055, 0)))["outcome"] == "regressed"


def test_one_disturbed_run_neither_hides_nor_causes_an_alarm(user):
    disturbed = [*steady(KERNELS)[:4], steady(KERNELS, 1.8)[0]]

    assert gate(user, 5, *sides(user, disturbed, steady(KERNELS, 1.1)))["outcome"] == "regressed"
    assert gate(user, 5, *sides(user, steady(KERNELS), disturbed))["outcome"] == "passed"


def test_the_machine_may_drift_between_two_series_of_runs(user):
    def outcome(after, in_turns):
        return gate(user, 0, *sides(user, steady(KERNELS), after, in_turns))["outcome"]

    assert outcome(steady(KERNELS, 1.03), in_turns=True) == "regressed"
    assert outcome(steady(KERNELS, 1.03), in_turns=False) == "passed"
    assert outcome(steady(KERNELS | {"forces": 6.24}), in_turns=False) == "regressed"


def test_a_machine_that_has_become_busy_is_no_regression(user):
    quiet = [{"solve": 10, "MPI_Barrier": 0.1}] * 2
    busy = [{"solve": (18, 0, 8), "MPI_Barrier": 0.1}, {"solve": 10, "MPI_Barrier": 8.1}]
    words = sides(user, [quiet], [busy])

    answer = gate(user, 10, *words)
    assert answer["outcome"] == "passed" and "busy" not in answer["text"]
    assert gate(user, 10, "--measure=cpu", *words)["outcome"] == "passed"
    assert gate(user, 10, "--measure", " Elapsed ", *words)["outcome"] == "regressed"


def spinning(seconds, no_core):
    """Two ranks that each write for 2 s, and wait at a barrier."""
    return [[{"write": 2, "MPI_Barrier": (seconds, 0, no_core)}] * 2] * 5


def test_waiting_that_a_profile_cannot_explain_is_undecided(user):
    def answer(before, after):
        return gate(user, 5, *sides(user, before, after))

    assert answer(spinning(0, 0), spinning(2, 1.9))["text"].startswith(
        "the machine was too busy to decide on a limit of 5%: program with MPI and waiting has"
        " 2.00s -> 4.00s, +100%"
    )
    assert answer(spinning(0, 0), spinning(2, 1.9))["outcome"] == "undecided"
    assert answer(spinning(0, 0), spinning(2, 0.1))["outcome"] == "regressed"
    assert answer(spinning(2, 1.9), spinning(2, 0))["outcome"] == "passed"
    assert answer(spinning(2, 0), spinning(2, 1.9))["outcome"] == "passed"


def test_a_rank_with_time_to_spare_may_have_lacked_a_core_in_the_earlier_run(user):
    busy = [{"solve": 10}, {"solve": (9, 0, 7), "MPI_Barrier": 1}]
    quiet = [{"solve": 10}, {"solve": 2, "MPI_Barrier": 8}]

    assert gate(user, 5, *sides(user, [busy] * 5, [quiet] * 5))["outcome"] != "regressed"


def test_a_trace_tells_ranks_that_work_in_turn_from_a_busy_machine(user):
    """Whoever waits has almost no core meanwhile, as when ranks share a core and yield it."""

    def wait(job, rank, start, end):
        with job.inside(rank, "MPI_Recv", start, end):
            job.off_core(rank, end - 1, no_core=max(end - start - 5, 0))
            job.ranks[rank].mpi_recv(end, 1 - rank, job.world, 0, 8)

    with Foreign(user.directory / "together", 2) as job:
        job.visit(0, "write", 0, 200), job.visit(1, "write", 0, 200), job.send(1, 0, 200, 200)
        wait(job, 0, 200, 202), job.off_core(1, 200)
    with Foreign(user.directory / "in_turn", 2) as job:
        job.visit(0, "write", 0, 200), job.send(0, 1, 200, 200), wait(job, 0, 200, 402)
        wait(job, 1, 0, 200), job.visit(1, "write", 200, 400), job.send(1, 0, 400, 400)
    with Foreign(user.directory / "busy", 2) as job:
        for start, slow in (0, 0), (200, 1):
            lose_core = lambda _: job.off_core(slow, start + 150, no_core=100)  # noqa: B023, E731
            job.visit(slow, "write", start, start + 200, lose_core)
            job.send(slow, 1 - slow, start + 200, start + 200)
            job.visit(1 - slow, "write", start, start + 100)
            wait(job, 1 - slow, start + 100, start + 200)
    write(user, "together/profile.unitrace", {"write": 0.2, "MPI_Recv": 0.002}, {"write": 0.2})
    write(user, "in_turn/profile.unitrace", *[{"write": 0.2, "MPI_Recv": (0.2, 0, 0.195)}] * 2)
    busy = {"write": (0.3, 0, 0.1), "MPI_Recv": (0.1, 0, 0.095)}
    write(user, "busy/profile.unitrace", busy, busy)

    assert gate(user, 5, "together", "in_turn")["text"] == (
        "MPI_Recv is more than 5% slower with MPI and waiting: 1.00ms -> 200ms, +19900%; most of"
        " the waiting is caused by write"
    )
    assert gate(user, 5, "together", "busy")["outcome"] == "passed"
    assert gate(user, 5, "together", "busy/profile.unitrace")["outcome"] == "undecided"
    assert gate(user, 5, "busy", "in_turn")["outcome"] == "regressed"


def test_threads_that_take_over_the_work_of_one_without_a_core(user):
    def outcome(*after):
        before = Rank([Thread({"main": 0.1}), *[Thread({"loop": 5})] * 2])
        threads = [before.threads[0], *(Thread({"loop": times}) for times in after)]
        words = sides(user, [before], [Rank(threads)])
        return gate(user, 10, *words)["outcome"]

    assert outcome(7, (7, 0, 4)) == "passed"
    assert outcome(7, 3) == outcome(9, (9, 0, 4)) == "regressed"


@pytest.mark.parametrize(
    "ranks, text",
    [
        (
            [{"solve": 13, "out/write": 2, "MPI_Bcast": 1}] * 2,
            "solve is more than 10% slower: 10.0s -> 13.0s, +30%; it computes for longer",
        ),
        (
            [{"solve": 10, "out/write": 3, "MPI_Bcast": 1}] * 2,
            "out > write is more than 10% slower: 2.00s -> 3.00s, +50%; it spends longer in file"
            " I/O",
        ),
        (
            [{"solve": 10, "out/write": 2, "MPI_Bcast": 5}] * 2,
            "MPI_Bcast is more than 10% slower with MPI and waiting: 1.00s -> 5.00s, +400%",
        ),
        (
            [{"solve": s, "out/write": 2, "MPI_Bcast": 15 - s} for s in (6, 14)],
            "solve is more than 10% slower on its busiest rank (rank 1): 10.0s -> 14.0s, +40%; the"
            " work is spread less evenly",
        ),
    ],
)
def test_the_cause_is_named(user, ranks, text):
    before = [{"solve": 10, "out/write": 2, "MPI_Bcast": 1}] * 2

    assert gate(user, 10, *sides(user, [before], [ranks]))["text"] == text


def test_the_little_work_of_a_program_that_communicates_does_not_matter(user):
    words = sides(user, *(steady({"pack": s, "MPI_Alltoall": 10}) for s in (0.02, 0.04)))

    assert gate(user, 5, *words)["outcome"] == "passed"


def test_a_start_that_samples_do_not_bear_out_is_no_work(user):
    """Before a thread is watched, its time without a core looks like that of its root."""
    words = sides(user, *([{"": s, "solve": (1, 0, 0.5)}] * 5 for s in (0.01, 0.2)))
    assert gate(user, 5, *words)["outcome"] == "regressed"

    for name in set(words) - {"--vs"}:
        sections = [(tag, bytearray(body)) for tag, body in sections_of(user.directory / name)]
        rows = dict(sections)[LOCATION]
        rows[ROOT_SAMPLED : ROOT_SAMPLED + 8] = rows[ROOT_SAMPLED + ROW : ROOT_SAMPLED + ROW + 8]
        rewrite(user.directory / name, sections)
    assert gate(user, 5, *words)["outcome"] == "passed"
    whole = gate(user, 5, "--measure=cpu", *words)["checks"][0]
    assert whole["text"] == "program, less the time that no region or sample accounts for"


def test_more_calls_are_named(user):
    for name, calls in ("a", 4), ("b", 6):
        with Foreign(user.directory / name, 1) as job:
            for call in range(calls):
                job.visit(0, "solve", 10 * call, 10 * call + 10)

    assert gate(user, 10, "a", "b")["text"].endswith("called 6 times per rank instead of 4")


def test_processor_time_leaves_out_sleep(user):
    before = [{"solve": (10, 5, 0)}]

    assert gate(user, 5, "--measure=cpu", *sides(user, before, [{"solve": (20, 15, 0)}]))["checks"][
        0
    ]["after"] == approx(5)
    assert (
        gate(user, 5, "--measure=CPU", *sides(user, before, [{"solve": (10, 3, 0)}]))["text"]
        == "solve has grown by more than 5% in processor time: 5.00s -> 7.00s, +40%"
    )
    result = diff(
        user, "--fail-above=5", "--measure=cpu", *sides(user, before, before, flags=0), status=3
    )
    assert only(said(result)).startswith("a0 has no processor time")


@pytest.mark.parametrize("sampled", [False, True])
def test_a_function_counts_over_all_its_callers(user, sampled):
    def paths(seconds):
        callers = [f"main/part_{i}" for i in range(10)]
        return {caller: 8 for caller in callers} | {f"{c}/dot/dot": seconds for c in callers}

    answer = gate(user, 10, *sides(user, steady(paths(2)), steady(paths(2.4)), sampled=sampled))
    assert answer["text"].startswith("dot is more than 10% slower: 20.0s -> 24.0s")
    assert answer["cause"]["part"] == ("frame" if sampled else "function")


def test_a_noisy_kernel_is_named_inside_the_caller_that_fails(user):
    def runs(more):
        pairs = [(7 + s + more, 3 - s) for s in (-2, -1, 0, 1, 2)]
        return [{"main/loop/step/pair": p, "main/loop/step/rest": r, "init": 1} for p, r in pairs]

    result = diff(user, "--fail-above=5", *sides(user, runs(0), runs(2), sampled=True), status=1)
    assert only(said(result)) == (
        "step is more than 5% slower: 10.0s -> 12.0s, +20%; it computes for longer; most of the"
        " growth is in pair (7.00s -> 9.00s, +29%)"
    )
    assert re.findall(r"regressed  (\w+)", result.stdout) == ["program", "step"]


def test_a_few_samples_more_are_no_regression(user):
    runs = [{"main/solve": 0.32 - s, "main/pack": s} for s in (0.064, 0.096)]

    assert gate(user, 10, *sides(user, runs[:1], runs[1:], sampled=True))["outcome"] == "passed"


@pytest.mark.parametrize("sampled", [False, True])
def test_time_that_has_only_moved_is_no_regression(user, sampled):
    def answer(paths):
        before = steady({"main/solve": 8, "main/old_name": 2})
        return gate(user, 10, *sides(user, before, steady(paths), sampled=sampled))

    assert answer({"main/solve": 8, "main/new_name": 2})["outcome"] == "passed"
    assert answer({"main/solve/inner": 8, "main": 2})["outcome"] == "passed"
    added = answer({"main/solve": 8, "main/old_name": 2, "main/check": 0.8})
    assert (added["outcome"], added["cause"]["name"]) == ("regressed", "check")


def with_regions(user, name, paths, regions):
    """Five runs. The functions with these names are manual regions, and the others are sampled."""
    for number, run in enumerate(steady(paths)):
        file = user.directory / write(user, f"{name}{number}", run, start=number, sampled=True)
        sections = []
        for tag, body in sections_of(file):
            is_region = tag == REGION and body[8:].partition(b"\0")[0].decode() in regions
            sections.append((tag, struct.pack("<II", 0, USER) + body[8:] if is_region else body))
        rewrite(file, sections)
    return [f"{name}{number}" for number in range(5)]


def test_regions_that_are_added_or_removed_are_not_blamed(user):
    def checks(before, after):
        answer = gate(user, 5, *before, "--vs", *after)
        assert all(c["after"] / c["before"] == approx(1, abs=0.11) for c in answer["checks"])
        return answer["text"], {c["name"] for c in answer["checks"] if c["outcome"] != "passed"}

    sampled = with_regions(user, "s", {"main": 0.1, "main/solve": 8, "main/halo": 0.7}, [])
    marked = with_regions(user, "m", {"main": 0.1, "solve": 8, "halo": 0.7}, ["solve", "halo"])
    slower = with_regions(user, "t", {"main": 0.1, "solve": 8.8, "edge": 0.7}, ["solve", "edge"])

    assert checks(sampled, marked)[1] == checks(marked, sampled)[1] == set()
    for before in sampled, marked:
        text, blamed = checks(before, slower)
        assert text.startswith("solve is more than 5% slower: 8.02s -> 8.82s, +10%")
        assert blamed == {"program", "solve"}


def test_a_new_part_is_called_new(user):
    words = sides(user, steady({"solve": 8}), steady({"solve": 8, "check": 2}))

    result = diff(user, "--fail-above=5", *words, status=1)
    assert only(said(result)) == "check is new, and adds 2.00s"
    assert "regressed  check: new, 2.00s, noise" in result.stdout


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_figures_that_differ_say_what_they_are(user, form):
    runs = [[[{"solve": (12, 0, lost), "MPI_Barrier": 1}] * 2] * 5 for lost in (4, 2)]

    result = diff(user, "--fail-above=5", f"--format={form}", *sides(user, *runs), status=1)
    text = " ".join(result.stdout.split())
    assert "13.0s -> 13.0s, +0% in elapsed time, which includes the time without a core" in text
    assert "in inclusive time, less the time without a core" in text
    assert re.search(r"program on its busiest rank, without MPI and waiting\W+8.00s\W+10.0s", text)


@pytest.mark.parametrize(
    "words, status, why",
    [
        (["new-*"], 3, "no finished run can be read from new-*"),
        (["a", "--measure=flops"], 3, "a run lacks the measure flops"),
        ([], 2, "there is no run after --vs"),
    ],
)
def test_no_earlier_verdict_stays_in_the_file(user, words, status, why):
    write(user, "a", KERNELS)
    texts = {}
    for file in "out.md", "out.json", "out.txt":
        diff(user, "--fail-above=5", "a", "a", "-o", file)
        only(said(diff(user, "--fail-above=5", "-o", file, "a", "--vs", *words, status=status)))
        texts[file] = (user.directory / file).read_text()
        assert f"the runs cannot be compared, since {why}" in " ".join(texts[file].split())
    assert texts["out.md"].startswith("### Performance: incomparable\n")
    assert json.loads(texts["out.json"])["gate"]["outcome"] == "incomparable"


def test_a_failure_is_not_written_over_a_run(user):
    (user.directory / "run").mkdir()
    for name, file in ("a", "a"), ("run", "run/profile.unitrace"):
        content = (user.directory / write(user, file, KERNELS)).read_bytes()
        diff(user, "--fail-above=5", "missing", name, "-o", file, status=3)
        assert (user.directory / file).read_bytes() == content


def test_an_idle_helper_is_no_work(user):
    def run(no_core):
        helper = Thread({"pool": (10 + no_core, 10 + no_core, 0)}, WATCHED_AND_SAMPLED | IDLE)
        return Rank([Thread({"solve": (10 + no_core, 0, no_core)}), helper])

    assert gate(user, 10, *sides(user, [run(0)], [run(5)]))["outcome"] == "passed"


def test_flags_may_stand_among_the_runs_and_json_has_the_means(user):
    a0, a1, vs, b0 = sides(user, [{"solve": 1}, {"solve": 2, "rare": 1}], [{"solve": 4}])

    answer = json.loads(diff(user, a0, "--format", "json", a1, vs, "--all", b0).stdout)
    assert [(answer[side]["runs"], answer[side]["elapsed_s"]) for side in ("before", "after")] == [
        (2, 2),
        (1, 4),
    ]
    assert [path["before"]["exclusive_s"] for path in answer["paths"]] == [0, 1.5, 0.5]
    assert (answer["measure"], answer["gate"]) == ("elapsed", None)


def test_the_lists_of_repeated_runs_leave_out_noise(user):
    before = [{"wild": s, "calm": 1 + s / 100} for s in (2, 6, 4)]
    words = sides(user, before, [{"wild": s, "calm": 1.5 + s / 100} for s in (7, 3, 5)])

    assert re.findall(r"s  (\w+) \(", diff(user, *words).stdout) == ["calm"]
    assert re.findall(r"s  (\w+) \(", diff(user, "--all", *words).stdout) == ["wild", "calm"]


def test_a_run_that_is_given_twice_counts_once(user):
    a, vs, b = sides(user, [{"solve": 10}], [{"solve": 10.6}])

    result = diff(user, "--fail-above=5", a, f"./{a}", vs, b)
    assert said(result)[0] == "./a0 is the same run as a0, and counts once"
    assert "too few" in said(result)[1]


def test_runs_that_cannot_be_compared(user):
    def why(*words):
        return only(said(diff(user, "--fail-above=5", *words, status=3)))

    write(user, "a", KERNELS)
    write(user, "wide", KERNELS, KERNELS)
    write(user, "renamed", KERNELS, program="app")
    write(user, "other", {"assemble": 1}, program="fem")
    write(user, "rewritten", {"assemble": 1, "solve": 1})

    assert "missing" in why("a", "missing")
    assert why("--measure=flops", "a", "a").startswith("a has no metric or counter 'flops'")
    assert "different programs, program and fem" in why("a", "other")
    assert "different programs" in why("a", "--vs", "renamed", "rewritten")
    assert why("a", "wide", "--vs", "a").endswith("a has 1 rank, and wide has 2")
    assert "cannot write to no/file" in why("a", "a", "-o", "no/file")
    assert "is the run's own" in why("a", "wide", "-o", "wide")
    assert gate(user, 5, "a", "renamed")["outcome"] == "passed"
    assert gate(user, 5, "a", "wide")["outcome"] == "passed"
    diff(user, "a", "other")
    diff(user, "a", "missing", status=1)


def test_markdown_keeps_names_as_text(user):
    name = "@all <b>*a|b*`\x1b\n# [x]"
    words = sides(user, steady({name: 1, "old": 0.5}), steady({name: 2}))

    result = diff(user, "--fail-above=5", "-o", "gate.MD", *words, status=1)
    text = (user.directory / "gate.MD").read_text()
    assert result.stdout == "" and len(said(result)) == 1
    assert text == diff(user, "--fail-above=5", "--format=markdown", *words, status=1).stdout
    assert text.startswith("### Performance: regressed\n\n`` @all <b>*a|b*`??# [x] is more ")
    assert "\n| `` @all <b>*a\\|b*`??# [x] `` | 1.00s | 2.00s | +100% | 0." in text
    assert "\n| `old` | 501ms | 0ns | -100% |\n" in text
    assert not re.search(r"[@<\[\x1b]", re.sub(r"`` .*? ``", "", text))


def test_a_real_program(user, program):
    """The slow run sleeps 200 times as long in one region, which no load can hide."""
    job = [*mpirun(2), program("two_parts.c")]
    for number in range(2):
        user.run(*job, "20", "5", "100", OUTPUT=f"base{number}")
    user.run(*job, "20", "1000", "150", OUTPUT="slow")
    die(user, *job, "1", "1", "100", "die", OUTPUT="killed")
    base = ["base0", "base1", "--vs"]

    assert gate(user, 10, "base0", "slow")["cause"]["name"] == "small"
    assert gate(user, 10, "--measure=pages", *base, "slow")["text"].endswith(
        "has grown by more than 10% in pages: 100 -> 150, +50%"
    )
    assert gate(user, 0, "--measure=pages", "base0", "base1")["outcome"] == "passed"
    check = gate(user, 10, "--measure=mapped memory", *base, "slow")["cause"]
    assert (check["part"], check["before"], check["after"]) == ("run", 409600, 614400)
    assert "More, in exclusive pages per rank:\n      +50  touch at two_parts.c" in (
        diff(user, "--measure=pages", *base, "slow").stdout
    )
    result = diff(user, "--fail-above=10", *base, "slow", "killed", status=3)
    assert "the later run, killed, is incomplete" in said(result)[-1]


def test_the_guide_s_commands(user, program):
    """Its loop has two rounds here, and a region sleeps 100 times as long in the new version."""
    text = (ROOT / "docs/guide/compare-runs.md").read_text().partition("## Catch")[2]
    loop = re.search(r"```sh\n(.*?)unitrace diff", text, re.S)[1].replace("1 2 3 4 5", "1 2")
    for version, small in ("base", 5), ("new", 500):
        loop = loop.replace(f"{version}/app", f"{program('two_parts.c')} 20 {small} 1")
    user.run("bash", "-ec", loop.replace("mpirun -n 2", " ".join(mpirun(2))))

    step = re.search(r"run: \|\n(.*?)```", text, re.S)[1]
    user.run("env", "GITHUB_STEP_SUMMARY=summary", "bash", "-ec", step, status=1)
    assert "`small is more than 5% slower" in (user.directory / "summary").read_text()


def test_a_papi_event(user, program, software_events):
    job, faults = [*mpirun(1), program("two_parts.c"), "0", "0"], "perf::PAGE-FAULTS"
    for name, pages in ("a", "4000"), ("b", "6000"):
        user.run(*job, pages, OUTPUT=name, METRICS=faults)
    user.run(*job, "1", OUTPUT="without")

    cause = gate(user, 10, f"--measure={faults.lower()}", "a", "b")["cause"]
    assert cause["name"] == "touch" and cause["after"] / cause["before"] == approx(1.5, rel=0.02)
    result = diff(user, "--fail-above=10", f"--measure={faults}", "a", "without", status=3)
    assert only(said(result)) == (
        f"without has no metric or counter '{faults}' (--measure can be time, elapsed, cpu, pages,"
        " Mapped memory)"
    )
