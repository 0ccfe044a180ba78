"""Text and normal features, beside a textbook, scikit-learn and SciPy."""

import random
from fractions import Fraction
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

import exactbayes

# Manning, Raghavan and Schütze, Introduction to Information Retrieval, tables 13.1 and 13.2.
CHINA = """
class C
smooth features by 1
data {
  C,     Text
  china, Chinese Beijing Chinese
  china, Chinese Chinese Shanghai
  china, Chinese Macao
  other, Tokyo Japan Chinese
}
"""
DOCUMENT = 'Text="Chinese Chinese Chinese Tokyo Japan"'


def normals(*curves):
    lines = [f"class C in 0..{len(curves) - 1}", "feature X as normal", "param x"]
    lines.append(f"N(C) = {dict(enumerate(weight for weight, _, _ in curves))}")
    lines += [
        f"P(X | C={i}) = normal(mean={m}, variance={v})" for i, (_, m, v) in enumerate(curves)
    ]
    return exactbayes.loads("\n".join(lines))


def test_the_textbooks_documents():
    multinomial = F(3, 4) * F(3, 7) ** 3 * F(1, 14) ** 2 / (F(1, 4) * F(2, 9) ** 5)
    bernoulli = F(3, 4) * F(4, 5) * F(1, 5) ** 2 * F(3, 5) ** 3 / (F(1, 4) * F(2, 3) ** 6)
    for family, odds in (("words", multinomial), ("word_set", bernoulli)):
        model = exactbayes.loads(f"{CHINA}feature Text as {family}")
        assert model.query(f"odds(C=china | {DOCUMENT})") == odds
        assert model.query(f"LR({DOCUMENT} | C=china vs C=other)") == odds / 3


def test_explain_gives_each_words_ratio():
    text = str(exactbayes.loads(f"{CHINA}feature Text as words").explain(f"P(C | {DOCUMENT})"))
    chinese, tokyo = (
        next(x for x in text.splitlines() if x.startswith(f'  "{w}"')) for w in ("chinese", "tokyo")
    )
    assert (" 27/14 " in chinese, " 9/28 " in tokyo) == (True, True)


@pytest.mark.parametrize(("option", "peer"), [("words", MultinomialNB), ("word_set", BernoulliNB)])
def test_text_agrees_with_scikit_learn(option, peer):
    pick, words = (
        random.Random(1).choice,
        ["In", "for", "é", "007", "1e9999", "a_b", *(f"w{i}" for i in range(60))],
    )
    texts = [", ".join(pick(words) for _ in range(1 + i % 9)) + "!" for i in range(120)]
    frame = pd.DataFrame({"Text": texts, "C": [pick("abc") for _ in texts]})
    counts = CountVectorizer(token_pattern=r"\w+").fit_transform(texts)
    expected = peer().fit(counts, frame["C"]).predict_proba(counts)
    model = exactbayes.learn(frame, "C", **{option: "Text"})
    assert np.abs(model.classify(frame, digits=12).iloc[:, -3:].to_numpy() - expected).max() < 1e-9
    assert float(model.probability({"C": "a"}, given={"Text": texts[8]})) == pytest.approx(
        expected[8, 0]
    )


def test_unsmoothed_word_sets_can_be_certain_either_way():
    model = exactbayes.loads(CHINA.replace("by 1", "by 0") + "feature Text as word_set")
    assert model.query('P(C=china | Text="chinese macao")') == 1
    assert model.query('P(C=china | Text="japan tokyo chinese")') == 0
    with pytest.raises(exactbayes.QueryError, match="probability 0"):
        model.query('P(C | Text="macao")')


def test_a_long_document():
    model = exactbayes.loads(f"{CHINA}feature Text as words")
    assert (
        model.query(f'odds(C=china | Text="{"chinese tokyo " * 5000}")')
        == 3 * (F(27, 14) * F(9, 28)) ** 5000
    )


def test_notes_on_unknown_words_and_unspaced_text(cli, root):
    done = cli(
        "query", root / "examples/spam.nb", 'P(Kind | Text="free 今すぐお電話でご連絡ください")'
    )
    assert "skipped 1 word" in done.stderr
    assert "split it with spaces first" in done.stderr


def test_measurements_agree_with_scikit_learn():
    rng, labels = np.random.default_rng(1), np.repeat(list("abc"), 30)
    frame = pd.DataFrame(
        (rng.normal(size=(90, 3)) + (labels == "a")[:, None]).round(2), columns=list("XYZ")
    )
    expected = GaussianNB(var_smoothing=0).fit(frame, labels).predict_proba(frame)
    data = frame.assign(C=labels).to_csv(index=False)
    model = exactbayes.loads(f"class C\nfeature * as normal(mle)\nassume naive\ndata {{\n{data}}}")
    assert np.abs(model.classify(frame, digits=12).iloc[:, -3:].to_numpy() - expected).max() < 1e-9
    assert float(model.probability({"C": "b"}, given=dict(frame.iloc[0]))) == pytest.approx(
        expected[0, 1]
    )


def test_the_variance_divides_by_n_minus_one_and_has_a_floor():
    frame = pd.DataFrame({"X": [1, 2, 6, 0.5, 1.5], "C": list("aaabb")})
    assert (
        "P(X | C=a) = normal(mean=3, variance=7)" in exactbayes.learn(frame, "C", normal="X").text
    )
    # The smallest step is 1/2.
    for flat in (frame[:-1], frame.replace(0.5, 1.5)):
        assert "variance=1/48)" in exactbayes.learn(flat, "C", normal="X").text


def test_closed_forms_ties_and_digits():
    model = normals((1, 0, 1), (1, 2, 1))
    expected = 1 / (1 + sympy.exp(-2))
    assert model.query("P(C=0 | X=0)") == expected
    assert str(expected.n(70))[:60] in model.report("P(C=0 | X=0)").render(digits=65)
    assert model.query("P(C=0 | X=0) + P(C=1 | X=0)") == 1
    assert model.query("decide(C | X=1)") == ["0", "1"]
    assert model.query("decide(C | X=1 + 1e-300)") == ["1"]
    assert model.query("decide(C | X=-1e15)") == ["0"]
    # Only exact arithmetic on square roots can see that 2/√(8·17²) is 1/√(2·17²).
    assert normals((2, 0, 8 * 17**2), (1, 0, 2 * 17**2)).query("decide(C | X=0)") == ["0", "1"]


curves = st.tuples(st.integers(1, 4), st.integers(-3, 3), st.sampled_from([1, 2, 4]))


@pytest.mark.long
@given(st.lists(curves, min_size=2, max_size=3, unique_by=lambda curve: curve[1:]))
def test_boundaries_and_the_bayes_error_agree_with_a_fine_grid(curves):
    model, grid = normals(*curves), np.linspace(-25, 25, 200_001) + 1e-5
    masses = np.array([w * stats.norm.pdf(grid, m, v**0.5) for w, m, v in curves]) / sum(
        c[0] for c in curves
    )
    error = (masses.sum(axis=0) - masses.max(axis=0)).sum() * (grid[1] - grid[0])
    assert float(model.query("bayes_error(C | X)")) == pytest.approx(error, abs=1e-6)
    found = model.query("solve decide(C | X=x) = 0 for x")
    if found.is_Union:
        parts = found.args
    elif found:
        parts = [found]
    else:
        parts = []
    inside = sum((grid > float(part.start)) & (grid < float(part.end)) for part in parts)
    assert np.array_equal(inside + np.zeros(len(grid)), masses.argmax(axis=0) == 0)
    assert (str(0) in model.query("decide(C | X=0.123)")) == (masses[:, 100_492].argmax() == 0)


def test_where_the_posteriors_are_equal():
    assert normals((1, 0, 1), (1, 2, 1)).query("solve P(C=0 | X=x) = 1/2 for x") == {1}
    [root] = normals((3, 0, 1), (1, 2, 1)).query("solve P(C=0 | X=x) = 1/2 for x")
    assert root == 1 + sympy.log(3) / 2
    assert (
        normals((1, 0, 1), (1, 2, 1))
        .query("bayes_error(C | X)")
        .equals((1 - sympy.erf(1 / sympy.sqrt(2))) / 2)
    )
    # With y = exp(2x), this is the quadratic y/e² + y²/e⁸ = 1.
    [root] = normals((1, 0, 1), (1, 2, 1), (1, 4, 1)).query("solve P(C=0 | X=x) = 1/2 for x")
    assert abs((sympy.exp(2 * root - 2) + sympy.exp(4 * root - 8)).evalf(30) - 1) < 1e-25


def test_a_normal_value_is_a_measurement_only_as_a_condition():
    model = normals((1, 0, 1), (1, 2, 1))
    assert model.query("P(X=1)") == 0
    assert model.query("P(C=0 | do(X=3))") == Fraction(1, 2)


@pytest.mark.parametrize("query", ["P(C | X=1 or C=0)", "P(C | X=1, X=2)"])
def test_a_measurement_stands_alone(query):
    with pytest.raises(exactbayes.Error, match=r"condition|twice|one state"):
        normals((1, 0, 1), (1, 2, 1)).query(query)
