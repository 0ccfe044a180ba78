"""Exercises on Markov chains from first courses, with the books' answers, and a student's slips."""

import json
import math
from fractions import Fraction

import numpy
import pytest
from scipy import stats

import exactbayes
from exactbayes.base.errors import Error

ONE_WAY = "transitions X {\n 0 1\n 0: 1/2 1/2\n 1: 0 1\n}\n"
MODELS = {
    # Grinstead and Snell, chapter 11.
    "oz": """
variable Sky[0..] in {rain, nice, snow}
transitions Sky {
         rain  nice  snow
  rain:   1/2   1/4   1/4
  nice:   1/2     0   1/2
  snow:   1/4   1/4   1/2
}
define Wait = first(Sky[t]=snow for t in 1..)
define Twice = 2 * Wait
define Ever = any(Sky[t]=snow for t in 1..)
define Visits = count(Sky[t]=snow for t in 1..)
""",
    "ruin": """
param p = 1/2
param n = 5
param s = 2
variable Win[1..] ~ bernoulli(p)
define Purse[0] = s
define Purse[t] = if(Purse[t-1] in {0, n}, Purse[t-1], Purse[t-1] + 2 * Win[t] - 1) for t in 1..
define Over = first(Purse[t] in {0, n} for t in 0..)
define Won = any(Purse[t]=n for t in 0..)
define Rich = first(Purse[t]=n for t in 0..)
""",
    "ehrenfest": """
variable Ball[1..] ~ uniform(1..4)
define X[0] = 0
define X[t] = X[t-1] + if(Ball[t] <= X[t-1], -1, 1) for t in 1..
""",
    "die": """
variable Die[1..] ~ uniform(1..6)
define Seen[0] = 0
define Seen[t] = Seen[t-1] + (Die[t] > Seen[t-1]) for t in 1..
define Six = first(Die[t]=6 for t in 1..)
""",
    "penney": """
variable Coin[1..] in {H, T}
P(Coin[t]) = uniform for t in 1..
define HHH = first(Coin[t-2]=H and Coin[t-1]=H and Coin[t]=H for t in 3..)
define THH = first(Coin[t-2]=T and Coin[t-1]=H and Coin[t]=H for t in 3..)
define H = any(Coin[t]=H for t in 1..)
""",
    # Squares 0 to 4, moves of 1 or 2, a ladder from 1 to 2, and a snake from 3 to 0.
    "snakes": """
variable Move[1..] ~ uniform(1..2)
define Square[0] = 0
define Landing[t] = min(4, Square[t-1] + Move[t]) for t in 1..
define Square[t] = if(Landing[t]=1, 2, if(Landing[t]=3, 0, Landing[t])) for t in 1..
""",
    "pagerank": """
param d = 1/2
variable Page[0..] in {a, b, c}
transitions Page {
      a              b                c
  a:  ((1-d)/3)      (d/2 + (1-d)/3)  (d/2 + (1-d)/3)
  b:  ((1-d)/3)      ((1-d)/3)        (d + (1-d)/3)
  c:  (d + (1-d)/3)  ((1-d)/3)        ((1-d)/3)
}
""",
    "wright": "define X[0] = 1\nvariable X[t] ~ binomial(4, X[t-1]/4) for t in 1..\n",
    "queue": """
variable Arrives[1..] ~ bernoulli(1/3)
define Q[0] = 0
define Q[t] = max(0, min(3, Q[t-1] + 2 * Arrives[t] - 1)) for t in 1..
""",
    "poisson": """
variable A[1..] ~ poisson(1)
define Q[0] = 0
define Q[t] = min(2, max(Q[t-1] - 1, 0) + A[t]) for t in 1..
""",
    "threshold": """
variable Z[1..] ~ normal(mean=0, sd=1)
variable U[1..] ~ uniform[0, 1]
define Up[t] = Z[t] > 0 for t in 1..
define Run[0] = 0
define Run[t] = if(U[t] < 1/3, min(Run[t-1] + 1, 2), 0) for t in 1..
""",
    "deuce": """
param p = 3/5
variable Point[1..] ~ bernoulli(p)
define Lead[0] = 0
define Lead[t] = if(abs(Lead[t-1]) = 2, Lead[t-1], Lead[t-1] + 2 * Point[t] - 1) for t in 1..
""",
    # A walk on a graph returns in (sum of degrees) / degree steps: 336 / 2 from a corner.
    "knight": """
variable Jump[1..] ~ uniform(0..7)
define Long[t] = if(mod(Jump[t], 2) = 0, 2, -2) for t in 1..
define Short[t] = if(mod(Jump[t], 4) < 2, 1, -1) for t in 1..
define Row[0] = 1
define File[0] = 1
define ToRow[t] = Row[t-1] + if(Jump[t] < 4, Long[t], Short[t]) for t in 1..
define ToFile[t] = File[t-1] + if(Jump[t] < 4, Short[t], Long[t]) for t in 1..
define Moves[t] = 1 <= ToRow[t] <= 8 and 1 <= ToFile[t] <= 8 for t in 1..
define Row[t] = if(Moves[t], ToRow[t], Row[t-1]) for t in 1..
define File[t] = if(Moves[t], ToFile[t], File[t-1]) for t in 1..
""",
    # Russell and Norvig, chapter 14.
    "umbrella": """
variable Rain[0..], Umbrella[1..] in {yes, no}
P(Rain[0]=yes) = 1/2
transitions Rain {
        yes  no
  yes:  0.7  0.3
  no:   0.3  0.7
}
P(Umbrella[t]=yes | Rain[t]=yes) = 0.9 for t in 1..
P(Umbrella[t]=yes | Rain[t]=no) = 0.2 for t in 1..
""",
    "coupled": """
variable A[0..], B[0..] in {0, 1}
P(A[0]=1) = 1
P(B[0]=1) = 0
P(A[t]=1 | B[t-1]=k) = 1/2 + k/4 for t in 1.. for k in 0..1
P(B[t]=1 | A[t-1]=k) = 2/3 - k/3 for t in 1.. for k in 0..1
""",
    "pair": "variable X[1..2, 0..] in {0, 1}\nP(X[i, 0]=0) = 1 for i in 1..2\n" + ONE_WAY,
    "records": "variable X[1..] in {0, 1}\nP(X[t]=1) = 1/t for t in 1..\n",
    "reset": """
variable X[0..] in {0, 1}
P(X[0]=0) = 1
P(X[t]=1 | X[t-1]=k) = (1 + k) / 2 for k in 0..1 for t in 1.. if t != 5
P(X[5]=0) = 1
""",
    "seven": "variable X[7..] in {0, 1}\nP(X[7]=0) = 1\n" + ONE_WAY,
    "negative": "variable X[-2..] in {0, 1}\nP(X[-2]=0) = 1\n" + ONE_WAY.replace("1:", "else:"),
    "finite": "variable X[1..4] in {0, 1}\nP(X[1]=0) = 1\n" + ONE_WAY,
    "five tosses": """
variable W[1..5] ~ bernoulli(1/2)
define X[0] = 0
define X[t] = max(X[t-1], W[t]) for t in 1..
""",
    "slow steps": """
variable W[0..] ~ bernoulli(1/2)
define X[t] = W[floor(t/4)] for t in 0..
define Y[t] = sum(s * W[s] for s in t-1..t) for t in 1..
""",
    "switch": """
param a = 1/2
param b = 1/2
variable X[0..] in {u, v}
P(X[0]=u) = 1
transitions X {
      u        v
  u:  (1 - a)  a
  v:  b        (1 - b)
}
""",
    "old names": """
param first = 1/2
param classes = 3
param long_run = 1/3
param transitions = 2
variable X in 1..if(classes > 2, 3, 4)
P(X) = {1: first, 2: long_run, 3: 1 - first - long_run}
variable Y in {a, b}
P(Y=a) = 1/4
""",
    "old variables": """
variable first, transitions, classes in {a, b}
variable Y in {long_run, short}
P(first=a) = 1/2
P(transitions=a | first) = 1/3
P(classes=a) = 1/5
P(Y) = uniform
""",
}


def ask(model, query):
    return exactbayes.loads(MODELS[model]).query(query)


@pytest.mark.parametrize(
    ("model", "query", "expected"),
    [
        ("oz", "P(Sky[2]=rain | Sky[0]=rain)", "7/16"),
        ("oz", "long_run P(Sky[t]=nice)", "1/5"),
        ("oz", "long_run P(Sky[t-1]=rain | Sky[t]=nice)", "1/2"),
        ("oz", "long_run E(count(Sky[s]=rain for s in t..t+2))", "6/5"),
        ("oz", "E(Twice | Sky[0]=rain)", "20/3"),
        ("oz", "P(Wait = 3 | Sky[0]=rain)", "5/32"),
        ("oz", "P(Ever | Sky[0]=rain) - P(Ever != true | Sky[0]=rain)", "1"),
        ("oz", "E(Wait | do(Sky[2]=nice), Sky[0]=rain)", "15/4"),
        ("oz", "median(Wait | Sky[0]=rain)", "2"),
        ("oz", "median(-Wait | Sky[0]=rain)", "-3"),
        ("oz", "median(Visits | Sky[0]=rain)", "oo"),
        ("oz", "quantile(Wait, 1 | Sky[0]=rain)", "oo"),
        ("oz", "quantile(Wait, 1 | Wait < 40, Sky[0]=rain)", "39"),
        ("oz", "P(first(Sky[t]=snow for t in 1..2) = oo | Sky[0]=rain)", "1/2"),
        ("ruin", "P(Won)", "2/5"),
        ("ruin", "P(Won) where n = 10", "1/5"),
        ("ruin", "P(Won) where p = 1/3", "3/31"),
        ("ruin", "P(Won) where p = 0", "0"),
        ("ruin", "E(Over)", "6"),
        ("ruin", "E(Over) where p = 1", "3"),
        ("ruin", "E(Over | Won)", "7"),
        ("ruin", "E(Rich)", "oo"),
        ("ruin", "E(Rich | Rich < oo)", "7"),
        ("ruin", "P(Rich = oo)", "3/5"),
        ("ruin", "median(Rich)", "oo"),
        # The level is exactly the probability of a finite value: unbounded, and then bounded.
        ("ruin", "median(Rich) where n = 4", "oo"),
        ("ruin", "median(Rich) where n = 2, s = 1", "1"),
        ("ruin", "long_run P(Purse[t]=5 | Over = 3)", "1"),
        ("ruin", "long_run P(Purse[t]=5 | Over <= 3)", "1/3"),
        ("ruin", "E(sum(0.5^(t-1) * Win[t] for t in 1..))", "1"),
        ("ehrenfest", "long_run P(X[t]=2)", "3/8"),
        ("ehrenfest", "E(first(X[t]=0 for t in 1..))", "16"),
        ("ehrenfest", "E(first(X[t]=4 for t in 1..))", "64/3"),
        ("die", "E(first(Seen[t]=6 for t in 0..))", "14.7"),
        ("die", "Var(first(Seen[t]=6 for t in 0..))", "38.99"),
        ("die", "E(max(first(Die[t]=k for t in 1..) for k in 1..3))", "11"),
        ("die", "E(Six | Six < first(mod(Die[t], 2)=1 for t in 1..))", "3/2"),
        ("die", "E(first(all(Die[s]=6 for s in t-2..t) for t in 3..))", "258"),
        ("die", "quantile(Six, 0.9)", str(int(stats.geom(1 / 6).ppf(0.9)))),
        ("die", "P(Die[10^9]=6)", "1/6"),
        ("die", "long_run P(Die[t]=1 | Six = 2)", "1/6"),
        ("penney", "P(THH < HHH)", "7/8"),
        ("penney", "E(HHH)", "14"),
        ("penney", "P(Coin[1]=H | H)", "1/2"),
        ("snakes", "E(first(Square[t]=4 for t in 0..))", "4"),
        ("pagerank", "long_run P(Page[t]=c)", "15/39"),
        ("wright", "P(any(X[t]=4 for t in 0..))", "1/4"),
        ("wright", "E(X[20])", "1"),
        ("queue", "long_run P(Q[t]=3)", "1/15"),
        ("threshold", "E(first(Up[t] and Up[t-1] for t in 2..))", "6"),
        ("threshold", "E(first(Run[t]=2 for t in 1..))", "12"),
        ("threshold", "long_run P(Run[t]=1)", "2/9"),
        ("deuce", "P(any(Lead[t]=2 for t in 0..))", "9/13"),
        ("deuce", "E(first(abs(Lead[t])=2 for t in 0..))", "50/13"),
        ("knight", "1 / long_run P(Row[t]=1 and File[t]=1 | Moves[t]=true)", "168"),
        ("umbrella", "P(Rain[2]=yes | Umbrella[1]=yes, Umbrella[2]=yes)", "621/703"),
        ("umbrella", "long_run P(Rain[t]=yes | Umbrella[t]=yes)", "9/11"),
        ("coupled", "long_run P(A[t]=1)", "8/13"),
        ("pair", "E(first(sum(X[1..2, t]) = 2 for t in 0..))", "8/3"),
        ("records", "P(X[300]=1)", "1/300"),
        ("reset", "P(X[7]=1)", "3/4"),
        ("reset", "E(count(X[t]=0 for t in 0..))", "63/16"),
        ("seven", "E(first(X[t]=1 for t in 7..))", "9"),
        ("negative", "P(X[0]=0)", "1/4"),
        ("negative", "E(first(X[t]=1 for t in -2..))", "0"),
        ("finite", "P(X[4]=0)", "1/8"),
        ("five tosses", "P(X[3]=1)", "7/8"),
        ("slow steps", "P(X[9] = X[13])", "1/2"),
        ("slow steps", "E(Y[10])", "19/2"),
        ("switch", "long_run P(X[t]=u) where a = 0, b = 0", "1"),
        ("switch", "derivative(long_run P(X[t]=u), a) where a = 0", "-2"),
        ("switch", "derivative(P(X[9]=u), a) where a = 0, b = 0", "-9"),
        ("old names", "P(X=1) + long_run * transitions + classes", "25/6"),
        ("old names", "transitions * long_run", "2/3"),
        ("old variables", "P(first=a, transitions=a, classes=a)", "1/30"),
        ("old variables", "P(Y=long_run or (classes=a))", "3/5"),
    ],
)
def test_an_exercise(model, query, expected):
    assert ask(model, query) == (math.inf if expected == "oo" else Fraction(expected))


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        ("oz", "0.4 < P(Sky[10000]=rain | Sky[0]=rain)"),
        ("oz", "separated(Sky[1], Sky[9] | Sky[5])"),
        ("oz", "not separated(Sky[1], Sky[9])"),
        ("oz", "decide(Sky[5] | Sky[0]=rain) = rain"),
        ("oz", "entropy(Sky[5] | Sky[4]=nice, Sky[0]=rain) = 1"),
    ],
)
def test_a_query_about_given_steps(model, claim):
    assert ask(model, claim) is True


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("long_run P(X[t]=u) = 1 for a where b = 0", "{0}"),
        ("long_run P(X[t]=u) = 0 for a where b = 0", "Interval.Lopen(0, 1)"),
        ("E(first(X[t]=v for t in 0..)) > 4 for a", "Interval.Ropen(0, 1/4)"),
    ],
)
def test_solve_uses_the_true_value_where_a_step_is_never_taken(query, expected):
    assert str(ask("switch", f"solve {query}")) == expected


def test_a_query_may_loop_on_the_index_of_a_definition():
    assert dict(ask("die", "P(Six = t) for t in 1..2")) == {
        "1": Fraction(1, 6),
        "2": Fraction(5, 36),
    }


def test_a_wait_with_few_values_has_a_distribution():
    assert dict(ask("die", "P(Six | Six <= 2)")) == {"1": Fraction(6, 11), "2": Fraction(5, 11)}
    assert dict(ask("ruin", "P(Rich) where n = 2, s = 1")) == {"1": 0.5, "oo": 0.5}
    steps = ask("die", "cdf(first(Die[t]=6 for t in 1..2))")
    assert [steps.subs("x", x) for x in (0, 1, 50)] == [0, Fraction(1, 6), Fraction(11, 36)]


def test_a_queue_with_poisson_arrivals():
    none, one = stats.poisson(1).pmf([0, 1])
    short = [none, one, 1 - none - one]
    matrix = numpy.array([short, short, [0, none, 1 - none]])
    for query, steps in (("P(Q[12]=2)", 12), ("long_run P(Q[t]=2)", 500)):
        expected = numpy.linalg.matrix_power(matrix, steps)[0, 2]
        assert float(ask("poisson", query)) == pytest.approx(expected, abs=1e-12)


def test_the_wait_for_a_normal_tail():
    found = ask("threshold", "E(first(Z[t] > 1 for t in 1..))")
    assert float(found) == pytest.approx(1 / stats.norm.sf(1))


MIXED = """
variable X[0..] in {a, b, c, d, e}
transitions X {
     a  b  c  d  e
  a: 0  1  0  0  0
  b: 0  0  1  0  0
  c: 1  0  0  0  0
  d: 1/2  0  0  0  1/2
  e: 0  0  0  0  1
}
classes(X)
"""


def test_classes_in_json_cover_every_declared_state(cli, tmp_path):
    (tmp_path / "m.nb").write_text(MIXED + "P(X[0]=e) = 1\n")
    rows = json.loads(cli("run", "m.nb", "--format", "json").stdout)["rows"]
    assert {(r["at"]["class"], r["at"]["property"]): r["value"] for r in rows} == {
        ("a, b, c", "closed"): True,
        ("a, b, c", "period"): "3",
        ("d", "closed"): False,
        ("d", "period"): None,
        ("e", "closed"): True,
        ("e", "period"): "1",
    }


@pytest.mark.parametrize("format", ["text", "latex", "markdown", "html"])
def test_classes_are_shown_one_to_a_row(cli, tmp_path, format):
    (tmp_path / "m.nb").write_text(MIXED)
    shown = cli("run", "m.nb", "--format", format).stdout
    assert shown.count("a, b, c") == shown.count("period") == 1


def test_classes_of_a_definition_and_of_a_parameter_at_0():
    assert ask("ehrenfest", "classes(X)")["0, 1, 2, 3, 4", "period"] == 2
    assert ask("switch", "classes(X) where b = 0")["u", "closed"] is False


def refusal(text, query="1"):
    with pytest.raises(Error) as caught:
        exactbayes.loads(text).query(query)
    shown = " ".join(f"{error.message} {error.hints}" for error in caught.value.errors)
    assert "the later" not in shown
    assert "0000000000" not in shown
    return shown


@pytest.mark.parametrize(
    ("model", "query", "said"),
    [
        ("oz", "factorization()", "Sky has no last member"),
        ("oz", "parameters()", "Sky has no last member"),
        ("oz", "map(* | Sky[0]=rain)", "Sky has no last member"),
        ("oz", "information(Sky[1], * | Sky[0]=rain)", "Sky has no last member"),
        ("oz", "bounds long_run P(Sky[t]=rain)", "only about given steps"),
        ("oz", "bounds P(Ever | Sky[0]=rain)", "only about given steps"),
        ("oz", "long_run separated(Sky[t], Sky[t+2])", "only about given steps"),
        ("oz", "long_run P(Sky[t+1] | do(Sky[t]=nice))", "`do` needs a given step"),
        ("oz", "long_run P(Sky[2*t]=rain)", "uses the value of t"),
        ("oz", "long_run E(first(Sky[s]=rain for s in t..))", "uses the value of t"),
        ("oz", "long_run P(Sky[3])", "one free index"),
        ("oz", "long_run P(Skye[t]=rain)", "did you mean Sky?"),
        ("oz", "stationary(Sky)", "long_run"),
        ("oz", "Wait", "ask for E(Wait)"),
        ("oz", "E(Wiat)", "did you mean Wait?"),
        ("oz", "P(Ever=yes | Sky[0]=rain)", "there is no variable yes"),
        ("oz", "P(Wait | Sky[0]=rain)", "P(Wait = k) for k in"),
        ("oz", "cdf(Wait | Sky[0]=rain)", "P(Wait <= 10)"),
        ("oz", "P(Sky[Wait]=rain)", "Wait is random"),
        ("oz", "P(Sky[-1]=rain)", "starts at Sky[0]"),
        ("oz", "P(Sky=rain)", "name a step"),
        ("oz", "P(Sky[oo]=rain)", "long_run P(Sky[t])"),
        ("oz", "P(Sky[10^50]=rain)", "too far"),
        ("oz", "P(any(Sky[t]=snow and t > 3 for t in 1..))", "uses the value of t"),
        ("oz", "classes(Skye)", "did you mean Sky?"),
        ("oz", "classes(Sky[t])", "with no index"),
        ("ruin", "Var(Rich)", "the mean of Rich is infinite"),
        ("ruin", "median(sum(0.5^t * Win[t] for t in 1..))", "no formula is known"),
        ("ruin", "P(any(Win[t]=1 for t in 0..))", "starts at Win[1]"),
        ("switch", "derivative(long_run P(X[t]=u), a) where a = 0, b = 0", "has a jump"),
        ("coupled", "classes(A)", "A[t] depends on B[t-1]"),
        ("pair", "long_run P(X[3, t]=1)", "there is no variable X[3, t]"),
        ("poisson", "E(sum(0.5^t * A[t] for t in 1..))", "A has endless values"),
        ("threshold", "long_run P(Z[t] > 0)", "carry Z[t] from step to step"),
        ("records", "long_run P(X[t]=1)", "changes from step to step"),
        ("records", "P(X[10^9]=1)", "steps to be listed"),
        ("finite", "classes(X)", "endless family"),
        ("finite", "long_run P(X[t]=1)", "endless family"),
        ("five tosses", "P(X[7]=1)", "there is no variable W[6]"),
        ("five tosses", "P(any(W[t]=1 for t in 1..))", "W has a last member"),
        ("slow steps", "long_run E(Y[t])", "changes from step to step"),
    ],
)
def test_a_slip_in_a_query(model, query, said):
    assert said in refusal(MODELS[model], query)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ONE_WAY.replace(" 0 1\n 0:", " 0:"), "its first line lists the states"),
        (ONE_WAY.replace("X", "X[t]"), "write `transitions X {`"),
        (ONE_WAY.replace("1/2 1/2", "1/2 1/3"), "5/6, not 1"),
        ("P(X[t]=1 | X[t-1]) = 1/2 for t in 0..", "starts at X[0]"),
        (ONE_WAY + "define W = first(X[t]=1 for t in 1..)\n" * 2, "W is declared twice"),
        (ONE_WAY + "param W = 1\ndefine W = first(X[t]=1 for t in 1..)", "W is declared twice"),
        (ONE_WAY + "define W = first(Y[t]=1 for t in 1..)", "there is no family Y"),
    ],
)
def test_a_slip_in_a_model(text, said):
    assert said in refusal("variable X[0..] in {0, 1}\n" + text)


def test_all_posteriors_are_refused(cli, tmp_path):
    (tmp_path / "m.nb").write_text(MODELS["umbrella"])
    done = cli("query", "m.nb", "--all")
    assert (done.exit_code, done.stdout) == (1, "")
    assert "Rain has no last member" in done.stderr


COUNTDOWN = """
variable W[1..] ~ bernoulli(1/2)
variable V[1..] ~ uniform(-1..2)
define X[0] = 5
define X[t] = if(X[t-1] > 1, X[t-1] - 1, W[t]) for t in 1..
define Turn[0] = 0
define Turn[t] = if(Turn[t-1] = 2, 0, Turn[t-1] + 1) for t in 1..
define Alive[0] = 1
define Alive[t] = Alive[t-1] * W[t] for t in 1..
"""


@pytest.mark.parametrize(
    ("member", "expected"),
    [("X[2]", {"3": 1}), ("X[50]", {"0": 0.5, "1": 0.5}), ("Turn[10^12]", {"1": 1})],
)
def test_a_far_step_lists_only_its_own_values(member, expected):
    assert dict(exactbayes.loads(COUNTDOWN).query(f"P({member})")) == expected


@pytest.mark.parametrize(
    "query",
    [
        # The variance is at least Var(V) times the sum of (9/8)^t.
        "Var(sum(1.5^t * Alive[t] * V[t] for t in 1..))",
        "E(sum(1.5^t * Alive[t] * V[t] for t in 1..)^2)",
        "E((sum(2^t * Alive[t] for t in 1..) - 5)^2)",
        "E((sum(W[t] for t in 1..) - 5)^2)",
    ],
)
def test_the_square_of_a_growing_total_has_an_infinite_mean(query):
    assert exactbayes.loads(COUNTDOWN).query(query) == math.inf


def test_growing_terms_that_cancel_leave_a_finite_square():
    # The sum telescopes to 1.5 * Alive[1].
    total = "sum(1.5^t * (Alive[t] - 1.5 * Alive[t+1]) for t in 1..)"
    assert exactbayes.loads(COUNTDOWN).query(f"E({total}^2)") == Fraction(9, 8)


@pytest.mark.parametrize("event", ["X[1]=5", "X[50]=5", "X[50] in {4, 5}", "X[50] in 3..5"])
def test_a_value_that_a_step_never_takes_has_no_chance(event):
    assert exactbayes.loads(COUNTDOWN).query(f"P({event})") == 0


@pytest.mark.parametrize("discount", ["3^(-t)", "3^-t"])
def test_a_discount_may_have_a_negative_power(discount):
    assert exactbayes.loads(COUNTDOWN).query(f"E(sum({discount} * W[t] for t in 1..))") == 0.25


def test_a_rule_cannot_run_ahead_of_its_step():
    assert "cannot use a later one" in refusal(COUNTDOWN + "define Y[t] = W[2*t] for t in 1..")


def test_an_unreadable_declaration_is_the_only_error():
    assert "no family" not in refusal("variable X[0..] inn {0, 1}\n" + ONE_WAY)


@pytest.mark.long
def test_the_mean_of_a_wait_is_plotted(cli, tmp_path):
    (tmp_path / "m.nb").write_text(MODELS["die"])
    assert cli("plot", "m.nb", "E(Six)", "-o", "m.svg").exit_code == 0
    assert "E(Six)" in (tmp_path / "m.svg").read_text()
