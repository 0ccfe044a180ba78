"""Asks a model whether each equation, table and tree of a working is true."""

import json
import re
from itertools import pairwise

import pytest
from quadrature import number_of, without_queries

import exactbayes

# These name steps of the working, and are no queries.
LABELS = re.compile(
    r"\b(f\d+|R|EU|estimate|N|B|weight|density|likelihood|prior_mean|posterior_mean|Φ|exp|erf)\(|…"
    r"|^threshold$|^their |^mean "
)
# The language has none of these, or may be unable to prove an equation between them.
ANALYTIC = re.compile(r"\b(Integral|Sum|Limit|Φ|B|exp|erf|erfinv|log|sqrt|gamma|density)\(|\boo\b")


def is_analytic(sides, model):
    """Whether an equation needs floats: it is of analysis, or is a formula in some variable."""
    free = (re.findall(r"[A-Za-z_]\w*(?![\w(])", without_queries(side)) for side in sides[1:])
    has_variables = any(name in model.variables for names in free for name in names)
    priors = re.findall(r"param (\w+) ~", model.text)
    has_bare_prior = any(re.search(rf"\| (.*, )?{p}[,)]", s) for p in priors for s in sides)
    return has_variables or has_bare_prior or any(map(ANALYTIC.search, sides))


def holds(judge, left, right, relation="="):
    """None if a condition can never occur, since a table's entry is printed even then."""
    try:
        found = judge.query(f"1 = 1 and ({left}) {relation} ({right})".replace("**", "^"))
    except exactbayes.QueryError as error:
        assert "probability 0" in error.message, error
        return None
    assert False not in ([found] if isinstance(found, bool) else found.values()), (left, right)
    return True


def agree_in_digits(judge, sides, point):
    """How many of some sides were found equal to the one before, by quadrature and in floats."""
    values = [v for side in sides if (v := number_of(side, judge, point)) is not None]
    for left, right in pairwise(values):
        assert left == pytest.approx(right, rel=1e-6, abs=1e-8), sides
    return max(len(values) - 1, 0)


def sections(steps):
    """The steps under each heading, which comes first."""
    starts = [place for place, step in enumerate(steps) if "heading" in step or not place]
    return [steps[start:end] for start, end in pairwise([*starts, len(steps)])]


def checked_algebra(judge, steps):
    """How many equations for a parameter were found to hold at the values that they lead to."""
    name = steps[0]["heading"].partition(",")[0].split()[-1]
    equations = [step["equation"] for step in steps if "equation" in step]
    roots = [number_of(sides[1], judge, {}) for sides in equations[1:] if sides[0] == name]
    others = [equations[0], *(sides for sides in equations[1:] if sides[0] != name)]
    return sum(agree_in_digits(judge, sides, {name: x}) for x in roots if x for sides in others)


def claims(step, before):
    """The chains of sides that a step says are equal."""
    headings, rows = step.get("headings", ()), step.get("rows", ())
    if "equation" in step:
        # After "For X=1:", the first side is a table, and the others are that row of it.
        yield step["equation"][before.get("remark", "").startswith("For ") :]
    elif "posterior" in headings:
        *rows, (*_, whole, one) = rows
        yield " + ".join(row[3] for row in rows), whole
        yield " + ".join(row[4] for row in rows), one
        for _, prior, likelihood, product, posterior in rows:
            likelihood = likelihood.replace("—", "1")
            yield f"({prior}) * ({likelihood})", product, f"({posterior}) * ({whole})"
    elif "factors" in headings or "working" in headings:
        place = headings.index("factors" if "factors" in headings else "working")
        yield from (row[place : place + 2] for row in rows)


def meanings(step, before, is_plain):
    """What the rows of a table stand for, where that can be asked."""
    headings, rows = step.get("headings", ()), step.get("rows", ())
    if is_plain and len(headings) > 1 and headings[-1] == "probability":
        given = before.get("heading", "").partition(", given ")[2]
        bar = f" | {given}" if given else ""
        for *values, share in rows:
            events = (f"({name}) + 0 = {value}" for name, value in zip(headings, values))
            events = (
                e.replace("+ 0 = true", "+ 0 = 1").replace("+ 0 = false", "+ 0 = 0") for e in events
            )
            yield f"P({', '.join(events)}{bar})", share
    elif is_plain and step.get("tree"):
        for *states, _, product, _ in rows:
            yield f"P({', '.join(map(event_of, headings, states))})", product
    elif is_plain and "posterior" in headings:
        yield from ((f"P({event_of(headings[0], row[0])})", row[1]) for row in rows[:-1])


def event_of(variable, label):
    """A range of a normal or an endless variable is labelled by its whole event."""
    return label if re.search('^[^"]*[=<>]', label) else f"{variable}={label}"


def checked_equations(model, query, judge=None):
    """Returns how many equations the `judge` found true."""
    report, count, named = model.explain(query), 0, {}
    record = json.loads(report.render("json"))
    assert record["rows"] == json.loads(model.report(query).render("json"))["rows"]
    is_plain = "do(" not in query and "has no prior" not in str(record)
    steps = []
    for section in sections(record.get("working", [])):
        if section[0].get("heading", "").startswith(("Solving for", "The constant")):
            count += checked_algebra(judge or model, section)
        else:
            steps += section
    for before, step in pairwise([{}, *steps]):
        for sides in [*claims(step, before), *meanings(step, before, is_plain)]:
            if (
                sides
                and LABELS.search(sides[0])
                and "…" not in sides[0]
                and "×" not in sides[-1]
                and "(" in sides[0]
            ):
                assert named.setdefault(sides[0], sides[-1]) == sides[-1], step
            if is_analytic(sides, model):
                if step.get("relation", "=") == "=":
                    count += agree_in_digits(judge or model, sides, {})
                continue
            for left, right in pairwise(side for side in sides if not LABELS.search(side)):
                count += bool(holds(judge or model, left, right, step.get("relation", "=")))
    return count
