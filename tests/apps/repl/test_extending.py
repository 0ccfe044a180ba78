"""Compiling only the newest entries gives what compiling the whole model gives."""

import random

import pytest

from exactbayes.apps.repl import extending, session

OPENINGS = [
    "",
    "class K ~ {a: 1/3, b: 2/3}\nassume naive\n",
    "param p = 0.25\nvariable D[1..2] ~ bernoulli(p)\ndefine S = sum(D)\n",
    "variable Word in {V3, other} ~ uniform\ndefine Is = Word = V3\n",
]


def entries(seed):
    chance = random.Random(seed)
    lines = [OPENINGS[seed % len(OPENINGS)], "variable V0 ~ bernoulli(1/2)"]
    for n in range(1, 9):
        new, old = f"V{n}", f"V{chance.randrange(n)}"
        declared = f"variable {new} in {{0, 1}}"
        rows = [f"P({new}=1 | {old}=0) = 0.2", f"P({new}=1 | {old}=1) = 1/3"]
        choices = [
            [f"variable {new} ~ bernoulli(1/{n + 1})"],
            [f"variable {new} ~ bernoulli(({old} + 1)/4)"],
            [f"define {new} = 1 - {old}"],
            [declared, *rows],
            [declared, rows[0], f"P({new}=1 | {old}=1) = 2", rows[1], ":undo", rows[1]],
            [declared, f"probabilities {{\n{new}=0 {new}=1\n{old}=0: 1/4 3/4\nelse: 0.5 0.5\n}}"],
            [f"feature {new} in {{0, 1}}", f"P({new}=1 | K=a) = 0.1", f"P({new}=1 | K=b) = 0.6"],
            [f"variable {new} ~ bernoulli(p)", f"variable {new} ~ bernoulli(0.5)"],
            [declared, f"P({old}=1 | {new}=1) = 1/2", f"P({new}=1) = 1/5"],
        ]
        for line in chance.choice(choices):
            lines += [line, f"P({new}=1 | V0=1)"]
    return "\n".join([*lines, "explain P(V8=1)", "factorization()", "map(*)", ":show"])


@pytest.mark.parametrize("seed", range(12))
def test_the_same_answers_and_messages(cli, monkeypatch, seed):
    stepwise = cli("repl", input=entries(seed))
    monkeypatch.setattr(extending, "_may_extend", lambda *_: False)
    whole = cli("repl", input=entries(seed))
    assert (stepwise.stdout, stepwise.stderr) == (whole.stdout, whole.stderr)


def test_earlier_entries_are_not_compiled_again(cli, monkeypatch):
    sizes, compile_all = [], session.compile_statements
    monkeypatch.setattr(
        session,
        "compile_statements",
        lambda statements, *a, **k: (
            sizes.append(len(statements)) or compile_all(statements, *a, **k)
        ),
    )
    steps = (f"variable X{n} ~ bernoulli((X{n - 1} + 1)/4)\nP(X{n}=1)" for n in range(1, 20))
    done = cli("repl", input="\n".join(["variable X0 ~ bernoulli(1/3)", *steps]))
    assert done.stdout.count("= 1/3") == 19
    assert max(sizes) == 1
