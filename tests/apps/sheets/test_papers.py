"""What a teacher adds with `#:` lines and `vary`, and the paper and key that come of it."""

import re
import subprocess
from base64 import b64encode
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

import exactbayes

DIE = "param k = 3 vary 1..5\nvariable X ~ uniform(1..7)\n## A die has seven faces, 1 to 7.\n\n"
ASKED = "## How likely is {k} or less?\n"
PROBLEM = f"""{DIE}{ASKED}#: 2.5 marks, 2 places, 7 lines
P(X <= k)
#: solution
## Count the faces up to {{k}}.

## Is the die fair? Explain.
#: in words
#: solution
## Yes, since each face has {{P(X=1)}}.

## What is the mean?
E(X)  #: 3 points
"""


@pytest.fixture
def sheet(cli):
    def made(text, *options, ending="md"):
        Path("p.nb").write_text(text, encoding="utf-8")
        done = cli("sheet", "p.nb", "-o", f"out.{ending}", *options)
        written = Path(f"out.{ending}")
        if done.exit_code or ending == "pdf" or not written.exists():
            return done.stderr
        return written.read_text("utf-8").replace("\\", "")

    return made


def pdf_pages(path):
    done = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, check=True)
    return done.stdout.decode().split("\f")[:-1]


def picture(name, kind="PNG"):
    content = BytesIO()
    Image.new("RGB", (60, 30), "red").save(content, kind)
    Path(name).write_bytes(content.getvalue())
    return content.getvalue()


def test_a_paper_has_a_name_field_marks_and_space(sheet):
    paper = sheet(PROBLEM, "--show", "questions")
    assert "Name: ___" in paper
    assert "Total: 6.5 marks" in paper
    assert re.findall(r"\*\*\(.\).*\[(.*)\]", paper) == ["2.5 marks", "1 mark", "3 marks"]
    assert "Round to 2 decimal places." in paper
    page = sheet(PROBLEM, "--show", "questions", ending="html")
    spaces = re.findall(r'<div class="space">(.*)</div>', page)
    assert [space.count("<hr>") + space.count("<p>") for space in spaces] == [7, 4, 4]


@pytest.mark.parametrize("ending", ["md", "html", "tex"])
def test_a_teachers_solution_is_only_in_the_solutions(sheet, ending):
    assert not re.search(
        "Count the|Yes, since", sheet(PROBLEM, "--show", "questions", ending=ending)
    )
    answers = sheet(PROBLEM, "--show", "answers", ending=ending)
    assert "Yes, since" in answers
    assert "Count the" not in answers
    assert "Count the faces up to 3." in sheet(PROBLEM, ending=ending)


@pytest.mark.parametrize(
    ("query", "places", "answer"),
    [
        ("3/7", 2, "0.43"),
        ("1/8", 2, "0.13"),
        ("1/2", 3, "0.500"),
        ("7/2", 0, "4"),
        ("pi", 3, "3.142"),
    ],
)
def test_a_part_is_rounded_to_its_places(sheet, query, places, answer):
    text = f"## Work it out.\n#: {places} places\n{query}\n"
    assert f"**Answer:** {answer}\n" in sheet(text, "--show", "answers")


def test_a_solution_does_not_count_as_showing_a_number(sheet):
    text = DIE + "## How likely is a low face?\nP(X <= k)\n#: solution\n## Up to {k}.\n"
    assert "the problem reads the same" in sheet(text, "--variants", 3)


def test_a_key_opens_with_a_grid_of_versions_and_answers(sheet):
    sheet(PROBLEM, "--variants", 5)
    key = Path("out-key.md").read_text("utf-8")
    rows = re.findall(r"^\| (\d) \| (\S+) \| (\S+) \|$", key.partition("## Version")[0], re.M)
    faces = [re.search(r"is (\d) or", Path(f"out-{n}.md").read_text("utf-8"))[1] for n, *_ in rows]
    assert "| Version | 1(a) | 1(c) |" in key
    assert rows == [(str(n), f"{int(k) / 7:.2f}", "4") for n, k in enumerate(faces, 1)]
    assert len(rows) == 5


@pytest.mark.long
def test_every_page_has_its_version(sheet):
    sheet(PROBLEM.replace("7 lines", "60 lines"), "--variants", 2, "--key", "answers", ending="pdf")
    pages = pdf_pages("out-2.pdf")
    assert len(pages) > 1
    assert all("Version 2" in page for page in pages)
    versions = [set(re.findall(r"Version (\d)", page)) for page in pdf_pages("out-key.pdf")]
    assert versions == [set(), {"1"}, {"2"}]


@pytest.mark.parametrize(("name", "kind"), [("an urn.png", "PNG"), ("100% $a_b.jpg", "JPEG")])
def test_a_picture_reaches_every_format(sheet, name, kind):
    content = picture(name, kind)
    text = f'{DIE}## Look.\n#: picture "{name}", 4 cm, "A <red> urn"\n{ASKED}P(X <= k)\n'
    for ending in ("md", "html"):
        made = sheet(text, ending=ending)
        assert made.index("Look.") < made.index(b64encode(content).decode()) < made.index("How")
        assert 'alt="A &lt;red&gt; urn" style="width:4cm' in made
    [included] = re.findall(r"includegraphics\[.*\]\{(.*)\}", sheet(text, ending="tex"))
    assert Path(included).read_bytes() == content
    sheet(text, ending="pdf")
    listing = subprocess.run(["pdfimages", "-list", "out.pdf"], capture_output=True, check=True)
    assert re.search(rb"image +60 +30", listing.stdout)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (f"{ASKED}#: 3 mraks\nP(X=k)", "not understood"),
        (f"{ASKED}P(X=k)\n#: soluton\n## It is 1/7.", "not understood"),
        (f"{ASKED}#: 1 mark, 2 marks\nP(X=k)", "marks are given twice"),
        (f"{ASKED}#: 0 marks\nP(X=k)", "cannot have 0 marks"),
        (f"{ASKED}#: 1.5 places\nP(X=k)", "cannot have 1.5 places"),
        (f"{ASKED}P(X=k)\n#: 3 marks", "goes with no part"),
        (f"{ASKED}#: in words\nP(X=k)", "has no query"),
        (f"{ASKED}#: in words, 2 places", "has no places"),
        ("#: in words\n\nP(X=k)", "has no question"),
        (f"{ASKED}#: 2 places\ndecide(X)", "is no number"),
        (f"#: solution\n## Easy.\n\n{ASKED}P(X=k)", "no part is above"),
        (f"P(X=1)\n#: solution\n## Easy.\n{ASKED}P(X=k)", "runs into a query"),
        (f'{ASKED}#: picture "absent.png"\nP(X=k)', "there is no file"),
        (f'{ASKED}#: picture "p.nb"\nP(X=k)', "not a PNG or JPEG"),
        (f'{ASKED}#: picture "../../urn.png"\nP(X=k)', "leads outside"),
        (f"{ASKED}#: picture urn.png\nP(X=k)", "not understood"),
    ],
)
def test_a_faulty_direction_is_refused_at_its_line(sheet, lines, message):
    assert re.match(rf"p\.nb:\d:\d: error: .*{message}", sheet(DIE + lines + "\n"))


def test_any_other_such_comment_stays_one(sheet):
    assert "**(a)** How likely" in sheet(f"{DIE}{ASKED}#: from last year\nP(X <= k)\n")


URN = """param colour = red vary {red, green, "pale blue"}
param who = Ann vary {Ann, Bo}
variable Ball[1..2] ~ {red: 1/2, green: 1/3, "pale blue": 1/6}
define Hits = count(Ball[i] = colour for i in 1..2)
## Half the balls are red, a third green and a sixth pale blue. {who} draws two, with replacement.

## How likely is it that the first is {colour}?
P(Ball[1] = colour)
## How likely is it that both are?
P(Hits = 2)
"""


def test_vary_takes_words(sheet):
    sheet(URN, "--variants", 6, "--key", "answers")
    chances = {"red": Fraction(1, 2), "green": Fraction(1, 3), "pale blue": Fraction(1, 6)}
    keys, seen = Path("out-key.md").read_text("utf-8").split("## Version ")[1:], set()
    for number, key in enumerate(keys, 1):
        paper = Path(f"out-{number}.md").read_text("utf-8")
        who, colour = re.search(r"(?s)(\w+) draws.*first is (.*?)\?", paper).groups()
        answers = list(map(Fraction, re.findall(r"Answer:\*\* (\S+)", key)))
        assert answers == [chances[colour], chances[colour] ** 2]
        seen.add((who, colour))
    assert len(seen) == 6


def test_a_word_has_its_stated_value_in_a_query():
    model = exactbayes.loads(URN)
    assert model.query("P(Ball[2] = colour)") == Fraction(1, 2)
    assert "colour" not in str(model.explain("P(count(Ball[i] = colour for i in 1..2) = 1)"))
    with pytest.raises(exactbayes.Error, match="holds a word"):
        model.query("P(Hits = 2) where colour = green")
    with pytest.raises(exactbayes.Error, match="declared twice"):
        exactbayes.loads(URN + "variable colour in {a, b}\n")


@pytest.mark.parametrize(
    ("choices", "values"),
    [
        ("0.1..0.3 by 0.1", "0.1 0.2 0.3"),
        ("1..2 by 0.50", "1.00 1.50 2.00"),
        ("0.5%..2% by 0.5%", "0.5% 1% 1.5% 2%"),
        ("1/6..1/2 by 1/6", "1/6 1/3 1/2"),
        ("10..35 by 10", "10 20 30"),
        ("-0.5..0.5 by 0.5", "-0.5 0 0.5"),
    ],
)
def test_vary_takes_a_range_with_a_step(sheet, choices, values):
    text, count = f"param p = 1 vary {choices}\n## Double {{p}}!\n2 * p\n", len(values.split())
    sheet(text, "--variants", count)
    papers = (Path(f"out-{n + 1}.md").read_text("utf-8") for n in range(count))
    assert {re.search(r"Double (.*)!", paper)[1] for paper in papers} == set(values.split())
    assert f"only {count} different" in sheet(text, "--variants", count + 1)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ("0.1..0.5", "by 0.1"),
        ("0.1..0.5 by 0", "above 0"),
        ("0.5..0.1 by 0.1", "is empty"),
        ("0..1 by 1e-9", "the limit"),
        ("{1, 2} by 1", "needs a range"),
        ("{1, two}", "must be a number"),
    ],
)
def test_faulty_choices_are_refused(sheet, choices, message):
    assert message in sheet(f"param p = 1 vary {choices}\n2 * p\n")
