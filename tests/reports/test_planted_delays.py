"""Causes and gains in random programs with one planted delay, whose simulation knows the truth.

To see the misses of some seeds, or to keep their archives, run tests/support/planted_delays.py.
"""

import pytest
from planted_delays import judge, judge_all, scores
from simulated_job import build_writer

MOST_SHOWN = 30


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return build_writer(tmp_path_factory.mktemp("writer"))


def test_500_planted_delays(user, writer):
    options = {"writer": writer, "directory": user.directory, "environment": user.environment}
    verdicts = list(judge_all(range(500), **options))

    missed = sorted((one for one in verdicts if one.misses()), key=lambda one: not one.sum_miss)
    print(*missed[:MOST_SHOWN], sep="\n")
    assert {
        check: share for check, (share, least) in scores(verdicts).items() if share < least
    } == {}


def test_the_causes_add_up_to_the_waiting_in_a_valid_archive(user, writer, seed):
    verdict = judge(seed, writer, user.directory, user.environment, keep=True)

    user.archive(f"seed-{seed}")
    assert not verdict.sum_miss, str(verdict)
