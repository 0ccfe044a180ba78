from fractions import Fraction as F

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from oracle import mean, model_text
from strategies import COMPARISONS, events, networks
from sympy import FiniteSet, Interval, Rational, S, Union, sqrt

import exactbayes

P = sympy.Symbol("p")
COINS = "variable A, B, C in 0..1\nparam p\nP(A=1) = p\nP(B=1) = p\nP(C=1) = p\n"


@st.composite
def parametric(draw):
    """A network in which up to three rows are (p, 1 - p), as a function of p."""
    nodes = draw(networks(most=4))
    places = [(node.name, key) for node in nodes for key in node.rows]
    chosen = draw(st.sets(st.sampled_from(places), min_size=1, max_size=3))

    def at(p, rest):
        return [
            n._replace(
                rows={
                    k: (p, rest, 0)[: n.size] if (n.name, k) in chosen else r
                    for k, r in n.rows.items()
                }
            )
            for n in nodes
        ]

    return nodes, exactbayes.loads(model_text(at("p", "1 - p")) + "param p"), lambda p: at(p, 1 - p)


def fraction(number):
    return F(int(number.p), int(number.q))


@pytest.mark.long
@given(parametric(), st.fractions(0, 1, max_denominator=6), st.data())
def test_a_formula_with_its_value_put_in_is_the_number(network, p, data):
    nodes, model, at = network
    (text, event), (given_text, condition) = data.draw(events(nodes)), data.draw(events(nodes))
    query, expected = f"P({text} | {given_text})", mean(at(p), event, condition)
    if expected is None:
        with pytest.raises(exactbayes.QueryError, match="probability 0"):
            model.query(f"{query} where p = {p}")
        return
    formula = sympy.sympify(model.query(f"formula {query}"))
    assert model.query(f"{query} where p = {p}") == fraction(formula.subs(P, p)) == expected
    assert model.query(f"derivative({query}, p) where p = {p}") == formula.diff(P).subs(P, p)


@pytest.mark.long
@given(
    parametric(),
    st.sampled_from(sorted(COMPARISONS)),
    st.fractions(0, 1, max_denominator=5),
    st.data(),
)
def test_solve_agrees_with_evaluation_at_and_around_each_end(network, sign, level, data):
    nodes, model, at = network
    asked, observed = (node.name for node in data.draw(st.permutations(nodes))[:2])

    def posterior(p, state):
        return mean(at(p), lambda w: w[asked] == state, lambda w: w[observed] == 0)

    if posterior(F(1, 2), 0) is None:
        return
    tests = {
        f"P({asked}=0 | {observed}=0) {sign} {level}": lambda p: COMPARISONS[sign](
            posterior(p, 0), level
        ),
        f"decide({asked} | {observed}=0) = 0": lambda p: (
            posterior(p, 0) > max(posterior(p, 1), posterior(p, 2))
        ),
    }
    for comparison, holds in tests.items():
        found = model.query(f"solve {comparison} for p")
        parts = found.args if isinstance(found, Union) else [found]
        ends = [end for part in parts for end in part.args[: 2 if part.is_Interval else None]]
        near = [fraction(end if end.is_Rational else Rational(str(end.n(40)))) for end in ends]
        for p in {
            end + step
            for end in [*near, F(0), F(1), F(1, 3)]
            for step in (0, F(1, 10**9), -F(1, 10**9))
        }:
            is_defined = 0 <= p <= 1 and posterior(p, 0) is not None
            assert bool(found.contains(Rational(p))) == (is_defined and holds(p)), (found, p)


@pytest.mark.parametrize(
    ("comparison", "expected"),
    [
        ("P(A=1, B=1) = 1/2", FiniteSet(sqrt(2) / 2)),
        ("P(A=1, B=1) >= 1/2", Interval(sqrt(2) / 2, 1)),
        ("P(A=1 | B=1) < 1/2", Interval.open(0, S.Half)),
        ("P(A != B) >= 1/2", FiniteSet(S.Half)),
        ("P(A=1) > 1", S.EmptySet),
        ("P(A=1) != 1/2", Union(Interval.Ropen(0, S.Half), Interval.Lopen(S.Half, 1))),
        ("bayes_error(A) <= 1/4", Union(Interval(0, Rational(1, 4)), Interval(Rational(3, 4), 1))),
        ("P(A=1) > 1/4 and P(A=1) < 1/2", Interval.open(Rational(1, 4), S.Half)),
        ("derivative(P(A != B), p) = 0", FiniteSet(S.Half)),
        ("odds(A=1) >= 3", Interval(Rational(3, 4), 1)),
    ],
)
def test_solve(comparison, expected):
    assert exactbayes.loads(COINS).query(f"solve {comparison} for p") == expected


def test_a_root_with_no_radicals_has_its_digits():
    report = exactbayes.loads(COINS).report("solve p^5 + p = 1 - p^2 for p")
    [root] = [r for r in sympy.Poly(P**5 + P**2 + P - 1).real_roots() if r > 0]
    assert str(root.n(40))[:22] in report.render(digits=30)


def test_parameters_in_counts_smoothing_and_losses():
    model = exactbayes.loads("""
        class C in {a, b}
        feature X in {r, g}
        param k = 1
        param n = 2
        param cost = 1
        counts {
                X=r  X=g
          C=a:    n    1
          C=b:    0    1
        }
        smooth features by k
        loss {
              C=a   C=b
          a:    0  cost
          b:    1     0
        }
    """)
    k, n = sympy.symbols("k n")
    assert model.query("formula P(X=r | C=a)") == (k + n) / (2 * k + n + 1)
    assert model.query("P(C=a | X=r)") == F(27, 32)
    assert model.query("solve decide(C | X=r) = a for cost") == Interval.open(
        -sympy.oo, Rational(27, 5)
    )
    assert model.query("solve P(X=r | C=b) < 1/4 for k") == Interval.Ropen(0, S.Half)
    with pytest.raises(exactbayes.ModelError, match="negative"):
        model.query("P(C) where n = -1")


def test_a_derivative_at_a_corner_is_refused():
    model = exactbayes.loads(COINS)
    assert model.query("derivative(bayes_error(A), p) where p = 3/4") == -1
    with pytest.raises(exactbayes.QueryError, match="corner"):
        model.query("derivative(bayes_error(A), p) where p = 1/2")


def test_a_formula_that_would_explode_is_refused():
    names = [f"X{i}" for i in range(30)]
    tables = "".join(f"param p{x}\nP({x}=1) = p{x}\n" for x in names)
    model = exactbayes.loads(f"variable {', '.join(names)} in 0..1\n{tables}")
    with pytest.raises(exactbayes.LimitError, match=r"(?s)formula grows too large.*where"):
        model.query(f"P({' or '.join(f'{x}=1' for x in names)})")


def test_a_derivative_needs_rows_that_add_up_as_the_parameter_moves():
    model = exactbayes.loads(
        "param a = 0.2\nparam b = 0.8\nvariable X in {1, 0}\nP(X) = {1: a, 0: b}"
    )
    with pytest.raises(exactbayes.Error, match=r"a \+ 4/5, not 1"):
        model.query("derivative(P(X=1), a)")
