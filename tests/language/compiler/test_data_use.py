from fractions import Fraction

import pytest

import exactbayes

DATA = "data weight n {\n A, B, n\n yes, u, 2\n no, v, 1\n ?, v, 7\n yes, ?, 0.5\n}\n"


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("variable A in {yes, no}\nP(A=yes) = 1/2", "own table comes first"),
        ("variable C ~ bernoulli(1/2)", "declare a variable for one of its columns"),
    ],
)
def test_data_that_gives_nothing_is_an_error(model, words):
    with pytest.raises(exactbayes.ModelError, match=words):
        exactbayes.loads(DATA + model)


def test_data_may_give_only_states():
    model = exactbayes.loads(DATA + "variable A\nP(A) = uniform")
    assert (model.query("P(A=no)"), model.notes) == (Fraction(1, 2), ())


def test_a_note_counts_the_cases_that_blanks_leave_out():
    model = exactbayes.loads(DATA + "variable A, B\nassume B depends on A")
    [note] = model.notes
    assert note.endswith("leave 7 of 10.5 cases out of P(A); 7.5 of 10.5 cases out of P(B | A)")
