"""Writes TAU traces, and counts what they hold."""

import random
import struct
from collections import Counter

LAYOUTS = {"A": "iHHqQ", "B": "qHH4sqQ", "C": "iHHiI"}
START_US = 1_700_000_000_000_000
OWN_EVENTS = {
    ("TRACER", 0, "EV_INIT", "none"): 60000,
    ("TRACER", 0, "FLUSH", "EntryExit"): 60001,
    ("TRACER", 0, "FLUSH_CLOSE", "none"): 60003,
    ("TRACER", 0, "WALL_CLOCK", "none"): 60005,
    ("TRACER", 0, "CONT_EVENT", "none"): 60006,
    ("TAU_MESSAGE", -7, "MESSAGE_SEND", "par"): 60007,
    ("TAU_MESSAGE", -8, "MESSAGE_RECV", "par"): 60008,
}
INIT, FLUSH, CLOSE, WALL_CLOCK, CONTINUATION, SEND, RECEIVE = OWN_EVENTS


def timer(name, group="TAU_USER"):
    return (group, 0, name + " ", "EntryExit")


def user_event(name, grows=0):
    return ("TAUEVENT", grows, name, "TriggerValue")


class Thread:
    """Each record takes one microsecond, unless it says otherwise."""

    def __init__(self, trace, node, number):
        self.trace, self.node, self.number, self.now = trace, node, number, trace.start
        self.records, self.stack = [], []
        self.put(INIT, 3)
        self.put(WALL_CLOCK, trace.start // 10**6)

    def put(self, event, parameter, after=1, node=None):
        self.now += after
        node = self.node if node is None else node
        self.records.append((event, node, self.number, parameter, self.now))

    def enter(self, name, group="TAU_USER", after=1):
        self.put(timer(name, group), 1, after)
        self.stack.append((name, group, self.now))

    def leave(self, after=1):
        path = "/".join(name for name, _, _ in self.stack)
        name, group, entered = self.stack.pop()
        self.put(timer(name, group), -1, after)
        self.trace.visits[self.node, self.number, path] += 1
        self.trace.microseconds[self.node, self.number, path] += self.now - entered

    def visit(self, name, lasting=1):
        self.enter(name)
        self.leave(lasting)

    def sample(self, name, value, grows=0):
        for parameter in (0, value, 0):
            self.put(user_event(name, grows), parameter)

    def message(self, event, peer, tag, size, node=None):
        bits = size & 0xFFFF | (tag & 0xFF) << 16
        if self.trace.is_old:
            bits |= peer << 24
        else:
            bits |= (peer & 0xFF) << 24 | size >> 16 << 32 | tag >> 8 << 48 | peer >> 8 << 56
        self.put(event, bits, node=node)


class Trace:
    def __init__(self, layout="A", order="<", start=START_US):
        self.format, self.layout, self.start = struct.Struct(order + LAYOUTS[layout]), layout, start
        self.is_old = layout != "A" or start < 1_120_176_000_000_000
        self.threads, self.visits, self.microseconds = {}, Counter(), Counter()

    def thread(self, node, number=0):
        if (node, number) not in self.threads:
            self.threads[node, number] = Thread(self, node, number)
        return self.threads[node, number]

    def send(self, sender, receiver, tag, size):
        source, target = self.thread(sender), self.thread(receiver)
        source.enter("MPI_Send()", "MPI")
        source.message(SEND, receiver, tag, size)
        source.leave()
        target.now = max(target.now, source.now)
        target.message(RECEIVE, sender, tag, size)

    def _pack(self, numbers, records):
        bits = 32 if self.layout == "C" else 64
        padding = [b"\xaa" * 4] if self.layout == "B" else []
        half = 1 << bits - 1
        return b"".join(
            self.format.pack(
                numbers[event],
                node,
                thread,
                *padding,
                (value + half) % 2**bits - half,
                at % 2**bits,
            )
            for event, node, thread, value, at in records
        )

    @staticmethod
    def _ended(thread):
        ends = [(CLOSE, 0), (WALL_CLOCK, thread.now // 10**6)]
        return thread.records + [(e, thread.node, thread.number, v, thread.now) for e, v in ends]

    @staticmethod
    def _define(path, records, seed, fixed):
        events = sorted(({record[0] for record in records} | set(OWN_EVENTS)) - set(fixed))
        random.Random(seed).shuffle(events)
        numbers = {event: number for number, event in enumerate(events, 1)} | fixed
        promised = len(numbers) + bool(fixed)  # as TAU does
        lines = [f"{promised} dynamic_trace_events", '# FunctionId Group Tag "Name Type"']
        lines += [f'{n} {e[0]} {e[1]} "{e[2]}" {e[3]}' for e, n in numbers.items()]
        path.write_text("\n".join(lines) + "\n")
        return numbers

    def write(self, directory, form="threads"):
        """Every node numbers its events in another way."""
        directory.mkdir()
        files = {}
        for (node, number), thread in self.threads.items():
            definitions, trace = {
                "threads": (f"events.{node}.edf", f"tautrace.{node}.0.{number}.trc"),
                "nodes": (f"events.{node}.edf", f"tau.{node:04}.trc"),
                "merged": ("tau.edf", "tau.trc"),
            }[form]
            files.setdefault(definitions, {}).setdefault(trace, []).extend(self._ended(thread))
        for name, traces in files.items():
            every = [record for records in traces.values() for record in records]
            fixed = {} if form == "merged" else OWN_EVENTS
            numbers = self._define(directory / name, every, name, fixed)
            for trace, records in traces.items():
                records = records if form == "threads" else sorted(records, key=lambda r: r[4])
                (directory / trace).write_bytes(self._pack(numbers, records))
        return directory


def ring(nodes, steps=3, **options):
    trace = Trace(**options)
    for node in range(nodes):
        trace.thread(node).enter("main")
    for step in range(steps):
        for node in range(nodes):
            trace.thread(node).visit("work", lasting=10 + node % 7)
            trace.thread(node).sample("step", step + 1)
            trace.send(node, (node + 1) % nodes, tag=step % 100, size=64)
    for node in range(nodes):
        trace.thread(node).leave()
    return trace
