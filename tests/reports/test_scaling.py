"""`unitrace scaling` on runs whose parts follow known laws, and on runs that form no study."""

import csv
import io
import json
import math
import os
from itertools import product

import pytest
from harness import mpirun, only, said
from pytest import approx
from scaling_laws import CULPRITS, WATCHED, Model, write_profile
from simulated_job import NO_ROOT, Collective, Job, Machine, Message, build_writer

SIZES = (1, 2, 4, 8)
KILLED = 1 << 13
REASONS = {"serial": "serial", "log": "communication", "all-to-all": "communication"}


def scaling(user, *arguments):
    return json.loads(user.run("unitrace", "scaling", "--format", "json", *arguments).stdout)


def text_of(user, *arguments):
    return " ".join(user.run("unitrace", "scaling", *arguments).stdout.split())


def refusal(user, *arguments, status=1):
    result = user.run("unitrace", "scaling", *arguments, status=status)
    assert result.stdout == ""
    return only(said(result))


def runs_of(user, rank_of, sizes=SIZES, name="run", **options):
    """`rank_of` gives the paths of a rank, from its number and the size of the job."""
    return [
        write_profile(
            user.directory / f"{name}{size}", [rank_of(r, size) for r in range(size)], **options
        ).name
        for size in sizes
    ]


def amdahl(rank, size):
    return {"solve": 8 / size, "setup" if rank == 0 else "MPI_Bcast": 1}


def profiles_of(user, model, repeats=1):
    return [
        model.write_profile(user.directory / f"{size}-{repeat}", size)
        for size, repeat in product(model.sizes, range(repeats))
    ]


def part(study, label):
    return only(one for one in study["parts"] if one["label"] == label)


def column(owner, key):
    return [row[key] for row in owner["sizes"]]


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return build_writer(tmp_path_factory.mktemp("writer"))


@pytest.mark.parametrize("fault, is_weak", product(CULPRITS, (False, True)))
@pytest.mark.parametrize("form", ["profiles", "archives"])
def test_exact_laws(user, writer, form, fault, is_weak):
    model = Model(fault, is_weak, (1, 2, 4, 8, 16), seed=0)
    if form == "profiles":
        runs = profiles_of(user, model)
    else:
        runs = [model.write_archive(writer, user.directory / str(n), n) for n in model.sizes]

    study = scaling(user, *runs)

    assert (study["mode"], study["mode_source"]) == ("weak" if is_weak else "strong", "data")
    assert study["bottleneck"]["name"] == CULPRITS[fault]
    assert study["bottleneck"]["reason"] == REASONS[fault]
    assert column(study, "time_s") == approx([model.seconds(n) for n in model.sizes], rel=1e-4)
    assert column(part(study, CULPRITS[fault]), "time_s") == approx(
        [model.parts(n)[CULPRITS[fault]] for n in model.sizes], abs=1e-4
    )
    assert [(one["size"], one["time_s"]) for one in study["forecast"]] == [
        (size, approx(model.seconds(size), rel=0.01)) for size in (32, 64)
    ]


def test_noisy_laws_over_many_seeds(user):
    errors, covered = [], []
    for fault, is_weak, seed in product(CULPRITS, (False, True), range(1000, 1020)):
        model = Model(fault, is_weak, SIZES, seed, noise=0.04)
        study = scaling(user, *profiles_of(user, model))
        forecast, truth = study["forecast"][-1], model.seconds(32)
        assert (study["bottleneck"]["name"], study["mode"] == "weak") == (CULPRITS[fault], is_weak)
        errors.append(abs(forecast["time_s"] / truth - 1))
        covered.append(forecast["low_s"] <= truth <= forecast["high_s"])

    assert max(errors) <= 0.15
    assert 0.83 <= sum(covered) / len(covered) <= 0.97


def test_repeats_show_the_noise_and_narrow_the_interval(user):
    def width(study):
        return study["forecast"][-1]["high_s"] - study["forecast"][-1]["low_s"]

    runs = profiles_of(user, Model("log", False, SIZES, seed=1, noise=0.05), repeats=8)
    single, repeated = scaling(user, *runs[::8]), scaling(user, *runs)

    assert column(single, "deviation_s") == [None] * 4
    assert [len(names) for names in column(repeated, "runs")] == [8] * 4
    assert all(0.01 < row["deviation_s"] / row["time_s"] < 0.1 for row in repeated["sizes"])
    assert part(repeated, "solve")["noise"] == approx(0.05, rel=0.4)
    assert width(repeated) < 0.7 * width(single)


def test_the_figures_of_amdahl_s_law(user):
    study = scaling(user, *runs_of(user, amdahl))

    assert column(study, "time_s") == [9, 5, 3, 2]
    assert column(study, "speedup") == approx([1, 1.8, 3, 4.5])
    for key in "efficiency", "global_efficiency", "parallel_efficiency", "load_balance":
        assert column(study, key) == approx([1, 0.9, 0.75, 0.5625])
    assert column(study, "communication") == column(study, "computation_scaling") == approx([1] * 4)
    setup = part(study, "setup")
    assert column(setup, "caused_waiting_s") == [0, 0.5, 0.75, 0.875]
    assert column(setup, "load_balance") == column(setup, "efficiency") == [1, 0.5, 0.25, 0.125]
    assert (setup["law"], part(study, "solve")["law"]) == ("1", "8/P")
    assert [one["label"] for one in study["parts"]] == ["setup", "solve"]


def test_the_first_screen_names_the_serial_part(user):
    runs = runs_of(user, amdahl)
    lines = user.run("unitrace", "scaling", *runs).stdout.splitlines()

    assert max(map(len, lines)) <= 80
    assert " ".join(" ".join(lines[:8]).split()).startswith(
        "model on 1 to 8 ranks: strong scaling, since the work of each rank shrinks (--weak if "
        "that is wrong). The speed-up is 4.50 of an ideal 8, an efficiency of 56%. setup stops "
        "scaling first: it is serial, and the other ranks wait while rank 0 runs it. It costs "
        "1.00s on 1 rank and 1.00s on 8 ranks, where that is 50% of the run. The forecast for 32 "
        "ranks is 1.25s, with a 90% interval from 1.23s to 1.27s."
    )
    assert text_of(user, *runs[::-1]) == text_of(user, *runs)


def uneven(rank, size):
    """A quarter of the ranks have thrice the mean."""
    push = 8 / size * (1 if size < 4 else 3 if rank < size / 4 else 1 / 3)
    return {"solve": 8 / size, "push": push, "MPI_Barrier": 24 / size - push if size >= 4 else 0}


@pytest.mark.parametrize(
    "rank_of, label, reason",
    [
        (lambda r, n: {"solve": 8 / n, "mesh": 1}, "mesh", "constant"),
        (lambda r, n: {"solve": 8 / n, "halo": 2 / n**0.5}, "halo", "sublinear"),
        (lambda r, n: {"solve": 8 / n, "search": 0.1 * n}, "search", "growing"),
        (uneven, "push", "imbalance"),
        (
            lambda r, n: {"solve": 8 / n, "setup": 1} if r == 0 else {"solve": 8 / n},
            "setup",
            "serial",
        ),
        (
            lambda r, n: {"solve": 8 / n, "a()/MPI_Alltoall": n / 8, "b()/MPI_Alltoall": 0.1},
            "MPI_Alltoall in a",
            "communication",
        ),
        (
            lambda r, n: {"solve/spin()": 8 / n, "setup/spin()" if r == 0 else "MPI_Recv": 1},
            "setup",
            "serial",
        ),
        (
            lambda r, n: {"all/f()/go()/spin()": 8 / n, "all/h()": 8 / n, "all/g()/go()/spin()": 2},
            "spin in g in all",
            "constant",
        ),
    ],
)
def test_reasons(user, rank_of, label, reason):
    study = scaling(user, *runs_of(user, rank_of))

    assert (study["bottleneck"]["label"], study["bottleneck"]["reason"]) == (label, reason)
    for index, row in enumerate(study["sizes"]):
        assert sum(column(one, "time_s")[index] for one in study["parts"]) == approx(row["time_s"])


def test_one_part_stops_first_and_another_takes_over(user):
    runs = runs_of(user, lambda r, n: {**amdahl(r, n), "MPI_Alltoall": (n - 1) / 16}, (1, 4, 8, 32))
    study = scaling(user, *runs)

    assert (study["bottleneck"]["name"], study["bottleneck"]["size"]) == ("setup", 4)
    assert study["summary"][1].startswith("On 32 ranks, MPI_Alltoall loses more: it is communica")
    assert "That is slower than on 32 ranks." in study["summary"][2]


def test_a_program_that_scales(user):
    study = scaling(user, *runs_of(user, lambda r, n: {"solve": 8 / n, "MPI_Init": n}))

    assert study["bottleneck"] is None
    assert column(study, "efficiency") == [1] * 4 and column(study, "mpi_startup_s") == [1, 2, 4, 8]
    assert "The times leave out MPI_Init and MPI_Finalize, which add 8.00s" in study["notes"][0]


def test_loading_counts_as_start_up(user):
    runs = runs_of(
        user, lambda r, n: {"solve": 0.16 / n, "": 0.002 * r, "MPI_Init": 0.3 - 0.002 * r}
    )

    assert column(scaling(user, *runs), "efficiency") == approx([1] * 4)


@pytest.mark.parametrize("solve", ["solve", "solve()"])
def test_a_slow_launch_and_exit_count_as_start_up(user, solve):
    def rank_of(rank, size):
        launch = {"": (0.2 + rank / 4, 0.1), "MPI_Init": 3 - rank / 4}
        return {**launch, solve: 8 / size, "MPI_Finalize": 0.1, **exit_of(rank)}

    def exit_of(rank):
        return {"main()": (0.5, 0.5)} if rank == 1 else {}

    study = scaling(user, *runs_of(user, rank_of, series=True))

    assert study["bottleneck"] is None
    assert column(study, "time_s") == approx([8, 4, 2, 1])


def test_work_before_mpi_init_is_named_so(user):
    def rank_of(rank, size):
        return {"": 0.3, "read()": 2, "MPI_Init": 1, "solve()": 8 / size}

    study = scaling(user, *runs_of(user, rank_of, series=True))

    assert column(study, "time_s") == approx([10, 6, 4, 3])
    assert study["bottleneck"]["label"] == "read before MPI_Init"


def test_a_disturbed_smallest_run_makes_no_other_look_better(user):
    runs = runs_of(user, lambda r, n: {"solve": (10, 2) if n == 1 else 8 / n})
    study = scaling(user, *runs)

    for key in "efficiency", "communication", "computation_scaling", "global_efficiency":
        assert column(study, key) == approx([1] * 4)
    assert "20% of the run on 1 rank" in study["summary"][1]
    assert "speed-up" not in study["summary"][1]
    for index, row in enumerate(study["sizes"]):
        assert sum(column(one, "loss_s")[index] for one in study["parts"]) == approx(row["loss_s"])


def test_the_sentence_on_cores_is_about_one_size(user):
    text = text_of(user, *runs_of(user, lambda r, n: {"solve": (2.4, 0.4) if n == 4 else 8 / n}))

    assert "cost 17% of the run on 4 ranks" in text
    assert "the speed-up on 4 ranks would be about 4.00" in text


def archive_in_turn(user, writer, size):
    """The times are those of `in_turn`."""
    step = [(Job.work, "solve", [10**8] * size)]
    for rank in range(size):
        step += [(Job.work, "write", [2 * 10**8 * (other == rank) for other in range(size)])]
        step += [(Job.send_and_receive, [Message(rank, rank + 1, 0, 0, 4, 0)])] * (rank + 1 < size)
    step += [(Job.collective, [Collective("Barrier", 0, NO_ROOT, 0, [0] * size)])]
    program = [(Job.start_or_end, "MPI_Init", 10**8), *step * 10]
    program += [(Job.start_or_end, "MPI_Finalize", 10**6)]
    folder = user.directory / f"archive{size}"
    Job(Machine(100, 10, True), [range(size)], [0] * size, program).write(writer, folder)
    return folder


@pytest.mark.parametrize("traced", [SIZES, (1, 2, 4)])
def test_work_in_turn_is_no_imbalance(user, writer, traced):
    runs = [archive_in_turn(user, writer, size) for size in traced]
    study = scaling(user, *runs, *runs_of(user, in_turn, SIZES[len(traced) :]))

    assert (study["bottleneck"]["name"], study["bottleneck"]["reason"]) == (
        "write",
        "serialisation",
    )
    assert "the ranks work in turn" in study["bottleneck"]["text"]
    assert column(part(study, "write"), "time_s") == approx([2, 4, 8, 16], rel=0.01)
    assert study["forecast"][-1]["time_s"] == approx(65, rel=0.02)


def test_a_lack_of_cores_is_no_fault_of_the_program(user):
    runs = runs_of(user, lambda r, n: {"solve": (8 / min(n, 2), 8 / min(n, 2) - 8 / n)})
    study = scaling(user, *runs)

    assert study["bottleneck"] is None and column(study, "no_core_s") == [0, 0, 2, 3]
    assert "short of cores, which cost 75% of the run on 8 ranks" in study["summary"][0]
    assert study["forecast"][-1]["low_s"] < 0.25 < study["forecast"][-1]["high_s"]


def test_waiting_for_workers_without_a_core(user):
    main, worker = {"solve": 4, "pthread_barrier_wait": 4}, {"solve": (8, 4)}
    one = write_profile(user.directory / "one", [{"solve": 8}])
    two = write_profile(user.directory / "two", [[main, worker]])

    assert column(scaling(user, one, two), "no_core_s") == [0, 4]


def test_spinning_for_a_partner_without_a_core_is_no_communication(user):
    shared = {"solve": (6, 2), "MPI_Sendrecv": (3, 1)}
    study = scaling(user, *runs_of(user, lambda r, n: shared if n > 1 else {"solve": 8}, (1, 2)))

    assert study["bottleneck"] is None and column(study, "no_core_s") == [0, 5]


def in_turn(rank, size, at_work=0):
    """The ranks `write` one after another, and have no core while they wait."""
    before, after = 2 * rank, 2 * (size - 1 - rank)
    calls = {"MPI_Recv": (before, 0.95 * before), "MPI_Barrier": (after, 0.95 * after)}
    return {"solve": (1 + at_work, at_work), "write": 2, **calls}


def test_ranks_that_only_wait_need_no_core(user):
    study = scaling(user, *runs_of(user, in_turn, (1, 2, 4)))

    assert column(study, "no_core_s") == [0, 0, 0]
    assert (study["bottleneck"]["kind"], study["bottleneck"]["reason"]) == ("mpi", "waiting")
    assert "only a trace of the whole run could tell why" in study["bottleneck"]["text"]
    assert study["forecast"][-1]["time_s"] == approx(33, rel=0.02)
    assert "cores" not in " ".join(study["summary"] + study["notes"])


def test_waiting_that_a_lack_of_cores_may_explain_widens_the_interval(user):
    study = scaling(user, *runs_of(user, lambda r, n: in_turn(r, n, (n - 1) / 4)))
    forecast = study["forecast"][-1]

    assert column(study, "no_core_s") == approx([0, 0.75, 2.25, 5.25])
    assert forecast["low_s"] < forecast["time_s"] / 2 and forecast["high_s"] > 65
    assert any("may be due to the program or to a lack of cores" in one for one in study["notes"])


def test_a_loss_within_the_noise_of_repeats_is_not_named(user):
    def runs_with(name, *seconds):
        pairs = [(size, each / size) for size, each in zip((1, 1, 1, 2, 2, 2), seconds)]
        return [
            write_profile(user.directory / f"{name}{i}", [{"solve": own}] * size)
            for i, (size, own) in enumerate(pairs)
        ]

    noisy = scaling(user, *runs_with("noisy", 8, 10, 12, 9, 11, 13))
    steady = scaling(user, *runs_with("steady", 9.9, 10, 10.1, 10.9, 11, 11.1))

    assert noisy["bottleneck"] is None and "that may be noise" in noisy["summary"][0]
    assert steady["bottleneck"]["name"] == "solve"


def test_a_fixed_serial_part_in_weak_scaling(user):
    study = scaling(user, *runs_of(user, lambda r, n: {**amdahl(r, n), "solve": 2}))

    assert (study["mode"], study["bottleneck"]) == ("weak", None)
    assert column(study, "speedup") == approx(SIZES)
    assert study["summary"][1].startswith("setup is serial: the other ranks wait for it for 33%")


def test_the_mode_is_assumed_or_given(user):
    runs = runs_of(user, lambda r, n: {"solve": 1 / n**0.3})

    assert "strong scaling, which is assumed" in text_of(user, *runs)
    weak = scaling(user, "--weak", *runs)
    assert (weak["mode"], weak["mode_source"]) == ("weak", "flag")
    assert column(weak, "efficiency") == approx([size**0.3 for size in SIZES])


def test_ranks_times_threads(user):
    runs = []
    for ranks, threads in (1, 1), (2, 2), (2, 4), (4, 4):
        worker = {"solve": 16 / ranks / threads}
        rank = [{**worker, "sort": 4 / ranks}] + [{**worker, "": 4 / ranks}] * (threads - 1)
        runs.append(write_profile(user.directory / f"{ranks}x{threads}", [rank] * ranks))
    study = scaling(user, *runs)

    assert (study["unit"], column(study, "size")) == ("thread", [1, 4, 8, 16])
    assert study["bottleneck"]["name"] == "sort"
    assert column(study, "thread_efficiency") == approx([1, 5 / 6, 5 / 8, 5 / 8])
    assert column(study, "computation_scaling") == approx([1] * 4)


def test_two_sizes_give_no_forecast(user):
    runs = runs_of(user, amdahl, (1, 2))
    study = scaling(user, "--forecast", "64", *runs)

    assert study["bottleneck"]["name"] == "setup"
    assert study["forecast"] == [] and {one["law"] for one in study["parts"]} == {None}
    assert "There is no forecast" in text_of(user, *runs)


def test_times_that_follow_no_law_give_a_wide_interval(user):
    times = {1: 8, 2: 2.5, 4: 3.5, 8: 0.9}
    study = scaling(user, *runs_of(user, lambda r, n: {"solve": times[n]}))

    assert study["forecast"][-1]["high_s"] > 2 * study["forecast"][-1]["low_s"]
    assert "No law fits solve well" in study["notes"][-1]


def test_one_part_with_three_trends(user):
    study = scaling(user, *runs_of(user, lambda r, n: {"all": 1 + 8 / n + n / 16}, (*SIZES, 16)))

    assert part(study, "all")["law"] == "1 + 8/P + 0.0625 P"
    assert study["forecast"][-1]["time_s"] == approx(5.125, rel=0.01)


def test_chosen_sizes(user):
    runs = runs_of(user, amdahl)
    study = scaling(user, "--forecast", " 100, 6 ,100", *runs)

    assert [(one["size"], one["time_s"]) for one in study["forecast"]] == [
        (6, approx(1 + 8 / 6, rel=0.01)),
        (100, approx(1.08, rel=0.01)),
    ]
    assert column(scaling(user, "--sizes", "6,3", runs[1], runs[0]), "time_s") == [9, 5]


def test_ten_thousand_ranks(user):
    model = Model("log", False, (625, 2500, 10000), seed=0)
    study = scaling(user, *profiles_of(user, model))

    assert study["bottleneck"]["name"] == "MPI_Allreduce"
    assert study["forecast"][-1]["time_s"] == approx(model.seconds(40000), rel=0.02)


def test_killed_runs_and_copies_are_left_out(user):
    runs = runs_of(user, amdahl)
    (killed,) = runs_of(user, lambda r, n: {"solve": 0.1}, [16], gaps=KILLED, complete=False)
    study = scaling(user, killed, *runs, runs[1])

    assert column(study, "runs") == [[name] for name in runs]
    assert study["notes"][:2] == [
        "run16 is left out, since it was killed, or did not come to its normal end.",
        "run2 is left out, since it is the same run as one before it.",
    ]
    assert "has only size 1. run16 is left out" in refusal(user, runs[0], killed)
    assert (
        "run16 is left out" in user.run("unitrace", "scaling", "--format=csv", killed, *runs).stderr
    )


def test_different_programs(user):
    one, two = runs_of(user, amdahl, (1, 2))
    (renamed,) = runs_of(user, amdahl, [4], program="model.4")

    assert "programs with different names" in scaling(user, one, two, renamed)["notes"][0]
    for program in "model", "other":
        (other,) = runs_of(user, lambda r, n: {"render": 1}, [8], program=program)
        assert refusal(user, one, other, two).startswith("run2 and run8 are runs of different prog")


def test_a_few_samples_do_not_tell_programs_apart(user):
    runs = runs_of(user, lambda r, n: {f"function{n}()": 0.02}, (1, 2))

    assert column(scaling(user, *runs), "size") == [1, 2]


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["run1"], 2, "two runs or more"),
        (["run1", "missing"], 1, "missing"),
        (["run1", "run2", "--weak", "--strong"], 2, "not both"),
        (["run1", "run2", "--forecast", "8x"], 2, "--forecast needs numbers"),
        (["run1", "run2", "--forecast", ""], 2, "--forecast needs numbers"),
        (["run1", "run2", "--sizes", "1,0"], 2, "--sizes needs numbers"),
        (["run1", "run2", "--sizes", "1"], 2, "one size for each"),
        (["run1", "run2", "--sizes", "4,4"], 1, "has only size 4"),
        (["run1", "run2", "--format", "pdf"], 2, "cannot be 'pdf'"),
        (["run1", "run2", "-o", "run2"], 1, "is the run's own profile"),
        (["run1", "run2", "-o", "no/such.html"], 1, "cannot write to no/such.html"),
    ],
)
def test_mistakes(user, arguments, status, words):
    runs_of(user, amdahl, (1, 2))

    assert words in refusal(user, *arguments, status=status)


def test_the_csv_has_the_figures_of_the_json(user):
    runs = runs_of(user, lambda r, n: {**amdahl(r, n), '=a,"b"\x1b[2J': math.log2(n)})
    runs[0] = os.fsdecode(b"caf\xe9")
    (user.directory / "run1").rename(user.directory / runs[0])
    user.run("unitrace", "scaling", "-o", "study.CSV", *runs)
    text, study = (user.directory / "study.CSV").read_text(), scaling(user, *runs)
    rows = list(csv.DictReader(io.StringIO(text)))

    assert "\x1b" not in text + user.run("unitrace", "scaling", *runs).stdout
    assert [float(row["time_s"]) for row in rows] == [
        row["time_s"]
        for owner in [study, *study["parts"]]
        for row in owner["sizes"] + owner["forecast"]
    ]
    assert [row["source"] for row in rows[:6]] == ["measured"] * 4 + ["forecast"] * 2
    assert rows[0]["kind"] == "job" and rows[6]["name"].startswith('\'=a,"b"')


def test_threads_that_the_main_thread_joins(user):
    runs = []
    for count in 1, 2, 4:
        main = {"read": 1, "pthread_join": 8 / count}
        rank = [main] + [{"solve": 8 / count}] * count
        runs.append(write_profile(user.directory / f"t{count}", [rank], others=WATCHED))
    study = scaling(user, *runs)

    assert (study["unit"], column(study, "size")) == ("thread", [1, 2, 4])
    assert column(part(study, "solve"), "time_s") == [8, 4, 2]
    assert (study["bottleneck"]["name"], study["bottleneck"]["reason"]) == ("read", "serial")


def test_real_jobs_with_a_serial_part(user, program):
    """A sleep is never shorter than asked, but a busy machine can make any part longer."""
    for size in 1, 2, 4:
        command = [*mpirun(size), program("sleeping_parts.c"), "serial", "600"]
        user.run(*command, OUTPUT=f"run{size}", MODE="profile" if size == 2 else "trace")
    study, report = scaling(user, "run4", "run1", "run2"), user.report("run4")

    setup = part(study, "setup")
    assert column(setup, "load_balance") == approx([1, 1 / 2, 1 / 4])
    assert all(seconds > 0 for seconds in column(setup, "caused_waiting_s")[1:])
    assert all(row["time_s"] >= 0.075 + 0.6 / row["size"] for row in study["sizes"])
    assert study["sizes"][-1]["load_balance"] == approx(report["efficiency"]["load_balance"])
    assert report["efficiency"]["parallel"] - 1e-6 <= study["sizes"][-1]["parallel_efficiency"] <= 1
    assert any(note.startswith("In run2, the causes of waiting are") for note in study["notes"])
