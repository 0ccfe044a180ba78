import json
import re
from fractions import Fraction as F
from pathlib import Path

import pytest

import exactbayes
from exactbayes.program import compile_statements

RAIN = """\
variable Rain, Wet in {yes, no}
P(Rain=yes) = 1/5
P(Wet=yes | Rain=yes) = 9/10
P(Wet=yes | Rain=no) = 1/10
"""


@pytest.fixture
def repl(cli):
    def run(entries, *arguments):
        done = cli("repl", *arguments, "--format", "json", input=entries)
        records = map(json.loads, done.stdout.splitlines())
        return [record["rows"][0]["value"] for record in records], done.stderr

    return run


def test_a_whole_file_can_be_piped(cli, root):
    model = root / "examples/screening.nb"
    assert cli("repl", input=model.read_text()).stdout == cli("run", model).stdout


def test_a_wrong_entry_changes_nothing(repl):
    values, messages = repl(RAIN + "P(Rain=yes) = 2\nP(Rain=yes | Wet=yes) = 1/2\nP(Rain=yes)")
    assert values == ["1/5"]
    assert "more than 1" in messages


@pytest.mark.long
def test_an_incomplete_model_waits_until_a_query_needs_it(repl):
    *start, last = RAIN.splitlines(keepends=True)
    values, messages = repl(f"{''.join(start)}P(Rain=yes)\nP(Wet=yes)\n{last}P(Wet=yes)")
    assert values == ["1/5", "13/50"]
    assert messages.count("error") == 1
    assert "add `P(Wet=yes | Rain=no) = ...`" in messages


@pytest.mark.parametrize(
    ("example", "entry", "query", "expected"),
    [
        ("burglary", "P(John=no | Alarm=no) = 1/2", "P(John=yes, Mary=yes | Alarm=no)", "1/200"),
        (
            "burglary",
            "P(Alarm=yes | Earthquake=no, Burglary=yes) = 1",
            "P(Alarm=yes | Burglary=yes)",
            "9999/10000",
        ),
        ("health", "N(S | G=1.0) = {1: 400, 0: 400}", "P(S=1, T=1 | G=1)", "2/5"),
        ("health", "counts {\n total T=1\n G=0: 200 100\n}", "P(S=1, T=1 | G=0)", "2/5"),
        (
            "screening",
            "N(Test | Disease=no) = {pos: 1, neg: 3}",
            "LR(Retest=pos | Disease=yes vs Disease=no)",
            "18/5",
        ),
        (
            "screening",
            "loss {\n Disease=yes Disease=no\n wait: 0 0\n}",
            "decide(Disease)",
            ["wait"],
        ),
        ("dice", "P(D[2]) = {6: 1}", "E(Sum)", "13"),
        ("dice", "define Sum = D[1] + D[2]", "E(Sum)", "7"),
        ("monty-hall", "P(Open | Car=1) = {3: 1}", "P(Car=1 | Open=3)", "1/2"),
        ("prevalence", "param prevalence = 1/2", "P(Disease=yes)", "1/2"),
        ("health", "feature T in {0, 1}", "P(T)", "8/25"),
    ],
)
def test_restating_replaces_and_what_is_saved_agrees(repl, root, example, entry, query, expected):
    values, messages = repl(f"{entry}\n{query}\n:save new.nb\n", root / f"examples/{example}.nb")
    assert values == [expected]
    assert "this replaces" in messages
    saved = exactbayes.load("new.nb").report(query).render("json")
    assert json.loads(saved)["rows"][0]["value"] == expected


def test_lines_for_different_states_join(repl):
    assert repl("variable X in 1..3\nP(X=1) = 1/2\nP(X=2) = 1/3\nP(X=3)") == (["1/6"], "")


def test_undo_and_drop(repl):
    values, messages = repl(
        RAIN + "P(Rain=no) = 1/2\nP(Rain=yes)\n:undo\nP(Rain=yes)\n"
        ":drop Rain\n:drop Wet\nfactorization()\n:drop 2\nP(Rain)"
    )
    assert values == ["1/2", "1/5", "P(Rain)"]
    assert "nothing is dropped" in messages
    assert "Rain has no table" in messages


def test_saving_keeps_comments_and_queries_and_spares_other_files(repl):
    text = f"# Weather\n{RAIN}\nP(Wet)  # the question\n"
    Path("rain.nb").write_text(text)
    Path("notes.txt").write_text("precious")
    _, messages = repl("smooth all by 1\n:save\n:save notes.txt\n", "rain.nb")
    assert Path("rain.nb").read_text() == text + "smooth all by 1\n"
    assert Path("notes.txt").read_text() == "precious"
    assert ":save! notes.txt" in messages
    assert exactbayes.load("rain.nb").query("P(Wet=yes)") == F(13, 50)


def test_reload_discards_entries(repl):
    Path("rain.nb").write_text(RAIN)
    values, messages = repl("P(Rain=yes) = 1\n:relaod\n:reload\nP(Rain=yes)\n:quit\n1", "rain.nb")
    assert values == ["1/5"]
    assert "did you mean :reload?" in messages


@pytest.mark.parametrize(
    "entries", [":undo\n:save", ":undo\n:save rain.nb", ":load b.nb\n:save rain.nb"]
)
def test_saving_never_puts_another_model_in_a_loaded_file(cli, entries):
    Path("rain.nb").write_text(RAIN)
    Path("b.nb").write_text("param p = 1\n")
    assert cli("repl", "rain.nb", input=entries).exit_code == 1
    assert Path("rain.nb").read_text() == RAIN


def test_undoing_a_load_goes_back_to_the_earlier_file(cli):
    Path("rain.nb").write_text(RAIN)
    Path("b.nb").write_text("param p = 1\n")
    done = cli("repl", "rain.nb", input=":load b.nb\n:save c.nb\n:undo\nparam q = 2\n:save\n")
    assert "undone: loading b.nb" in done.stderr
    assert Path("c.nb").read_text() == "param p = 1\n"
    assert Path("rain.nb").read_text() == RAIN + "param q = 2\n"


@pytest.mark.parametrize("name", "ABD")
def test_a_restated_declaration_keeps_its_place_in_the_chain(cli, name):
    Path("m.nb").write_text("class C\nfeature A, B, D\ndata {\nC,A,B,D\ny,1,1,1\nn,0,0,0\n}\n")
    done = cli("repl", "m.nb", input=f"feature {name}\nfactorization()\n")
    assert "P(C) P(A | C) P(B | C, A) P(D | C, A, B)" in done.stdout


@pytest.mark.long
def test_a_long_pipe_is_compiled_few_times_and_each_wrong_entry_is_still_refused(repl, monkeypatch):
    entries = ["variable X0 in {a, b}", "P(X0=a) = 1/2"]
    for i in range(1, 500):
        entries += [f"variable X{i} in {{a, b}}", f"P(X{i}=a | X{i - 1}) = 1/4"]
    entries += ["P(X499=b | X498) = 2", "P(X498=b | X497) = 1/3", "P(X0=a | X499) = 1/2"]
    sizes = []

    def counting(statements, *others, **named):
        sizes.append(len(statements := list(statements)))
        return compile_statements(statements, *others, **named)

    monkeypatch.setattr("exactbayes.apps.repl.session.compile_statements", counting)
    values, messages = repl("\n".join([*entries, "P(X499=a)", "P(X498=a)", ":undo", "P(X498=a)"]))
    assert values == ["1/4", "2/3", "1/4"]
    assert re.findall(r"<entry (\d+)>.*error", messages) == ["1001", "1003"]
    assert sum(sizes) < 50 * len(entries)


def test_a_density_can_be_restated(repl):
    values, messages = repl(
        "variable X ~ density(c * X, 0 < X < 2)\nparam c\nc\n"
        "P(X) = density(3 * X^2, 0 < X < 1)\nE(X)\nP(X) = uniform[0, 4]\nE(X)"
    )
    assert values == ["1/2", "3/4", "2"]
    assert messages.count("this replaces P(X)\n") == 2


def test_a_wrong_density_changes_nothing(repl):
    values, messages = repl("variable X ~ uniform[0, 1]\nvariable X ~ density(X, 0 < X < 1)\nE(X)")
    assert values == ["1/2"]
    assert "totals 1/2, not 1" in messages


def test_a_joint_density_is_replaced_whole(repl):
    values, messages = repl(
        "variable (U, V) ~ density(2, 0 < V < U < 1)\nE(V)\nvariable V ~ exponential(rate=2)\nE(V)"
    )
    assert values == ["1/3", "1/2"]
    assert "replaces the declaration of V and U" in messages
