"""Distributions, families, loops, draws, priors and utilities as entries."""

import json
from itertools import permutations

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from exactbayes.apps.repl.completion import ModelCompleter
from exactbayes.apps.repl.session import Files, Session
from exactbayes.base.errors import Source

DICE = "param n = 3\nvariable D[1..n] ~ uniform(1..6)\n"
CHAIN = """\
param n = 2
variable W[0..n] in {r, d}
P(W[0]=r) = 1
P(W[t]=r | W[t-1]) = {r: 0.7, d: 0.3} for t in 1..n
"""
SUMS = DICE + "define S[0] = 0\ndefine S[t] = S[t-1] + D[t] for t in 1..n\n"
GRID = "variable X[i, k] ~ bernoulli(i/4) for i in 1..2 for k in {a, b}\n"
COIN = """\
variable Coin ~ {fair: 1/2, bent: 1/2}
variable Heads
P(Heads | Coin=fair) = binomial(2, 1/2)
P(Heads | Coin=bent) = binomial(2, 1)
"""
BETS = COIN + "utility {\nCoin=fair Coin=bent\nbet: 4 -2\npass: 0 0\n}\n"
PRIOR = "param p ~ beta(1, 1)\nvariable H ~ binomial(10, p)\n"
URN = "draw A, B from {red: 4, blue: 3}\n"
ILL = """\
variable Ill ~ {yes: 1%, no: 99%}
variable Test in {pos, neg}
P(Test=pos | Ill) = {yes: 0.9, no: 0.05}
"""


@pytest.fixture
def values(cli):
    def run(entries):
        done = cli("repl", "--format", "json", input=entries)
        assert done.exit_code == 0, done.stderr
        return [json.loads(line)["rows"][0]["value"] for line in done.stdout.splitlines()]

    return run


@pytest.mark.parametrize(
    ("model", "entry", "query", "before", "after"),
    [
        (DICE, "param n = 4", "E(sum(D))", "21/2", "14"),
        (DICE, "variable D[1..2] ~ bernoulli(1/2)", "E(sum(D))", "21/2", "1"),
        (DICE, "variable D[2] ~ uniform(1..4)", "E(sum(D)) where n = 8", "28", "27"),
        (DICE, "P(D[1]) = uniform(1..2)", "P(D = (1, 6, 6))", "1/216", "1/72"),
        (DICE, "variable D[4..5] ~ bernoulli(1/2)", "E(sum(D))", "21/2", "23/2"),
        (CHAIN, "P(W[2]=r | W[1]=d) = 1", "P(W[3]=r) where n = 3", "133/250", "77/125"),
        (CHAIN, "P(W[t]=r | W[t-1]=r) = 1 for t in 1..n", "P(W[2]=r)", "29/50", "1"),
        (CHAIN, "variable W[0..1] in {r, d}", "parameters()", "5", "3"),
        (SUMS, "define S[2] = 0", "E(S[5]) where n = 5", "35/2", "21/2"),
        (GRID, "variable X[1, b] ~ bernoulli(1)", "P(X = (0, 1, 0, 0))", "3/64", "3/16"),
        (COIN, "P(Heads | Coin=bent) = binomial(2, 0)", "P(Heads=2)", "5/8", "1/8"),
        (COIN, "P(Coin=fair) = 1", "P(Heads=2)", "5/8", "1/4"),
        (COIN, "variable Heads ~ binomial(3, 1/2)", "P(Heads=2)", "5/8", "3/8"),
        (
            BETS,
            "loss {\nCoin=fair Coin=bent\nbet: 4 -2\npass: 0 0\n}",
            "decide(Coin)",
            "bet",
            "pass",
        ),
        (PRIOR, "param p ~ beta(2, 2)", "E(p | H=7)", "2/3", "9/14"),
        (URN, "draw A, B from {red: 1, blue: 1}", "P(A=red | B=blue)", "2/3", "1"),
        ("draw 2 as K from {1..3: 2}\n", "draw 2 as K from {1..2: 2}", "P(max(K)=2)", "1/5", "1/3"),
        ("draw H[1..4] from 1..4\n", "draw H[1..3] from 1..3", "E(sum(H))", "10", "6"),
        (ILL, "P(Test=pos | Ill=no) = 0", "P(Test=pos)", "117/2000", "9/1000"),
    ],
)
def test_restating_saving_and_undoing(values, model, entry, query, before, after):
    steps = [entry, ":save m.nb\n:reload", ":undo\n:undo"]
    found = values(model + query + "".join(f"\n{step}\n{query}" for step in steps))
    assert [value[0] if isinstance(value, list) else value for value in found] == [
        before,
        after,
        after,
        before,
    ]


@pytest.mark.parametrize("order", list(permutations(CHAIN.splitlines())))
def test_entries_come_in_any_order(values, order):
    assert values("\n".join([*order, "P(W[2]=r)"])) == ["29/50"]


def test_an_early_entry_is_reported_and_gives_way_to_a_later_one(cli):
    entries = "variable X ~ bernoulli(q)\n:show\nvariable X ~ bernoulli(1)\nparam q = 0\nP(X=1)"
    done = cli("repl", input=entries)
    assert "this entry waits until you declare q" in done.stderr
    assert done.stdout.splitlines()[0] == "waiting for q: variable X ~ bernoulli(q)"
    assert "P(X=1) = 1" in done.stdout


@pytest.mark.parametrize(
    ("model", "entry"),
    [
        (ILL, "P(Ill=yes | Test=pos) = 0.15"),
        (ILL, "P(Test=pos) = 0.06"),
        (DICE, "P(sum(D) = 7) = 15/216"),
        (DICE, "P(D[1]=2) = 1/6"),
        (COIN, "P(Heads=1 | Coin=fair) = choose(2, 1) / 4"),
        (URN, "P(A=red | B=blue) = 2/3"),
        ("variable Calls ~ poisson(2)\n", "P(Calls=1) = 0.27"),
    ],
)
def test_an_answer_typed_as_a_definition_gets_one_line(cli, model, entry):
    done = cli("repl", input=f"{model}{entry}\n:show")
    [line] = done.stderr.splitlines()
    assert f"`check {entry}`" in line
    assert done.stdout == cli("repl", input=f"{model}:show").stdout


def test_a_family_is_dropped_by_its_name(cli):
    assert cli("repl", input=f"{CHAIN}:drop W\n:show").stdout.strip() == "1  param n = 2"


def test_help_on_a_name(cli):
    assert cli("repl", input=":help Bin").stdout.startswith("binomial(n, p)")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("P(W[", ["W[0]", "W[1]", "W[2]"]),
        ("P(W[t-1]=", ["r", "d"]),
        ("variable X ~ b", ["bernoulli(", "binomial(", "beta("]),
        ("param p ~ g", ["gamma("]),
        ("dr", ["draw"]),
        ("E(cho", ["choose("]),
    ],
)
def test_completion(typed, expected):
    session = Session()
    session.load(Source("", CHAIN), Files())
    found = ModelCompleter(session, []).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in found] == expected
