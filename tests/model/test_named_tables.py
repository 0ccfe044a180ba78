"""Large tables of named distributions, which are built only where a query needs them."""

from fractions import Fraction
from math import comb

import pytest

import exactbayes
from exactbayes.model.network import named_tables
from exactbayes.model.network.named_tables import NamedTable

LIKELIHOODS = {
    "uniform(1..N)": lambda n: Fraction(1, n),
    "binomial(N, 1/2)": lambda n: Fraction(comb(n, 20), 2**n),
    "hypergeometric(50, N - 50, 40)": lambda n: Fraction(comb(n - 50, 20), comb(n, 40)),
}


@pytest.mark.long
@pytest.mark.parametrize("distribution", LIKELIHOODS)
def test_an_observation_needs_one_column(distribution):
    model = exactbayes.loads(f"variable N ~ uniform(100..2000)\nvariable Seen ~ {distribution}")
    weights = {n: LIKELIHOODS[distribution](n) for n in range(100, 2001)}
    assert model.query("P(N=150 | Seen=20)") == weights[150] / sum(weights.values())


@pytest.mark.long
def test_a_maximum_rules_out_the_columns_above_it():
    model = exactbayes.loads("variable N ~ uniform(1..1800)\nvariable S[1..4] ~ uniform(1..N)")
    weights = {n: Fraction(1, n**4) for n in range(6, 1801)}
    assert model.query("P(N=7 | max(S)=6)") == weights[7] / sum(weights.values())


def test_a_query_that_needs_the_whole_table_is_refused():
    model = exactbayes.loads("variable N ~ uniform(1..2000)\nvariable Seen ~ uniform(1..N)")
    assert model.query("E(Seen | N=1999)") == 1000
    with pytest.raises(exactbayes.LimitError, match="the table of Seen has 4,000,000 cells"):
        model.query("E(Seen)")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("variable X ~ binomial(N, N/99)", "p must be a probability"),
        ("variable X ~ uniform(N..99)", "has no states"),
        ("variable X in 1..99\nP(X | N) = uniform(1..N)", "can give 100"),
        ("variable X in 1..100\nP(X | N < 100) = uniform(1..N)", "no row for N=100"),
    ],
)
def test_a_fault_in_a_row_is_found_with_no_query(lines, message):
    with pytest.raises(exactbayes.ModelError, match=message):
        exactbayes.loads(f"variable N ~ uniform(1..100)\n{lines}")


MODEL = """
    param p = 1/3
    param t ~ beta(2, 2)
    variable N ~ uniform(1..9)
    variable X[1..3] ~ binomial(N, p)
    define Most = max(X)
    variable Y in {none, 9, 8, 7, 6, 5, 4, 3, 2, 1.0}
    P(Y | N > 1) = uniform(1..N)
    P(Y | N = 1) = {none: 1/2, 9: 1/2}
    variable Copy in 0..9
    P(Copy | N) = P(X[1] | N)
    variable Z ~ binomial(N, t)
"""
QUERIES = [
    "P(N | X[1]=2)",
    "E(N | Y=9, Copy=1)",
    "P(Y | N=4)",
    "P(N | Y=none)",
    "P(sum(X) | N=3)",
    "P(sum(X) = 4 | X[1] < 2, X[2] < 2, X[3] < 3)",
    "P(distinct(X) = 2 | N > 7, X[1] > 5, X[2] > 5, X[3] > 5)",
    "E(sum(X))",
    "P(N | max(X) = 3)",
    "P(N | min(X) >= 6, max(X[1], X[2], X[3], 7) < 9)",
    "P(N | sum(X) in {2, 4})",
    "P(N | sum(X) > 24)",
    "P(N | sum(X) > 27 or N = 1)",
    "P(N | Most = 2)",
    "P(Most | do(X[1]=8), N=2)",
    "P(N | do(Most=2), X[1]=4)",
    "P(X[2] > 1 | do(N=3)) where p = 1/2",
    "formula P(N=2 | X[1]=1)",
    "map(N, X[2] | X[1]=3)",
    "E(t | Z=2)",
    "P(N=2 | Y=2) where P(Y=2 | N=3) = 1/2",
    "derivative(P(N=2 | X[1]=1), p)",
    "sensitivity(P(N=2 | Y=2))",
    "explain P(N=2 | X[1]=2)",
]


@pytest.mark.long
@pytest.mark.parametrize("has_prior", [False, True])
def test_on_against_off(monkeypatch, has_prior):
    text = MODEL if has_prior else MODEL.replace("t ~ beta(2, 2)", "t = 1/2")
    whole = exactbayes.loads(text)
    monkeypatch.setattr(named_tables, "MANY_CELLS", 0)
    for query in QUERIES:
        model = exactbayes.loads(text)
        assert str(model.report(query)) == str(whole.report(query))
    assert list(map(type, model.setting.network.conditionals.values())).count(NamedTable) == 7


def test_a_working_reads_a_large_table_cell_by_cell(monkeypatch):
    model = exactbayes.loads("variable N ~ uniform(1..300)\nvariable Seen ~ uniform(1..N)")
    rows, row = [], named_tables.named_row
    monkeypatch.setattr(named_tables, "named_row", lambda *given: rows.append(given) or row(*given))
    # 1/300 of 1/60 + ... + 1/300
    assert "0.005398" in str(model.explain("P(Seen=60)"))
    assert len(rows) < 100
