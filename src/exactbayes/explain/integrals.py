"""The working of a probability that takes an integral or an endless sum."""

from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.model.derivation import MOST_TERMS, Page, words


def write_probability(page: Page, problem: ProbabilityProblem) -> None:
    problem.write_assumptions(page)
    problem.write_heading(page, words("Result"))
    page.say("This is a summary: the tables and densities are multiplied, and integrated exactly.")
    for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
        problem.write_answer(page, wanted)
