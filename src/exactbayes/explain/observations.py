"""The factors by which observations and uncertain evidence weigh each case."""

from functools import cmp_to_key
from itertools import islice

from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.model.derivation import MOST_TERMS, Page, and_list, words
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import compare, is_formula


def write_weights(page: Page, problem: ProbabilityProblem) -> None:
    """Derive the factors, and say what a weight is."""
    _write_observations(page, problem)
    # Translators: A heading. A weight is a probability that is not normalised.
    page.heading(words("Weights"))
    conditions = problem.given.likelihood_conditions
    clauses = and_list((condition.clause.term for condition in conditions), most=4)
    page.say("A weight is a probability times the factor for {clauses}.", clauses=clauses)


def _write_observations(page: Page, problem: ProbabilityProblem) -> None:
    """Derive each observation's likelihood for the states of its parents, the likeliest first."""
    targets = problem.inferred.targets
    masses = {key: problem.mass(key) for key in islice(keys(targets), MOST_TERMS)}
    ranked = list(masses)

    def order(one: Key, other: Key) -> int:
        return compare(masses[other], masses[one])

    if not any(map(is_formula, masses.values())):
        ranked.sort(key=cmp_to_key(order))
    for observation in problem.given.observations:
        observation.table.derive(
            page, observation, ranked if observation.table.parents == targets else ()
        )
