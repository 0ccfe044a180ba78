"""The path by a decision diagram equals the plain path and enumeration, and is taken if cheaper."""

import random
import sys
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import mean, model_text
from strategies import events, networks, quantities

import exactbayes
from exactbayes.inference import circuits, diagram_outsides, diagrams, gradients
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable, keys


def by_diagram(elimination, most_work=400_000):
    return diagrams.on_diagram(elimination, most_work, bool)


def random_elimination(seed):
    """Any factors at all: rows that sum to anything, variables with several factors or none."""
    draw = random.Random(seed)
    variables = [Variable(f"X{i}", map(str, range(draw.randint(1, 4)))) for i in range(6)]
    factors = []
    for _ in range(draw.randint(1, 7)):
        scope = tuple(variables[i] for i in sorted(draw.sample(range(6), draw.randint(0, 3))))
        choices = draw.choice([[0, 1], [1, 1, 1, 0], [0, 1, 2, 5, 5], [3, 2**70]])
        choices += draw.choice([[], [], [], [Fraction(1, 3)]]) if factors else []
        weights = {key: weight for key in keys(scope) if (weight := draw.choice(choices))}
        factors.append((None, Factor(scope, weights)))
    used = list(dict.fromkeys(v for _, factor in factors for v in factor.scope))
    seen = draw.sample(used, draw.randint(0, min(2, len(used))))
    allowed = {v: frozenset(draw.sample(range(v.size), draw.randint(1, v.size))) for v in seen}
    keep = draw.sample(used, draw.randint(0, min(2, len(used))))
    return Elimination(factors, Evidence(allowed), keep)


@pytest.mark.parametrize("order", range(3))
def test_each_order_equals_the_plain_path(monkeypatch, order):
    every = circuits.depth_first_orders
    monkeypatch.setattr(diagrams, "depth_first_orders", lambda circuit: [every(circuit)[order]])
    for seed in range(300):
        plain = random_elimination(seed)
        assert by_diagram(plain).weights(bool) == [plain.run().weights], seed


@pytest.fixture
def always_by_diagram(monkeypatch):
    monkeypatch.setattr(Engine, "_executor", lambda _, plain: by_diagram(plain) or plain)


@pytest.mark.long
@given(networks(), st.data())
def test_queries_agree_with_enumeration(always_by_diagram, nodes, data):
    (quantity, value), (event, holds) = data.draw(quantities(nodes)), data.draw(events(nodes))
    model = exactbayes.loads(model_text(nodes) + f"define Q = {quantity}\n")
    query = f"E(max(Q, X0) + count(X0=1, X1=0) | {event})"
    expected = mean(nodes, lambda w: max(value(w), w["X0"]) + (w["X0"] == 1) + (not w["X1"]), holds)
    if expected is None:
        with pytest.raises(exactbayes.QueryError, match="probability 0"):
            model.query(query)
    else:
        assert model.query(query) == expected


def test_factors_that_form_a_cycle_have_no_circuit():
    a, b = Variable("A", "xy"), Variable("B", "xy")
    factors = [(None, Factor(scope, {(0, 1): 1})) for scope in ((a, b), (b, a))]
    assert circuits.circuit_of(Elimination(factors, Evidence(), ())) is None


def any_two(chances):
    """A tree that fails if any two parts do. A gate for each pair ties each part to the rest."""
    parts = range(len(chances))
    lines = [f"variable e{i} in {{true, false}}\nP(e{i}=true) = {chances[i]}" for i in parts]
    for i in parts[1:]:
        lines += [f"define g{i}_{j} = e{i} and e{j}" for j in range(i)]
        lines.append(f"define r{i} = {' or '.join(f'g{i}_{j}' for j in range(i))}")
    return "\n".join([*lines, f"define top = {' or '.join(f'r{i}' for i in parts[1:])}\n"])


def at_least(failures, chances):
    """The probability of one failure or more, or of two or more."""
    none = prod(1 - p for p in chances)
    return 1 - none - (failures - 1) * sum(none * p / (1 - p) for p in chances)


CHANCES = [Fraction(1, 10 + i) for i in range(36)]


@pytest.fixture(scope="module")
def tangled():
    return exactbayes.loads(any_two(CHANCES))


@pytest.mark.long
def test_a_tree_that_is_too_tangled_for_tables(tangled):
    top, given_first = at_least(2, CHANCES), at_least(1, CHANCES[1:])
    assert tangled.query("P(top=true)") == top
    assert tangled.query("P(e0=true | top=true)") == CHANCES[0] * given_first / top
    assert tangled.query("P(top=true | do(e0=true))") == given_first
    with pytest.raises(exactbayes.QueryError, match="probability 0"):
        tangled.query("P(e0=true | top=false, g5_3=true)")


def test_a_few_tables_of_that_tree_may_hold_formulas(tangled):
    others = CHANCES[1:]
    expected = at_least(1, others) - at_least(2, others)
    assert tangled.query("derivative(P(top=true), P(e0=true))") == expected


@pytest.mark.long
def test_the_sensitivity_of_that_tree_is_each_birnbaum_importance(tangled):
    expected = {}
    for i in range(len(CHANCES)):
        others = CHANCES[:i] + CHANCES[i + 1 :]
        expected[f"P(e{i}=true)"] = at_least(1, others) - at_least(2, others)
    assert dict(tangled.query("sensitivity(P(top=true))")) == expected


def random_tree(seed):
    """Gates on events, among them some with a common cause, three states, or a certain state."""
    draw = random.Random(seed)
    lines = ["variable Load in {0, 1, 2}", "P(Load) = {0: 1/2, 1: 0, 2: 1/2}"]
    names = [f"e{i}" for i in range(12)]
    for name in names:
        chances = [draw.choice(["0", "1", "1/2", "1/10", "2/7", "5/6"]) for _ in range(3)]
        lines.append(f"variable {name} in {{true, false}}")
        rows = "{{0: {}, 1: {}, 2: {}}}".format(*chances)
        lines.append(
            draw.choice([f"P({name}=true | Load) = {rows}", f"P({name}=true) = {chances[0]}"])
        )
    for i in range(9):
        gate = draw.choice(["{} or {} or {}", "{} and ({} or not {})", "count({}, {}, {}) >= 2"])
        lines.append(f"define g{i} = {gate.format(*draw.sample(names, 3))}")
        names.append(f"g{i}")
    return "\n".join([*lines, f"define top = count({', '.join(names[-5:])}) >= 2"])


@pytest.mark.long
def test_sensitivity_by_a_diagram_equals_that_by_a_query_for_each_table():
    on_diagram, taken = diagram_outsides.outsides_on_diagram, []

    def forced(plain, tables, _, advance):
        taken.append(on_diagram(plain, tables, 10**7, advance))
        taken[-1].work = 0
        return taken[-1]

    def answer(model, query, **changes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(diagram_outsides, "outsides_on_diagram", forced)
            for name, value in changes.items():
                patch.setattr(gradients, name, value)
            try:
                return str(model.report(query).render("json"))
            except exactbayes.QueryError as error:
                return error.message

    for seed in range(12):
        model = exactbayes.loads(random_tree(seed))
        for asked in (
            "P(top=true)",
            "P(e1=true | top=true, Load != 0)",
            "P(top=true | do(e2=false), e3=true, likelihood(e4, {true: 3, false: 1}))",
            "decide(e5 | top=false)",
        ):
            query = f"sensitivity({asked})"
            expected = answer(model, query, has_whole_tables=lambda *_: False)
            found = answer(model, query, NUMPY_IMPORT=-1, _LONG_JOB=0, suits_diagram=bool)
            assert found == expected, seed
    assert len(taken) > 50


def test_without_oxidd_that_tree_is_refused(tangled, monkeypatch):
    monkeypatch.setitem(sys.modules, "exactbayes.inference.diagrams", None)
    with pytest.raises(exactbayes.LimitError, match="too large"):
        tangled.query("P(top=true)")


@pytest.mark.long
def test_the_working_names_the_diagram(tangled):
    working = str(tangled.explain("P(top=true)"))
    assert "binary decision diagram" in working
    assert "summing out" not in working


def test_a_diagram_is_given_up_at_the_limit_on_work(monkeypatch):
    variables = [Variable(f"X{i}", "xy") for i in range(8)]
    weights = {key: 1 + n for n, key in enumerate(product(range(2), repeat=8))}
    plain = Elimination([(None, Factor(tuple(variables), weights))], Evidence(), ())
    assert by_diagram(plain).weights(bool) == [{(): sum(weights.values())}]
    assert by_diagram(plain, most_work=2_000) is None
    monkeypatch.setattr(diagrams, "WORK_PER_NODE", 10_000)
    assert by_diagram(plain) is None


def test_a_row_of_thousands_of_outcomes_is_given_up_before_it_is_built(monkeypatch):
    die = Variable("D", map(str, range(5_000)))
    plain = Elimination([(None, Factor((die,), dict.fromkeys(keys([die]), 1)))], Evidence(), ())
    monkeypatch.delattr(diagrams, "Diagram")
    assert by_diagram(plain, most_work=300_000_000) is None


def test_too_many_choices_have_no_circuit(monkeypatch):
    die = Variable("D", "123456")
    plain = Elimination([(None, Factor((die,), dict.fromkeys(keys([die]), 1)))], Evidence(), ())
    monkeypatch.setattr(circuits, "DIAGRAM_CHOICES", 5)
    assert circuits.circuit_of(plain)
    monkeypatch.setattr(circuits, "DIAGRAM_CHOICES", 4)
    assert circuits.circuit_of(plain) is None
