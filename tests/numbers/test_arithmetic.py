import json
import re
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from pathlib import Path

import gmpy2
import mpmath
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import exactbayes
from exactbayes import LimitError
from exactbayes.numbers.arithmetic import divide, exact_text, read_decimal, rounded, short_text
from exactbayes.numbers.symbolic import balls, closed, functions


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("-1", -1),
        (".25", Fraction(1, 4)),
        ("1e-5", Fraction(1, 10**5)),
        ("12.5%", Fraction(1, 8)),
        ("1.5E+2", 150),
        ("1_0", None),
        (".", None),
        ("inf", None),
    ],
)
def test_reading(text, value):
    assert read_decimal(text) == value


def test_a_huge_exponent_is_refused():
    with pytest.raises(LimitError):
        read_decimal("1e999999999")


@given(st.fractions(Fraction(1, 10), 1000), st.integers(1, 12))
def test_places_round_as_python_does(number, digits):
    text, exact = rounded(number, digits)
    assume(round(number, digits) != 1)
    assert Fraction(text) == round(number, digits)
    assert exact == (Fraction(text) == number)


@given(st.integers(-999, 999).filter(bool), st.integers(10**8, 10**30), st.integers(1, 9))
def test_small_numbers_keep_their_significant_digits(top, bottom, digits):
    expected = Context(digits, ROUND_HALF_EVEN).divide(top, bottom)
    assert Decimal(rounded(Fraction(top, bottom), digits).text) == expected


@pytest.mark.parametrize(
    ("number", "digits", "text"),
    [("1/8", 2, "0.12"), ("3/8", 2, "0.38"), ("-1/8", 2, "-0.12"), ("0.99999999e-7", 3, "1.00e-7")],
)
def test_ties_and_carries(number, digits, text):
    assert rounded(Fraction(number), digits).text == text


def test_numbers_longer_than_python_will_print():
    number = divide(2 * (10**5000 + 1), 2 * 10**5000)
    assert type(number.numerator) is int
    assert exact_text(number) == f"1{'0' * 4999}1/1{'0' * 5000}"
    assert short_text(number).startswith("10000000…00000001 (5,001 digits)/")


FUNCTIONS = {
    "sqrt": closed.square_root,
    "exp": closed.exp,
    "log": functions.log,
    "erfc": functions.erfc,
    "gamma": functions.gamma,
}


@pytest.mark.long
@given(
    st.sampled_from(sorted(FUNCTIONS)),
    st.fractions(-40, 300, max_denominator=10**6),
    st.sampled_from([64, 100, 1000]),
)
def test_balls_enclose_what_mpfr_finds_with_far_more_bits(function, x, bits):
    x = x if function in ("exp", "erfc") else abs(x) + Fraction(4, 3)
    with gmpy2.context(precision=8 * bits):
        true = getattr(gmpy2, function)(gmpy2.mpfr(gmpy2.mpq(x)))
    true = Fraction(*map(int, true.as_integer_ratio()))
    low, high = balls.ends_of(next(balls.narrowing(FUNCTIONS[function](x), bits)))
    slack = true / 2 ** (7 * bits)
    assert low - slack <= true <= high + slack
    assert high - low <= true / 2 ** (bits - 24)


@pytest.mark.parametrize(
    ("query", "tails"),
    [
        ("P(Z > 201 | Z > 200)", lambda q: q(201) / q(200)),
        ("P(Z < -125)", lambda q: q(125)),
        ("P(40 < Z < 41)", lambda q: q(40) - q(41)),
        ("P(Z > 300, Y < -200)", lambda q: q(300) * q(200)),
        ("P(Z > 300 or Y > 300)", lambda q: 2 * q(300) - q(300) ** 2),
        ("P(Z > 1e6)", lambda q: q(10**6)),
        ("bayes_error(C | X)", lambda q: q(250)),
    ],
)
def test_far_normal_tails(query, tails):
    model = exactbayes.loads(
        "variable Z, Y ~ normal(mean=0, sd=1)\nclass C ~ bernoulli(1/2)\n"
        "feature X ~ normal(mean=500 * C, sd=1)"
    )
    shown = json.loads(model.report(query).render("json", digits=10))["rows"][0]["decimal"]
    with mpmath.workdps(40):
        assert abs(mpmath.mpf(shown) / tails(lambda z: mpmath.ncdf(-z)) - 1) < 1e-9


@pytest.mark.parametrize(
    ("query", "decimal"),
    [
        ("1000000000/1000000001", "≈ 0.999999999"),
        ("1 - 3e-8", "= 0.99999997"),
        ("1 + 1/30000000", "≈ 1.00000003"),
        ("1e-8 - 1", "= -0.99999999"),
        ("1 - 1e-50", "≈ 0.999999999999999"),
        ("P(Z < 6)", "≈ 0.999999999"),
        ("P(Z < 200)", "≈ 0.999999999999999"),
        ("0.000101708", "= 0.000101708"),
        ("1/3000", "≈ 0.000333333"),
        ("1/49", "≈ 0.020408"),
    ],
)
def test_nothing_reads_as_0_or_1_that_is_not(query, decimal):
    model = exactbayes.loads("variable Z ~ normal(mean=0, sd=1)")
    assert model.report(query).render("text").endswith(decimal)


def test_nor_does_it_on_a_sheet(cli):
    prose = "## {P(X=1):.2} {P(X=0):.1%} {P(X=1):%} {P(X=0):%}"
    Path("p.nb").write_text(f"variable X ~ bernoulli(1 - 1/300000)\n{prose}\nP(X=1)\n")
    cli("sheet", "p.nb", "-o", "p.md", "--show", "answers")
    rounded = re.sub(r" \(exactly .*?\)", "", Path("p.md").read_text())
    assert "0.999997 0.0003% 99.9997% 0.00033%" in rounded
    assert "≈ 0.999997\n" in Path("p.md").read_text()
