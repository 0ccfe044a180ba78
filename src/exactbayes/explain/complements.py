""" "All of them" as a product, and "at least one" as 1 less a product."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from exactbayes.base.errors import LimitError
from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Page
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
    formed,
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


def write_all_or_some(page: Page, sought: ProbabilityProblem) -> bool:
    tables, supposed = sought.open_tables, sought.supposed
    if not (sought.is_plain and sought.gives_only(supposed)) or sought.wanted[1:]:
        return False
    if not 1 < len(tables) <= _MOST_VARIABLES or not all(_is_apart(own, sought) for own in tables):
        return False
    folds = (
        own for own in (*sought.pieces, *sought.inferred.both.factors) if isinstance(own, Fold)
    )
    if any(fold.monoid in (DISTINCT, PAIRS) for fold in folds):
        return False  # These are quick only while no one variable is singled out.
    [wanted] = sought.wanted
    value = sought.value(wanted)
    for is_complement, limits in enumerate(_limits(sought, tables)):
        term = _product(sought, limits)
        # The event lies within its limits, so it is the same if it is as likely.
        if term is None or not is_zero(worked_out(term) - (1 - value if is_complement else value)):
            continue
        if not is_complement and all(len(own) == 1 for own in limits.values()) and len(limits) < 4:
            return False  # The multiplication rule names each factor.
        sought.write_assumptions(page)
        page.heading(
            f"{'The complement' if is_complement else 'Multiplication rule'}{sought.suffix}"
        )
        each = all_of(_within(table.variable, states) for table, states in limits.items())
        page.remark(f"This {'fails' if is_complement else 'holds'} only if ", joined(each), ".")
        sought.write_answer(page, wanted, CompoundTerm("-", (1, term)) if is_complement else term)
        return True
    return False


def _is_apart(table: Conditional, sought: ProbabilityProblem) -> bool:
    is_simple = isinstance(table, Tabular) or (
        isinstance(table, DrawnTable) and table.draw.is_ordered
    )
    is_small = table.variable.size <= _MOST_STATES and table.variable.role != "link"
    return is_simple and is_small and sought.supposed.keys() >= set(table.parents)


def _chances(table: Conditional, sought: ProbabilityProblem) -> Sequence[Number]:
    row = tuple(sought.supposed[parent] for parent in table.parents)
    if isinstance(table, DrawnTable):
        lots = table.draw.urns[row].lots
        return [divide(lot, sum(lots)) for lot in lots]
    assert isinstance(table, Tabular)
    return table.row(row) or ()


def _limits(sought: ProbabilityProblem, tables: Sequence[Conditional]) -> list[_Limits]:
    """The states that can occur with the event, and those that can occur without it."""
    both = sought.given.evidence.joined(sought.event(sought.wanted[0]))
    inside: _Limits = {}
    outside: _Limits = {}
    for table in tables:
        try:
            _, weights, scale = sought.inferred.engine.joint([table.variable], both)
        except LimitError:
            return []
        chances = {s: p for s, p in enumerate(_chances(table, sought)) if not is_zero(p)}
        shares = {s: divide(weights.get((s,), 0), scale * sought.bottom) for s in chances}
        for limits, missed in ((inside, dict.fromkeys(chances, 0)), (outside, chances)):
            states = frozenset(s for s in chances if not is_zero(shares[s] - missed[s]))
            if len(states) < len(chances):
                limits[table] = states
        if table not in inside and table not in outside:
            return []
    return [inside, outside]


def _product(sought: ProbabilityProblem, limits: _Limits) -> Term | None:
    if len(limits) < 2 or not all(limits.values()):
        return None
    factors: list[Term] = []
    drawn: dict[object, Counter[frozenset[int]]] = {}
    for table, states in limits.items():
        row = tuple(sought.supposed[parent] for parent in table.parents)
        if isinstance(table, Tabular):
            factors.append(table.shown(row, states))
        elif isinstance(table, DrawnTable):
            lots, gone = table.draw.urns[row].lots, drawn.setdefault(table.draw, Counter())
            if any(own != states and own & states for own in gone):
                return None
            left = total(lots[state] for state in states) - gone[states]
            factors.append(CompoundTerm("/", (left, sum(lots) - gone.total())))
            if not table.draw.replaces:
                gone[states] += 1
    runs = ((factor, len(list(run))) for factor, run in groupby(factors))
    return formed("*", *(power for run in runs for power in raised(*run)))


def _within(variable: Variable, states: frozenset[int]) -> Part:
    if len(states) == 1:
        return variable.fixed(min(states))
    others = frozenset(range(variable.size)) - states
    shown, word = (others, "not") if len(others) < len(states) else (states, "")
    names: list[Part] = [State(variable.states[state]) for state in sorted(shown)]
    if len(others) == 1:
        return phrase(variable.term, " ", "!=", " ", names[0])
    listing = joined(names if len(names) <= _MOST_NAMED else [*names[:3], "…", names[-1]])
    return phrase(variable.term, " ", *[word, " "] * bool(word), "in", " ", "{", listing, "}")
