"""Plants one delay in each of many random MPI programs, and judges the reports on their traces.

The true gain is the difference between two simulations of a program, with the delay and without it.
As a command, this judges the `unitrace` on the PATH and prints each miss.
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from simulated_job import (
    ENTER,
    LARGEST_EAGER,
    LEAVE,
    NO_ROOT,
    ROOTED,
    Collective,
    Job,
    Machine,
    Message,
    build_writer,
)

# The shares of the traces in which the cause and the gain must be right.
RIGHT_CAUSES, RIGHT_GAINS = 0.98, 0.95
GAIN_TOLERANCE, SUM_TOLERANCE_S = 0.05, 1e-6
LEAST_SHARE, LARGEST_SHARE = 0.1, 0.5  # of the run, that the delay is meant to cost

RANKS = (2, 2, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8, 8, 9, 12, 13, 16, 24)
JITTERS = (0, 0.002, 0.01, 0.02, 0.03, 0.05)
PHASES = ("predict", "solve", "correct")
# A kernel may be in several phases, so its name alone does not identify it.
KERNELS = ("flux", "stencil", "forces", "update", "smooth")
SYNCHRONISING = ("Barrier", "Allreduce", "Allreduce", "Allgather", "Alltoall")
BLOCKING = ("ring", "blocking ring", "pairs", "gather", "collective", "collective", "rooted")
NON_BLOCKING = ("halo", "halo", "graph", "non-blocking collective")


def log_uniform(draw, least, most):
    return math.exp(draw.uniform(math.log(least), math.log(most)))


class Pattern:
    """One place in a step at which the ranks communicate, each within its communicator."""

    def __init__(self, program, kind):
        draw = self.draw = program.draw
        self.program, self.kind = program, kind
        self.comms = [0] if draw.random() < 0.6 else draw.choice(program.splits)
        self.period = draw.choice((1, 1, 1, 1, 2, 5))
        self.varies = draw.random() < 0.5  # in its partners or its root, from step to step
        self.tag = draw.choice((0, 0, 7, None))  # None stands for the number of the step
        self.sizes = [
            round(log_uniform(draw, 8, LARGEST_EAGER)),
            round(log_uniform(draw, 2 * LARGEST_EAGER, 32 * LARGEST_EAGER)),
        ]
        self.sizes = draw.choice((self.sizes[:1], self.sizes[1:], self.sizes))
        names = {"collective": SYNCHRONISING, "rooted": ROOTED}.get(kind, SYNCHRONISING + ROOTED)
        self.name = draw.choice(names)
        one_by_one = program.machine.background_progress and draw.random() < 0.3
        self.wait = "MPI_Wait" if one_by_one else "MPI_Waitall"
        self.has_messages = kind not in ("collective", "rooted", "non-blocking collective")
        self.choose_partners()

    def __str__(self):
        words = [self.kind]
        if self.has_messages:
            protocols = ("eager" if size <= LARGEST_EAGER else "rendezvous" for size in self.sizes)
            words += ["+".join(protocols), *[self.wait] * (self.kind in NON_BLOCKING)]
        else:
            words.append(self.name)
        words += ["split"] * (self.comms != [0]) + ["varying"] * self.varies
        return " ".join(words + [f"every {self.period}"] * (self.period > 1))

    def choose_partners(self):
        sizes = {comm: len(self.program.comms[comm]) for comm in self.comms}
        if self.has_messages:
            self.partners = {comm: self.links(size) for comm, size in sizes.items()}
        else:
            self.partners = {comm: self.draw.randrange(size) for comm, size in sizes.items()}

    def links(self, size):
        """Gives the sender and the receiver of each message, as ranks of the communicator."""
        draw, places = self.draw, range(size)
        if self.kind == "ring":
            shift = draw.choice((1, size - 1, draw.randrange(1, size)))
            return [(place, (place + shift) % size) for place in places]
        if self.kind == "blocking ring":
            return [(place, (place + 1) % size) for place in (*places[::2], *places[1::2])]
        if self.kind == "gather":
            root = draw.randrange(size)
            return [(place, root) for place in places if place != root]
        if self.kind == "graph":
            return [(place, (place + draw.randrange(1, size)) % size) for place in places]
        if self.kind == "pairs":
            order = draw.sample(places, size)
            links = list(zip(order[::2], order[1::2]))
            return links + [link[::-1] for link in links if draw.random() < 0.7]
        width = draw.choice([width for width in range(2, size + 1) if size % width == 0])
        links = [(place, place + 1) for place in places if (place + 1) % width]
        links += [(place, place + width) for place in range(size - width)]
        if draw.random() < 0.5:
            links += [(place + width - 1, place) for place in places[::width]]
        return links + [link[::-1] for link in links]

    def messages(self, step):
        tag, messages = step if self.tag is None else self.tag, []
        for comm, links in self.partners.items():
            ranks = self.program.comms[comm]
            for (sender, receiver), size in zip(links, self.draw.choices(self.sizes, k=len(links))):
                ns = self.program.transfer_ns(size)
                messages.append(Message(ranks[sender], ranks[receiver], comm, tag, size, ns))
        return messages

    def collectives(self):
        size, collectives = 0 if self.name == "Barrier" else min(*self.sizes, LARGEST_EAGER), []
        for comm, root in self.partners.items():
            ranks = self.program.comms[comm]
            rounds = (len(ranks) - 1).bit_length()
            times = [rounds * self.program.transfer_ns(size) for _ in ranks]
            root = root if self.name in ROOTED else NO_ROOT
            collectives.append(Collective(self.name, comm, root, size, times))
        return collectives

    def begin(self, step):
        if step % self.period:
            return []
        if self.varies:
            self.choose_partners()
        if self.kind == "non-blocking collective":
            return [(Job.begin_collective, self, self.collectives())]
        if not self.has_messages:
            return [(Job.collective, self.collectives())]
        if self.kind in NON_BLOCKING:
            return [(Job.begin_exchange, self, self.messages(step))]
        operation = Job.sendrecv if self.kind == "ring" else Job.send_and_receive
        return [(operation, self.messages(step))]

    def end(self, step):
        if step % self.period:
            return []
        if self.has_messages:
            return [(Job.end_exchange, self, self.wait)]
        return [(Job.end_collective, self)]


class Program:
    """A balanced program with all its random draws, and a place for a delay."""

    def __init__(self, seed):
        draw = self.draw = random.Random(seed)
        self.ranks, self.steps = draw.choice(RANKS), draw.randint(20, 40)
        self.step_ns = log_uniform(draw, 2e6, 40e6)
        # The ranks differ by up to `jitter`, and all of them together by `swing` between steps.
        self.jitter, self.swing = draw.choice(JITTERS), draw.choice((0, 0, 0.1, 0.5))
        self.latency_ns, self.bytes_per_ns = log_uniform(draw, 1e3, 2e4), draw.uniform(4, 12)
        self.machine = Machine(
            draw.randint(200, 2000), draw.choice((0, 50, 500)), draw.random() < 0.6
        )
        self.has_init = draw.random() < 0.5
        skew_ns = draw.choice((0, 0.1, 1)) * self.step_ns * (1 if self.has_init else 0.1)
        self.starts_ns = [round(draw.uniform(0, skew_ns)) for _ in range(self.ranks)]
        self.split_communicators()
        self.lay_out_step()
        self.choose_delay()
        self.unroll()

    def __str__(self):
        steps = self.delayed_steps
        when = "every step" if len(steps) == self.steps else f"steps {sorted(steps)}"
        return (
            f"{self.ranks} ranks, {self.steps} steps of {self.step_ns / 1e6:.1f} ms, "
            f"jitter {self.jitter:.1%}, swing {self.swing:.0%}, "
            f"latency {self.latency_ns / 1e3:.1f} us, "
            f"{'with' if self.machine.background_progress else 'no'} background progress, "
            f"{'with' if self.has_init else 'no'} MPI_Init\n"
            f"  step: {' '.join(self.outline())}\n"
            f"  delay: in {'its own region' if self.is_own_region else 'a kernel'}, in {when}"
        )

    def outline(self):
        for kind, what, *_ in self.layout:
            words = {"enter": f"{what}(", "leave": ")", "begin": f"[{what}]", "end": "[wait]"}
            yield words.get(kind, what)

    def transfer_ns(self, size):
        noise = 1 + 4 * self.jitter * self.draw.random()
        return round(noise * (self.latency_ns + size / self.bytes_per_ns))

    def split_communicators(self):
        """Each split is a list of communicators that together have every rank once."""
        world = list(range(self.ranks))
        self.comms, self.splits = [world], []
        for order in (world, self.draw.sample(world, self.ranks)):
            parts = self.draw.randint(min(2, self.ranks // 2), min(4, self.ranks // 2))
            cuts = [part * self.ranks // parts for part in range(parts + 1)]
            self.splits.append(list(range(len(self.comms), len(self.comms) + parts)))
            self.comms += [order[first:end] for first, end in zip(cuts, cuts[1:])]

    def lay_out_step(self):
        """The layout lists what each step does. A kernel's item has its weight."""
        draw, self.layout = self.draw, []
        for phase in PHASES[: draw.choice((1, 2, 2, 3))]:
            names = draw.sample(KERNELS, draw.randint(1, 3))
            items = [("kernel", name, log_uniform(draw, 1, 10)) for name in names]
            pattern = Pattern(self, draw.choice(BLOCKING + NON_BLOCKING))
            if not self.layout:
                pattern.period = 1
            at = draw.randint(0, len(items))
            if pattern.kind in NON_BLOCKING:
                items.insert(draw.randint(at, len(items)), ("end", pattern))
            items.insert(at, ("begin", pattern))
            if draw.random() < 0.4:
                first, end = sorted(draw.sample(range(len(items) + 1), 2))
                items[first:end] = [("enter", "level"), *items[first:end], ("leave", "level")]
            self.layout += [("enter", phase), *items, ("leave", phase)]
        if draw.random() < 0.5:
            self.layout = [("enter", "step"), *self.layout, ("leave", "step")]

    def choose_delay(self):
        draw = self.draw
        self.culprit, self.is_own_region = draw.randrange(self.ranks), draw.random() < 0.5
        if self.is_own_region:
            self.delayed_item = draw.randint(0, len(self.layout))
            self.layout.insert(self.delayed_item, ("kernel", "refine", 0))
        else:
            kernels = [at for at, item in enumerate(self.layout) if item[0] == "kernel"]
            self.delayed_item = draw.choice(kernels)
        self.path = ["main"]
        for kind, name, *_ in self.layout[: self.delayed_item]:
            if kind == "enter":
                self.path.append(name)
            elif kind == "leave":
                self.path.pop()
        self.path.append(self.layout[self.delayed_item][1])
        count = draw.choice((1, draw.randint(2, self.steps // 2), self.steps))
        spread = draw.choice((0, 0.5))
        self.delayed_steps = {
            step: 1 + draw.uniform(-spread, spread)
            for step in draw.sample(range(self.steps), count)
        }
        self.share = log_uniform(draw, LEAST_SHARE, LARGEST_SHARE)

    def kernel(self, name, ns):
        ns, noise = ns * (1 + self.draw.uniform(-self.swing, self.swing)), self.draw.random
        least, width = ns * (1 - self.jitter), 2 * ns * self.jitter
        return Job.work, name, [round(least + width * noise()) for _ in range(self.ranks)]

    def unroll(self):
        """Makes the operations, and notes the weight of the delay for those that have a part."""
        draw, self.delays = self.draw, {}
        ns_per_weight = self.step_ns / sum(item[2] for item in self.layout if item[0] == "kernel")
        operations = self.operations = [(Job.mark, ENTER, "main")]
        if self.has_init:
            operations.append((Job.start_or_end, "MPI_Init", round(log_uniform(draw, 1e6, 5e7))))
        if draw.random() < 0.5:
            operations.append(self.kernel("set_up", self.step_ns * draw.uniform(0.1, 3)))
        for step in range(self.steps):
            for at, (kind, what, *weight) in enumerate(self.layout):
                if at == self.delayed_item and step in self.delayed_steps:
                    self.delays[len(operations)] = self.delayed_steps[step]
                if kind == "kernel":
                    operations.append(self.kernel(what, weight[0] * ns_per_weight))
                elif kind in ("begin", "end"):
                    operations += what.begin(step) if kind == "begin" else what.end(step)
                else:
                    operations.append((Job.mark, ENTER if kind == "enter" else LEAVE, what))
        if self.has_init:
            operations.append(
                (Job.start_or_end, "MPI_Finalize", round(log_uniform(draw, 1e5, 1e7)))
            )
        operations.append((Job.mark, LEAVE, "main"))

    def run(self, delay_ns):
        """Simulates the program with a delay that takes so long in all."""
        operations, total = list(self.operations), sum(self.delays.values())
        for at, weight in self.delays.items():
            work, name, durations_ns = operations[at]
            operations[at] = work, name, (durations_ns := list(durations_ns))
            durations_ns[self.culprit] += round(delay_ns * weight / total)
        return Job(self.machine, self.comms, self.starts_ns, operations)

    def run_with_main_loss(self):
        """Gives a run with the delay, and the true gain in nanoseconds.

        The delay grows until it costs its least share of the run, and more than the balanced
        program can lose: more than the time that is not work on the rank with the least work.
        """
        balanced = self.run(0)
        timed = [operation for operation in self.operations if operation[0] is Job.work]
        work_ns = min(map(sum, zip(*(durations_ns for _, _, durations_ns in timed))))
        start_up_ns = sum(one[2] for one in self.operations if one[0] is Job.start_or_end)
        loss_ns = balanced.run_ns - work_ns - start_up_ns
        delay_ns = max(balanced.run_ns * self.share / (1 - self.share), 1.5 * loss_ns)
        while True:
            job = self.run(delay_ns)
            gain_ns = job.run_ns - balanced.run_ns
            if gain_ns >= LEAST_SHARE * job.run_ns and gain_ns > loss_ns:
                return job, gain_ns
            delay_ns *= 1.3


@dataclass
class Verdict:
    """Each miss is a sentence with the true and the reported value, or empty."""

    seed: int
    description: str
    cause_miss: str
    gain_miss: str
    sum_miss: str

    def __str__(self):
        misses = [f"  MISS {miss}" for miss in self.misses()]
        return "\n".join([f"seed {self.seed}: {self.description}", *misses])

    def misses(self):
        return [miss for miss in (self.cause_miss, self.gain_miss, self.sum_miss) if miss]


def names_of(report, path):
    """The names from `main` down to a call path."""
    paths, names = {one["id"]: one for one in report["paths"]}, []
    while path is not None and names[:1] != ["main"]:
        names.insert(0, paths[path]["name"])
        path = paths[path]["parent"]
    return names


def miss_of_cause(program, report, finding):
    path = names_of(report, (finding.get("cause") or {}).get("path"))
    if (finding.get("culprit_rank"), path) == (program.culprit, program.path):
        return ""
    return (
        f"cause: the first finding is {finding.get('kind')}, "
        f"of rank {finding.get('culprit_rank')} in {'/'.join(path) or None}"
    )


def miss_of_gain(true_s, finding):
    gain_s = finding.get("gain_s")
    if gain_s is None:
        return "gain: the first finding has none"
    error = gain_s / true_s - 1
    return "" if abs(error) <= GAIN_TOLERANCE else f"gain: {gain_s:.6f} s, {error:+.1%}"


def miss_of_sums(job, report):
    misses, all_s = [], sum(wait["seconds"] for wait in report["waits"])
    causes_s = sum(cause["seconds"] for cause in report.get("causes") or [])
    if abs(causes_s - all_s) > SUM_TOLERANCE_S:
        misses.append(f"the causes have {causes_s:.6f} s and the waits {all_s:.6f} s")
    ends = {path["id"] for path in report["paths"] if path["name"] in ("MPI_Init", "MPI_Finalize")}
    waits_s = sum(wait["seconds"] for wait in report["waits"] if wait["path"] not in ends)
    least_s, most_s = job.waiting_ns / 1e9, (job.waiting_ns + job.seeming_ns) / 1e9
    if not least_s - SUM_TOLERANCE_S <= waits_s <= most_s + SUM_TOLERANCE_S:
        misses.append(f"the waits have {waits_s:.6f} s, not {least_s:.6f} to {most_s:.6f} s")
    return f"sums: {'; '.join(misses)}" if misses else ""


def judge(seed, writer, directory, environment=None, keep=False):
    """Writes the seed's archive into the folder `seed-N` of a directory, and judges its report."""
    program, folder = Program(seed), directory / f"seed-{seed}"
    job, gain_ns = program.run_with_main_loss()
    job.write(writer, folder)
    command = ["unitrace", "report", "--format", "json", folder]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    if not keep:
        shutil.rmtree(folder)
    description = (
        f"{program}\n  truth: rank {program.culprit} in {'/'.join(program.path)}, "
        f"gain {gain_ns / 1e9:.6f} s of {job.run_ns / 1e9:.6f} s, "
        f"waiting {job.waiting_ns / 1e9:.6f} s"
    )
    if done.returncode != 0:
        failure = f"sums: the report ended with {done.returncode}: {done.stderr}"
        return Verdict(seed, description, "cause: no report", "gain: no report", failure)
    report = json.loads(done.stdout)
    first = next(iter(report["findings"]), {})
    return Verdict(
        seed,
        description,
        miss_of_cause(program, report, first),
        miss_of_gain(gain_ns / 1e9, first),
        miss_of_sums(job, report),
    )


def judge_all(seeds, **options):
    """Yields the verdict of `judge` for each seed, in order, using all cores."""
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), len(seeds))) as pool:
        yield from pool.map(partial(judge, **options), seeds, chunksize=1 + len(seeds) // 100)


def scores(verdicts):
    """Gives, for each kind of check, the share of traces that pass it and the share that must."""
    needed = {"cause": RIGHT_CAUSES, "gain": RIGHT_GAINS, "sum": 1}
    return {
        check: (sum(not getattr(one, f"{check}_miss") for one in verdicts) / len(verdicts), least)
        for check, least in needed.items()
    }


def seed_range(text):
    first, _, end = text.partition(":")
    if not (seeds := range(int(first), int(end or int(first) + 1))):
        raise ValueError
    return seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "seeds", type=seed_range, nargs="?", default="0:500", help="SEED or FIRST:END (0:500)"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the archives, as DIR/seed-N")
    parser.add_argument("--all", action="store_true", help="also print the seeds without a miss")
    options, verdicts = parser.parse_args(), []
    if not shutil.which("unitrace"):
        parser.error("there is no unitrace on the PATH")
    for seed in options.seeds if options.keep else ():
        if (options.keep / f"seed-{seed}").exists():
            parser.error(f"{options.keep}/seed-{seed} exists already")
    with tempfile.TemporaryDirectory() as scratch:
        writer, directory = build_writer(Path(scratch)), options.keep or Path(scratch)
        directory.mkdir(parents=True, exist_ok=True)
        keep = options.keep is not None
        for verdict in judge_all(options.seeds, writer=writer, directory=directory, keep=keep):
            verdicts.append(verdict)
            if options.all or verdict.misses():
                print(verdict, flush=True)
    for check, (share, least) in scores(verdicts).items():
        print(
            f"The {check} is right in {share:.1%} of {len(verdicts)} traces; {least:.0%} must be."
        )
    return 0 if all(share >= least for share, least in scores(verdicts).values()) else 1


if __name__ == "__main__":
    sys.exit(main())
