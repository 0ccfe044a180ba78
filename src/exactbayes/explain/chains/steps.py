"""A query about given steps or the long run, as a sum over the states at those steps."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from exactbayes.explain.chains.balance import LongRunShares
from exactbayes.explain.chains.equations import sum_of
from exactbayes.explain.chains.matrices import TransitionMatrix
from exactbayes.explain.chains.requests import AnswerRow, Request
from exactbayes.explain.chains.states import (
    StartCase,
    added_up,
    start_cases,
    start_step,
    variables_named,
)
from exactbayes.explain.continuous.drafts import require, require_equal
from exactbayes.explain.problem import states_left_out
from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.model.chains.rules import Slot
from exactbayes.model.core.expressions import number, variables_in
from exactbayes.model.core.queries import Clause, EventClause, FixedState, variables_of
from exactbayes.model.derivation import Page, rows_cut_short, words
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, divide, product, total
from exactbayes.numbers.terms import CompoundTerm, Term, compound

_MOST_PATHS = 50_000
_MOST_EVENTS = 8


class _Path(NamedTuple):
    """The chain's `state` so far, the `case` of the variables so far, and its probability."""

    state: ChainState
    case: dict[Variable, int]
    factors: tuple[Number, ...]

    @property
    def term(self) -> Term:
        return compound("*", *(factor for factor in self.factors if factor != 1))


class _Problem(NamedTuple):
    """A chain with its `starts` at `step` for each row, and the later `steps` that are named."""

    chain: MarkovChain
    matrix: TransitionMatrix
    step: int
    starts: Sequence[Sequence[StartCase]]
    steps: Sequence[int]


def write_steps(page: Page, request: Request) -> None:
    """Write the working of a question whose outputs are all members at given or late steps."""
    require(len(request.snapshots) == len(request.outputs))
    chain = MarkovChain(request.outputs, request.network)
    require(len({shot.is_late for shot in chain.snapshots.values()}) == 1)
    call, later = request.question.call, request.rows[0].later
    asked = [*variables_of(call._replace(given=later))]
    listed = [variable for variable in asked if variable not in chain.snapshots]
    named = [*listed, *variables_named(request.rows[0].listed_clauses)]
    step = start_step(request.network, chain, named, None)
    starts = [start_cases(request.context, chain, step, listed, row.listed) for row in request.rows]
    steps = sorted({shot.step for shot in chain.snapshots.values()})
    states = list(dict.fromkeys(case.state for cases in starts for case in cases))
    matrix = TransitionMatrix(chain, states, None if request.is_late else steps[-1] - step)
    matrix.write(page)
    require(not (request.is_late and listed))
    if matrix.is_independent:
        begun = [_listed_cases(matrix, cases, listed) for cases in starts]
        ended = _extended(chain, matrix, begun, steps[0] - 1, steps)
        for row, paths in zip(request.rows, ended):
            request.write_heading(page, words("Multiplication rule"), row)
            _write_answer(page, request, row, paths)
    elif request.is_late:
        _write_long_run(page, request, _Problem(chain, matrix, step, starts, steps))
    else:
        _write_given_steps(page, request, _Problem(chain, matrix, step, starts, steps))


def _listed_cases(
    matrix: TransitionMatrix, cases: Sequence[StartCase], listed: Sequence[Variable]
) -> list[_Path]:
    """A path for each case of the listed variables, where the state makes no difference."""
    law = added_up((tuple(case[v] for v in listed), p) for _, case, p in cases)
    return [_Path(matrix.states[0], dict(zip(listed, key)), (p,)) for key, p in law.items()]


def _write_given_steps(page: Page, request: Request, problem: _Problem) -> None:
    chain, matrix, step, starts, steps = problem
    begun = [[_Path(state, case, (p,)) for state, case, p in cases] for cases in starts]
    ended = _extended(chain, matrix, begun, step, steps, page)
    for row, cases, paths in zip(request.rows, starts, ended):
        request.write_heading(page, words("From the start"), row)
        matrix.names.write_start(page, step, added_up((state, p) for state, _, p in cases))
        if len(cases) > 1 or len(steps) > 1:
            page.say(
                "Each term is the start's probability, times the entry for each move from there."
            )
        else:
            page.say("What follows is read from the row for that state.")
        _write_answer(page, request, row, paths)


def _write_long_run(page: Page, request: Request, problem: _Problem) -> None:
    chain, matrix, step, starts, steps = problem
    shares = LongRunShares(matrix, request.letters)
    shares.write(page)
    for gap in (after - before for before, after in pairwise(steps)):
        matrix.write_power(page, matrix.power(shares.shares.values, gap), gap)
    for row, cases in zip(request.rows, starts):
        request.write_heading(page, words("The long run"), row)
        begun = _in_the_long_run(page, matrix, shares, step, row, cases)
        if len(steps) > 1:
            page.say("Each term is a state's share, times the entry for each move from there.")
        [paths] = _extended(chain, matrix, [begun], steps[0], steps)
        _write_answer(page, request, row, paths)


def _in_the_long_run(
    page: Page,
    matrix: TransitionMatrix,
    shares: LongRunShares,
    step: int,
    row: AnswerRow,
    cases: Sequence[StartCase],
) -> list[_Path]:
    chances: list[Number] = [1]
    if len(shares.classes) > 1:
        start = added_up((state, p) for state, _, p in cases)
        matrix.names.write_start(page, step, start)
        chances = shares.write_endings(page, start, row.listed.terms)
    return [
        _Path(state, {}, (chance, shares.shares.values[state]))
        for chance, members in zip(chances, shares.classes)
        for state in members
        if chance != 0
    ]


def _extended(
    chain: MarkovChain,
    matrix: TransitionMatrix,
    groups: list[list[_Path]],
    start: int,
    steps: Sequence[int],
    page: Page | None = None,
) -> list[list[_Path]]:
    """Groups of paths at a start, taken on through some steps. Any page gets the powers."""
    for before, step in zip([start, *steps], steps):
        if step > before:
            rows = matrix.power((path.state for paths in groups for path in paths), step - before)
            if page:
                matrix.write_power(page, rows, step - before)
            require(sum(len(rows[path.state]) for paths in groups for path in paths) <= _MOST_PATHS)
            groups = [
                [
                    _Path(target, path.case, (*path.factors, probability))
                    for path in paths
                    for target, probability in rows[path.state].items()
                ]
                for paths in groups
            ]
        for variable, shot in chain.snapshots.items():
            if shot.step == step:
                place = chain.slots.index(Slot(shot.series, 1))
                states = {label: state for state, label in enumerate(variable.labels)}
                require(all(path.state[place] in states for paths in groups for path in paths))
                groups = [
                    [p._replace(case=p.case | {variable: states[p.state[place]]}) for p in paths]
                    for paths in groups
                ]
    return groups


def _within(request: Request, paths: Sequence[_Path], clauses: Sequence[Clause]) -> list[_Path]:
    """The paths on which some clauses hold."""

    def holds(clause: Clause, case: dict[Variable, int]) -> object:
        if isinstance(clause, FixedState) and not clause.forced:
            return case[clause.variable] == clause.state
        require(isinstance(clause, EventClause))
        assert isinstance(clause, EventClause)
        return number(clause.event, request.context.values, case)

    return [path for path in paths if all(holds(clause, path.case) for clause in clauses)]


def _summed(paths: Sequence[_Path]) -> tuple[Term, Number]:
    return sum_of([path.term for path in paths]), total(product(path.factors) for path in paths)


def _write_answer(page: Page, request: Request, row: AnswerRow, paths: list[_Path]) -> None:
    listed, bottom = row.listed_clauses, None
    if row.later:
        paths = _within(request, paths, row.later)
        term, bottom = _summed(paths)
        page.equation(request.chance(row.later, listed), term, bottom)
    if request.function != "P":
        _write_moments(page, request, row, paths, 1 if bottom is None else bottom)
        return
    for key, asked in page.first(request.events, _MOST_EVENTS, states_left_out):
        term, top = _summed(_within(request, paths, asked))
        page.equation(request.chance([*asked, *row.later], listed), term, top, result=not row.later)
        if bottom is None:
            require_equal(top, request.value(row, key))
        else:
            request.write_quotient(page, row, key, asked, top, bottom)


def _write_moments(
    page: Page, request: Request, row: AnswerRow, paths: Sequence[_Path], bottom: Number
) -> None:
    [quantity] = request.question.call.subjects.expressions
    require(all(variable.states for variable in variables_in([quantity])))
    by_value: dict[Any, list[_Path]] = {}
    for path in paths:
        value = 0 + number(quantity.expression, request.context.values, path.case)
        by_value.setdefault(value, []).append(path)
    law, rows = {}, []
    for value, group in by_value.items():
        term, mass = _summed(group)
        law[value] = divide(mass, bottom)
        rows.append((value, term if bottom == 1 else CompoundTerm("/", (term, bottom)), law[value]))
    if any(isinstance(term, CompoundTerm) for _, term, _ in rows):
        # Translators: A column's heading: the arithmetic that gives the value in the next column.
        page.table([quantity.term, words("working"), words("probability")], rows, rows_cut_short)
    else:
        page.table([quantity.term, words("probability")], list(law.items()), rows_cut_short)
    mean = sum_of([compound("*", value, p) for value, p in law.items()])
    square = sum_of([compound("*", CompoundTerm("^", (value, 2)), p) for value, p in law.items()])
    request.write_moments(
        page,
        row,
        (mean, total(value * p for value, p in law.items())),
        (square, total(value * value * p for value, p in law.items())),
    )
