"""`solve ... for n in 1..100`."""

import json
from fractions import Fraction

import pytest

import exactbayes

ROLLS = "param n = 4\nvariable Sixes ~ binomial(n, 1/6)\nvariable Up in {y, n} ~ uniform\n"


@pytest.mark.parametrize(
    ("model", "query", "numbers"),
    [
        (
            ROLLS,
            "P(Sixes = 1) > 0.39 for n in 1..40",
            [n for n in range(1, 41) if n * Fraction(5, 6) ** n / 5 > 0.39],
        ),
        (ROLLS, "P(Sixes = 3) = 0 for n in -2..9", [0, 1, 2]),
        (ROLLS, "P(Up = n) > n/10 for n in {9, 1, 4}", [1, 4]),
        (ROLLS, "P(Sixes <= k) = 1 for k in 0..n+1 where n = 2", [2, 3]),
        (ROLLS, "E(Sixes) < 0 for n in 1..3", []),
        ("param n = 1\ndraw n as H from {a: 2, b: 1}", "E(H[a]) > 1 for n in 1..9", [2, 3]),
        ("variable D[1..4] ~ bernoulli(1/2)", "P(sum(D[1..k]) = 0) < 1/4 for k in 1..4", [3, 4]),
    ],
)
def test_the_numbers_at_which_it_holds(model, query, numbers):
    assert sorted(exactbayes.loads(model).query(f"solve {query}")) == numbers


def test_text_shortens_runs_and_json_does_not():
    report = exactbayes.loads("").report("solve k != 3 for k in 1..9")
    assert str(report).strip().endswith("k = 1, 2, 4, 5, …, 9")
    assert json.loads(report.render("json"))["rows"][0]["value"] == "{1, 2, 4, 5, 6, 7, 8, 9}"


def test_the_working_shows_where_the_outcome_changes():
    report = exactbayes.loads(ROLLS).explain("solve P(Sixes >= 1) > 1/2 for n in 1..30")
    lines = [" ".join(line.split()) for line in str(report).splitlines()]
    assert "The binomial distribution, for n = 4" in lines
    assert "3 91/216 ≈ 0.421296 1/2 = 0.5 it fails" in lines
    assert "4 671/1296 ≈ 0.517747 1/2 = 0.5 it holds" in lines
    assert all(map(report.render, ("latex", "html", "markdown")))


@pytest.mark.long
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("P(Sixes = 1) for n in 1..3", "needs a comparison"),
        ("P(Sixes) > 0 for n in 1..3", "rows of this comparison change"),
        ("E(Sixes) > 0 for n in 3..1", "empty"),
        ("E(Sixes) > 0 for n in {0.5}", "whole numbers"),
        ("E(Sixes) > 0 for n in 1..20000", "limit"),
        ("E(Sixes) > 0 for n in -3..-1", "binomial"),
        ("E(Sixes) > 0 for n", "for n in 1..30"),
    ],
)
def test_refusals(query, words):
    with pytest.raises(exactbayes.Error) as caught:
        exactbayes.loads(ROLLS).query(f"solve {query}")
    assert words in str(caught.value)
