"""The commands and the Python API, on distributions, draws and priors."""

import pickle
from fractions import Fraction as F
from math import exp
from pathlib import Path

import pytest

import exactbayes

URN = """
variable Black ~ uniform(0..4)
draw Ball[1..3] from {black: Black, white: 4 - Black}
define N = count(Ball[i]=black for i in 1..3)
"""
TEAMS = """
class Team in {a, b}
feature Goals ~ poisson(if(Team=a, 1, 3))
assume naive
data "games.csv"
"""


def test_a_draw_is_converted_by_the_chain_rule(cli):
    Path("urn.nb").write_text(URN)
    assert "chain rule" in cli("convert", "urn.nb", "urn.bif").stderr
    # Two black in three has the chance 1/2 from two black balls, and 3/4 from three.
    assert exactbayes.load("urn.bif").query("P(Black=3 | N=2)") == F(3, 5)


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("draw Hat[1..20] from 1..20", "drawn before it"),
        ("variable Wait ~ geometric(1/2)", "no upper end"),
        ("param p ~ beta(1, 1)\nvariable X ~ bernoulli(p)", "needs a value"),
    ],
)
def test_what_no_network_file_can_hold_is_refused(cli, text, cause):
    Path("model.nb").write_text(text)
    assert cause in cli("convert", "model.nb", "model.bif").stderr
    assert not Path("model.bif").exists()


def test_a_draw_shows_only_its_members(cli):
    Path("urn.nb").write_text(URN)
    drawn = cli("graph", "urn.nb", "--format", "mermaid").stdout
    assert (drawn.count("<b>"), drawn.count("-->"), drawn.count("-.-")) == (5, 6, 2)
    assert cli("query", "urn.nb", "--all", "--given", "N=2").stdout.count("P(") == 5
    assert exactbayes.loads(URN).query("factorization()") == (
        "P(Black) P(Ball[1], Ball[2], Ball[3] | Black) P(N | Ball[1], Ball[2], Ball[3])"
    )


def test_a_poisson_feature_classifies(cli):
    Path("teams.nb").write_text(TEAMS)
    Path("games.csv").write_text("Team,Goals\na,0\nb,4\na,1\nb,3\n")
    first = cli("classify", "teams.nb", "games.csv").stdout.splitlines()[1]
    assert first.startswith(f"a,0,a,{exp(-1) / (exp(-1) + exp(-3)):.6f},")
    assert cli("evaluate", "teams.nb", "games.csv", "--leave-one-out").exit_code == 0


def test_python_takes_families_and_unbounded_counts():
    model = exactbayes.loads(f"param n = 3{URN}variable Wait ~ geometric(1 / (Black + 1))")
    model = pickle.loads(pickle.dumps(model))
    assert model.probability({"Wait": 2}, {"Black": 1}) == F(1, 4)
    assert model.probability({"Ball": ("black",) * 3}, {"Black": 3}) == F(1, 4)
    assert len(model.probability("Ball")) == 8
    assert "draw Ball" in model._repr_html_()


def test_where_builds_the_model_again():
    model = exactbayes.loads("param n = 2\nvariable D[1..n] ~ uniform(1..6)")
    table = pickle.loads(pickle.dumps(model)).query("P(max(D) = 6) where n = k for k in 1..4")
    assert list(table.values()) == [1 - F(5, 6) ** k for k in range(1, 5)]
    assert model.query("E(sum(D))") == 7


def test_a_state_may_be_arithmetic_on_indices():
    """A gambler with 1 of 3 is ruined within three fair bets by L or by WLL."""
    model = exactbayes.loads("""
        param start = 1
        variable Pos[0..3] in 0..3
        P(Pos[0]=start) = 1
        P(Pos[t]=s+d | Pos[t-1]=s) = 1/2 for t in 1..3 for s in 1..2 for d in {-1, 1}
        P(Pos[t]=s | Pos[t-1]=s) = 1 for t in 1..3 for s in {0, 3}
    """)
    assert model.query("P(Pos[3]=0)") == F(1, 2) + F(1, 8)
    assert model.query("P(Pos[3]=0) where start = 2") == F(1, 4)
