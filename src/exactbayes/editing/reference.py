"""How each statement and function is written."""

from exactbayes.core.functions import FUNCTIONS

STATEMENTS = {
    "variable": "variable Coin in {heads, tails}\nvariable D[1..5] ~ uniform(1..6)",
    "class": "class Ill in {yes, no}",
    "feature": "feature Test in {pos, neg}\nfeature Level as normal",
    "define": "define Total = Die + Die2",
    "param": "param n = 10\nparam theta ~ beta(1, 1)",
    "draw": "draw First, Second from {red: 4, blue: 3}\ndraw 5 as Rank from {1..13: 4}\n"
    "draw Day[1..23] from 1..365 with replacement",
    "assume": "assume naive\nassume A, B independent given C\nassume A depends on B",
    "counts": "counts {\n  Ill=yes Ill=no\n  Test=pos: 9 99\n  Test=neg: 1 891\n}",
    "smooth": "smooth features by 1",
    "event": "event A, B\nP(A) = 0.6\nP(B) = 0.7\nP(A and B)",
    "for": "P(Day[t]=rain | Day[t-1]) = {rain: 0.7, dry: 0.3} for t in 1..3\n"
    "P(Day[t]=rain) for t in 0..3\nP(count(D[i]=6 for i in 1..5) >= 2)",
    "where": "P(Heads=3) where n = 8",
    "utility": "utility {\n  Oil=yes Oil=no\n  drill: 100 -40\n  sell: 10 10\n}",
    "loss": "loss {\n  Ill=yes Ill=no\n  treat: 0 1\n  wait: 10 0\n}",
    "check": "check P(Ill=yes | Test=pos) = 2/13",
    "explain": "explain P(Ill=yes | Test=pos)",
    "formula": "formula P(Ill=yes | Test=pos)",
    "solve": "solve P(Ill=yes | Test=pos) > 1/2 for rate",
}


def usage(name: str) -> str:
    return STATEMENTS.get(name) or f"{name}{FUNCTIONS[name].example}: {FUNCTIONS[name].help}"
