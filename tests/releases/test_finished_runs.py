"""A finished run of the second release gives what that release has made of it.

The exceptions are faults that have been fixed since, and each is named here.
"""

import csv
import gzip
import json
import re

import pytest
from cube_files import read_cube
from harness import ROOT, said
from perfetto_files import Perfetto
from pytest import approx
from stored_release import EXPORTS, OUTPUTS, export
from tau_profiles import read_profiles

BY_GAIN = ["thread_imbalance", "imbalance", "idle_threads"]
EXCESS = (
    "Load imbalance: rank 1 spends 544ms in step > compute > !$omp parallel @finished.c:20, and "
    "the others 184ms on average."
)
# The release estimated the critical path from instants, to within this time.
CRITICAL_ERROR_S = 0.001


@pytest.fixture
def outputs(user):
    """Unpacks the runs. Gives the directory with the release's reports and exports."""
    user.run("tar", "--no-same-owner", "-xf", ROOT / "tests/stored/release-2/runs.tar.xz")
    return user.directory / "outputs"


def known_part(new, old):
    """A later release may add keys, at any depth."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: known_part(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [known_part(*pair) for pair in zip(new, old)]
    return new


def correct_findings(findings):
    """Two faults of the release. It kept an imbalance apart from its wait in MPI if threads had
    waited longer, and it named one rank for the culprits of all ranks' threads. An imbalance now
    names its excess and costs the waiting that it causes, and findings are ordered by gain."""
    kinds = [finding["kind"] for finding in findings]
    if "imbalance" in kinds:
        imbalance, wait = findings[kinds.index("imbalance")], findings.pop(
            kinds.index("late_sender")
        )
        imbalance.update({key: wait[key] for key in ("path", "wait", "seconds")})
        imbalance["text"] = f"{EXCESS} {wait['text'].partition(' for rank 1,')[0]}."
    findings.sort(key=lambda finding: BY_GAIN.index(finding["kind"]))
    for finding in findings:
        finding["seconds"] = approx(finding["seconds"], abs=2e-9)
        if "threads of ranks" in finding["text"]:
            finding["text"] = finding["text"].replace("of rank 1,", "of the same rank,")


def correct_efficiency(efficiency):
    """The release left OpenMP out of the parallel efficiency. Its figure is now that of MPI."""
    efficiency["mpi"] = efficiency.pop("parallel")


def correct_waits(waits):
    """The release did not name the barrier of OpenMP that a late thread comes to."""
    for wait in waits:
        if wait["kind"] == "barrier" and wait["cause_before"] is None:
            wait["cause_before"] = {"path": wait["path"]}


def allow_for_estimates(old, new):
    for report in old, new:
        parts = report["critical_path"]
        parts[:] = [part for part in parts if part["seconds"] > CRITICAL_ERROR_S]
    for row, key in [
        *((part, "seconds") for part in old["critical_path"]),
        *((rank, "critical_s") for rank in old["balance"]),
    ]:
        row[key] = approx(row[key], abs=CRITICAL_ERROR_S)


def parsed(name, text):
    """The release's shares in findings had several bases, and none was that of the call tree."""
    text = re.sub(r"\d+% of all time", "a share of all time", text)
    return json.loads(text) if name.endswith(".json") else [*csv.DictReader(text.splitlines())]


@pytest.mark.parametrize("name", OUTPUTS)
def test_every_key_keeps_its_value(user, outputs, name):
    result = user.run("unitrace", *OUTPUTS[name])

    old, new = parsed(name, (outputs / name).read_text()), parsed(name, result.stdout)
    if "findings" in old:
        correct_findings(old["findings"])
        if old.get("efficiency"):
            correct_efficiency(old["efficiency"])
            correct_waits(old["waits"])
            allow_for_estimates(old, new)
    assert known_part(new, old) == old and said(result) == []


def test_the_stored_report_has_something_under_every_key(outputs):
    report = json.loads((outputs / "report.json").read_text())

    assert {key for key, value in report.items() if not value} == {"clock_error_s", "warnings"}


def slices_and_flows(file):
    """The release mixed the ranks' events. Perfetto needs no order among tracks."""
    trace = Perfetto(file)
    counters = {name: sorted(values) for name, values in trace.counters.items()}
    return sorted(trace.slices), sorted(trace.flows), counters


def cube_without_roles(file):
    """The release had words for the roles of regions that Cube does not know."""
    cube = read_cube(file)
    return cube._replace(nodes=[node._replace(role=None) for node in cube.nodes])


def tau_profiles(folder):
    """The release gave a worker one call of each region above its team, which it never made."""
    metrics = {metric.name: read_profiles(metric) for metric in folder.iterdir()}
    for profile in (one for profiles in metrics.values() for one in profiles.values()):
        for name, timer in profile.timers.items():
            is_worker = profile.metadata["unitrace location"].endswith("thread 1")
            if is_worker and name.endswith(("step", "compute")):
                profile.timers[name] = timer._replace(calls=None)
    return metrics


READERS = {
    "folded": lambda file: file.read_text(),
    "pprof": lambda file: gzip.decompress(file.read_bytes()),
    "cubex": cube_without_roles,
    "tau": tau_profiles,
    "perfetto": slices_and_flows,
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_export_is_the_same(user, outputs, kind):
    export(user, kind, kind)

    assert READERS[kind](user.directory / kind) == READERS[kind](outputs / kind)


def test_the_archive_and_the_other_commands(user, outputs):
    def unitrace(line):
        return user.run("unitrace", *line.split())

    assert user.archive("run").visits_of("step") == 6
    assert "MPI_Sendrecv_replace" in unitrace("report run").stdout
    assert "has finished" in unitrace("status --job 77 --watch=0.05").stdout
    assert "nothing to recover" in unitrace("recover --job 77").stderr
    assert "+0%" in unitrace("diff --fail-above 0 run run").stdout
    unitrace("report run --from 0.1 --to 10 --format html --output page")
    assert "MPI_Sendrecv_replace" in (user.directory / "page").read_text()
