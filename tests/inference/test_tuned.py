"""The tuned path, with each of its shortcuts forced on, equals the plain one."""

import json
import pickle
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import comb
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import mean, model_text
from strategies import events, networks

import exactbayes
from exactbayes.inference import (
    array_elimination,
    array_tables,
    arrays,
    marginals,
    maximum,
    modular,
    plan_search,
    small_steps,
)
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.conditionals import StatedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable, keys
from exactbayes.program import load_program


def any_counts(run, rates):
    draw = random.Random(len(rates))
    return {index: draw.choice([1, 1, 3, 40]) for index in rates if draw.random() < 0.4}


PLANNED = [(small_steps, "_MOST_TABLES", 0), (array_tables, "_MANY_CELLS", 4)]
REMAINDERS = [
    *PLANNED,
    (arrays, "_QUICK", -1),
    (arrays, "MODULAR_STEP", 1),
    (modular, "_LONGEST_SUM", 2),
]
SHORTCUTS = {
    "none": [],
    "some small steps": [(small_steps, "_SWEEPS", (4, 8)), (small_steps, "_FEW_CELLS", 4)],
    "codes": [(array_tables, "_MANY_CELLS", 0), (small_steps, "_MOST_BITS", 70)],
    "planned": [*PLANNED, (small_steps, "LONG_PRODUCT", 5_000)],
    "pruning": [*PLANNED, (array_elimination, "_MANY_CELLS", -1)],
    "pruning what is left": [
        (small_steps, "_SWEEPS", (4,)),
        (array_elimination, "_PRUNING_COST", -1),
    ],
    "search": [*PLANNED, (plan_search, "_ORDER_COST", 50), (plan_search, "_SWEEP_COST", 5)],
    "mending": [*PLANNED, (plan_search, "_MENDING_SHARE", 1e9)],
    "gathering": [
        *REMAINDERS,
        (modular, "_FEWEST_GATHERED", 0),
        (arrays.ArrayPlanRun, "_cheapest", lambda _, rates: dict.fromkeys(rates, 1)),
    ],
    "fewest primes": [
        *REMAINDERS,
        (arrays.ArrayPlanRun, "_cheapest", lambda _, rates: dict.fromkeys(rates, 1)),
    ],
    "any primes, in threads": [
        *REMAINDERS,
        (modular, "_FEW_CELLS", 1),
        (modular, "_CELLS_AT_ONCE", 100),
        (arrays.ArrayPlanRun, "_cheapest", any_counts),
    ],
    "cheapest primes": [
        *REMAINDERS,
        (arrays, "MODULAR_STEP", 100),
        (arrays, "_RUNG_COST", 0),
        (arrays, "_rebuilding_cost", lambda *_: 0),
    ],
}


def random_problem(seed):
    draw, tables = random.Random(seed), []
    for index in range(draw.randint(1, 9)):
        variable = Variable(f"X{index}", map(str, range(draw.randint(1, 4))))
        parents = [table.variable for table in draw.sample(tables, draw.randint(0, min(3, index)))]
        top, rows = draw.choice([2, 2**20, 2**31, 2**62, 2**130]), {}
        for key in keys(parents):
            cuts = sorted(
                draw.choice([0, draw.randint(0, top), top - 1]) for _ in range(variable.size - 1)
            )
            rows[key] = tuple(Fraction(b - a, top) for a, b in zip([0, *cuts], [*cuts, top]))
        tables.append(StatedTable(variable, parents, None, rows))
    variables = [table.variable for table in tables]
    seen = draw.sample(variables, draw.randint(0, min(3, len(variables))))
    allowed = {v: frozenset(draw.sample(range(v.size), draw.randint(1, v.size))) for v in seen}
    return (
        Engine(Network(tables).bind({})),
        Evidence(allowed),
        draw.sample(variables, draw.randint(1, min(2, len(variables)))),
    )


@pytest.mark.long
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_equal_to_the_plain_path(shortcut, monkeypatch):
    for owner, name, value in SHORTCUTS[shortcut]:
        monkeypatch.setattr(owner, name, value)
    for seed in range(120):
        engine, evidence, keep = random_problem(seed)
        sourced_factors = engine.elimination(keep, evidence).sourced_factors

        def plain(keep):
            return Elimination(sourced_factors, evidence, keep).run(bool).weights

        for kept in (keep, []):
            tuned = engine.on_arrays(Elimination(sourced_factors, evidence, kept))
            assert tuned.weights(bool) == [plain(kept)], seed
        each = [table.variable for table, _ in sourced_factors]
        tuned = engine.on_arrays(Elimination(sourced_factors, evidence, ()), each)
        assert tuned.weights(bool) == [plain([v]) for v in each], seed


@pytest.mark.long
@pytest.mark.parametrize("most_tables", [0, 16])
def test_what_is_cut_off_changes_no_ratio_and_hides_no_impossibility(monkeypatch, most_tables):
    monkeypatch.setattr(array_elimination, "_FEW_TABLES", 0)
    monkeypatch.setattr(array_tables, "_MANY_CELLS", 0)
    monkeypatch.setattr(small_steps, "_MOST_TABLES", most_tables)

    def shares(weights):
        return {key: Fraction(weight, sum(weights.values())) for key, weight in weights.items()}

    for seed in range(1500):
        engine, evidence, keep = random_problem(seed)
        plain = engine.elimination(keep, evidence)
        plain.is_relative = True
        [found] = engine.on_arrays(plain).weights(bool)
        assert shares(found) == shares(plain.run(bool).weights), seed


@pytest.mark.long
@pytest.mark.parametrize("in_floats", [False, True])
def test_map_finds_and_counts_the_greatest_cells_of_the_joint(monkeypatch, in_floats):
    monkeypatch.setattr(maximum, "has_arrays", lambda _: in_floats)
    monkeypatch.setattr(array_tables, "_MANY_CELLS", 4)
    for seed in range(300):
        engine, evidence, few = random_problem(seed)
        for keep in (few, engine.network.order[:7]):
            joint = engine.elimination(keep, evidence).run(bool).weights
            top = max(joint.values(), default=0)
            best, ties = maximum.most_probable(engine, engine.elimination(keep, evidence))
            assert best.weights == {
                key: weight for key, weight in joint.items() if weight == top
            }, seed
            assert ties == len(best.weights)


def test_map_spends_nothing_on_the_zeros_of_a_sum():
    model = exactbayes.loads(
        "variable A, B, C ~ uniform(1..100)\ndefine T = A + B + C\ndefine U = A * B"
    )
    assert dict(model.query("map(* | T=299)")) == dict.fromkeys(
        [("99", "100", "100", "9900"), ("100", "99", "100", "9900"), ("100", "100", "99", "10000")],
        Fraction(1, 3),
    )


def test_map_tells_apart_what_floats_cannot(monkeypatch):
    monkeypatch.setattr(maximum, "has_arrays", lambda _: True)
    model = exactbayes.loads(
        "variable A, B in {x, y}\nP(A=y) = 1/2 + 1/10^40\nP(B=x | A) = {x: 2/3, y: 2/3}"
    )
    assert list(model.query("map(*)")) == [("y", "x")]


def test_a_heavy_problem_takes_remainders_unforced():
    draw, a, b, c = random.Random(1), *(Variable(name, map(str, range(40))) for name in "ABC")
    sourced_factors = [
        (None, Factor(pair, {key: draw.getrandbits(900) for key in keys(pair)}))
        for pair in ((a, b), (b, c), (c, a))
    ]
    tuned = Engine(Network([]).bind({})).on_arrays(Elimination(sourced_factors, Evidence(), [a]))
    assert tuned._run._counts
    (_, ab), (_, bc), (_, ca) = sourced_factors
    first = sum(
        ab.weights[0, j] * bc.weights[j, k] * ca.weights[k, 0]
        for j, k in product(range(40), repeat=2)
    )
    assert tuned.weights(bool)[0][0,] == first


@pytest.mark.long
@given(networks(), st.booleans(), st.data())
def test_all_posteriors_agree_with_enumeration(cli, monkeypatch, nodes, split, data):
    monkeypatch.setattr(marginals, "_QUICK", -1 if split else 1e9)
    text, condition = data.draw(events(nodes))
    Path("m.nb").write_text(model_text(nodes))
    done = cli("query", "m.nb", "--all", "--given", text, "--format", "json")
    expected = [
        [mean(nodes, lambda w: w[n.name] == s, condition) for s in range(n.size)] for n in nodes
    ]
    if expected[0][0] is None:
        assert "probability 0" in done.stderr
    else:
        records = map(json.loads, done.stdout.splitlines())
        assert [
            [Fraction(row["value"]) for row in record["rows"]] for record in records
        ] == expected


def test_posteriors_where_arrays_cannot_serve(root):
    model = exactbayes.load(root / "examples/lab-value.nb")
    assert model.posteriors({"Level": 125}) == {"Ill": model.query("P(Ill | Level=125)")}


@pytest.mark.long
def test_the_first_queries_of_a_loaded_network_import_nothing(root):
    code = (
        "import sys, exactbayes; model = exactbayes.load(sys.argv[1]); before = set(sys.modules);"
        "exactbayes.queries.context._MANY_TABLES = 0;"
        "model.posteriors(); model.query(f'P({[*model.variables][-1]})');"
        "print(sorted(sys.modules.keys() - before))"
    )
    command = [sys.executable, "-c", code, root / "tests/output/network_files/samples/rows.bif"]
    assert subprocess.check_output(command, text=True) == "[]\n"


def test_only_a_network_loaded_to_be_asked_much_starts_with_arrays(root):
    for with_arrays, executor in ((False, Elimination), (True, array_elimination.ArrayElimination)):
        path = root / "tests/output/network_files/samples/rows.bif"
        engine = Engine(load_program(path, with_arrays=with_arrays).network.bind({}))
        plain = engine.elimination(engine.network.order, Evidence())
        assert type(engine._executor(plain)) is executor


def test_a_model_with_large_tables_of_long_numbers_survives_pickling(tmp_path):
    size, top = 50, 10**30
    zeros, states = ", 0" * (size - 2), ", ".join(f"s{i}" for i in range(size))
    rows = [f"(s{i}) {Decimal(i + 1) / top:f}, 0.{top - i - 1}{zeros};" for i in range(size)]
    (tmp_path / "m.bif").write_text(
        "network n {}"
        + "".join(f"variable {v} {{ type discrete [{size}] {{ {states} }}; }}" for v in "AB")
        + f"probability (A) {{ table {', '.join(['0.02'] * size)}; }}"
        + f"probability (B | A) {{ {''.join(rows)} }}"
    )
    model = exactbayes.load(tmp_path / "m.bif")
    for version in (model, pickle.loads(pickle.dumps(model))):
        assert version.query("P(B=s0)") == Fraction(size + 1, 2 * top)
        assert version.query("P(A=s2 | B=s0)") == Fraction(3, size * (size + 1) // 2)
        assert list(version.query("map(* | B=s0)")) == ["s49"]


def test_one_large_table_of_long_numbers_is_its_own_answer():
    model = exactbayes.loads("variable X ~ binomial(2100, 1/3)")
    model.posteriors()  # This makes its array.
    assert model.query("P(X=700)") == Fraction(comb(2100, 700) * 2**1400, 3**2100)


def test_a_chain_s_wait_is_not_impossible_on_arrays(monkeypatch):
    def on_arrays(engine, plain):
        return (not plain.integrates and engine.on_arrays(plain)) or plain

    monkeypatch.setattr(Engine, "_executor", on_arrays)
    model = exactbayes.loads("""
        variable X[0..] in 0..1
        P(X[0]) = uniform
        P(X[t] | X[t-1]) = uniform(0..X[t-1]) for t in 1..
    """)
    # Half the time there is no wait, and otherwise it is geometric, with a mean of 2.
    assert model.query("E(first(X[t]=0 for t in 0..))") == 1
