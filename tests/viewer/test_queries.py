"""The server's answers for random ranges of random traces, against what was written."""

import random
from collections import Counter
from itertools import accumulate
from types import SimpleNamespace

from harness import mpirun, only, said
from otf2.enums import MeasurementMode, MetricMode, MetricOccurrence
from otf2_files import Foreign
from plans import ring_with_extra
from pytest import approx
from viewer import MS, RING_ARCHIVE, Server, data_of

KINDS = (
    "computing io asleep no_core stalled mpi mpi_waiting thread_call thread_waiting mpi_startup "
    "idle unrecorded"
).split()


def grouped(numbers, size):
    return [tuple(numbers[i : i + size]) for i in range(0, len(numbers), size)]


def calls_in(lane, rows):
    """Each is its start, end, depth and name."""
    calls, stack, ns = [], [], 0
    for after, path in grouped(lane["calls"], 2):
        ns += after
        if path >= 0:
            stack.append((ns, rows[path]["name"]))
        else:
            start, name = stack.pop()
            calls.append((start, ns, len(stack), name))
    assert not stack
    return calls


def spans_in(lane):
    numbers, ns = iter(lane["spans"]), lane["from"]
    for length in numbers:
        span = SimpleNamespace(start=ns, end=ns + length, row=next(numbers), awaited=None)
        if (code := next(numbers)) < 0:
            bits = [i for i in range(len(KINDS) + 1) if (-1 - code) >> i & 1]
            span.shares = {[*KINDS, "critical"][i]: next(numbers) / 1000 for i in bits}
        else:
            span.shares = {KINDS[code % 16]: 1, "critical": code // 16}
            if KINDS[code % 16].endswith("waiting"):
                _, span.awaited = next(numbers), next(numbers)
        ns += length
        yield span


def lane_of(server, start, end, cell, locations=(0,), depth=256):
    lanes = [{"locations": locations, "depth": depth}]
    return only(server.ask("lanes", start, end, cell=cell, lanes=lanes)["lanes"])


def kinds_of(server, start, end, locations):
    times = server.ask("sums", start, end, locations=locations, rows=[])["times"]
    return [{k: ns for k, ns in zip(KINDS, own) if ns} for own in grouped(times, len(KINDS) + 1)]


class RandomTrace:
    """Rank 0 nests calls of very different lengths, records a level, and sends to rank 1."""

    def __init__(self, directory, rng):
        self.calls, self.messages, self.readings, self.now = [], [], [], 0
        self.rng = rng
        with Foreign(directory, 2, 10**9) as self.other:
            absolute = MetricMode.ABSOLUTE_POINT
            self.level = self.other.metric(
                "level", MetricOccurrence.ASYNCHRONOUS, metric_mode=absolute
            )
            self.regions = {name: self.other.region(name) for name in ("MPI_Send", "rare", *"abc")}
            while len(self.calls) < 3000:
                self.call(0)
            for sent, received, size, tag in self.messages:
                assert sent <= received
                self.other.ranks[1].mpi_recv(received, 0, self.other.world, tag, size)
        self.end = max(self.now, self.messages[-1][1])

    def pass_time(self):
        self.now += int(10 ** self.rng.triangular(-0.5, 5, 1))

    def call(self, depth):
        rng, writer, start = self.rng, self.other.ranks[0], self.now
        name = "rare" if rng.random() < 0.002 else rng.choice(["MPI_Send", *"abc"])
        writer.enter(start, self.regions[name])
        self.pass_time()
        if name == "MPI_Send":
            received = max(
                [self.now + rng.randrange(1, 20000), *(m[1] for m in self.messages[-1:])]
            )
            self.messages.append((self.now, received, rng.randrange(2**33), rng.randrange(5)))
            writer.mpi_send(self.now, 1, self.other.world, *self.messages[-1][:1:-1])
        while name != "MPI_Send" and depth < 12 and rng.random() < 0.6:
            self.call(depth + 1)
        self.readings.append((self.now, rng.randrange(2**50)))
        writer.metric(self.now, self.level, [self.readings[-1][1]])
        writer.leave(self.now, self.regions[name])
        self.calls.append((start, self.now, depth, name))
        self.pass_time()

    def ranges(self, count):
        yield 0, self.end
        for _ in range(count):
            length = int(self.end ** self.rng.random())
            start = self.rng.randrange(self.end - length + 1)
            yield start, start + length


def check_calls(server, trace, rows, start, end):
    cell = (end - start) // trace.rng.choice([3, 50, 1000]) if end - start > 10000 else 0
    lane = lane_of(server, start, end, cell)
    shown, spans = set(calls_in(lane, rows)), list(spans_in(lane))

    assert shown <= set(trace.calls)
    inside = [call for call in trace.calls if call[0] < end and call[1] > start]
    assert {c for c in inside if min(c[1], end) - max(c[0], start) >= 4 * cell} <= shown
    assert len(spans) <= 2 * (end - start) // cell + 4 if cell else True
    last = max(call[1] for call in trace.calls)
    assert start > last or spans[0].start <= start and spans[-1].end >= min(end, last)
    if spans:
        in_mpi = sum((s.end - s.start) * s.shares.get("mpi", 0) for s in spans)
        true = kinds_of(server, spans[0].start, spans[-1].end, [0])[0]
        assert in_mpi == approx(true.get("mpi", 0), abs=(spans[-1].end - spans[0].start) / 1000)
    shallow = calls_in(lane_of(server, start, end, cell, depth=2), rows)
    assert set(shallow) == {call for call in shown if call[2] < 2}


def check_sums(server, trace, rows, start, end):
    sums = server.ask("sums", start, end, locations=[0], rows=[])
    own, enters, true_own, true_enters = Counter(), Counter(), Counter(), Counter()
    for row, ns, count, _, _ in grouped(sums["paths"], 5):
        if rows[row]["parent"] is not None:
            own[rows[row]["name"]] += ns
            enters[rows[row]["name"]] += count
    nested = Counter()
    for first, last, depth, name in trace.calls:
        ns = max(min(last, end) - max(first, start), 0)
        true_own[name] += ns - nested.pop(depth + 1, 0)
        nested[depth] += ns
        true_enters[name] += start <= first < end

    assert (+own, +enters) == (+true_own, +true_enters)
    sizes = [size for sent, _, size, _ in trace.messages if start <= sent < end]
    assert sums["traffic"] == ([0, -1, len(sizes), sum(sizes)] if sizes else [])
    assert {b: n for b, n, _ in grouped(sums["sizes"], 3)} == Counter(map(int.bit_length, sizes))


def check_messages(server, trace, start, end):
    true = sorted((0, 1, *m) for m in trace.messages if m[0] <= end and m[1] >= start)

    for locations in ([0], [1], [0, 1]):
        answer = server.ask("messages", start, end, locations=locations, most=20000)
        assert (answer["oneIn"], sorted(grouped(answer["list"], 6))) == (1, true)
    few = grouped(server.ask("messages", start, end, locations=[0, 1], most=20)["list"], 6)
    assert set(few) <= set(true) and len(few) < 100


def check_series(server, trace, metric, start, end):
    cell = (end - start) // 40
    series = only(server.ask("series", start, end, cell=cell, metric=metric, locations=[0]))
    shown = list(zip(accumulate(series["times"]), series["values"]))
    inside = [reading for reading in trace.readings if start <= reading[0] <= end]
    before = [reading for reading in trace.readings if reading[0] < start][-1:]
    after = [reading for reading in trace.readings if reading[0] > end][:1]
    extremes = [pick(inside, key=lambda r: r[1]) for pick in (min, max) if inside]

    assert set(before + extremes + after) <= set(shown) <= set(before + inside + after)
    assert series["isThinned"] or shown == before + inside + after
    assert cell < 10 or len(shown) <= 4 * 50


def check_next(server, trace, rows, start, end):
    wanted = [number for number, row in enumerate(rows) if row["name"] == "rare"]
    enters = [call[0] for call in trace.calls if call[3] == "rare" and start <= call[0] < end]

    found = server.ask("next", start, end, locations=[1, 0], rows=wanted)
    assert found == {"location": 0 if enters else None, "time": min(enters, default=end)}


def test_any_range_of_a_random_trace(user, seed):
    trace = RandomTrace(user.directory / "other", random.Random(seed))

    with Server(user, "other") as server:
        data = server.data()
        metric = only(data["trace"]["counters"]["list"])["metric"]
        for start, end in trace.ranges(25):
            check_calls(server, trace, data["rows"], start, end)
            check_sums(server, trace, data["rows"], start, end)
            check_messages(server, trace, start, end)
            check_series(server, trace, metric, start, end)
            check_next(server, trace, data["rows"], start, end)


def test_waiting_and_the_critical_path_agree_with_the_report(user, simulate):
    report = simulate(ring_with_extra(5, 10, rounds=400))

    with Server(user, "other") as server:
        end = server.data()["trace"]["length"] + 1
        kinds = kinds_of(server, 0, end, list(range(5)))
        lanes = [list(spans_in(lane_of(server, 0, end, 3 * MS, [rank]))) for rank in range(5)]
        mean = list(spans_in(lane_of(server, 0, end, 3 * MS, list(range(5)))))
    for own, spans, true in zip(kinds, lanes, report["balance"], strict=True):
        assert own.get("mpi_waiting", 0) == approx(true["waiting_s"] * 1e9, abs=1)
        critical_ns = sum(
            (span.end - span.start) * span.shares.get("critical", 0) for span in spans
        )
        assert critical_ns == approx(true["critical_s"] * 1e9, rel=0.002)
    assert {span.awaited for span in lanes[3]} == {None, 2}
    waiting_ns = sum(
        5 * (span.end - span.start) * span.shares.get("mpi_waiting", 0) for span in mean
    )
    assert waiting_ns == approx(report["time"]["mpi_waiting_s"] * 1e9, rel=0.002)


def test_sleep_lack_of_a_core_and_idle_workers(user):
    with Foreign(user.directory / "other", 1) as other:
        other.add_threads(0, 1)
        team = other.team(0, 1)
        with other.inside(0, "work", 0, 400):
            other.off_core(0, 100, asleep=50), other.off_core(0, 300, no_core=10, asleep=20)
        for start in (400, 700):
            with other.member(0, team, "!$omp parallel", start, start + 100, fork=start):
                pass
            with other.member(1, team, "!$omp parallel", start, start + 100):
                pass

    with Server(user, "other") as server:
        assert kinds_of(server, 0, 800 * MS, [0, 1]) == [
            {"computing": 720 * MS, "asleep": 70 * MS, "no_core": 10 * MS},
            {"computing": 200 * MS, "idle": 200 * MS},
        ]
        assert kinds_of(server, 50 * MS, 100 * MS, [0]) == [{"asleep": 50 * MS}]


def test_a_pause_is_not_shown_as_computing(user):
    with Foreign(user.directory / "other", 1) as other:
        other.visit(0, "before", 0, 100)
        other.ranks[0].measurement_on_off(100, MeasurementMode.OFF)
        other.ranks[0].measurement_on_off(400, MeasurementMode.ON)
        other.visit(0, "after", 400, 500)

    with Server(user, "other") as server:
        assert kinds_of(server, 0, 500 * MS, [0]) == [
            {"computing": 200 * MS, "unrecorded": 300 * MS}
        ]


def test_samples_of_a_steady_beat_keep_its_shares(user, program):
    user.run(program("beat_archive.c", "-lopen-trace-format2", plain=True))
    user.run("unitrace", "report", "beat", "-o", "page.html")
    data = data_of((user.directory / "page.html").read_text())

    with Server(user, "beat") as server:
        end = data["trace"]["length"]
        lanes = [
            data["trace"]["held"]["timeline"]["lanes"][0],
            lane_of(server, 0, end, end // 4000),
        ]
    for lane in lanes:
        ns = sum(span.end - span.start for span in spans_in(lane) if span.row == 1)
        assert data["trace"]["held"]["timeline"]["cell"] > 0 and ns / end == approx(0.25, abs=0.03)


def test_a_page_of_too_many_ranks_has_the_culprit_and_exact_totals(user, program):
    user.run(program(RING_ARCHIVE, "-lopen-trace-format2", plain=True), "4200", "2")
    report = user.report("ring")
    data = data_of(user.run("unitrace", "report", "ring", "--format=html").stdout)

    held, culprits = data["trace"]["held"], [f["culprit_rank"] for f in report["findings"]]
    assert set(held["timeline"]["locations"]) == {*range(0, 4200, 2), *culprits} - {None}
    own_ns = {data["rows"][row]["name"]: ns for row, ns, *_ in grouped(held["sums"]["paths"], 5)}
    true = {path["name"]: path["exclusive_s"] * 1e9 for path in report["paths"][1:]}
    assert own_ns == approx(true) and any(rank % 2 for rank in culprits if rank)


def test_the_tracks_are_kept_and_made_again_if_they_are_damaged(user, program):
    user.run(*mpirun(2), program("chatty.c"), "20000", "a", OUTPUT="run")
    tracks = user.directory / "run" / "unitrace.index" / "tracks"

    def page():
        return user.run("unitrace", "report", "run", "--format=html", "--to=0.5").stdout

    user.report()
    assert not tracks.exists()
    first, made = page(), tracks.stat()
    assert page() == first and tracks.stat().st_mtime_ns == made.st_mtime_ns
    tracks.write_bytes(b"\xff" * made.st_size)
    assert page() == first


def test_a_disk_with_room_for_the_index_but_not_for_the_tracks(user, program, unshare):
    user.run(*mpirun(2), program("chatty.c"), "20000", "a", OUTPUT="run")
    script = """mkdir disk && mount -t tmpfs -o size=30m none disk && cp -r run disk &&
        "$@" disk/run > report.txt && ! cat /dev/zero > disk/filler &&
        "$@" disk/run -o elsewhere.html && TMPDIR=$PWD/disk "$@" disk/run -o nowhere.html"""

    user.run(*unshare, "sh", "-c", script, "sh", "unitrace", "report")
    user.run("unitrace", "report", "run", "-o", "usual.html")
    usual, elsewhere, nowhere = (
        data_of((user.directory / f"{name}.html").read_text())
        for name in ("usual", "elsewhere", "nowhere")
    )
    assert elsewhere == usual
    assert nowhere["whyNoTimeline"].endswith("No space left on device") and "trace" not in nowhere
    # A row's weight in a range comes from the tracks.
    assert nowhere["rows"] == [{**row, "weight": 1} for row in usual["rows"]]


def test_a_page_from_past_the_end_is_refused(user):
    with Foreign(user.directory / "other", 1) as other:
        other.visit(0, "work", 0, 1500)

    result = user.run("unitrace", "report", "other", "--from=2", "-o", "page.html", status=1)
    assert only(said(result)) == "--from is 2.00s, but the trace ends at 1.50s"
    assert not (user.directory / "page.html").exists()
