from fractions import Fraction as F

import pytest

import exactbayes

HEAD = "class G in {1, 0}\nfeature S in {1, 0}\n"


@pytest.mark.parametrize(
    "tables",
    [
        "counts {\n total S=1\n G=1: 800 320\n G=0: 200 160\n}",
        "counts {\n S=1 S=0\n G=1: 320 480\n G=0: 160 40\n}",
        "counts {\n G=1 G=0\n S=1: 320 160\n S=0: 480 40\n}",
        "counts {\n G=1 G=0 total\n S=1: 320 160 480\n S=0: 480 40 520\n total: 800 200 1000\n}",
        "N(S | G=1) = {1: 320, 0: 480}\nN(S=1 | G=0) = 160\nN(S=0 | G=0) = 40",
        "N(S | G=1) = {1: 316, 0: 474, ?: 10}\nN(S | G=0) = {1: 160, 0: 40}",
        "counts {\n total S=1 S=?\n G=1: 800 316 10\n G=0: 200 160 0\n}",
        "P(G=1) = 80%\nprobabilities {\n S=1\n G=1: 2/5\n else: (1 - 0.2)\n}",
        "P(G) = {0: .2}\nP(S=0 | G=1) = 0.6\nP(S | G!=1) = {1: 0.8, 0: 0.2}",
        "data weight n {\n s, G, N\n 1, 1, .32\n 0, 1.0, 12/25\n 1, 0, 16%\n 0, 0, .04\n}",
    ],
)
def test_every_form_gives_the_same_model(tables):
    joint = exactbayes.loads(HEAD + tables).query("P(G, S)")
    assert list(joint.values()) == [F(8, 25), F(12, 25), F(4, 25), F(1, 25)]


@pytest.mark.parametrize(
    ("smoothing", "prior", "likelihood"),
    [
        ("", F(3, 4), F(1, 3)),
        ("smooth features by 1", F(3, 4), F(2, 5)),
        ("smooth class by 1/2", F(7, 10), F(1, 3)),
        ("smooth S by 0\nsmooth all by 1", F(2, 3), F(1, 3)),
        ("smooth all by 2\nP(G=1) = 1/10", F(1, 10), F(3, 7)),
    ],
)
def test_smoothing(smoothing, prior, likelihood):
    model = exactbayes.loads(f"{HEAD}counts {{\n total S=1\n G=1: 3 1\n G=0: 1 1\n}}\n{smoothing}")
    assert (model.query("P(G=1)"), model.query("P(S=1 | G=1)")) == (prior, likelihood)


def test_li_hangs_smoothed_example():
    model = exactbayes.loads("""
        class Y in {1, -1}
        feature X1 in 1..3
        feature X2 in {S, M, L}
        assume naive
        counts {
                 total  X1=1  X1=2  X2=S  X2=M
          Y=1:       9     2     3     1     4
          Y=-1:      6     3     2     3     2
        }
        smooth all by 1
    """)
    assert model.query("P(Y, X1=2, X2=S)") == {"1": F(5, 153), "-1": F(28, 459)}


def test_a_copy_pairs_states_by_name_and_parents_in_order():
    model = exactbayes.loads("""
        variable Mon, Tue in {wet, dry}
        variable Wed in {dry, wet}
        P(Wed | Tue) = P(Tue | Mon)
        P(Mon=wet) = 1
        P(Tue=wet | Mon=wet) = 0.7
        P(Tue=wet | Mon=dry) = 0.2
    """)
    assert model.query("P(Wed=wet)") == F(7, 10) * F(7, 10) + F(3, 10) * F(2, 10)


def test_states_from_data_are_sorted_and_missing_cells_cost_only_their_table():
    model = exactbayes.loads("""
        class C
        feature * except Id
        assume naive
        data {
          Id, F,     C     # a comment
          1,  10,    a
          2,  9.0,   a
          3,  "x, y", b
          4,  NA,    a
          5,  9,     C#
          6,  10,    ?
        }
    """)
    assert list(model.variables) == ["C", "F"]
    assert model.variables["F"].states == ("9", "10", "x, y")
    assert model.variables["C"].states == ("C#", "a", "b")
    assert (model.query("P(C=a)"), model.query("P(F=9 | C=a)")) == (F(3, 5), F(1, 2))


def test_declared_states_match_in_any_case_and_may_be_na():
    model = exactbayes.loads("variable X in {yes, NA}\ndata {\n x\n YES\n NA\n yes\n n/a\n}")
    assert model.query("P(X=yes)") == F(2, 3)


def test_bins():
    model = exactbayes.loads(
        "class C\nfeature Age in bins(18, 65)\n"
        "data {\nC, Age\na, 5\na, 18\na, 64.9\nb, 30\nb, 65\n}"
    )
    assert model.query("P(Age)") == {"<18": F(1, 5), "18..65": F(3, 5), ">=65": F(1, 5)}
    assert model.query("P(C=a | 18 <= Age < 65)") == model.query("P(C=a | Age=40)") == F(2, 3)
    assert 'Age=40 falls in Age="18..65"' in str(model.report("P(C=a | Age=40)"))
    for condition in ("Age < 40", "Age <= 18", "Age + 1 > 3", "Age in 1..30"):
        with pytest.raises(exactbayes.QueryError, match="bin"):
            model.query(f"P(C=a | {condition})")
