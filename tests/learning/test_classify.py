import csv
import io
from decimal import Decimal
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import mean, model_text
from strategies import networks

import exactbayes
from exactbayes.base.errors import Source
from exactbayes.data.memory import MemoryTable
from exactbayes.learning.classifier import Classifier
from exactbayes.learning.decimals import decimal_text
from exactbayes.learning.predictions import Predictions
from exactbayes.program import compile_program
from exactbayes.queries.context import Setting

TEST = """\
class Ill in {yes, no}
feature Test in {pos, neg, odd}
P(Ill=yes) = 1/2
P(Test | Ill=yes) = {pos: 7/8, neg: 1/8}
P(Test | Ill=no) = {pos: 1/8, neg: 7/8}
"""


def decide(text, names, codes, places, raw=()):
    """Each row's actions and rounded posterior, and how many rows floats settled."""
    network = compile_program(Source("", text)).network
    classifier = Classifier(Setting(network), [network.variables[name] for name in names])
    rows = (
        np.array(codes, np.int32).reshape(len(codes), -1),
        np.array(raw, object).reshape(len(raw), len(codes)).T,
    )
    results = []
    for verdicts in (
        classifier.decide(*rows, places),
        classifier.decide(*rows, places, exact=True),
    ):
        results.append(
            [
                (
                    (exact.actions, exact.units(places))
                    if (exact := verdicts.exact.get(row))
                    else ((best,), units)
                )
                for row, (best, units) in enumerate(
                    zip(verdicts.best.tolist(), verdicts.units.tolist())
                )
            ]
        )
    assert results[0] == results[1]
    return results[0], len(codes) - len(classifier.decide(*rows, places).exact)


@pytest.mark.long
@given(networks(most=4), st.integers(0, 13), st.data())
def test_any_network_with_any_cells_missing_agrees_with_enumeration(nodes, places, data):
    target, *others = data.draw(st.permutations(nodes))
    observed = others[: data.draw(st.integers(1, 3))]
    text = model_text(nodes).replace(f"variable {target.name}", f"class {target.name}")
    codes = list(product(*(range(-1, node.size) for node in observed)))
    for row, found in zip(codes, decide(text, [node.name for node in observed], codes, places)[0]):

        def seen(world):
            return all(code in (-1, world[node.name]) for node, code in zip(observed, row))

        posterior = [mean(nodes, lambda w: w[target.name] == s, seen) for s in range(target.size)]
        if None in posterior:
            assert found == ((), [])
        else:
            best = tuple(state for state, p in enumerate(posterior) if p == max(posterior))
            assert found == (best, [round(p * 10**places) for p in posterior])


@given(
    st.integers(1, 12),
    st.integers(0, 10**12),
    st.integers(-3, 3),
    st.integers(10, 40),
    st.booleans(),
)
def test_near_ties_and_rounding_boundaries(places, units, nudge, depth, tie):
    """The likelihoods cancel exactly, but not in floats, and leave the prior on a knife's edge."""
    edge = F(1, 2) if tie else F(2 * (units % 10**places) + 1, 2 * 10**places)
    prior = edge + F(nudge, 10 ** (depth + places))
    text = f"""
        class C in 0..1
        feature X, Y, Z in 0..1
        assume naive
        P(C=0) = {prior}
        probabilities {{
                X=0  Y=0  Z=0
          C=0:  1/3  3/7  7/11
          C=1:  1/7  7/9  9/11
        }}
    """
    [(best, found)], _ = decide(text, "XYZ", [(0, 0, 0)], places)
    assert found[0] == round(prior * 10**places)
    assert best == ((0, 1) if prior == F(1, 2) else (int(prior < F(1, 2)),))


@pytest.mark.parametrize("nudge", [-1, 0, 1])
def test_a_loss_at_its_tipping_point(nudge):
    loss = f"loss {{\n Ill=yes Ill=no\n wait: 1e-400 0\n treat: 0 (7e-400 + {nudge}e-430)\n}}"
    [(best, _)], _ = decide(TEST + loss, ["Test"], [(0,)], 6)
    assert best == {-1: (1,), 0: (0, 1), 1: (0,)}[nudge]


@pytest.mark.long
def test_floats_do_not_underflow_over_thousands_of_features():
    names = [f"F{i}" for i in range(1201)]
    text = (
        f"class C in 0..1\nfeature {', '.join(names)} in 0..1\nassume naive\nP(C) ="
        f" uniform\nprobabilities {{\n{' '.join(f'{n}=0' for n in names)}\nC=0:"
        f" {'0.999 ' * 1201}\nC=1: {'0.001 ' * 1201}\n}}"
    )
    assert decide(text, names, [[0] * 601 + [1] * 600], 6) == ([((0,), [999000, 1000])], 1)


@pytest.mark.long
@given(
    st.lists(
        st.decimals(-50, 50, places=3) | st.sampled_from([1, 10**7, ""]), min_size=1, max_size=5
    ),
    st.integers(0, 12),
)
def test_normal_features_in_floats_agree_with_closed_forms(values, places):
    text = """
        class C in {a, b, c}
        feature X as normal
        P(C) = uniform
        P(X | C=a) = normal(mean=0, variance=2)
        P(X | C=b) = normal(mean=2, variance=2)
        P(X | C=c) = normal(mean=-7.1, variance=1/3)
    """
    found, _ = decide(text, ["X"], [()] * (len(values) + 1), places, [["1", *map(str, values)]])
    assert found[0][0] == (0, 1)


def test_the_output_file(cli):
    Path("m.nb").write_text(TEST)
    Path("d.csv").write_text('Note;test\n=cmd();POS\n-1,5;neg\n"a;b";odd\n@x;new\n;?\n')
    done = cli("classify", "m.nb", "d.csv", "--digits", "2")
    assert list(csv.reader(io.StringIO(done.stdout))) == [
        ["Note", "test", "predicted", "P(yes)", "P(no)"],
        ["'=cmd()", "POS", "yes", "0.88", "0.12"],
        ["-1,5", "neg", "no", "0.12", "0.88"],
        ["a;b", "odd", "(impossible)", "", ""],
        ["'@x", "new", "yes|no", "0.50", "0.50"],
        ["", "?", "yes|no", "0.50", "0.50"],
    ]
    for note in (
        "1 cell of Test with a value that the model has never seen",
        "1 row with probability 0",
        "2 rows with a tie",
    ):
        assert note in done.stderr
    assert ",yes,7/8,1/8" in cli("classify", "m.nb", "d.csv", "--exact").stdout


def test_an_input_is_never_overwritten(cli):
    Path("m.nb").write_text(TEST)
    Path("d.csv").write_text("Test\npos\n")
    Path("link.csv").symlink_to("d.csv")
    assert "also an input" in cli("classify", "m.nb", "d.csv", "-o", "link.csv").stderr
    assert cli("learn", "d.csv", "--class", "Test", "-o", "d.csv").exit_code == 1
    assert Path("d.csv").read_text() == "Test\npos\n"


def test_a_fault_leaves_the_old_output(cli):
    Path("m.nb").write_text(TEST)
    Path("d.csv").write_text("Test,Id\n" + "pos,1\n" * 300 + "pos\n")
    Path("out.csv").write_text("old")
    assert cli("classify", "m.nb", "d.csv", "-o", "out.csv").exit_code == 1
    assert sorted(path.name for path in Path().iterdir()) == ["d.csv", "m.nb", "out.csv"]
    assert Path("out.csv").read_text() == "old"


def test_paths_and_frames_from_python(tmp_path):
    model, path = exactbayes.loads(TEST), tmp_path / "d.csv"
    path.write_text("Test\npos\n")
    row = {
        "Test": "pos",
        "predicted": "yes",
        "P(yes)": Decimal("0.875000"),
        "P(no)": Decimal("0.125000"),
    }
    assert model.classify(path) == model.classify(path, exact=True) == [row]
    assert model.classify(pl.read_csv(path)).to_dicts() == [row]
    frame = pd.DataFrame({"Test": ["neg", "other"]}, index=[7, 3])
    with pytest.warns(UserWarning):
        assert model.classify(frame)["predicted"].to_dict() == {7: "no", 3: "yes|no"}


def test_a_row_of_empty_cells_gets_the_prior_and_keeps_later_rows_in_line(health, tmp_path):
    (tmp_path / "d.csv").write_text("S,T\n1,0\n,\n\n0,1\n,\n")
    rows = health.classify(tmp_path / "d.csv", exact=True)
    assert [row["P(1)"] for row in rows] == [F(1, 3), F(4, 5), F(48, 49)]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("labels", [[0, 0, 7, 7], [True, True, False, False], list("0077")])
def test_predictions_have_the_type_of_the_labels(library, labels):
    frame = library.DataFrame({"X": list("aabb"), "Y": labels})
    result = exactbayes.learn(frame, "Y").classify(frame)
    assert (result["predicted"] == frame["Y"]).all()


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([0.5, 1.5]),
        pd.Series(["0", "1"], dtype="category"),
        pd.Series([3, 4], dtype="category"),
        pd.Series([3, 4], dtype="Int8"),
        pd.Series([0.1, 0.7], dtype="float16"),
        pd.Series([0.1, 0.7], dtype="float32"),
        pd.Series([0.1, 0.7], dtype="float32").astype("category"),
        pd.Series(pd.to_datetime(["2020-01-01", "2021-01-01"])),
        pl.Series([0.1, 0.7], dtype=pl.Float32),
        pl.Series(["0", "1"], dtype=pl.Categorical),
        pl.Series(["true", "false"], dtype=pl.Enum(["true", "false"])),
    ],
)
def test_predictions_equal_labels_of_any_type(labels):
    frame = (pd if isinstance(labels, pd.Series) else pl).DataFrame({"X": ["a", "b"], "Y": labels})
    model = exactbayes.learn(frame, "Y")
    for state in model.variables["Y"].states:
        assert len(state) <= 3 or state in ("true", "false", "2020-01-01", "2021-01-01")
    predicted = exactbayes.loads(model.text).classify(frame)["predicted"]
    assert predicted.dtype == labels.dtype
    assert (predicted == labels).all()
    assert (model.classify(frame[["X"]])["predicted"] == labels).all()


def test_a_tie_among_numbered_classes_is_text():
    model = exactbayes.learn(pd.DataFrame({"X": list("aabb"), "Y": [0, 0, 1, 1]}), "Y")
    with pytest.warns(UserWarning, match="tie"):
        result = model.classify(pd.DataFrame({"X": ["b", None]}))
    assert result["predicted"].tolist() == [1, "0|1"]


def test_a_frames_row_is_evidence_and_a_column_of_lists_is_refused(health):
    assert health.posteriors(pd.Series({"S": 0, "T": 1}))["G"][1] == F(48, 49)
    with pytest.raises(exactbayes.Error, match="Z holds lists"):
        health.classify(pd.DataFrame({"S": [1, 0], "Z": [[1], [2]]}))


@given(st.integers(0, 13), st.integers(1, 99), st.integers(1, 18), st.sampled_from([0, 1, 3]))
def test_a_probability_near_0_or_1_gets_more_places(places, digits, exponent, third):
    small = F(digits, 10 ** (exponent + 2))
    truth = [small, third * small, 1 - small - third * small]
    model = exactbayes.loads(
        f"class C in 0..2\nfeature X in {{x}}\nP(X | C) = uniform\n"
        f"P(C) = {{0: {truth[0]}, 1: {truth[1]}}}"
    )
    table = MemoryTable("t", {"X": ["x"]}, 1)
    [[_, *cells]] = Predictions(model.setting, table, places, False).columns()
    for cell, p in zip(cells, truth):
        assert cell == decimal_text(p, places)
        assert (F(cell) in (0, 1)) == (p in (0, 1))
        written_places = len(cell.partition(".")[2])
        assert F(cell) == round(p, written_places) or (
            written_places == 15 and abs(F(cell) - p) < F(1, 10**15)
        )


def test_cells_pass_through_as_they_were_written(cli):
    Path("m.nb").write_text(
        "class C in {a, b}\nfeature N in bins(1000)\nP(C) = uniform\n"
        'P(N="<1000" | C) = {a: 1, b: 0}'
    )
    rows = [
        ["N", "Host", "Sum"],
        ["1.234,5", "10.100.200.250", "-1 000,5"],
        ["2,5", "10.0.0.1", "7"],
    ]
    Path("d.csv").write_text("".join(";".join(row) + "\n" for row in rows))
    found = list(csv.reader(io.StringIO(cli("classify", "m.nb", "d.csv").stdout)))
    assert ([row[:3] for row in found], [row[3] for row in found[1:]]) == (rows, ["b", "a"])
    with pytest.warns(match="decimal commas"):
        records = exactbayes.load("m.nb").classify("d.csv")
    assert [list(record.values())[:3] for record in records] == rows[1:]
    # A host's dots say nothing of what a point means in another column.
    Path("d.csv").write_text("N;Host\n1.018;10.100.200.250\n")
    assert "is ambiguous" in cli("classify", "m.nb", "d.csv").stderr


def test_hidden_columns_stay_out_of_the_output(cli):
    Path("m.nb").write_text(TEST)
    book = openpyxl.Workbook()
    for row in (["Name", "Salary", "Bonus", "Test", "Ward"], ["Ann", 5, 6, "pos", "w"]):
        book.active.append(row)
    book.active.column_dimensions.group("B", "D", hidden=True)
    book.save("d.xlsx")
    done = cli("classify", "m.nb", "d.xlsx", "--digits", 3)
    assert done.stdout == "Name,Ward,predicted,P(yes),P(no)\nAnn,w,yes,0.875,0.125\n"
    assert "Salary, Bonus and Test" in done.stderr
    reasons = cli("classify", "m.nb", "d.xlsx", "--reasons").stdout
    assert "Test (hidden): " in reasons
    assert "pos" not in reasons
    with pytest.warns(match="hidden"):
        assert list(exactbayes.load("m.nb").classify("d.xlsx")[0])[:3] == [
            "Name",
            "Ward",
            "predicted",
        ]
