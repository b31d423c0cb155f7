"""Archives whose ranks' clocks disagree, with and without a stated error."""

import _otf2
import pytest
from harness import only
from otf2_files import Foreign
from pytest import approx

ROUNDS, SKEW_MS = 10, 3


def skewed(user, call, extra_ms, ahead, error_ms=None):
    """Rank 1 has extra work before each call. One rank's clock is ahead."""
    step = 21 + extra_ms
    with Foreign(user.directory / "other", 2) as job:
        if error_ms:
            error = str(error_ms * 10**6)
            _otf2.Archive_SetProperty(job.archive.handle, "UNITRACE::CLOCK_ERROR_NS", error, False)
        for rank in 0, 1:
            for turn in range(ROUNDS):
                start = turn * step + SKEW_MS * (rank == ahead)
                came, left = start + 20 + rank * extra_ms, start + step
                job.visit(rank, "solve", start, start + 20)
                if came > start + 20:
                    job.visit(rank, "extra", start + 20, came)
                if call == "barrier":
                    job.collective(rank, came, left)
                else:
                    (job.send if rank else job.receive)(rank, 1 - rank, came, left)
    return user.report("other")


@pytest.mark.parametrize("call", ["barrier", "message"])
@pytest.mark.parametrize("ahead", [0, 1])
@pytest.mark.parametrize("error_ms", [None, SKEW_MS])
def test_a_cause_that_is_larger_than_the_skew_is_found(user, call, ahead, error_ms):
    report = skewed(user, call, 50, ahead, error_ms)

    finding, error_s = report["findings"][0], ROUNDS * SKEW_MS / 1000 + 1e-6
    assert (finding["cause"]["name"], finding["culprit_rank"]) == ("extra", 1)
    assert (finding["seconds"], finding["gain_s"]) == approx((0.5, 0.5), abs=error_s)
    waited = sum(wait["seconds"] for wait in report["waits"])
    assert sum(cause["seconds"] for cause in report["causes"]) == approx(waited)


@pytest.mark.parametrize("call", ["barrier", "message"])
def test_a_stated_error_makes_neither_a_finding_nor_a_warning(user, call):
    report = skewed(user, call, 0, ahead=1, error_ms=SKEW_MS)

    assert report["findings"] == report["warnings"] == []


@pytest.mark.parametrize(
    "call, words", [("barrier", "its clocks disagree"), ("message", "arrive before they are sent")]
)
def test_a_skew_that_is_not_stated_makes_a_warning(user, call, words):
    report = skewed(user, call, 0, ahead=1)

    assert words in only(report["warnings"]) and report["findings"] == []


def test_a_skew_far_beyond_the_stated_error_makes_a_warning(user):
    with Foreign(user.directory / "other", 2) as job:
        _otf2.Archive_SetProperty(job.archive.handle, "UNITRACE::CLOCK_ERROR_NS", "1000", False)
        job.receive(0, 1, 0, 10), job.send(1, 0, 500, 501)

    assert "arrive before they are sent" in only(user.report("other")["warnings"])
