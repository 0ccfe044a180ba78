"""The built site, in Chromium."""

import json
import tarfile
from io import BytesIO
from pathlib import Path

import pytest
from playground import MANY_DICE, SLOW_ZERO, answers, archives, settled, write

pytestmark = pytest.mark.browser
ROOT = Path(__file__).parents[3]
COIN = "param p = 50%\nvariable X in {h, t}\nP(X=h) = p\nP(X=t)\n"
DIE = "variable D ~ uniform(1..6)\nVar(D)\n"
TAIL = "variable Z ~ normal(mean=0, sd=1)\nP(Z > 1)\n"
FORMULA = "param p\nvariable X ~ binomial(5, p)\nP(X=0)\n"
IRRATIONAL_ROOT = FORMULA.replace("P(X=0)", "solve P(X <= 1) = 1/2 for p")


def test_it_opens_on_an_answer_and_its_working_with_only_the_engine(page):
    assert "48/49" in answers(page)[0]
    assert page.locator("#working math").count()
    assert page.locator("#network .node").count() == 3
    assert archives(page) == []


def test_the_first_answer_does_without_the_extras_which_are_fetched_again_if_they_fail(page):
    page.route("**/engine-extras.tar.xz", lambda route: route.abort())
    page.reload()
    assert "48/49" in answers(page)[0]
    assert page.locator("#working math").count()
    assert page.locator(".node .probability").first.text_content() == "0.8"
    write(page, DIE)
    assert "engine-extras.tar.xz could not be loaded" in settled(page).inner_text("main")
    page.unroute("**/engine-extras.tar.xz")
    page.keyboard.insert_text(" ")
    assert answers(page)[0].startswith("= 35/12")
    assert page.locator("#working math").count()


def test_what_needs_no_library_is_shown_while_one_loads(page):
    held = []
    page.route("**/mpmath.tar.xz", lambda route: held.append(route))
    with page.expect_request("**/mpmath.tar.xz"):
        write(page, "variable D ~ uniform(1..4)\nE(D)\n1 + sd(D)\nP(D=1)")
    assert page.locator(".beside").all_inner_texts() == ["= 5/2 = 2.5", "…", "= 1/4 = 0.25"]
    assert page.locator(".node .probability").all_text_contents() == ["0.25"] * 4
    assert page.inner_text("#asked") == "E(D)"
    held[0].continue_()
    assert answers(page)[1].startswith("= 1 + sqrt(5)/2")


def test_the_extras_are_there_once_the_network_has_gone(page):
    page.context.set_offline(True)
    write(page, DIE)
    assert answers(page)[0].startswith("= 35/12")


@pytest.mark.parametrize(("text", "digits"), [(TAIL, "0.158655"), (IRRATIONAL_ROOT, "0.313810")])
def test_proved_digits_fetch_flint_on_a_cold_start(page, text, digits):
    write(page, text)
    assert digits in answers(page)[0]
    assert page.inner_text("#faults") == ""
    assert archives(page).count("flint") == 1


def test_a_formula_does_without_flint_which_can_follow_sympy(page):
    write(page, FORMULA)
    assert answers(page) == ["= (1 - p)^5"]
    assert archives(page) == ["mpmath", "sympy"]
    page.context.set_offline(True)
    write(page, IRRATIONAL_ROOT)
    assert "flint.tar.xz could not be loaded" in settled(page).inner_text("#faults")
    page.context.set_offline(False)
    page.keyboard.insert_text(" ")
    assert "0.313810" in answers(page)[0]


def test_the_second_engine_has_flint_with_no_network(page):
    write(page, TAIL)
    settled(page).context.set_offline(True)
    write(page, MANY_DICE + TAIL.replace("P(Z > 1)", f"P(Z > 1) + {SLOW_ZERO}"))
    page.wait_for_selector("#working >> text=is slow")
    # The second engine starts the query again for each library that it finds it needs.
    page.set_default_timeout(120_000)
    assert "0.158655" in answers(page)[0]
    assert archives(page).count("flint") == 1


def test_flint_comes_with_its_licences(page, address):
    with tarfile.open(fileobj=BytesIO(page.request.get(f"{address}flint.tar.xz").body())) as tar:
        names = [Path(name).name for name in tar.getnames()]
    assert "LICENSE" in names
    assert names.count("COPYING") == len(["FLINT", "GMP", "MPFR"])


def test_each_example_has_the_answers_of_the_command_line_in_a_cold_worker(page, address, cli):
    ask = """async (text) => {
        const script = URL.createObjectURL(await (await fetch("worker.js")).blob());
        const worker = new Worker(script, {type: "module"}), found = [];
        const call = (...request) => new Promise((resolve) => {
            worker.onmessage = async ({data: {id, wants: name, ...outcome}}) => {
                if (id) resolve(outcome.result ?? outcome);
                if (name) worker.postMessage({name, content: await (await fetch(name)).blob()});
            };
            worker.postMessage({id: 1, request: JSON.stringify(request)});
        });
        for (const place of (await call("read", text)).questions.keys())
            found.push([await call("reply", place), await call("working", place)]);
        worker.terminate();
        return found;
    }"""
    texts = [
        example["text"]
        for example in page.request.get(f"{address}language.json").json()["examples"]
    ]
    assert len(texts) == len(list((ROOT / "examples").rglob("*.nb")))
    for text in texts:
        found = page.evaluate(ask, text)
        assert all(isinstance(working, str) for _, working in found), json.dumps(found)[-300:]
        # The page shows the working apart, and shows even a `require` that holds.
        plain = text.replace("\nexplain ", "\n").replace("\nrequire ", "\ncheck ")
        Path("m.nb").write_text(plain, encoding="utf-8")
        shown = " ".join(reply["text"].replace("require ", "check ", 1) for reply, _ in found)
        assert shown.split() == cli("run", "m.nb").stdout.split()


def test_typing_completing_and_sliding_by_keyboard(page):
    write(page, COIN + "P(X=z)\n")
    assert answers(page) == ["= 1/2 = 0.5", "no answer"]
    assert page.inner_text(".cm-lintRange-error") == "z"
    assert "help: " in page.inner_text("#faults")
    page.keyboard.type("odds(X=")
    page.wait_for_selector(".cm-completionLabel >> text=h")
    page.wait_for_timeout(200)
    for key in ("Tab", ")", "Control+Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("#explanation:focus")
    assert settled(page).inner_text("#asked") == "odds(X=h)"
    page.focus("#sliders input")
    for _ in range(10):
        page.keyboard.press("ArrowRight")
    assert answers(page)[0] == "= 2/5 = 0.4"
    assert "param p = 60%" in page.inner_text(".cm-content")


def test_a_draft_survives_a_reload_an_example_and_a_link(page):
    page.click("#share")
    link = page.wait_for_selector("#notice[open] pre").inner_text()
    page.keyboard.press("Escape")
    write(page, COIN)
    page.reload()
    assert answers(page) == ["= 1/2 = 0.5"]
    page.select_option("#models", label="Dice")
    page.goto(link)
    page.wait_for_selector(".beside >> text=48/49")
    write(page, "1 + 1")
    page.select_option("#models", index=1)
    assert answers(page) == ["= 1/2 = 0.5"]
    page.goto(link[:-20])
    page.wait_for_selector("#notice[open] >> text=cut short")


def test_neither_an_answer_nor_an_old_slider_gets_into_the_text(page):
    small = "param p = 1/4\nvariable A ~ bernoulli(p)\nP(A=1)\nP(A=0)\n"
    write(page, small)
    write(settled(page), "P(病気=はい)")
    assert settled(page).text_content(".cm-content") == "P(病気=はい)no answer"
    write(page, small)
    settled(page).evaluate("() => { window.slider = document.querySelector('#sliders input') }")
    write(page, "variable B in {y, n}")
    page.evaluate("() => slider.oninput()")
    assert page.inner_text(".cm-content").strip() == "variable B in {y, n}"


def test_a_model_is_never_markup(page):
    name = '"<img src=x><b>$"'
    write(page, f"variable {name} in {{{name}, b}}\nP({name}=b) = 1/3\nP({name})\nP(<i>)")
    settled(page).click("#network .node")
    for where in (".beside", "#network", "#working", "#table"):
        assert "<img src=x>" in settled(page).text_content(where)
    assert page.locator("main :is(img[src], b, i)").count() == 0


def test_files_go_in_and_out(page, cli):
    cli("convert", ROOT / "examples/burglary.nb", "alarm.bif")
    page.set_input_files("#file", "alarm.bif")
    page.wait_for_selector("#network >> text=Earthquake")
    Path("rows.csv").write_text("a,b\n1,2\n")
    page.set_input_files("#file", "rows.csv")
    page.wait_for_selector("#notice[open] >> text=is data")
    page.keyboard.press("Escape")
    write(page, 'class K\ndata "rows.csv"')
    assert "cannot read data files" in settled(page).inner_text("#faults")
    write(page, COIN)
    with page.expect_download() as saved:
        page.click("#save")
    assert saved.value.path().read_text() == COIN
    page.click("#sheet")
    with page.expect_download() as sheet:
        page.click("[data-shows=answers]")
    assert "Answer" in sheet.value.path().read_text(encoding="utf-8")


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for label in ("Health", "Prevalence", "Burglary"):
        page.select_option("#models", label=label)
        assert settled(page).evaluate("document.documentElement.scrollWidth") <= 360


def test_links_and_drafts_of_the_last_release_are_migrated(page, address):
    stored = json.loads((ROOT / "tests/released/0.2.0/playground.json").read_text())
    migrated = stored["text"].replace("~ uniform(1, 6)", "~ uniform(1..6)")
    page.goto("about:blank")
    page.goto(address + stored["fragment"])
    page.wait_for_selector(".beside >> text=1/6")
    assert page.evaluate("localStorage.length") == 0
    page.evaluate("(items) => Object.assign(localStorage, items)", stored["localStorage"])
    page.goto("about:blank")
    page.goto(address)
    page.wait_for_selector(".beside >> text=1/6")
    [draft] = map(json.loads, page.evaluate("Object.values(localStorage)"))
    assert draft["text"] == migrated


def test_the_old_spelling_in_a_new_link_is_an_error_with_quick_fixes(page):
    write(page, "variable X ~ uniform(0, 60)\nE(X)\n")
    page.click("#share")
    link = page.wait_for_selector("#notice[open] pre").inner_text()
    page.goto("about:blank")
    page.goto(link)
    assert settled(page).locator("#faults .fix").count() == 2
    page.click("#faults .fix >> text=uniform(0..60)")
    assert answers(page) == ["= 30"]


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_chosen_query_has_its_picture(page):
    write(page, 'variable "<i>", Y ~ uniform[0, 1]\nP("<i>" < Y)\nP(Y > 1/4)\nVar(Y)\n')
    picture = settled(page).locator("#working .plot")
    assert "possible values" in picture.text_content()
    assert "<i>" in picture.text_content()
    box = picture.bounding_box()
    assert 300 < box["width"] <= page.viewport_size["width"] - box["x"]
    page.locator(".answer").nth(1).click()
    assert "P(Y > 1/4) = 3/4" in settled(page).locator("#working .plot").text_content()
    page.locator(".answer").nth(2).click()
    assert settled(page).locator("#working .plot").count() == 0


def test_a_small_chain_is_drawn_and_a_long_one_fetches_flint(page):
    ruin = """variable Win[1..] ~ bernoulli(1/2)
define Purse[0] = 2
define Purse[t] = if(Purse[t-1] in {0, 4}, Purse[t-1], Purse[t-1] + 2 * Win[t] - 1) for t in 1..
P(any(Purse[t]=0 for t in 0..))
"""
    write(page, ruin)
    assert "1/2" in answers(page)[0]
    assert page.locator("#diagrams .state").all_text_contents() == list("01234")
    assert page.locator("#diagrams .chance").count() == 8
    assert "Purse[t-1]" in page.locator("#network .name").all_text_contents()
    assert archives(page) == []
    write(page, ruin.replace("{0, 4}", "{0, 101}"))
    assert "99/101" in answers(page)[0]
    assert page.is_hidden("#chains")
    assert archives(page).count("flint") == 1
