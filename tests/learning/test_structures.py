import json
import random
from contextlib import nullcontext
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from workings import checked_equations

import exactbayes


@pytest.fixture
def frame():
    """The class is A, or where that is blank whether B equals C. Twin copies A."""
    pick = random.Random(5)
    rows = []
    for _ in range(300):
        a, b, c = pick.choice(["u", "v", None, None]), pick.choice("pq"), pick.choice("pq")
        holds = (a == "u" if a else b == c) != (pick.random() < 0.05)
        size = None if pick.random() < 0.1 else round(pick.gauss(10 + 3 * holds, 3), 1)
        rows.append([a, a, b, c, pick.choice("wxyz"), size, "yes" if holds else "no"])
    return pd.DataFrame(rows, columns=["A", "Twin", "B", "C", "Noise", "Size", "Y"])


def figures(done):
    assert done.exit_code == 0, done.output
    return {answer["query"]: answer["rows"] for answer in map(json.loads, done.stdout.splitlines())}


def test_leaning_is_the_stated_formula():
    model = exactbayes.loads("""
        variable C, A, X in 0..1
        P(C) = uniform
        P(A) = uniform
        N(X | C=0, A=0) = {0: 3, 1: 1}
        N(X | C=0, A=1) = {0: 0, 1: 2}
        N(X | C=1, A=0) = {0: 4, 1: 0}
        param m = 5
        smooth X by 1
        smooth X by m towards P(X | C), by 2 towards P(X)
    """)
    overall = F(7 + 1, 10 + 2)
    by_class = (3 + 2 * overall) / (6 + 2)
    assert model.query("P(X=0 | C=0, A=0)") == (3 + 5 * by_class) / (4 + 5)
    assert model.query("P(X=0 | C=1, A=1)") == (4 + 2 * overall) / (4 + 2)
    assert model.query("P(X=0 | C=0, A=0) where m = 0") == F(3, 4)
    assert "(3 + 2 × 8/12) / (6 + 2)" in str(model.explain("P(X=0 | C=0, A=0)"))
    assert checked_equations(model, "P(C | X=0, A=1)")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("smooth X by 1 towards P(X | C)", "fewer parents"),
        ("smooth X by 1 towards P(C)", "its own table"),
        ("smooth C by 1 towards P(C)", "only counts"),
        ("smooth X by -1 towards P(X)", "negative"),
    ],
)
def test_a_faulty_leaning(line, message):
    with pytest.raises(exactbayes.Error, match=message):
        exactbayes.loads(
            f"variable C, X in 0..1\nP(C) = uniform\nN(X | C=0) = {{0: 1, 1: 1}}\n{line}"
        )


def test_best_finds_what_naive_bayes_cannot(frame):
    model = exactbayes.learn(frame, "Y", structure="best")
    assert "B" in model.variables["C"].parents or "C" in model.variables["B"].parents
    assert len({"A", "Twin"} & model.variables.keys()) == 1
    assert "is left out: it does not improve" in model.text
    assert model.variables["Size"].states[-1] == ""


def test_the_tree_joins_the_related_features(frame):
    parents = {
        n: set(v.parents)
        for n, v in exactbayes.learn(frame, "Y", structure="tan").variables.items()
    }
    assert "A" in parents["Twin"] or "Twin" in parents["A"]
    assert "B" in parents["C"] or "C" in parents["B"]
    assert sorted(map(len, parents.values())) == [0, 1, 2, 2, 2, 2, 2]


@pytest.mark.parametrize("structure", ["tan", "best"])
def test_floats_give_the_digits_of_exact_arithmetic(frame, structure):
    model = exactbayes.learn(frame, "Y", structure=structure)
    new = frame.head(40).copy()
    new.loc[::3, "B"] = "never seen"
    with pytest.warns(UserWarning, match="never seen"):
        quick, exact = model.classify(new, digits=10), model.classify(new, exact=True)
    assert quick["P(yes)"].tolist() == [float(round(F(cell), 10)) for cell in exact["P(yes)"]]


def test_cuts_use_the_class_and_are_round():
    iris = load_iris(as_frame=True).frame
    model = exactbayes.learn(iris, "target", cuts={"sepal width (cm)": [3, "3.5"]})
    # Weka cuts this column at 0.8 and 1.75, which part the rows in the same way.
    assert 'feature "petal width (cm)" in bins(1, 1.8)' in model.text
    assert 'feature "sepal width (cm)" in bins(3, 3.5)' in model.text
    with pytest.raises(exactbayes.DataError, match="numbers that rise"):
        exactbayes.learn(iris, "target", cuts={"sepal width (cm)": [3, 2]})


def test_a_constant_class_gets_a_stated_floor(cli):
    Path("d.csv").write_text("X,Y\n" + "0,ok\n" * 4 + "0.5,bad\n1.5,bad\n2.5,bad\n")
    assert cli("learn", "d.csv", "--class", "Y", "--normal", "X", "-o", "m.nb").exit_code == 0
    assert "normal(mean=0, variance=1/48)" in Path("m.nb").read_text()
    assert "accuracy = 1\n" in cli("evaluate", "m.nb", "d.csv", "--leave-one-out").stdout


def test_leaks_are_pointed_out(cli):
    numbers = np.cumsum(np.random.default_rng(0).integers(2, 90, 60)) + 1000
    rows = [
        f"{n},{'ab'[i // 30]},{'xy'[i % 2]},{f'C{i}' if i % 5 < 2 else ''},{'ny'[i // 30]}"
        for i, n in enumerate(numbers)
    ]
    Path("d.csv").write_text("Customer,Refund,Coin,Cabin,Y\n" + "\n".join(rows))
    report = cli("learn", "d.csv", "--class", "Y").stderr
    assert "Customer alone gives Y away" in report
    assert "Refund alone gives Y away" in report
    assert "mostly blank" in report
    assert report.index("Refund  ") < report.index("Coin  ")


@pytest.mark.long
@pytest.mark.parametrize("structure", ["naive", "tan", "best"])
def test_evaluate_learns_again_without_each_row(cli, frame, structure):
    frame = frame.head(36).assign(Noise=lambda table: ["rare", *table["Noise"][1:]])
    frame.to_csv("d.csv", index=False)
    chances = []
    for row in frame.index:
        model = exactbayes.learn(frame.drop(index=row), "Y", structure=structure)
        with pytest.warns() if row == 0 and "Noise" in model.variables else nullcontext():
            chances.append(model.classify(frame.loc[[row]], digits=12)["P(yes)"].item())
    cli("learn", "d.csv", "--class", "Y", "--structure", structure, "-o", "m.nb")
    holds = frame["Y"] == "yes"
    for method in (["--leave-one-out"], ["--folds", 36]):
        found = figures(cli("evaluate", "m.nb", "d.csv", *method, "--format", "json"))
        assert [
            float(found[name][0]["value"]) for name in ("log loss", "AUC", "Brier score")
        ] == pytest.approx(
            [
                metric(holds, chances)
                for metric in (metrics.log_loss, metrics.roc_auc_score, metrics.brier_score_loss)
            ],
            abs=1e-6,
        )


@pytest.mark.long
def test_noise_does_not_score_above_chance(cli):
    """Choosing among 60 columns on all the rows would."""
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.choice(["a", "b"], (80, 61))).add_prefix("c").to_csv("d.csv", index=False)
    cli("learn", "d.csv", "--class", "c0", "--structure", "best", "-o", "m.nb")
    honest = figures(cli("evaluate", "m.nb", "d.csv", "--folds", 5, "--format", "json"))
    Path("m.nb").write_text(Path("m.nb").read_text().replace("by 10 ", "by 11 "))
    edited = cli("evaluate", "m.nb", "d.csv", "--folds", 5, "--format", "json")
    assert (
        F(honest["accuracy"][0]["value"]) < 0.62 < 0.72 < F(figures(edited)["accuracy"][0]["value"])
    )
    assert "may flatter it" in edited.stderr


@pytest.mark.long
def test_models_are_compared_on_the_same_folds(cli, frame):
    frame.to_csv("d.csv", index=False)
    for name in ("naive", "best"):
        cli("learn", "d.csv", "--class", "Y", "--structure", name, "-o", f"{name}.nb")
    options = "d.csv", "--folds", 5, "--format", "json"
    naive, best = (
        F(figures(cli("evaluate", model_file, *options))["accuracy"][0]["value"])
        for model_file in ("naive.nb", "best.nb")
    )
    both = figures(cli("evaluate", "naive.nb", "best.nb", *options, "--plot", "roc.svg"))
    gap, low, high, _ = (row["value"] for row in both["best.nb less naive.nb"][:4])
    assert float(low) < float(gap) == pytest.approx(best - naive, abs=1e-9)
    assert float(gap) < float(high) < float(gap) + 0.08
    assert "<svg" in Path("roc.svg").read_text()


def test_many_classes_list_only_their_mistakes(cli):
    Path("d.csv").write_text("X,Y\n" + "".join(f"x{i},y{i}\n" * 3 for i in range(19)) + "x1,y2\n")
    cli("learn", "d.csv", "--class", "Y", "-o", "m.nb")
    confusion = cli("evaluate", "m.nb", "d.csv").stdout.split("confusion\n")[1].split("\n\n")[0]
    assert confusion.splitlines()[2].split() == ["y2", "y1", "1"]
    assert len(confusion.splitlines()) == 4


def test_reasons_are_exact_ratios(cli, root):
    Path("d.csv").write_text("S,T\n0,1\n1,\n1,7\n")
    rows = exactbayes.load(root / "examples/health.nb")
    with pytest.warns(UserWarning, match="never seen"):
        found = rows.classify("d.csv", reasons=True)
    assert [(row["compared"], row["reasons"], row["ignored"]) for row in found] == [
        ("1 vs 0", "T=1: 4 to 1 for 1; S=0: 3 to 1 for 1", ""),
        ("1 vs 0", "S=1: 2 to 1 for 0", "T (missing)"),
        ("1 vs 0", "S=1: 2 to 1 for 0", "T (never seen)"),
    ]


def test_reasons_multiply_to_the_odds_where_a_parent_is_missing():
    model = exactbayes.loads("""
        class C in {a, b}
        feature X, Y in 0..1
        P(C=a) = 1/3
        P(X=1 | C) = {a: 0.9, b: 0.2}
        P(Y=1 | C, X) = if(C=a, 0.8, 0.3) / (1 + X)
    """)
    case = pd.DataFrame({"X": [None], "Y": [1]})
    [row] = model.classify(case, reasons=True, exact=True).to_dict("records")
    first, second = row["compared"].split(" vs ")
    assert row["reasons"].startswith(f"Y=1: {model.query(f'LR(Y=1 | C={first} vs C={second})')}")
