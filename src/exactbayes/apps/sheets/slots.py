"""Fills the slots of a problem's prose, and keeps a rounded slot from making a paper false."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import cast

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.forms import exact_decimal, in_form, is_rounded
from exactbayes.apps.sheets.givens import kind_of, table_of
from exactbayes.apps.sheets.omissions import (
    ShownNumbers,
    given_numbers,
)
from exactbayes.apps.sheets.outline import Material, ProblemOutline
from exactbayes.apps.sheets.prose import FORM, Placeholder, filled
from exactbayes.apps.sheets.textbook.quotations import book_step, book_term, plain_text
from exactbayes.base.errors import Error, ModelError, Note, QueryError, Span
from exactbayes.base.keywords import keywords
from exactbayes.base.languages import ENGLISH, decimal_text, in_language
from exactbayes.base.text import quoted
from exactbayes.explain.answers import Answer
from exactbayes.language.expand.words import (
    without_words,
)
from exactbayes.language.resolve.queries import read_query
from exactbayes.language.syntax import statements
from exactbayes.language.syntax.phrases import phrase_of
from exactbayes.language.syntax.scanner import words_in
from exactbayes.model.derivation import Grid, Prose, Step, words
from exactbayes.numbers.arithmetic import (
    Number,
    as_fraction,
    exact_text,
    label_value,
)
from exactbayes.numbers.terms import Term, in_decimals
from exactbayes.output.render.layout import answer_grid
from exactbayes.program import ask
from exactbayes.queries.context import Setting

_TABLES = keywords("block")
_SLOT = re.compile(f"(?P<query>.*?){FORM}")


class SlotFiller:
    """The slots' values in one setting, and `notes` on them. `written` spells each parameter."""

    def __init__(
        self,
        outline: ProblemOutline,
        model: Sequence[statements.Statement],
        setting: Setting,
        written: Mapping[str, str],
    ) -> None:
        self._outline, self._model = outline, model
        self._setting, self._written = setting, written
        self._words = setting.network.shape.words
        self.notes: list[Note] = []

    def filled(self, material: Sequence[Material], may_round: bool = False) -> list[SheetStep]:
        """Unless it `may_round`, a slot that rounds a given number has the exact one too."""
        spelt = partial(self._spelt, may_round=may_round)
        value = partial(self._value, may_round=may_round)
        steps: list[SheetStep] = []
        for item in material:
            steps += [item] if isinstance(item, Figure) else filled(item, spelt, value)
        return steps

    def _spelt(self, slot: str, span: Span, may_round: bool) -> str | None:
        """A slot in notation, as a model spells it. Braces that hold no number are a set's."""
        if re.fullmatch(r"\w+", slot):
            word = self._words.get(slot)
            return self._written.get(slot) if word is None else quoted(word)
        found = _SLOT.fullmatch(slot)
        if not found or not words_in(slot):
            return None
        try:
            table = ask(self._setting, read_query(found["query"])).table
        except Error:
            return None
        if table.variables or as_fraction(value := table.cells[()]) is None:
            return None
        placeholder = Placeholder(found["query"], found["form"] or "", span, span.start)
        if not placeholder.form or (not may_round and self._hides_given(placeholder, value)):
            return exact_text(cast(Number, value))
        with in_language(ENGLISH):
            return str(in_form(value, placeholder.form))

    @cached_property
    def _shown(self) -> ShownNumbers:
        sections = self._outline.sections
        return ShownNumbers([s for each in sections for s in self.filled(each.prose, True)])

    @cached_property
    def givens(self) -> set[Fraction]:
        return given_numbers(self._model, self._written)

    def _hides_given(self, slot: Placeholder, value: Term) -> bool:
        """Whether the slot rounds a given number that is nowhere exact. The teacher is told."""
        if not is_rounded(value, slot.form) or (number := as_fraction(value)) is None:
            return False
        names = set(words_in(slot.query))
        if names and names <= self._written.keys():
            exact = {each.query for each in self._outline.placeholders if not each.form}
            texts = [self._written[name] for name in names - exact]
            values = [label_value(text) for text in texts]
            hides = any(v is None or not self._shown.include_as_written({v}) for v in values)
        else:
            givens = {number, 1 - number, number / 100} & self.givens
            hides = bool(givens) and not any(map(self._shown.include_itself, givens))
        if hides:
            message = "this rounds a number that the answers rest on, so its exact value is printed"
            self.notes.append(Note(message, slot.span))
        return hides

    def _formatted(self, value: Term, slot: Placeholder, may_round: bool) -> Term:
        shown = in_form(value, slot.form)
        if may_round or not self._hides_given(slot, value):
            return shown
        decimal = isinstance(value, Fraction) and exact_decimal(value, slot.form.endswith("%"))
        exact = decimal or plain_text([book_term(phrase_of(exact_text(cast(Number, value))))])
        return words("{rounded} (exactly {exact})", rounded=str(shown), exact=exact)

    def _value(self, placeholder: Placeholder, may_round: bool) -> Term | Prose | list[Step]:
        query, form, span, _ = placeholder
        if query in self._words and not form:
            return Prose(self._words[query])
        if query in self._written and not form:
            text = self._written[query]
            is_number = label_value(text) is not None
            return Prose(decimal_text(text)) if is_number else book_term(phrase_of(text))
        if query in _TABLES and query not in self._setting.network.parameters:
            model = without_words(self._model, self._words)
            blocks = (s for s in model if kind_of(s) == query)
            found_tables = (table_of(s, self._setting.network, self._written) for s in blocks)
            if tables := [table for table in found_tables if table]:
                return list[Step](tables)
            raise ModelError(f"this model has no `{query} {{ ... }}` block to print", span)
        try:
            answer = ask(self._setting, read_query(query))
        except Error as error:
            first = error.errors[0]
            placed = QueryError(first.message, span)
            placed.hints = [
                *first.hints,
                "braces hold a query; for braces as text, write {{ and }}",
            ]
            raise placed from None
        if answer.table.variables:
            return [self._grid(answer, placeholder, may_round)]
        if form and as_fraction(answer.table.cells[()]) is None:
            raise QueryError(f"`:{form}` needs a number", span, "remove it")
        return self._formatted(answer.table.cells[()], placeholder, may_round)

    def _grid(self, answer: Answer, slot: Placeholder, may_round: bool) -> Grid:
        """The answer as a table: in the placeholder's form, or else in decimals if the model is."""
        grid = book_step(answer_grid(answer))._replace(decimals=False)
        has_decimals = not self._setting.network.shape.decimals.isdisjoint(answer.table.variables)
        in_slot_form = partial(self._formatted, slot=slot, may_round=may_round)
        formatted = in_decimals if has_decimals and not slot.form else in_slot_form
        return grid._replace(rows=tuple(tuple(map(formatted, row)) for row in grid.rows))
