"""Reads TAU's profile.N.C.T files, and refuses what pprof or ParaProf would misread."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

LINE_LIMIT = 64 * 1024
NUMBER = r" (-?\d+(?:\.\d+)?(?:E[-+]\d+)?)"
COLUMNS = "# Name Calls Subrs Excl Incl ProfileCalls"
EVENT_COLUMNS = "# eventname numevents max min mean sumsqr"


class Timer(NamedTuple):
    calls: int
    subrs: int
    excl: float
    incl: float
    group: str


class Event(NamedTuple):
    count: int
    max: float
    min: float
    mean: float
    sumsqr: float


class Profile(NamedTuple):
    timers: dict[str, Timer]
    events: dict[str, Event]
    metadata: dict[str, str]
    metric: str  # as the first line has it


def _parts(pattern, line):
    match = re.fullmatch(pattern, line)
    assert match, f"{line[:200]!r} is not of the form {pattern}"
    return match.groups()


def _add(table, name, value):
    """The readers collapse blanks, and TAU's own names may end in some."""
    name = re.sub(" +", " ", name).strip(" ")
    assert name and name not in table, f"the name {name[:200]!r} is empty or comes twice"
    table[name] = value


def _metadata(line):
    (xml,) = _parts(re.escape(COLUMNS) + "(?: # (<metadata>.*</metadata>))?", line)
    metadata = {}
    for attribute in ElementTree.fromstring(xml) if xml else []:
        assert [part.tag for part in attribute.iter()] == ["attribute", "name", "value"]
        key, value = (part.text or "" for part in attribute)
        assert key and key not in metadata, f"the key {key[:200]!r} is empty or comes twice"
        metadata[key] = value
    return metadata


def _timers(lines):
    timers = {}
    for line in lines:
        pattern = rf'"([^"]+)" (\d+) (\d+){NUMBER}{NUMBER} 0 GROUP="([^"]+)" '
        name, calls, subrs, excl, incl, group = _parts(pattern, line)
        # Both hide a row without calls, and ParaProf then loses its exclusive time.
        assert int(calls) > 0 or float(excl) == 0
        assert ("=>" in name) == group.startswith("TAU_CALLPATH|"), line[:200]
        _add(timers, name, Timer(int(calls), int(subrs), float(excl), float(incl), group))
    return timers


def _events(lines):
    events = {}
    if lines:
        (count,) = _parts(r"(\d+) userevents", lines[0])
        assert lines[1] == EVENT_COLUMNS and len(lines) == 2 + int(count)
    for line in lines[2:]:
        name, count, *figures = _parts(rf'"([^"]+)" (\d+){NUMBER * 4}', line)
        _add(events, name, Event(int(count), *map(float, figures)))
    return events


def read_profile(path):
    text = Path(path).read_bytes()
    assert text.endswith(b"\n") and not re.search(rb"[\x00-\x09\x0b-\x1f]", text)
    assert max(map(len, text.split(b"\n"))) < LINE_LIMIT - 1
    lines = text.decode().split("\n")[:-1]
    count, word, metric = _parts(r"(\d+) (templated_functions_MULTI_([^ ]+))", lines[0])
    assert len(word.encode()) < 64
    end = 2 + int(count)
    assert lines[end] == "0 aggregates"
    return Profile(_timers(lines[2:end]), _events(lines[end + 1 :]), _metadata(lines[1]), metric)


def read_profiles(directory):
    """A directory's profiles by (node, context, thread). pprof's walk must reach them all."""
    files = {
        tuple(map(int, file.name.split(".")[1:])): file
        for file in Path(directory).glob("profile.*.*.*")
    }
    for node, context, thread in files:
        assert (max(node - 1, 0), 0, 0) in files
        assert (node, max(context - 1, 0), 0) in files
        assert (node, context, max(thread - 1, 0)) in files
    return {place: read_profile(files[place]) for place in sorted(files)}
