"""What MPI calls leave in the archive and the profile."""

from collections import Counter

import pytest
from harness import NO_YIELD, by_path, mpirun, only, said, visits, warnings
from jobs import files_of

MESSAGES_COMPLETE = "OTF2::MPI_COMMUNICATION_COMPLETE"


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_ranks_and_threads_that_meet_regions_in_different_orders(user, program, clock):
    result = user.run(*mpirun(4), program("hybrid.c"), CLOCK=clock)

    cases = [(r, t, p) for r in range(4) for t in range(4) for p in range(5)]
    assert result.stdout == f"{sum(r + t + p + 1 for r, t, p in cases)}\n"
    assert warnings(result) == []
    archive = user.archive()
    user.check_tallies(archive)
    assert sorted((m.sender, m.receiver, m.tag, m.size) for m in archive.messages()) == sorted(
        (r, (r + 1) % 4, 5 * t + p, 8 * (1 + r + 10 * t + 100 * p)) for r, t, p in cases
    )
    assert len(archive.all("ThreadWait")) == 12
    assert [name for name, value in archive.properties.items() if not value] == [
        "OTF2::PTHREAD_LOCATION_REUSED"
    ]
    report = user.report()
    assert report["complete"] and report["warnings"] == []
    assert [(p["rank"], p["thread"]) for p in report["locations"]] == sorted(archive.locations)
    assert files_of(only(user.runs())) == [
        "profile.unitrace",
        "traces",
        "traces.def",
        "traces.otf2",
        "unitrace.run",
    ]


@pytest.mark.parametrize(
    "scenario, messages",
    [
        ("blocking", 2 * 8),
        ("derived_types", 2),
        ("no_peer", 3),
        ("completions", 2 * 8 * 2 * (3 + 200)),
        ("moved_requests", 2 * 200),
        ("persistent", 2 * 6),
        ("cancelled_and_freed", 2),
        ("freed_when_complete", 2),
        ("error_handler_jumps", 2),
        ("probes", 4),
        ("errors", 2),
        ("cleanup_in_finalize", 2),
    ],
)
def test_point_to_point(user, program, scenario, messages):
    user.run(*mpirun(2), program("messages.c"), scenario, THROTTLE="off")

    archive = user.archive()
    user.check_tallies(archive)
    assert len(archive.messages()) == messages
    assert len(archive.all("MpiRequestCancelled")) == 2 * (scenario == "cancelled_and_freed")
    assert archive.properties[MESSAGES_COMPLETE]


def test_a_persistent_send_starts_when_its_call_is_entered(user, program):
    user.run(*mpirun(2), program("messages.c"), "persistent")

    events = user.archive().all("Enter", "MpiIsend")
    sends = [(one, next) for one, next in zip(events, events[1:]) if next.kind == "MpiIsend"]
    assert len(sends) == 12 and all(entry.time == send.time for entry, send in sends)


def test_requests_that_are_open_at_finalize_are_closed_and_named(user, program):
    user.run(*mpirun(2), program("messages.c"), "open_at_finalize")

    archive = user.archive()
    user.check_tallies(archive)
    assert len(archive.messages()) == 2 and not archive.properties[MESSAGES_COMPLETE]
    assert "still open at MPI_Finalize" in user.report()["warnings"][0]


def test_empty_polls_keep_exact_counts_but_cannot_fill_the_disk(user, program):
    user.run(*mpirun(2), program("messages.c"), "polling", env=NO_YIELD)

    archive = user.archive()
    user.check_tallies(archive, throttled=["MPI_Test", "MPI_Iprobe", "MPI_Comm_rank"])
    assert len(archive.messages()) == 2
    assert archive.visits_of("MPI_Test") + archive.visits_of("MPI_Iprobe") < 60_000
    assert archive.properties[MESSAGES_COMPLETE]
    report = user.report()
    assert by_path(user.report("--flat"))["MPI_Test"]["throttled"] is True
    assert "MPI_Test" in only(report["warnings"])


def test_a_pause_loses_no_request_and_no_communicator(user, program):
    user.run(*mpirun(2), program("messages.c"), "pausing")

    archive = user.archive()
    user.check_tallies(archive)
    assert sorted(message.size for message in archive.messages()) == [4, 4, 8, 8]
    assert not archive.properties[MESSAGES_COMPLETE]
    assert "paused" in only(user.report()["warnings"])


@pytest.mark.parametrize("form", [[], ["nonblocking"]], ids=["blocking", "nonblocking"])
@pytest.mark.parametrize("scenario", ["apart", "in_place", "between_groups"])
def test_collectives(user, program, scenario, form):
    user.run(*mpirun(4), program("collectives.c"), scenario, *form)

    archive = user.archive()
    user.check_tallies(archive)
    ends = archive.all("MpiCollectiveEnd", "NonBlockingCollectiveComplete")
    roots = sorted(end.fields[2] for end in ends if "BCAST" in str(end.fields[0]))
    this_group, myself = 2**32 - 3, 2**32 - 2
    assert roots == ([1, this_group, this_group, myself] if "groups" in scenario else [2] * 4)


def test_every_way_to_make_a_communicator(user, program):
    user.run(*mpirun(4), program("communicators.c"))

    archive = user.archive()
    comms, world = archive.comms, (0, 1, 2, 3)
    found = Counter(
        (comm.name, *comm.groups, comms[comm.parent].name if comm.parent in comms else None)
        for comm in comms.values()
    )
    from_world = [("dup", world)] * 3 + [
        *(
            (name, world)
            for name in "dup_with_info idup split_type cart dist_graph adjacent".split()
        ),
        ("split", (2, 0)),
        ("split", (3, 1)),
        ("all but 0", (1, 2, 3)),
        ("alone", ()),
        ("create", (3, 0)),
        ("create_group", (2, 1)),
        ("graph", (0, 1)),
        ("half", (0, 1)),
        ("half", (2, 3)),
    ]
    assert found == Counter(
        [(*comm, "MPI_COMM_WORLD") for comm in from_world]
        + [
            ("MPI_COMM_WORLD", world, None),
            ("MPI_COMM_SELF", (), None),
            ("dup of odd", (3, 1), "split"),
            ("cart_sub", (0, 1), "cart"),
            ("cart_sub", (2, 3), "cart"),
            ("inter", (0, 1), (2, 3), None),
            ("merged", (2, 3, 0, 1), "inter"),
        ]
    )
    assert all(message.tag == message.sender for message in archive.messages())

    def handles(kind):
        return Counter((event.rank, event.fields[0]) for event in archive.all(kind))

    assert handles("CommCreate") == handles("CommDestroy")
    assert handles("CommCreate") == Counter(
        (rank, id) for id, comm in comms.items() for g in comm.groups for rank in g or world
    )


def test_regions_before_init_and_after_finalize_are_kept(user, program):
    result = user.run(*mpirun(2), program("odd_jobs.c"), "around_mpi")

    paths = by_path(user.report())
    assert warnings(result) == []
    assert paths["main/before"]["visits"] == paths["main/after"]["visits"] == 2
    assert user.archive().visits_of("main") == 2


def test_the_slowest_rank_is_named(user, program):
    result = user.run(*mpirun(4), program("odd_jobs.c"), "slow_rank")

    paths = by_path(user.report())
    work = paths["work"]["per_rank"]
    assert work["slowest_rank"] == 2 and work["max_s"] >= 0.4 and work["min_s"] >= 0.001
    assert work["mean_s"] == pytest.approx(paths["work"]["inclusive_s"] / 4)
    assert work["max_s"] == by_path(user.report("--rank", "2"))["work"]["inclusive_s"]
    assert paths["only on 1"]["per_rank"]["min_s"] == 0
    run = only(user.runs()).name
    start, ran, most, trace, next_step = said(result)
    assert start == f"results go to {run}"
    assert "on 4 ranks" in ran and "% on rank 2 to" in ran
    assert most.startswith("most time: ") and "% MPI_Finalize" in most
    assert (trace, next_step) == (f"trace: {run}/traces.otf2", f"next: unitrace report {run}")


def test_misuse_on_several_ranks_gives_one_warning(user, program):
    result = user.run(*mpirun(4), program("odd_jobs.c"), "misuse_on_some")

    assert "'never begun'" in only(warnings(result))
    assert user.report()["warnings"] == warnings(result)


@pytest.mark.parametrize("ranks", [1, 3, 7])
def test_any_number_of_ranks(user, program, ranks):
    user.run(*mpirun(ranks), program("ring.c"))

    assert len(user.archive().messages()) == ranks
    assert visits(user.report())["MPI_Reduce"] == ranks


def test_an_mpi_program_that_never_starts_mpi_still_gets_its_results(user, program):
    user.run(program("odd_jobs.c"), "no_init")

    assert user.archive().visits_of("usage") == 1


@pytest.mark.parametrize("scenario", ["no_finalize", "one_rank_exits"])
def test_a_job_without_finalize_says_where_its_events_are(user, program, scenario):
    result = user.run(*mpirun(3), program("odd_jobs.c"), scenario, status=None)

    assert "without MPI_Finalize" in only(warnings(result))
    assert (only(user.runs()) / "spool" / "0.state").exists()


def test_an_exec_before_init_leaves_nothing_behind(user, program):
    user.run(*mpirun(2), program("odd_jobs.c"), "starts_again")

    assert list(user.directory.iterdir()) == [only(user.runs())]
