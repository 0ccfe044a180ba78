"""Asks a model whether each equation, table and tree of a working is true."""

import json
import re
from itertools import pairwise

import sympy

import exactbayes

# These name steps of the working, and are no queries.
LABELS = re.compile(
    r"\b(f\d+|R|EU|estimate|N|B|weight|density|likelihood|prior_mean|posterior_mean|Φ|exp|erf)\(|…"
    r"|^threshold$|^their |^mean "
)
CLOSED = re.compile(r"\b(exp|erf)\(")


def holds(judge, left, right, relation="="):
    """None if a condition can never occur, since a table's entry is printed even then."""
    try:
        found = judge.query(f"1 = 1 and ({left}) {relation} ({right})".replace("**", "^"))
    except exactbayes.QueryError as error:
        assert "probability 0" in error.message, error
        return None
    assert False not in ([found] if isinstance(found, bool) else found.values()), (left, right)
    return True


def agree_in_digits(judge, query, closed_form):
    """The language cannot spell exp or erf, so SymPy reads those."""
    if not re.match(r"(P|E|Var|Cov|LR|odds)\(", query) or "×" in closed_form:
        return False
    found = judge.query(query)
    if isinstance(found, exactbayes.Table):
        return False
    assert abs(sympy.N(sympy.sympify(closed_form) - found, 40)) < 1e-30, (query, closed_form)
    return True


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
    for before, step in pairwise([{}, *record.get("working", ())]):
        for sides in [*claims(step, before), *meanings(step, before, is_plain)]:
            if (
                sides
                and LABELS.search(sides[0])
                and "…" not in sides[0]
                and "×" not in sides[-1]
                and "(" in sides[0]
            ):
                assert named.setdefault(sides[0], sides[-1]) == sides[-1], step
            for left, right in pairwise(side for side in sides if not LABELS.search(side)):
                count += bool(holds(judge or model, left, right, step.get("relation", "=")))
            if len(sides) > 1 and CLOSED.search(sides[-1]) and not LABELS.search(sides[0]):
                count += agree_in_digits(judge or model, sides[0], sides[-1])
    return count
