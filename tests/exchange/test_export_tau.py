"""unitrace export tau: the files that TAU's pprof and ParaProf read."""

import random
import struct

import pytest
from harness import ROOT, by_path, each_with, mpirun, only, said, warnings
from profile_files import body_of, rewrite, sections_of, with_header
from pytest import approx
from tau_profiles import read_profile, read_profiles

EXPORT = ("unitrace", "export", "tau")
APPLICATION = ".TAU application"
JOB, PROCESS, TOTALS, WARNING, END = 1, 5, 8, 9, 10


@pytest.fixture
def play(user, program):
    """The program makes up its times, and the tests know every row, so there are no samples."""

    def played(*arguments, **settings):
        user.run(program("exported.c"), *arguments, SAMPLE="off", **settings)
        return only(user.runs()) / "profile.unitrace"

    return played


def export(user, *arguments, output="out"):
    user.run(*EXPORT, *arguments, "-o", output)
    return read_profiles(user.directory / output)


def export_one(user, *arguments, **options):
    return only(export(user, *arguments, **options).values())


def row(calls, subrs, excl, incl, group="TAU_USER"):
    """Times pass through the clock's ticks, which costs some nanoseconds."""
    return calls, subrs, approx(excl, rel=1e-3, abs=0.02), approx(incl, rel=1e-3, abs=0.02), group


def paths_of(profile):
    return {name: timer for name, timer in profile.timers.items() if "=>" in name}


def test_flat_rows_merge_equal_names_and_count_recursion_once(user, play):
    play("tree")
    profile = export_one(user)

    root = profile.timers.pop(APPLICATION)
    assert profile.timers == {
        "solve": row(2 + 8, 4 + 3 + 16, 1000 + 1500, 9000),
        "step": row(4 + 16 + 5, 8 + 32 + 7, 3000 + 1999.5 + 500, 7000 + 600),
        "io": row(32 + 3 + 7, 0, 1600.5, 1600.5, "TAU_IO | TAU_USER"),
    }
    assert (root.calls, root.subrs, root.group) == (1, 2 + 5, "TAU_UTILITY")
    assert root.incl == approx(root.excl + sum(timer.excl for timer in profile.timers.values()))
    assert root.incl == approx(user.report()["paths"][0]["inclusive_s"] * 1e6)
    assert (profile.metric, profile.metadata["Metric Name"], profile.events) == ("TIME", "TIME", {})


def test_paths_with_the_same_tail_add_up(user, play):
    play("tree")
    profile, flat = export_one(user, "--callpath-depth=2"), export_one(user, output="flat")

    own, io = "TAU_CALLPATH|TAU_USER", "TAU_CALLPATH|TAU_IO"
    assert paths_of(profile) == {
        f"{APPLICATION} => solve": row(2, 7, 1000, 9000, own),
        f"{APPLICATION} => step": row(5, 7, 500, 600, own),
        "solve => step": row(4 + 16, 8 + 32, 3000 + 1999.5, 7000, own),
        "step => solve": row(8, 16, 1500, 4000, own),
        "solve => io": row(3, 0, 1000, 1000, io),
        "step => io": row(32 + 7, 0, 600.5, 600.5, io),
    }
    assert profile.timers == flat.timers | paths_of(profile)


@pytest.mark.parametrize(
    "stored, flags, frames",
    [
        ("3", [], 3),
        ("3", ["--callpath-depth=100"], 6),
        ("3", ["--callpath-depth=0"], 1),
        ("x", [], 1),
    ],
)
def test_the_depth_comes_from_the_flag_or_else_the_run(user, play, stored, flags, frames):
    play("tree", f"TAU call path depth={stored}")

    assert max(len(name.split(" => ")) for name in export_one(user, *flags).timers) == frames


def test_threads_come_first_and_the_monitor_s_samples_go_to_the_first(user, play):
    play("threads", MONITOR=0.01)
    profiles = export(user)

    assert list(profiles) == [(0, 0, thread) for thread in range(5)]
    main, idle, worker, *lanes = profiles.values()
    assert main.timers["pthread_create"].calls == 2
    assert main.timers["pthread_create"].group == "TAU_DEFAULT"
    assert main.events["resident memory"].min > 0
    assert list(idle.timers) == [APPLICATION] and idle.events == {}
    assert (worker.timers[APPLICATION].subrs, worker.timers["work"].calls) == (7, 7)
    assert worker.events == {"items": (8, 8, 1, 4.5, sum(i * i for i in range(1, 9)))}
    assert [(lane.metadata["unitrace location"], list(lane.timers)) for lane in lanes] == [
        ("rank 0, intervals 3", [APPLICATION, "transfer"]),
        ("rank 0, phases 4", [APPLICATION, "setup"]),
    ]


def test_ranks_that_recorded_nothing_leave_no_gap(user, program):
    user.run(*each_with([{}, {"MODE": "off"}, {}, {"MODE": "off"}], program("exported_ranks.c")))
    profiles = export(user)

    assert list(profiles) == [(rank, 0, 0) for rank in range(4)]
    assert profiles[1, 0, 0].timers == profiles[3, 0, 0].timers == {}
    for rank in (0, 2):
        timers = profiles[rank, 0, 0].timers
        assert timers["work"].calls == rank + 1
        assert (timers["MPI_Barrier"].calls, timers["MPI_Barrier"].group) == (3, "MPI")


@pytest.mark.parametrize(
    "chosen, places",
    [
        ("1 0.1 0.0", [(1, 0), (0, 1), (0, 0)]),
        ("0.0 0.0 1.0", None),
        ("0.0 1.0 3.0", None),
        ("0.0 1.1 1.2", None),
        ("-1 0 1", None),
    ],
)
def test_the_run_s_nodes_and_contexts_hold_if_pprof_can_walk_them(user, program, chosen, places):
    user.run(*mpirun(3), program("exported_ranks.c"), *chosen.split())
    result = user.run(*EXPORT, "-o", "out")

    profiles = read_profiles(user.directory / "out")
    assert {place[:2]: profile.timers["work"].calls for place, profile in profiles.items()} == {
        place: rank + 1 for rank, place in enumerate(places or [(0, 0), (1, 0), (2, 0)])
    }
    assert ["numbered by rank" in line for line in warnings(result)] == ([] if places else [True])


def test_an_imported_run_keeps_tau_s_own_root(user, play):
    play("with_own_root", "Imported from=TAU")

    assert export_one(user, "--callpath-depth=9").timers == {
        APPLICATION: row(1, 1, 10, 50, "TAU_UTILITY"),
        "main": row(1, 0, 40, 40),
        f"{APPLICATION} => main": row(1, 0, 40, 40, "TAU_CALLPATH|TAU_USER"),
    }


def test_a_run_imported_from_an_old_tau_gets_no_root(user, play):
    play("tree", "Imported from=TAU")
    timers = export_one(user, "--callpath-depth=2").timers

    assert not any(APPLICATION in name for name in timers)
    assert (len(timers), timers["solve"]) == (3 + 4, row(10, 23, 2500, 9000))


def test_counters_become_user_events(user, play):
    play("events")

    assert export_one(user).events == {
        "size": (10, 100, 10, 55, 38500),
        "balance": (3, 2, -1.5, 0.25, 1.5**2 + 0.25**2 + 2**2),
        "huge": (1, 1e200, 1e200, 1e200, 1e308),
        "size : solve => step": (1, 3, 3, 3, 9),
        "say 'a= >b'": (1, 1, 1, 1, 1),
    }


def test_without_stored_squares_a_lower_bound_is_given_and_named(user, play):
    file = play("events")
    rewrite(file, [(tag, data[:-8] if tag == TOTALS else data) for tag, data in sections_of(file)])
    profile = export_one(user)

    assert profile.events["balance"].sumsqr == 1.5**2 + 0.25**2 + 2**2
    assert 10 * 55**2 < profile.events["size"].sumsqr < 38500
    assert profile.metadata["unitrace sums of squares"] == "lower bounds"


def test_a_stored_profile_of_format_1_exports(user):
    profiles = export(user, ROOT / "tests/stored/profile-1.unitrace")

    assert {place: profile.timers["solve"].calls for place, profile in profiles.items()} == {
        (rank, 0, thread): rank + thread + 3 for rank in range(2) for thread in range(4)
    }


def test_odd_and_long_names_do_not_mislead_the_readers(user, play):
    play("names")
    profile = export_one(user, "--callpath-depth=100")

    flat = {name: timer for name, timer in profile.timers.items() if "=>" not in name}
    assert {name: timer.calls for name, timer in flat.items() if len(name) < 100} == {
        APPLICATION: 1,
        "say 'hi' 1 2 GROUP='x'": 1,
        "two lines": 2,
        "a = > b": 1,
        "(unnamed)": 2,
        "\\xff é": 1,
        "grouped": 1,
    }
    assert flat["grouped"].group == "my 'own' group"
    long = [name for name in flat if name.startswith("é" * 8000)]
    assert sorted(round(flat[name].incl) for name in long) == list(range(1, 9))
    assert profile.timers[" => ".join(long[-3:])].calls == 1
    assert only(profile.events).startswith("\\xff" * 15000)


def test_metadata_are_well_formed_and_fit_their_line(user, play):
    play("metadata")
    metadata = export_one(user).metadata

    assert metadata['<a & "b">'] == "x < y && ]]> 'é'\n\tnext\r"
    assert metadata["controls"] == "\\x01\\x1b \ufffd \\xff"
    assert (metadata["Metric Name"], metadata["Metric Name (user)"]) == ("TIME", "mine")
    long = [value for key, value in metadata.items() if key.isdigit()]
    assert long and all(value.startswith("<é" * 1000) and value.endswith("...") for value in long)
    assert int(metadata["unitrace metadata left out"]) == 10 - len(long)
    assert metadata["last"] == "short"


def test_each_metric_gets_a_folder(user, play):
    play("metrics")
    user.run(*EXPORT, "-o", "out", "--callpath-depth=2")

    folders = {path.name: read_profiles(path) for path in (user.directory / "out").iterdir()}
    assert all(list(profiles) == [(0, 0, 0), (0, 0, 1)] for profiles in folders.values())
    main = {name.removeprefix("MULTI__"): profiles[0, 0, 0] for name, profiles in folders.items()}
    assert all(profile.events == {"size": (1, 4, 4, 4, 16)} for profile in main.values())
    assert [name for name, profile in main.items() if "TIME" in profile.metric] == ["TIME"]
    assert main.pop("TIME").timers["solve"] == row(5, 2, 20, 30)
    moved = main.pop("bytes_moved")
    assert moved.metadata["Metric Name"] == "bytes moved"
    assert moved.timers["solve"] == (5, 2, 301.5, 321.5, "TAU_USER")
    assert moved.timers["solve => step"][:4] == (2, 4, 20, 320)
    assert folders["MULTI__bytes_moved"][0, 0, 1].timers[APPLICATION].incl == 0
    assert {name[:13]: profile.timers["step"].excl for name, profile in main.items()} == {
        "bytes_moved_2": 7,
        "TIME_2": 8,
        "m" * 13: 9,
    }


def test_an_event_that_a_rank_did_not_count_has_no_rows(user, program, stand_in):
    settings = [{}, {"METRICS": "PAPI_TOT_INS"}]
    user.run(*each_with(settings, program("exported_ranks.c")), env=stand_in)
    user.run(*EXPORT, "-o", "out")

    uncounted, counted = read_profiles(user.directory / "out/MULTI__PAPI_TOT_INS").values()
    assert uncounted.timers == {} and counted.timers["work"].calls == 2
    reported = by_path(user.report("--rank=1"))["MPI_Init"]["metrics"]["PAPI_TOT_INS"]
    assert counted.timers["MPI_Init"].incl == reported["inclusive"] > 0
    assert read_profile(user.directory / "out/MULTI__TIME/profile.0.0.0").timers["work"].calls == 1


def test_2000_ranks_need_few_descriptors(user, play):
    file = play("tree")
    sections = [section for section in sections_of(file) if section[0] not in (WARNING, END)]
    first = [tag for tag, _ in sections].index(PROCESS)

    def numbered(part, wanted, number):
        return [(t, struct.pack("<I", number) + d[4:] if t == wanted else d) for t, d in part]

    ranks = [s for rank in range(2000) for s in numbered(sections[first:], PROCESS, 1999 - rank)]
    rewrite(file, [*numbered(sections[:first], JOB, 2000), *ranks, (END, b"")])
    user.run("prlimit", "--nofile=8", *EXPORT, "-o", "out")

    profiles = read_profiles(user.directory / "out")
    assert [profile.timers["io"].calls for profile in profiles.values()] == [42] * 2000


def test_a_run_is_found_as_report_finds_it(user, play):
    assert "there is no run" in only(said(user.run(*EXPORT, "-o", "out", status=1)))
    assert not (user.directory / "out").exists()
    run = play("tree").parent

    for number, given in enumerate([run, run / "traces.otf2", "."]):
        assert export_one(user, given, output=f"new/{number}").timers["io"].calls == 42
    assert export_one(user, run, output=run).timers["io"].calls == 42


@pytest.mark.parametrize("entry", ["profile.0.0.0", "profile.7.0.1", "MULTI__TIME"])
def test_other_profiles_are_neither_replaced_nor_joined(user, play, entry):
    play("tree")
    earlier = user.directory / "out" / entry
    earlier.parent.mkdir()
    earlier.write_text("earlier")

    message = only(said(user.run(*EXPORT, "-o", "out", status=1)))
    assert f"out already holds TAU profiles ({entry})" in message
    assert only(earlier.parent.iterdir()).read_text() == "earlier"
    assert "Not a directory" in only(said(user.run(*EXPORT, "-o", earlier, status=1)))


def test_a_full_disk_gives_one_message_and_no_half_export(user, play, unshare):
    play("metrics")
    script = 'mkdir out; mount -t tmpfs -o size=12k none out; "$@"; status=$?; ls out; exit $status'
    result = user.run(*unshare, "sh", "-c", script, "sh", *EXPORT, "-o", "out", status=1)

    assert only(said(result)).endswith("No space left on device") and result.stdout == ""


def test_a_limit_on_file_sizes_is_a_write_error(user, play):
    play("metrics")
    result = user.run("prlimit", "--fsize=100", *EXPORT, "-o", "out", status=1)

    assert only(said(result)) == "cannot write to out/MULTI__TIME/profile.0.0.0: File too large"
    assert list((user.directory / "out").iterdir()) == []


def test_a_damaged_profile_gives_a_message_or_readable_files(user, play):
    file = play("metrics")
    whole, chance, refused = body_of(file), random.Random(1), 0
    for attempt in range(100):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 2, 7, 255])
        file.write_bytes(with_header(damaged))
        result = user.run(*EXPORT, "--callpath-depth=3", "-o", f"out/{attempt}", status=None)
        assert result.returncode in (0, 1) and len(said(result)) == 1
        refused += result.returncode
    assert 0 < refused < 100
    assert [read_profile(file) for file in user.directory.glob("out/**/profile.*")]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "needs a format (valid: perfetto, sqlite, pprof, folded, cubex, tau)"),
        ("vampir -o out", "'vampir' is not a format"),
        ("tau", "needs -o PATH"),
        ("tau one two -o out", "one run, not 2"),
        ("tau -o out --callpath-depth=-1", "needs one number"),
        ("tau -o out --flat", "'--flat' is not a flag"),
    ],
)
def test_wrong_usage(user, arguments, message):
    assert message in only(said(user.run("unitrace", "export", *arguments.split(), status=2)))
