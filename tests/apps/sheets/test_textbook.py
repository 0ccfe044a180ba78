from typing import get_args

import pytest

from exactbayes.apps.sheets.textbook.calls import FORMS
from exactbayes.apps.sheets.textbook.quotations import book_form
from exactbayes.apps.sheets.textbook.statements import SENTENCES
from exactbayes.base.languages import in_language
from exactbayes.language.syntax.phrases import phrase_of
from exactbayes.language.syntax.statements import Statement
from exactbayes.model.core.functions import FUNCTIONS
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
        ("a - (b - c)", "a - (b - c)"),
        ("P(X >= 2 | X in 1..6)", "P(X ≥ 2 | X ∈ {1, …, 6})"),
    ],
)
def test_a_formula_is_printed_as_in_a_book(text, expected):
    assert printed(text) == expected


def test_a_decimal_comma_brings_semicolons():
    with in_language("de"):
        assert printed("binomial(10, 0.5)") == "Bin(10; 0,5)"
