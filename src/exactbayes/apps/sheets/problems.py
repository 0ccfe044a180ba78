"""One file as a problem: its prose and its queries in order, posed with some parameters' values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.forms import in_form
from exactbayes.apps.sheets.givens import kind_of, model_steps, table_of
from exactbayes.apps.sheets.omissions import ShownNumbers, numbers_in, omitted
from exactbayes.apps.sheets.outline import Material, ProblemOutline, Section
from exactbayes.apps.sheets.parts import Part, PosedProblem, SheetPart, WordsPart
from exactbayes.apps.sheets.prose import Paragraph, Placeholder, filled
from exactbayes.apps.sheets.textbook.quotations import book_step, book_term
from exactbayes.base.errors import Error, ModelError, Note, QueryError, Source
from exactbayes.base.keywords import keywords
from exactbayes.base.languages import decimal_text
from exactbayes.base.text import quoted
from exactbayes.explain.answers import Answer
from exactbayes.language.expand.statements import expand
from exactbayes.language.expand.words import (
    is_word_parameter,
    with_chosen_words,
    with_words,
    without_words,
)
from exactbayes.language.resolve.choices import Choice, choices_of
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.queries import CHECKS, QueryStatement, read_query
from exactbayes.language.syntax import statements
from exactbayes.language.syntax.phrases import one_line, phrase_of
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import Block
from exactbayes.model.derivation import Grid, Prose, Remark, Step, remark
from exactbayes.numbers.arithmetic import (
    as_fraction,
    label_value,
)
from exactbayes.numbers.terms import Term, in_decimals
from exactbayes.output.render.layout import answer_grid
from exactbayes.program import ask, compile_program, compile_statements, open_include
from exactbayes.queries.context import Setting

# A parameter's value, and how it is written.
ParameterDraw = Mapping[str, tuple[Choice, str]]

_PROSE_ONLY = re.compile(r"^[^\S\n]*#[^\S\n]*prose only[^\S\n]*$", re.MULTILINE | re.IGNORECASE)
_TABLES = keywords("block")


class Problem:
    """A model file read as a problem. `choices` holds what each varying parameter may be."""

    def __init__(self, source: Source, max_work: int) -> None:
        self.source, self._max_work = source, max_work
        self.program = compile_program(self.source)
        self.statements = read_statements(self.source)
        self.parameters = dict(_parameters(self.statements))
        self.model = list(_with_included(self.statements, set()))
        self.choices = {
            name: choices_of(param) for name, param in self.parameters.items() if param.choices
        }
        self._words = self.program.network.shape.words
        self._written = {
            name: one_line(param.value.span)
            for name, param in _parameters(self.model)
            if param.value and not param.is_prior and name not in self._words
        }
        self.outline = ProblemOutline(
            self.source,
            {*self.program.network.parameters, *self._words},
            [query for query in self.program.queries if query.mode not in CHECKS],
        )
        if not any(section.is_part for section in self.outline.sections):
            raise ModelError(
                f"{source.name} asks nothing, so it makes no problem",
                help="add a query, such as P(X=1)",
            )

    @property
    def notes(self) -> Iterator[Note]:
        yield from self.program.network.notes
        if self.omitted:
            yield Note(
                "the prose does not show all the numbers of the model, so those are printed too; "
                "a line `# prose only` stops that",
                self.omitted[0].span,
            )
        yield from self.outline.notes

    @cached_property
    def omitted(self) -> list[statements.Statement]:
        """The statements that its prose leaves out. With no prose, the model stands for it."""
        if not self.outline.has_prose or _PROSE_ONLY.search(self.source.text):
            return []
        placeholders = (placeholder.query for placeholder in self.outline.placeholders)
        return omitted(self.model, self._as_written.worded.items, placeholders, self._written)

    @cached_property
    def _as_written(self) -> "_Posing":
        """The posing with the values that the file states."""
        return _Posing(self, self.program.setting(self._max_work), self._written)

    @cached_property
    def shown(self) -> set[str]:
        """Parameters whose values can be read straight off the problem."""
        if not self.outline.has_prose:
            return set(self.choices)
        placeholders = {slot.query for slot in self.outline.placeholders if not slot.form}
        blocks = (
            statement
            for statement in self.model
            if isinstance(statement, Block) and statement.kind in placeholders
        )
        return placeholders | {
            cell.span.text for block in blocks for row in block.rows for cell in row.cells
        }

    def stated(self, modes: Sequence[str] = CHECKS) -> PosedProblem:
        """The problem with its stated values, under which its checks of `modes` must hold."""
        setting = self.program.setting(self._max_work)
        for asked in (query for query in self.program.queries if query.mode in modes):
            if ask(setting, asked).failed:
                hint = f"mend it or remove it; `exactbayes run {self.source.name}` shows both sides"
                raise QueryError("this does not hold, so no sheet is made", asked.span, hint)
        return self._as_written.posed()

    def drawn(
        self, values: ParameterDraw, modes: Sequence[str] = ("require",)
    ) -> PosedProblem | None:
        """The problem with these values.

        None if they fail a `require`, or leave the model or a question with no meaning.
        """
        numbers = {name: value for name, (value, _) in values.items() if not isinstance(value, str)}
        words = {name: value for name, (value, _) in values.items() if isinstance(value, str)}
        try:
            compiled = compile_statements(with_chosen_words(self.statements, words), values=numbers)
            setting = compiled.setting(self._max_work)
            requirements = (query for query in self.program.queries if query.mode in modes)
            if compiled.errors or any(ask(setting, query).failed for query in requirements):
                return None
            written = self._written | {name: values[name][1] for name in numbers}
            return _Posing(self, setting, written).posed()
        except Error:
            return None


class _Posing:
    """Words a problem, and answers its parts, under one value for each parameter."""

    def __init__(self, problem: Problem, setting: Setting, written: Mapping[str, str]) -> None:
        self._problem, self._setting, self._written = problem, setting, written
        self._words = setting.network.shape.words

    def posed(self) -> PosedProblem:
        return self.worded._replace(givens=self._model_steps(self._problem.omitted))

    @cached_property
    def worded(self) -> PosedProblem:
        outline, title = self._problem.outline, remark()
        items: list[SheetStep | SheetPart] = []
        if not outline.has_prose:
            items += self._model_steps(self._problem.model)
        is_first_prose = True
        for section in outline.sections:
            steps = self._prose(section.prose)
            if section.is_title and not title.parts and isinstance(steps[0], Remark):
                title = steps[0]
                continue
            if not section.is_part:
                items += steps
            else:
                # A problem's first words set the scene, up to the paragraph that asks.
                scene = self._scene(section) if is_first_prose else []
                items += [*scene, self._part(section, steps[len(scene) :])]
            if steps:
                is_first_prose = False
        return PosedProblem(title, items)

    def _scene(self, section: Section) -> list[SheetStep]:
        """The steps before the section's last paragraph, if that paragraph opens with words."""
        if not section.paragraphs or not isinstance(
            self._prose(section.paragraphs[-1:])[0], Remark
        ):
            return []
        return self._prose(
            list(takewhile(lambda item: item is not section.paragraphs[-1], section.prose))
        )

    def _prose(self, material: Sequence[Material]) -> list[SheetStep]:
        steps: list[SheetStep] = []
        for item in material:
            steps += [item] if isinstance(item, Figure) else filled(item, self._spelt, self._value)
        return steps

    def _spelt(self, parameter: str) -> str | None:
        word = self._words.get(parameter)
        return self._written.get(parameter) if word is None else quoted(word)

    def _part(self, section: Section, prose: Sequence[SheetStep]) -> SheetPart:
        solution = self._prose(section.solution)
        if not section.query:
            return WordsPart(prose, section.settings, solution)
        asked = with_words(section.query, self._words)
        for asking in section.paragraphs[-1:]:
            _refuse_overridden_placeholder(asking, self._prose([asking]), asked)
        part = Part(prose, section.settings, solution, self._setting, asked, self._written)
        if not part.is_in_notation and not self._shows_cells(prose, asked):
            part.state_where()
        values = part.answer.table.cells.values()
        if part.places is not None and all(as_fraction(value) is None for value in values):
            hint = "take `places` out of this part's direction"
            raise QueryError("this answer is no number, so it has no places", asked.span, hint)
        return part

    def _shows_cells(self, prose: Sequence[SheetStep], asked: QueryStatement) -> bool:
        """Whether a part's prose has the numbers that its `where` gives to cells."""
        if not asked.cell_bindings:
            return True
        text = " ".join(one_line(value.span) for _, value in asked.cell_bindings)
        values = (self._written.get(word, "") for word in words_in(text))
        return ShownNumbers(prose).include_as_written(numbers_in(" ".join([text, *values])))

    def _model_steps(self, model: Sequence[statements.Statement]) -> list[Step]:
        return list(
            model_steps(without_words(model, self._words), self._setting.network, self._written)
        )

    def _value(self, placeholder: Placeholder) -> Term | Prose | list[Step]:
        query, form, span, _ = placeholder
        if query in self._words and not form:
            return Prose(self._words[query])
        if query in self._written and not form:
            text = self._written[query]
            is_number = label_value(text) is not None
            return Prose(decimal_text(text)) if is_number else book_term(phrase_of(text))
        if query in _TABLES and query not in self._setting.network.parameters:
            model = without_words(self._problem.model, self._words)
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
            return [self._grid(answer, form)]
        if form and as_fraction(answer.table.cells[()]) is None:
            raise QueryError(f"`:{form}` needs a number", span, "remove it")
        return in_form(answer.table.cells[()], form)

    def _grid(self, answer: Answer, form: str) -> Grid:
        """The answer as a table: in the placeholder's form, or else in decimals if the model is."""
        grid = book_step(answer_grid(answer))._replace(decimals=False)
        has_decimals = not self._setting.network.shape.decimals.isdisjoint(answer.table.variables)
        formatted = in_decimals if has_decimals and not form else partial(in_form, form=form)
        return grid._replace(rows=tuple(tuple(map(formatted, row)) for row in grid.rows))


def _refuse_overridden_placeholder(
    paragraph: Paragraph, steps: Sequence[SheetStep], asked: QueryStatement
) -> None:
    """A placeholder shows the model's value, though a part's `where` may give another."""
    placeholders = {part.query: part for part in paragraph if isinstance(part, Placeholder)}
    for name, value in asked.parameter_bindings:
        number = label_value(one_line(value.span))
        if (
            name.text in placeholders
            and number is not None
            and not ShownNumbers(steps).include(number)
        ):
            raise ModelError(
                f"this shows the model's {name.text}, but the query below gives it another value",
                placeholders[name.text].span,
                f"write {one_line(value.span)} in the prose, or take away the `where`",
            )


def _with_included(
    model: Sequence[statements.Statement], seen: set[Path]
) -> Iterator[statements.Statement]:
    """The statements, with those of each included model once, in place of its `include`."""
    for statement in model:
        if not isinstance(statement, statements.Include):
            yield statement
        elif (file := open_include(statement)).path not in seen:
            seen.add(file.path)
            yield from [statement] if file.network else _with_included(file.statements, seen)


def _parameters(model: Sequence[statements.Statement]) -> Iterator[tuple[str, statements.Param]]:
    """Each parameter's name and declaration, in the order of the file."""
    words = [s for s in model if is_word_parameter(s)]
    numbers = [s for s in expand(model, {}).statements if isinstance(s, statements.Param)]
    for param in sorted([*numbers, *words], key=lambda param: param.span.start):
        yield from ((name.text, param) for name in param.names)
