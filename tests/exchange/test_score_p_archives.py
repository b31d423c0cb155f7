"""What Score-P's archives have beside MPI's calls: teams, metrics of all kinds, windows, files."""

import random
from collections import Counter

import pytest
from every_call import every_call
from harness import by_path, mpirun, named_paths, only, tree
from otf2.enums import LocationType, MetricMode, MetricOccurrence, MetricScope, Paradigm, Type
from otf2_files import Foreign
from perfetto_files import Perfetto
from tau_profiles import read_profile

OUTER, INNER = "!$omp parallel outer", "!$omp parallel inner"
BYTES = ("bytes_sent", "bytes_received", "bytes_read", "bytes_written")


def times_in_ms(report):
    return {
        name: (path["visits"], round(1000 * path["inclusive_s"]), round(1000 * path["exclusive_s"]))
        for name, path in named_paths(report)
    }


def without_profile(user):
    (user.directory / "run/profile.unitrace").unlink()
    return user.report("run/traces.otf2")


def test_workers_hang_under_the_path_that_has_forked_them(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        team = job.team(0, 1)
        # The worker begins before its master, once even in the tick of the fork.
        for caller, fork, start in ("read", 0, 5), ("solve", 200, 200), ("read", 400, 405):
            with job.inside(0, caller, fork, fork + 100):
                with job.member(0, team, OUTER, fork + 10, fork + 90, fork):
                    job.visit(0, "!$omp barrier", fork + 80, fork + 90)
            with job.member(1, team, OUTER, start, fork + 90):
                job.visit(1, "!$omp barrier", fork + 50, fork + 90)

    report = user.report("other")
    assert times_in_ms(report) == {
        "program": (1, 500 + 260, 200),
        "read": (2, 200 + 170, 40),
        f"read/{OUTER}": (4, 160 + 170, 230),
        f"read/{OUTER}/!$omp barrier": (4, 100, 100),
        "solve": (1, 100 + 90, 20),
        f"solve/{OUTER}": (2, 80 + 90, 120),
        f"solve/{OUTER}/!$omp barrier": (2, 50, 50),
        "(threads)": (1, 225, 225),
    }
    names = {path["id"]: name.split("/")[0] for name, path in named_paths(report)}
    assert {names[w["path"]]: w["seconds"] for w in report["waits"]} == {
        "read": 0.06,
        "solve": 0.03,
    }
    regions = report["openmp"]["regions"]
    assert [(names[r["path"]], r["forks"], r["members"]) for r in regions] == [
        ("read", 2, 4),
        ("solve", 1, 2),
    ]


def test_nested_teams_that_are_forked_at_once(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 3)
        outer, left, right = job.team(0, 3), job.team(0, 1), job.team(3, 2)
        for master, worker, team, name in (0, 1, left, "left"), (3, 2, right, "right"):
            with job.member(master, outer, OUTER, 0, 100, fork=None if master else 0):
                with job.inside(master, name, 0, 100), job.member(master, team, INNER, 9, 90, 0):
                    pass
            with job.member(worker, team, INNER, 0, 90):
                job.visit(worker, f"{name} work", 10, 20)

    assert tree(user.report("other")) == {
        OUTER: 2,
        **{f"{OUTER}/{name}": 1 for name in ("left", "right")},
        **{f"{OUTER}/{name}/{INNER}": 2 for name in ("left", "right")},
        **{f"{OUTER}/{name}/{INNER}/{name} work": 1 for name in ("left", "right")},
    }


def test_no_order_of_teams_records_loses_or_adds_time(user, seed):
    dice, lives = random.Random(seed), 3 * 0.3
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 2)
        teams = [job.team(0, 1), job.team(1, 2)]
        names = [OUTER, INNER, "!$omp barrier", "!$omp task", "pthread_barrier_wait", "work"]
        for writer in job.ranks:
            writer.enter(0, job.region("work"))
            for time in sorted(dice.choices(range(300), k=500)):
                region = job.region(dice.choice(names))
                name, *fields = dice.choice(
                    2 * [("enter", region), ("leave", region)]
                    + [("thread_fork", Paradigm.OPENMP, 2), ("thread_join", Paradigm.OPENMP)]
                    + [("thread_team_begin", dice.choice(teams))]
                )
                getattr(writer, name)(time, *fields)
            writer.enter(300, job.region("work"))

    report = user.report("other")
    assert sum(path["exclusive_s"] for path in report["paths"]) == pytest.approx(lives)
    assert report["analysed"] and sum(wait["seconds"] for wait in report["waits"]) <= lives


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_our_nested_teams_give_the_same_tree_without_the_profile(user, teams, compiler):
    user.run(teams(compiler), "nested", OUTPUT="run")

    def waits(report):
        names = {path["id"]: name for name, path in named_paths(report)}
        return {names[wait["path"]]: wait["seconds"] for wait in report["waits"]}

    ours, alone = user.report("run"), without_profile(user)
    assert tree(alone) == tree(ours) and waits(alone) == waits(ours) != {}


def test_the_bytes_of_windows_files_and_collectives(user):
    every_call().build(user, "c", *user.flags("--libs"))
    user.run(*mpirun(4), "./a.out", OUTPUT="run")

    def moved(report):
        total = Counter()
        for path in report["paths"]:
            total.update({(path["name"], key): path.get(key, 0) for key in BYTES})
        return +total

    ours = moved(user.report("run"))
    assert {name for name, _ in ours} > {"MPI_Put", "MPI_Get", "MPI_File_write", "MPI_Ibcast"}
    assert moved(without_profile(user)) == ours


@pytest.fixture
def sensors(user):
    """As Score-P's plug-ins write them: each is said to add up, and has a location of its own."""
    with Foreign(user.directory / "other", 1) as job:
        group = job.ranks[0]._location.group
        series = {"power": [120, 500, 130, 250], "energy": [7000, 7400, 7900], "cycles": [5, 6, 9]}
        for name, values in series.items():
            place = job.define.location(name, type=LocationType.METRIC, group=group)
            occurrence = "SYNCHRONOUS" if name == "cycles" else "ASYNCHRONOUS"
            kind = job.metric(name, getattr(MetricOccurrence, occurrence))
            metric = job.define.metric_instance(kind, place, MetricScope.LOCATION_GROUP, group)
            writer = job.archive.event_writer_from_location(place)
            for step, value in enumerate(values):
                writer.metric(100 * step, metric, value)
        job.metric("never recorded", MetricOccurrence.SYNCHRONOUS_STRICT)
        job.metric("nor this", MetricOccurrence.ASYNCHRONOUS, metric_mode=MetricMode.ABSOLUTE_POINT)
        job.add_threads(0, 1)
        job.visit(0, "main", 0, 200), job.visit(1, "kernel", 50, 150)


def test_metrics_of_a_process_or_host_are_counters(user, sensors):
    report, text = user.report("other"), user.run("unitrace", "report", "other").stdout

    assert {c["name"]: (c["count"], c["min"], c["max"]) for c in report["counters"]} == {
        "power": (4, 120, 500),
        "energy": (3, 7000, 7900),
        "energy, increase": (1, 900, 900),
        "cycles": (3, 5, 9),
        "cycles, increase": (1, 4, 4),
    }
    assert report["metrics"] == [] and text.count("call path") == 1
    assert "power (#): count 4, min 120, mean 250, max 500" in text
    assert [place["kind"] for place in report["locations"]] == 2 * ["thread"] + 3 * ["monitor"]


def test_a_sensor_is_not_turned_into_a_rate(user, sensors):
    user.run("unitrace", "export", "perfetto", "other", "-o", "trace")

    assert Perfetto(user.directory / "trace").counters["power", "#"] == [120, 500, 130, 250]


def test_a_counter_keeps_its_spread_in_tau_s_profile(user, sensors):
    user.run("unitrace", "export", "tau", "other", "-o", "out")

    event = read_profile(user.directory / "out/profile.0.0.0").events["power"]
    assert event == (4, 500, 120, 250, 120**2 + 500**2 + 130**2 + 250**2)


def test_a_flush_of_the_tracer_s_buffer_is_not_the_program_s_time(user):
    with Foreign(user.directory / "other", 1) as job:
        job.define.region("TRACE BUFFER FLUSH", paradigm=Paradigm.MEASUREMENT_SYSTEM)
        with job.inside(0, "main", 0, 900):
            job.ranks[0].buffer_flush(100, 400), job.visit(0, "first", 100, 410)
            job.visit(0, "second", 500, 510, lambda writer: writer.buffer_flush(510, 800))

    own = {row["name"]: row["exclusive_s"] for row in user.report("--flat", "other")["paths"]}
    assert (own["first"], own["second"], own["TRACE BUFFER FLUSH"]) == (0.01, 0.01, 0.59)


def metered(user, values, occurrence=MetricOccurrence.SYNCHRONOUS_STRICT, **member):
    """The report on main and one call inside it, with a reading before each event."""
    with Foreign(user.directory / "other", 1) as job:
        metric, writer = job.metric("used", occurrence, **member), job.ranks[0]
        events = ("enter", "main"), ("enter", "inner"), ("leave", "inner"), ("leave", "main")
        for time, ((event, name), value) in enumerate(zip(events, values)):
            writer.metric(time, metric, value)
            getattr(writer, event)(time, job.region(name))
    return user.report("other")


@pytest.mark.parametrize(
    "member, values",
    [({"exponent": -3}, [0, 125, 375, 500]), ({"value_type": Type.DOUBLE}, [0, 0.125, 0.375, 0.5])],
)
def test_a_thread_s_total_keeps_its_fractions(user, member, values):
    paths = by_path(metered(user, values, **member))

    assert paths["main"]["metrics"]["used"] == {"inclusive": 0.5, "exclusive": 0.25}


def test_a_total_that_is_read_at_any_time_is_not_charged_to_a_path(user):
    report = metered(user, [10, 20, 30, 70], MetricOccurrence.ASYNCHRONOUS)

    assert report["metrics"] == [] and report["counters"][1]["sum"] == 60


def test_a_thread_s_total_that_falls_is_named(user):
    warning = only(metered(user, [10, 20, 5, 7])["warnings"])

    assert warning.endswith("running totals that fall, which call paths do not count: 1")
