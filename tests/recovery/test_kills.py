"""A job is killed at a random instant, and nothing that it had confirmed is lost."""

import random
import struct
from collections import defaultdict

from harness import mpirun, only, visits
from jobs import die, files_of, spools_in
from spool_files import USED_AT

RANKS, THREADS, MOST_STEPS, CALM_STEPS, STEPS_PER_MESSAGE = 4, 2, 8000, 3000, 100
LONGEST_US = {"start": 400_000, "work": 100_000, "burst": 600, "finalize": 16_000}
PHASES = ["finalize", "burst", "start", "work", "burst"]


def kill_at_random(user, program, seed, phases, **settings):
    """Gives the times at which each thread has confirmed its steps."""
    dice, phase = random.Random(seed), phases[seed % len(phases)]
    files = [user.directory / f"confirmed{rank}" for rank in range(RANKS)]
    for file in files:
        file.write_bytes(bytes(8 * THREADS * MOST_STEPS))
    doom = [phase, dice.randrange(LONGEST_US[phase]), dice.choice([-1, dice.randrange(RANKS)])]
    assert die(user, *mpirun(RANKS), program("doomed.c"), *map(str, doom), **settings).returncode
    print("killed:", *doom, "leaving", *(files_of(run) for run in user.runs()))
    return {
        (rank, thread): [time for time in times if time]
        for rank, file in enumerate(files)
        for thread, times in enumerate(struct.iter_unpack(f"{MOST_STEPS}q", file.read_bytes()))
    }


def assert_holds(user, least, most, **ending):
    archive = user.archive(complete=False, killed=True, **ending)
    numbers, received = defaultdict(list), defaultdict(int)
    for event in archive.all("Metric"):
        numbers[event.rank, event.thread].append(event.fields["number"])
    for event in archive.all("MpiRecv"):
        received[event.rank] += 1
    for (rank, thread), count in least.items():
        found = numbers[rank, thread]
        assert found == list(range(len(found)))
        assert count <= len(found) <= archive.visits[rank, thread, "step"] <= most[rank, thread] + 1
        if count > 0:
            report = user.report("--rank", str(rank), "--thread", str(thread))
            assert count <= visits(report)["step"] <= most[rank, thread] + 1
        if thread == 0:
            assert received[rank] >= (min(count, CALM_STEPS) - 1) // STEPS_PER_MESSAGE


def test_every_confirmed_event_survives(user, program, seed):
    counts = {k: len(times) for k, times in kill_at_random(user, program, seed, PHASES).items()}
    user.run("unitrace", "recover")

    assert_holds(user, counts, counts)
    assert "spool" not in files_of(only(user.runs()))


def time_of_checkpoint(state):
    """Its last block ends in the time of day at which it was begun, and the period."""
    (used,) = struct.unpack_from("Q", state, USED_AT)
    return struct.unpack_from("q", state, used - 16)[0]


def test_a_wiped_node_loses_only_what_came_after_its_checkpoint(user, program, node_memory, seed):
    confirmed = kill_at_random(user, program, seed, ["burst", "finalize"], CHECKPOINT="2ms")
    for file in spools_in(node_memory):
        file.unlink()
    saved = {}
    for (rank, thread), times in confirmed.items():
        file = only(user.runs()) / f"spool/{rank}.checkpoint"
        until = time_of_checkpoint(file.read_bytes()) if file.exists() else None
        saved[rank, thread] = sum(until is None or time < until for time in times)
    user.run("unitrace", "recover")

    assert all(saved[rank, 0] > 0 for rank in range(RANKS))
    assert_holds(
        user, saved, {place: len(times) for place, times in confirmed.items()}, copied=True
    )
