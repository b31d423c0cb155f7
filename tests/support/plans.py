"""Small programs for simulated_job.py. Times are in milliseconds, and calls take none."""

from simulated_job import NO_ROOT, Collective, Job, Machine, Message

MS = 1_000_000


class Plan:
    """Communicator 0 has all ranks, and `comms` are numbered from 1. Each step gives the plan."""

    def __init__(self, ranks, comms=()):
        self.ranks, self.comms, self.steps = ranks, [list(range(ranks)), *comms], []

    def add(self, *step):
        self.steps.append(step)
        return self

    def work(self, name, ms):
        """Takes one time for all ranks, a list of times, or the times of some ranks by rank."""
        if not isinstance(ms, dict):
            ms = dict(enumerate(ms if isinstance(ms, list) else [ms] * self.ranks))
        return self.add(Job.work, name, [round(MS * ms.get(r, 0)) for r in range(self.ranks)])

    def meet(self, comm=0):
        transfers = [0] * len(self.comms[comm])
        return self.add(Job.collective, [Collective("Allreduce", comm, NO_ROOT, 8, transfers)])

    def rooted(self, name):
        return self.add(Job.collective, [Collective(name, 0, 0, 8, [0] * self.ranks)])

    def send(self, sender, receiver):
        return self.add(Job.send_and_receive, [Message(sender, receiver, 0, 0, 8, 0)])

    def shift(self):
        ring = [Message(r, (r + 1) % self.ranks, 0, 0, 8, 0) for r in range(self.ranks)]
        return self.add(Job.sendrecv, ring)

    def times(self, count):
        """Repeats all steps so far."""
        self.steps *= count
        return self

    def job(self):
        return Job(Machine(0, 0, True), self.comms, [0] * self.ranks, self.steps)

    def seconds(self):
        return self.job().run_ns / 1e9


def ring_with_extra(ranks, ms, is_first=False, rounds=60):
    """All ranks compute and pass a message on. Only rank 2 has extra work."""
    plan, parts = Plan(ranks), [("compute", 20), ("extra", {2: ms})]
    for part in reversed(parts) if is_first else parts:
        plan.work(*part)
    return plan.shift().times(rounds)


def seconds_by_cause(report):
    causes = [cause for cause in report["causes"] if cause["seconds"]]
    return {(cause["name"], cause["culprit_rank"]): cause["seconds"] for cause in causes}
