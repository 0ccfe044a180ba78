"""The words for `solve ... for n in 1..100`."""

from collections.abc import Iterator
from itertools import groupby

from exactbayes.base.errors import Error
from exactbayes.explain.questions.writer import in_cell
from exactbayes.explain.working import page_for, write_questions
from exactbayes.model.derivation import (
    MOST_TERMS,
    Grid,
    Heading,
    Page,
    Step,
    rows_cut_short,
    words,
    words_as,
)
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import Identifier, Term
from exactbayes.queries.context import context_of
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.searching import SearchedComparison, Trial

_LONGEST_RUN = 4


def working_of_search(search: SearchedComparison) -> list[Step]:
    """The working at one number, and then the outcome at each."""
    page = _page_at(search, _example(search))
    for key in page.first(search.table.cells):
        page.heading(in_cell(words("Number by number"), search.table, key))
        page.say("Each value of {name} is tested exactly.", name=Identifier(search.name))
        trial = next(trial for trial in search.trials.values() if isinstance(trial, Trial))
        sides = [words("left side"), words("right side")] if trial.sides else []
        rows = list(_rows(search, key, len(sides)))
        headings: tuple[Term, ...] = (
            Identifier(search.name),
            *sides,
            words_as("whether a comparison holds", "outcome"),
        )
        page.add(Grid(headings, tuple(rows[:MOST_TERMS]), 1))
        if len(rows) > MOST_TERMS:
            page.add(rows_cut_short(MOST_TERMS, len(rows)))
    return page.steps


def _example(search: SearchedComparison) -> int:
    """The least number at which the comparison holds, or else at which the model is valid."""
    valid = {n: trial for n, trial in search.trials.items() if isinstance(trial, Trial)}
    holding = (n for n, trial in valid.items() if True in trial.verdicts.cells.values())
    return next(holding, min(valid))


def _page_at(search: SearchedComparison, number: int) -> Page:
    """A page with the working of what is compared, at one number."""
    resolved = next(c for c in search.query.candidates if c.value == number).resolve()
    assert not isinstance(resolved, Error)
    network, query = resolved
    answers = QueryEvaluator(context_of(search.setting._replace(network=network), query))
    answers.table(query.body)
    others = {name: value for name, value in query.values.items() if name != search.name}
    page = page_for(query._replace(values=others), network)
    start = len(page.steps)
    write_questions(page, answers)
    case = f"{search.name} = {number}"
    page.steps[start:] = [
        # Translators: As in "Likelihoods, for S=1".
        Heading(words("{heading}, for {case}", heading=step.text, case=case))
        if isinstance(step, Heading)
        else step
        for step in page.steps[start:]
    ]
    return page


def _rows(search: SearchedComparison, key: Key, sides: int) -> Iterator[tuple[Term, ...]]:
    """A row for each number, but that dots stand for the middle of a long run of one outcome."""
    for outcome, group in groupby(search.trials, lambda n: _outcome(search.trials[n], key)):
        run = list(group)
        for number in run if len(run) <= _LONGEST_RUN else (run[0], None, run[-1]):
            trial = None if number is None else search.trials[number]
            values: list[Term] = [""] * sides
            if isinstance(trial, Trial):
                values = [side.at(trial.verdicts.variables, key) for side in trial.sides]
            yield "…" if number is None else number, *values, outcome


def _outcome(trial: Trial | Error, key: Key) -> str:
    if isinstance(trial, Error):
        return words("the model is not valid")
    if isinstance(holds := trial.verdicts.cells[key], bool):
        # Translators: What a comparison does at some value of a parameter: it is true, or it is
        # false.
        return words("it holds") if holds else words("it fails")
    return words("the query is undefined")
