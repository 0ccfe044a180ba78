import json
import math
import random
from collections import Counter
from pathlib import Path

import pytest

import exactbayes

HEAD = "class C in {a, b, c}\nsmooth features by 1\n"
MODELS = {
    "naive": "feature X, Y in 0..2\nassume naive",
    "augmented": "feature X, Y in 0..2\nassume naive\nassume Y depends on C, X",
    "normal": "feature X in 0..2\nfeature Z as normal\nassume naive",
    "words": "feature T as words",
    "word_set": "feature T as word_set",
}


@pytest.fixture
def rows():
    pick = random.Random(3).choice
    words = ["red", "green", "blue", *(f"w{i}" for i in range(30))]
    return [
        {
            "C": "abc"[i % 3],
            "X": pick("012?"),
            "Y": pick("012"),
            "Z": str(i * i % 17),
            "T": " ".join(pick(words) for _ in range(4)),
        }
        for i in range(24)
    ]


def as_csv(rows):
    return "\n".join([",".join(rows[0]), *(",".join(row.values()) for row in rows)])


def figures(done):
    assert done.exit_code == 0, done.output
    return {record["query"]: record["rows"] for record in map(json.loads, done.stdout.splitlines())}


def test_an_edited_model_is_compared_on_equal_terms(cli, rows):
    Path("d.csv").write_text(as_csv(rows))
    cli("learn", "d.csv", "--class", "C", "--ignore", "T", "--structure", "tan", "-o", "a.nb")
    text = Path("a.nb").read_text()
    Path("b.nb").write_text("# Mine.\n" + text.partition("# For evaluate")[0])
    done = cli("evaluate", "a.nb", "b.nb", "d.csv", "--folds", 3, "--format", "json")
    assert "b.nb was edited" in done.stderr
    assert {cell["value"] for cell in figures(done)["b.nb less a.nb"]} <= {"0", False, "false"}


def test_blanks_tell_nothing_to_a_model_that_ignores_them(cli):
    Path("d.csv").write_text("boat,y\n" + "A,yes\nB,yes\n,no\n,no\n,no\n" * 10)
    done = cli("learn", "d.csv", "--class", "y", "-o", "m.nb")
    assert "boat    0.0%" in done.stderr
    assert "whether boat is missing tells much about y" in done.stderr


def test_the_mean_loss_is_given(cli):
    Path("d.csv").write_text("C,X\na,u\na,u\nb,u\nb,v\n")
    loss = "loss {\n C=a C=b\n a: 0 10\n b: 1 0\n}"
    Path("m.nb").write_text(f'class C\nfeature X\ndata "d.csv"\n{loss}')
    # Every row is called b, which costs 1 for each of the two that are a.
    assert "whose mean is 0.5 " in cli("evaluate", "m.nb", "d.csv").stderr


@pytest.mark.long
@pytest.mark.parametrize("kind", MODELS)
def test_taking_counts_away_is_the_same_as_refitting(cli, rows, kind):
    Path("d.csv").write_text(as_csv(rows))
    Path("m.nb").write_text(f'{HEAD}{MODELS[kind]}\ndata "d.csv"')
    expected = Counter()
    for index, row in enumerate(rows):
        rest = as_csv(rows[:index] + rows[index + 1 :])
        model = exactbayes.loads(f"{HEAD}{MODELS[kind]}\ndata {{\n{rest}\n}}")
        seen = [
            f"{v}={row[v] if v != 'T' else json.dumps(row[v])}"
            for v in model.variables
            if v != "C" and row[v] != "?"
        ]
        best = model.query(f"decide(C | {', '.join(seen)})")
        expected[row["C"], best[0] if len(best) == 1 else "(tie)"] += 1
    for method in (["--leave-one-out"], ["--folds", len(rows)]):
        confusion = figures(cli("evaluate", "m.nb", "d.csv", *method, "--format", "json"))[
            "confusion"
        ]
        assert (
            Counter({(c["at"]["actual"], c["at"]["predicted"]): int(c["value"]) for c in confusion})
            == expected
        )


def test_the_figures(cli):
    Path("m.nb").write_text(
        "class C in {a, b}\nfeature X in {p, q}\nP(C) = uniform\nP(X=p | C=a) = 0.9\nP(X=p | C=b)"
        " = 0.1"
    )
    Path("d.csv").write_text("C,X\na,p\na,p\na,q\na,?\nb,q\n?,q\n")
    done = cli("evaluate", "m.nb", "d.csv", "--format", "json")
    values = {name: [row["value"] for row in rows] for name, rows in figures(done).items()}
    assert values == {
        "accuracy": ["3/5"],
        "baseline": ["4/5"],
        "ties": ["1"],
        "confusion": ["2", "1", "1", "0", "1", "0"],
        "precision": ["1", "1/2"],
        "recall": ["1/2", "1"],
        # The chances of the true class are 0.9, 0.9, 0.1, 0.5 and 0.9.
        "log loss": [f"{-math.log(0.9**3 * 0.1 * 0.5) / 5:.9f}"],
        "AUC": ["0.875"],
        "Brier score": ["0.218"],
        "calibration": ["1", "0.5", "1", "4", "0.9", "0.75"],
    }
    assert "1 row with no known C left out" in done.stderr
    assert "no counts" in cli("evaluate", "m.nb", "d.csv", "--folds", 2).stderr


def test_folds_follow_the_seed(cli, rows):
    Path("d.csv").write_text(as_csv(rows))
    Path("m.nb").write_text(f'{HEAD}{MODELS["naive"]}\ndata "d.csv"')
    runs = [
        figures(cli("evaluate", "m.nb", "d.csv", "--folds", 3, "--seed", s, "--format", "json"))
        for s in (1, 1, 2)
    ]
    assert runs[0] == runs[1] != runs[2]
    assert "does nothing without --folds" in cli("evaluate", "m.nb", "d.csv", "--seed", 1).stderr


COUNTS = "G,X,people\na,u,9\na,v,1\nb,u,2\nb,v,8\nb,w,0\n"


@pytest.mark.long
@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("method", [[], ["--leave-one-out"], ["--folds", 4]])
def test_a_table_of_counts_scores_as_its_cases_do(cli, rows, kind, method):
    Path("cases.csv").write_text(as_csv([r for i, r in enumerate(rows) for _ in range(i % 4)]))
    Path("counts.csv").write_text(as_csv([{**r, "k": str(i % 4)} for i, r in enumerate(rows)]))
    Path("m.nb").write_text(f'{HEAD}{MODELS[kind]}\ndata "counts.csv" weight k')
    cases, counts = (
        figures(cli("evaluate", "m.nb", table, *method, "--format", "json"))
        for table in ("cases.csv", "counts.csv")
    )
    assert cases == counts


def test_a_learnt_model_remembers_its_weight(cli):
    Path("d.csv").write_text(COUNTS)
    text = cli("learn", "d.csv", "--class", "G", "--weight", "people").stdout
    older = text.replace("data * weight people", "")
    for model in (text.partition("\n")[2], older):
        Path("m.nb").write_text(model)
        assert "accuracy = 17/20" in cli("evaluate", "m.nb", "d.csv").stdout
    Path("m.nb").write_text(older.partition("\n")[2])
    assert "`--weight people`" in cli("evaluate", "m.nb", "d.csv").stderr
    assert "accuracy = 17/20" in cli("evaluate", "m.nb", "d.csv", "--weight", "people").stdout
    assert "2 of 5 rows" in cli("evaluate", "m.nb", "d.csv", "--weight", "").stdout


def test_counts_are_not_learnt_as_a_feature_unless_asked(cli):
    Path("d.csv").write_text(COUNTS.replace("people", "Freq"))
    assert "`--weight Freq`" in cli("learn", "d.csv", "--class", "G").stderr
    cli("learn", "d.csv", "--class", "G", "--weight", "", "-o", "m.nb")
    assert "of 5 rows" in cli("evaluate", "m.nb", "d.csv").stdout


def test_fractional_weights_are_scored_but_not_dealt_out(cli):
    Path("d.csv").write_text("G,X,w\na,u,0.5\na,v,0.25\nb,v,1.25\n")
    cli("learn", "d.csv", "--class", "G", "--weight", "w", "--smooth", 0, "-o", "m.nb")
    assert "accuracy = 7/8" in cli("evaluate", "m.nb", "d.csv").stdout
    assert "the weight 0.5" in cli("evaluate", "m.nb", "d.csv", "--leave-one-out").stderr


def test_an_unreadable_row_is_not_right(cli):
    Path("m.nb").write_text(
        "class C in {a, b}\nfeature X in bins(5)\ndata {\nC,X\na,1\na,2\nb,7\n}"
    )
    Path("d.csv").write_text("C,X\na,1\na,one\n")
    assert "accuracy = 1/2" in cli("evaluate", "m.nb", "d.csv").stdout


@pytest.mark.parametrize("method", [[], ["--leave-one-out"], ["--folds", 2]])
def test_a_class_that_the_model_never_saw_counts_as_wrong(cli, method):
    Path("d.csv").write_text("C,X\n" + "a,u\nb,v\n" * 4)
    cli("learn", "d.csv", "--class", "C", "-o", "m.nb")
    Path("d.csv").write_text("C,X\n" + "a,u\nb,v\n" * 4 + "c,u\n?,u\n")
    found = figures(cli("evaluate", "m.nb", "d.csv", *method, "--format", "json"))
    assert found["accuracy"][0]["value"] == "8/9"
    assert [row["value"] for row in found["precision"]] == ["4/5", "1"]
