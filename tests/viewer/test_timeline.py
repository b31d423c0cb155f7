"""The timeline in a browser: what it shows, how it moves, and what picking gives."""

import re

import pytest
from harness import line_of, mpirun, only
from jobs import eventually
from otf2.enums import MetricMode, MetricOccurrence, Paradigm, Type
from otf2_files import Foreign
from plans import ring_with_extra
from pytest import approx
from selenium.webdriver import Keys
from viewer import COLOUR_AT, MS, RING_ARCHIVE, printed, seconds

in_both_forms = pytest.mark.parametrize("page", ["served", "file"], indirect=True)


@pytest.fixture(scope="module")
def job(new_user, program):
    """A real job, without samples so that each call has a known depth."""
    user = new_user()
    user.run(*mpirun(3), program("iterations.c"), OUTPUT="run", SAMPLE="off")
    run = user.directory / "run"
    return run, printed(user, run / "traces.otf2")


def calls_named(location, name):
    return [call for call in location.calls if call.name == name]


def exact_ns(text):
    return int(re.search(r"([\d,]+) ns\)?$", text)[1].replace(",", ""))


def is_outlined(page, location, ns):
    x, y = page.place(location, ns)
    top = (
        y - page.run("return app.timeline.layout.byLocation.get(arguments[0]).strip", location) // 2
    )
    return any(page.run(COLOUR_AT, x, top + more)[0] == "cause" for more in (0, 1))


def show(page, start, end):
    page.change(from_=start - (end - start) // 4, to=end + (end - start) // 4)


@in_both_forms
def test_a_picked_call_is_the_one_that_otf2_print_shows(page, job):
    run, locations = job
    page.open(run, view="messages=false")

    for rank, name in enumerate(["iteration", "MPI_Sendrecv", "solve"]):
        call = calls_named(locations[rank], name)[4]
        show(page, call.start, call.end)
        page.stroke(page.place(rank, (call.start + call.end) // 2, call.depth))
        facts = page.facts()
        assert (facts["Name"], facts["On"]) == (name, f"rank {rank}")
        assert (facts["Start"], facts["End"]) == (seconds(call.start), seconds(call.end))
        assert exact_ns(facts["Duration"]) == call.end - call.start
        assert page.texts("#tree .chosen .name") == [name]
        if name == "iteration":
            line = line_of("iterations.c", "the loop's body")
            assert facts["At"] == f"iterations.c:{line}"
            shown = [f'{line}    UNITRACE_SCOPE("iteration"); /* the loop\'s body */']
            assert page.texts(".picked-line") == shown * page.is_served
    assert page.text("#selected .callers") == "iterations › iteration › solve"


@in_both_forms
def test_a_picked_message_is_the_one_that_otf2_print_shows(page, job):
    run, locations = job
    sent, received = locations[2].sends[6], locations[0].receives[6]
    page.open(run, view="ranks=0,2")
    show(page, sent.ns, received.ns)

    start, end = page.place(2, sent.ns), page.place(0, received.ns)
    page.stroke([(one + other) // 2 for one, other in zip(start, end)])
    facts = page.facts()
    assert exact_ns(facts.pop("Under way")) == received.ns - sent.ns
    assert facts == {
        "Name": "Message",
        "Sender": "rank 2",
        "Receiver": "rank 0",
        "Tag": str(sent.tag),
        "Bytes": f"{sent.bytes:,}",
        "Sent": seconds(sent.ns),
        "Received": seconds(received.ns),
    }
    page.press("rank 0", "selected")
    assert page.facts()["Start"] == seconds(calls_named(locations[0], "MPI_Sendrecv")[6].start)
    page.press("From rank 0 to rank 1", "selected")
    assert page.facts()["Bytes"] == f"{locations[0].sends[6].bytes:,}"


@in_both_forms
def test_a_counter_has_exact_values_on_an_axis_that_fits(page, job):
    run, locations = job
    readings = [reading for reading in locations[1].values if reading.name == "particles"]
    page.open(run, view="ranks=1")

    def axis():
        return page.texts("#counter-axis span")

    page.choose("#counter-choice", "particles")
    assert axis() == ["1,000,200", "1,000,400", "1,000,600", "1,000,800"]
    page.change(from_=readings[2].ns, to=readings[4].ns - 1)
    assert axis() == ["1,000,220", "1,000,240", "1,000,260", "1,000,280", "1,000,300"]
    page.stroke(page.place_in("#counter-chart", 0.02, 0.9))
    assert page.facts() == {
        "Name": "particles",
        "Value": "1,000,201",
        "On": "rank 1",
        "Time": seconds(readings[2].ns),
    }
    page.type("#counter-chart", Keys.ARROW_RIGHT)
    assert page.facts()["Value"] == "1,000,301"
    page.press("All")
    page.choose("#counter-choice", "residual")
    page.type("#counter-log", Keys.SPACE)
    assert [float(tick) for tick in axis()] == [1e-9, 1e-6, 1e-3]


@in_both_forms
def test_waiting_has_its_own_colour_and_leads_to_its_cause(late):
    assert late.texts("#legend .key") == ["Computing", "MPI transfer", "Waiting in MPI"]
    for line in (-1, 0):
        colours = [late.colour(0, ms * MS, line)[0] for ms in (80, 700, 1070)]
        assert colours == ["Computing", "Waiting in MPI", "MPI transfer"]

    late.stroke(late.place(0, 700 * MS, 0))
    assert late.text("#tooltip").startswith("MPI_Recv900 ms on rank 0Late sender, for rank 1")
    assert late.texts("#waits li") == ["Late sender, for rank 1: 790 ms"]
    assert (late.facts()["Waiting in MPI"], late.facts()["MPI transfer"]) == ("790 ms", "110 ms")
    late.press("Late sender, for rank 1")
    assert (late.facts()["Name"], late.facts()["On"]) == ("assemble", "rank 1")


def test_the_critical_path_stands_out(late):
    late.change(level="threads", critical=True)

    strong = [late.colour(rank, ms * MS)[1] for rank in (0, 1) for ms in (500, 1070)]
    assert strong.count(True) == 2 and strong[0] is False and strong[2] is True


def test_zoom_and_pan_by_key(late):
    whole = late.picture("#lanes")

    late.type("#lanes", "+")
    assert late.range() == (275 * MS, 825 * MS) and late.picture("#lanes") != whole
    assert late["#cursor"].is_displayed()
    assert float(late["#cursor"].get_attribute("data-time")[:-2]) == approx(0.55, abs=0.001)
    late.type("#lanes", "ddd")
    assert late.range() == (550 * MS, 1100 * MS)
    late.type("#lanes", Keys.HOME)
    assert late.picture("#lanes") == whole
    late.type("#lanes", Keys.ARROW_DOWN, Keys.SHIFT, Keys.ARROW_LEFT, Keys.NULL, Keys.ENTER)
    assert late.facts()["Name"] == "beta"
    late.type("#lanes", "f")
    assert late.range() == (85 * MS, 215 * MS)
    late.type("#lanes", "+" * 40)
    assert late.range()[1] - late.range()[0] == 10 and late.colour(1, late.range()[0] + 7, 1)[1]


def test_zoom_and_pan_by_mouse_and_wheel(late):
    near = {"abs": 3 * MS}

    late.stroke(*(late.place_in("#time-axis", x, 0.5) for x in (0.2, 0.4, 0.6)))
    assert late.range() == approx((220 * MS, 660 * MS), **near)
    late.stroke(late.place(1, 500 * MS), late.place(1, 450 * MS), late.place(1, 400 * MS))
    assert late.range() == approx((320 * MS, 760 * MS), **near) and "pick" not in late.view()
    point = late.place(1, 400 * MS)
    late.wheel(*point, 0, -200)
    assert late.range()[1] - late.range()[0] < 350 * MS
    assert late.place(1, 400 * MS) == approx(point, abs=2)
    start, end = late.range()
    late.wheel(*point, 100, 0)
    assert late.range()[0] > start and late.range()[1] - late.range()[0] == end - start
    late.stroke(late.place_in("#overview", 0.85, 0.5))
    assert sum(late.range()) / 2 == approx(935 * MS, **near)
    late.browser.back()
    late.settle()
    assert late.range() == (0, 1100 * MS)


def test_a_phone(phone, late):
    late.script("byId('timeline').scrollIntoView()")
    late.stroke(late.place(1, 500 * MS, 1), kind="touch")
    assert (late.facts()["Name"], late.facts()["On"]) == ("assemble", "rank 1")
    assert 0 < late.place_in("#selected dd", 0.5, 0.5)[1] < 800
    late.pinch(*late.place(1, 550 * MS), 30, 90)
    assert late.range() == approx((367 * MS, 733 * MS), abs=15 * MS)

    covered = """return [...document.querySelectorAll("header *, #timeline > .tools *")]
        .filter((one) => one.matches("button, input, select") && one.offsetParent)
        .filter((one) => {
            one.scrollIntoView();
            const { left, top, width, height } = one.getBoundingClientRect();
            return document.elementFromPoint(left + width / 2, top + height / 2) !== one;
        }).map((one) => one.id)"""
    assert late.script(covered) == []
    assert late.script("return document.documentElement.scrollWidth") == 390
    late.script("byId('tree').scrollIntoView(); byId('tree').scrollLeft = 1000")
    for cell in ("first-child", "last-child"):
        assert 0 < late.place_in(f"#tree td:{cell}", 0.5, 0.5)[0] < 390
    late.press("Drop the selection")
    late.press("Balance")
    late.stroke(late.place_in("#bars", 0.25, 0.5), kind="touch")
    assert late.text("#balance-detail").startswith("rank 0: ")
    late.stroke(late.place_in("#bars", 0.6, 0.5), kind="touch")
    assert late.text("#balance-detail").startswith("rank 1: ")


def test_rows_fold_sort_filter_and_grow(page, user):
    with Foreign(user.directory / "other", 4, hosts=2) as other:
        other.add_threads(1, 1)
        for location, ms in enumerate([100, 200, 400, 300, 200]):
            other.visit(location, "work", 0, ms)
    page.open("other")
    threads = ["rank 1", "thread 0", "thread 1"]

    assert page.rows() == ["node0", "rank 0", *threads, "node1", "rank 2", "rank 3"]
    page.choose("#level", "Hosts")
    assert page.rows() == ["node0", "node1"]
    page.press("node0")
    page.press("rank 1", "row-names")
    assert page.rows() == ["node0", "rank 0", *threads, "node1"]
    page.choose("#level", "Ranks")
    page.choose("#sort", "Most work")
    assert page.rows() == ["rank 2", "rank 3", "rank 1", "rank 0"]
    for text, ranks in ((" NODE1", "23"), ("0 - 1; 3,", "310"), ("Ranks 1-", "231"), ("7", "2310")):
        page.change(ranks=text)
        assert page.rows() == [f"rank {rank}" for rank in ranks]
    assert page.text("#problem").startswith("No rank matches “7”.")
    page.change(ranks="")
    height = page[".row-name"].size["height"]
    page.press("Taller rows")
    assert page[".row-name"].size["height"] > 1.3 * height


@in_both_forms
def test_a_finding_leads_to_an_instance_and_to_its_cause(page, simulate):
    finding = simulate(ring_with_extra(48, 10, rounds=200))["findings"][0]
    page.open("other")
    assert page.text("#finding-list p") == finding["text"]

    page.press("Show in the timeline")
    start, end = page.range()
    assert start < finding["from_s"] * 1e9 < finding["to_s"] * 1e9 < end < start + 60 * MS
    assert "rank 2" in page.rows() and page.texts("#tree .cause.chosen .name") == ["extra"]
    page.change(messages=False)
    inside = round(finding["to_s"] * 1e9) - 5 * MS
    assert is_outlined(page, 2, inside) and not is_outlined(page, 1, inside)
    page.stroke(page.place(2, inside))
    assert page.facts()["Name"] == "extra"


@in_both_forms
def test_the_address_holds_the_view(page, job):
    run, locations = job
    call = calls_named(locations[2], "solve")[3]
    page.open(run, view="messages=false")
    show(page, call.start, call.end)
    page.stroke(page.place(2, (call.start + call.end) // 2, 1))
    page.press("rank 1", "row-names")
    page.choose("#counter-choice", "particles")
    page.type("#ranks", "1,2")
    page.type("#search", "sol")
    page.type("#show-critical", Keys.SPACE)
    page.press("Functions")
    page.press("Calls", "functions")
    page.press("Light or dark")
    page.type("#divider", Keys.ARROW_DOWN)

    def seen():
        return page.picture("#lanes"), page.rows(), page.texts("#selected, #functions, #scope")

    before, view = seen(), page.view()
    page.load(page.browser.current_url)
    assert seen() == before and page.view() == view and page.facts()["Name"] == "solve"
    page.load(
        f"{page.address}#from=x&to=1e99&top=-5&level=?&pick=call:9:x&finding=7&frame=0.5&tab=a"
    )
    assert page.range()[0] == 0 and "iteration" in page.names()


def test_a_large_run_zooms_down_to_one_call_and_is_saved(page, user, program, downloads):
    user.run(program(RING_ARCHIVE, "-lopen-trace-format2", plain=True), "4", "15000")
    page.open("ring")
    assert re.fullmatch(r"One message in \d+ is drawn\.", page.text("#timeline-note"))

    page.change(from_=9000 * MS)
    page.type("#search", "MPI_Allreduce", Keys.ENTER)
    facts = page.facts()
    assert (facts["Name"], facts["End"]) == ("MPI_Allreduce", seconds(9001 * MS))
    page.type("#search", Keys.ENTER)
    assert facts["Start"] < page.facts()["Start"] < facts["End"]
    assert page.text("#timeline-note") == ""
    facts, (start, end), tree = page.facts(), page.range(), page.column("Inclusive")
    page.press("Save page")
    file = downloads / "program.html"
    eventually(lambda: file.exists() and file.read_text().endswith("</html>\n"))

    page.is_served = False
    page.load(file.as_uri())
    assert (page.facts(), page.range(), page.column("Inclusive")) == (facts, (start, end), tree)
    page.open("ring", view=f"from={start}&to={end}")
    assert "This page is summarised in steps of" in page.text("#timeline-note")
    assert page.text("#scope").endswith("estimated from this page’s summary")
    assert page.file.stat().st_size < 20e6
    page.open("ring", f"--from={start}ns", f"--to={end}ns", view="search=MPI_Allreduce")
    assert page.text("#timeline-note") == "" and page.column("Inclusive") == tree


@in_both_forms
def test_many_ranks_are_grouped(page, user):
    with Foreign(user.directory / "other", 600) as other:
        for rank in range(600):
            other.visit(rank, "work", 0, 300 if rank == 377 else 100)
    page.open("other")

    assert page.rows()[:2] == ["ranks 0–49", "ranks 50–99"]
    page.press("Balance")
    assert page.text("#balance-detail").startswith("rank 377 (the busiest of 2 ranks)")
    page.press("rank 377", "balance")
    assert "rank 377" in page.rows()
    page.choose("#sort", "Most work")
    page.choose("#level", "Ranks")
    assert page.rows()[:2] == ["rank 377", "rank 0"]


def test_messages_that_are_long_under_way_do_not_hide_the_calls(page, user):
    with Foreign(user.directory / "other", 2) as other:
        for i in range(100):
            other.visit(0, "work", 10 * i, 10 * i + 9), other.send(0, 1, 10 * i + 9, 10 * i + 10)
            other.receive(1, 0, 1000 + 10 * i, 1001 + 10 * i)
    page.open("other", view=f"from={800 * MS}&to={900 * MS}")

    page.stroke(page.place(0, 855 * MS, 0))
    assert page.facts()["Name"] == "work"
    x, y = page.place(0, 859 * MS)
    page.stroke([x + 6, y + 3])
    assert (page.facts()["Sent"], page.facts()["Received"]) == ("0.859000000 s", "1.851000000 s")


def test_a_lock_s_holder_is_marked_and_not_those_that_wait(page, user):
    with Foreign(user.directory / "other", 1) as other:
        other.add_threads(0, 2)
        for thread in range(3):
            writer, taken = other.ranks[thread], [0, 900, 910][thread]
            with other.inside(thread, "update", thread, [900, 910, 920][thread]):
                with other.inside(thread, "pthread_mutex_lock", thread, taken):
                    writer.thread_acquire_lock(taken, Paradigm.PTHREAD, 1, thread)
                writer.thread_release_lock([900, 910, 920][thread], Paradigm.PTHREAD, 1, thread)
    page.open("other")

    page.press("Show in the timeline")
    assert [is_outlined(page, thread, 500 * MS) for thread in range(3)] == [True, False, False]
    assert page.colour(1, 500 * MS, 1)[0] == "Waiting for threads"
    page.type("#finding-list button", Keys.ESCAPE)
    assert not is_outlined(page, 0, 500 * MS) and "finding" not in page.view()


def test_a_level_holds_after_its_reading_and_a_rate_before_it(page, user):
    with Foreign(user.directory / "other", 1) as other:
        with other.inside(0, "work", 0, 1000):
            point = {"metric_mode": MetricMode.ABSOLUTE_POINT, "value_type": Type.UINT64}
            members = [other.define.metric_member(u, unit=u, **point) for u in ("cells", "1/s")]
            metric = other.define.metric_class(members, MetricOccurrence.ASYNCHRONOUS)
            for ms in (100, 300, 500):
                other.ranks[0].metric(ms, metric, [ms, ms])
    page.open("other")

    for name, ms, value in (("cells", 200, "100"), ("cells", 800, "500"), ("1/s", 200, "300")):
        page.change(from_=ms * MS, to=(ms + 10) * MS)
        page.choose("#counter-choice", f"{name} ({name})")
        assert page.texts("#counter-axis span") == [value]


def test_a_deep_stack_opens_further(page, user):
    with Foreign(user.directory / "other", 1) as other:
        for depth in range(12):
            other.ranks[0].enter(depth, other.region(f"level {depth}"))
        for depth in reversed(range(12)):
            other.ranks[0].leave(100 - depth, other.region(f"level {depth}"))
    page.open("other")

    page.stroke(page.place(0, 50 * MS))
    assert page.facts()["Name"] == "level 11"
    page.press("4 deeper")
    page.stroke(page.place(0, 50 * MS, 10))
    assert page.facts()["Name"] == "level 10" and only(page.texts(".more-lines")) == "fewer"
