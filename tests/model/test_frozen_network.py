"""A network never changes, and each query has a bound copy of it."""

import pickle
from dataclasses import FrozenInstanceError, fields
from fractions import Fraction

import pytest

import exactbayes
from exactbayes.base.errors import Source
from exactbayes.language.resolve.queries import read_query
from exactbayes.model.network.network import BoundNetwork
from exactbayes.program import ask, compile_program
from exactbayes.queries.context import Context, Setting

PLAIN = "variable A, B in {0, 1}\nP(A=1) = 1/2\nP(B=1 | A=0) = 1/4\nP(B=1 | A=1) = 3/4"
PRIOR = "param p ~ beta(1, 1)\nvariable A in {0, 1}\nP(A=1) = p"
NORMAL = "variable X ~ normal(mean=0, sd=1)"
FACTS = "event A, B\nP(A) = 1/2\nP(B | A) = 1/3"
CASES = [
    (PLAIN, "P(A | B=1)"),
    (PRIOR, "P(A=1)"),
    (PRIOR, "P(A=1) where p = 1/3"),
    (NORMAL, "P(X > 0)"),
    (FACTS, "P(A and B)"),
]


def network_of(text):
    return exactbayes.loads(text).setting.network


def test_no_attribute_can_be_set_or_deleted():
    network = network_of(PLAIN)
    bound = network.bind({})
    for version in (network, network.replacing([]), bound):
        assert set(vars(version)) == {field.name for field in fields(version)}
        for name in (*vars(version), "order", "other"):
            with pytest.raises(FrozenInstanceError):
                setattr(version, name, None)
            with pytest.raises(FrozenInstanceError):
                delattr(version, name)


@pytest.mark.parametrize(("text", "query"), CASES)
def test_a_query_leaves_the_network_as_it_was(text, query):
    model = exactbayes.loads(text)
    network = model.setting.network
    before = dict(vars(network))
    contents = {name: dict(value) for name, value in before.items() if isinstance(value, dict)}
    model.explain(query)
    assert vars(network).keys() == before.keys()
    assert all(vars(network)[name] is value for name, value in before.items())
    assert all(vars(network)[name] == value for name, value in contents.items())


def test_only_a_bound_copy_holds_a_querys_state():
    setting = exactbayes.loads(PRIOR).setting
    integrated, fixed = Context(setting, {}), Context(setting, {"p": Fraction(1, 3)})
    assert list(integrated.network.priors) == ["p"]
    assert (fixed.network.priors, fixed.network.values) == ({}, {"p": Fraction(1, 3)})
    assert not any(hasattr(setting.network, name) for name in ("values", "priors"))


def test_a_copy_shares_what_it_does_not_change():
    network = network_of(PLAIN)
    bound = network.bind({})
    assert type(bound) is type(bound.replacing([])) is BoundNetwork
    assert all(vars(bound)[name] is value for name, value in vars(network).items())
    assert bound.order is network.order
    assert bound.places is network.places


@pytest.mark.parametrize(("text", "query"), CASES)
def test_a_pickled_network_is_frozen_and_answers_alike(text, query):
    model = exactbayes.loads(text)
    restored = pickle.loads(pickle.dumps(model))
    assert str(restored.explain(query)) == str(model.explain(query))
    with pytest.raises(FrozenInstanceError):
        restored.setting.network.knowledge = None


def test_the_program_compiles_again_and_survives_pickling():
    text = "param n = 2\ndraw X[1..n] from {1: 2, 2: 2}"
    program = pickle.loads(pickle.dumps(compile_program(Source("", text))))
    with_values, with_replacement, _ = program.recompiler
    assert [len(program.network.variables), len(with_values({"n": 3}).variables)] == [2, 3]
    replaced, recompiler = with_replacement()
    setting = Setting(replaced, recompiler=recompiler)
    answer = ask(setting, read_query("P(X[1]=1, X[2]=1, X[3]=1) where n = 3"))
    assert answer.table.cells[()] == Fraction(1, 8)
    assert compile_program(Source("", PLAIN)).recompiler == (None, None, None)
