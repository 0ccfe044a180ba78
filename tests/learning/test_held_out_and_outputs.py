"""What `learn` says of its model, and the ways in which `classify` decides and writes."""

import math
import random

import duckdb
import pandas as pd
import pytest

import exactbayes
from exactbayes.base.errors import Error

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
