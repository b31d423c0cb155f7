"""What a finding would gain, in archives with exact times."""

import pytest
from bounds import Between
from harness import mpirun, only
from otf2.enums import GroupType, Paradigm
from otf2_files import Foreign
from plans import Plan, ring_with_extra
from pytest import approx


def near(seconds):
    return approx(seconds, rel=0.02, abs=0.001)


def by_cause(report, key):
    """In the order of the findings."""
    return [(one["cause"]["name"], one[key]) for one in report["findings"] if key in one]


def imbalances_of(report):
    return {one["cause"]["name"]: one for one in report["findings"] if "pattern" in one}


@pytest.mark.parametrize("ranks", [4, 12])
@pytest.mark.parametrize("is_first", [False, True])
def test_extra_work_in_a_ring(simulate, ranks, is_first):
    plan = ring_with_extra(ranks, 10, is_first)

    finding = only(simulate(plan)["findings"])
    assert (finding["cause"]["name"], finding["culprit_rank"]) == ("extra", 2)
    assert finding["gain_s"] == near(plan.seconds() - ring_with_extra(ranks, 0).seconds())
    assert finding["even_gain_s"] == near(0.6 - 0.6 / ranks)


def test_the_words_and_the_typical_instance(simulate):
    finding = only(simulate(Plan(4).work("solve", [50, 50, 100, 50]).meet().times(10))["findings"])

    assert finding["gain_text"] == (
        "Without that excess, the run would be 500ms (50%) shorter; with the work spread evenly, "
        "375ms (38%) shorter."
    )
    start_ms, end_ms = (round(1000 * finding[key]) for key in ("from_s", "to_s"))
    assert end_ms % 100 == 0 and 50 <= end_ms - start_ms <= 100


@pytest.mark.parametrize(
    "ms, gain, even_gain",
    [([30, 60, 30, 30, 60, 30], 0.3, 0.2), ([20, 30, 40, 50], 0.1, 0.15)],
    ids=["two slow ranks", "graded"],
)
def test_the_next_slowest_rank_limits_the_gain(simulate, ms, gain, even_gain):
    finding = only(simulate(Plan(len(ms)).work("solve", ms).meet().times(10))["findings"])

    assert (finding["gain_s"], finding["even_gain_s"]) == (near(gain), near(even_gain))


@pytest.mark.parametrize("second", [1, 3])
def test_two_faults_have_a_gain_each(simulate, second):
    plan = Plan(4).work("solve", 20).work("mesh", {1: 60}).meet()
    report = simulate(plan.work("solve", 20).work("output", {second: 30}).meet().times(10))

    assert by_cause(report, "gain_s") == [("mesh", near(0.6)), ("output", near(0.3))]
    assert by_cause(report, "even_gain_s") == [("mesh", near(0.45)), ("output", near(0.225))]


def test_a_second_slow_rank_behind_the_first_limits_the_gain(simulate):
    plan = Plan(4).work("solve", 20).work("mesh", {1: 60}).work("output", {3: 50}).meet()

    assert by_cause(simulate(plan.times(10)), "gain_s")[0] == ("mesh", near(0.1))


def test_findings_are_ordered_by_gain_and_not_by_waiting(simulate):
    plan = Plan(4).work("mesh", {1: 60}).work("output", {3: 50}).meet()

    report = simulate(plan.work("check", {2: 20}).meet().times(10))
    assert by_cause(report, "gain_s")[:2] == [("check", near(0.2)), ("mesh", near(0.1))]
    assert report["findings"][0]["seconds"] < report["findings"][1]["seconds"]


def test_two_faults_that_only_samples_show_have_a_gain_each(user):
    with Foreign(user.directory / "other", 4) as job:
        for start in range(0, 1000, 100):
            job.visit(1, "sampled_mesh", start, start + 60)
            for rank in range(4):
                job.collective(rank, start + 60 * (rank == 1), start + 65)
            job.visit(3, "sampled_output", start + 65, start + 95)
            for rank in range(4):
                job.collective(rank, start + 65 + 30 * (rank == 3), start + 100)

    report, names = user.report("other"), ("sampled_mesh", "sampled_output")
    assert by_cause(report, "gain_s")[:2] == [*zip(names, (near(0.6), near(0.3)))]
    assert by_cause(report, "even_gain_s") == [*zip(names, (near(0.45), near(0.225)))]


def sampled_phases(user, *phases):
    """Each phase gives the times of functions by rank, and ends in a barrier. All come 10 times."""
    with Foreign(user.directory / "other", len(next(iter(phases[0].values())))) as job:
        start = 0
        for number, phase in [*enumerate(phases)] * 10:
            end = start + max(map(sum, zip(*phase.values())))
            for rank in range(len(job.ranks)):
                now = start
                for name, ms in phase.items():
                    if ms[rank]:
                        job.visit(rank, f"sampled_{name}", now, now + ms[rank])
                    now += ms[rank]
                with job.inside(rank, f"sampled_phase_{number}", now, end):
                    job.collective(rank, now, end)
            start = end
    findings = [one for one in user.report("other")["findings"] if one["kind"] == "imbalance"]
    return {one["cause"]["name"][8:]: (one["gain_s"], one["even_gain_s"]) for one in findings}


def test_other_work_of_the_partners_hides_no_excess(user):
    gains = sampled_phases(user, {"ocean": [0, 40], "ice": [0, 60], "air": [70, 0]})

    assert gains == {"ice": (near(0.3), near(0)), "ocean": (near(0.3), near(0.1))}


@pytest.mark.parametrize("second", [[20, 20, 20, 20], [20, 20, 48, 20]], ids=["even", "uneven"])
def test_evening_out_one_phase_leaves_the_other_as_it_is(user, second):
    gains = sampled_phases(user, {"push": [80, 20, 20, 20]}, {"solve": second})

    assert gains["push"] == (near(0.6), near(0.45))


def test_spreading_work_to_a_rank_that_is_nearly_as_late_gains_nothing(user):
    phase = {"solve": [40] * 4, "light": [0, 60, 0, 0], "clouds": [0, 0, 0, 48]}

    assert sampled_phases(user, phase) == {"light": (near(0.12), 0)}


def test_a_rank_with_little_work_need_not_have_samples_of_all_of_it(user):
    gains = sampled_phases(user, {"forces": [90, 4], "neighbours": [20, 0]})

    assert gains == {"forces": (near(0.86), near(0.53))}


def test_a_recursion_is_one_cause_however_deep_it_goes(user):
    with Foreign(user.directory / "other", 2) as job:
        for start in range(0, 1200, 120):
            for rank, depth in (0, 4), (1, 12):
                for level in range(depth):
                    job.ranks[rank].enter(start + 10 * level, job.region("sampled_walk"))
                for _ in range(depth):
                    job.ranks[rank].leave(start + 10 * depth, job.region("sampled_walk"))
                job.collective(rank, start + 10 * depth, start + 120)

    finding = only(one for one in user.report("other")["findings"] if "pattern" in one)
    assert "rank 1 spends 1.20s in sampled_walk, and the others 400ms" in finding["text"]
    assert (finding["gain_s"], finding["even_gain_s"]) == (near(0.8), near(0.4))


def test_polls_need_not_sleep_if_their_messages_come_earlier(user):
    """Rank 0 looks for news every 100 ms. Rank 1 sends them, and could be done after 200 ms."""
    with Foreign(user.directory / "other", 3) as job:
        for start in range(0, 1000, 100):
            job.visit(1, "solve", start, start + 10), job.send(1, 0, start + 10, start + 10)
            job.visit(1, "solve", start + 10, start + 20), job.visit(2, "solve", start, start + 20)
            job.visit(1, "mesh", start + 20, start + 100)
            job.send(1, 2, start + 100, start + 100), job.receive(2, 1, start + 20, start + 100)
            job.visit(0, "MPI_Iprobe", start, start), job.off_core(0, start + 100, asleep=100)
            job.visit(0, "MPI_Iprobe", start + 100, start + 100)
            job.receive(0, 1, start + 100, start + 100)

    assert imbalances_of(user.report("other"))["mesh"]["gain_s"] == Between(0.7, 0.8)


def test_work_after_the_end_is_no_part_of_another_gain(user, program):
    user.run(*mpirun(2), program("excesses.c"), "tail")

    findings = imbalances_of(user.report())
    assert findings["ice"]["gain_s"] < 0.8 < findings["write_output"]["gain_s"]


@pytest.mark.parametrize("name", ["solve", "sampled_solve"])
def test_ranks_whose_mpi_runs_on_a_thread_that_is_joined(user, name):
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(0, 1), job.add_threads(1, 1)
        places = [writer._location for writer in job.ranks]
        job.define.group("all", GroupType.COMM_LOCATIONS, Paradigm.PTHREAD, members=places)
        comms = []
        for rank in 0, 1:
            name, members = f"of {rank}", [rank, rank + 2]
            group = job.define.group(name, GroupType.COMM_GROUP, Paradigm.PTHREAD, members=members)
            comms.append(job.define.comm(name, group))
            job.ranks[rank].thread_create(0, comms[rank], 1)
            job.ranks[rank + 2].thread_begin(0, comms[rank], 1)
        for start in range(0, 1000, 100):
            job.visit(3, name, start, start + 99)
            job.collective(2, start, start + 100), job.collective(3, start + 99, start + 100)
        for rank in 0, 1:
            job.ranks[rank + 2].thread_end(1000, comms[rank], 1)
            with job.inside(rank, "pthread_join", 0, 1001):
                job.ranks[rank].thread_wait(1001, comms[rank], 1)

    finding = user.report("other")["findings"][0]
    assert (finding["cause"]["name"], finding["gain_s"]) == (name, near(0.99))


def test_a_slow_stage_of_a_pipeline(simulate):
    def pipeline(slow_ms):
        plan = Plan(4)
        for rank in range(4):
            plan.work("stage", {rank: slow_ms if rank == 1 else 20})
            if rank < 3:
                plan.send(rank, rank + 1)
        return plan.times(25)

    finding = simulate(pipeline(40))["findings"][0]
    assert (finding["cause"]["name"], finding["culprit_rank"]) == ("stage", 1)
    assert finding["gain_s"] == approx(pipeline(40).seconds() - pipeline(20).seconds(), rel=0.05)


def test_a_gain_is_that_of_the_whole_run_whichever_rank_is_shown(user, simulate):
    whole = only(simulate(ring_with_extra(4, 10))["findings"])

    assert only(user.report("other", "--rank=0")["findings"])["gain_s"] == whole["gain_s"]


def test_the_times_of_threads_that_follow_each_other_add_up(user):
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(1, 5)
        places = [writer._location for writer in job.ranks]
        job.define.group("all", GroupType.COMM_LOCATIONS, Paradigm.PTHREAD, members=places)
        group = job.define.group("of 1", GroupType.COMM_GROUP, Paradigm.PTHREAD, members=places[1:])
        comm = job.define.comm("of 1", group)
        for number, start in enumerate(range(0, 500, 100), 1):
            main, thread = job.ranks[1], job.ranks[1 + number]
            main.thread_create(start, comm, number), thread.thread_begin(start, comm, number)
            job.visit(1 + number, "load", start, start + 90)
            thread.thread_end(start + 90, comm, number)
            with job.inside(1, "pthread_join", start, start + 90):
                main.thread_wait(start + 90, comm, number)
            job.collective(0, start, start + 100), job.collective(1, start + 90, start + 100)

    assert "only rank 1 spends 450ms in load" in user.report("other")["findings"][0]["text"]


@pytest.mark.parametrize("rank_ms, thread_ms", [(30, 0), (0, 30), (30, 30)])
@pytest.mark.parametrize("name", ["kernel", "sampled_kernel"])
def test_imbalances_among_ranks_and_among_threads(user, name, rank_ms, thread_ms):
    """All threads of rank 1 take longer, and the last thread of each rank does."""
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(0, 2), job.add_threads(1, 2)
        teams = [(threads, job.team(*threads)) for threads in [(0, 2, 3), (1, 4, 5)]]
        step = 30 + rank_ms + thread_ms
        for start in range(0, 10 * step, step):
            for rank, (threads, team) in enumerate(teams):
                end = start + 30 + rank * rank_ms + thread_ms
                for thread in threads:
                    done = end if thread == threads[-1] else end - thread_ms
                    fork = start if thread == rank else None
                    with job.member(thread, team, "!$omp parallel", start, end, fork):
                        job.visit(thread, name, start, done)
                        job.visit(thread, "!$omp barrier", done, end)
                job.collective(rank, end, start + step)

    gains = {one["kind"]: one["gain_s"] for one in user.report("other")["findings"]}
    assert gains.get("imbalance", 0) == near(rank_ms / 100)
    assert gains.get("thread_imbalance", 0) == near(thread_ms / 100)
