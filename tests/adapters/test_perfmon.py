"""The calls, the table and the sample files of CSC's perfmon."""

import re
import socket
from collections import namedtuple

import pytest
from build_lines import BUILD_LINES, STRICT, build_with
from harness import PROGRAMS, each_with, mpirun, only, rank_for_each, recorded, tree, warnings
from incidental import without_chatter
from pytest import approx

SOURCE = PROGRAMS / "perfmon.c"
WRAP = "-Wl,--wrap=MPI_Init,--wrap=MPI_Init_thread,--wrap=MPI_Finalize"
OPTIONS = ["-D_GNU_SOURCE", "-Wall", "-Werror", "-lm"]
PAGES, SCALE = 10000, 10**6
REAL, CPU, RATE, OPERATIONS, HITS, VIRTUAL, RESIDENT = LABELS = [
    "Real time (s)",
    "Process time (s)",
    "Flops (GFlop/s)",
    "Flp-opers (10^9)",
    "L1 hit ratio (%)",
    "Peak mem size (MB)",
    "Peak resident (MB)",
]
Row = namedtuple("Row", "sum mean min_rank min max_rank max")
Sample = namedtuple("Sample", "rtime ptime gflops hits memory free")
Own = namedtuple("Own", "real cpu virtual_kb resident_kb rows")


def table_row(label, line):
    """None for a row of dashes. The line must be what the original's format makes of it."""
    has_sum = label in LABELS[:4]
    words = line[20:].split()
    if "-" in words:
        dashes = ("-" if has_sum else "", *"-----")
        assert line == "#%19s %14s %10s %4s %10s %4s %10s" % (label, *dashes)
        return None
    assert all(re.fullmatch(r"[\d.]+", word) for word in words)
    numbers = tuple(map(float, words))
    start = "#%19s %14.3f " if has_sum else "#%19s                "
    assert line == (start + "%10.3f %4d %10.3f %4d %10.3f") % (label, *numbers)
    return Row(*numbers) if has_sum else Row(None, *numbers)


def tables(result, ranks):
    lines = [line for line in result.stdout.splitlines() if line.startswith("#")]
    found = []
    for first in range(0, len(lines), 11):
        assert lines[first : first + 3] == [
            "####### CSC PERFMON REPORT  ",
            f"# MPI tasks   {ranks}",
            "#                        aggregated    average    min(rank/val)   max(rank/val) ",
        ]
        assert lines[first + 10] == "#######           "
        found.append({k: table_row(k, line) for k, line in zip(LABELS, lines[first + 3 :])})
    return found


def samples(user, rank):
    """The CPUs of the heading, and the rows."""
    heading, columns, *rows = sample_file(user, rank).read_text().splitlines()
    cpus = re.fullmatch(f"# rank: {rank} nodename: (.*) core-affinity: ([-,0-9]+) ", heading)
    assert cpus[1] == socket.gethostname()
    assert columns == "#rtime ptime gflops l1-hit memusage(MB) freeMem(MB)"
    pattern = " N N N  N N N".replace("N", r"(\d+\.\d{6}|-)")
    cells = (re.fullmatch(pattern, row).groups() for row in rows)
    return cpus[2], [Sample(*(None if c == "-" else float(c) for c in row)) for row in cells]


def sample_file(user, rank):
    return user.directory / f"perfmon_report_{rank}.dat"


def own(user, rank):
    return Own(*map(float, (user.directory / f"own-{rank}").read_text().split()))


def every(interval):
    return {"PERFMON_INTERVAL": interval}


@pytest.fixture(scope="session")
def perfmon(new_user):
    return build_with(new_user(), "perfmon", "shared", "mpicc", SOURCE, *OPTIONS)


def test_time_and_memory_without_counters(user, perfmon):
    result = user.run(*mpirun(2), perfmon, "measured", METRICS="none")

    table, bounds = only(tables(result, 2)), [own(user, rank) for rank in (0, 1)]
    assert warnings(result) == [] and not list(user.directory.glob("perfmon_report*"))
    assert table[RATE] is table[OPERATIONS] is table[HITS] is None
    for row, least, field in ((table[REAL], 0.1, "real"), (table[CPU], 0.05, "cpu")):
        assert least <= row.min <= row.max <= getattr(bounds[int(row.max_rank)], field) + 0.001
        assert row.sum == approx(row.min + row.max, abs=0.002)
        assert row.mean == approx(row.sum / 2, abs=0.001)
    resident = table[RESIDENT]
    assert (resident.min_rank, resident.max_rank) == (0, 1)
    assert [resident.min, resident.max] == approx([b.resident_kb / 1000 for b in bounds], rel=0.01)
    assert table[VIRTUAL].max == approx(max(b.virtual_kb for b in bounds) / 1000, rel=0.01)
    report = without_chatter(user.report())
    calls = {k: v for k, v in tree(report).items() if not k.startswith("csc_perfmon_end/pthread")}
    assert calls == dict.fromkeys(
        ["MPI_Init_thread", "MPI_Comm_rank", "csc_perfmon_end", "MPI_Finalize"], 2
    )
    user.archive()


def test_this_machine_s_counters_or_dashes(user, perfmon):
    result = user.run(*mpirun(1), perfmon, "measured", env=every("0.02"))

    table, (_, rows) = only(tables(result, 1)), samples(user, 0)
    dropped = " ".join(warnings(result))
    has_flops = "PAPI_FP_OPS" not in dropped and "UNITRACE_METRICS" not in dropped
    assert (table[OPERATIONS] is not None) == (rows[-1].gflops is not None) == has_flops
    assert table[REAL].min >= 0.1 and all(row.memory > 0 and row.free > 0 for row in rows)
    user.archive()


def test_counters_and_samples(user, perfmon, stand_in):
    sample_file(user, 0).write_text("of an earlier run\n" * 1000)
    settings = {**stand_in, **every("0.02"), "STAND_IN_SCALE": str(SCALE)}
    result = user.run(*mpirun(2), perfmon, "measured", env=settings)

    table, operations = only(tables(result, 2)), 7 * SCALE * PAGES / 1e9
    assert warnings(result) == []
    expected = (3 * operations, 1.5 * operations, 0, operations, 1, 2 * operations)
    assert table[OPERATIONS] == approx(expected, rel=0.03)
    assert table[HITS] == (None, 80, 0, 80, 0, 80)
    real = table[REAL]
    times = {real.min_rank: real.min, real.max_rank: real.max}
    rates = [(rank + 1) * operations / times.get(rank, real.min) for rank in (0, 1)]
    assert table[RATE].sum == approx(sum(rates), rel=0.04)
    for rank in (0, 1):
        _, rows = samples(user, rank)
        assert len(rows) == own(user, rank).rows >= 3
        assert all(row.rtime >= 0.02 * number for number, row in enumerate(rows, 1))
        spans = [b.rtime - a.rtime for a, b in zip([Sample(*[0] * 6), *rows], rows)]
        total = sum(row.gflops * span for row, span in zip(rows, spans))
        assert total == approx((rank + 1) * operations, rel=0.03)
        assert {row.hits for row in rows} - {None} == {80}  # an idle period has no ratio
        assert 0.05 <= rows[-1].ptime <= own(user, rank).cpu
        assert (rank + 1.5) * PAGES * 4 / 1000 < rows[-1].memory <= table[VIRTUAL].max
    counted = {metric["name"] for metric in user.report()["metrics"]}
    assert counted >= {"PAPI_L1_DCM", "PAPI_L1_DCH", "PAPI_FP_OPS", "PAPI_TOT_INS"}
    assert len(user.archive().series("resident memory", rank=1)) >= 3


def test_each_figure_needs_only_its_own_events_on_some_rank(user, perfmon, stand_in):
    settings = [{"METRICS": "PAPI_L1_DCM,PAPI_L1_DCA"}, {"METRICS": "PAPI_FP_OPS"}, {"MODE": "off"}]
    result = user.run(
        *each_with(settings, perfmon, "measured"), env={**stand_in, "STAND_IN_SCALE": str(SCALE)}
    )

    table, operations = only(tables(result, 3)), 2 * 7 * SCALE * PAGES / 1e9
    assert table[HITS] == (None, 87.5, 0, 87.5, 0, 87.5)
    assert table[OPERATIONS] == approx((*[operations] * 2, 1, operations, 1, operations), rel=0.03)
    assert any("only the ranks that did" in warning for warning in warnings(result))


def test_switched_off_it_prints_and_writes_nothing(user, perfmon):
    result = user.run(*mpirun(2), perfmon, "spellings", MODE="off", env=every("0.01"))

    assert (result.stdout, result.stderr, list(user.directory.iterdir())) == ("", "", [])


def test_all_spellings_and_repeated_calls(user, perfmon):
    result = user.run(*mpirun(1), perfmon, "spellings", METRICS="none", env=every("0.01"))

    times = [table[REAL].sum for table in tables(result, 1)]
    assert len(times) == 4 and times == sorted(times) and times[2] >= 0.06
    cpus, rows = samples(user, 0)
    assert cpus == "0,1,4-7," + ",".join(map(str, range(9, 1000, 2)))
    assert len(rows) >= 6 and rows == sorted(rows, key=lambda row: row.rtime)
    assert warnings(result) == [] and {(row.gflops, row.hits) for row in rows} == {(None, None)}
    user.archive()


def test_intervals_as_people_type_them_in_a_locale_with_a_decimal_comma(user, perfmon):
    (user.directory / "comma.def").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    user.run("sh", "-c", "localedef -c -i comma.def ./comma", status=None)
    if not (user.directory / "comma/LC_NUMERIC").exists():
        pytest.skip("this machine cannot compile a locale")
    sampled = {" .1 ": 0.1, "0,15": 0.15, "'+2E-1s'": 0.2, "120 ms": 0.12, "0.002min": 0.12}
    sampled.update({"0.009999": 0.009999, "0.1x": 0.1})
    unsampled = ["", "0", "Off", "0.009", "-1", "nan"]
    job = rank_for_each(
        ["env", f"PERFMON_INTERVAL={text}", perfmon, "in_a_locale"]
        for text in [*sampled, *unsampled]
    )
    result = user.run(*job, METRICS="none", env={"LOCPATH": str(user.directory)})

    assert only(tables(result, len(sampled) + len(unsampled)))[REAL].max >= 0.2
    assert len(list(user.directory.glob("perfmon_report_*"))) == len(sampled)
    for rank, seconds in enumerate(sampled.values()):
        assert samples(user, rank)[1][0].rtime >= seconds
    problems = {"0.1x": "no known unit", "0.009": "less than", "-1": "less than", "nan": "not a n"}
    said = {warning.split("'")[1]: warning for warning in warnings(result)}
    assert said.keys() == problems.keys() and all(problems[text] in said[text] for text in said)
    user.archive()


def test_a_rank_that_has_not_started_does_not_hang_the_others(user, perfmon):
    sample_file(user, 1).mkdir()
    command = [*mpirun(2), perfmon, "only_rank_1_begins"]
    result = user.run(*command, METRICS="none", env=every("1e999"))

    resident = only(tables(result, 2))[RESIDENT]
    assert resident.min_rank == resident.max_rank == 1 and resident.mean == resident.max > 0
    file, partial = sorted(warnings(result))
    assert "cannot be written" in file and "only the ranks that did" in partial
    user.archive()


def test_calls_out_of_order_get_one_warning_each(user, perfmon):
    result = user.run(*mpirun(2), perfmon, "out_of_order", METRICS="none")

    causes = ["begin is ignored", "end is ignored", "begin has not run", "after MPI_Finalize"]
    assert all(cause in text for cause, text in zip(causes, warnings(result), strict=True))
    assert result.stdout == ""
    user.archive()


@pytest.mark.parametrize("line", BUILD_LINES)
def test_wrapping_with_each_build_line(user, stand_in, line):
    build_with(user, "perfmon", line, "mpicc", SOURCE, WRAP, *OPTIONS)
    scenario = "both_calls" if line in ("static", "pkg-config") else "no_calls"
    result = user.run(*mpirun(2), "./a.out", scenario, env={**stand_in, **every("0.01")})

    assert warnings(result) == [] and only(tables(result, 2))[OPERATIONS] is not None
    assert samples(user, 1)[1][0].gflops is not None
    assert user.archive().visits_of("MPI_Finalize") == 2
    assert ("libunitrace" in user.run("ldd", "a.out").stdout) == (line != "static")


def test_wrapping_a_program_that_has_never_heard_of_it(user):
    wrap = "-Wl,--wrap=MPI_Init,--wrap=MPI_Finalize"
    build_with(
        user, "perfmon", "shared", "mpicc", PROGRAMS / "ring.c", f"-I{user.prefix}/include", wrap
    )
    result = user.run(*mpirun(2), "./a.out", METRICS="none")

    assert result.stdout.startswith("sum 1\n") and only(tables(result, 2))[RESIDENT].min > 0
    assert warnings(result) == [] and len(user.archive().messages()) == 2


def test_wrapping_with_the_library_before_the_objects(user):
    flags = user.run("pkg-config", "--libs", "unitrace-perfmon").stdout.split()
    user.run("mpicc", *flags, SOURCE, WRAP, *OPTIONS)
    result = user.run(*mpirun(1), "./a.out", "no_calls", METRICS="none")

    assert warnings(result) == [] and only(tables(result, 1))[RESIDENT].min > 0
    assert user.archive().visits_of("MPI_Init_thread") == 1


@pytest.mark.parametrize(
    "line, options", [("shared", []), ("shared", [WRAP]), ("static", []), ("static", [WRAP])]
)
def test_from_fortran(user, stand_in, line, options):
    build_with(user, "perfmon", line, "mpifort", PROGRAMS / "perfmon.f90", *options)
    result = user.run(*mpirun(2), "./a.out", env={**stand_in, **every("100")})

    assert warnings(result) == [] and only(tables(result, 2))[OPERATIONS] is not None
    assert samples(user, 1)[1] == [] and user.archive().visits_of("MPI_Barrier") == 2


def test_the_example_and_the_header(user):
    example = user.prefix / "share/unitrace/examples/perfmon.c"
    build_with(user, "perfmon", "pkg-config", "mpicc", example, "-Wall", "-Wextra", "-Werror")
    result = user.run(*mpirun(2), "./a.out", METRICS="none")

    assert result.stdout.startswith("pi is 3.1416\n") and only(tables(result, 2))[CPU].min > 0
    assert user.archive().visits_of("MPI_Reduce") == 2
    header = user.prefix / "include/unitrace/perfmon/csc_perfmon.h"
    for compiler in ("gcc", "clang"):
        for language in (["-xc", "-std=c89"], ["-xc++", "-std=c++98"]):
            user.run(compiler, *language, *STRICT, "-fsyntax-only", header)


@pytest.mark.parametrize("line", ["shared", "static"])
def test_tau_s_variables_hold_beside_perfmon_s(user, stand_in, line):
    (user.directory / "both.c").write_text(
        "#include <TAU.h>\n#include <mpi.h>\n"
        "void csc_perfmon_begin(void), csc_perfmon_end(void);\n"
        "int main(void) { MPI_Init(0, 0); csc_perfmon_begin();\n"
        'TAU_START("step"); TAU_STOP("step"); csc_perfmon_end(); return MPI_Finalize(); }\n'
    )
    build_with(user, "tau", line, "mpicc", user.directory / "both.c", "-DPROFILING_ON")

    for run, asked in [("tau", "PAPI_TOT_INS"), ("perfmon", "")]:
        env = {**stand_in, "PROFILEDIR": run, "TAU_TRACE": "0", "TAU_METRICS": asked}
        assert len(tables(user.run("./a.out", env=env), 1)) == 1
        counted = only(p for p in recorded(user.report(run)) if p["name"] == "step")["metrics"]
        assert "PAPI_TOT_INS" in counted and ("PAPI_FP_OPS" in counted) == (not asked)
        assert not (user.directory / run / "traces.otf2").exists()
