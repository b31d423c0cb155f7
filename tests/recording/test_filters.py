"""Filter files, in our format and Score-P's."""

import pytest
from harness import PROGRAMS, by_path, each_with, only, said, tree, visits, warnings
from incidental import own_time

INSTRUMENT = "-finstrument-functions"
ALL = {"main", "Grid", "~Grid", "operator[]", "relax", "twice"}
ALL |= {"attempt", "fail", "recover", "factorial"}
SCOREP = """\
# As scorep-score writes it
SCOREP_REGION_NAMES_BEGIN
  EXCLUDE
    # type=USR max_buf= 520 visits=20
    MANGLED _ZNK4mesh4GridixEi
    DEMANGLED void\\ fail(int)
    *twice* int\\ factorial*   # both
  INCLUDE *<double>*
SCOREP_REGION_NAMES_END
"""
OWN = """\
# Hot and tiny
exclude mesh::Grid::operator[]
exclude fail(int)

exclude mesh::twice<*>
exclude factorial   # recursive
include double mesh::twice<double>(double)
"""


def run_with(user, command, content, **settings):
    (user.directory / "filter").write_bytes(content.encode() if type(content) is str else content)
    return user.run(*command, FILTER="filter", WRAP="none", **settings)


def left_out(report):
    return {
        name
        for name in ALL
        if not any(name + "(" in f"{n}(" or f"{name}<" in n for n in visits(report))
    }


@pytest.fixture
def calls(program):
    return [program("calls.cpp", INSTRUMENT)]


@pytest.mark.parametrize("text", [OWN, SCOREP], ids=["own", "Score-P"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", " \t\r\n\r\n").rstrip(),
        lambda text: text.replace("\n", "\r").replace("  ", "\t\xa0"),
        lambda text: text.replace("exclude", "Exclude").replace("EXCLUDE", "exclude"),
    ],
    ids=["clean", "Windows", "odd blanks", "other case"],
)
def test_both_formats_as_people_save_them(user, calls, text, save):
    assert warnings(run_with(user, calls, save(text))) == []

    report = user.report()
    assert left_out(report) == {"operator[]", "fail", "factorial"}
    assert [name for name in visits(report) if "twice" in name] == [
        "double mesh::twice<double>(double)"
    ]
    assert sum(user.archive().visits.values()) == sum(tree(report).values()) == 17


@pytest.mark.parametrize(
    "text, excluded",
    [
        ("exclude file calls.cpp\ninclude main", ALL - {"main"}),
        ("exclude *\ninclude file programs/*.cpp", set()),
        ("exclude file other.cpp", set()),
        # For Score-P, no rule on a name brings back a function of an excluded file.
        (
            "SCOREP_FILE_NAMES_BEGIN EXCLUDE */calls.cpp SCOREP_FILE_NAMES_END\n"
            "SCOREP_REGION_NAMES_BEGIN INCLUDE main SCOREP_REGION_NAMES_END",
            ALL,
        ),
    ],
)
def test_rules_on_files(user, calls, text, excluded):
    assert warnings(run_with(user, calls, text)) == []

    assert left_out(user.report()) == excluded


@pytest.mark.parametrize(
    "text",
    [
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE fail*\n",
        "SCOREP_FILE_NAMES_BEGIN EXCLUDE other.c\nSCOREP_REGION_NAMES_BEGIN EXCLUDE fail*",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE SCOREP_*_NAME* fail* SCOREP_REGION_NAMES_END",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE\nMANGLED include\nMANGLED _Z4faili\n"
        "SCOREP_REGION_NAMES_END",
    ],
    ids=["no end", "no end before the next", "Score-P's own functions", "a function 'include'"],
)
def test_what_score_p_s_parser_accepts(user, calls, text):
    assert warnings(run_with(user, calls, text)) == []

    assert left_out(user.report()) == {"fail"}


def test_a_wildcard_in_place_of_the_blank_after_a_return_type(user, calls):
    text = "SCOREP_REGION_NAMES_BEGIN EXCLUDE void?fail(*) int*factorial(int) *?recover() void*(*)"
    assert warnings(run_with(user, calls, text + " SCOREP_REGION_NAMES_END")) == []

    assert left_out(user.report()) == {"fail", "factorial", "recover"}


def test_score_p_s_rules_see_simplified_paths_and_symbols(user):
    (user.directory / "build").mkdir()
    for name in ("one", "two"):
        (user.directory / f"{name}.c").write_text(
            f"static void helper(void) {{}}\nvoid {name}(void) {{ helper(); }}"
            + "\nvoid two(void); int main(void) { one(); two(); }" * (name == "one")
        )
    sources = ["build/../one.c", "build//.././two.c"]
    user.run("cc", "-g", "-flto", INSTRUMENT, *sources, *user.flags("--libs"))
    assert "helper.lto_priv.0" in user.run("nm", "a.out").stdout
    text = (
        f"SCOREP_FILE_NAMES_BEGIN EXCLUDE */build/* {user.directory}/two.c SCOREP_FILE_NAMES_END "
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE MANGLED helper SCOREP_REGION_NAMES_END"
    )
    assert warnings(run_with(user, ["./a.out"], text)) == []

    assert tree(user.report()) == {"main": 1, "main/one": 1}


def test_fortran_names_as_in_the_source_or_as_symbols(user):
    user.run("gfortran", "-g", INSTRUMENT, PROGRAMS / "calls.f90", *user.flags("--libs"))
    run_with(user, ["./a.out"], "exclude physics::adv*\nexclude descend_\nexclude finish")

    assert tree(user.report()) == {
        "main": 1,
        "main/simulate": 1,
        "main/simulate/physics::force": 14,
    }


def test_a_filtered_function_or_region_gives_its_time_to_its_caller(user, program):
    command = [program("functions.c", INSTRUMENT), "timers"]
    assert warnings(run_with(user, command, "exclude nap\nexclude *timer")) == []

    report = user.report()
    assert tree(report) == {"main": 1, "main/timers": 1} and report["warnings"] == []
    assert own_time(report, by_path(report)["main/timers"]) >= 3 * 0.02


def test_ranks_have_their_own_filters_and_mpi_calls_always_stay(user, program):
    (user.directory / "most").write_text("exclude *\ninclude exchange")
    settings = [{"FILTER": "none"}, {"FILTER": "most"}, {"FILTER": "most"}]
    assert warnings(user.run(*each_with(settings, program("sites.c", INSTRUMENT)))) == []

    assert tree(user.report("--rank=0"))["main/correct/exchange/agree/MPI_Barrier"] == 2
    # main was entered before MPI_Init, when no names were known.
    assert tree(user.report("--rank=2")) == {
        **{"MPI_Init": 1, "MPI_Comm_rank": 1, "MPI_Finalize": 1},
        **{"exchange": 3, "exchange/MPI_Barrier": 9},
    }
    archive = user.archive()
    assert (archive.visits_of("main"), archive.visits_of("exchange")) == (1, 9)


def test_a_long_generated_filter(user, calls):
    names = "".join(f"MANGLED _Z8function{number}v\n" for number in range(200000))
    text = f"SCOREP_REGION_NAMES_BEGIN EXCLUDE\n{names}_Z4faili SCOREP_REGION_NAMES_END"
    assert warnings(run_with(user, calls, text)) == []

    assert left_out(user.report()) == {"fail"}


@pytest.mark.parametrize(
    "content, line, cause",
    [
        ("exclude a\r\n\r\nrelax\r\n", 3, "'relax' is not exclude, include"),
        ("exclude a\nexclude # b", 2, "no pattern"),
        ("SCOREP_FILE_NAMES_BEGIN EXCLUDE a\nSCOREP_REGION_NAME_BEGIN", 2, "REGION_NAME_BEGIN"),
        ("SCOREP_REGION_NAMES_BEGIN\nrelax\nSCOREP_REGION_NAMES_END", 2, "no EXCLUDE or INCLUDE"),
        ("SCOREP_FILE_NAMES_BEGIN EXCLUDE a\nSCOREP_REGION_NAMES_END", 2, "SCOREP_FILE_NAMES_END"),
        ("SCOREP_FILE_NAMES_BEGIN EXCLUDE a \\\nb SCOREP_FILE_NAMES_END", 1, "backslash"),
        ("exclude *\n" * 10001, 10001, "more than 10000"),
        ("exclude *".encode("utf-16"), 1, "UTF-16"),
    ],
    ids=lambda value: value if type(value) is str and len(value) < 30 else "",
)
def test_a_bad_line_gets_its_file_number_and_cause(user, calls, content, line, cause):
    warning = only(warnings(run_with(user, calls, content)))

    assert f"{user.directory}/filter:{line}: " in warning and cause in warning
    assert left_out(user.report()) == set()
    refusal = only(said(user.run("unitrace", "run", "--filter=filter", *calls, status=2)))
    assert warning == f"{refusal}; nothing is filtered"
