from contextlib import ExitStack

import pytest
from browser import start_browser
from otf2_files import Foreign
from viewer import Page


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(pytestconfig, downloads):
    with start_browser(pytestconfig.getoption("browser"), downloads) as driver:
        yield driver


@pytest.fixture
def page(request, browser, user):
    """It is served, unless the test's parameter asks for a file. It must meet no error."""
    with ExitStack() as stack:
        page = Page(browser, user, getattr(request, "param", "served") == "served", stack)
        yield page
        fetched = browser.execute_script("return performance.getEntriesByType('resource')")
        assert all(page.is_served and one["name"].startswith(page.address) for one in fetched)
        assert not any(page.texts("#problem"))
        browser.get("about:blank")
    assert browser.name == "firefox" or browser.get_log("browser") == []


@pytest.fixture
def late(page, user):
    """Rank 0 waits from 200 to 990 ms for rank 1, which is in `assemble`."""
    with Foreign(user.directory / "other", 2) as other:
        other.visit(0, "alpha", 0, 100), other.visit(0, "beta", 100, 200)
        other.receive(0, 1, 200, 1100)
        with other.inside(1, "solve", 0, 1100):
            other.visit(1, "assemble", 0, 990), other.send(1, 0, 990, 995)
    page.open("other")
    return page


@pytest.fixture
def phone(browser):
    if browser.name == "firefox":
        pytest.skip("Firefox's driver cannot emulate a phone")
    size = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    yield
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
