"""The playground's picture of a network, with each variable's posterior as bars in its box."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from exactbayes.apps.editing.analysis import Analysis, KeyedQuery
from exactbayes.apps.editing.archives import LIBRARIES
from exactbayes.apps.editing.deadlines import within
from exactbayes.apps.pictures.graph import MOST_BARS, Bar, arrows, bars_of, drawn_together
from exactbayes.apps.pictures.values import state_label, with_value
from exactbayes.base import limits
from exactbayes.base.errors import Error, IncompleteError
from exactbayes.base.text import name_text, printable
from exactbayes.model.chains.folding import continuations, folded
from exactbayes.model.core.expressions import variables_in
from exactbayes.model.core.queries import (
    BareValue,
    Clause,
    EventClause,
    FixedState,
    ForcedValue,
    Measurement,
    Query,
    QueryCall,
    calls_in,
)
from exactbayes.model.derivation import comma_list, words
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.terms import all_of, joined
from exactbayes.queries.context import Context
from exactbayes.queries.posteriors import all_posteriors

T = TypeVar("T")


class Unavailable(Exception):
    """Something is left out of the picture. The argument tells the reader why."""


class TooSlow(Unavailable):
    """It ran out of time."""


def attempt(seconds: float, compute: Callable[[], T]) -> T:
    """The result of `compute`, if it comes in time and needs no library to be fetched."""
    try:
        result = within(seconds, compute)
    except Error as error:
        raise Unavailable(printable(error.errors[0].message)) from None
    except ModuleNotFoundError as error:
        if error.name not in LIBRARIES:
            raise
        raise Unavailable(words("These probabilities are not plain fractions.")) from None
    except (MemoryError, RecursionError):
        raise Unavailable(words("This is too large for the browser.")) from None
    if result is None:
        raise TooSlow(words("The bars take a while to work out."))
    return result


def _is_bare(clause: Clause) -> bool:
    return isinstance(clause, BareValue) or (
        isinstance(clause, FixedState) and clause.state is None
    )


class ChosenModel:
    """The model as the chosen query has it: with its `where`, and under its conditions.

    With no query it is the model as written. If there is an `obstacle`, it has no numbers.
    """

    def __init__(self, analysis: Analysis, chosen: KeyedQuery | None, seconds: float) -> None:
        self.analysis, self.asked = analysis, chosen.statement if chosen else None
        self.network = analysis.network
        self.query: Query | None = None
        self.obstacle: Unavailable | None = None
        try:
            self._resolve(seconds)
        except Unavailable as obstacle:
            self.obstacle = obstacle

    def _resolve(self, seconds: float) -> None:
        analysis, asked = self.analysis, self.asked
        is_broken = not all(isinstance(e, IncompleteError) for e in analysis.compiled.errors)
        if is_broken or not all(key for _, key in analysis.questions):
            raise Unavailable(words("The bars wait for an error to be mended."))
        if self.network.shape.timeline:
            raise Unavailable("")
        if asked and (asked.unknown or asked.mode == "formula"):
            raise Unavailable(words("This question leaves a number unknown, so there are no bars."))
        if asked:
            _, self.network, self.query = attempt(seconds, lambda: analysis.compiled.resolve(asked))

    @cached_property
    def context(self) -> Context:
        setting = self.analysis.compiled.setting()._replace(network=self.network)
        return Context(setting, self.query.values if self.query else self.network.defaults)

    @cached_property
    def calls(self) -> list[QueryCall]:
        return list(calls_in(self.query.body)) if self.query else []

    @cached_property
    def clauses(self) -> Sequence[Clause]:
        """The conditions of the first call that has any. One with no state fixes nothing."""
        given = next((call.given for call in self.calls if call.given), ())
        return [clause for clause in given if not _is_bare(clause)]

    def caption(self) -> str:
        """What the bars are the probabilities of."""
        settings = []
        if (query := self.query) and self.asked:
            named = [name.text for name, _ in self.asked.parameter_bindings]
            settings = [with_value(name_text(name), query.values[name]) for name in named]
            settings += [with_value(str(cell), value) for cell, value in query.cell_settings]
        conditions = joined(all_of([clause.term for clause in self.clauses]))
        if self.clauses and settings:
            return words(
                "Probabilities given {conditions}, where {settings}",
                conditions=conditions,
                settings=comma_list(settings),
            )
        if settings:
            return words("Probabilities where {settings}", settings=comma_list(settings))
        if self.clauses:
            return words("Probabilities given {conditions}", conditions=conditions)
        return words("Probabilities with no conditions")

    def marks(self) -> Iterator[tuple[Variable, dict[str, str]]]:
        """Each variable that a condition is about alone, with the class and the word for that."""
        # Translators: These two label a variable that a condition fixes, and one that do() sets.
        observed, forced = words("observed"), words("forced")
        for clause in self.clauses:
            if isinstance(clause, EventClause | Measurement):
                event = clause.event if isinstance(clause, EventClause) else clause.difference
                variables = variables_in([event])
            else:
                variables = [clause.variable]
            if isinstance(clause, ForcedValue) or (
                isinstance(clause, FixedState) and clause.forced and not clause.is_supposed
            ):
                yield variables[0], {"mark": "forced", "word": forced}
            elif len(variables) == 1:
                yield variables[0], {"mark": "observed", "word": observed}

    def bars(self) -> dict[Variable, list[Bar]]:
        if not any(variable.states for variable in self.network.conditionals):
            return {}
        _, answers = all_posteriors(self.context, self.clauses)
        return {
            table.variables[0]: bars_of(table.variables[0], table)
            for _, table in answers
            if table.variables
        }


def picture(model: ChosenModel, seconds: float) -> dict[str, Any]:
    """The boxes and the arrows. If there are no bars, the caption says why."""
    network = folded(model.network)
    size, obstacle = len(network.conditionals), model.obstacle
    if size > limits.DRAWN_VARIABLES:
        caption = words("{count} variables are too many to draw.", count=size)
        return {"size": size, "nodes": [], "edges": [], "caption": caption, "isSlow": False}
    bars: Mapping[Variable, list[Bar]] = {}
    if not obstacle:
        try:
            bars = attempt(seconds, model.bars)
        except Unavailable as error:
            obstacle = error
    number = {variable: place for place, variable in enumerate(network.conditionals)}
    edges = [
        (number[parent], number[child], "order" if child in network.by_order else "cause")
        for parent, child in arrows(network)
    ]
    edges += [(number[one], number[other], "draw") for one, other in drawn_together(network)]
    edges += [(number[one], number[other], "steps") for one, other in continuations(network)]
    marks = dict(model.marks())
    nodes = [
        {
            "name": variable.name,
            "label": printable(variable.name),
            "role": variable.role,
            "bars": [
                (printable(state), share, text)
                for state, share, text in bars.get(variable)
                or ([] if network.shape.timeline else _blank_bars(variable))
            ],
            **marks.get(variable, {}),
        }
        for variable in number
    ]
    caption = printable(model.caption()) if bars else str(obstacle or "")
    is_slow = isinstance(obstacle, TooSlow)
    return {"size": size, "nodes": nodes, "edges": edges, "caption": caption, "isSlow": is_slow}


def _blank_bars(variable: Variable) -> list[Bar]:
    """These keep a box at its size, so that the picture stays still while a line is typed."""
    labels = list(map(state_label, variable.states[:MOST_BARS]))
    if variable.size > MOST_BARS:
        labels[-1] = "…"
    return [Bar(label, 0, "") for label in labels]
