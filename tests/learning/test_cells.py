"""What a cell means: a label, a number, or nothing."""

from fractions import Fraction as F
from pathlib import Path

import pandas as pd
import pytest

import exactbayes

pytestmark = [pytest.mark.usefixtures("cli"), pytest.mark.filterwarnings("ignore::UserWarning")]

ROWS = "{\n X, n\n NA, 3\n EU, 1\n -, 5\n}\n"


@pytest.mark.parametrize("data", ['data weight n missing "-"', 'data * weight n missing "-"\ndata'])
def test_a_model_states_its_markers_and_weight(data):
    assert exactbayes.loads(f"variable X\n{data} {ROWS}").query("P(X=NA)") == F(3, 4)


def test_options_for_every_table_are_only_those_about_cells():
    with pytest.raises(exactbayes.Error, match="takes `weight`, `missing`, `dates`"):
        exactbayes.loads("data * skip 1")


def learnt(text, **options):
    Path("d.csv").write_text(text, encoding="utf-8")
    return exactbayes.learn("d.csv", "C", smooth=0, **options)


def shares(model, text, **options):
    """Each row's probability of the first class, or its mark."""
    Path("new.csv").write_text(text, encoding="utf-8")
    heading = f"P({model.variables['C'].states[0]})"
    rows = model.classify("new.csv", exact=True, **options)
    return [row["predicted"] if row[heading] is None else row[heading] for row in rows]


def measured(*more):
    """X below 20 is always a, and above it always b."""
    low, high = [f"a,{x}" for x in range(1, 7)], [f"b,{x}" for x in range(41, 47)]
    return "\n".join(["C,X", *low, *high, *more])


@pytest.mark.parametrize(("a", "b"), [("1.1", "1.10"), ("01", "1"), ("10", "1E1"), ("+1", "1")])
def test_labels_that_spell_one_number_stay_apart(a, b):
    text = f"C,X\na,{a}\na,{a}\nb,{a}\nb,{b}\n"
    assert shares(learnt(text), f"X\n{a}\n{b}\n") == [F(2, 3), 0]
    model = exactbayes.loads('class C\nfeature X\ndata "d.csv"')
    assert model.probability({"C": "a"}, {"X": a}) == F(2, 3)


def test_whole_numbers_with_a_point_are_one_label():
    model = learnt("C,X\na,1\nb,1.0\na,0\nb,-0.0\na,.5\nb,0.5\n")
    assert model.variables["X"].states == ("0", ".5", "1")


def test_padded_measurements_are_binned_by_value_or_asked_about():
    assert shares(learnt(measured("a,2.5", "a,2.50")), "X\n2.500\n") == [1]
    doses = "C,X\na,0.5\nb,0.50\nb,1\n"
    with pytest.raises(exactbayes.DataError, match="one number or two labels"):
        learnt(doses)
    assert learnt(doses, categorical="X").variables["X"].states == ("0.5", "0.50", "1")
    model = exactbayes.loads('class C\nfeature X in {0.5, 1}\ndata "d.csv"')
    assert model.query("P(X=0.5)") == F(2, 3)


def test_a_new_file_may_pad_its_numbers_but_not_in_two_ways():
    model = learnt("C,X\na,1.1\nb,1.9\nb,1.25\n")
    assert shares(model, "X\n1.10\n1.90\n1.25\n") == [1, 0, 0]
    for other in ("1.1", "1.9"):
        with pytest.raises(exactbayes.DataError, match=r"may be X=1\.1, or a label"):
            shares(model, f"X\n{other}\n1.10\n")
    assert shares(model, "X\n1.1\n1.10\n", missing="1.10") == [1, F(1, 3)]
    assert shares(learnt("C,X\na,1.1\nb,1.10\nb,1.2\n"), "X\n1.20\n") == [F(1, 3)]


def test_a_version_is_never_taken_for_an_earlier_one():
    with pytest.raises(exactbayes.DataError, match=r"may be X=1\.1, or a label"):
        shares(learnt("C,X\na,1.1\nb,1.9\n"), "X\n1.10\n")
    text = "C,X\n" + "".join(f"{'b' if minor > 9 else 'a'},1.{minor}\n" for minor in range(1, 16))
    with pytest.raises(exactbayes.DataError, match=r"(?s)1\.10 in X may be a version.*--categ"):
        learnt(text)
    assert shares(learnt(text, categorical="X"), "X\n1.1\n1.10\n") == [1, 0]
    assert "bins" in learnt(text + "b,1.75\n").text


def test_a_no_break_space_is_a_space():
    model = learnt("C,Home\u00a0town\na,New\u00a0York\nb,New York\nb,Rome\n")
    assert model.variables["Home\u00a0town"].states == ("New York", "Rome")
    assert shares(model, "Home town\nNew\u202fYork\n") == [F(1, 2)]


@pytest.mark.long
def test_a_wide_table_is_written_and_binned_as_a_narrow_one_is(cli):
    Path("m.nb").write_text(learnt(measured()).text)
    cells = ["3", " 44 ", "6", "5.99999999999999999999", "-1", "=x", '"a;b"', "?"]
    outputs = []
    for more in (1, 300):
        heading = ",".join(["X", *(f"q{i}" for i in range(more))])
        Path("new.csv").write_text("\n".join([heading, *(cell + ",u" * more for cell in cells)]))
        lines = cli("classify", "m.nb", "new.csv").stdout.splitlines()[1:]
        outputs.append([line.replace(",u", "") for line in lines])
    assert outputs[0] == outputs[1] != []


def test_a_blank_is_the_other_state_of_a_ticked_column():
    text = "C,X,Y\na,x,p\na,x,p\na,,p\nb,,p\nb,,p\nb,,p\n"
    assert shares(learnt(text), "X,Y\nx,p\n,p\n?,p\n") == [1, F(1, 4), F(1, 2)]
    model = exactbayes.loads('class C\nfeature X\ndata "d.csv"')
    assert model.query('P(C=a | X="")') == F(1, 4)
    assert exactbayes.learn(pd.read_csv("d.csv"), "C").variables["X"].states == ("", "x")
    with pytest.raises(exactbayes.DataError, match="may be a label"):
        learnt(text.replace(",,", ",NA,"))


@pytest.mark.parametrize(
    ("text", "options"),
    [(measured(), {}), (measured(), {"normal": "X"}), ("C,X\na,1\nb,8\n", {})],
)
def test_a_row_whose_number_cannot_be_read_is_marked(text, options):
    found = shares(learnt(text, **options), "X\n8 kg\nthirty\n?\n")
    assert found == ["(unreadable)", "(unreadable)", F(1, 2)]


@pytest.mark.parametrize("heading", ["Color", "Colour (main)", "colour_", "Cloour"])
def test_a_heading_that_nearly_spells_a_feature_is_an_error(heading):
    model = learnt("C,Colour,Q17\na,red,u\nb,blue,v\n")
    with pytest.raises(exactbayes.DataError, match="no column Colour, but has"):
        shares(model, f"{heading},Q17\nred,u\n")
    assert shares(model, "Colour,Q117\nred,v\n") == [1]


def test_full_width_cells_and_headings_are_read_as_a_model_reads_them():
    model = learnt("C,X\na,Ａ\nb,A\nb,Ｂ\n")
    assert model.query("P(C=a | X=Ａ)") == F(1, 2)
    assert shares(model, "Ｘ\nB\nＡ\n") == [0, F(1, 2)]
    assert shares(learnt(measured("b,５０")), "X\n３\n４２．５\n") == [1, 0]
    assert learnt("C,X\na,１\na,３\nb,4\nb,8\n", normal="X").text.count("mean=2, variance=2") == 1


def test_our_own_output_reads_back(cli):
    model = learnt("C,-X\n+ve,-ve\n-ve,+ve\n")
    Path("m.nb").write_text(model.text)
    cli("classify", "m.nb", "d.csv", "-o", "out.csv")
    assert "'+ve" in Path("out.csv").read_text()
    assert "accuracy = 1\n" in cli("evaluate", "m.nb", "out.csv").stdout
    assert exactbayes.learn("out.csv", "C").variables["C"].states == ("+ve", "-ve")


@pytest.mark.long
@pytest.mark.parametrize("cells", ["NA EU AS", "NA EMEA APAC", "NA Europe Asia", "Na Cl K"])
def test_a_marker_like_the_other_labels_is_asked_about(cli, cells):
    marker, second, third = cells.split()
    Path("d.csv").write_text(f"C,X\na,{marker}\nb,{second}\nb,{third}\n")
    assert '--missing ""' in cli("learn", "d.csv", "--class", "C").stderr
    for markers, share in (("", 1), (marker, F(1, 3))):
        text = cli("learn", "d.csv", "--class", "C", "--missing", markers, "--smooth", 0).stdout
        assert (f"X={marker}:" in text) == (share == 1)
    assert shares(learnt(Path("d.csv").read_text(), missing=()), f"X\n{marker}\n") == [1]


@pytest.mark.parametrize("labels", [("YES", "NO"), ("M", "F"), ("red", "blue")])
def test_a_marker_unlike_the_other_labels_is_missing(labels):
    assert learnt("C,X\na,NA\na,{}\nb,{}\n".format(*labels)).variables["X"].states == tuple(
        sorted(labels)
    )


@pytest.mark.parametrize("marker", [-999, 9, 10])
@pytest.mark.parametrize("read", [str, pd.read_csv])
def test_a_number_can_mark_a_missing_cell_and_the_model_keeps_it(marker, read):
    Path("d.csv").write_text(measured(f"b,{marker}", f"b,{marker}.0"))
    model = exactbayes.learn(read("d.csv"), "C", smooth=0, missing=marker)
    assert shares(exactbayes.loads(model.text), f"X\n{marker}\n-5\n44\n") == [F(6, 14), 1, 0]


def test_a_declared_state_wins_over_a_marker():
    Path("d.arff").write_text(
        "@relation r\n@attribute C {NA,EU}\n@attribute X {NA,b}\n@data\nNA,NA\nNA,NA\nEU,NA\n"
    )
    assert exactbayes.learn("d.arff", "C").query("P(X=NA | C=NA)") == F(2 + 1, 2 + 2)
    assert exactbayes.loads('class C\ndata "d.arff"').query("P(C=NA)") == F(2, 3)


def test_a_model_of_an_arff_file_knows_the_usual_markers():
    rows = measured().partition("\n")[2]
    Path("d.arff").write_text(f"@attribute C {{a,b}}\n@attribute X numeric\n@data\n{rows}")
    assert shares(exactbayes.learn("d.arff", "C"), "X\n?\nNA\n") == [F(1, 2)] * 2


@pytest.mark.long
@pytest.mark.parametrize("read", [str, pd.read_csv])
def test_a_table_of_many_columns(cli, read):
    rows = [["C", *(f"q{i}" for i in range(1200))], ["a", *"uv" * 600], ["b", *"uv" * 599, *"uw"]]
    Path("d.csv").write_text("\n".join(map(",".join, rows)))
    model = exactbayes.learn(read("d.csv"), "C")
    assert shares(model, Path("d.csv").read_text()) == [F(2, 3), F(1, 3)]
    Path("m.nb").write_text('class C\nfeature *\nassume naive\ndata "d.csv"')
    assert "accuracy = 1\n" in cli("evaluate", "m.nb", "d.csv").stdout
