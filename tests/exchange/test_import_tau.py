"""unitrace import tau."""

import random
from collections import Counter

import pytest
from harness import by_path, named_paths, only, said, tree, visits, warnings
from tau_profiles import read_profiles
from tau_traces import CONTINUATION, FLUSH, RECEIVE, SEND, START_US, Trace, ring, timer, user_event

WRAP_US = 2**32


def imported(user, trace, form="threads", status=0):
    if trace:
        trace.write(user.directory / "tau", form)
    return user.run("unitrace", "import", "tau", "tau", "-o", "run", status=status)


def assert_paths(user, trace, places=None):
    for node, thread in places or trace.threads:
        report = user.report("--rank", str(node), "--thread", str(thread))
        found = {
            (node, thread, name): (path["visits"], round(path["inclusive_s"] * 1e6))
            for name, path in named_paths(report)
            if path["parent"] is not None
        }
        assert found == {
            place: (count, trace.microseconds[place])
            for place, count in trace.visits.items()
            if place[:2] == (node, thread)
        }


def counters(report):
    return {c["name"]: (c["count"], c["sum"], c["min"], c["max"]) for c in report["counters"]}


def random_trace(seed, **options):
    trace, dice = Trace(**options), random.Random(seed)
    for _ in range(400):
        thread = trace.thread(dice.randrange(3), dice.randrange(2))
        if thread.stack and dice.random() < 0.5:
            thread.leave(after=dice.choice([0, 1, 70, 5_000_000]))
        else:
            thread.enter(dice.choice(["a", "b", 'say "c"']), after=dice.choice([0, 1, 100]))
    for thread in trace.threads.values():
        while thread.stack:
            thread.leave()
    return trace


@pytest.mark.parametrize("form", ["threads", "nodes", "merged"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", "ABC")
def test_each_layout_byte_order_and_form(user, layout, order, form):
    start = START_US // WRAP_US * WRAP_US - 1_000_000  # so that 32 bits of time wrap on the way
    trace = random_trace(layout + order + form, layout=layout, order=order, start=start)
    trace.send(0, 2, tag=200, size=60_000)
    for value in (5, 0, -7):
        trace.thread(1, 1).sample("items", value)
    assert warnings(imported(user, trace, form)) == []
    assert_paths(user, trace)
    assert user.report()["complete"] and counters(user.report()) == {"items": (3, -2, -7, 5)}
    archive = user.archive()
    message = only(archive.messages())
    assert (message.sender, message.receiver, message.tag, message.size) == (0, 2, 200, 60_000)
    assert archive.series("items", rank=1) == [5, 0, -7]
    traced = Counter()
    for (node, thread, path), count in trace.visits.items():
        traced[node, thread, path.split("/")[-1]] += count
    assert archive.visits == traced + Counter({(2, 0, "unitrace_message_receive"): 1})


@pytest.mark.parametrize(
    "options, tag, size",
    [({}, 0x1234, 0x30004), ({"start": 10**15}, 7, 99), ({"layout": "B"}, 7, 99)],
)
def test_peers_past_255_in_both_packings(user, options, tag, size):
    trace = Trace(**options)
    for node in range(259):
        trace.thread(node)
    trace.send(1, 258, tag, size)
    assert warnings(imported(user, trace, "merged")) == []
    message = only(user.archive().messages())
    assert (message.sender, message.receiver, message.tag, message.size) == (1, 258, tag, size)


def test_two_thousand_nodes_with_few_descriptors(user):
    trace = ring(2000, steps=1)
    trace.write(user.directory / "tau")
    result = user.run("sh", "-c", "ulimit -n 32 && exec unitrace import tau tau -o run")
    assert warnings(result) == []
    assert tree(user.report()) == {"main": 2000, "main/work": 2000, "main/MPI_Send()": 2000}
    assert_paths(user, trace, [(0, 0), (256, 0), (1999, 0)])
    assert len(user.unchecked_archive().messages()) == 2000
    assert list((user.directory / "run").glob("spool*")) == []


def test_a_long_thread_fills_many_windows(user):
    trace = ring(2, steps=4000)
    imported(user, trace)
    assert_paths(user, trace)
    archive = user.archive()
    assert len(archive.messages()) == 8000
    assert archive.series("step", rank=1) == list(range(1, 4001))


def test_names_stay_whole_and_apart(user):
    trace = Trace()
    thread, long = trace.thread(0), "x" * 100_000
    for name in (long + "1", long + "2", "  indented", "same", "f [{f.c} {12,3}-{20,1}]"):
        thread.visit(name)
    thread.sample("same", 4)
    thread.enter("no group", group="")
    thread.leave()
    assert warnings(imported(user, trace)) == []
    paths = by_path(user.report())
    assert len([name for name in paths if name.startswith("x" * 30_000)]) == 2
    assert {"  indented", "same", "no group"} < set(paths)
    placed = paths["f [{f.c} {12,3}-{20,1}]"]
    assert (placed["file"], placed["line"], placed["group"]) == ("f.c", 12, "TAU_USER")
    assert counters(user.report()) == {"same": (1, 4, 4, 4)}
    user.archive()


def test_metadata_metrics_and_tau_s_own_records(user):
    trace = Trace()
    thread, total = trace.thread(0), 0
    for pair in ("Hostname | n07", "Executable | /bin/app", "empty | ", "a | b", "a | b"):
        thread.sample(pair, 1)
    thread.put(user_event("TauTraceClockOffsetStart"), 0)
    for step, gain in [("outer", 0), ("inner", 10), (None, 200), (None, 3000)]:
        thread.enter(step) if step else thread.leave()
        total += gain
        thread.put(user_event("PAPI_FP_OPS", grows=1), total, after=0)
        thread.put(FLUSH, 1)
        thread.put(FLUSH, -1)
        thread.sample("heap", total, grows=1)
    thread.records.append((CONTINUATION, 9, 9, 123, 2**63))
    assert warnings(imported(user, trace)) == []
    report = user.report()
    assert (report["program"], only(report["locations"])["host"]) == ("app", "n07")
    assert counters(report) == {"a | b": (2, 2, 1, 1), "heap": (4, 3430, 0, 3210)}
    assert_paths(user, trace)
    counted = {name: path["metrics"]["PAPI_FP_OPS"] for name, path in by_path(report).items()}
    assert counted["outer"] == {"inclusive": 3210, "exclusive": 3010}
    assert counted["outer/inner"] == {"inclusive": 200, "exclusive": 200}
    assert user.archive().series("PAPI_FP_OPS") == [0, 10, 210, 3210]


@pytest.mark.parametrize("form", ["threads", "merged"])
def test_a_message_that_is_recorded_for_another_node(user, form):
    trace = ring(2, steps=1)
    trace.thread(0).now += 1000
    trace.thread(0).message(SEND, 1, 77, 8)
    trace.thread(0).message(RECEIVE, 0, 77, 8, node=1)
    assert warnings(imported(user, trace, form)) == []
    assert [(m.sender, m.receiver) for m in user.archive().messages() if m.tag == 77] == [(0, 1)]


def cut(size):
    return lambda file: file.write_bytes(file.read_bytes()[:size])


def overwrite(at, data):
    def damage(file):
        whole = file.read_bytes()
        file.write_bytes(whole[:at] + data + whole[at + len(data) :])

    return damage


def remove(file):
    file.unlink()


TRACE, DEFINITIONS = "tautrace.1.0.0.trc", "events.1.edf"
# Records 4 and 5 are the first visit of "work".
DAMAGES = {
    "no trace": (TRACE, remove, "is missing", 0),
    "no definitions": (DEFINITIONS, remove, "is missing", 0),
    "empty trace": (TRACE, cut(0), "it is empty", 0),
    "empty definitions": (DEFINITIONS, cut(0), "defines no events", 0),
    "crash": (TRACE, cut(5 * 24), "ends early", 1),
    "cut record": (TRACE, cut(6 * 24 + 7), "cut in the middle", 1),
    "zeros": (TRACE, overwrite(4 * 24, bytes(48)), "2 of them, the first at byte 96", 2),
    "noise": (TRACE, overwrite(0, random.Random(1).randbytes(2000)), "does not start with", 0),
    "far future": (TRACE, overwrite(24 + 21, b"\x0c"), "1 of them, the first at byte 24", 3),
    "far past": (TRACE, overwrite(24 + 21, b"\x01"), "go back in time", 3),
    "cut definitions": (DEFINITIONS, cut(-70), "is skipped, since", 3),
    "not a file": (TRACE, lambda file: (file.unlink(), file.mkdir()), "not a regular file", 0),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_bad_file_is_named_and_the_rest_imported(user, damage):
    name, spoil, cause, works = DAMAGES[damage]
    trace = ring(3)
    spoil(trace.write(user.directory / "tau") / name)
    assert cause in only(line for line in warnings(imported(user, None)) if name in line)
    report = user.report()
    assert any(name in line for line in report["warnings"])
    assert report["complete"] == (damage in ("far past", "cut definitions"))
    assert visits(report)["work"] == 6 + works
    assert_paths(user, trace, [(0, 0), (2, 0)])
    archive = user.archive(complete=report["complete"])
    assert archive.visits_of("work") == 6 + works
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"] == report["complete"]


@pytest.mark.parametrize("form", ["threads", "nodes"])
@pytest.mark.parametrize(
    "layout, places, error",
    [
        ("A", [0], 2**44),
        ("A", [0], -(2**44)),
        ("A", [-1], 2**44),
        ("A", [3, 4, 5, 6], 2**44),
        ("B", [3], 2**27),
        ("C", [3], 2**30),
        ("C", [3], -(2**28)),
    ],
)
def test_a_damaged_time_spoils_no_other(user, form, layout, places, error):
    trace = Trace(layout=layout)
    thread = trace.thread(0)
    thread.enter("main")
    for _ in range(4):
        thread.put(FLUSH, 1)
    for _ in range(5):
        thread.visit("work")
    thread.leave()
    file = only(trace.write(user.directory / "tau", form).glob("*.trc"))
    records = [list(record) for record in trace.format.iter_unpack(file.read_bytes())]
    for place in places:
        records[place][-1] = (records[place][-1] + error) % (WRAP_US if layout == "C" else 2**64)
    file.write_bytes(b"".join(trace.format.pack(*record) for record in records))
    first = places[0] % len(records) * trace.format.size
    assert f"{len(places)} of them, the first at byte {first}" in only(
        warnings(imported(user, None))
    )
    assert_paths(user, trace)
    assert user.report()["paths"][0]["inclusive_s"] < 1


@pytest.mark.parametrize("layout", "AC")
def test_long_pauses_are_not_damage(user, layout):
    trace = Trace(layout=layout)
    for minutes in (69, 2, 30, 40, 36, 36, 1, 69):
        trace.thread(0).visit("work", lasting=minutes * 60_000_000)
    trace.thread(0).now += 3000_000_000
    assert warnings(imported(user, trace)) == []
    assert_paths(user, trace)


@pytest.mark.parametrize("other", [0, 1])
def test_a_group_that_is_lost_is_told(user, other):
    trace = Trace()
    for node, group in [(0, "TAU_IO"), (other, "TAU_FIELD")]:
        trace.thread(node).enter("twin", group)
        trace.thread(node).leave()
    assert f"'twin' in tau/events.{other}.edf" in only(warnings(imported(user, trace)))
    assert tree(user.report()) == {"twin": 2}


@pytest.mark.parametrize("node", range(3))
def test_a_node_without_any_file(user, node):
    trace = ring(3)
    for file in trace.write(user.directory / "tau").glob(f"*[se].{node}.*"):
        file.unlink()
    assert f"node {node}" in warnings(imported(user, None))[0]
    assert not user.report()["complete"]
    assert_paths(user, trace, [(other, 0) for other in range(3) if other != node])
    user.archive(complete=False)


def test_a_missing_thread_leaves_the_others_their_numbers(user):
    trace = Trace()
    trace.thread(0, 2).visit("late")
    found = warnings(imported(user, trace))
    assert found == ["tautrace.0.0.0.trc is missing", "tautrace.0.0.1.trc is missing"]
    assert_paths(user, trace)
    user.archive(complete=False)


def test_nodes_that_lie_far_apart_are_renumbered(user):
    trace = Trace()
    trace.send(4000, 30_000, tag=1, size=2)
    assert "far apart" in only(warnings(imported(user, trace)))
    message = only(user.archive().messages())
    assert (message.sender, message.receiver) == (0, 1)


def test_bad_nesting_and_unequal_clocks_are_told(user):
    trace = ring(2, steps=1)
    thread = trace.thread(0)
    for name, parameter in [("a", 1), ("b", 1), ("a", -1), ("b", -1), ("c", 1), ("c", -1)]:
        thread.put(timer(name), parameter)
    thread.message(RECEIVE, 1, 9, 1)
    trace.thread(1).now += 1000
    trace.thread(1).message(SEND, 0, 9, 1)
    nesting, clocks = warnings(imported(user, trace))
    assert "innermost open one: 2 of them" in nesting and clocks.startswith("1 of 3 messages")
    assert {"a", "a/b", "c"} < set(tree(user.report()))
    assert user.unchecked_archive().visits_of("b") == 1


def test_a_timer_may_have_the_number_of_a_message(user):
    trace = ring(2)
    directory = trace.write(user.directory / "tau")
    text = (directory / DEFINITIONS).read_text()
    old = int(only(line for line in text.splitlines() if '"work "' in line).split()[0])
    (directory / DEFINITIONS).write_text(text.replace(f"\n{old} ", "\n60007 "))
    records = trace.format.iter_unpack((directory / TRACE).read_bytes())
    packed = (trace.format.pack(60007 if r[0] == old else r[0], *r[1:]) for r in records)
    (directory / TRACE).write_bytes(b"".join(packed))
    assert warnings(imported(user, None)) == []
    assert_paths(user, trace)
    assert len(user.archive().messages()) == 6


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace("\n", " \t\n\n  ").replace(" 0 ", "\t0\t"),
        lambda text: text.replace("EntryExit", "ENTRYEXIT").replace("dynamic", "Dynamic"),
        lambda text: text.replace("dynamic_trace_events", "static").replace('"', ""),
    ],
)
def test_definitions_as_people_save_them(user, resave):
    trace = ring(2)
    file = trace.write(user.directory / "tau") / DEFINITIONS
    file.write_bytes(resave(file.read_text()).encode())
    assert warnings(imported(user, None)) == []
    assert_paths(user, trace)


def test_what_cannot_be_imported_leaves_nothing(user):
    def refusal(*words, status=1):
        result = user.run("unitrace", "import", *words, status=status)
        assert user.runs() == []
        return said(result)[0]

    directory = ring(1).write(user.directory / "tau", "merged")
    assert "the word tau" in refusal("tau", status=2) and "the word" in refusal("x", ".", status=2)
    assert "No such file" in refusal("tau", "nowhere")
    assert "holds no .trc file" in refusal("tau", ".")
    assert "Not a directory" in refusal("tau", "tau", "-o", "tau/tau.trc/run")
    (directory / "tau.edf").write_text((directory / "tau.edf").read_text(), encoding="utf-16")
    assert "tau.edf cannot be read: it is not plain text" in refusal("tau", "tau/tau.trc")
    (directory / "other.trc").touch()
    assert "2 merged traces" in refusal("tau", "tau")
    (directory / "tautrace.65536.0.0.trc").touch()
    assert "past 65535" in refusal("tau", "tau")


def test_an_earlier_run_is_kept(user):
    imported(user, ring(1))
    assert "the earlier run there is now run.1" in said(imported(user, None))
    assert user.report("run")["paths"] == user.report("run.1")["paths"]


@pytest.mark.parametrize("given", [".", "tau.trc"])
def test_a_real_trace_agrees_with_tau_s_own_profiles(user, request, given):
    sample = request.config.getoption("tau_sample")
    if not sample:
        pytest.skip("there is no real run of TAU, in ../shared or from --tau-sample")
    assert warnings(user.run("unitrace", "import", "tau", sample.resolve() / given)) == []
    user.run("unitrace", "export", "tau", "-o", "profiles")
    ours, theirs = read_profiles(user.directory / "profiles"), read_profiles(sample)
    assert ours.keys() == theirs.keys()
    for place, profile in theirs.items():
        assert ours[place].timers == profile.timers
        events = {name: event for name, event in profile.events.items() if " |" not in name}
        assert ours[place].events == events
    sent = sum(
        p.events["Message size sent to all nodes"].count
        for p in (theirs[place] for place in theirs if place[2] == 0)
    )
    assert len(user.archive().messages()) == sent


def test_a_message_of_over_64_mib_has_its_whole_length(user):
    trace, sizes = Trace(), [100_000_000, 3_000_000_000, 5]
    ends = [(SEND, "sent to"), (RECEIVE, "received from")]
    for size in sizes:
        for node, (kind, words) in enumerate(ends):
            thread = trace.thread(node)
            thread.enter("MPI_Sendrecv()", "MPI")
            if size > 5:
                thread.sample(
                    f"Message size {words} all nodes", (size + 2**31) % 2**32 - 2**31
                )
            thread.message(kind, 1 - node, 0, size % 2**26)
            thread.leave()
    imported(user, trace)

    call = by_path(user.report())["MPI_Sendrecv()"]
    assert call["bytes_sent"] == call["bytes_received"] == sum(sizes)


def test_the_start_of_mpi_is_known_by_tau_s_name_for_it(user):
    for run, start_us in ("before", 100_000), ("after", 900_000):
        trace = Trace()
        for node in range(2):
            thread = trace.thread(node)
            for name, lasting in ("MPI_Init_thread()", start_us), ("MPI_Bcast()", 50_000):
                thread.enter(name, "MPI"), thread.leave(lasting)
        trace.write(user.directory / f"tau-{run}")
        user.run("unitrace", "import", "tau", f"tau-{run}", "-o", run)

    assert "MPI_Bcast" in only(user.report("after")["findings"])["text"]
    user.run("unitrace", "diff", "--fail-above=10", "before", "after")
