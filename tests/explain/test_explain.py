import re

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from oracle import model_text
from strategies import events, quantities, with_an_empty_row
from workings import checked_equations

import exactbayes
from exactbayes.inference.engine import Engine


@pytest.mark.parametrize(
    ("example", "query"),
    [
        ("health", "P(G | S=0, T=1)"),
        ("health", "P(G=1 | S, T)"),
        ("health", "P(S=1)"),
        ("health", "P(S=0 | G=1)"),
        ("health", "P(S=1 or T=1 | G=0 or S=0)"),
        ("health", "P(G | likelihood(S, {1: 4, 0: 1}))"),
        ("health", "odds(G=1 | S=0)"),
        ("health", "LR(S, T | G=1 vs G=0)"),
        ("health", "error(G | S=1, T=0)"),
        ("health", "bayes_error(G | S, T)"),
        ("health", "bayes_error(G | S, T=0)"),
        ("health", "independent(S, T | G)"),
        ("health", "independent(S=1, T=1)"),
        ("health", "parameters()"),
        ("health", "factorization()"),
        ("health", "1 - 2 * P(S=1 | G=1) / -(P(S=1) - 1)^2"),
        ("health", "check P(G=1 | S=1) + 0 > 3/4"),
        ("joint-counts", "LR(S=0, T=1 | G=1 vs G=0)"),
        ("screening", "decide(Disease | Test=pos, Retest)"),
        ("screening", "bayes_risk(Disease | Test)"),
        ("play-tennis", "P(Play | Outlook=overcast, Wind=weak)"),
        ("monty-hall", "P(Car | Open)"),
        ("burglary", "P(Burglary | John=yes, Mary=yes)"),
        ("burglary", "map(* | John=yes)"),
        ("simpson", "P(Success=yes | do(Treatment))"),
        ("dice", "P(D[1]=6 | Sum >= 16)"),
        ("dice", "P(D[1] | Sum=10)"),
        ("dice", "Var(D[1] + D[2] | D[3]=1)"),
    ],
)
def test_every_printed_equation_holds(root, example, query):
    assert checked_equations(exactbayes.load(root / f"examples/{example}.nb"), query) > 0


COURSE = """
variable Right ~ binomial(10, 1/4)
variable Wait ~ negative_binomial(2, 1/3)
variable Good ~ hypergeometric(4, 5, 3)
variable D[1..5] ~ uniform(1..6)
draw A, B, C from {red: 4, blue: 3}
draw 5 as Rank from {1..13: 4}
draw Hat[1..6] from 1..6
param theta ~ beta(2, 1)
variable Heads, Again ~ binomial(3, theta)
variable Coin in {fair, bent}
variable Tosses ~ binomial(4, if(Coin=fair, 1/2, 4/5))
variable Oil ~ {yes: 1/4, no: 3/4}
variable Survey ~ bernoulli(if(Oil=yes, 3/5, 1/5))
utility {
         Oil=yes  Oil=no
  drill:     700    -100
  sell:       90      90
}
"""


@pytest.mark.parametrize(
    "query",
    [
        "P(Right >= 8)",
        "P(Wait > 4)",
        "P(Wait <= 4 | Wait > 2)",
        "P(Good)",
        "P(sum(D) > 20 | max(D) = 6)",
        "P(sum(D[1..2]) > 10)",
        "P(A=red | C=blue)",
        "P(max(Rank) = 3)",
        "P(any(Hat[i] = i for i in 1..6))",
        "P(Again | Heads=2)",
        "P(theta < 1/2 | Heads=2)",
        "sd(theta | Heads=2)",
        "P(Tosses > 2 | Coin)",
        "corr(D[1], D[1] + D[2])",
        "Cov(Wait, Wait + Good)",
        "MEU(Oil | Survey)",
        "VPI(Survey)",
        "P(D[1] > k) for k in 1..6",
        "if(P(Good=0) < 1/2, choose(4, 2), 1/0) * sum(i for i in 1..3)",
    ],
)
def test_every_printed_equation_of_a_first_course_holds(query):
    model = exactbayes.loads(COURSE)
    assert checked_equations(model, query) > 0
    assert "part of" not in model.explain(query).render("text")


@st.composite
def queries(draw, nodes):
    first, second, third = (node.name for node in draw(st.permutations(nodes))[:3])
    event, other = (draw(events(nodes))[0] for _ in range(2))
    weights = {state: f"{state + 1}/10" for state in range(nodes[-1].size)}
    likelihood = f"likelihood({nodes[-1].name}, {weights})".replace("'", "")
    conditions = st.sampled_from([other, third, f"{second}=1", f"do({second}=0)", likelihood])
    given = ", ".join(draw(st.lists(conditions, max_size=2, unique=True)))
    bar = f" | {given}" if given else ""
    quantity = draw(quantities(nodes))[0]
    subjects = {
        "P": [event, first, f"{first}, {event}", "Z"],
        **{function: [first, "Z"] for function in ("decide", "error", "bayes_error")},
        "odds": [event],
        "E": [quantity],
        "Var": [quantity],
        "map": [first, f"{first}, {second}"],
        "independent": [f"{first}, {second}", f"{first}, {event}"],
    }
    asked = [f"{f}({subject}{bar})" for f, arguments in subjects.items() for subject in arguments]
    asked += [f"LR({event}, {third}=0 | {first}=0 vs {first}=1)", f"2 * P({event}{bar})^2 - 1"]
    return draw(st.sampled_from(asked))


@pytest.mark.long
@settings(max_examples=5 * settings().max_examples)
@given(with_an_empty_row(), st.booleans(), st.data())
def test_every_equation_in_any_working_is_true(case, is_complete, data):
    """Where a row has no cases, the working says that equal shares stand in for it."""
    text, (nodes, *_) = case
    defined = f"define Z = {data.draw(quantities(nodes))[0]}\n"
    whole = exactbayes.loads(model_text(nodes) + defined)
    model = whole if is_complete else exactbayes.loads(text + defined)
    query = data.draw(queries(nodes))
    try:
        model.query(query)
    except exactbayes.QueryError:
        reject()
    checked_equations(model, query, whole)


def test_mass_that_flows_through_an_empty_row_is_in_the_sum():
    model = exactbayes.loads("""
        variable B in {x, y, z}
        variable C in {0}
        P(B) = {x: 1/4, y: 1/4, z: 1/2}
        N(C | B=x) = {0: 2}
        N(C | B=y) = {0: 1}
    """)
    text = str(model.explain("P(C | likelihood(C, {0: 1/10}))"))
    assert "P(C | B=z) has no cases" in text
    assert "1/40 + 1/40 + 1/20 = 1/10" in text


def test_the_answer_key_for_the_first_example(health):
    text = str(health.explain("decide(G | S=0, T=1)"))
    lines = [
        "S and T are independent given G.",
        "P(S=0, T=1 | G=1) = 480/800 × 640/800 = 12/25",
        "1      800/1000  12/25       48/125   48/49",
        "total                        49/125   1",
        "R(0 | S=0, T=1) = 1 - 1/49 = 48/49",
        "the action 1 has the least risk",
    ]
    places = [text.index(line) for line in lines]
    assert places == sorted(places)


def test_smoothing_terms_are_shown(root):
    model = exactbayes.loads(
        (root / "examples/play-tennis.nb").read_text() + "smooth features by 1"
    )
    text = str(model.explain("P(Play | Outlook=overcast)"))
    assert "P(Outlook=overcast | Play=no) = (0 + 1) / (5 + 1 × 3) = 1/8" in text


def test_long_working_shows_pruning_and_steps_and_says_that_it_is_summarised():
    lines = [f"variable {', '.join(f'X{i}' for i in range(201))} in 0..1", "P(X0=1) = 1/3"]
    for i in range(200):
        lines += [f"P(X{i + 1}=1 | X{i}=1) = 3/4", f"P(X{i + 1}=1 | X{i}=0) = 1/4"]
    lines += ["variable Both ~ bernoulli((X0 + X5 + 1) / 4)"]
    model = exactbayes.loads("\n".join(lines))
    text = str(model.explain("P(X1 | X198=1, Both=1)"))
    assert "depends on them: X199 and X200." in text
    assert "Sum X197 out of" in text or "Sum X0 out of" in text
    assert "This is a summary" in text
    assert checked_equations(model, "P(X1 | X12=1, Both=1)") > 10


def test_formulas_derivatives_and_solutions_have_working(root):
    model = exactbayes.load(root / "examples/prevalence.nb")
    query = "P(Disease=yes | Test=pos)"
    assert "no       1 - prevalence" in str(model.explain(f"formula {query}"))
    assert "At prevalence = 1/100" in str(model.explain(f"derivative({query}, prevalence)"))
    ranges = str(model.explain(f"solve {query} > 1/2 for prevalence"))
    assert re.search(
        r"0 <= prevalence <= 3/28 +it fails\n +3/28 < prevalence <= 1 +it holds", ranges
    )


@pytest.mark.parametrize(
    "query", ["P(G=1 | S=0, T=1)", "decide(G | S, T)", "bayes_error(G | S, T)"]
)
def test_the_working_needs_no_inference_of_its_own(health, query, monkeypatch):
    runs, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda *arguments: runs.append(1) or run(*arguments))
    assert "product" in str(health.explain(query))
    assert len(runs) == 1
