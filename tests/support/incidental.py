"""What a default run records besides the subject of a test."""

from harness import recorded

# The calls with which the test programs and the adapters print, and keep their own files.
CHATTER = set(
    """printf fprintf puts fputs fputc putchar fwrite fread fgets fflush fopen fclose close
    read write ftruncate rename unlink""".split()
)


def without_chatter(report):
    paths = [p for p in report["paths"] if p["name"] not in CHATTER or p.get("frame")]
    return {**report, "paths": paths}


def subjects(report):
    """The paths that are neither frames nor such calls."""
    return recorded(without_chatter(report))


def enters(archive):
    return [event for event in archive.all("Enter") if event.region not in CHATTER]


def own_time(report, path):
    """A path's exclusive seconds, with those of the frames that have split it."""
    frames = (p for p in report["paths"] if p["parent"] == path["id"] and p.get("frame"))
    return path["exclusive_s"] + sum(own_time(report, frame) for frame in frames)


def sure_warnings(report):
    """Without the one that depends on whether a sample has fallen into a deep recursion."""
    return [text for text in report["warnings"] if "stacks are too deep" not in text]
