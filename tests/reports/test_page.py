"""The report as a page, in headless Chromium."""

import re

import pytest
from browser import start_browser
from harness import line_of, mpirun, only
from otf2_files import Foreign
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    "<!--<script>",
    '&amp; "quoted" \\ @DATA@ \u2028 計算',
    "</option><b>bold</b>",
]


class Page:
    def __init__(self, browser, user):
        self.browser, self.user = browser, user

    def open(self, *arguments):
        self.user.run("unitrace", "report", *arguments, "-o", "page.html")
        self.file = self.user.directory / "page.html"
        self.browser.get(self.file.as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, label):
        """As someone would who has no mouse."""
        self.browser.find_element(By.XPATH, f"//button[.='{label}']").send_keys(Keys.ENTER)

    def names(self):
        return self.texts("#tree-body .name")

    def time_range(self):
        return tuple(map(float, re.findall(r"[\d.]+", self["#time-range"].text)))

    def picture(self, canvas):
        return self.browser.execute_script("return arguments[0].toDataURL()", self[canvas])


@pytest.fixture(scope="module")
def browser():
    with start_browser() as driver:
        yield driver


@pytest.fixture
def page(browser, user):
    yield Page(browser, user)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def late(page, user):
    with Foreign(user.directory / "other", 2) as other:
        other.visit(0, "alpha", 0, 100), other.visit(0, "beta", 100, 200)
        other.receive(0, 1, 200, 1000)
        other.ranks[1].enter(0, other.region("solve"))
        other.visit(1, "assemble", 0, 990), other.send(1, 0, 990, 995)
        other.ranks[1].leave(1000, other.region("solve"))
    page.open("other")
    return page


def test_findings_lead_to_the_tree(late, user):
    assert only(late.texts("#finding-list li")).startswith(
        only(user.report("other")["findings"])["text"]
    )
    late.press("Show in the call tree")
    assert late.texts(".chosen .name") == ["MPI_Recv"] and "790 ms" in late.texts(".chosen td")
    assert late.browser.switch_to.active_element == late[".chosen"]
    assert late.texts(".note") == [""] * 8


def test_search_and_sort(late):
    late["#search"].send_keys(" ASSEM")
    assert late.names() == ["program", "solve", "assemble"]
    late["#search"].send_keys("x")
    assert late.names() == [] and late["#tree-count"].text == "Nothing matches."
    late["#search"].send_keys(Keys.BACKSPACE * 7)
    late.press("Call path")
    assert late.names() == ["program", "MPI_Recv", "alpha", "beta", "solve", "MPI_Send", "assemble"]
    late["[aria-label='Callees of solve']"].send_keys(Keys.SPACE)
    assert late.names()[-1] == "solve"
    late["#as-list"].send_keys(Keys.SPACE)
    late.press("Exclusive")
    assert late.names()[:2] == ["assemble", "MPI_Recv"]
    late.press("Exclusive")
    assert late.names()[0] == "program" and late["[aria-sort=ascending]"].text == "Exclusive"


def test_the_timeline_zooms_by_key_and_by_pointer(late):
    whole = late.picture("#lanes")
    late["#lanes"].send_keys("+", Keys.ARROW_DOWN)
    assert late.time_range() == (0.25, 0.75) and late.picture("#lanes") != whole
    assert (
        late["#timeline-detail"].text == "rank 1 at 0.500 s: program › solve › assemble, for 990 ms"
    )
    late["#lanes"].send_keys(Keys.ARROW_RIGHT * 9)
    assert late.time_range() == (0.5, 1)
    late["#lanes"].send_keys(Keys.HOME)
    assert late.picture("#lanes") == whole
    late["#show-messages"].click()
    assert late.picture("#lanes") != whole
    ActionChains(late.browser).drag_and_drop_by_offset(late["#lanes"], 120, 0).perform()
    start, end = late.time_range()
    assert end - start == pytest.approx(120 / (late["#lanes"].size["width"] - 120), abs=0.002)


def test_the_flame_graph_zooms(late):
    late.press("solve")
    assert late.texts(".frame") == ["program", "solve", "assemble", ""]
    assert late.browser.switch_to.active_element.size["width"] == late["#frames"].size["width"]
    late.press("program")
    assert "alpha" in late.texts(".frame")


def test_ranks_and_messages_by_key(late):
    late["#bars"].send_keys(Keys.ARROW_LEFT)
    assert late["#balance-detail"].text == "rank 0: 200 ms computing, 10 ms in MPI, 790 ms waiting"
    late["#matrix"].send_keys(Keys.ARROW_DOWN)
    assert late["#matrix-detail"].text == "rank 1 to rank 0: 1 message, 8 B"


def test_light_and_dark(late):
    before = late["body"].value_of_css_property("background-color"), late.picture("#lanes")
    late.press("Light or dark")
    assert late["body"].value_of_css_property("background-color") != before[0]
    assert late.picture("#lanes") != before[1]


def test_hostile_names_stay_text(page, user, program):
    user.run(*mpirun(2), program("chatty.c"), "3", *HOSTILE)
    page.open()

    assert set(HOSTILE) < set(page.names()) and HOSTILE[-1] in page.texts("#tree-head button")
    assert page.texts("#counter-choice option") == [f"{HOSTILE[-1]} ({HOSTILE[-1]})"]
    assert page["#counter-detail"].text.startswith("From 1 on rank 0 to 3 on rank 0")
    assert (
        page.browser.execute_script("return window.hacked") is None and page.texts("img, b") == []
    )


def test_hot_lines_and_files(page, user, program):
    place = user.directory / HOSTILE[1]
    place.mkdir()
    user.run(
        "unitrace",
        "run",
        "-o",
        "hot",
        program("hot.c", plain=True),
        "shares",
        SAMPLE=1000,
        WRAP="mpi",
    )
    page.open("hot")

    assert page.texts("#lines td")[0] == f"hot.c:{line_of('hot.c', 'hottest')} in three_quarters"
    assert "three_quarters" in page.texts(".frame") and not page["#files"].is_displayed()

    writer = ["unitrace", "run", "-o", "../files", program("files.c", plain=True), "letters"]
    user.run("env", "-C", place, *writer, WRAP="io", SAMPLE="off")
    page.open("files")

    name, _, _, _, written, writes, ranks = page.texts("#files td")
    assert (name, written, writes, ranks) == (f"{place}/letters", "300 kB", "300 k", "1")
    assert page.texts("img") == [] and not page["#lines"].is_displayed()


def test_a_large_run_says_where_it_is_summarised(page, user, program):
    user.run(*mpirun(1), program("chatty.c"), "200000", "a", "b", OUTPUT="run")
    page.open()

    assert (
        "Summarised" in page["#timeline-note"].text
        and "of 200 k messages" in page["#timeline-note"].text
    )
    assert "Summarised" in page["#counter-note"].text and page.file.stat().st_size < 20e6
    middle = page.time_range()[1] - 0.02
    page.open("--from", str(middle), "--to", str(middle + 0.0002))
    assert "Summarised" not in page["#timeline-note"].text
    assert page.time_range() == pytest.approx((middle, middle + 0.0002))


def test_a_summary_keeps_the_shares_of_a_steady_beat(page, user, program):
    user.run(program("beat_archive.c", "-lopen-trace-format2", plain=True))
    page.open("beat")

    timeline = page.browser.execute_script("return report.analysis.timeline")
    points = timeline["lanes"][0]["points"]
    steps = sum(length for row, length in zip(points[1::2], points[2::2]) if row == 1)
    assert timeline["stepNs"] >= 1024
    assert steps * timeline["stepNs"] / timeline["toNs"] == pytest.approx(0.25, abs=0.01)


def test_many_paths_and_no_trace(page, user, program):
    user.run(
        program("regions.c"),
        "named_by_arguments",
        *map(str, range(12_000)),
        MODE="profile",
        SAMPLE="off",
        WRAP="mpi",
    )
    page.open()

    assert page["#time-split"].text.startswith("All time is ")
    assert (
        "10,000 longest of 12,001" in page["#tree-note"].text
        and not page["#timeline"].is_displayed()
    )
    page.press("More rows")
    assert len(page.names()) == 400
