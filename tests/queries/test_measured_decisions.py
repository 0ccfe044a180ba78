"""bayes_error, bayes_risk, VPI and LR on real variables and endless counts."""

import math
from fractions import Fraction

import pytest

import exactbayes

stats = pytest.importorskip("scipy.stats")
integrate = pytest.importorskip("scipy.integrate")

NAIVE = """
class C ~ {a: 1/3, b: 2/3}
feature N, X, Y, W, Q
P(N | C=a) = poisson(2)
P(N | C=b) = poisson(5)
P(X | C=a) = normal(mean=0, sd=1)
P(X | C=b) = normal(mean=1, sd=1)
P(Y | C=a) = normal(mean=0, sd=2)
P(Y | C=b) = normal(mean=3, sd=2)
P(W | C=a) = gamma(shape=2, rate=1)
P(W | C=b) = uniform[1, 3]
P(Q | C=a) = {y: 1/4, n: 3/4}
P(Q | C=b) = {y: 1/2, n: 1/2}
assume naive
define Capped = min(X, 1)
define Total = X + Y
"""
GAUGE = """
class Gauge ~ {stuck: 1/100, free: 99/100}
variable Level ~ uniform[0, 10]
define Shown = if(Gauge=stuck, 3, Level)
"""
CASTING = """
class Part ~ {sound: 3/4, cracked: 1/4}
feature Echo
P(Echo | Part=sound) = uniform[0, 1]
P(Echo | Part=cracked) = beta(2, 2)
utility {
          Part=sound  Part=cracked
  ship:   0           -8
  scrap:  -3          0
}
"""


def two_normals(first, second, distance):
    """The least error of two classes with these weights, a Mahalanobis distance apart."""
    cut = distance / 2 + math.log(first / second) / distance
    return first * stats.norm.sf(cut) + second * stats.norm.cdf(cut - distance)


def lesser_area(one, other, low, high, points=None):
    return integrate.quad(lambda x: min(one(x) / 3, 2 * other(x) / 3), low, high, points=points)[0]


BOTH = math.sqrt(1 + 9 / 4)
SHIFTED = stats.norm(1)
AT_ONE = stats.norm(0, 2).pdf(1) / 3, 2 * stats.norm(3, 2).pdf(1) / 3


@pytest.mark.parametrize(
    ("conditions", "error"),
    [
        ("X", two_normals(1 / 3, 2 / 3, 1)),
        ("X, Y", two_normals(1 / 3, 2 / 3, BOTH)),
        ("X, Y, Total", two_normals(1 / 3, 2 / 3, BOTH)),
        ("Total", two_normals(1 / 3, 2 / 3, 4 / math.sqrt(5))),
        ("X, Y, Q", two_normals(1 / 12, 1 / 3, BOTH) + two_normals(1 / 4, 1 / 3, BOTH)),
        ("X, Q=y", two_normals(1 / 5, 4 / 5, 1)),
        ("X, Y=1", two_normals(*AT_ONE, 1) / sum(AT_ONE)),
        ("Capped", lesser_area(stats.norm.pdf, SHIFTED.pdf, -9, 1) + stats.norm.sf(1) / 3),
        ("W", lesser_area(stats.gamma(2).pdf, stats.uniform(1, 2).pdf, 0, 9, [1, 3])),
        (
            "N",
            sum(min(stats.poisson.pmf(n, 2), 2 * stats.poisson.pmf(n, 5)) / 3 for n in range(60)),
        ),
    ],
)
def test_the_error_agrees_with_scipy(conditions, error):
    answer = exactbayes.loads(NAIVE).query(f"bayes_error(C | {conditions})")
    assert float(answer) == pytest.approx(error, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "query", "value"),
    [
        (GAUGE, "bayes_error(Gauge | Shown)", 0),
        (GAUGE, "bayes_error(Gauge | Level)", Fraction(1, 100)),
        (GAUGE, "LR(Shown = 3 | Gauge=stuck vs Gauge=free)", math.inf),
        (GAUGE, "LR(Shown = 3 | Gauge=free vs Gauge=stuck)", 0),
        (CASTING, "VPI(Echo)", Fraction(1, 4)),
        (CASTING, "LR(Echo = 1/2 | Part=cracked vs Part=sound)", Fraction(3, 2)),
    ],
)
def test_exact_answers(model, query, value):
    assert exactbayes.loads(model).query(query) == value


def test_a_tie_on_a_stretch_counts_once():
    model = exactbayes.loads("""
        class Loom ~ {old: 1/2, new: 1/2}
        feature Width
        P(Width | Loom=old) = uniform[0, 2]
        P(Width | Loom=new) = uniform[1, 3]
    """)
    assert model.query("bayes_error(Loom | Width)") == Fraction(1, 4)


def test_the_ranking_holds_continuous_variables_that_are_not_measured():
    assert list(exactbayes.loads(GAUGE).query("VPI(* | Level = 5)")) == ["Gauge", "Shown"]


@pytest.mark.parametrize("form", ["text", "json", "latex", "html", "markdown"])
def test_the_working_in_each_format(cli, tmp_path, form):
    queries = ["bayes_error(C | X, Y)", "VPI(Capped)", "bayes_error(C | N, Q)"]
    (tmp_path / "m.nb").write_text(NAIVE + "".join(f"explain {query}\n" for query in queries))
    done = cli("run", "m.nb", "--format", form)
    assert done.exit_code == 0
    assert "to be integrated" in done.output


def test_the_working_of_a_ratio_shows_densities():
    text = str(exactbayes.loads(NAIVE).explain("LR(W = 2, N = 1 | C=a vs C=b)"))
    assert "pdf(W = 2 | C=b) = 1/2" in text
    assert "ratios multiply" in text


@pytest.mark.parametrize("query", ["bounds P(Level < 5)", "bounds P(p > 1/2)", "bounds E(Shown)"])
def test_bounds_are_refused(query):
    with pytest.raises(exactbayes.QueryError, match=r"`bounds`.*continuous"):
        exactbayes.loads(GAUGE + "param p ~ beta(1, 1)").query(query)
