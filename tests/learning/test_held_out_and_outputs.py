"""What `learn` says of its model, and the ways in which `classify` decides and writes."""

import math
import random
import re
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import exactbayes
from exactbayes.base import limits
from exactbayes.base.errors import Error
from exactbayes.sklearn import ExactBayesClassifier

# With no smoothing, P(y=yes) is 3/10 given x=a, and 4/5 given x=b.
ROWS = [("a", "yes")] * 3 + [("a", "no")] * 7 + [("b", "yes")] * 8 + [("b", "no")] * 2
FRAME = pd.DataFrame(ROWS, columns=["x", "y"])


def test_parity_needs_best_whatever_the_order_of_rows():
    bit = random.Random(1).getrandbits
    frame = pd.DataFrame([(bit(1), bit(1)) for _ in range(300)], columns=["a", "b"])
    frame["y"] = frame.a ^ frame.b
    scores = exactbayes.learn(frame, "y").held_out
    assert scores.baseline.accuracy == frame.y.value_counts().max() / 300
    assert scores.model.log_loss == pytest.approx(math.log(2), abs=0.03)
    assert scores.best == exactbayes.learn(frame, "y", structure="best").held_out.model
    assert exactbayes.learn(frame[::-1], "y").held_out == scores


@pytest.mark.parametrize("scale", [1, 10**10, 0.25])
def test_weights_of_any_size_are_scored(scale):
    frame = FRAME.assign(n=scale)
    scores = exactbayes.learn(frame, "y", weight="n").held_out
    assert (scores.cases, scores.baseline.accuracy, scores.best) == (20 * scale, 0.55, None)


def test_features_are_the_only_columns():
    frame = FRAME.assign(z=FRAME.x)
    assert set(exactbayes.learn(frame, "y", features=["z"]).variables) == {"y", "z"}
    with pytest.raises(Error, match="the class"):
        exactbayes.learn(frame, "y", features=["y"])


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0.3, "yes"), ("0.3000000000000000001", "no"), ({"no": 0.7}, "no")]
)
def test_a_threshold_is_met_exactly(threshold, expected):
    model = exactbayes.learn(FRAME, "y", smooth=0)
    assert model.classify(FRAME, threshold=threshold).predicted[0] == expected


def test_a_fact_reads_the_same_whichever_class_is_likelier():
    found = exactbayes.learn(FRAME, "y", smooth=0).classify(FRAME, reasons=True)
    assert set(found.compared) == {"yes vs no"}
    assert set(found.reasons) == {"x=a: 2.852 to 1 for no", "x=b: 3.273 to 1 for yes"}


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.xlsx", pd.read_excel), ("o.parquet", lambda path: duckdb.read_parquet(str(path)).df())],
)
@pytest.mark.parametrize("source", ["d.csv", "d.parquet"])
def test_typed_files_read_back(cli, tmp_path, source, name, read):
    (tmp_path / "m.nb").write_text(exactbayes.learn(FRAME, "y", smooth=0).text)
    frame = pd.DataFrame({"x": ["a", "b"], "note": ["=1+1", "007"], "n": [1, 2]})
    frame.to_csv(tmp_path / "d.csv", index=False)
    duckdb.read_csv(str(tmp_path / "d.csv")).write_parquet(str(tmp_path / "d.parquet"))
    output = tmp_path / name
    cli("classify", *(str(tmp_path / file) for file in ("m.nb", source)), "-o", str(output))
    added = {"predicted": ["no", "yes"], "P(no)": [0.7, 0.2], "P(yes)": [0.3, 0.8]}
    assert read(output).to_dict("list") == frame.to_dict("list") | added


def shop(rows):
    """Sales whose class leans on each column, as plain cells and as a German sheet has them."""
    draw, plain, dressed = random.Random(2), [], []
    for _ in range(rows):
        lean = draw.getrandbits(1)
        price = f"{abs(draw.gauss(1200 + 300 * lean, 300)):,.2f}"
        day = date(2020, 1, 1) + timedelta(draw.randrange(300) + 100 * lean)
        member = draw.choice(["Yes", "No", ["Yes", "No"][lean]])
        plain.append((price.replace(",", ""), day.isoformat(), member, "ab"[lean]))
        euros = price.translate(str.maketrans(",.", ".,")) + " €"
        typed = draw.choice([member, member, member, member.lower()])
        dressed.append((euros, f"{day:%d.%m.%Y}", typed, "ab"[lean]))
    return [pd.DataFrame(r, columns=["price", "day", "member", "y"]) for r in (plain, dressed)]


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:in member")
@pytest.mark.parametrize("in_a_file", [True, False])
@pytest.mark.parametrize("options", [{}, {"normal": ["price"]}, {"structure": "best"}])
def test_the_score_is_that_of_evaluate_however_cells_are_spelt(cli, in_a_file, options):
    plain, dressed = shop(600)
    dressed.to_csv("d.csv", index=False)
    model = exactbayes.learn("d.csv" if in_a_file else dressed, "y", **options)
    Path("m.nb").write_text(model.text, encoding="utf-8")
    printed = cli("evaluate", "m.nb", "d.csv", "--folds", 5).stdout
    names = ("accuracy", "log loss")
    folds = [float(re.search(rf"^{name} .*?([0-9.]+)$", printed, re.M)[1]) for name in names]
    assert model.held_out.model == pytest.approx(folds, abs=0.02)
    plainly = exactbayes.learn(plain, "y", **options).held_out.model
    assert model.held_out.model == pytest.approx(plainly, abs=0.02)
    assert model.held_out.cases == 600


def test_a_sample_scores_as_theory_says_whatever_the_order_of_rows(tmp_path):
    frame, scores = pd.concat([FRAME] * 3_000), []
    for rows in (frame, frame.sort_values("x")):
        rows.to_csv(tmp_path / "d.csv", index=False)
        scores.append(exactbayes.learn(tmp_path / "d.csv", "y").held_out)
    entropy = -sum(p * math.log(p) for p in (0.3, 0.7, 0.8, 0.2)) / 2
    assert scores[0] == scores[1]
    assert scores[0].model == pytest.approx((0.75, entropy), abs=0.03)


def test_features_in_the_command_and_the_estimator(cli):
    frame = FRAME.assign(z=FRAME.x, w=FRAME.x)
    frame.to_csv("d.csv", index=False)
    text = cli("learn", "d.csv", "--class", "y", "--features", "z,w").stdout
    assert re.findall(r"^feature (\w+)", text, re.M) == ["z", "w"]
    assert "no column v" in cli("learn", "d.csv", "--class", "y", "--features", "v").stderr
    fitted = ExactBayesClassifier(features=["z"]).fit(frame.drop(columns="y"), frame.y)
    assert set(fitted.model_.variables) == {"y", "z"}
    with pytest.raises(ValueError, match='`features` names "v"'):
        ExactBayesClassifier(features=["v"]).fit(frame[["x"]], frame.y)


@pytest.fixture
def files(cli):
    Path("m.nb").write_text(exactbayes.learn(FRAME, "y", smooth=0, score=False).text)
    FRAME.to_csv("d.csv", index=False)
    return "m.nb", "d.csv"


@pytest.mark.parametrize("command", ["classify", "evaluate"])
@pytest.mark.parametrize(
    ("classes", "more", "threshold", "message"),
    [
        ("ab", "", "0.3", "does not say which class"),
        ("ab", "", "a=30", "from 0 to 1"),
        ("ab", "", "a=half", "from 0 to 1"),
        ("ab", "", "c=0.3", "has no class c"),
        ("abc", "", "a=0.3", "between two classes"),
        ("ab", "loss {\n y=a y=b\n a: 0 1\n b: 2 0\n}\n", "a=0.3", "decides by its `loss`"),
    ],
)
def test_thresholds_that_are_refused(cli, command, classes, more, threshold, message):
    frame = pd.DataFrame({"x": list(classes * 4), "y": list(classes * 4)})
    frame.to_csv("d.csv", index=False)
    Path("m.nb").write_text(exactbayes.learn(frame, "y", score=False).text + more)
    result = cli(command, "m.nb", "d.csv", "--threshold", threshold)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize("how", [(), ("--folds", 2), ("--leave-one-out",)])
def test_evaluate_decides_by_a_threshold(cli, files, how):
    assert "accuracy = 11/20" in cli("evaluate", *files, "--threshold", 0, *how).stdout


def test_a_model_that_includes_a_learnt_one_is_said_to_keep_its_cuts(cli, files):
    Path("outer.nb").write_text('include "m.nb"\n')
    result = cli("evaluate", "m.nb", "outer.nb", "d.csv", "--leave-one-out")
    assert "learnt anew" not in result.stdout
    assert "outer.nb was edited, includes another model" in result.stderr


def test_a_sheet_has_no_more_rows_than_excel_allows(cli, files, monkeypatch):
    assert limits.SHEET_ROWS + 1 == 2**20
    monkeypatch.setattr(limits, "SHEET_ROWS", 19)
    assert "would have 20 rows" in cli("classify", *files, "-o", "o.xlsx").stderr
    assert not Path("o.xlsx").exists()


@pytest.mark.parametrize("name", ["o.xlsx", "o.parquet"])
def test_a_file_of_someone_else_is_replaced_only_by_force(cli, files, name):
    FRAME.to_excel("o.xlsx")
    duckdb.read_csv("d.csv").write_parquet("o.parquet")
    theirs = Path(name).read_bytes()
    assert "--force" in cli("classify", *files, "-o", name).stderr
    assert Path(name).read_bytes() == theirs
    assert cli("classify", *files, "-o", name, "--force").exit_code == 0
    assert Path(name).read_bytes() != theirs
