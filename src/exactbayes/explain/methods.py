"""The working of a probability, by the first of a book's methods that suits it."""

from collections.abc import Callable
from itertools import islice

from exactbayes.explain import (
    bayes,
    complements,
    forward,
    hands,
    joint_cells,
    outcomes,
    rows,
)
from exactbayes.explain.cases import SummedCases, unweighted
from exactbayes.explain.elimination import write_elimination
from exactbayes.explain.folds import write_folds
from exactbayes.explain.observations import write_weights
from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.inference.evidence import Evidence
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.variable import Key, combinations, events, keys
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import FunctionTerm


def write_probability(page: Page, problem: ProbabilityProblem) -> None:
    if problem.inferred.numerator_source.integrates:
        from exactbayes.explain.continuous import probabilities

        probabilities.write_probability(page, problem)
        return
    if problem.given.likelihood_conditions:
        write_weights(page, problem)
    if not any(method(page, problem) for method in _METHODS):
        _write_in_general(page, problem)


def _write_products(page: Page, problem: ProbabilityProblem) -> bool:
    """The multiplication rule for each case, and their sum."""
    given, wanted = unweighted(problem.given), problem.wanted
    sole_event = None if len(wanted) > 1 else given.joined(problem.event(wanted[0]))
    within = sole_event if sole_event and not problem.divides else given
    cases = SummedCases(problem.network, problem.inferred.numerator_source, problem.given, within)
    if cases.listed is None:
        return False
    problem.write_assumptions(page)
    problem.write_heading(page, words("Tree diagram"))
    has_several = len(cases.listed) > 1
    wrote_tree = has_several and cases.write_tree(page, sole_event)
    if not wrote_tree:
        # Translators: A heading over the combinations of states that are added up.
        title = words("Cases") if has_several else words("Multiplication rule")
        problem.write_heading(page, title)
        cases.write(page, result=not problem.divides)
    for target_event in page.first(wanted, MOST_TERMS, states_left_out):
        name, mass = problem.joint_name(target_event.terms), problem.mass(*target_event.keys)
        cases.write_sum(page, name, problem.event(target_event), mass, not problem.divides)
    if problem.divides:
        cases.write_sum(page, problem.joint_name(), Evidence(), problem.denominator)
        problem.write_quotients(page, has_bottom=True)
    return True


def _write_in_general(page: Page, problem: ProbabilityProblem) -> None:
    """The working when no textbook method suits: folds, or variable elimination."""
    inferred = problem.inferred
    problem.write_assumptions(page)
    source = inferred.numerator_source
    if source.method.has_helpers and not source.diagram_nodes:
        write_folds(page, inferred, source)
    else:
        write_elimination(page, inferred, source)
        if problem.divides and inferred.denominator_source:
            write_elimination(page, inferred, inferred.denominator_source)
    problem.write_heading(
        page, words("Joint probabilities") if problem.divides else words("Result")
    )
    for name, mass in _masses(problem).values():
        if problem.divides or len(problem.wanted[0].keys) > 1:
            page.equation(name, mass)
    problem.write_quotients(page, has_bottom=False)


def _masses(problem: ProbabilityProblem) -> dict[Key, tuple[FunctionTerm, Number]]:
    """The joint with the conditions of each state that is needed, or of the first few."""
    targets = problem.inferred.targets
    if problem.inferred.event:
        needed = {wanted.keys[0]: wanted.terms for wanted in problem.wanted[:MOST_TERMS]}
    else:
        takes_all = problem.divides and combinations(targets) <= MOST_TERMS
        wanted_keys = (key for wanted in problem.wanted for key in wanted.keys)
        needed_keys = keys(targets) if takes_all else wanted_keys
        needed = {key: events(targets, key) for key in islice(needed_keys, MOST_TERMS)}
    return {key: (problem.joint_name(terms), problem.mass(key)) for key, terms in needed.items()}


# Each says whether it suits, and writes nothing if it does not. The shorter ones come first.
_METHODS: list[Callable[[Page, ProbabilityProblem], bool]] = [
    joint_cells.write_added_cells,
    rows.write_row,
    outcomes.write_counted_cases,
    complements.write_all_or_some,
    outcomes.write_few_outcomes,
    hands.write_hands,
    outcomes.write_outcomes,
    forward.write_chain,
    bayes.write_bayes_table,
    _write_products,
]
