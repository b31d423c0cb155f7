"""The viewer on a part of a run."""

import pytest
from otf2_files import Foreign
from viewer import MS


@pytest.mark.parametrize("page", ["served", "file"], indirect=True)
def test_the_page_has_only_the_range(page, user):
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "prepare", 0, 200), job.receive(0, 1, 200, 1000)
        job.visit(1, "assemble", 0, 990), job.send(1, 0, 990, 1000)
    page.open("other", "--from=0.3", "--to=-0.2")

    assert page.range() == (300 * MS, 800 * MS)
    assert "from 0.300s to 0.800s" in page.text("body")
    assert "assemble" in page.names() and "prepare" not in page.names()
