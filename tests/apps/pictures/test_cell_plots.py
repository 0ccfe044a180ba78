"""Pictures of sensitivity, and curves along a cell, against Bayes' rule by hand."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from exactbayes.apps.pictures.plots.choosing import picture_of
from exactbayes.apps.pictures.plots.curves import curve_picture
from exactbayes.apps.pictures.plots.picture import Dot
from exactbayes.base.errors import Source
from exactbayes.language.resolve.queries import read_query
from exactbayes.program import compile_program

TEST = """class D ~ {yes: 1/5, no: 4/5}
feature T in {pos, neg}
P(T=pos | D=yes) = 9/10
P(T=pos | D=no) = 1/10
"""
LOSS = "loss {\n D=yes D=no\n wait: 10 0\n test: 2 1\n treat: 0 6\n}\n"


def setting(model):
    return compile_program(Source("model", model)).setting()


def rows(model, query):
    picture = picture_of(setting(model), read_query(query))
    return {row.name: [label.text for label in row.labels] for row in picture.rows}


def texts(cli, model, *arguments):
    Path("m.nb").write_text(model, encoding="utf-8")
    done = cli("plot", "m.nb", *arguments, "-o", "-")
    assert done.exit_code == 0, done.stderr
    return [element.text for element in ElementTree.fromstring(done.stdout) if element.text]


def test_a_tornado_has_the_widest_bar_first():
    assert list(rows(TEST, "sensitivity(P(D=yes | T=pos))").items()) == [
        ("P(D=yes) = 0.2", ["0", "1"]),
        ("P(T=pos | D=no) = 0.1", ["9/49", "1"]),
        ("P(T=pos | D=yes) = 0.9", ["0", "5/7"]),
    ]


def test_each_tipping_point_names_the_action_past_it():
    # Testing is best while the odds, 9p / (1 - p), are between 1/8 and 5/2.
    found = rows(TEST + LOSS, "sensitivity(decide(D | T=pos))")
    assert found["P(D=yes) = 0.2"] == ["wait below 1/73", "treat above 5/23"]


def test_a_tornado_says_how_many_cells_are_left_out(cli):
    model = "variable X ~ uniform(1..20)"
    caption = "These are the 15 widest bars of 20. Cells left out: 5."
    assert caption in " ".join(texts(cli, model, "sensitivity(P(X=1))"))


@pytest.mark.parametrize(
    ("query", "moving"),
    [("P(D=yes | T=pos)", "P(D=yes)"), ("solve P(D=yes | T=pos) > 1/2 for P(D=yes)", None)],
)
def test_a_curve_along_a_cell(query, moving):
    picture = curve_picture(setting(TEST), read_query(query), moving)
    assert picture.x[:3] == ("P(D=yes)", 0, 1)
    assert all(y == pytest.approx(9 * p / (1 + 8 * p)) for p, y in picture.shapes[0].points)
    assert [s.at for s in picture.shapes if isinstance(s, Dot)] == [pytest.approx((0.2, 9 / 13))]
    assert picture.legend[-1].text.startswith("tips at 0.1: ")


def test_a_decision_is_drawn_as_its_risks():
    picture = curve_picture(setting(TEST + LOSS), read_query("decide(D)"), "P(D=yes)")
    assert [entry.text for entry in picture.legend[:3]] == ["wait", "test", "treat"]
    assert all(y == pytest.approx(1 + p) for p, y in picture.shapes[1].points)


def test_a_cell_has_a_present_value_though_its_row_cannot_occur(cli):
    query = "P(T=pos) where P(D=yes) = 0"
    assert "value now: 0.9" in texts(cli, TEST, query, "--for", "P(T=pos | D=yes)")


def test_decimals_leave_no_fraction(cli):
    found = texts(cli, TEST, "sensitivity(P(D=yes | T=pos))", "--decimals")
    assert "≈ 0.184" in found
    assert not any("/" in text for text in found)
