"""The rules that break a probability into plainer ones, and the choice among all the methods."""

from collections.abc import Callable, Sequence

from exactbayes.explain.cases import TableEntry
from exactbayes.explain.continuous.areas import by_area
from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.counts import by_formula
from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require
from exactbayes.explain.continuous.integrals import by_integral
from exactbayes.explain.continuous.laws import less
from exactbayes.explain.continuous.normals import by_standardising
from exactbayes.explain.continuous.priors import by_beta_mean
from exactbayes.explain.continuous.scenario import Scenario
from exactbayes.inference.conditions import Condition, conditions_of
from exactbayes.model.core.expressions import Aggregate, FlatOperation, as_written
from exactbayes.model.core.queries import EventClause
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.folds import MONOIDS
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, number_text, product, symbols_of, total
from exactbayes.numbers.terms import Term, compound, phrase, raised

_MOST_CASES = 12
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def write_chance(page: Page, chance: Chance) -> Number:
    """Work a probability out by the first method that suits, and give its value."""
    return by_first(page, _METHODS, chance, None if chance.is_part else str)


def write_part(page: Page, scenario: Scenario, events: Sequence[Condition]) -> Number:
    return write_chance(page, Chance(scenario, events, is_part=True))


def independent_groups(scenario: Scenario, events: Sequence[Condition]) -> list[list[Condition]]:
    """The events in groups, no two of which rest on one variable."""
    groups: list[tuple[set[Variable], list[int]]] = []
    for place, event in enumerate(events):
        variables, places = set(scenario.ancestry(scenario.mentioned([event]))), [place]
        for group in [group for group in groups if not variables.isdisjoint(group[0])]:
            groups.remove(group)
            variables, places = variables | group[0], places + group[1]
        groups.append((variables, places))
    return [[events[n] for n in places] for places in sorted(sorted(p) for _, p in groups)]


def _by_table(page: Page, chance: Chance) -> Number:
    """Give a probability that rests on no numeric variable, as a part of a longer working."""
    scenario = chance.scenario
    require(not chance.is_density and not any(v.is_numeric for v in chance.variables))
    fixing = scenario.fixed_by(chance.events[0]) if len(chance.events) == 1 else None
    table = scenario.table(fixing.variable) if fixing else None
    sides: list[Term] = []
    if fixing and isinstance(table, Tabular) and chance.variables == [fixing.variable]:
        law = scenario.constant_law(fixing.variable)
        if law and law.discrete:
            sides = law.discrete.worked(fixing.variable.values[fixing.value])
        elif not table.symbols:
            sides = table.worked(scenario.row(table), fixing.value)
    page.heading(words("From the table"))
    return chance.conclude(page, chance.value, *sides)


def _by_independence(page: Page, chance: Chance) -> Number:
    groups = independent_groups(chance.scenario, chance.events)
    require(1 < len(groups) <= _MOST_CASES)
    page.heading(words("Multiplication rule"))
    parts = [Chance(chance.scenario, group, is_part=True) for group in groups]
    values = [write_chance(page, part) for part in parts]
    names = [] if chance.is_part else [compound("*", *(part.name for part in parts))]
    return chance.conclude(page, product(values), *names, compound("*", *values))


def _by_extremes(page: Page, chance: Chance) -> Number:
    """The greatest of independent variables is below a bound if each is, and so for the least."""
    scenario = chance.scenario
    match chance.events:
        case [Condition(EventClause(FlatOperation(Aggregate(monoid, items), [last], span)))] if (
            monoid in (MONOIDS["max"], MONOIDS["min"]) and last.operator in _OPPOSITES
        ):
            bound = scenario.value(last.operands[0])
        case _:
            raise UnsuitedError
    require(not symbols_of(bound))
    is_greatest = monoid == MONOIDS["max"]
    is_complement = is_greatest != last.operator.startswith("<")
    test = last._replace(operator=_OPPOSITES[last.operator]) if is_complement else last
    clauses = [
        EventClause(
            FlatOperation(item, (test,), span),
            phrase(as_written(item).term, f" {test.operator} ", number_text(bound)),
            span,
        )
        for item in items
    ]
    events = conditions_of(clauses, scenario.network, scenario.network.values).members
    require(len(independent_groups(scenario, events)) == len(events))
    page.heading(words("Multiplication rule"))
    if is_greatest:
        page.say("The greatest is below a bound just if each one is.")
    else:
        page.say("The least is above a bound just if each one is.")
    values = [scenario.probability([event]) for event in events]
    factors: list[Term] = []
    require(len(set(values)) <= _MOST_CASES)
    for value in dict.fromkeys(values):
        write_part(page, scenario, [events[values.index(value)]])
        factors += raised(value, values.count(value))
    if is_complement:
        return chance.conclude(page, 1 - product(values), less(1, compound("*", *factors)))
    return chance.conclude(page, product(values), compound("*", *factors))


def cases_of(scenario: Scenario, variables: Sequence[Variable]) -> list[TableEntry]:
    """The possible states of the first finite variable among these that rests on no other."""
    finite = [v for v in variables if not any(u.is_numeric for u in scenario.ancestry([v]))]
    table = scenario.table(finite[0]) if finite else None
    if not isinstance(table, Tabular) or table.has_gaps or table.symbols:
        raise UnsuitedError
    cases = 1
    for variable in finite:
        require((cases := cases * variable.size) <= MOST_TERMS)
    entries = (TableEntry(table, scenario.row(table), s) for s in range(table.variable.size))
    return [entry for entry in entries if entry.value != 0]


def _by_total_probability(page: Page, chance: Chance) -> Number:
    scenario, entries = chance.scenario, cases_of(chance.scenario, chance.variables)
    variable = entries[0].table.variable
    on_variable = [event for event in chance.events if scenario.mentioned([event]) == [variable]]
    rest = [event for event in chance.events if scenario.mentioned([event]) != [variable]]
    cases = [
        (entry, case)
        for entry in entries
        if (case := scenario.supposing([scenario.state_condition(variable, entry.state)])).holds(
            on_variable
        )
    ]
    require(rest and 0 < len(cases) <= _MOST_CASES)
    page.heading(words("Total probability") if len(cases) > 1 else words("Multiplication rule"))
    values = [write_part(page, case, rest) for _, case in cases]
    for entry, _ in cases:
        entry.write(page)
    products = [compound("*", entry.shown, value) for (entry, _), value in zip(cases, values)]
    worked = total(entry.value * value for (entry, _), value in zip(cases, values))
    return chance.conclude(page, worked, compound("+", *products))


# Each raises `UnsuitedError` if it does not suit. The shorter ones come first.
_METHODS: list[Callable[[Page, Chance], Number]] = [
    _by_table,
    by_formula,
    by_standardising,
    _by_independence,
    _by_extremes,
    by_beta_mean,
    _by_total_probability,
    by_area,
    by_integral,
]
