"""The working of LR, on evidence that falls into independent parts."""

import pytest
from workings import checked_equations

import exactbayes

PATERNITY = """class Father ~ {yes: 1/2, no: 1/2}
variable Mother[1..20], Man[1..20], Stranger[1..20] ~ {1: 1/10, 2: 3/10, 3: 6/10}
define Paternal[i] = if(Father=yes, Man[i], Stranger[i]) for i in 1..20
define Child[i] = Mother[i] + Paternal[i] for i in 1..20
"""
MODEL = """variable H, K, U ~ bernoulli(1/3)
variable A ~ bernoulli((1 + H + U) / 5)
variable B ~ bernoulli((1 + K + 2 * U) / 5)
variable C ~ bernoulli((1 + H + K) / 4)
variable D ~ bernoulli(H / 2)
variable F ~ bernoulli((1 + A + C) / 4)
"""


def ratios(text):
    return text.partition("own ratio")[2].partition("Likelihood ratio")[0].count("  LR(")


@pytest.mark.long
def test_twenty_loci_give_twenty_ratios():
    seen = ", ".join(f"Mother[{i}]=3, Man[{i}]=2, Child[{i}]=5" for i in range(1, 21))
    text = str(exactbayes.loads(PATERNITY).explain(f"LR({seen} | Father=yes vs Father=no)"))
    assert ratios(text) == 20
    # Each paternity index is 1 over the frequency of the allele that the father gave.
    assert " × ".join(["10/3"] * 20) in text


@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ("A=1, C=1, B=0 | H=1, K=1 vs H=0, K=0", 2),
        ("A=1, C=1, B=0 | H=1, K=1, U=0 vs H=0, K=0, U=1", 3),
        ("A=1, C=1, B=0 | H=1, K=1, do(U=0) vs H=0, K=0, do(U=1)", 3),
        ("A + B = 1, C=1 | do(H=1), K=0 vs do(H=0), K=0", 2),
        ("A=1, B=1, D=1 | H=1 vs H=0", 2),
        ("A=1, B=1, D=1 | H=0 vs H=1", 2),
        ("A=1, C=1, D=0 | H=1, F=1 vs H=0, F=1", 2),
        ("A=1, C=1, B=0 | H=1, K=1 vs H=0", 0),
        ("A=1, C=1 | H=1, U + K = 1 vs H=0, U + K = 1", 0),
    ],
)
def test_parts_are_independent_under_both_hypotheses(query, parts):
    model = exactbayes.loads(MODEL)
    text = str(model.explain(f"LR({query})"))
    assert ("so ratios multiply" in text) == bool(parts)
    assert not parts or ratios(text) == parts
    assert checked_equations(model, f"LR({query})")
