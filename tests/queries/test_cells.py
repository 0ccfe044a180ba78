"""Any cell as a parameter, against enumeration and against a `param` written in that cell."""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle import mean, model_text
from strategies import events, networks, with_an_empty_row

import exactbayes
from exactbayes.inference import arrays, diagram_outsides, gradients
from exactbayes.inference.engine import Engine

HIVE = """variable Mites in {yes, no}
variable Strip in {pos, neg}
P(Mites=yes) = 1/10
P(Strip=pos | Mites) = {yes: 4/5, no: 1/20}
"""


def always_on_diagram(plain, tables, _, advance, real=diagram_outsides.outsides_on_diagram):
    found = real(plain, tables, 10**7, advance)
    assert found
    return found


# Each way to find a gradient, forced on.
WAYS = {
    "dictionaries": [],
    "table by table": [(gradients, "has_whole_tables", lambda *_: False)],
    "arrays": [(gradients, "NUMPY_IMPORT", -1)],
    "diagram": [
        (gradients, "NUMPY_IMPORT", -1),
        (gradients, "_LONG_JOB", -1),
        (gradients, "suits_diagram", bool),
        (diagram_outsides, "outsides_on_diagram", always_on_diagram),
    ],
    "remainders": [
        (gradients, "NUMPY_IMPORT", -1),
        (arrays, "_QUICK", -1),
        (arrays, "MODULAR_STEP", 1),
        (arrays.ArrayPlanRun, "_cheapest", lambda _, rates: dict.fromkeys(rates, 1)),
    ],
}


def cells_of(nodes):
    """Each cell that `sensitivity` may list, by its text."""
    cells = {}
    for node in nodes:
        for key in node.rows:
            condition = ", ".join(f"{p}={s}" for p, s in zip(node.parents, key))
            for state in range(node.size if node.size > 2 else 1):
                text = f"P({node.name}={state}{' | ' if key else ''}{condition})"
                cells[text] = node, key, state
    return cells


def moved(nodes, cell, value):
    node, key, state = cell
    rest = 1 - node.rows[key][state]
    row = tuple(
        value
        if place == state
        else (1 - value) * (p / rest if rest else Fraction(1, node.size - 1))
        for place, p in enumerate(node.rows[key])
    )
    return [n._replace(rows={**n.rows, key: row}) if n is node else n for n in nodes]


def derivatives(nodes, event, condition):
    """By the quotient rule, from the two ends of each of the two lines."""

    def masses(model):
        return mean(model, lambda w: event(w) and condition(w)), mean(model, condition)

    both, given_ = masses(nodes)
    found = {}
    for text, cell in cells_of(nodes).items():
        (top_0, bottom_0), (top_1, bottom_1) = (masses(moved(nodes, cell, t)) for t in (0, 1))
        found[text] = ((top_1 - top_0) * given_ - (bottom_1 - bottom_0) * both) / given_**2
    return {text: slope for text, slope in found.items() if slope}


@pytest.mark.long
@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=20)
@given(data=st.data())
def test_every_derivative_is_that_of_enumeration(way, data):
    nodes = data.draw(networks(most=4))
    (asked, event), (given_, condition) = data.draw(events(nodes)), data.draw(events(nodes))
    assume(mean(nodes, condition))
    with pytest.MonkeyPatch.context() as patch:
        for change in WAYS[way]:
            patch.setattr(*change)
        table = exactbayes.loads(model_text(nodes)).query(f"sensitivity(P({asked} | {given_}))")
    assert dict(table) == derivatives(nodes, event, condition)
    sizes = list(map(abs, table.values()))
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.long
@settings(max_examples=12)
@given(networks(most=3), st.randoms(use_true_random=True))
def test_each_row_is_what_a_param_in_that_cell_gives(nodes, random):
    target, seen = random.sample(nodes, 2)
    assume(mean(nodes, lambda world: world[seen.name] == 0))
    losses = (
        f"a{n}: " + " ".join(str(random.randint(0, 9)) for _ in range(target.size))
        for n in range(3)
    )
    heading = " ".join(f"{target.name}={state}" for state in range(target.size))
    loss = random.choice(["", "loss {\n" + "\n".join([heading, *losses]) + "\n}\n"])
    model = exactbayes.loads(model_text(nodes) + loss)
    chance, decision = (
        f"P({target.name}=0 | {seen.name}=0)",
        f"decide({target.name} | {seen.name}=0)",
    )
    actions = json.loads(model.report(decision).render("json"))["rows"][0]["value"]
    assume(len(actions) == 1)
    slopes, ranges = (model.query(f"sensitivity({query})") for query in (chance, decision))
    for text, cell in cells_of(nodes).items():
        node, key, state = cell
        rows = model_text(moved(nodes, cell, sympy.Symbol("t")))
        peer = exactbayes.loads(f"param t = {node.rows[key][state]}\n{rows}{loss}")
        slope = peer.query(f"derivative({chance}, t)")
        assert slopes.get(text, 0) == slope == model.query(f"derivative({chance}, {text})")
        stands = peer.query(f"solve {decision} = {actions[0]} for t")
        assert stands == model.query(f"solve {decision} = {actions[0]} for {text}")
        possible = peer.query(f"solve P({seen.name}=0) > 0 for t")
        assert ranges.get(text, possible) == stands
        assert text not in ranges or stands != possible


@pytest.mark.long
@given(st.data())
def test_a_cell_that_is_set_gives_the_answer_of_enumeration(data):
    nodes = data.draw(networks())
    text, cell = data.draw(st.sampled_from(sorted(cells_of(nodes).items())))
    value = data.draw(st.sampled_from([Fraction(0), Fraction(2, 7), Fraction(1)]))
    asked, event = data.draw(events(nodes))
    answer = exactbayes.loads(model_text(nodes)).query(f"P({asked}) where {text} = {value}")
    assert answer == mean(moved(nodes, cell, value), event)


@pytest.mark.long
@settings(max_examples=12)
@given(with_an_empty_row(), st.data())
def test_what_is_answered_beside_an_empty_row_holds_however_it_is_filled(model, data):
    text, fillings = model
    asked, event = data.draw(events(fillings[0]))
    try:
        table = exactbayes.loads(text).query(f"sensitivity(P({asked}))")
    except exactbayes.Error as error:
        assert "no cases" in str(error)
    else:
        for nodes in fillings:
            nodes = [
                n._replace(rows={k: tuple(map(Fraction, r)) for k, r in n.rows.items()})
                for n in nodes
            ]
            assert dict(table) == derivatives(nodes, event, lambda world: True)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (
            "variable D[1..6] ~ {1: 1/2, 2: 1/4, 3: 1/8, 4: 1/8}\n",
            "P(sum(D) > 12 | max(D) = 3)",
        ),
        (HIVE + "draw Card[1..2] from {a: 3, b: 4}\n", "P(Mites=yes | Strip=pos or Card[2]=a)"),
        (
            HIVE + "P(Mass | Mites=yes) = normal(mean=2, sd=1)\n"
            "P(Mass | Mites=no) = normal(mean=3, sd=1)\nvariable Mass\n",
            "P(Mites=yes | Strip=pos, Mass=2)",
        ),
        (
            HIVE + "variable Wait\nP(Wait | Mites=yes) = exponential(rate=1)\n"
            "P(Wait | Mites=no) = exponential(rate=2)\n",
            "P(Mites=yes | Wait > 1)",
        ),
        (
            HIVE.replace("4/5", "hit") + "param hit ~ beta(2, 1)\n",
            "P(Mites=yes | Strip=pos)",
        ),
        (HIVE, "P(Strip=pos | do(Mites=yes))"),
        (HIVE.replace("1/10", "rate") + "param rate = 1/10\n", "P(Mites=yes | Strip=pos)"),
        (
            "variable A, B in {y, n}\njoint {\n  B=y B=n\n  A=y: 0.1 0.2\n  A=n: 0.3 0.4\n}\n",
            "P(A=y | B=n)",
        ),
    ],
)
def test_folds_draws_densities_and_joints_agree_with_derivative(text, query):
    model = exactbayes.loads(text)
    table = model.query(f"sensitivity({query})")
    assert table
    for cell in random.Random(1).sample(list(table), min(3, len(table))):
        assert sympy.simplify(table[cell] - model.query(f"derivative({query}, {cell})")) == 0


def test_a_row_of_numbers_moves_though_another_has_a_prior():
    model = exactbayes.loads(HIVE.replace("4/5", "hit") + "param hit ~ beta(2, 1)\n")
    assert dict(model.query("sensitivity(P(Strip=pos))")) == {
        "P(Strip=pos | Mites=no)": Fraction(9, 10),
        "P(Mites=yes)": Fraction(2, 3) - Fraction(1, 20),
    }


def test_the_gradient_takes_two_passes_and_not_a_query_for_each_table(monkeypatch):
    text = "class C in {a, b}\nfeature F[1..40] in {y, n}\nP(C=a) = 1/3\nassume naive\n"
    model = exactbayes.loads(text + "P(F[i]=y | C) = {a: i/50, b: 1/2} for i in 1..40\n")
    runs, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda *arguments: runs.append(1) or run(*arguments))
    assert len(model.query("sensitivity(P(C=a | F[i]=y for i in 1..40))")) == 81
    assert len(runs) == 1


COUNTED = """class C in {a, b}
feature F in {y, n}
smooth F by 1
counts {
       total F=y
  C=a:    40 A_CASES
  C=b:    60 B_CASES
}
"""


def counted(a_cases=30, b_cases=12):
    return exactbayes.loads(
        COUNTED.replace("A_CASES", str(a_cases)).replace("B_CASES", str(b_cases))
    )


def test_the_cases_that_must_differ_are_the_fewest_that_overturn_the_decision():
    text = counted().report("sensitivity(decide(C | F=y))").render()
    rows = {line.split(")")[0].strip(): line for line in text.splitlines()}

    def stands(model):
        return model.query("P(C=a | F=y) > 1/2")

    fewer = next(n for n in range(31) if not stands(counted(a_cases=30 - n)))
    more = next(n for n in range(49) if not stands(counted(b_cases=12 + n)))
    assert rows["P(F=y | C=a"].endswith(f" {fewer} of 40")
    assert rows["P(F=y | C=b"].endswith(f" {more} of 60")


def test_one_more_case_gives_the_answer_of_those_counts():
    text = counted().report("sensitivity(P(C=a | F=y))").render(exact=True)
    [row] = [line for line in text.splitlines() if line.startswith("  P(F=y | C=b)")]
    assert row.split("12 of 60")[1].split()[0] == str(counted(b_cases=13).query("P(C=a | F=y)"))


def row_of(model, query, cell):
    lines = model.report(query).render(exact=True).splitlines()
    return next(line for line in lines if line.startswith(f"  {cell} "))


def test_cases_are_counted_through_the_coarser_table_too():
    text = (
        "class A in {y, n}\nfeature B, C in {y, n}\nassume B depends on A\n"
        "assume C depends on A, B\nsmooth C by 4 towards P(C | A)\n"
        "data weight k {\nA,B,C,k\ny,y,y,%d\ny,y,n,%d\ny,n,y,1\nn,y,n,1\nn,n,n,1\nn,n,y,1\n"
        "n,y,y,1\n}\n"
    )
    model, chance = exactbayes.loads(text % (2, 1)), "P(A=y | B=y, C=y)"
    after = [exactbayes.loads(text % (n, 3 - n)).query(chance) for n in range(4)]
    row = row_of(model, f"sensitivity({chance})", "P(C=y | A=y, B=y)")
    assert row.split("2 of 3")[1].split()[0] == str(after[3])
    assert after[0] < Fraction(1, 2) < after[1]
    assert row_of(model, "sensitivity(decide(A | B=y, C=y))", "P(C=y | A=y, B=y)").endswith(
        "2 of 3"
    )


def test_counts_that_a_copy_shares_are_not_given():
    text = "variable A, B, C in {y, n}\nP(A=y) = 1/2\nN(B | A=y) = {y: 8, n: 2}\n"
    model = exactbayes.loads(text + "N(B | A=n) = {y: 4, n: 6}\nP(C | A) = P(B | A)\n")
    assert "of 10" not in model.report("sensitivity(P(A=y | B=y, C=y))").render()


@pytest.mark.parametrize(
    ("prior", "losses", "ending"),
    [
        ("P(A=y) = 1/4", ["leave: 2 0", "hedge: 1 1", "cover: 0 2"], "  cover"),
        ("P(A=y) = 1/4", ["leave: 1 0", "cover: 1 2"], "a tie with cover"),
        (
            "N(A) = {y: 0, n: 8}\nsmooth A by 1",
            ["idle: 20 0", "watch: 4 1", "act: 0 3"],
            "idle below, act above  3 of 8",
        ),
    ],
)
def test_the_next_action_is_the_best_one_past_each_point(prior, losses, ending):
    loss = "\n".join(["loss {", "A=y A=n", *losses, "}"])
    model = exactbayes.loads(f"variable A in {{y, n}}\n{prior}\n{loss}\n")
    assert row_of(model, "sensitivity(decide(A))", "P(A=y)").endswith(ending)


def test_what_cannot_move_is_named():
    model = exactbayes.loads("param t ~ beta(1, 1)\nvariable H ~ bernoulli(t)\n")
    assert "a continuous parent: H." in model.report("sensitivity(P(H=1))").render()


def test_a_cell_may_name_a_true_or_false_variable_bare():
    model = exactbayes.loads(
        "variable F, G in {true, false}\nP(F) = 0.1\nP(G | F) = 1\nP(G | not F) = 0\n"
    )
    assert model.query("P(G=true) where P(F) = 1/2, P(G | not F) = 1/2") == Fraction(3, 4)


def test_text_shows_twenty_rows_and_json_all():
    text = "class C in {a, b}\nfeature F[1..15] in {y, n}\nP(C=a) = 1/3\nassume naive\n"
    model = exactbayes.loads(text + "P(F[i]=y | C) = {a: i/20, b: 1/2} for i in 1..15\n")
    report = model.report("sensitivity(P(C=a | F[i]=y for i in 1..15))")
    assert "the first 20 of 31 cells" in report.render()
    assert len(json.loads(report.render("json"))["rows"]) == 31


def test_a_decision_that_no_cell_overturns_says_so():
    model = exactbayes.loads(HIVE + "loss {\n Mites=yes Mites=no\n treat: 1 1\n wait: 9 2\n}\n")
    report = model.report("sensitivity(decide(Mites | Strip=pos))")
    assert "No cell can overturn" in report.render()
    assert json.loads(report.render("json"))["rows"] == []


def test_cells_follow_loops_and_each_other():
    model = exactbayes.loads(HIVE)
    table = model.query("P(Strip=pos) where P(Mites=yes) = k/2 for k in 0..2")
    assert list(table.values()) == [Fraction(1, 20), Fraction(17, 40), Fraction(4, 5)]
    query = "derivative(P(Strip=pos), P(Mites=yes)) where P(Strip=neg | Mites=no) = 1/2"
    assert model.query(query) == Fraction(4, 5) - Fraction(1, 2)
    query = "derivative(derivative(P(Strip=pos), P(Mites=yes)), P(Strip=pos | Mites=no))"
    assert model.query(query) == -1


def test_a_noisy_max_has_cells(tmp_path):
    Path(tmp_path / "n.xdsl").write_text(
        '<smile version="1.0" id="n"><nodes>'
        '<cpt id="A"><state id="y"/><state id="n"/><probabilities>0.25 0.75</probabilities></cpt>'
        '<noisymax id="B"><state id="y"/><state id="n"/><parents>A</parents>'
        "<strengths>0 1</strengths><parameters>0.5 0.5 0 1 0.2 0.8</parameters></noisymax>"
        "</nodes></smile>"
    )
    model = exactbayes.load(tmp_path / "n.xdsl")
    # P(B=y | A=y) is 1 - 0.5 * 0.8, and P(B=y | A=n) is the leak.
    assert dict(model.query("sensitivity(P(B=y))")) == {
        "P(B=y | A=n)": Fraction(3, 4),
        "P(A=y)": Fraction(2, 5),
        "P(B=y | A=y)": Fraction(1, 4),
    }
    assert model.query("P(B=y) where P(B=y | A=n) = 0") == Fraction(3, 20)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("P(Strip=pos) where P(Mites=yes) = 1/2, P(Mites=no) = 1/2", "in one row"),
        ("P(Strip=pos) where P(Mites=yes) = 1/2, P(Mites=yes) = 1/3", "set twice"),
        ("P(Strip=pos) where P(Mites=yes) = 80", "cannot be more than 1"),
        ("P(Strip=pos) where P(Strip=pos) = 1/2", "leaves out Mites"),
        ("P(Strip=pos) where P(Mites=yes | Strip=pos) = 1/2", "does not depend directly on Strip"),
        ("P(Strip=pos) where P(Strip=pos | Mites) = 1/2", "not a cell"),
        ("P(Strip=pos) where E(Mites) = 1/2", "neither a parameter nor a cell"),
        ("P(Strip=pos) where P(Mites=maybe) = 1/2", "has no state"),
        ("P(Strip=pos) where P(Both=true | Mites=yes, Strip=pos) = 1/2", "`define`"),
        ("derivative(P(Card=a), P(Card=a))", "`draw`"),
        ("solve P(Strip=pos) > 1/2 for P(Mites=yes) where P(Mites=yes) = 1", "what is sought"),
        ("solve P(Strip=pos) > 1/2 for P(Mites=yes) in 0..1", "whole numbers"),
        ("sensitivity(P(Mites | Strip=pos))", "give Mites a state"),
        ("sensitivity(odds(Mites=yes))", "one probability or one decision"),
        ("sensitivity(decide(Mites)) where P(Mites=yes) = 1/2", "are tied"),
        ("sensitivity(P(Strip=pos | Mites=yes)) where P(Mites=yes) = 0", "probability 0"),
    ],
)
def test_a_misuse_names_its_cure(query, message):
    more = "define Both = Mites=yes and Strip=pos\ndraw Card from {a: 1, b: 2}\n"
    with pytest.raises(exactbayes.Error, match=message):
        exactbayes.loads(HIVE + more).query(query)


@pytest.mark.parametrize(
    "rows",
    [
        "counts {\n B=y B=n\n A=y: 1 3\n A=n: 0 0\n}\n",
        "joint {\n B=y B=n\n A=y: 1/4 3/4\n A=n: 0 0\n}\n",
    ],
)
def test_a_move_that_reaches_a_row_with_no_cases_is_not_answered(rows):
    model = exactbayes.loads("variable A, B in {y, n}\n" + rows)
    assert model.query("P(B=y) where P(B=y | A=y) = 1/2") == Fraction(1, 2)
    for query in ("P(B=y) where P(A=y) = 1/2", "sensitivity(P(B=y))", "derivative(P(B=y), P(A=y))"):
        with pytest.raises(exactbayes.Error, match="no cases"):
            model.query(query)


def test_nor_is_a_derivative_in_a_parameter_that_reaches_one():
    text = "param t = 1\nvariable A, B in {y, n}\nP(A=y) = t\nN(B | A=y) = {y: 1, n: 3}\n"
    with pytest.raises(exactbayes.Error, match="no cases"):
        exactbayes.loads(text).query("derivative(P(B=y), t)")


def test_too_many_cells_are_refused_before_the_passes():
    text = "variable A, B in 1..100\nP(A) = uniform\nP(B | A) = uniform\n"
    model = exactbayes.loads(text, max_work=2_000_000)
    with pytest.raises(exactbayes.Error, match="draws on 10,100 cells"):
        model.query("sensitivity(P(B=1))")


@pytest.mark.long
def test_several_counts_of_the_same_dice():
    model = exactbayes.loads("variable D[1..10] ~ uniform(1..6)")
    asked = "P(any(count(D[i]=k for i in 1..10) >= 4 for k in 1..6) | D[1]=1)"
    slopes = model.query(f"sensitivity({asked})")
    rise = model.query(f"{asked[:-1]}, D[2]=1)") - model.query(f"{asked[:-1]}, D[2]!=1)")
    assert slopes["P(D[2]=1)"] == rise > 0
