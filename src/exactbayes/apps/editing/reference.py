"""How each statement and function is written. Each example is a whole model, and runs as typed."""

from exactbayes.model.core.functions import FUNCTIONS

_ILL = "class Ill in {yes, no}\nP(Ill=yes) = 1%\n"
_DIE = "variable Die ~ uniform(1..6)\n"
_SKY = """variable Sky[0..] in {rain, dry}
transitions Sky {
         rain   dry
  rain:  7/10  3/10
  dry:    1/5   4/5
}
"""
_RATE = "param rate\nvariable Hit[1..2] ~ bernoulli(rate)\n"

STATEMENTS = {
    "variable": """variable Coin in {heads, tails}
P(Coin) = {heads: 2/3, tails: 1/3}
variable Door in 1..3
P(Door) = uniform
variable D[1..5] ~ uniform(1..6)
P(sum(D) = 17)""",
    "class": _ILL + "decide(Ill)",
    "feature": _ILL
    + """feature Test, Retest in {pos, neg}
feature Level as normal
assume naive
P(Test=pos | Ill) = {yes: 0.9, no: 0.05}
P(Retest | Ill) = P(Test | Ill)
P(Level | Ill=yes) = normal(mean=140, sd=20)
P(Level | Ill=no) = normal(mean=100, sd=10)
P(Ill=yes | Test=pos, Level=125)""",
    "define": "variable Red, Blue ~ uniform(1..6)\ndefine Total = Red + Blue\nP(Total >= 10)",
    "param": """param n = 10
param p = 1/2 vary {1/4, 1/2}
variable Heads ~ binomial(n, p)
P(Heads=3)
param theta ~ beta(1, 1)
variable Toss[1..2] ~ bernoulli(theta)
P(Toss[2]=1 | Toss[1]=1)""",
    "draw": """draw First, Second from {red: 4, blue: 3}
draw 5 as Rank from {1..13: 4}
draw Day[1..3] from 1..7 with replacement
P(Second=red | First=red)""",
    "assume": """variable C, A, B, D in {y, n}
assume A, B independent given C
assume D depends on A
data {
  C, A, B, D
  y, y, n, y
  y, n, y, n
  n, n, n, y
}
P(C | D=y)""",
    "probabilities": """variable Rain, Wind, Late in {yes, no}
P(Rain, Wind) = uniform
probabilities {
                      Late=yes
  Rain=yes, Wind=yes: 0.6
  else:               0.1
}
P(Rain=yes | Late=yes)""",
    "counts": """class Ill in {yes, no}
feature Test in {pos, neg}
counts {
            Ill=yes  Ill=no
  Test=pos:       9      99
  Test=neg:       1     891
}
P(Ill=yes | Test=pos)""",
    "joint": """variable Party in {red, blue}
variable View in {yes, no}
joint {
              View=yes  View=no
  Party=red:      0.11     0.20
  Party=blue:     0.45     0.24
}
P(Party=red | View=no)""",
    "transitions": _SKY + "P(Sky[10]=rain | Sky[0]=dry)\n"
    "E(first(Sky[t]=rain for t in 1..) | Sky[0]=dry)",
    "long_run": _SKY + "long_run P(Sky[t])",
    "data": """class Kind
feature Text as words
smooth features by 1
data weight n {
  Kind, Text,         n
  spam, win a prize,  2
  ham,  lunch at one, 5
}
P(Kind | Text="a prize")""",
    "include": 'include "asia.bif"\nclass lung\ndecide(lung | xray=yes)',
    "smooth": "variable X in {a, b}\nN(X) = {a: 3, b: 0}\nsmooth X by 1\nP(X=b)",
    "event": "event A, B\nP(A) = 0.6\nP(B) = 0.7\nP(A or B) = 0.9\nP(A | B)",
    "bounds": "event A, B\nP(A) = 0.6\nP(B) = 0.7\nbounds P(A and B)",
    "for": """variable Day[0..3] in {rain, dry}
P(Day[0]=rain) = 1
P(Day[t]=rain | Day[t-1]) = {rain: 0.7, dry: 0.3} for t in 1..3
P(Day[t]=rain) for t in 0..3
P(count(Day[t]=rain for t in 1..3) >= 2)""",
    "where": "param n = 10\nvariable Heads ~ binomial(n, 1/2)\nP(Heads=3) where n = 8",
    "utility": """variable Oil in {yes, no}
P(Oil=yes) = 0.4
utility {
         Oil=yes  Oil=no
  drill:     100     -40
  sell:       10      10
}
MEU(Oil)""",
    "loss": _ILL + "loss {\n         Ill=yes  Ill=no\n  treat:       0       1\n"
    "  wait:       10       0\n}\ndecide(Ill)",
    "check": _DIE + "check P(Die > 4) = 1/3",
    "require": _DIE + "param k = 4 vary 1..6\nrequire P(Die > k) > 0\nP(Die > k)",
    "explain": _DIE + "explain P(Die=6 | Die > 3)",
    "formula": _RATE + "formula P(any(Hit[i]=1 for i in 1..2))",
    "solve": _RATE + "solve P(Hit[1]=1, Hit[2]=1) > 1/4 for rate\n"
    "param n = 4\nvariable Sixes ~ binomial(n, 1/6)\nsolve P(Sixes >= 1) > 1/2 for n in 1..100",
    "##": _DIE
    + """param k = 4
## # A sheet's title
## How likely is a throw above {k}, `P(Die > {k})`?
P(Die > k)""",
}


# What one line cannot say of a function.
_EXAMPLES = {
    "uniform": "uniform[0, 60]: a distribution: any real number between the ends",
    "normal": "variable (H, W) ~ normal(mean=(68, 150), sd=(3, 25), corr=0.6)",
    "density": """param c, k
variable X ~ density(c * (1 - X^2), -1 < X < 1)
variable (U, V) ~ density(k * (U - V), 0 < V < U < 1)
c""",
}


def usage(name: str) -> str:
    if name in STATEMENTS:
        return STATEMENTS[name]
    summary = f"{name}{FUNCTIONS[name].example}: {FUNCTIONS[name].help}"
    return f"{summary}\n{_EXAMPLES[name]}" if name in _EXAMPLES else summary
