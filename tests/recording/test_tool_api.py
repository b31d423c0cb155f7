"""Paths, the program's own metrics, intervals, phases, messages, totals and snapshots."""

import csv
import io
import re

import pytest
from harness import PROGRAMS, by_path, line_of, mpirun, only, recorded, tree, warnings
from incidental import own_time


@pytest.fixture
def tools(program):
    return program("tools.c")


def values(report, metric):
    found = {name: path["metrics"][metric] for name, path in by_path(report).items()}
    return {name: (v["inclusive"], v["exclusive"]) for name, v in found.items() if v["inclusive"]}


def test_metrics_are_columns_of_the_report(user, tools):
    assert warnings(user.run(tools, "metrics")) == []

    report = user.report()
    assert values(report, "moved") == {
        "tools": (1341.5, 0),
        "load": (1001, 1001),
        "step": (340.5, 300),
        "step/load": (40.5, 40.5),
    }
    assert values(user.report("--flat"), "moved")["load"] == (1041.5, 1041.5)
    assert {"name": "moved", "unit": "bytes", "source": "program"} in report["metrics"]
    text = user.run("unitrace", "report").stdout
    assert "moved (bytes)" in text and re.search(r"^  step +340 +300 +-2 +-2$", text, re.M)
    rows = csv.DictReader(io.StringIO(user.run("unitrace", "report", "--format=csv").stdout))
    step = only(row for row in rows if row["name"] == "step")
    assert (step["moved inclusive"], step["'=debt exclusive"]) == ("340.5", "-2")
    user.archive()


def test_misuse_gets_warnings_and_harms_nothing(user, tools):
    causes = ["did not come from", "not finite", "more than 64", "not open", "interval_begin got"]

    assert all(map(str.__contains__, warnings(user.run(tools, "misuse")), causes))
    report = user.report()
    assert len(report["warnings"]) == len(causes) and tree(report) == {"once": 1}
    assert sum(v["inclusive"] for v in report["paths"][0]["metrics"].values()) == 64


@pytest.mark.threads
def test_intervals_and_phases_need_not_nest(user, tools):
    assert warnings(user.run(tools, "intervals")) == []

    report, archive = user.report(), user.archive()
    paths = by_path(report)
    roots = {name: report["paths"][paths[name]["parent"]]["name"] for name in ("fetch", "setup")}
    assert roots == {"fetch": "(intervals)", "setup": "(phases)"}
    assert paths["store"]["inclusive_s"] >= 0.02 and paths["setup"]["inclusive_s"] >= 0.01
    assert (paths["crowd"]["visits"], archive.visits_of("crowd")) == (100, 64)
    assert paths["crowd"]["inclusive_s"] >= 0.1 and paths["unfinished"]["visits"] == 1
    assert "more than 64 intervals" in only(report["warnings"])
    time = {(e.kind, e.region): e.time for e in archive.all("Enter", "Leave")}
    crossing = [("Enter", "fetch"), ("Enter", "store"), ("Leave", "fetch"), ("Leave", "store")]
    assert sorted(crossing, key=time.get) == crossing
    assert time["Leave", "setup"] == time["Enter", "solve"]
    assert [place["kind"] for place in report["locations"][:3]] == ["thread", "thread", "intervals"]
    assert ": 2 threads" in user.run("unitrace", "report").stdout


def test_messages_in_a_program_without_mpi(user, tools):
    assert warnings(user.run(tools, "messages")) == []

    report = user.report()
    sends = [path for path in report["paths"] if path["name"] == "unitrace_message_send"]
    assert {path["bytes_sent"] for path in sends} == {100, 11}
    assert line_of("tools.c", "send(0, 7, 100)") in [path["site"]["line"] for path in sends]
    assert by_path(report)["unitrace_message_receive"]["bytes_received"] == 100
    assert "in the profile only" in only(report["warnings"])
    assert only(user.archive().messages())[3:] == (7, 100)


def test_totals_agree_with_the_profile(user, tools):
    inclusive, exclusive = map(int, user.run(tools, "totals").stdout.split())

    outer, report = by_path(user.report("--flat"))["outer"], user.report()
    own = sum(own_time(report, path) for path in recorded(report) if path["name"] == "outer")
    assert inclusive / 1e9 == pytest.approx(outer["inclusive_s"], rel=1e-3)
    assert exclusive / 1e9 == pytest.approx(own, rel=1e-3)


def test_a_reset_forgets_samples_and_files(user, program):
    user.run(program("sampled_parts.c"), "reset", SAMPLE=1000)

    report = user.report()
    assert "first_part" not in {path["name"] for path in report["paths"]}
    assert sum(file["bytes_written"] for file in report["files"]) == len("second\n")


def test_snapshots_reset_nothing(user, tools):
    assert warnings(user.run(tools, "snapshots")) == []

    run = only(user.runs())
    early, late = (user.report(run / "snapshots" / name) for name in (".._early.0", "snapshot.0"))
    assert [values(r, "moved")["open"][0] for r in (early, late, user.report())] == [1, 3, 7]
    assert by_path(early)["open"]["inclusive_s"] >= 0.01 and not early["complete"]
    assert user.archive().visits_of("load") == 3


def test_all_of_it_from_fortran_on_two_ranks(user):
    user.run("mpifort", PROGRAMS / "tools.f90", *user.flags("--cflags", "--libs"))
    result = user.run(*mpirun(2), "./a.out", WRAP="mpi")

    assert "before MPI_Init" in only(warnings(result))
    report = user.report()
    assert values(report, "cells") == {"a.out": (26, 20), "step": (6, 6)}
    assert tree(report)["phase"] == tree(report)["interval"] == 2
    message = only(user.archive().messages())
    assert (message.sender, message.receiver, message.tag, message.size) == (0, 1, 4, 64)
    snapshot = user.report(only((only(user.runs()) / "snapshots").glob("mine.1")))
    assert tree(snapshot)["MPI_Barrier"] == 1 and snapshot["locations"][0]["rank"] == 1


@pytest.mark.parametrize("compiler", [["gcc", "-std=c99"], ["clang++", "-xc++", "-std=c++11"]])
def test_it_compiles_to_nothing(user, compiler):
    (user.directory / "off.c").write_text(
        """#include <unitrace.h>
        int main(void) {
            unitrace_totals totals;
            unitrace_path path = unitrace_path_parent(unitrace_path_current());
            unitrace_metric metric = unitrace_metric_define(unitrace_path_name(path), "s");
            unitrace_interval interval = unitrace_interval_begin(1);
            unitrace_interval_end(interval);
            unitrace_phase_switch(0);
            unitrace_metric_add(metric, 1);
            unitrace_metric_add_to(path, metric, 1);
            unitrace_message_send(0, 0, 1);
            unitrace_message_receive(0, 0, 1);
            unitrace_snapshot("a");
            unitrace_region_totals(1, &totals);
            return unitrace_path_totals(path, &totals) + (int)totals.visits;
        }"""
    )
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-DUNITRACE_DISABLE"]
    user.run(*compiler, *strict, *user.flags("--cflags"), "off.c")
    user.run("./a.out")
