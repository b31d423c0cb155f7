"""Reports on a range of a run, and what must add up over adjacent ones."""

from collections import Counter

from harness import named_paths

BYTES = ("bytes_sent", "bytes_received", "bytes_read", "bytes_written")


def ns(seconds):
    return round(seconds * 1e9)


def flags_for(start, end):
    return f"--from={start}ns", f"--to={end}ns"


def reports_between(user, run, cuts):
    """The reports on the ranges into which the times cut the run."""
    times = [0, *sorted(cuts), 2**60]
    return [user.report(run, *flags_for(*pair)) for pair in zip(times, times[1:])]


def amounts(report):
    """Times are in nanoseconds."""
    sums = Counter({"all": ns(report["time"]["all_s"])})
    names = {}
    for name, path in named_paths(report):
        names[path["id"]] = name
        sums[name, "visits"] += path["visits"]
        sums[name, "time"] += ns(path["inclusive_s"] or 0)
        sums.update({(name, key): path.get(key, 0) for key in BYTES})
    for wait in report["waits"]:
        sums[names[wait["path"]], wait["kind"], "time"] += ns(wait["seconds"])
        sums[names[wait["path"]], wait["kind"], "count"] += wait["count"]
    for pair in report["traffic"]:
        sums.update({(pair["from"], pair["to"], key): pair[key] for key in ("messages", "bytes")})
    for file in report["files"]:
        sums.update({(file["name"], key): file[key] for key in ("writes", "bytes_written")})
    for counter in report["counters"]:
        if not counter["name"].endswith(", increase"):
            sums[counter["name"], "count"] += counter["count"]
    return +sums


def added_up(reports):
    return sum(map(amounts, reports), Counter())


def visits_within(archive, start, end):
    """By region, from OTF2's own reader: the visits that begin in a range, and the time inside."""
    sums, entered = Counter(), []
    for event in archive.all("Enter", "Leave"):
        if event.kind == "Enter":
            entered.append(event.time)
            sums[event.region, "visits"] += start <= event.time < end
        else:
            sums[event.region, "time"] += max(min(event.time, end) - max(entered.pop(), start), 0)
    return +sums


def visits_reported(report):
    sums = Counter()
    for _, path in named_paths(report):
        if path["parent"] is not None:
            sums[path["name"], "visits"] += path["visits"]
            sums[path["name"], "time"] += ns(path["inclusive_s"] or 0)
    return +sums
