"""Pictures of densities, regions and decision rules. Their geometry is checked against SciPy."""

import json
import shutil
import sys
from base64 import b64decode
from itertools import pairwise
from math import exp, log, pi
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy import integrate, optimize, stats

from exactbayes.apps.pictures.plots.choosing import picture_of
from exactbayes.apps.pictures.plots.picture import INK, Dot, Shade, Stroke
from exactbayes.base.errors import Source
from exactbayes.language.resolve.queries import read_query
from exactbayes.program import compile_program

UNIFORMS = "variable X, Y ~ uniform[0, 1]\n"
NORMAL = "variable Z ~ normal(mean=0, sd=1)\n"
WEDGE = "variable (X, Y) ~ density(6 * (X - Y), 0 < Y < X < 1)\n"
MIXED = "variable Bus ~ uniform[0, 10]\ndefine Paid = min(max(Bus - 2, 0), 5)\n"
CLASSES = """class C ~ {a: 0.7, b: 0.3}
feature X
P(X | C=a) = normal(mean=0, sd=1)
P(X | C=b) = normal(mean=2, sd=1/2)
"""
LOSS = "loss {\n C=a C=b\n keep: 0 5\n drop: 1 0\n}\n"
NAME = r'<b>&"\N $x$ %]'


def drawn(model, query):
    return picture_of(compile_program(Source("model", model)).setting(), read_query(query))


def shapes(picture, kind):
    return [shape for shape in picture.shapes if isinstance(shape, kind)]


def area(shade):
    edges = (edge for loop in shade.loops for edge in pairwise([*loop, loop[0]]))
    return abs(sum(x * v - u * y for (x, y), (u, v) in edges)) / 2


def curve(picture):
    return [
        point for line in shapes(picture, Stroke) if not line.is_dashed for point in line.points
    ]


@pytest.mark.parametrize(
    ("model", "query", "expected"),
    [
        (NORMAL, "P(Z > 1)", stats.norm.sf(1)),
        (NORMAL, "P(abs(Z) > 1.5)", 2 * stats.norm.sf(1.5)),
        (NORMAL, "quantile(Z, 0.9)", 0.9),
        (UNIFORMS, "P(1/2 < X + Y < 4/3)", 47 / 72),
        (UNIFORMS, "P(0.3 < X < 0.3001)", 0.0001),
        (WEDGE, "P(X > 3/4 | Y=1/4)", 5 / 9),
        (
            "param p ~ beta(1, 1)\nvariable H ~ binomial(1000, p)\n",
            "P(p > 0.62 | H=600)",
            stats.beta(601, 401).sf(0.62),
        ),
    ],
)
def test_the_shaded_area_is_the_probability(model, query, expected):
    [shade] = shapes(drawn(model, query), Shade)
    assert area(shade) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("distribution", "law"),
    [
        ("gamma(shape=2.5, rate=2)", stats.gamma(2.5, scale=0.5)),
        ("gamma(shape=300, rate=1000)", stats.gamma(300, scale=0.001)),
        ("normal(mean=1000000, sd=0.001)", stats.norm(1e6, 0.001)),
        ("exponential(mean=1000000)", stats.expon(scale=1e6)),
        ("beta(1/2, 1/2)", stats.beta(0.5, 0.5)),
        ("density(3/X^4, X > 1)", stats.pareto(3)),
    ],
)
@pytest.mark.parametrize("function", ["pdf", "cdf"])
def test_a_curve_is_true_and_its_window_fits(distribution, law, function):
    picture = drawn(f"variable X ~ {distribution}\n", f"{function}(X)")
    xs, ys = zip(*curve(picture))
    assert ys == pytest.approx(getattr(law, function)(xs), rel=1e-5, abs=1e-9)
    assert law.cdf(picture.x.high) - law.cdf(picture.x.low) > 0.98
    assert picture.x.high - picture.x.low < 4 * (law.ppf(0.95) - law.ppf(0.05))


def test_a_narrow_peak_is_drawn_to_its_top():
    model = CLASSES.replace("mean=2, sd=1/2", "mean=0.731, sd=0.0001")
    top = 0.3 * stats.norm.pdf(0, 0, 0.0001) + 0.7 * stats.norm.pdf(0.731)
    assert max(y for _, y in curve(drawn(model, "pdf(X)"))) == pytest.approx(top, rel=0.002)


def test_masses_are_stems_and_jumps():
    stems = shapes(drawn(MIXED, "P(Paid > 3)"), Dot)
    assert [(dot.at, dot.is_filled) for dot in stems] == [((0, 0.2), False), ((5, 0.3), True)]
    jumps = sorted(dot.at[1] for dot in shapes(drawn(MIXED, "cdf(Paid)"), Dot))
    assert jumps == pytest.approx([0, 0.2, 0.7, 1], abs=1e-6)


@pytest.mark.parametrize("mean", [3, 1000])
def test_a_count_has_bars_which_are_dark_in_the_event(mean):
    bars = shapes(drawn(f"variable N ~ poisson({mean})\n", f"P(N > {mean})"), Shade)
    dark = sum(area(bar) / 0.8 for bar in bars if bar.opacity > 0.5)
    assert dark == pytest.approx(stats.poisson(mean).sf(mean), abs=0.002)


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "query", "areas"),
    [
        (UNIFORMS, "P(X < Y)", (1, 1 / 2)),
        (UNIFORMS, "P(X^2 + Y^2 < 1)", (1, pi / 4)),
        (UNIFORMS, "P(X * Y < 1/4)", (1, 1 / 4 + log(2) / 2)),
        (UNIFORMS, "P(abs(X - Y) < 0.002)", (1, 1 - 0.998**2)),
        (UNIFORMS, "P(X > Y | X + Y < 1)", (1 / 2, 1 / 4)),
        (WEDGE, "P(Y > X^2)", (1 / 2, 1 / 6)),
    ],
)
def test_a_region_lies_in_its_support(model, query, areas):
    assert list(map(area, shapes(drawn(model, query), Shade))) == pytest.approx(areas, rel=0.002)


@pytest.mark.parametrize(("query", "cost"), [("bayes_error(C | X)", 1), ("bayes_risk(C | X)", 5)])
def test_a_rule_has_its_boundary_and_its_loss_shaded(query, cost):
    def losses(x):
        return 0.7 * stats.norm.pdf(x), cost * 0.3 * stats.norm.pdf(x, 2, 0.5)

    picture = drawn(CLASSES + LOSS, query)
    cut = optimize.brentq(lambda x: losses(x)[0] - losses(x)[1], 0, 2)
    boundary = next(line for line in shapes(picture, Stroke) if line.colour == INK)
    assert boundary.points[0][0] == pytest.approx(cut)
    lost = integrate.quad(lambda x: min(losses(x)), -8, 8, points=[cut])[0]
    assert sum(map(area, shapes(picture, Shade))) == pytest.approx(lost, rel=0.005)


def test_a_formula_is_a_curve_with_a_dot_at_each_mass():
    xs, ys = zip(*curve(drawn(WEDGE, "E(Y | X)")))
    assert ys == pytest.approx([x / 3 for x in xs])
    assert [dot.at for dot in shapes(drawn(MIXED, "E(Bus | Paid)"), Dot)] == [(0, 1), (5, 8.5)]
    counts = "variable N ~ poisson(3)\nvariable K ~ binomial(N, 1/2)\n"
    assert shapes(drawn(counts, "P(N = 0 | K)"), Dot)[0].at == pytest.approx((0, exp(-1.5)))


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "query", "cure"),
    [
        (UNIFORMS, "pdf(Y | X)", "give X a value"),
        (UNIFORMS + NORMAL, "P(X < Y, Z > 0)", "compare one quantity"),
        (UNIFORMS, "P(X < Y | X + Y = 1)", "P(X - Y > 0)"),
        (UNIFORMS, "P(floor(4 * X) < Y)", "write it with `<` and `>`"),
        ("param r\nvariable X ~ exponential(rate=r)\n", "pdf(X)", "where r = 1"),
        ("variable N ~ geometric(1e-9)\n", "P(N)", "add a condition"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_cure(cli, model, query, cure):
    Path("m.nb").write_text(model)
    result = cli("plot", "m.nb", query, "-o", "m.svg")
    assert result.exit_code == 1
    assert cure in result.stderr


def test_svg_needs_no_matplotlib_and_names_stay_text(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    Path("m.nb").write_text(f"variable {json.dumps(NAME)} ~ uniform[0, 1]\n")
    assert cli("plot", "m.nb", f"P({json.dumps(NAME)} > 1/4)", "-o", "m.svg").exit_code == 0
    texts = list(ElementTree.parse("m.svg").getroot().itertext())
    assert texts[0].endswith("= 3/4 = 0.75")
    assert "<b>&" in texts[0]


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_other_images_are_drawn(cli, ending, start):
    Path("m.nb").write_text(MIXED)
    assert cli("plot", "m.nb", "P(Paid > 3)", "-o", f"m.{ending}").exit_code == 0
    assert Path(f"m.{ending}").read_bytes().startswith(start)


def sheet(cli, ending, shows):
    model = CLASSES.replace("{a:", f"{{{json.dumps(NAME)}:").replace("C=a", f"C={json.dumps(NAME)}")
    Path("m.nb").write_text(f"{model}bayes_error(C | X)\nP(C=b)\n")
    result = cli("sheet", "m.nb", "--show", shows, "-o", f"{shows}.{ending}")
    assert result.exit_code == 0, result.stderr
    return Path(f"{shows}.{ending}").read_bytes()


@pytest.mark.long
@pytest.mark.parametrize(
    ("ending", "mark"), [("html", b'class="plot"'), ("tex", b"\\fill["), ("md", b"<img ")]
)
def test_only_a_sheet_with_working_has_the_picture(cli, ending, mark):
    assert mark in sheet(cli, ending, "working")
    assert mark not in sheet(cli, ending, "answers")


def test_the_image_in_markdown_is_svg(cli):
    content = sheet(cli, "md", "working").partition(b"base64,")[2].partition(b'"')[0]
    assert f"C={NAME}" in ElementTree.fromstring(b64decode(content)).itertext()


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_sheet_with_a_picture_compiles(cli):
    assert sheet(cli, "pdf", "working").startswith(b"%PDF")
