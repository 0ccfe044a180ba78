"""The working for chains with no last step, and the slips that are named in their answers."""

import json
import random
import re
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy

import exactbayes

SKY = """
variable Sky[0..] in {sun, cloud, rain}
transitions Sky {
          sun  cloud  rain
  sun:    1/2    1/3   1/6
  cloud:  1/4    1/4   1/2
  rain:   1/5    3/5   1/5
}
"""
PURSE = """
variable Win[1..] ~ bernoulli(2/5)
define Purse[0] = 2
define Purse[t] = if(Purse[t-1] in {0, 5}, Purse[t-1], Purse[t-1] + 2 * Win[t] - 1) for t in 1..
define Length = first(Purse[t] in {0, 5} for t in 0..)
define Won = any(Purse[t]=5 for t in 0..)
"""
COINS = """
variable Coin[1..] ~ bernoulli(1/2)
define Twice = first(Coin[t-1]=1 and Coin[t]=1 for t in 2..)
define Rise = first(Coin[t-1]=0 and Coin[t]=1 for t in 2..)
"""
FLIP = """
variable Side[0..] in {left, right}
transitions Side {
         left  right
  left:     0      1
  right:    1      0
}
"""
NO_METHOD = "no short method suits"
UNKNOWN = re.compile(r"(?<![\w.])[hgfukmnvwsqrπμν]\d*(\([^()]*\))?(?![\w(\[])")
QUERY = re.compile(r"(long_run )?(P|E|Var|sd)\(")


def text_of(model, query):
    return " ".join(exactbayes.loads(model).explain(query).render("text").split())


def value_of(side, solution):
    filled = UNKNOWN.sub(lambda match: f"({solution[match[0]]})", side)
    return sympy.sympify(filled.replace("×", "*").replace("^", "**"), rational=True)


def solution_in(steps):
    """The value that the working gives each unknown, in a table or in an equation."""
    solution = {}
    for step in steps:
        *names, value = step.get("equation", [""])
        if not UNKNOWN.search(value):
            solution |= dict.fromkeys(filter(UNKNOWN.fullmatch, names), value)
        heading = step.get("headings", [""])[-1]
        if heading.endswith("(i)"):
            solution |= {f"{heading[:-3]}({s.strip('()')})": v for s, v in step["rows"]}
    return solution


def check_working(model, query):
    """Substitute the solution in every equation, and put each query in it to the model."""
    steps = json.loads(model.explain(query).render("json"))["working"]
    assert NO_METHOD not in str(steps), query
    solution, equations = solution_in(steps), [s["equation"] for s in steps if "equation" in s]
    for sides in equations:
        values = [value_of(side, solution) for side in sides if not QUERY.match(side)]
        assert all(one == other for one, other in pairwise(values)), sides
        if QUERY.match(sides[0]) and "end ∈" not in sides[0]:
            assert sympy.sympify(model.query(sides[0])) == values[-1], sides
    assert value_of(equations[-1][-1], {}) == sympy.sympify(model.query(query)), query


def random_chain(seed):
    """A chain on 0 to 3, often reducible or periodic, whose start is spread over two states."""
    chance = random.Random(seed)
    rows = []
    for state in range(4):
        targets = chance.sample(range(4), chance.choice([1, 1, 2, 3]))
        weights = [chance.randint(1, 3) if target in targets else 0 for target in range(4)]
        rows.append(f"{state}: " + " ".join(str(Fraction(w, sum(weights))) for w in weights))
    start = "P(X[0]) = {0: 1/3, 1: 2/3, 2: 0, 3: 0}"
    return "\n".join(["variable X[0..] in 0..3", start, "transitions X {", "0 1 2 3", *rows, "}"])


RANDOM_QUERIES = [
    "P(any(X[t]=3 for t in 0..))",
    "P(all(X[t] > 0 for t in 1..) | X[0]=1)",
    "P(any(X[t-1] < X[t] for t in 1..))",
    "P(any(X[t]=2 for t in 0..) | X[2] != 3)",
    "P(X[0]=0 | any(X[t]=3 for t in 0..))",
    "E(first(X[t]=2 for t in 0..))",
    "E(first(X[t]=0 for t in 3..))",
    "Var(first(X[t] + X[t+1] = 3 for t in 0..))",
    "Var(first(X[t]=3 for t in 0..) | any(X[t]=3 for t in 0..))",
    "E(first(X[t]=2 for t in 0..) | all(X[t] < 3 for t in 0..))",
    "P(first(X[t]=3 for t in 0..) = 3)",
    "P(first(X[t]=1 for t in 0..) > 2)",
    "P(first(X[t]=2 for t in 0..) <= first(X[t]=3 for t in 0..))",
    "E(count(X[t]=0 for t in 0..))",
    "Var(count(X[t] < X[t-1] for t in 1..))",
    "Var(sum((1/2)^t * X[t] for t in 1..))",
    "E(sum((2/3)^t * (X[t] - X[t-1]) for t in 1..))",
    "long_run P(X[t]=2)",
    "long_run E(X[t] | X[t-1] > 0)",
    "P(X[5]=1)",
    "Var(X[3] | X[6] > 0)",
]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(12))
def test_every_equation_is_true_on_a_random_chain(seed):
    model, checked = exactbayes.loads(random_chain(seed)), 0
    for query in RANDOM_QUERIES:
        try:
            model.query(query)
        except exactbayes.QueryError:
            continue  # Its condition cannot hold, or its variance has an infinite mean.
        check_working(model, query)
        checked += 1
    assert checked > len(RANDOM_QUERIES) // 2


@pytest.mark.parametrize(
    ("model", "query"),
    [
        (PURSE, "sd(Length | Won)"),
        (PURSE, "P(Win[1]=1 | Won)"),
        (PURSE, "P(Length < oo)"),
        (PURSE, "P(count(Purse[t]=3 for t in 0..) = 2)"),
        (PURSE, "P(count(Purse[t-1]=2 and Purse[t]=3 for t in 1..) != 1)"),
        (PURSE, "P(count(Purse[t]=2 for t in 0..) >= 3)"),
        (PURSE, "long_run E(Purse[t])"),
        (COINS, "Var(Twice)"),
        (COINS, "P(Twice < Rise)"),
        (COINS, "E(first(Coin[t]=1 for t in 4..))"),
        (COINS, "P(Coin[3] + Coin[5] = 1 | Coin[1]=0)"),
        (SKY, "P(Sky[1]=sun | Sky[4]=sun, Sky[0]=rain)"),
    ],
)
def test_every_equation_is_true(model, query):
    check_working(exactbayes.loads(model), query)


@pytest.mark.parametrize(
    ("model", "query", "lines"),
    [
        (
            PURSE,
            "P(Won)",
            ["from Purse = i", "h(5) = 1", "h(0) = 0", "h(2) = 3/5 × h(1) + 2/5 × h(3)", "40/211"],
        ),
        (PURSE, "E(first(Purse[t]=5 for t in 0..))", ["the wait never ends", "k(0) = oo"]),
        (PURSE, "long_run P(Purse[t]=5)", ["Closed classes", "P(end ∈ {5}) = g(2) = 40/211"]),
        (COINS, "E(Twice)", ["k(1) = 1 + 1/2 × k(0)", "E(Twice) = 6"]),
        (SKY, "long_run P(Sky[t])", ["π(sun) + π(cloud) + π(rain) = 1", "sun 36/115"]),
        (SKY, "P(Sky[5]=sun | Sky[0]=rain)", ["P^2 sun cloud rain", "P^5 is P^4 × P"]),
        (SKY, "odds(Sky[2]=sun | Sky[0]=rain)", ["P(Sky[2]=sun | Sky[0]=rain) = 29/100"]),
        (FLIP, "long_run P(Side[t]=left)", ["has period 2"]),
        (COINS, "median(Twice)", ["< 4) = 3/8", "<= 4) = 1/2"]),
    ],
)
def test_the_working_is_a_books(model, query, lines):
    text = text_of(model, query)
    assert [line for line in lines if line not in text] == []


def test_a_start_that_is_forgotten_is_given_no_probabilities():
    assert "Sky[0]" not in text_of(SKY, "long_run P(Sky[t]=sun)")


def test_a_chain_in_decimals_is_worked_in_decimals():
    assert "h(2) = 0.6 × h(1) + 0.4 × h(3)" in text_of(PURSE.replace("2/5", "0.4"), "P(Won)")


def test_a_long_system_is_cut_short():
    text = text_of(PURSE.replace("5}", "200}").replace("=5", "=200"), "P(Won)")
    assert "it leaves out 189 more equations" in text
    assert len(text) < 5000


def test_an_unknown_does_not_take_a_parameters_name():
    text = text_of("param h\n" + PURSE.replace("2/5", "h"), "P(Won)")
    assert "g(2) = (1 - h) × g(1) + h × g(3)" in text


@pytest.mark.parametrize(
    "query",
    [
        "P(count(Purse[t] in {2, 3} for t in 0..) > 1)",
        "E(Length + 1)",
        "Cov(Length, Win[1])",
        "P(Won | Length > 4)",
        "P(Purse[9]=5 | Won)",
        "map(Win[1] | Won)",
        "decide(Win[1] | Won)",
        "entropy(Purse[2] | Won)",
        "information(Win[1], Purse[2] | Won)",
        "LR(Won | Win[1]=1 vs Win[1]=0)",
        "independent(Win[1], Win[2] | Won)",
        "median(Length)",
        "P(first(Purse[t]=5 for t in 0..6) = 3)",
    ],
)
@pytest.mark.parametrize("form", ["text", "latex"])
def test_no_working_names_a_helper_variable(query, form):
    text = exactbayes.loads(PURSE).explain(query).render(form)
    assert not re.search("the later|chain's (fate|state)|By definition", text)


@pytest.mark.parametrize(
    ("model", "check", "advice"),
    [
        (COINS, "E(Twice) = 7", "one too many"),
        (COINS, "P(Twice = 3) = 1/4", "one too many"),
        (PURSE, "E(Length) = 3", None),
        (PURSE, "E(count(Purse[t]=2 for t in 0..)) = 264/211", "one too few"),
        (SKY, "P(Sky[2]=rain | Sky[0]=sun) = 7/23", "stationary law"),
        (SKY, "P(Sky[2]=rain | Sky[0]=sun) = 527/1800", "one step later"),
        (SKY, "P(Sky[2]=rain | Sky[0]=sun) = 1/6", "one step earlier"),
        (SKY, "P(Sky[2]=rain | Sky[0]=sun) = 29/100", "read by columns"),
        (SKY, "long_run P(Sky[t]=rain) = 1/3", "read by columns"),
        (COINS, "E(sum((1/2)^t * Coin[t] for t in 1..)) = 1", "power of the discount"),
    ],
)
def test_a_failed_check_names_the_slip(model, check, advice):
    text = " ".join(exactbayes.loads(model).report(f"check {check}").render("text").split())
    assert advice in text if advice else "That is" not in text
