"""Numbers that are not what they seem: thousands after a dot, other units, months and markers."""

import warnings
from pathlib import Path

import pandas as pd
import pytest

import exactbayes

pytestmark = [pytest.mark.usefixtures("cli"), pytest.mark.filterwarnings("ignore::UserWarning")]

INCOMES = [20_111 + 1_501 * step for step in range(60)]
CLASSES = ["low"] * 30 + ["high"] * 30
DOTTED = [f"{income:,}".replace(",", ".") for income in INCOMES]


def table(cells):
    rows = (f'"{cell}",{label}\n' for cell, label in zip(cells, CLASSES * 40))
    Path("d.csv").write_text(f"X,C\n{''.join(rows)}", encoding="utf-8")
    return "d.csv"


def with_notes(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        result = function(*arguments, **options)
    return result, " ".join(str(note.message) for note in notes)


def predicted(model, data, **options):
    rows, notes = with_notes(model.classify, data, **options)
    return list(pd.DataFrame(rows)["predicted"]), notes


@pytest.mark.parametrize("normal", [[], ["X"]])
def test_dots_between_thousands_are_refused_until_the_mark_is_given(normal):
    model = exactbayes.learn(table(INCOMES), "C", normal=normal)
    with pytest.raises(exactbayes.Error, match="is ambiguous"):
        model.classify(table(DOTTED))
    assert predicted(model, "d.csv", decimal=",") == (CLASSES, "")
    assert set(predicted(model, "d.csv", decimal=".")[0]) == {"low"}


def test_one_such_row_or_a_frame_gets_a_note():
    model = exactbayes.learn(table(INCOMES), "C")
    for data in (table(DOTTED[-1:]), pd.DataFrame({"X": DOTTED})):
        assert "if a dot parts the thousands" in predicted(model, data)[1]


@pytest.mark.parametrize(("factor", "how"), [(100, "larger"), (0.0001, "smaller")])
def test_another_unit_gets_a_note(factor, how):
    model = exactbayes.learn(table(INCOMES), "C")
    cells = [round(income * factor, 1) for income in INCOMES]
    assert f"far {how} than the model's" in predicted(model, table(cells))[1]


def test_rows_from_one_side_of_a_cut_get_no_note():
    model = exactbayes.learn(table(INCOMES), "C")
    assert predicted(model, table(INCOMES[:25])) == (["low"] * 25, "")


def test_a_sorted_table_with_a_long_tail_is_read_as_it_was_learnt():
    cells = [f"{1.004**step:.3f}" for step in range(3000)]
    frame = pd.DataFrame({"X": cells, "C": ["low"] * 1500 + ["high"] * 1500})
    frame.to_csv("d.csv", index=False)
    model = exactbayes.learn("d.csv", "C", cuts={"X": [398]})
    assert predicted(model, "d.csv") == (list(frame.C), "")


def test_learn_refuses_dots_beside_whole_hundreds():
    with pytest.raises(exactbayes.Error, match="is ambiguous"):
        exactbayes.learn(table([950, *DOTTED[1:]]), "C")
    assert predicted(exactbayes.learn("d.csv", "C", decimal=","), table(INCOMES))[0] == CLASSES


@pytest.mark.parametrize("cells", [DOTTED, [950, 20.5, *DOTTED[2:]], [0, *DOTTED[1:]]])
def test_learn_takes_what_may_well_be_decimals(cells):
    model = exactbayes.learn(table(cells), "C")
    assert predicted(model, table(["30.5", "100.5"])) == (["low", "high"], "")


def test_months_with_a_dot_are_in_order():
    months = [f"{step % 12 + 1:02}.{2019 + step // 12}" for step in range(60)]
    model = exactbayes.learn(table(months), "C")
    assert predicted(model, table(["12.2019", "01.2030", "10.2023"]))[0] == ["low", "high", "high"]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([*INCOMES, *["NULL"] * 90], 'it has "NULL" among its numbers'),
        ([*INCOMES, *["<0.5"] * 30], 'it has "<0.5" among its numbers'),
        ([f"RM{income:,}.50" for income in INCOMES], "cannot be binned"),
        ([f"{cell},- €" for cell in DOTTED], "cannot be binned"),
    ],
)
def test_a_column_that_is_left_out_has_its_true_reason(cli, cells, reason):
    assert reason in cli("learn", table(cells), "--class", "C").stderr


@pytest.mark.parametrize("form", ["Fr. {:,}", "{:_} руб.", "{:_} грн"])
def test_currencies_in_words(form):
    cells = [form.format(income).replace(",", "'").replace("_", " ") for income in INCOMES]
    assert predicted(exactbayes.learn(table(cells), "C"), "d.csv") == (CLASSES, "")


def test_a_comma_in_a_cut_gets_a_note(cli):
    done = cli("learn", table(INCOMES), "--class", "C", "--cuts", "X=52,500")
    assert "a comma parts two cuts" in done.stderr


def test_times_with_zones_get_a_note():
    model = exactbayes.learn(table([f"2020-01-01 10:{minute:02}" for minute in range(60)]), "C")
    labels, notes = predicted(model, table(["2020-01-01T19:05:00+09:00"]))
    assert labels == ["low"]
    assert "taken as UTC" in notes
