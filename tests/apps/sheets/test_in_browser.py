import re
import subprocess
from pathlib import Path

import pytest

EXAMPLE = sorted((Path(__file__).parents[3] / "examples/sheet").glob("*.nb"))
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
        "1/0": "divides by 0",
        "<b>": "not understood",
    }.items():
        form.locator("input").fill(typed)
        form.locator("input").press("Enter")
        assert verdict in form.locator("output").inner_text(), typed


def test_the_working_opens_and_fits_a_phone(page):
    assert not page.locator("svg").first.is_visible()
    for summary in page.locator("summary").all():
        summary.click()
    assert page.locator("svg").first.is_visible()
    assert page.locator("mfrac").first.bounding_box()["height"] > 25
    assert page.evaluate(
        "[...document.querySelectorAll('html, div')].every(e => e.scrollWidth <= e.clientWidth + 1)"
    )


@pytest.fixture(params=[390, 1280])
def sheet(cli, browser, request):
    def opened(text, *options):
        Path("p.nb").write_text(text, encoding="utf-8")
        assert cli("sheet", "p.nb", "-o", "p.html", *options).exit_code == 0
        page.goto(Path("p.html").resolve().as_uri())
        return page

    with browser.new_context(viewport={"width": request.param, "height": 740}) as context:
        page = context.new_page()
        yield opened


def marks(page, place, answers):
    """Whether each answer is called right or wrong, or gets a question."""
    return (
        page.locator("form")
        .nth(place)
        .evaluate(
            """(form, answers) => Object.fromEntries(answers.map((typed) => {
            form.querySelector("input").value = typed;
            form.requestSubmit();
            return [typed, form.querySelector("output").className];
        }))""",
            list(answers),
        )
    )


def expected(right="", wrong="", unsure=""):
    kinds = {"right": right, "wrong": wrong, "unsure": unsure}
    return {typed: kind for kind, text in kinds.items() for typed in text.split(" | ") if typed}


NUMBERS = {
    "7/2": expected(
        "3 1/2 | 3½ | 3 ½ | ３．５ | 3,5 | 7/2 = 3.5 | E(D) = 3.5 | (1+2+3+4+5+6)/6 | 21 / 6",
        "31/2 | 4 | 3 | -3 1/2 | 3.05 | 3 + 1/3",
        "3 5/2 | 7/2 = 4 | 14/2/2 | 7/2(1) | 3 5 | 7:2 | x | 3.5 cm | 1/2 1/3 | 9^9^9 | 3.5.0",
    ),
    "1/6": expected("1/2 x 1/3 | 1-5/6 | 0.167", "1/2*3", "0.1(6) | 1/2x3 | 3-1/2"),
    "3500/3": expected("1167 | 1.2e3", "1300", "1200 | 1170"),
    "P(Z > 3.5)": expected("0.0002 | 1-0.9998 | 0.00023"),
    "11/2": expected("5 1/2 | 11/2 | 5½", "1 1/2 | 1½"),
    "-7/3": expected("-2 1/3 | −7/3 | 7/-3 | -2.33", "7/3 | -2 + 1/3"),
    "1250": expected(
        "1,250 | 1 250 | 1.25e3 | 1.25E+3 | 1,250.00 | 1.250,0 | 1.25×10³ | 2,500/2",
        "1251 | 125 | 1,25",
        "1,350 | 1 250/300",
    ),
    "152.3": expected("152 | 152.3 | 1.5e2", "160 | 15", "153"),
    "0.00138": expected(
        "1.38*10^-3 | 1.38 x 10^(-3) | 1.4×10⁻³ | .00138 | 0.138%", "1.38", "0.001"
    ),
    "1 - (5/6)^4": expected(
        "1 - (5/6)^4 | 1-(5/6)⁴ | 1 - 5**4/6**4 | 1 - 0.482 | 671/1296 | 52%", "1 - 5/6^4 | (5/6)^4"
    ),
    "choose(5, 2) / 32": expected(
        "C(5,2)/2^5 | 5C2 (1/2)^5 | 5!/(2!*3!*32) | 5!/(2!3!32)",
        "C(5,1)/32",
        "sqrt(25)/16",
    ),
    "P(Z > 7/6)": expected(
        "0.1217 | 0.1210 | 0.121 | 1 - 0.8790 | 12.1%", "0.15 | 0.879", "0.1230"
    ),
    "100 + 15 * quantile(Z, 0.95)": expected("124.67 | 124.675 | 124.6 | 124.75", "131", "126"),
    "100 * P(Z < 1)": expected("84.1% | 84.1 | 84.13 % | 100% - 15.87%", "15.9% | 0.841%", "0.841"),
    "3/8  #: percent, 0 places": expected("38% | 38 | 37.5% | 37,5", "36%", "3/8 | 0.375"),
}


def test_what_students_type_is_read_or_asked_about(sheet):
    page = sheet("variable Z ~ normal(mean=0, sd=1)\n" + "\n".join(NUMBERS))
    for place, answers in enumerate(NUMBERS.values()):
        assert marks(page, place, answers) == answers


def test_choices_are_read_and_no_label_gives_one_away(sheet, root):
    model = (root / "examples/health.nb").read_text("utf-8").partition("# Is someone")[0]
    page = sheet(model + "decide(G | S=0, T=1)\nmap(S, T | G=1)\nindependent(S, T)\nP(G | S, T)")
    for place, answers in enumerate(
        [
            expected('1 | G=1 | g = 1 | "1" | 1.', "0 | G=0", "2 | S=1 | healthy"),
            expected("S=0, T=1 | T=1, S=0 | 0, 1 | S=0 and T=1", "S=1, T=0 | 1, 0", "0 | S=0, S=1"),
            expected("0.48 | 12/25", "0.6"),
            expected("no | False", "yes", "maybe"),
        ]
    ):
        assert marks(page, place, answers) == answers
    labels = page.locator("label").all_text_contents()
    assert [label.strip() for label in labels[1:3]] == ["Most likely", "Its probability"]
    assert labels[4].strip() == "G=1, given S=1,T=1"


def test_a_wide_table_is_printed_whole(sheet):
    names = [f"Measurement{n}" for n in range(14)]
    rows = "\n".join(", ".join(f"{case}{n}" for n in range(14)) for case in ("first", "last"))
    model = (
        f"class K in {{a}}\nP(K=a) = 1\nfeature *\nassume naive\ndata {{\nK, {', '.join(names)}\n"
    )
    model += "\n".join(f"a, {row}" for row in rows.split("\n")) + "\n}\n## {data}\n\nP(K=a)"
    sheet(model, "--show", "questions").pdf(path="p.pdf", format="A4")
    printed = subprocess.run(["pdftotext", "p.pdf", "-"], capture_output=True, check=True).stdout
    assert {*names, *(f"last{n}" for n in range(14))} <= set(printed.decode().split())


def test_the_places_that_a_teacher_asks_for_are_enough(sheet):
    page = sheet("## Work it out.\n#: 2 places\n1/27\n\n## And this.\n#: 3 places\n2/13\n")
    first = dict.fromkeys(["0.04", "0.037", "1/27"], "right") | {"0.05": "wrong"}
    second = {"0.154": "right", "0.15": "unsure"}
    assert (marks(page, 0, first), marks(page, 1, second)) == (first, second)


def test_the_decimal_mark_follows_the_language(sheet):
    text = "## Small?\n5/4\n\n## Large?\n1250\n"
    page = sheet(text, "--language", "de")
    small = dict.fromkeys(["1,250", "1,25", "1.25", "125 %"], "right")
    large = {"1.250": "right", "1 250": "right", "1,250": "wrong"}
    assert (marks(page, 0, small), marks(page, 1, large)) == (small, large)
    in_english = {"1,250": "right", "1.250": "wrong"}
    assert marks(sheet(text), 1, in_english) == in_english


def test_each_printed_page_has_its_version(cli, browser):
    assert cli("sheet", *EXAMPLE[:3], "-o", "q.html", "--variants", 2).exit_code == 0
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(Path("q-key.html").resolve().as_uri())
        page.pdf(path="key.pdf")
    text = subprocess.run(["pdftotext", "key.pdf", "-"], capture_output=True, check=True).stdout
    _, *pages, _ = text.decode().split("\f")
    versions = [set(re.findall(r"Version (\d)", printed)) for printed in pages]
    assert len(versions) > 2
    assert versions == sorted(versions, key=min)
    assert all(len(version) == 1 for version in versions)
