""" "All of them" as a product, and "at least one" as 1 less a product."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from exactbayes.base.errors import LimitError
from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Page, words
from exactbayes.model.network.conditionals import Conditional, Tabular
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.folds import DISTINCT, PAIRS, Fold
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, divide, is_zero, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    Part,
    State,
    Term,
    all_of,
    compound,
    joined,
    phrase,
    raised,
)

# Each variable takes an inference.
_MOST_VARIABLES = 24
_MOST_STATES = 200
_MOST_NAMED = 6

# The states that each variable is kept to.
_Limits = dict[Conditional, frozenset[int]]


def write_all_or_some(page: Page, problem: ProbabilityProblem) -> bool:
    """Write the event, or its complement, as one product. Return whether that suits."""
    tables, supposed = problem.open_tables, problem.supposed
    if not (problem.is_plain and problem.gives_only(supposed)) or len(problem.wanted) > 1:
        return False
    if not 1 < len(tables) <= _MOST_VARIABLES or not all(
        _is_apart(table, problem) for table in tables
    ):
        return False
    folds = (
        piece
        for piece in (*problem.pieces, *problem.inferred.joint_evidence.factors)
        if isinstance(piece, Fold)
    )
    if any(fold.monoid in (DISTINCT, PAIRS) for fold in folds):
        return False  # These are quick only while no one variable is singled out.
    [wanted] = problem.wanted
    value = problem.value(wanted)
    for is_complement, limits in zip((False, True), _limits(problem, tables)):
        term = _product(problem, limits)
        if term is None:
            continue
        expected = 1 - value if is_complement else value
        # The event lies within its limits, so it is the same if it is as likely.
        if not is_zero(worked_out(term) - expected):
            continue
        is_one_case = all(len(states) == 1 for states in limits.values())
        if not is_complement and is_one_case and len(limits) < 4:
            return False  # The multiplication rule names each factor.
        problem.write_assumptions(page)
        events = joined(all_of(_within(table.variable, states) for table, states in limits.items()))
        if is_complement:
            problem.write_heading(page, words("The complement"))
            page.say("This fails only if {events}.", events=events)
            problem.write_answer(page, wanted, CompoundTerm("-", (1, term)))
        else:
            problem.write_heading(page, words("Multiplication rule"))
            page.say("This holds only if {events}.", events=events)
            problem.write_answer(page, wanted, term)
        return True
    return False


def _is_apart(table: Conditional, problem: ProbabilityProblem) -> bool:
    """Whether this is a small table or ordered draw, all of whose parents are supposed."""
    is_simple = isinstance(table, Tabular) or (
        isinstance(table, DrawnTable) and table.draw.is_ordered
    )
    is_small = table.variable.size <= _MOST_STATES and table.variable.role != "link"
    return is_simple and is_small and problem.supposed.keys() >= set(table.parents)


def _chances(table: Conditional, problem: ProbabilityProblem) -> Sequence[Number]:
    row = tuple(problem.supposed[parent] for parent in table.parents)
    if isinstance(table, DrawnTable):
        lots = table.draw.urns[row].copies
        return [divide(lot, sum(lots)) for lot in lots]
    assert isinstance(table, Tabular)
    return table.row(row) or ()


def _limits(problem: ProbabilityProblem, tables: Sequence[Conditional]) -> list[_Limits]:
    """The states that can occur with the event, and those that can occur without it."""
    both = problem.given.evidence.joined(problem.event(problem.wanted[0]))
    inside: _Limits = {}
    outside: _Limits = {}
    for table in tables:
        try:
            _, weights, scale = problem.inferred.engine.joint([table.variable], both)
        except LimitError:
            return []
        chances = {s: p for s, p in enumerate(_chances(table, problem)) if not is_zero(p)}
        shares = {s: divide(weights.get((s,), 0), scale * problem.denominator) for s in chances}
        for limits, missed in ((inside, dict.fromkeys(chances, 0)), (outside, chances)):
            states = frozenset(s for s in chances if not is_zero(shares[s] - missed[s]))
            if len(states) < len(chances):
                limits[table] = states
        if table not in inside and table not in outside:
            return []
    return [inside, outside]


def _product(problem: ProbabilityProblem, limits: _Limits) -> Term | None:
    """The probability that each variable is within its limits, if that is one product."""
    if len(limits) < 2 or not all(limits.values()):
        return None
    factors: list[Term] = []
    drawn: dict[object, Counter[frozenset[int]]] = {}
    for table, states in limits.items():
        row = tuple(problem.supposed[parent] for parent in table.parents)
        if isinstance(table, Tabular):
            factors.append(table.shown(row, states))
        elif isinstance(table, DrawnTable):
            lots, gone = table.draw.urns[row].copies, drawn.setdefault(table.draw, Counter())
            if any(earlier != states and earlier & states for earlier in gone):
                return None
            left = total(lots[state] for state in states) - gone[states]
            factors.append(CompoundTerm("/", (left, sum(lots) - gone.total())))
            if not table.draw.replaces:
                gone[states] += 1
    runs = ((factor, len(list(run))) for factor, run in groupby(factors))
    return compound("*", *(power for run in runs for power in raised(*run)))


def _within(variable: Variable, states: frozenset[int]) -> Part:
    """The written event that `variable` is in one of `states`."""
    if len(states) == 1:
        return variable.fixed(min(states))
    others = frozenset(range(variable.size)) - states
    is_negated = len(others) < len(states)
    shown = others if is_negated else states
    names: list[Part] = [State(variable.states[state]) for state in sorted(shown)]
    if len(others) == 1:
        return phrase(variable.term, " ", "!=", " ", names[0])
    listing = joined(names if len(names) <= _MOST_NAMED else [*names[:3], "…", names[-1]])
    negation = ["not", " "] if is_negated else []
    return phrase(variable.term, " ", *negation, "in", " ", "{", listing, "}")
