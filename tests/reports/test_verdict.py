"""The verdict, the advice on cores and the choice of rows, in profiles with exact times."""

import json
import random
import re

import made_up_profiles
import pytest
from harness import only, said
from made_up_profiles import IDLE, WATCHED_AND_SAMPLED, Rank, Thread
from pytest import approx

FLAT = {f"main/part_{i}": 1 for i in range(10)}
TRACE_CUT, KILLED, NO_PERF = 1 << 5, 1 << 13, 1 << 18
OPEN_MPI, HYDRA, SLURM = 1, 2, 3


def write(user, *ranks, name="made.unitrace", **options):
    return made_up_profiles.write(user.directory / name, ranks, **options)


def text_of(user, profile):
    return user.run("unitrace", "report", profile).stdout


def test_a_flat_profile_that_was_seen_whole_is_healthy(user):
    profile = write(user, Rank([Thread(FLAT)]))

    report = user.report(profile)
    assert (report["verdict"], report["limits"], report["findings"]) == ("healthy", [], [])
    assert "All time is 10.0s: 100% computing.\n\nHealthy" in text_of(user, profile)


@pytest.mark.parametrize(
    "rank, complete, words",
    [
        (Rank([Thread(FLAT)]), False, "Limit: The run is incomplete"),
        (Rank([Thread(FLAT)], KILLED), True, "Limit: The run is incomplete"),
        (Rank([Thread(FLAT)], TRACE_CUT), True, "Limit: The trace ends early"),
        (Rank([Thread(FLAT, 1)], NO_PERF), True, "Limit: The kernel refuses perf events"),
        (Rank([Thread(FLAT, 0)]), True, "Limit: The run has no samples"),
        (Rank([Thread({"main": 0.05})]), True, "too short to judge"),
        (
            Rank([Thread(FLAT | {"main/nap": (2, 2, 0), "main/write": 1})]),
            True,
            "small losses add up to 3.00s (23% of all time)",
        ),
    ],
)
def test_what_is_not_known_to_be_healthy(user, rank, complete, words):
    profile = write(user, rank, complete=complete)

    text = text_of(user, profile)
    assert user.report(profile)["verdict"] == "unknown" and words in text and "Healthy" not in text


def test_a_helper_that_only_sleeps_is_no_part_of_all_time(user):
    helper = Thread({"pool": (10, 10, 0)}, WATCHED_AND_SAMPLED | IDLE)
    profile = write(user, Rank([Thread(FLAT), helper]))

    report = user.report(profile)
    assert (report["verdict"], report["time"]["all_s"]) == ("healthy", 10)
    assert "pool" not in text_of(user, profile)
    assert user.report(profile, "--thread=1")["time"]["sleeping_s"] == 10


def test_a_library_without_names_is_one_hot_spot(user):
    kernels = {f"main/transform/libfft.so+0x1/libfft.so+0x{i}0": 1 for i in range(10)}

    finding = only(user.report(write(user, Rank([Thread(FLAT | kernels)])))["findings"])
    assert finding["text"].startswith("Hot spot: libfft.so computes for 10.0s (50% of all time)")
    assert "transform > libfft.so+0x1." in finding["text"]


def starved(threads=1, **place):
    return Rank([Thread({"main/solve": (10, 0, 6)})] * threads, **place)


@pytest.mark.parametrize(
    "ranks, advice",
    [
        ([starved(cpus="0-1", host_cpus=2, launcher=OPEN_MPI)] * 5, "--map-by ppr:2:node"),
        ([starved(cpus="0-1", host_cpus=2, launcher=HYDRA)] * 5, "mpiexec -ppn 2"),
        ([starved(5, cpus="0-3", host_cpus=4)] * 2, "OMP_NUM_THREADS=2"),
        ([starved(cpus="3", launcher=SLURM)] * 2, "srun --cpu-bind=cores"),
        ([starved(cpus="3")] * 2, "a core of its own, and check"),
        ([starved(5, cpus=f"{r},{r + 32}", launcher=SLURM) for r in (0, 1)], "--cpus-per-task=5"),
        ([starved(5, cpus="0-1", launcher=OPEN_MPI)], "--map-by slot:PE=5"),
        # Four threads that each ran for 40% of the time cannot all have been on that CPU.
        ([starved(4, cpus="0", launcher=SLURM)], "srun --exclusive"),
        ([starved(cpus=str(r)) for r in (0, 1)], "what else runs on host node"),
    ],
)
def test_the_cure_for_a_lack_of_cores(user, ranks, advice):
    finding = user.report(write(user, *ranks))["findings"][0]

    assert (finding["kind"], finding["share"]) == ("no_core", approx(0.6))
    assert advice in finding["advice"]


def test_one_starved_rank_among_many(user):
    ranks = [Rank([Thread(FLAT)], cpus=str(rank)) for rank in range(40)]
    ranks[17] = starved(cpus="17")

    finding = only(user.report(write(user, *ranks))["findings"])
    assert (finding["kind"], finding["culprit_rank"], finding["seconds"]) == ("no_core", 17, 6)


def test_the_first_screen_of_a_deep_and_wide_tree(user, seed):
    chance = random.Random(seed)
    chain = "/".join(f"Outer::Layer<Field<double>>::pass_{level}()" for level in range(40))
    paths = {f"main/{chain}/kernel": 30}
    for number in range(500):
        callers = [f"step_{chance.randrange(4)}" for _ in range(chance.randrange(1, 9))]
        paths[f"main/{'/'.join(callers)}/leaf_{number}"] = chance.expovariate(1) ** 3 / 100
    profile = write(user, Rank([Thread(paths)]))

    text = text_of(user, profile)
    shares = [
        float(share) for share in re.findall(r" (\d+\.?\d*)%$", text.split("call path")[1], re.M)
    ]
    assert 2 < len(shares) <= 20 and min(shares) >= 0.5 and max(map(len, text.splitlines())) <= 80
    assert re.search(r"^ +(> )?kernel ", text, re.M) and len(text.splitlines()) < 45


def test_long_names_keep_what_tells_them_apart(user):
    start = "Kokkos::Impl::ParallelFor<Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::IndexType<long>>"
    names = [f"void {start}, Physics::{name}>::execute() const" for name in ("Flux", "Source")]

    text = text_of(user, write(user, Rank([Thread({f"main/{name}": 1 for name in names})])))
    table = text[text.index("call path") :]
    assert "Flux>::execute" in table and "Source>::execute" in table


def test_a_limit_in_a_comparison_ignores_frames(user):
    before = write(user, Rank([Thread({"main/solve": 10})]), name="a.unitrace")
    inlined = write(user, Rank([Thread({"main": 9, "main/other": 1})]), name="b.unitrace")
    slower = write(user, Rank([Thread({"main/solve": 12})]), name="c.unitrace")

    assert said(user.run("unitrace", "diff", "--fail-above=5", before, inlined)) == []
    result = user.run(
        "unitrace", "diff", "--fail-above=5", "--format=json", before, slower, status=1
    )
    assert "20%" in only(said(result)) and json.loads(result.stdout)["paths"]
