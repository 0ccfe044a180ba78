import pytest

import exactbayes

MODEL = exactbayes.loads("""
variable Ill in {yes, no}
variable Test in {pos, neg}
P(Ill=yes) = 1%
P(Test=pos | Ill) = {yes: 90%, no: 5%}
variable A, B ~ uniform(1..6)
draw First, Second from {heart: 13, other: 39}
draw 5 as Hand from {ace: 4, other: 48}
variable Good ~ hypergeometric(good=4, bad=6, draws=2)
variable Smoothed in {x, y}
N(Smoothed) = {x: 1, y: 6}
smooth Smoothed by 1
event R, S
P(R) = 0.5
P(S) = 0.4
P(R and S) = 0.1
""")


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        ("P(Ill=yes | Test=pos) = 90%", "swapped"),
        ("9/10 = P(Ill=yes | Test=pos)", "swapped"),
        ("P(Ill=yes | Test=pos) = 0.009", "still to be divided"),
        ("P(Ill=yes | Test=pos) = 18/19", "prior ignored"),
        ("P(Ill=yes | Test=pos) = 0.947", "prior ignored"),
        ("P(Ill=yes | Test=pos) = 84.6%", "complement"),
        ("P(Ill=yes | Test=pos) = 0.01", "independent of the condition"),
        ("P(Ill=yes | Test=pos) = 0.154", "the answer rounded"),
        ("P(Ill=yes, Test=pos) = 0.01 * 0.0585", "were independent"),
        ("P(A=6 or B=6) = 1/3", "overlap twice"),
        ("P(count(A=6, B=6) >= 1) = 0.333", "overlap twice"),
        ("P(R or S) = 0.9", "overlap twice"),
        ("P(R or S) = 0.7", "were independent"),
        ("P(First=heart, Second=heart) = 1/16", "with replacement"),
        ("P(Hand[ace]=0) = (12/13)^5", "with replacement"),
        ("Var(Good) = 2 * 0.4 * 0.6", "with replacement"),
        ("P(Smoothed=x) = 1/7", "smoothing left out"),
    ],
)
def test_a_slip_is_named(claim, advice):
    assert advice in " ".join(str(MODEL.report(f"check {claim}")).split())


@pytest.mark.parametrize(
    "claim",
    [
        "P(Ill=yes | Test=pos) = 0.948",
        "P(Ill=yes | Test=pos) = 0",
        "P(Ill=yes | Test=pos) = 947/1000",
        "P(Ill=yes | Test=pos) > 0.9",
        "P(Ill | Test=pos) = 0.9",
        "P(A=1) = P(A=1, B=1)",
    ],
)
def test_nothing_is_said_where_none_fits(claim):
    report = MODEL.report(f"check {claim}")
    assert report.value is False
    assert "That is" not in str(report)


DENSITIES = exactbayes.loads("""
variable Life ~ exponential(rate=2)
variable Height ~ normal(mean=10, variance=4)
variable Part ~ uniform[0, Life]
""")


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        ("P(Life > 1) = 0.607", "a rate taken for a mean"),
        ("E(Life) = 2", "a rate taken for a mean"),
        ("P(Height > 12) = 0.309", "variance taken for its standard deviation"),
        ("P(Life = 1) = 2 * exp(-2)", "That is the density there"),
        ("P(Life > 1) = 0.865", "complement"),
        ("P(Life > 1 | Part = 1/2) = 0.123", None),
    ],
)
def test_slips_with_densities(claim, advice):
    text = " ".join(str(DENSITIES.report(f"check {claim}")).split())
    assert advice in text if advice else "That is" not in text
