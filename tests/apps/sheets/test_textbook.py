import re
from html import unescape
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

import pytest

from exactbayes.apps.sheets.textbook.calls import FORMS
from exactbayes.apps.sheets.textbook.quotations import book_form, book_text
from exactbayes.apps.sheets.textbook.statements import SENTENCES
from exactbayes.base.languages import in_language
from exactbayes.language.syntax.phrases import phrase_of
from exactbayes.language.syntax.statements import Statement
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.derivation import length_in_digits
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style


def printed(text):
    form = book_form(phrase_of(text), is_prose=True)
    return TextPrinter(Style(school=True)).term(form.phrase)


def test_every_function_and_statement_has_a_form():
    assert FUNCTIONS.keys() <= FORMS.keys()
    assert set(get_args(Statement)) == SENTENCES.keys()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("choose(10, 4)", "C(10, 4)"),
        ("X ~ normal(mean=0, sd=a + b)", "X ∼ N(0, (a + b)^2)"),
        ("X ~ exponential(rate=2)", "X ∼ Exp(2)"),
        ("X ~ exponential(mean=2)", "X ∼ Exp(mean 2)"),
        ("f(x) = 3x^2/8", "f(x) = 3x^2/8"),
        ("1/2x", "1/2x"),
        ("e^-2x", "e^-2x"),
        ("P(not A and B)", "P((not A) and B)"),
        ("binomial(p=0.5, n=10)", "Bin(10, 0.5)"),
        ("hypergeometric(draws=3, bad=7, good=5)", "Hyp(3 drawn from 5 successes and 7 failures)"),
        ("sum(i for i in 1..n) + 1", "(∑(i = 1, …, n)\u2009i) + 1"),
        ("a - (b - c)", "a - (b - c)"),
        ("P(X >= 2 | X in 1..6)", "P(X ≥ 2 | X ∈ {1, …, 6})"),
    ],
)
def test_a_formula_is_printed_as_in_a_book(text, expected):
    assert printed(text) == expected


def test_a_decimal_comma_brings_semicolons():
    with in_language("de"):
        assert printed("binomial(10, 0.5)") == "Bin(10; 0,5)"


DICE = """\
variable D[1..3] ~ uniform(1..6)
define Even = mod(D[1] + D[2], 2) = 0
define Late = first(D[i]=6 for i in 1..3)
P(Even=true | D[1] >= 2)
P(Late)
E(count(D[i] >= D[1] for i in 2..3))
P(any(all(D[i] >= k for i in 1..2) for k in {3, 4}))
entropy(Even)
"""
WAITS = """\
variable X ~ exponential(rate=3/2)
variable Z ~ normal(mean=0, sd=1)
variable G ~ gamma(shape=2/5, rate=1)
P(X >= 1)
E(Z | Z > 0)
pdf(X = 1)
median(X)
pdf(G)
"""
COIN = """\
variable C in {h, t, edge}
variable S in 1..4
P(C) = {h: 0.5, t: 0.3, edge: 0.2}
P(S | C=h) = {1..3: 0.1, 4: 0.7}
P(S | C!=h) = uniform
"""
CELLS = COIN + "sensitivity(P(C=h | S=4))\nP(S=4) where P(C=h) = 0.25\nbayes_error(C | S)\n"
_OURS = "|".join(FUNCTIONS.keys() - {"P", "E", "N", "Var", "Cov", "min", "max", "do", "log2"})
OUR_NOTATION = re.compile(rf"(?<![\w\\])({_OURS})\(|\d\.\.\d|[<>]=|\boo\b| for \w in ")


@pytest.fixture
def sheet(cli):
    def text(model, *options, ending=".md"):
        path = Path("sheet").with_suffix(ending)
        Path("m.nb").write_text(model, encoding="utf-8")
        result = cli("sheet", "m.nb", "-o", path, *options)
        assert result.exit_code == 0, result.stderr
        if ending != ".zip":
            return path.read_text(encoding="utf-8")
        with ZipFile(path) as archive:
            return " ".join(archive.read(name).decode() for name in archive.namelist())

    return text


@pytest.mark.long
@pytest.mark.parametrize("ending", [".md", ".tex", ".html", ".xml", ".zip"])
@pytest.mark.parametrize("model", [DICE, WAITS, CELLS], ids=["dice", "waits", "cells"])
def test_our_notation_is_in_no_format(sheet, model, ending):
    text = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", sheet(model, ending=ending))
    text = unescape(re.sub(r"</?(m[a-z]+|sub)\b[^<>]*>", " ", unescape(text)))
    assert [found[0] for found in OUR_NOTATION.finditer(text)] == []


def test_each_state_of_a_range_has_the_probability(sheet):
    assert "`P(S=k | C=h) = 0.1` for `k ∈ {1, 2, 3}`" in sheet(CELLS, "--show", "questions")


def test_a_defined_event_is_no_chain_of_equations(sheet):
    assert sheet(DICE).count("Let `Even` be the event") == 3


def test_a_picture_gives_its_answer_before_its_where(sheet):
    model = "param t = 1\nvariable X ~ exponential(rate=1/2)\nP(X >= t) where t = 3\n"
    assert "P(X ≥ t) = e^(-3/2) ≈ 0.2231, where t = 3" in sheet(model)


@pytest.mark.parametrize(
    ("prose", "is_stated"),
    [("", True), ("## And now?\n", True), ("## And if heads has probability 25%?\n", False)],
)
def test_a_where_on_a_cell_is_stated_unless_the_prose_has_it(sheet, prose, is_stated):
    paper = sheet(f"{COIN}{prose}P(S=4) where P(C=h) = 0.25\n", "--show", "questions")
    assert ("Take `P(C=h) = 0.25`." in paper) == is_stated


def test_a_question_in_notation_shows_none_of_the_model(sheet):
    model = (
        "variable D[1..3] ~ uniform(1..6)\ndefine Top = max(D)\n## A game is played.\n\n"
        "P(any(D[i]=6 for i in 1..3))\nE(Top)\n"
    )
    paper = sheet(model, "--show", "questions")
    assert "the uniform distribution on `{1, …, 6}`" in paper
    assert "Let `Top = max(D)`." in paper


def test_a_parameter_is_printed_as_its_word(sheet):
    model = f"param c = t vary {{h, t}}\n{COIN}## Is it `P(C=c)` or `P(C={{c}})`?\n\nP(C=c)\n"
    assert sheet(model, "--show", "questions").count("P(C=t)`") == 3


def test_a_decimal_comma_is_not_read_as_a_list():
    with in_language("de"):
        assert book_text("exp(-0,5)") == "e^(-0,5)"
        assert book_text("choose(5,2)") == "choose(5,2)"


def test_the_length_of_a_long_number_is_translated():
    with in_language("de"):
        assert TextPrinter(Style()).term(10**50).endswith(length_in_digits(51))


@pytest.mark.parametrize("prose", ["", "## A coin is tossed.\n\n"])
def test_an_included_model_is_stated_once(sheet, prose):
    Path("coin.nb").write_text("param p = 0.3 vary {0.3, 0.4}\nvariable C in {h, t}\nP(C=h) = p\n")
    Path("more.nb").write_text('include "coin.nb"\n')
    paper = sheet(f'include "coin.nb"\ninclude "more.nb"\n{prose}P(C=t)\n', "--show", "questions")
    assert paper.count("Let `p = 0.3`.") == paper.count("`P(C=h) = p`") == 1
