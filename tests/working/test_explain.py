import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import model_text
from strategies import events, networks

import exactbayes

# These name steps of the working, and are no queries.
LABELS = re.compile(r"\b(f\d+|R|weight)\(|…|^threshold$")


def checked_equations(model, query):
    """Asks the model whether each printed equation holds, and returns how many there were."""
    report, count = model.explain(query), 0
    plain = json.loads(model.report(query).render("json"))
    record = json.loads(report.render("json"))
    assert record["rows"] == plain["rows"]
    for step in record["working"]:
        sides = [side for side in step.get("equation", ()) if not LABELS.search(side)]
        for left, right in pairwise(sides):
            assert model.query(f"check ({left}) {step['relation']} ({right})"), step
            count += 1
    return count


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
        ("dice", "P(A=6 | Sum >= 16)"),
        ("dice", "P(A | Sum=10)"),
        ("dice", "Var(A + B | C=1)"),
    ],
)
def test_every_printed_equation_holds(root, example, query):
    assert checked_equations(exactbayes.load(root / f"examples/{example}.nb"), query) > 0


@given(networks(most=6), st.data())
def test_every_printed_equation_holds_on_random_networks(nodes, data):
    model = exactbayes.loads(model_text(nodes))
    asked = data.draw(
        st.sampled_from([node.name for node in nodes]) | events(nodes).map(lambda e: e[0])
    )
    condition, _ = data.draw(events(nodes))
    if model.query(f"P({condition})"):
        try:
            checked_equations(model, f"P({asked} | {condition})")
        except exactbayes.QueryError as error:
            # A table's entry is printed even where its row can never occur.
            assert "probability 0" in error.message


def test_the_answer_key_for_the_first_example(health):
    text = str(health.explain("decide(G | S=0, T=1)"))
    lines = [
        "P(G=1 | S=0, T=1) = P(G=1) × P(S=0, T=1 | G=1) / P(S=0, T=1)",
        "S and T are independent given G.",
        "P(S=0 | G=1) = 480/800 = 3/5",
        "4/5 × 3/5 × 4/5 = 48/125",
        "P(S=0, T=1) = 48/125 + 1/125 = 49/125",
        "(48/125) / (49/125) = 48/49",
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
    model = exactbayes.loads("\n".join(lines))
    text = str(model.explain("P(X1 | X198=1)"))
    assert "depends on them: X199 and X200." in text
    assert "Sum X0 out of" in text
    assert "This is a summary" in text
    assert checked_equations(model, "P(X1 | X12=1)") > 10


def test_formulas_derivatives_and_solutions_have_working(root):
    model = exactbayes.load(root / "examples/prevalence.nb")
    query = "P(Disease=yes | Test=pos)"
    assert "P(Disease=no) = 1 - prevalence" in str(model.explain(f"formula {query}"))
    assert "At prevalence = 1/100" in str(model.explain(f"derivative({query}, prevalence)"))
    ranges = str(model.explain(f"solve {query} > 1/2 for prevalence"))
    assert re.search(
        r"0 <= prevalence <= 3/28 +it fails\n +3/28 < prevalence <= 1 +it holds", ranges
    )
