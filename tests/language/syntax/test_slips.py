"""What a student might type, and the hint that must come of it."""

import pytest

import exactbayes
from exactbayes.base.errors import Error

MODEL = """\
variable A, B in {true, false} ~ uniform
variable X, Y ~ uniform(1..6)
variable D[1..3] ~ uniform(1..6)
param theta ~ beta(2, 2)
variable Heads ~ binomial(5, theta)
draw 5 as Hand from {ace: 4, other: 48}
"""
CHAIN = "variable W[0..30] in {r, d}\nP(W[0]=r) = 1/2\n"


def faults(text):
    with pytest.raises(Error) as caught:
        exactbayes.loads(text).report(text.splitlines()[-1])
    return caught.value.errors


@pytest.mark.parametrize(
    ("typed", "cure"),
    [
        ("Prob(X=1)", "did you mean P?"),
        ("Var X", "needs brackets"),
        ("sensitivity P(X=1)", "write it as in sensitivity(P("),
        ("foo(3)", "there is no function called foo"),
        ("nCr(5, 2)", "choose(n, k)"),
        ("5C2", "choose(5, 2)"),
        ("e^(-2)", "exp(x)"),
        ("10!/(3! * 7!)", "factorial(10)"),
        ("(10 - 3)!", "factorial(10 - 3)"),
        ("2 ** 3", "`^`"),
        ("√2", "sqrt(x)"),
        ("P(A')", "`not A`"),
        ("P(A^c)", "`not A`"),
        *((f"P({sign}A)", "write `not`") for sign in "¬~!"),
        *((f"P(A{sign}B)", "write `and`") for sign in (" ∩ ", "∩", " && ", " ∧ ")),
        *((f"P(A{sign}B)", "write `or`") for sign in (" ∪ ", "∪", " || ", " U ")),
        ("P(A \\ B)", "A and not B"),
        ("define W = if X > 3 then 1 else 0", "if(EVENT, a, b)"),
        ("define W = 1 if X > 3 else 0", "if(EVENT, a, b)"),
        ("if X > 3 then Y = 1", "if(EVENT, a, b)"),
        *((f"P(X{sign}2 = 0)", "mod(X, 2)") for sign in (" mod ", " % ", "%")),
        ("7%2", "mod(7, 2)"),
        ("P(X is even)", "mod(X, 2) = 0"),
        ("P(X => 3)", "`>=`"),
        ("P(X between 2 and 4)", "2 <= X <= 4"),
        ("P(X = 1 or 2)", "X in {1, 2}"),
        ("P(|X - Y| = 1)", "abs(x)"),
        ("define Big = X > E(X)", "ask E(X) first"),
        ("E[X]", "E(...)"),
        ("E(XY)", "X * Y"),
        ("E(X²)", "X^2"),
        ("Z = X + Y", "`define Z = ...`"),
        ("variable Z = X + Y", "`define Z = ...`"),
        ("n = 10", "`param n = ...`"),
        ("P(D[i] = 6)", "`for i in 1..3`"),
        ("P(D1 = 6)", "write D[1]"),
        ("P(D(1) = 6)", "D[1]"),
        ("E(D)", "sum(D)"),
        ("P(sum(D) = k)", "`for k in"),
        ("P(count(D[i]=6 for i in range(3)) = 1)", "write 1..3"),
        ("P(count(D[i]=6 for i in 1 to 3) = 1)", "1..6"),
        ("P(count(D, 6) = 1)", "count(D[i]=6 for i in"),
        ("P(any(d = 6 for d in D))", "D[i] for i in"),
        ("P(D[i]=D[j]) for i in 1..3, j in 1..3", "its own `for`"),
        ("for i in 1..3: P(D[i]=6)", "follows what it repeats"),
        ("Z ~ Bin(10, 0.5)", "`variable Z ~ binomial(10, 0.5)`"),
        ("Z ~ N(0,1)", "`variable Z ~ normal(mean=0, sd=1)`"),
        ("p ~ Beta(2, 2)", "`param p ~ beta(2, 2)`"),
        ("variable Z ~ Bin(10, 0.5)", "write binomial(10, 0.5)"),
        ("variable Z ~ N(170, 100)", "normal(mean=170, sd=100) or normal(mean=170, variance=100)"),
        ("variable Z ~ Poisson(2)", "write poisson(2)"),
        ("variable Z ~ binomial(0.5, 10)", "binomial(n, p)"),
        ("variable Z ~ 1..6", "uniform(1..6)"),
        ("variable Z ~ {heads, tails}", "~ uniform"),
        *((f"variable Z in {text}", "1..6") for text in ("1...6", "1…6", "{1, ..., 6}", "{1..6}")),
        ("draw 2 from {red: 4, blue: 3}", "draw First, Second"),
        ("draw U, V from {4 red, 3 blue}", "{red: 4, ...}"),
        ("draw U, V from 1..6 without replacement", "leave this out"),
        ("P(A | X=<5)", '="<5"'),
        ("P(A | X=12+)", '"12+"'),
        ("P(A | X=0-3_days)", '"0-3_days"'),
        ('variable C ~ {"<7.5": 1/2, ">=7.5": 1/2}\nP(C>=7.5)', 'C=">=7.5"'),
        ("check P(X=1) ≈ 0.167", "abs("),
        ("param r = 5 vary {0.1..0.5}", "whole numbers"),
        ("P(ace >= 1)", "write Hand[ace]"),
    ],
)
def test_one_message_leads_to_the_cure(typed, cure):
    [error] = faults(MODEL + typed)
    assert cure in " ".join([error.message, *error.hints])


@pytest.mark.parametrize(
    ("line", "marked", "index"),
    [
        ("P(W[t]=r | W[t-1]) = {r: 0.7, d: 0.3} for t in 0..30", "W[t-1]", "t = 0"),
        ("P(W[t+1]=r | W[t]) = {r: 0.7, d: 0.3} for t in 0..33", "W[t+1]", "t = 30"),
        ("P(W[t]=r | W[t-1]) = {r: 0.7, d: t/2} for t in 1..30", "t/2", "t = 3"),
        ("P(W[t]=r | W[t-1]) = {r: 0.7, wet: 0.3} for t in 1..30", "wet", "t = 1"),
        ("variable V[1..2] ~ uniform(1..i) for i in 1..3", "V[1..2]", "i = 2"),
    ],
)
def test_a_fault_in_a_loop_is_told_once_where_it_is_written(line, marked, index):
    [error] = faults(CHAIN + line if "W" in line else line)
    source, start, end = error.span
    assert source.text[start:end] == marked
    assert f"(for {index})" in str(error)


def test_one_member_speaks_for_a_family():
    [error] = faults(CHAIN)
    assert error.message == "W[1] has no table"


def test_a_size_in_place_of_a_range_gets_a_note(cli):
    assert "write D[1..5]" in cli("repl", input="variable D[5] ~ uniform(1..6)").stderr


def test_an_if_that_gives_true_or_false_is_led_to_its_event():
    [error] = faults("variable X ~ uniform(1..6)\ndefine C = if(X=1, true, false)")
    assert "write just the event" in error.hints[0]


def test_a_word_equals_no_irrational_number():
    model = exactbayes.loads(MODEL + "define R = sqrt(2) * X\nvariable U ~ {a: 1/2, b: 1/2}")
    assert model.query("P(U = R)") == model.query("P(A in {R, X})") == 0


def test_a_truth_that_is_equated_with_a_number_gets_a_note(cli):
    result = cli("repl", input=MODEL + "P(A = X)")
    assert "they are never equal" in result.stderr
    assert "= 0" in result.stdout
