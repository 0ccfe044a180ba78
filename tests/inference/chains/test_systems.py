"""Linear systems and powers of matrices: each way to them against SymPy's dense algebra."""

import random
from fractions import Fraction

import pytest
import sympy

from exactbayes.base.errors import LimitError
from exactbayes.inference.chains import fields, powers, systems
from exactbayes.inference.chains.budget import Budget
from exactbayes.inference.chains.graphs import components
from exactbayes.inference.chains.systems import LinearSolution, SingularError, stationary
from exactbayes.model.core.operators import square_root
from exactbayes.numbers.arithmetic import to_sympy
from exactbayes.numbers.symbolic.formula import Algebra

SEEDS = range(8)


@pytest.fixture(params=["plain", "sparse in FLINT", "dense in FLINT"])
def path(request, monkeypatch):
    monkeypatch.setattr(fields, "FEW_UNKNOWNS", 1000 if request.param == "plain" else 0)
    monkeypatch.setattr(systems, "_CHEAP_FILL", 1 if "dense" in request.param else 1000)


def random_rows(chance, size, links, leak=0):
    """Rows that add up to 1, or to less if there is a `leak`."""
    rows = {}
    for node in range(size):
        weights = {target: chance.randint(1, 9) for target in chance.sample(range(size), links)}
        rows[node] = {t: Fraction(w, sum(weights.values()) + leak) for t, w in weights.items()}
    return rows


def dense(rows, columns=None):
    columns = range(columns or len(rows))
    return sympy.Matrix([[to_sympy(rows[i].get(j, 0)) for j in columns] for i in sorted(rows)])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_solution_is_the_inverse_times_the_constants(path, seed):
    chance = random.Random(seed)
    rows = random_rows(chance, 12, 1 + seed % 4, leak=1)
    constants = {node: {chance.randrange(3): chance.randint(-2, 2)} for node in rows}
    solution = LinearSolution(rows, constants)
    expected = (sympy.eye(12) - dense(rows)).inv() * dense(constants, 3)
    assert dense({node: solution[node] for node in rows}, 3) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_stationary_law_is_unchanged_by_a_step(path, seed):
    rows = random_rows(random.Random(seed), 12, 1 + seed % 4)
    law = dense({0: stationary(rows, next(components(rows)))}, 12)
    assert sum(law) == 1
    assert law * dense(rows) == law


def test_a_singular_system_is_refused(path):
    with pytest.raises(SingularError):
        LinearSolution(random_rows(random.Random(0), 8, 4), {0: {0: 1}})


def test_a_solution_is_checked(path, monkeypatch):
    monkeypatch.setattr(systems, "components", lambda rows: [list(rows)])
    monkeypatch.setattr(LinearSolution, "_eliminated", lambda *_: [])
    monkeypatch.setattr(systems, "_solved_densely", lambda rows, *_: {i: {} for i in rows})
    with pytest.raises(AssertionError, match="does not satisfy"):
        LinearSolution(random_rows(random.Random(0), 8, 4, leak=1), {0: {0: 1}})


@pytest.mark.parametrize("seed", range(3))
def test_formulas_and_roots_are_solved_for(seed):
    chance, (p, q) = random.Random(seed), Algebra(["p", "q"]).symbols.values()
    factors = [1, p, 1 - q, p / (1 + q), square_root(2) / 2, p * square_root(3) / 2][: 4 + seed]
    rows = {
        node: {target: entry * chance.choice(factors) for target, entry in row.items()}
        for node, row in random_rows(chance, 4, 2, leak=1).items()
    }
    solution = LinearSolution(rows, {node: {0: 1} for node in rows})
    point = {"p": sympy.Rational(2, 7), "q": sympy.Rational(3, 11)}
    found = dense({node: solution[node] for node in rows}, 1).subs(point).n(40)
    expected = (sympy.eye(4) - dense(rows).subs(point).n(40)).LUsolve(sympy.ones(4, 1))
    assert (found - expected).norm() < 1e-30


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("saving", [-(10**30), 10**30], ids=["squaring", "stepwise"])
def test_a_power(seed, saving, monkeypatch):
    monkeypatch.setattr(powers, "_WORTH_LOADING", saving)
    rows, steps = random_rows(random.Random(seed), 6, 1 + seed % 3), 1 + 5 * seed
    assert dense(powers.after_steps(rows, [0, 1], steps), 6) == (dense(rows) ** steps)[:2, :]


def test_a_loop_is_refused_once_its_pace_shows_that_it_would_pass_the_limit():
    budget, done = Budget(4_000), []
    with pytest.raises(LimitError, match="--max-work"):
        for item in budget.paced(range(2_000)):
            budget.spend(1_000)
            done.append(item)
    assert len(done) < 50
