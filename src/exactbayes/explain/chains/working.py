"""The working of a question that follows a chain on, by a book's method or else in short."""

from collections.abc import Callable

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.chains.folds import write_chance, write_moment
from exactbayes.explain.chains.requests import Request
from exactbayes.explain.chains.steps import write_steps
from exactbayes.explain.continuous.drafts import UnsuitedError, by_first
from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.explain.questions.writer import write_undefined
from exactbayes.model.chains.folds import outputs_of
from exactbayes.model.core.queries import variables_of
from exactbayes.model.derivation import MOST_ROWS, MOST_TERMS, Page, rows_left_out, words
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import keys
from exactbayes.queries.moments import Mean, Moments
from exactbayes.queries.probability import Probability
from exactbayes.queries.question import Question

# Each part of a method cuts itself short, and several rows of an answer may follow.
_MOST_STEPS = 200
_METHODS: dict[str, list[Callable[[Page, Request], None]]] = {
    "P": [write_steps, write_chance],
    **{function: [write_steps, write_moment] for function in ("E", "Var", "sd")},
}


def write_chain_question(page: Page, question: Question) -> bool:
    """Write the working of a question if it follows a chain on, and return whether it does."""
    network, named = question.context.network, list(variables_of(question.call))
    if not outputs_of(named, network):
        return False
    page.heading(words("Assumptions"))
    used = reach(named, lambda variable: network.parents.get(variable, ()))
    write_assumed(
        page, network, [network.conditionals[v] for v in used if v in network.conditionals]
    )
    if not isinstance(question, Probability | Mean | Moments):
        _write_method(page)
        return True
    request = Request(page, question)
    try:
        methods = _METHODS.get(request.function, ()) if request.rows else ()
        by_first(page, methods, request, most_steps=_MOST_STEPS)
    except UnsuitedError:
        _write_in_short(page, request)
    if left_out := len(request.all_rows) - len(request.rows):
        page.add(rows_left_out(left_out))
    defined = set(request.all_rows)
    for row in [row for row in keys(question.given.bare) if row not in defined][:MOST_ROWS]:
        values = [question.table.cells[key + row] for key, _ in request.events]
        write_undefined(page, question.given.at(row), values)
    return True


def _write_method(page: Page) -> None:
    page.heading(words("Method"))
    page.say(
        "This is a summary: no short method suits. The states that the chain can reach are listed, "
        "and the equations that their moves give are solved exactly."
    )


def _write_in_short(page: Page, request: Request) -> None:
    _write_method(page)
    for row in request.rows:
        for key, asked in page.first(request.events, MOST_TERMS, states_left_out):
            is_chance = request.function == "P"
            name = (
                request.chance(asked, request.given(row))
                if is_chance
                else request.moment(request.function, row)
            )
            page.equation(name, request.value(row, key), result=True)


def write_chain_posterior(page: Page, problem: ProbabilityProblem) -> bool:
    """State the probabilities that another question rests on. Return whether a chain gives them."""
    if not outputs_of((table.variable for table in problem.tables), problem.network):
        return False
    problem.write_assumptions(page)
    _write_method(page)
    for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
        problem.write_answer(page, wanted)
    return True
