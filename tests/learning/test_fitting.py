"""The network that `fit` gives is the one that its text compiles to."""

import random
from fractions import Fraction

import pytest

import exactbayes
from exactbayes.data.memory import MemoryTable
from exactbayes.learning.learn import LearntModel, rising
from exactbayes.model.features.normal import Normal
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.variable import keys


def numbers(table):
    if isinstance(table, Normal):
        return table.rows
    if isinstance(table, BagOfWords):
        return {key: (table.counts[key], table.cases(key)) for key in keys(table.parents)}
    return {key: table.row(key) for key in keys(table.parents)}


def contents(network):
    return {
        variable.name: (
            variable.role,
            variable.states,
            [parent.name for parent in table.parents],
            table.smoothing,
            numbers(table),
        )
        for variable, table in network.conditionals.items()
    }


@pytest.mark.parametrize("weight", ["", "w"])
@pytest.mark.parametrize("structure", ["naive", "tan", "best"])
def test_the_printed_model_is_the_fitted_network(structure, weight):
    choose = random.Random(1).choice
    classes = [choose(["a", "b", "c", ""]) for _ in range(300)]
    first = [choose([label, label, "z", ""]) for label in classes]
    columns = {
        "y": classes,
        "first": first,
        "second": [choose([cell, cell, "q"]) for cell in first],
        "binned": [choose([*range(30), ""]) for _ in classes],
        "height": [choose([1.5, 2, 7, ""]) for _ in classes],
        "bag": [choose(["red red fox", "blue fox", ""]) for _ in classes],
        "tags": [choose(["old old hen", "new hen", ""]) for _ in classes],
        "w": [choose([0, 1, 2.5]) for _ in classes],
    }
    roles = {"normal": ["height"], "words": ["bag"], "word_set": ["tags"]}
    table, cuts = MemoryTable("d", columns, len(classes)), {"binned": rising("binned", ["9"])}
    learnt = LearntModel(table, "y", Fraction(1, 2), roles, weight, structure, cuts)
    assert contents(exactbayes.loads(learnt.text).setting.network) == contents(learnt.network)
