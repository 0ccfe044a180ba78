"""Sheets in each language: what is looked for in prose, and how lists and numbers are set."""

import re
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from exactbayes.apps.sheets.number_words import numbers_in_words
from exactbayes.base.languages import in_language, languages
from exactbayes.base.text import width, wrapped
from exactbayes.output.render.html import escaped

EXAMPLES = Path(__file__).parents[3] / "examples"
DICE = "variable A, B ~ uniform(1..6)\n"
NORMAL = "variable X ~ normal(mean=0, sd=1.5)\n"
ANSWER = {"en": "Answer", "de": "Antwort", "es": "Respuesta", "ja": "答"}


@pytest.fixture
def sheet(cli):
    def made(text, language="en", ending="md"):
        Path("p.nb").write_text(text, encoding="utf-8")
        done = cli("sheet", "p.nb", "-o", f"out.{ending}", "--language", language)
        assert done.exit_code == 0, done.stderr
        written = Path(f"out.{ending}").read_text("utf-8")
        return re.sub(r"[\\`]|</?code>", "", written) if ending == "md" else written

    return made


@pytest.mark.long
@pytest.mark.parametrize("language", languages())
@pytest.mark.parametrize(
    ("ending", "variants"),
    [("html", 0), ("tex", 2), ("md", 0), ("xml", 2), ("zip", 0)],
)
def test_the_example_sheet_is_made_in_each_language(language, ending, variants, cli):
    """Only the problems with a tree, a picture and a chain, to be quick."""
    files = sorted(EXAMPLES.glob("sheet/[178]-*.nb"))
    options = ["--variants", "2"] if variants else []
    done = cli("sheet", *files, "-o", f"quiz.{ending}", "--language", language, *options)
    assert done.exit_code == 0, done.stderr
    if ending == "zip":
        with ZipFile("quiz.zip") as archive:
            text = "".join(archive.read(n).decode() for n in archive.namelist() if ".xml" in n)
    elif ending == "xml":
        text = "".join(ElementTree.parse("quiz.xml").getroot().itertext())
    else:
        text = Path(f"quiz{'-key' if variants else ''}.{ending}").read_text("utf-8")
    assert ANSWER.get(language, "") in text
    assert ("Tree diagram" in text) == (language == "en")


def test_a_word_of_the_working_is_no_parameter(sheet):
    key = sheet(f"param suma = 7\nparam a = 2\n{DICE}{NORMAL}E(A + B)\nmedian(X)", "es")
    assert "una suma" in key
    assert "En este caso" not in key


@pytest.mark.parametrize(
    ("language", "prose", "number", "is_found"),
    [
        ("en", "two fair dice", 6, True),
        ("en", "two thirds", 3, True),
        ("de", "die Urne", 6, False),
        ("de", "ein Würfel", 6, True),
        ("de", "ein Skatblatt", 32, True),
        ("es", "dado que llueve", 6, False),
        ("es", "dados los datos", 6, False),
        ("es", "Un\ndado", 6, True),
        ("es", "una baraja", 10, True),
        ("ja", "さいころを投げる", 6, True),
    ],
)
def test_numbers_are_found_in_the_words_of_one_language(language, prose, number, is_found):
    with in_language(language):
        assert (number in numbers_in_words(prose)) == is_found


def test_names_have_and_and_only_numbers_have_semicolons(sheet):
    model = "variable W[0..5] in {Sonne, Regen} ~ uniform\n"
    key = sheet(f"{DICE}{model}P(A + B = 12)\nindependent(A, B)", "de")
    for text in ["A und B sind", "<sub>0</sub>, …, W", "{Sonne, Regen}", "{1; …; 6}", "(6; 6)"]:
        assert text in key
    assert "Sind A und B unabhängig?" in key


def test_a_statement_that_is_printed_brings_its_parameters(sheet):
    """The prose is English, so its "pack" does not give a Spanish reader the numbers."""
    key = sheet((EXAMPLES / "sheet/3-cards.nb").read_text("utf-8"), "es")
    assert "Sea few = 3." in key
    assert "Sea dealt = 5." in key


def test_a_hand_of_numbers_has_semicolons(sheet):
    assert "(3; 3; 3)" in sheet("variable D[1..3] ~ uniform(1..6)\nP(sum(D[1..3]) = 9)", "de")


def test_an_equation_starts_with_a_symbol(sheet):
    key = sheet("variable U ~ uniform[0, 1]\nmedian(U)")
    assert "Find the median of U." in key
    assert "Med(U) = 1/2" in key


def test_each_case_has_a_line_in_markdown(sheet):
    assert "U < 1<br>1\N{EM SPACE}if U ≥ 1<br>0" in sheet("variable U ~ uniform[0, 1]\ncdf(U)")


@pytest.mark.parametrize("ending", ["md", "html", "tex", "xml"])
def test_a_working_has_the_digits_that_round_to_the_answer(ending, sheet):
    key = sheet("variable A ~ uniform(1..93)\nP(A > 2)  #: 3 places", ending=ending)
    assert "0.97849" in key
    assert "0.9785" not in key


@pytest.mark.parametrize(("direction", "shown"), [("", "0,09121"), ("#: 2 places", "0,09")])
def test_a_picture_has_the_digits_of_its_answer(direction, shown, sheet):
    key = sheet(f"{NORMAL}P(X > 2)  {direction}", "de")
    assert re.search(f'alt="[^"]*≈ {shown}"', key)


def test_an_index_may_touch_kana():
    assert escaped("Sky[3]は") == "Sky<sub>3</sub>は"
    assert escaped("a[3]b") == "a[3]b"


def test_japanese_is_wrapped_between_characters():
    text = "確率は、（次の）表のとおりである。" * 5
    for columns in range(8, 30):
        lines = wrapped(text, columns)
        assert "".join(lines) == text
        assert max(map(width, lines)) <= columns
        assert not any(line[0] in "、。）" or line[-1] == "（" for line in lines)


def test_a_fraction_that_fits_the_page_is_not_broken(sheet):
    health = (EXAMPLES / "sheet-ja/health.nb").read_text("utf-8")
    assert ">÷</mo>" not in sheet(health, "ja", "html")
