"""PAPI's events on call paths: with the real PAPI, and with a stand-in for hardware counters."""

import csv
import io
import re

import pytest
from harness import by_path, each_with, only, said, warnings
from pytest import approx

FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"


@pytest.fixture
def faults(program):
    return program("faults.c", "-finstrument-functions", "-Wl,-z,now")


def counts(report, event=FAULTS):
    return {name: path["metrics"][event] for name, path in by_path(report).items()}


def test_page_faults_are_charged_to_their_own_paths(user, software_events, faults):
    result = user.run(faults, "callers", METRICS=f" perf::page-faults; {CLOCK},{FAULTS}")

    assert warnings(result) == []
    report, archive = user.report(), user.archive()
    counted = counts(report)
    assert counted["main/callers/few/touch"]["exclusive"] == approx(300, rel=0.02)
    assert counted["main/callers/many/touch"]["exclusive"] == approx(3000, rel=0.02)
    assert counted["main/callers/few"]["inclusive"] == approx(300, rel=0.02)
    assert counted["main/callers/few"]["exclusive"] <= 2
    assert counted["main/callers/idle"]["inclusive"] <= 5
    assert counts(user.report("--flat"))["touch"]["inclusive"] == approx(3300, rel=0.02)
    assert counts(report, CLOCK)["main/callers/many"]["inclusive"] > 0
    assert int(dict(map(str.split, result.stdout.splitlines()))[FAULTS]) == approx(3300, rel=0.02)

    events = [event for event in archive.events if event.kind in ("Metric", "Enter", "Leave")]
    pairs = list(zip(events[::2], events[1::2], strict=True))
    assert all(metric.kind == "Metric" and metric.time == step.time for metric, step in pairs)
    before, after = (metric.fields[FAULTS] for metric, step in pairs if step.region == "many")
    assert after - before == counted["main/callers/many"]["inclusive"]


def test_finding_the_plug_in_of_a_function_is_not_counted(user, software_events, program):
    """Each call goes to a new function, and to another object than the call before it."""
    numbers = range(300)
    (user.directory / "inner.c").write_text("".join(f"void inner{n}(void) {{}}" for n in numbers))
    (user.directory / "outer.c").write_text(
        "".join(f"void inner{n}(void); void outer{n}(void) {{ inner{n}(); }}" for n in numbers)
        + f"void start(int unused) {{ {''.join(f'outer{n}();' for n in numbers)} }}"
    )
    build = ["cc", "-finstrument-functions", "-shared", "-fPIC", "-o"]
    user.run(*build, "inner.so", "inner.c")
    user.run(*build, "outer.so", "outer.c", user.directory / "inner.so")
    user.run(program("plug_in_host.c"), "./outer.so", METRICS=FAULTS)

    assert counts(user.report())["start"]["inclusive"] < len(numbers) / 3


def test_each_thread_counts_for_itself_to_its_end(user, software_events, faults):
    assert warnings(user.run(faults, "threads", METRICS=FAULTS)) == []

    assert counts(user.report("--thread=1"))["ending/few"]["inclusive"] == approx(300, rel=0.02)
    assert counts(user.report("--thread=2"))["(threads)"]["inclusive"] == approx(1000, rel=0.02)
    assert counts(user.report("--thread=0"))["main"]["inclusive"] < 100
    user.archive()


def test_an_event_of_the_kernel_counts_where_that_is_permitted(user, software_events, faults):
    result = user.run(faults, "naps", METRICS="perf::CONTEXT-SWITCHES")

    if software_events.in_kernel:
        assert warnings(result) == []
        assert counts(user.report(), "perf::CONTEXT-SWITCHES")["main/naps"]["exclusive"] >= 50
    else:
        assert "not permitted" in only(warnings(result))


def test_what_a_rank_did_not_count_is_not_shown_as_zero(user, software_events, program):
    settings = [{"METRICS": f"nonsense,{FAULTS}"}, {"METRICS": CLOCK}]
    result = user.run(*each_with(settings, program("ring.c")))

    assert only(warnings(result)).startswith("nonsense is not counted: PAPI knows no such event")
    assert set(user.report("--rank=1")["paths"][0]["metrics"]) == {CLOCK}
    assert user.report()["paths"][0]["metrics"][FAULTS]["partial"]
    text = user.run("unitrace", "report", "--rank=1").stdout
    assert re.search(r"^ring +- +- +\S+ +\S+$", text, re.M) and "nonsense  " not in text
    table = user.run("unitrace", "report", "--rank=1", "--format=csv").stdout
    root = next(csv.DictReader(io.StringIO(table)))
    assert root[f"{FAULTS} inclusive"] == "" and int(root[f"{CLOCK} inclusive"]) > 0
    archive = user.archive()
    assert archive.series(FAULTS, 0) and archive.series(CLOCK, 1) and not archive.series(FAULTS, 1)


def test_a_program_that_uses_papi_itself(user, real_papi, program):
    result = user.run(program("own_papi.c", "-lpapi"), METRICS=FAULTS)

    assert warnings(result) == [] and int(result.stdout) == approx(1000, rel=0.05)
    counted = counts(user.report())
    assert counted["during"]["inclusive"] == approx(1000, rel=0.02)
    assert counted["after"]["inclusive"] == approx(500, rel=0.02)


def test_the_listed_counters_are_those_that_count(user, software_events, faults):
    listed = [line.split()[0] for line in user.run("unitrace", "counters").stdout.splitlines()]

    assert FAULTS in listed and CLOCK in listed
    result = user.run(faults, "naps", METRICS="PAPI_TOT_INS")
    assert (warnings(result) == []) == ("PAPI_TOT_INS" in listed)


def test_hardware_events_and_what_is_derived_from_them(user, faults, stand_in):
    names = "papi_tot_ins,PAPI_L3_TCM,PAPI_TOT_CYC,PAPI_L1_DCM,PAPI_L1_DCA,PAPI_FP_OPS"
    result = user.run(faults, "threads", METRICS=names, env=stand_in)

    assert warnings(result) == [
        "PAPI_L3_TCM is not counted: this machine cannot count it",
        "PAPI_FP_OPS is not counted: it conflicts with the events before it; "
        "count it in another run",
    ]
    few = by_path(user.report())["ending/few"]
    assert few["metrics"]["PAPI_TOT_INS"]["inclusive"] == approx(30 * 300, rel=0.02)
    assert {name: values["inclusive"] for name, values in few["derived"].items()} == {
        "instructions_per_cycle": 30 / 20,
        "l1_data_miss_ratio": 1 / 8,
    }
    staying = counts(user.report("--thread=2"), "PAPI_L1_DCM")["(threads)"]
    assert staying["inclusive"] == approx(1000, rel=0.02)
    text = user.run("unitrace", "report").stdout
    assert "instructions_per_cycle" in text and re.search(r"few .* 1\.5 .*0\.125", text)
    assert max(map(len, text.splitlines())) <= 80
    user.archive()


def test_flop_rates(user, faults, stand_in):
    user.run(faults, "callers", METRICS="PAPI_FP_OPS", MONITOR=0.01, env=stand_in)

    many = by_path(user.report())["main/callers/many"]
    rate = many["derived"]["flops_per_s"]["inclusive"]
    assert rate == approx(7 * 3000 / many["inclusive_s"], rel=0.02)
    assert max(user.archive().series("PAPI_FP_OPS rate")) > 0


def test_the_list_leaves_out_what_cannot_be_added(user, stand_in):
    result = user.run("unitrace", "counters", env=stand_in)

    assert len(result.stdout.split()) == 6 and "PAPI_L3_TCM" not in result.stdout
    assert only(said(result)) == "6 events count here; 1 more that PAPI names do not"


def test_hardware_counters_are_left_to_a_program_that_uses_papi(user, program, stand_in):
    command = [program("faults.c", "-Wl,--no-as-needed", "-lpapi"), "naps"]

    result = user.run(*command, METRICS="PAPI_TOT_INS", env=stand_in)
    assert "the program uses PAPI itself" in only(warnings(result))
