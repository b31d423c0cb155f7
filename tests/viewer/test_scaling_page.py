"""The page of `unitrace scaling`, in a browser."""

import pytest
from scaling_laws import write_profile

NAME = "<img src=x onerror=alert(1)>&amp;" + "long" * 20
MEASURE = """
const box = (element) => element.getBoundingClientRect();
const inside = (a, b) =>
  a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
return {
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  outside: [...document.querySelectorAll("svg text, svg circle")]
    .filter((one) => !inside(box(one), box(one.closest("svg")))).length,
  smallestText: Math.min(...[...document.querySelectorAll("svg text")].map((t) => box(t).height)),
  background: getComputedStyle(document.body).backgroundColor,
};
"""


@pytest.fixture
def study(user, browser):
    runs = []
    for size in 1, 2, 4, 8:
        ranks = [{"solve": 8 / size, "MPI_Bcast" if rank else NAME: 1} for rank in range(size)]
        runs.append(write_profile(user.directory / f"run{size}", ranks))
    user.run("unitrace", "scaling", "-o", "study.html", *runs)
    browser.get((user.directory / "study.html").as_uri())
    yield browser
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    browser.get("about:blank")
    assert browser.name == "firefox" or browser.get_log("browser") == []


def test_the_plots_show_the_figures_and_names_stay_text(study):
    marks = study.execute_script(
        "return [...document.querySelector('svg').querySelectorAll('circle')]"
        ".map((c) => [c.textContent.split(' on ')[1], c.cx.baseVal.value, c.cy.baseVal.value])"
    )
    titles, xs, ys = zip(*marks)

    assert titles == ("1: 9 s", "2: 5 s", "4: 3 s", "8: 2 s", "16: 1.5 s", "32: 1.25 s")
    assert list(xs) == sorted(set(xs)) and list(ys) == sorted(set(ys))
    assert len(study.find_elements("css selector", "svg")) == 4
    assert study.find_elements("css selector", ".band") and not study.find_elements(
        "tag name", "img"
    )
    assert study.find_element("css selector", ".lead").text.startswith(
        NAME + " stops scaling first"
    )


def test_on_a_phone_in_light_and_dark(phone, study):
    backgrounds = set()
    for scheme in "light", "dark", "":
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        study.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        seen = study.execute_script(MEASURE)
        backgrounds.add(seen["background"])
        assert (seen["overflow"], seen["outside"]) == (0, 0) and seen["smallestText"] >= 11

    assert len(backgrounds) == 2
