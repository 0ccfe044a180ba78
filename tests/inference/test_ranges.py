"""Sums, extremes and comparisons of variables with many states, against listing every case."""

import random
from fractions import Fraction
from itertools import product
from math import comb

import pytest

import exactbayes
from exactbayes.inference import convolution
from exactbayes.model.network import folds
from exactbayes.output.network_files import exporting

STATES = [7, Fraction(1, 2), -3, 2, 9, 4, 0, Fraction(11, 2), 5]
TEXT = f"""
    variable T ~ {{1: 1/3, 2: 2/3}}
    variable X ~ binomial(11, T/3)
    variable Y ~ uniform(2..9 + T)
    variable Z in {{{", ".join(map(str, STATES))}}}
    P(Z) = {{{", ".join(f"{z}: {n}/45" for n, z in enumerate(STATES, 1))}}}
    variable W ~ binomial(9, 1/4)
    variable Seen ~ bernoulli(W/10)
    define Gap = X - W
    define Above = Y > Z
    define Best = max(W, Z)
"""
NUMBERS = [
    "X",
    "Z",
    "W",
    "X - Y",
    "X + W",
    "W - Z",
    "Z + W + 1",
    "X/2 - Z/3",
    "3 - X - W",
    "X - (Y - Z)",
    "X + Y + W",
    "X + W - X",
    "abs(X - W)",
    "abs(W - Z)",
    "(X - Y)/2",
    "max(W, Z)",
    "min(X, Z)",
    "max(max(X, W), Z)",
    "min(W, Z) + Y",
    "X*T - W",
    "mod(X, 4) + Z",
    "(X > 4) + W - Z",
    "sum(W, Z)",
    "Gap",
    "Gap + Z",
    "Best",
]
SIGNS = ["<", "<=", "==", "!=", ">=", ">"]


def binomial(n, p, k):
    return comb(n, k) * p**k * (1 - p) ** (n - k)


@pytest.fixture(scope="module")
def cases():
    """Each case's values, and its probability times a common whole number."""
    listed = []
    for t, x, (n, z), w, seen in product(
        (1, 2), range(12), enumerate(STATES, 1), range(10), (0, 1)
    ):
        weight = t * binomial(11, Fraction(t, 3), x) * n * binomial(9, Fraction(1, 4), w)
        weight *= (w if seen else 10 - w) * Fraction(3**11 * 4**9 * 90, 8 + t)
        for y in range(2, 10 + t):
            values = {"T": t, "X": x, "Y": y, "Z": z, "W": w, "Seen": seen}
            values |= {"Gap": x - w, "Above": y > z, "Best": max(w, z)}
            listed.append((values, int(weight)))
    return listed


def in_python(text):
    names = {"mod": lambda a, b: a % b, "sum": lambda *terms: sum(terms), "Fraction": Fraction}
    code = text.replace("/2", "*Fraction(1, 2)").replace("/3", "*Fraction(1, 3)")
    return eval(f"lambda T, X, Y, Z, W, Seen, Gap, Above, Best: {code}", names)


def event(rng):
    def comparison():
        other = rng.choice([*"1245", rng.choice(NUMBERS), "Y", "W + 2"])
        return f"{rng.choice(NUMBERS)} {rng.choice(SIGNS)} {other}"

    return rng.choice(
        [comparison()] * 3 + [f"{comparison()} {rng.choice(['and', 'or'])} {comparison()}"]
    )


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(folds, "_MOST_TABULATED", 0)
    monkeypatch.setattr(convolution, "_FEW_ADDITIONS", 0)
    monkeypatch.setattr(convolution, "_BITS_AN_ADDITION", 10**9)
    monkeypatch.setattr(convolution, "_VALUES_A_COPY", 0)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 6))]
)
def test_means_against_every_case(eager, cases, seed):
    rng, model = random.Random(seed), exactbayes.loads(TEXT)
    for _ in range(12):
        asked = rng.choice([event(rng), event(rng), rng.choice(NUMBERS)])
        given = rng.choice(
            ["T > 0", "T > 0", "Seen == 1", "W != 3", "Above == True", event(rng), event(rng)]
        )
        value, holds = in_python(asked), in_python(given)
        kept = [(values, weight) for values, weight in cases if holds(**values)]
        if whole := sum(weight for _, weight in kept):
            expected = Fraction(sum(value(**values) * weight for values, weight in kept), whole)
            query = f"{'E' if asked in NUMBERS else 'P'}({asked} | {given})".replace("==", "=")
            assert model.query(query.replace("True", "true")) == expected, query


@pytest.mark.parametrize(
    "query",
    [
        "P(X | X - W > 2)",
        "P(T | abs(X - W) <= 1, Seen)",
        "P(W | Gap > 2)",
        "P(Gap | X + Y = 12)",
        "P(X + Z > Y | do(X=3))",
        "P(Above | Y)",
        "P(X > W + 1 | X > W, X + W < 14)",
        "map(X, Y | Above=true)",
        "map(W | W - Z > 1)",
        "Var(X - W | X > W)",
        "Cov(W, Z | W > Z)",
        "E(count(X > Y, Y > Z, X > Z))",
        "E(Gap | X = 3, W = 7)",
        "quantile(W - Z, 0.9)",
        "P(X / W > 1 | W > 0)",
        "P(X - W > sqrt(2))",
        "derivative(P(X > W), P(T=1))",
    ],
)
def test_on_against_off(request, query):
    def answer():
        value = exactbayes.loads(TEXT).query(query)
        return dict(value) if isinstance(value, exactbayes.Table) else value

    off = answer()
    request.getfixturevalue("eager")
    assert answer() == off


@pytest.mark.parametrize(
    "query, expected",
    [
        ("P(X > Y)", Fraction(1999, 4000)),
        ("P(X - Y > 10)", Fraction(sum(range(1990)), 2000**2)),
        ("P(abs(X - Y) > 10)", Fraction(2 * sum(range(1990)), 2000**2)),
        ("P(X <= Y + 10, Y <= X + 10)", 1 - Fraction(2 * sum(range(1990)), 2000**2)),
        (
            "P(X/1999 - Y/1801 > 0)",
            Fraction(sum((1801 * x - 1) // 1999 for x in range(1, 2001)), 2000**2),
        ),
        ("P(X > 500 or Y > 1000)", Fraction(7, 8)),
        ("E(X | X + Y = 3000)", 1500),
        ("E(abs(X - Y))", Fraction(2000**2 - 1, 3 * 2000)),
        ("E(max(X, Y))", Fraction(2001 * 7999, 6 * 2000)),
        ("E(min(X, Y + 2000))", Fraction(2001, 2)),
        ("E(Gap | X = 3, Y = 7)", -4),
        ("P(X = 2000 | Gap >= 1998)", Fraction(2, 3)),
    ],
)
def test_more_pairs_than_a_table_can_hold(query, expected):
    model = exactbayes.loads("variable X, Y ~ uniform(1..2000)\ndefine Gap = X - Y")
    assert model.query(query) == expected


def test_binomials_of_one_chance_add_up_to_a_binomial():
    model = exactbayes.loads("variable X ~ binomial(900, 1/3)\nvariable Y, Z ~ binomial(1100, 1/3)")
    assert model.query("P(X + Y + Z = 1000)") == binomial(3100, Fraction(1, 3), 1000)
    assert model.query("E(X | X + Y + Z = 1000)") == Fraction(1000 * 900, 3100)


def test_a_long_sum_by_plus_signs():
    model = exactbayes.loads("variable D[1..600] ~ uniform(1..6)")
    terms = " + ".join(f"D[{i}]" for i in range(1, 601))
    assert model.query(f"P({terms} > 2120)") == model.query("P(sum(D) > 2120)")


@pytest.mark.parametrize(
    "body", ["if(X > Y, X - Y, 0)", "max(X, Y) - Y", "(X > 4) * Y - (X > 4) * Y + abs(X - Y)"]
)
def test_a_definition_that_repeats_a_variable_has_only_states_that_can_occur(eager, body):
    model = exactbayes.loads(f"variable X, Y ~ uniform(1..10)\ndefine W = {body}")
    assert list(dict(model.query("P(W)"))) == list(map(str, range(10)))


@pytest.mark.parametrize(
    ("event", "states"),
    [("X < Y + 10", "1"), ("X < Y + 9", "01"), ("2*X = 2*Y + 1", "0"), ("X != Y + 9", "01")],
)
def test_a_comparison_that_is_certain_gives_one_state(eager, event, states):
    model = exactbayes.loads(f"variable X, Y ~ uniform(1..10)\ndefine W = ({event}) + 0")
    assert list(dict(model.query("P(W)"))) == list(states)


def test_an_event_that_repeats_its_variables_takes_one_table():
    model = exactbayes.loads("variable X, Y ~ uniform(1..320)")
    cases = sum((x - y) ** 2 > 4 * (x + y) for x, y in product(range(1, 321), repeat=2))
    assert model.query("P((X - Y)^2 > 4 * (X + Y))") == Fraction(cases, 320**2)


def test_one_event_guards_a_division_in_another(eager):
    model = exactbayes.loads("variable X, Y ~ uniform(1..10)")
    assert model.query("P(X != Y and 1/(X - Y) > 1/3)") == Fraction(9 + 8, 100)


def test_a_table_that_is_needed_after_all_is_refused():
    model = exactbayes.loads("variable X, Y ~ uniform(1..2000)")
    with pytest.raises(exactbayes.LimitError, match="4,002,000 cases"):
        model.query("E(abs(X - Y) | X * X > Y)")


def test_a_comparison_is_converted_to_its_table(eager, monkeypatch, tmp_path, cli):
    monkeypatch.setattr(exporting, "_MOST_EXPANDED_ROWS", 0)
    (tmp_path / "m.nb").write_text("variable X, Y ~ uniform(1..10)\ndefine D = X > Y\n")
    assert cli("convert", tmp_path / "m.nb", tmp_path / "m.bif").exit_code == 0
    assert exactbayes.load(tmp_path / "m.bif").query("P(D=true)") == Fraction(9, 20)
