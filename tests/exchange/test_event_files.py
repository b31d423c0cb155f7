"""Our parser of event files, with OTF2's own reader as the judge."""

import json
import random
import shutil

import pytest
from event_files import CHUNK, write_archive
from harness import mpirun, visits

MAJOR_VERSION_AT = 9


def as_if_old(anchor):
    """OTF2's own reader reads the events of an archive of OTF2 1.x."""
    copy = shutil.copytree(anchor.parent, anchor.parent.with_name("old") / anchor.parent.name)
    data = bytearray(anchor.read_bytes())
    assert data[MAJOR_VERSION_AT] >= 2
    data[MAJOR_VERSION_AT] = 1
    (copy / anchor.name).write_bytes(data)
    return copy / anchor.name


def results(user, anchor):
    """Each is made in the archive's folder, so that no path differs."""
    script = 'cd "$0" && unitrace export perfetto traces.otf2 -o out && exec "$@" traces.otf2'
    report = user.run("sh", "-c", script, anchor.parent, "unitrace", "report", "--format", "json")
    return report.stdout, (anchor.parent / "out").read_bytes()


def is_damaged(report):
    return any("missing or damaged" in warning for warning in report["warnings"])


def test_both_readers_give_the_same(user, seed):
    anchor = write_archive(user.directory / "other", random.Random(seed), events=8000)
    old = as_if_old(anchor)
    report, timeline = results(user, anchor)

    assert max(file.stat().st_size for file in anchor.parent.glob("traces/*.evt")) > CHUNK
    assert "missing or damaged" not in report and "file.c" in report
    assert (report, timeline) == results(user, old)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_cut_or_garbled_file_is_named(user, is_old):
    dice = random.Random(1)
    anchor = write_archive(user.directory / "other", dice, events=300)
    anchor = as_if_old(anchor) if is_old else anchor
    file = anchor.parent / "traces/1.evt"
    whole = file.read_bytes()
    start, mark = whole[:18], whole[-2:]
    cuts = [whole[:size] for size in (0, 17, 18, 19, 27, len(whole) // 2, len(whole) - 2)]
    garbled = [
        b"\4" + whole[1:],  # no chunk
        start + b"\x0c\x05\1\1\1\1\1" + mark,  # a ref of five bytes
        start + b"\x59\xff" + b"\xfe" * 8 + mark,  # longer than any file
        start + b"\6\5\4\xff\xff\xff\xfe" + mark,  # too many attributes
    ]

    for data in cuts + garbled[: 3 if is_old else None]:
        file.write_bytes(data)
        assert is_damaged(user.report(anchor))


def test_nothing_of_an_altered_file_counts_on_any_number_of_ranks(user, program):
    user.run(*mpirun(2), program("hybrid.c"), OUTPUT="run")
    (user.directory / "run/profile.unitrace").unlink()
    file, anchor = user.directory / "run/traces/1.evt", "run/traces.otf2"
    data, before = bytearray(file.read_bytes()), user.report(anchor)
    file.unlink()
    without = user.report(anchor)
    assert visits(without)["solve"] < visits(before)["solve"]

    data[2] ^= 1  # no reader needs this byte of the header
    file.write_bytes(data)
    shared = user.run(*mpirun(2), "unitrace", "report", "--format", "json", anchor)
    assert json.loads(shared.stdout) == user.report(anchor) == without
