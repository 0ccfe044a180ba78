"""The built site and a sheet in Firefox, which Playwright cannot drive as Debian builds it."""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.browser
COIN = "variable X in {h, t}\nP(X=h) = 1/3\nP(X=t)"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    driver = pytest.importorskip("marionette_driver.marionette")
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    folder = str(tmp_path_factory.mktemp("firefox"))
    client = driver.Marionette(bin=path, port=0, headless=True, workspace=folder, gecko_log=folder)
    client.start_session()
    client.timeout.implicit = 60
    yield client
    client.cleanup()


def find(firefox, text):
    return firefox.find_element("xpath", f"//*[contains(@class, 'answer')][contains(., '{text}')]")


def test_the_first_answer_and_a_shared_link(firefox, address):
    keys = pytest.importorskip("marionette_driver.keys").Keys
    firefox.navigate(address)
    assert find(firefox, "48/49").is_displayed()
    assert firefox.find_element("css selector", "#working math").is_displayed()
    editor = firefox.find_element("css selector", ".cm-content")
    editor.send_keys(keys.CONTROL, "a")
    editor.send_keys(COIN)
    find(firefox, "2/3")
    firefox.find_element("id", "share").click()
    link = firefox.find_element("css selector", "#notice[open] pre").text
    firefox.execute_script("localStorage.clear()")
    firefox.navigate("about:blank")
    firefox.navigate(link + ".")
    assert find(firefox, "2/3").text == "= 2/3 ≈ 0.666667"


def test_a_huge_query_holds_up_no_other_and_a_formula_loads(firefox, address):
    firefox.navigate("about:blank")
    firefox.navigate(address)
    editor = firefox.find_element("css selector", ".cm-content")
    editor.send_keys(pytest.importorskip("marionette_driver.keys").Keys.CONTROL, "a")
    editor.send_keys(
        "param p\nvariable D[1..1000] ~ uniform(1..1000)\nP(sum(D) = 500000)\n(p + 1) * p - p"
    )
    assert find(firefox, "p^2").text == "= p^2"


def test_a_sheet_marks(firefox, cli):
    Path("p.nb").write_text("variable D ~ uniform(1..6)\nE(D)\n")
    cli("sheet", "p.nb", "-o", "sheet.html")
    firefox.navigate(Path("sheet.html").resolve().as_uri())
    box, button, output = (
        firefox.find_element("tag name", t) for t in ("input", "button", "output")
    )
    for typed, verdict in {"3 1/2": "Right.", "21/6": "Right.", "31/2": "Not right."}.items():
        box.clear()
        box.send_keys(typed)
        button.click()
        assert output.get_property("value") == verdict
