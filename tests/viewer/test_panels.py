"""The panels below the timeline in a browser: their totals, and how they follow the view."""

from collections import Counter

import pytest
from harness import line_of, mpirun
from otf2_files import Foreign
from pytest import approx
from selenium.webdriver import Keys
from viewer import MS, printed

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    "<!--<script>",
    '&amp; "quoted" \\ @DATA@ \u2028 計算',
    "</option><b>bold</b>",
]
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}

in_both_forms = pytest.mark.parametrize("page", ["served", "file"], indirect=True)


def ns_of(text):
    number, unit = [*text.split(), "ns"][:2]
    return float(number) * UNITS[unit]


def times(page, title, panel="tree"):
    return {name: ns_of(text) for name, text in page.column(title, panel).items()}


@in_both_forms
def test_totals_agree_with_the_json_and_with_otf2_print(page, user, program):
    user.run(*mpirun(3), program("iterations.c"), OUTPUT="run", SAMPLE="off")
    report, locations = user.report("--flat"), printed(user, "run/traces.otf2")
    three_digits = {"rel": 0.005}
    page.open("run", view="tab=functions")

    assert page.text("#scope") == "Whole run, all 3 ranks"
    true = {
        row["name"]: row["exclusive_s"] * 1e9 for row in report["paths"] if not row.get("frame")
    }
    shown = times(page, "Exclusive", "functions")
    assert {name: shown[name] for name in true} == approx(true, **three_digits)
    page.press("Balance")
    page.type("#bars", Keys.ARROW_LEFT)
    waiting = next(key for key in page.texts("#balance-detail .key") if "Waiting in MPI" in key)
    assert ns_of(waiting[15:]) == approx(report["balance"][0]["waiting_s"] * 1e9, **three_digits)

    iterations = [call for call in locations[0].calls if call.name == "iteration"]
    start, end = iterations[2].start + MS, iterations[7].start + MS
    page.change(from_=start, to=end, ranks="0,2", tab="functions")
    inclusive, calls = Counter(), Counter()
    for call in locations[0].calls + locations[2].calls:
        inclusive[call.name] += max(min(call.end, end) - max(call.start, start), 0)
        calls[call.name] += start <= call.start < end
    assert page.text("#scope").endswith(" s, ranks 0, 2") and " s to " in page.text("#scope")
    shown, counts = times(page, "Inclusive", "functions"), page.column("Calls", "functions")
    assert {name: shown[name] for name in +inclusive} == approx(+inclusive, **three_digits)
    assert {name: int(counts[name]) for name in +calls} == +calls
    page.press("Messages")
    sizes = [send.bytes for send in locations[2].sends if start <= send.ns < end]
    page.type("#matrix", Keys.ARROW_DOWN)
    text, _, size = page.text("#matrix-detail").rpartition(", ")
    assert text == f"From rank 2 to rank 0: {len(sizes)} messages"
    assert float(size.removesuffix(" kB")) == approx(sum(sizes) / 1000, **three_digits)


@in_both_forms
def test_every_panel_follows_the_range_and_the_ranks(late):
    late.change(from_=150 * MS, to=350 * MS)
    inclusive = {"program": 400, "solve": 200, "assemble": 200, "MPI_Recv": 150, "beta": 50}
    assert late.column("Inclusive") == {name: f"{ms} ms" for name, ms in inclusive.items()}
    assert late.text("#scope") == "0.150 s to 0.350 s, all 2 ranks"
    late.type("#ranks", "0")
    late.press("Flame graph")
    widths = {
        frame: late[f".frame:nth-child({i + 1})"].size["width"]
        for i, frame in enumerate(late.texts(".frame"))
    }
    whole = late["#frames"].size["width"]
    assert widths == approx({"program": whole, "MPI_Recv": 0.75 * whole, "beta": whole / 4}, abs=1)
    late.press("Balance")
    assert late.text("#balance-detail") == "rank 0: Computing 50 msWaiting in MPI 150 ms"
    late.press("Messages")
    assert "send no point-to-point message" in late.text("#matrix-detail")
    late.change(to=1000 * MS, ranks="1")
    assert late.text("#matrix-detail") == "From rank 1 to other ranks: 1 message, 8 B"


def test_idle_workers_stay_apart_from_the_program_in_a_range(page, user, teams):
    user.run(teams("gcc"), "uneven", SAMPLE="off")
    page.open()
    whole = times(page, "Inclusive")

    page.change(from_=1)
    for root in ("teams", "(threads)"):
        assert times(page, "Inclusive")[root] == approx(whole[root], rel=0.02)


def test_a_search_leads_to_the_calls_of_a_function_that_no_sample_has_hit(page, user, program):
    user.run(*mpirun(1), program("iterations.c"), SAMPLE=1)
    page.open()

    page.type("#search", "main", Keys.ENTER)
    assert page.facts()["Name"] in ("main", "MPI_Init")


def test_a_range_gives_sampled_functions_their_true_share(page, user, program, software_events):
    user.run(*mpirun(1), "unitrace", "run", program("fine_calls.c", plain=True), SAMPLE=1000)
    page.open(view="tab=functions")
    whole = times(page, "Inclusive", "functions")

    page.change(from_=1)
    shown = times(page, "Inclusive", "functions")
    for name in ("larger_part", "smaller_part"):
        assert shown[name] == approx(whole[name], rel=0.05)


@in_both_forms
def test_one_search_marks_all_views(late):
    late.type("#search", " ASSEM")
    assert late.names() == ["program", "solve", "assemble"]
    assert late.texts("#tree .match .name") == ["assemble"]
    assert [late.colour(1, 500 * MS, line)[1] for line in (-1, 0, 1)] == [True, False, True]
    assert late.colour(0, 500 * MS)[1] is False
    late.press("Flame graph")
    assert late.texts(".frame:not(.pale)") == ["assemble"]
    late.press("Functions")
    assert late.names("functions") == ["assemble"]
    late.press("Balance")
    assert late.text("#balance-detail").endswith("In the search 990 ms")
    late.press("Next")
    assert (late.facts()["Name"], late.facts()["On"]) == ("assemble", "rank 1")
    late.press("Call tree")
    late.type("#search", "x")
    assert late.names() == [] and late.text("#tree .note") == "Nothing matches."


def test_the_tree_sorts_and_folds(late):
    late.press("Call path")
    assert late.names() == ["program", "MPI_Recv", "alpha", "beta", "solve", "MPI_Send", "assemble"]
    late.press("Callees of solve")
    assert late.names()[-1] == "solve"
    assert late.browser.switch_to.active_element == late["[aria-label='Callees of solve']"]
    late.press("Functions")
    assert late.names("functions")[:2] == ["assemble", "MPI_Recv"]
    late.press("Exclusive", "functions")
    assert late.names("functions")[0] == "program"


def test_the_flame_graph_zooms(late):
    late.press("Flame graph")
    late.press("solve", "frames")
    assert late.texts(".frame") == ["program", "solve", "assemble", ""]
    assert late.browser.switch_to.active_element.size["width"] == late["#frames"].size["width"]
    late.press("program", "frames")
    assert "alpha" in late.texts(".frame")


def test_phases_and_intervals_are_not_added_to_the_threads(page, user, program):
    user.run(program("overlays.c"), SAMPLE="off")
    report = user.report()
    share = (
        next(p for p in report["paths"] if p["name"] == "solve")["inclusive_s"]
        / report["time"]["all_s"]
    )
    page.open(view="tab=flame")

    assert page.rows() == ["rank 0", "thread 0", "intervals", "phases"]
    for start in (0, 1):
        page.change(from_=start)
        assert page.texts(".frame")[:2] == ["overlays", "solve"] and "warm up" not in page.texts(
            ".frame"
        )
        width = page[".frame:nth-child(2)"].size["width"] / page["#frames"].size["width"]
        assert width == approx(share, abs=0.01)
    page.choose("#flame-tree", "(phases)")
    assert page.texts(".frame") == ["(phases)", "warm up"]


def test_long_names_keep_their_ends(page, user):
    names = [f"solver::{'x' * 300}::{end}" for end in ("assemble_rows", "assemble_cols")]
    with Foreign(user.directory / "other", 1) as other:
        other.visit(0, names[0], 0, 20), other.visit(0, names[1], 20, 30)
    page.open("other")

    assert [name[-9:] for name in page.names()[1:]] == ["mble_rows", "mble_cols"]
    fitted = page.script(
        "return fitText(byId('lanes').getContext('2d'), arguments[0], 90)", "y" * 90 + "_rows"
    )
    assert fitted.startswith("y") and "…" in fitted and fitted.endswith("_rows")


def test_light_and_dark(late):
    before = late["body"].value_of_css_property("background-color"), late.picture("#lanes")
    late.press("Light or dark")
    assert late["body"].value_of_css_property("background-color") != before[0]
    assert late.picture("#lanes") != before[1] and late.colour(0, 700 * MS)[0] == "Waiting in MPI"


@in_both_forms
def test_hostile_names_stay_text(page, user, program):
    user.run(*mpirun(2), program("chatty.c"), "3", *HOSTILE)
    page.open()

    for name in HOSTILE:
        page.change(search=name, tab="tree")
        page.press("Next")
        assert page.facts()["Name"] == name and page.texts("#tree .chosen .name") == [name]
        page.type("#lanes", Keys.ARROW_DOWN)
    page.press("All")
    assert HOSTILE[-1] in page.texts("#tree th")
    assert page.texts("#counter-choice option")[1:] == [f"{HOSTILE[-1]} ({HOSTILE[-1]})"]
    for tab in page.texts("#tabs button"):
        page.press(tab)
    page.change(ranks=HOSTILE[1], pick=HOSTILE[1], tab=HOSTILE[1])
    page.change(ranks="")
    assert page.script("return window.hacked") is None and page.texts("img, b") == []


@pytest.mark.parametrize("page", ["file"], indirect=True)
def test_hot_lines_and_files(page, user, program):
    place = user.directory / HOSTILE[1]
    place.mkdir()
    hot = ["unitrace", "run", "-o", "hot", program("hot.c", plain=True), "shares"]
    user.run(*hot, SAMPLE=1000, WRAP="mpi")
    page.open("hot", view="tab=lines")

    assert page.text("#lines td") == f"hot.c:{line_of('hot.c', 'hottest')} in three_quarters"
    assert page.text("#scope") == "Whole run" and "Files" not in page.texts("#tabs button")

    writer = ["unitrace", "run", "-o", "../files", program("files.c", plain=True), "letters"]
    user.run("env", "-C", place, *writer, WRAP="io", SAMPLE="off")
    page.open("files", view="tab=files")

    name, _, _, _, written, writes, ranks = page.texts("#files td")
    assert (name, written, writes, ranks) == (f"{place}/letters", "300 kB", "300 k", "1")
    assert page.texts("img") == [] and "Hot lines" not in page.texts("#tabs button")


@pytest.mark.parametrize("mode", ["profile", "trace"])
def test_more_paths_than_the_tree_has(page, user, program, mode):
    names = list(map(str, range(12_000)))
    user.run(
        program("regions.c"), "named_by_arguments", *names, MODE=mode, SAMPLE="off", WRAP="mpi"
    )
    page.open()

    assert page.text("#time-split").startswith("All time is ")
    assert "10,000 longest of 12,001" in page.text("#tree .note")
    page.press("More rows")
    assert len(page.names()) == 400 and page["#timeline"].is_displayed() == (mode == "trace")
    if mode == "profile":
        assert "There is no timeline, because the run has no trace." in page.texts("#limits li")
        return
    known = set(page.script("return rows.map((row) => row.name)"))
    call = next(
        c for c in printed(user, user.runs()[0] / "traces.otf2")[0].calls if c.name not in known
    )
    page.change(pick=f"call:0:{call.start}:0")
    assert page.facts()["Name"] == call.name
