"""The checker's verdict reaches the test, however the checker is started."""

import sys

import checker
import pytest
from otf2_files import Foreign

VERDICTS = {
    "/bin/sh": 'echo "verdict $1"; exit "$1"',
    sys.executable: "import sys; print('verdict', sys.argv[1]); sys.exit(int(sys.argv[1]))",
}


@pytest.mark.parametrize("interpreter", VERDICTS)
def test_a_checker_that_fails_fails_the_test(tmp_path, interpreter):
    script = tmp_path / "check"
    script.write_text(f"#!{interpreter}\n{VERDICTS[interpreter]}\n")
    script.chmod(0o755)

    checker.check(script, 0)
    with pytest.raises(AssertionError, match="verdict 2"):
        checker.check(script, 2)


def test_the_real_one_refuses_a_send_without_a_receive(user):
    if not user.checker:
        pytest.skip("there is no checker, in ../shared or from --checker")
    with Foreign(user.directory / "other", 2) as job:
        job.send(0, 1, 0, 1), job.visit(1, "work", 0, 1)

    with pytest.raises(AssertionError, match="unmatched-send"):
        user.archive("other")
