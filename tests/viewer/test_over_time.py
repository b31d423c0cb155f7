"""The panel that shows the run over time, also of a run without a trace."""

import loop_profiles
import pytest
from loop_profiles import iteration
from selenium.webdriver import Keys

IS_RED_AT = """
const canvas = byId("trend-charts");
const [x, y] = [arguments[0] * canvas.width, arguments[1] * canvas.height];
const image = make("canvas", { width: 1, height: 1 }).getContext("2d");
image.drawImage(canvas, -Math.round(x), -Math.round(y));
const pixel = image.getImageData(0, 0, 1, 1).data;
return channelsOf(palette.kinds[MPI_WAITING]).every((c, i) => Math.abs(c - pixel[i]) < 6);
"""


@pytest.mark.parametrize("page", ["served", "file"], indirect=True)
def test_an_outlier_leads_to_its_iteration(page, user):
    rank = [iteration(solve=0.01, repair=10 * (number == 500)) for number in range(1000)]
    page.open(loop_profiles.write(user.directory / "profile.unitrace", [rank], long_ones=[500]))

    page.press("Show over time")

    assert page.view()["tab"] == "trends"
    assert "5.00 s to 15.01 s" in page.text("#trend-detail")
    assert page.run(IS_RED_AT, 0.5, 0.9) and not page.run(IS_RED_AT, 0.2, 0.9)

    page.type("#trend-charts", Keys.RIGHT * 10)
    assert "solve 100%" in page.text("#trend-detail") and "each take 10 ms" in page.text(
        "#trend-detail"
    )
    page.type("#trend-charts", Keys.RIGHT * 40)
    assert "repair 100%" in page.text("#trend-detail")
    assert "Iteration 500 takes 10 s." in page.text("#trend-detail")

    page.press("repair", within="trend-detail")
    assert page.text("#selected").startswith("repair")
