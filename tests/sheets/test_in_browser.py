from pathlib import Path

import pytest

EXAMPLE = sorted((Path(__file__).parents[2] / "examples/sheet").glob("*.nb"))
pytestmark = pytest.mark.browser


@pytest.fixture
def page(cli, browser):
    assert cli("sheet", *EXAMPLE, "-o", "sheet.html").exit_code == 0
    with browser.new_context(viewport={"width": 360, "height": 740}, offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("sheet.html").resolve().as_uri())
        yield page
        assert len(requests) == 1


def test_a_reader_is_told_whether_an_answer_is_right(page):
    form = page.locator("form").nth(1)
    for typed, verdict in {
        "2/13": "Right.",
        " 4 / 26": "Right.",
        "0.009/0.0585": "Right.",
        "15.4%": "Right, to the places",
        "0,154": "Right, to the places",
        "0.2": "Give more places",
        "0.9": "swapped",
        "0.947": "prior ignored",
        "0.153": "Very close",
        "1.538e-1": "Right, to the places",
        "0.25": "Not right.",
        "1/0": "Type a fraction",
        "<b>": "Type a fraction",
    }.items():
        form.locator("input").fill(typed)
        form.locator("input").press("Enter")
        assert verdict in form.locator("output").inner_text(), typed


def test_the_working_opens_and_fits_a_phone(page):
    assert not page.locator("svg").is_visible()
    for summary in page.locator("summary").all():
        summary.click()
    assert page.locator("svg").is_visible()
    assert page.locator("mfrac").first.bounding_box()["height"] > 25
    assert page.evaluate(
        "[...document.querySelectorAll('html, div')].every(e => e.scrollWidth <= e.clientWidth + 1)"
    )
