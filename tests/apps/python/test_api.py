import pickle
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction as F
from multiprocessing import get_context

import pytest

import exactbayes


@pytest.mark.parametrize("query", ["P(G | S=0, T=1)", "P(G, S | T)", "decide(G | S, T)"])
def test_the_items_and_values_of_a_table_are_what_its_keys_find(health, query):
    table = health.query(query)
    assert list(table.items()) == [(key, table[key]) for key in table]
    assert list(table.values()) == [table[key] for key in table]


def test_a_table_is_a_mapping_by_state(health):
    table = health.query("P(G | S=0, T=1)")
    assert table[1] == table["1"] == table[1.0] == table[True] == F(48, 49)
    assert (list(table), table.variables) == (["1", "0"], ("G",))
    assert 2 not in table
    assert (1, 1) not in table
    assert health.query("P(G | S, T)")[1, 0, 1] == F(48, 49)


def test_probability_takes_states_or_variables(health):
    assert health.probability({"G": 1}, given={"S": 0, "T": 1}) == F(48, 49)
    assert health.probability(["G"], given={"S": 0}) == health.query("P(G | S=0)")
    assert health.probability("G", given=["S", "T"]) == health.query("P(G | S, T)")


def test_variables(health):
    assert health.variables["S"] == exactbayes.Variable("S", ("1", "0"), ("G",), "feature")


def test_whole_numbers_are_fractions_too(health):
    assert type(health.query("P(G=1 | G=1)")) is type(health.query("parameters()")) is F


@pytest.mark.parametrize(
    "fault",
    [
        lambda model: model.query("P(G=2)"),
        lambda model: model.query("P(G=1) = 4/5"),
        lambda model: model.query("P(G)\nP(S)"),
        lambda model: model.query(""),
        lambda model: model.probability({"H": 1}),
        lambda model: model.probability({"G": "yes"}),
        lambda model: model.probability([]),
        lambda model: model.report("P(G)").render("pdf"),
        lambda model: exactbayes.load("no-such-file.nb"),
        lambda model: exactbayes.load("."),
    ],
)
def test_every_fault_is_an_error_of_ours(health, fault):
    with pytest.raises(exactbayes.Error, match="error: "):
        fault(health)


@pytest.mark.parametrize(
    ("example", "query"),
    [
        ("health", "P(G | S, T)"),
        ("prevalence", "formula P(Disease | Test)"),
        ("prevalence", "solve P(Disease=yes)^2 = P(Disease=no) for prevalence"),
        ("lab-value", "P(Ill | Level=125)"),
        ("lab-value", "solve decide(Ill | Level=x) = yes for x"),
        ("spam", 'P(Kind | Text="free")'),
        ("monty-hall", "P(Car | Open)"),
    ],
)
def test_a_model_and_its_reports_can_go_to_another_process(root, example, query):
    model = exactbayes.load(root / f"examples/{example}.nb")
    report = model.explain(query)
    copy = pickle.loads(pickle.dumps(model))
    assert str(copy.explain(query)) == str(report) == str(pickle.loads(pickle.dumps(report)))
    assert copy.text == model.text


@pytest.mark.long
def test_so_can_a_network_a_learnt_model_and_their_errors(root):
    models = [
        exactbayes.load(root / "tests/output/network_files/samples/garden.xdsl"),
        exactbayes.learn(root / "examples/fruit.csv", "Fruit"),
    ]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for model in models:
            assert pool.submit(model.posteriors).result() == model.posteriors()
        with pytest.raises(exactbayes.Error, match=r"(?s)no variable Aa.*no variable Bb"):
            pool.submit(models[0].query, "P(Aa | Bb)").result()
