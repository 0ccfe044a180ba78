"""The working of a probability, by the first of a book's methods that suits it."""

from collections.abc import Callable
from functools import cmp_to_key
from itertools import islice

from exactbayes.base.text import listed
from exactbayes.explain import bayes, chains, complements, hands, outcomes, priors, rows
from exactbayes.explain.cases import SummedCases, unweighted
from exactbayes.explain.elimination import write_elimination
from exactbayes.explain.folds import write_folds
from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.inference.evidence import Evidence, observing
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.model.network.variable import Key, combinations, events, keys
from exactbayes.numbers.arithmetic import Number, compare, is_formula
from exactbayes.numbers.terms import FunctionTerm, formed


def write_probability(page: Page, sought: ProbabilityProblem) -> None:
    if weighings := sought.given.weighings:
        _write_observations(page, sought)
        page.heading("Weights")
        clauses = listed((own.clause.term for own in weighings), most=4)
        page.remark(f"A weight is a probability times the factor for {clauses}.")
    if not any(method(page, sought) for method in _METHODS):
        _write_in_general(page, sought)


def _write_observations(page: Page, sought: ProbabilityProblem) -> None:
    """Each is told the states of its parents, the likeliest first."""
    targets = sought.inferred.targets
    masses = {key: sought.mass(key) for key in islice(keys(targets), MOST_TERMS)}
    ranked = list(masses)

    def order(one: Key, other: Key) -> int:
        return compare(masses[other], masses[one])

    if not any(map(is_formula, masses.values())):
        ranked.sort(key=cmp_to_key(order))
    for own in sought.given.observations:
        own.table.derive(page, own, ranked if own.table.parents == targets else ())


def _write_products(page: Page, sought: ProbabilityProblem) -> bool:
    """The multiplication rule for each case, and their sum."""
    given, wanted = unweighted(sought.given), sought.wanted
    only = None if wanted[1:] else given.joined(sought.event(wanted[0]))
    within = only if only and not sought.divides else given
    cases = SummedCases(sought.network, sought.inferred.top_source, sought.given, within)
    if cases.each is None or sought.has_priors:
        return False
    sought.write_assumptions(page)
    page.heading(f"Tree diagram{sought.suffix}")
    if not (cases.each[1:] and cases.write_tree(page, only)):
        page.heading(f"{'Cases' if cases.each[1:] else 'Multiplication rule'}{sought.suffix}")
        cases.write(page, result=not sought.divides)
    for own in page.first(wanted, MOST_TERMS, "state"):
        name, mass = sought.joint_name(own.terms), sought.mass(*own.keys)
        cases.write_sum(page, name, sought.event(own), mass, not sought.divides)
    if sought.divides:
        cases.write_sum(page, sought.joint_name(), Evidence(), sought.bottom)
        sought.write_quotients(page, has_bottom=True)
    return True


def _write_in_general(page: Page, sought: ProbabilityProblem) -> None:
    inferred = sought.inferred
    sought.write_assumptions(page)
    if sought.has_priors:
        if _write_update(page, sought):
            return
    elif inferred.top_source.method.has_helpers:
        write_folds(page, inferred, inferred.top_source)
    else:
        write_elimination(page, inferred, inferred.top_source)
        if sought.divides and inferred.bottom_source:
            write_elimination(page, inferred, inferred.bottom_source)
    page.heading(f"{'Joint probabilities' if sought.divides else 'Result'}{sought.suffix}")
    for key, (name, mass) in _masses(sought).items():
        if sought.has_priors:
            own = inferred.both.joined(observing(inferred.scope, sought.row + key))
            priors.write_integral(page, inferred, name, own, mass)
        elif sought.divides or sought.wanted[0].keys[1:]:
            page.equation(name, mass)
    if sought.has_priors and sought.divides and inferred.event:
        priors.write_integral(
            page, inferred, sought.joint_name(), sought.given.evidence, sought.bottom
        )
    sought.write_quotients(page, has_bottom=sought.has_priors and bool(inferred.event))


def _write_update(page: Page, sought: ProbabilityProblem) -> bool:
    """Whether the conjugate update leads to every answer."""
    inferred, given = sought.inferred, sought.given
    update = priors.write_update(page, inferred, given, priors.priors_used(inferred))
    if not update or sought.wanted[MOST_TERMS:] or sought.wanted[0].keys[MOST_TERMS // 4 :]:
        return False
    each = [
        [
            update.write_chance(
                page, inferred, inferred.both.joined(observing(inferred.scope, sought.row + key))
            )
            for key in wanted.keys
        ]
        for wanted in sought.wanted
    ]
    found = [[sides for sides in own if sides is not None] for own in each]
    for wanted, own in zip(sought.wanted, found) if found == each else ():
        sought.write_answer(page, wanted, *(formed("+", *terms) for terms in zip(*own)))
    return found == each


def _masses(sought: ProbabilityProblem) -> dict[Key, tuple[FunctionTerm, Number]]:
    """The joint with the conditions of each state that is needed, or of the first few."""
    targets = sought.inferred.targets
    if sought.inferred.event:
        needed = {wanted.keys[0]: wanted.terms for wanted in sought.wanted[:MOST_TERMS]}
    else:
        takes_all = sought.divides and combinations(targets) <= MOST_TERMS
        own = keys(targets) if takes_all else (k for w in sought.wanted for k in w.keys)
        needed = {key: events(targets, key) for key in islice(own, MOST_TERMS)}
    return {key: (sought.joint_name(terms), sought.mass(key)) for key, terms in needed.items()}


# Each says whether it suits, and writes nothing if it does not. The shorter ones come first.
_METHODS: list[Callable[[Page, ProbabilityProblem], bool]] = [
    rows.write_row,
    outcomes.write_counted_cases,
    complements.write_all_or_some,
    outcomes.write_few_outcomes,
    hands.write_hands,
    outcomes.write_outcomes,
    chains.write_chain,
    bayes.write_bayes_table,
    _write_products,
]
