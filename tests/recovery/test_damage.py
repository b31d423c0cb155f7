"""Files that were damaged after they had been stored."""

import random
import shutil

import pytest
from harness import ROOT, mpirun, only, said, visits
from jobs import die
from profile_files import HEADER_SIZE, body_of, section, with_header
from xxhash import xxh64_hexdigest

STORED = ROOT / "tests/stored"


def flipped(data, bit):
    damaged = bytearray(data)
    damaged[bit // 8] ^= 1 << bit % 8
    return damaged


@pytest.fixture
def profile(user, program):
    user.run(program("regions.c"), "named_by_arguments", "a", "b", OUTPUT="run")
    return user.directory / "run/profile.unitrace"


def refusal(user, *command):
    result = user.run("unitrace", *(command or ["report"]), status=1)
    assert result.stdout == ""
    return only(said(result)).removeprefix("cannot read run/profile.unitrace: ")


def test_a_flipped_bit_in_a_profile_is_noticed(user, profile):
    """tests/unit/test_profile_file.c flips every bit of one."""
    whole, chance = profile.read_bytes(), random.Random(1)
    places = [*chance.sample(range(len(whole)), 40), *range(0, HEADER_SIZE, 4), len(whole) - 1]

    for place in places:
        profile.write_bytes(flipped(whole, 8 * place + chance.randrange(8)))
        assert refusal(user) == "it is damaged: its checksum does not match"


def test_a_profile_that_is_shorter_or_longer_is_refused(user, profile):
    whole = profile.read_bytes()

    for length in [*range(8, len(whole), 52), len(whole) - 16, len(whole) - 1]:
        profile.write_bytes(whole[:length])
        assert refusal(user) == "it is cut short"
    for more in (b"\n", bytes(16), section(9, b"a warning\0"), whole):
        profile.write_bytes(whole + more)
        assert refusal(user) == "it is damaged: it has bytes after its end"


def test_every_command_refuses_a_damaged_profile(user, profile):
    shutil.copytree(profile.parent, user.directory / "sound")
    profile.write_bytes(profile.read_bytes().replace(b"regions", b"legions"))

    exports = [["export", kind, "run", "-o", "out"] for kind in ("tau", "pprof", "perfetto")]
    for command in [["report", "run", "-o", "out.html"], ["diff", "sound", "run"], *exports]:
        assert refusal(user, *command) == "it is damaged: its checksum does not match"
    assert not list(user.directory.glob("out*"))


def test_a_profile_opens_if_its_job_was_killed_while_it_added_a_warning(user, profile):
    body, before, warning = body_of(profile), user.report(), section(9, b"no archive\0")

    for written in (0, 5, len(warning)):
        profile.write_bytes(with_header(body, pending=len(warning)) + warning[:written])
        assert user.report() == before


def test_a_stored_profile_of_format_2_opens(user):
    """Written by programs/hybrid.c on two ranks."""
    report = user.report(STORED / "profile-2.unitrace")

    assert visits(report)["solve"] == sum(r + t + 3 for r in range(2) for t in range(4))


def each_flip(file, count, first=0):
    """Flips one bit after another, at random, and puts the file right again at the end."""
    whole, chance = file.read_bytes(), random.Random(1)
    for _ in range(count):
        file.write_bytes(flipped(whole, chance.randrange(8 * first, 8 * len(whole))))
        yield
    file.write_bytes(whole)


def test_a_flipped_bit_in_the_archive_is_noticed(user, program):
    user.run(*mpirun(2), program("hybrid.c"), OUTPUT="run")
    run, before = user.directory / "run", user.report()

    for name in ("traces.def", "traces/1.evt", f"traces/{1 << 32}.evt"):
        for _ in each_flip(run / name, 8):
            assert any("missing or damaged" in text for text in user.report()["warnings"])
    assert user.report() == before
    for line in (run / "traces/checksums").read_text().splitlines():
        checksum, name = line.split("  ")
        assert checksum == xxh64_hexdigest((run / name).read_bytes())


def test_an_archive_opens_without_its_checksums_or_with_other_line_ends(user, program):
    user.run(*mpirun(2), program("hybrid.c"), OUTPUT="run")
    checksums, before = user.directory / "run/traces/checksums", user.report()

    checksums.write_bytes(b"\r\n" + checksums.read_bytes().replace(b"\n", b" \r\n"))
    assert user.report() == before
    checksums.unlink()
    assert user.report() == before


def test_a_flipped_bit_in_a_killed_job_s_journal_is_noticed(user, program):
    die(user, *mpirun(1), program("endings.c"), "kill", OUTPUT="run")

    for _ in each_flip(user.directory / "run/spool/0.journal", 12, first=64):
        assert any("the journal is damaged" in text for text in user.report()["warnings"])


def test_a_flipped_bit_in_a_copy_of_a_state_is_noticed(user, program):
    user.run(
        *mpirun(2), program("endings.c"), "normal", OUTPUT="run", SPOOL="node", FINALIZE="later"
    )
    (user.directory / "run/profile.unitrace").unlink()
    copy, before = only(user.directory.glob("run/spool/0.checkpoint")), user.report()

    for _ in each_flip(copy, 12):
        assert any("0.checkpoint cannot be read" in text for text in user.report()["warnings"])
    assert user.report() == before
