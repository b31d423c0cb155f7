"""What a report says of its own cost, and what an event takes in the archive."""

import csv
import functools
import struct

import pytest
from harness import ROOT, only
from spool_files import COSTS_TAG, LOCATION_TAG, body_of

TIMED, COUNTED = 10 + 10 + 1000 + 10_000, 990_000


@pytest.fixture
def costs(program):
    return program(
        "costs.c", "-finstrument-functions", "-finstrument-functions-exclude-file-list=.h"
    )


@pytest.fixture
def run_undisturbed(user, costs, other_clock):
    """With a real clock, a throttled call that loses its processor is slow, and so it is timed."""
    preloaded = ["env", f"LD_PRELOAD={other_clock('stepping_clock.c')}"]
    return functools.partial(user.run, *preloaded, costs, CLOCK="monotonic")


def plant_costs(user, run, timed_ns, inner_ns, counted_ns, writing_ns):
    """Runs with nanoseconds as ticks, and replaces what the process has measured for a visit."""
    run(FINALIZE="later", OUTPUT="run", SAMPLE="off")  # whose cost would be measured
    (user.directory / "run/profile.unitrace").unlink()
    state = only(user.directory.glob("run/spool/*.state"))
    data = bytearray(state.read_bytes())
    of_region_counting_and_function = (timed_ns, inner_ns, counted_ns, 0, timed_ns, inner_ns)
    per_thousand = (1000 * ns for ns in of_region_counting_and_function)
    struct.pack_into("6Q", data, body_of(data, COSTS_TAG), *per_thousand)
    writing_at = body_of(data, LOCATION_TAG) + 24
    assert struct.unpack_from("Q", data, writing_at)[0] > 0  # one window has filled
    struct.pack_into("Q", data, writing_at, writing_ns * TIMED)
    state.write_bytes(data)
    user.run("unitrace", "recover", "run")


def overheads(report):
    return {path["name"]: round(1e9 * path["overhead_s"]) for path in report["paths"]}


@pytest.mark.parametrize("mode, sample", [("profile", ""), ("trace", ""), ("trace", "off")])
def test_a_run_states_its_cost(user, costs, mode, sample):
    user.run(costs, MODE=mode, SAMPLE=sample)

    report = user.report()
    overhead = report["overhead"]
    timed, counted = overhead["timed"], overhead["counted"]
    assert timed["events"] + counted["events"] == 2 * (TIMED + COUNTED)
    assert timed["each_s"] > 0 and counted["each_s"] > 0
    assert overhead["stacks_s"] == 0 or sample != "off"
    assert overhead["total_s"] == pytest.approx(
        sum(kind["events"] * kind["each_s"] for kind in (timed, counted)) + overhead["stacks_s"]
    )
    assert overhead["largest"]["total_s"] == overhead["total_s"]


@pytest.mark.parametrize("mode", ["profile", "trace"])
def test_timed_and_counted_events_are_told_apart(user, run_undisturbed, mode):
    run_undisturbed(MODE=mode)

    overhead = user.report()["overhead"]
    assert (overhead["timed"]["events"], overhead["counted"]["events"]) == (2 * TIMED, 2 * COUNTED)


def test_only_what_read_the_clock_counts_as_timed(user, costs):
    user.run(costs, "many paths")

    overhead, tiny = user.report()["overhead"], user.archive().visits_of("tiny")
    assert overhead["timed"]["events"] == 2 * (20 + 20 + tiny + 30_000)
    assert overhead["counted"]["events"] == 2 * (20 * 20_000 - tiny) > 0


def test_each_path_has_its_part(user, run_undisturbed):
    plant_costs(user, run_undisturbed, timed_ns=3, inner_ns=1, counted_ns=1, writing_ns=2)
    # So a visit costs 5 ns, of which 2 lie inside it.

    report = user.report()
    total = 5 * TIMED + COUNTED
    assert overheads(report) == {
        "costs": total,
        "step": 20 + 5 * (10 + 1000),
        "work": 20,
        "empty": 2000,
        "tiny": 20_000,
    }
    assert overheads(user.report("--flat")) == {
        "costs": 3 * (10 + 10_000) + COUNTED,
        "step": 20 + 3 * (10 + 1000),
        "work": 20,
        "empty": 2000,
        "tiny": 20_000,
    }
    assert not any("mostly_overhead" in path for path in report["paths"])
    assert report["overhead"]["largest"]["share"] == pytest.approx(total / 1e9 / report["wall_s"])
    text = " ".join(user.run("unitrace", "report").stdout.split())
    assert (
        f"{2 * TIMED} timed events at 2.5 ns each; {2 * COUNTED} counted events at 0.5 ns" in text
    )
    assert "~" not in text


def test_paths_that_are_mostly_ours_are_marked(user, run_undisturbed):
    plant_costs(user, run_undisturbed, timed_ns=10**9, inner_ns=1, counted_ns=0, writing_ns=0)

    paths = user.report()["paths"]
    assert {path["name"] for path in paths if path.get("mostly_overhead")} == {"costs", "step"}
    assert all(path["overhead_s"] <= path["inclusive_s"] for path in paths)
    text = user.run("unitrace", "report").stdout
    assert [line.split()[0] for line in text.splitlines() if " ~ " in line] == ["costs", "step"]
    assert "~: mostly the time of measuring it" in text
    rows = csv.DictReader(user.run("unitrace", "report", "--format=csv").stdout.splitlines())
    assert [row["name"] for row in rows if row["mostly_overhead"] == "1"] == ["costs", "step"]


def test_a_profile_without_costs_claims_none(user):
    (user.directory / "run").mkdir()
    stored = (ROOT / "tests/stored/profile-1.unitrace").read_bytes()
    (user.directory / "run/profile.unitrace").write_bytes(stored)

    report = user.report("run")
    assert report["overhead"] is None
    assert {path["overhead_s"] for path in report["paths"]} == {None}
    assert "Overhead" not in user.run("unitrace", "report", "run").stdout


def test_the_busiest_regions_have_the_shortest_numbers(user, run_undisturbed):
    run_undisturbed(OUTPUT="run")

    lines = user.run("otf2-print", "-G", "run/traces.otf2").stdout.splitlines()
    regions = [line.split('"') for line in lines if line.startswith("REGION ")]
    assert [int(region[0].split()[1]) for region in regions] == list(range(len(regions)))
    assert [region[1] for region in regions[:4]] == ["tiny", "empty", "step", "work"]
    assert sum(user.archive().visits.values()) == TIMED
