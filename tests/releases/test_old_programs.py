"""Programs and job scripts that were made for the second release work with today's."""

import json
import platform

import pytest
from harness import ROOT, only, said, visits, warnings
from stored_release import build, counts, flags, symbols

RELEASE = ROOT / "tests/stored/release-2"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
# The values that the release's manual gives for each setting.
SETTINGS = {
    "MODE": ["trace", "profile", "off"],
    "OUTPUT": ["run-%j-100%%"],
    "METRICS": ["none", "PAPI_TOT_INS,PAPI_TOT_CYC"],
    "FILTER": ["none", "rules"],
    "THROTTLE": ["on", "off"],
    "MAX_SIZE": ["4G", "64K", "off"],
    "CALLERS": ["site", "none", "all"],
    "MONITOR": ["off", "0.001", "250ms"],
    "SAMPLE": ["off", "on", "10000", "1 kHz"],
    "WRAP": ["mpi,pthread,openmp", "io", "none"],
    "CLOCK": ["auto", "tsc", "monotonic"],
    "SPOOL": ["node"],
    "CHECKPOINT": ["auto", "off", "5"],
    "FINALIZE": ["now", "later"],
    "HANG": ["off", "30", "10min"],
    "MIXED": ["auto", "on", "off"],
    "QUIET": ["0", "1"],
}
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it was stored on x86-64")


def unpack_sources(user):
    user.run("tar", "--no-same-owner", "-xf", RELEASE / "sources.tar.xz")


@on_x86_64
@pytest.mark.parametrize("library", INTERFACE["symbols"])
def test_every_symbol_is_still_exported(user, library):
    assert set(INTERFACE["symbols"][library]) - set(symbols(user, library)) == set()


@pytest.mark.parametrize("name", INTERFACE["counts"])
def test_a_program_with_the_old_headers_has_the_old_counts(user, name):
    unpack_sources(user)

    assert counts(user, name) == INTERFACE["counts"][name]
    user.archive("counted")


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_command_still_has_its_flags(user, command):
    assert set(INTERFACE["flags"][command]) - set(flags(user, command)) == set()


@pytest.fixture(scope="module")
def old_program(new_user):
    builder = new_user()
    unpack_sources(builder)
    path, *arguments = build(builder, "api")
    return [builder.directory / path, *arguments]


def flag_of(setting):
    return f"--{setting.lower().replace('_', '-')}"


def test_no_setting_is_missing_from_the_table():
    assert set(INTERFACE["flags"]["run"]) == {*map(flag_of, SETTINGS), "-o", "-h", "--help"}


@on_x86_64
@pytest.mark.parametrize("way", ["variable", "flag"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_every_documented_value_is_accepted(new_user, old_program, stand_in, setting, way):
    for value in SETTINGS[setting]:
        user = new_user()
        (user.directory / "rules").write_text("exclude outer\n")
        if way == "flag":
            words = ["unitrace", "run", f"{flag_of(setting)}={value}", *old_program]
            result = user.run(*words, env=stand_in)
        else:
            result = user.run(*old_program, env=stand_in, **{setting: value})

        assert result.stdout == "done\n" and warnings(result) == []
        if (setting, value) == ("MODE", "off"):
            assert user.runs() == [] and said(result) == []
        else:
            counted = visits(user.report(only(user.runs())))
            assert (counted["loop"], counted["outer"]) == (6, 0 if value == "rules" else 3)
