"""A model reads a later table's marks and units as it read its own, or else it says so."""

import re
import warnings
from datetime import timedelta
from fractions import Fraction as F
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import exactbayes

pytestmark = [pytest.mark.usefixtures("cli"), pytest.mark.filterwarnings("ignore::UserWarning")]

STEPS = range(40)
CLASSES = ["high" if step >= 20 else "low" for step in STEPS]


def save(text):
    Path("d.csv").write_text(text, encoding="utf-8")
    return "d.csv"


def learnt(cells, separator=";", **options):
    """A model in which the first half of the cells are low."""
    rows = (f"{cell}{separator}{label}\n" for cell, label in zip(cells, CLASSES))
    return exactbayes.learn(save(f"X{separator}C\n{''.join(rows)}"), "C", **options)


def workbook(cells, above=()):
    """A workbook whose column X has these values, each with its format."""
    book = openpyxl.Workbook()
    for row in (*above, ["X", "C"]):
        book.active.append(row)
    for (value, shown), label in zip(cells, CLASSES):
        book.active.append([value, label])
        book.active.cell(book.active.max_row, 1).number_format = shown
    book.save("d.xlsx")
    return "d.xlsx"


def classified(model, data, **options):
    """The predictions, and the notes."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        rows = pd.DataFrame(model.classify(data, **options))
    return " ".join(rows["predicted"]), " ".join(str(note.message) for note in notes)


def german():
    return learnt([f"{step * 50:,}".replace(",", ".") for step in STEPS], decimal=",")


def percentages():
    return learnt([f"{step}%" for step in STEPS])


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X\n1.500\n900", "high low"),
        ("X;G\n1.500;a\n900;a", "high low"),
        ("X\tG\n1.500\ta\n900\ta", "high low"),
        ('X,G\n1.500,a\n"900,5",a', "high low"),
        ("X,G\n1.500,a\n1200.5,a", "low high"),
    ],
)
def test_the_kept_mark_settles_what_a_table_does_not(text, expected):
    assert classified(german(), save(text))[0] == expected
    frame = pd.read_csv("d.csv", sep=re.search("[;\t,]|$", text)[0] or ",", dtype=str)
    assert classified(german(), frame)[0] == expected


def test_a_typed_number_has_no_mark():
    model = german()
    assert classified(model, pd.DataFrame({"X": [1.234]}))[0] == "low"
    assert classified(model, workbook([(1.234, "General")]))[0] == "low"


def test_a_models_own_data_follow_its_mark():
    save("X\n1.500\n900\n")
    model = exactbayes.loads('variable X in bins(1000)\ndata * decimal ","\ndata "d.csv"')
    assert model.query("P(X < 1000)") == F(1, 2)


def test_a_file_whose_usage_is_not_the_models_is_an_error(cli):
    Path("m.nb").write_text(german().text)
    cli("classify", "m.nb", "d.csv", "-o", "out.csv")
    model = exactbayes.load("m.nb")
    with pytest.raises(exactbayes.Error, match=r'"1\.000" is ambiguous'):
        model.classify("out.csv")
    assert "accuracy = 1\n" in cli("evaluate", "m.nb", "out.csv", "--decimal", ",").stdout
    english = learnt([f'"{step * 50:,}"' for step in STEPS], ",")
    with pytest.raises(exactbayes.Error, match="ambiguous"):
        english.classify(save("X;G\n1,500;a"))


def test_a_frames_decimal_commas_are_read_unless_they_may_be_lists():
    frame = pd.DataFrame({"X": [f"{step},50" for step in STEPS], "C": CLASSES})
    assert "X in bins(20)" in exactbayes.learn(frame, "C").text
    frame["X"] = [f"{step},5" for step in STEPS]
    assert 'decimal=","' in exactbayes.learn(frame, "C").text
    assert "X in bins(20)" in exactbayes.learn(frame, "C", decimal=",").text


@pytest.mark.parametrize("proof", ["0,50", "7,5 €"])
def test_one_column_of_a_frame_shows_the_mark_for_another(proof):
    cells = [f"{step * 50:,}".replace(",", ".") for step in STEPS]
    frame = pd.DataFrame({"X": cells, "Fee": [proof, "2"] * 20, "C": CLASSES})
    model = exactbayes.learn(frame, "C")
    assert "X in bins(1000)" in model.text
    assert classified(model, frame)[0].split() == CLASSES


def test_amounts_with_decimal_commas_put_a_point_in_doubt():
    path = save('X,Fee,C\n1.500,"7,50 €",high\n900,"2,00 €",low')
    with pytest.raises(exactbayes.Error, match="ambiguous"):
        exactbayes.learn(path, "C")
    assert "X in {900, 1500}" in exactbayes.learn(path, "C", decimal=",").text


def test_percentages_are_not_taken_for_bare_numbers():
    model = percentages()
    assert "data * percent X" in model.text
    for text, cause in (("X\n5\n35", "no percent sign"), ("X\n5\n35%", "different units")):
        with pytest.raises(exactbayes.Error, match=cause):
            model.classify(save(text))
    assert classified(model, save("X\n0\n35%")) == ("low high", "")
    assert "0.05 is read as 5%" in classified(model, save("X\n0.05\n0.35"))[1]
    points = learnt([step + 0.5 for step in STEPS])
    late = save("X,G\n" + "3,a\n" * 1500 + "35%,a")
    with pytest.raises(exactbayes.Error, match='"35%" is ambiguous'):
        points.classify(late)
    fractions = learnt([step / 100 for step in STEPS])
    assert "35% is read as 0.35" in classified(fractions, save("X\n35%"))[1]
    assert "different units" in learnt([f"{s}{'%' * (s % 7 > 0)}" for s in STEPS]).text


def without_options(model, options=""):
    return exactbayes.loads(re.sub(r"data \* .*", options, model.text))


@pytest.mark.long
@pytest.mark.parametrize(
    ("step", "options"), [(1, {}), (10, {}), (1, {"normal": ["X"]})], ids=["bins", "few", "normal"]
)
def test_a_model_that_does_not_name_its_percentages_stops_at_bare_ones(step, options):
    model = without_options(learnt([f"{n // step * step + 5}%" for n in STEPS], **options))
    assert classified(model, "d.csv")[0].split() == CLASSES
    for cells in ("5%\n35%", "0.05\n0.35"):
        assert classified(model, save(f"X\n{cells}"))[0] == "low high"
    for cells in ("\n".join(map(str, range(15, 35))), "35%\n15"):
        with pytest.raises(exactbayes.Error, match=r'5" is ambiguous: .* may be percentages'):
            model.classify(save(f"X\n{cells}"))


def test_a_few_outliers_are_classified_by_a_model_of_small_numbers():
    model = without_options(learnt([step / 100 for step in STEPS]))
    predictions, notes = classified(model, save("X\n5\n19"))
    assert predictions == "high high"
    assert "5 is read as 500%" in notes


def test_bare_percentages_that_fill_the_bins_by_their_zeros_get_a_note():
    model = without_options(percentages())
    assert "5 is read as 500%" in classified(model, save("X\n0\n0\n5\n35"))[1]


def test_a_long_tail_is_not_taken_for_percentages():
    model = learnt([step / 100 if step <= 20 else step * 3.5 for step in STEPS])
    assert classified(without_options(model), "d.csv")[0].split() == CLASSES
    assert 'data * percent ""' in model.text
    assert classified(model, save("X\n70")) == ("high", "")


def test_standardised_numbers_are_not_taken_for_percentages():
    scores = [(step - 20) / 10 for step in STEPS]
    frame = pd.DataFrame({"X": [s + 0.1 for s in scores], "Y": [s - 0.5 for s in scores]})
    model = without_options(exactbayes.learn(frame.round(1).assign(C=CLASSES), "C"))
    assert classified(model, save("X,Y\n1.9,1.4")) == ("high", "")


def test_percentages_above_a_hundred_keep_their_meaning():
    model = without_options(learnt([f"{step * 100}%" for step in STEPS]))
    assert classified(model, "d.csv") == (" ".join(CLASSES), "")
    with pytest.raises(exactbayes.Error, match="ambiguous"):
        model.classify(save("X\n35%"))
    stated = exactbayes.loads(model.text + "data * percent X")
    assert classified(stated, "d.csv") == ("low", "")


@pytest.mark.parametrize(
    ("cells", "is_noted"),
    [
        ([10001 + 2111 * step for step in STEPS], True),
        ([2134 + 2111 * step for step in STEPS], True),
        ([10000 + 2100 * step for step in STEPS], False),
        ([1950 + 2 * step for step in STEPS], False),
        ([step**3 for step in STEPS], False),
    ],
)
def test_learn_says_that_it_cuts_what_may_be_codes(cli, cells, is_noted):
    learnt(cells)
    notes = cli("learn", "d.csv", "--class", "C", "--no-score").stderr
    assert ("look like postal or other codes" in notes) == is_noted


def test_a_spreadsheets_serial_number_is_no_date():
    model = learnt([f"{1990 + step}-06-01" for step in STEPS])
    predictions, notes = classified(model, save("X\n45123\n2023-07-16"))
    assert predictions == "(unreadable) high"
    assert "format the column" in notes


@pytest.mark.parametrize("step", [1, 10])
def test_typed_fractions_are_a_models_percentages(step):
    model = learnt([f"{n // step * step + 5}%" for n in STEPS])
    assert classified(model, pd.DataFrame({"X": [0.05, 0.35]})) == ("low high", "")
    assert classified(model, workbook([(0.05, "0%"), (0.35, "0.0%")])) == ("low high", "")


def test_cuts_of_percentages_need_their_sign():
    cells = [f"{step}%" for step in STEPS]
    with pytest.raises(exactbayes.Error, match="means 1000%"):
        learnt(cells, cuts={"X": [10, 20]})
    assert "bins(0.1, 0.2)" in learnt(cells, cuts={"X": ["10%", "20%"]}).text


@pytest.mark.parametrize(
    ("shown", "kept"),
    [
        ('"$"#,##0.00', 'currency "X: $"'),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', 'currency "X: $"'),
        ("#,##0.00\\ [$€-407]", 'currency "X: €"'),
        ("[$USD]\\ 0", 'currency "X: $"'),
        ("0.0%", "percent X"),
        ('0.0"%"', ""),
        ("[$-409][Red]0.0_€", ""),
    ],
)
def test_a_workbooks_formats_give_units(shown, kept):
    path = workbook([(step + 0.125, shown) for step in STEPS], above=[[2023], []])
    text = exactbayes.learn(path, "C", skip=2).text
    assert "X in bins(20)" in text
    assert "".join(re.findall(r"data \* (.*)", text)) == kept


def test_a_workbook_in_other_currencies_is_not_pooled():
    mixed = workbook([(step, ('"$"0', "[$¥-411]0")[step % 2]) for step in STEPS])
    assert "different units" in exactbayes.learn(mixed, "C").text
    with pytest.raises(exactbayes.Error, match=r"has X in \$"):
        learnt([f"${step}" for step in STEPS]).classify(workbook([(15, "[$¥-411]#,##0")]))


def test_dotted_dates_do_not_follow_a_month_first_model():
    model = learnt([f"{step // 4 + 1}/{step % 4 + 20}/2023" for step in STEPS])
    with pytest.raises(exactbayes.Error, match="ambiguous"):
        model.classify(save("X\n01.12.2023"))
    assert classified(model, "d.csv", dates="dmy")[0] == "high"
    assert classified(model, save("X\n01.12.2023\n12.25.2023"))[0] == "low high"


def test_an_unseen_code_is_missing_whatever_it_looks_like():
    model = learnt(["02134"] * 25 + ["10001"] * 15)
    assert classified(model, save("X\n02134-1234\nK1A 0B1"))[0] == "high|low high|low"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"({20 - s}.0%)" if s < 20 else f"{s - 20}.0%" for s in STEPS], "bins(0)"),
        ([f"{20 - s}.55-" if s < 20 else f"{s - 20}.55" for s in STEPS], "bins(0)"),
        ([f"{m}-{y}" for y in range(10, 30) for m in ("Jan", "Aug")], 'bins("2020-01-01")'),
        ([timedelta(hours=step) for step in STEPS], "durations"),
    ],
)
def test_other_exports(cells, expected):
    assert expected in learnt(cells).text
