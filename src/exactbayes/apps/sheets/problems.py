"""One file as a problem: its prose and its queries in order, posed with some parameters' values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial

from exactbayes.apps.sheets.givens import kind_of, model_steps, table_of
from exactbayes.apps.sheets.omissions import ShownNumbers, omitted
from exactbayes.apps.sheets.parts import Part, PosedProblem
from exactbayes.apps.sheets.prose import Paragraph, Placeholder, filled, passages
from exactbayes.base.errors import Error, ModelError, Note, QueryError, Source
from exactbayes.base.keywords import keywords
from exactbayes.explain.answers import Answer
from exactbayes.language.expand.statements import expand
from exactbayes.language.resolve.declarations import choices_of
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.queries import CHECKS, QueryStatement, read_query
from exactbayes.language.syntax import statements
from exactbayes.language.syntax.phrases import one_line, phrase_of
from exactbayes.language.syntax.statements import Block
from exactbayes.model.derivation import Grid, Prose, Remark, Step, remark
from exactbayes.numbers.arithmetic import (
    as_fraction,
    clear_of_0_and_1,
    exponent_of,
    fixed_point,
    label_value,
    number_text,
    round_half_up,
)
from exactbayes.numbers.terms import Term, in_decimals
from exactbayes.output.render.layout import answer_grid
from exactbayes.program import ask, compile_program, compile_statements
from exactbayes.queries.context import Setting

# A parameter's value, and how it is written.
ParameterDraw = Mapping[str, tuple[Fraction, str]]

# What may lie between prose and the query that it touches: only lines of comment.
_TOUCHING = re.compile(r"\n(?:[^\S\n]*#.*\n)*[^\S\n]*")
_PROSE_ONLY = re.compile(r"^[^\S\n]*#[^\S\n]*prose only[^\S\n]*$", re.MULTILINE | re.IGNORECASE)
_TABLES = keywords("block")


class Problem:
    """A model file read as a problem. `choices` holds what each varying parameter may be."""

    def __init__(self, source: Source, max_work: int) -> None:
        self.source, self._max_work = source, max_work
        self.program = compile_program(self.source)
        self.statements = read_statements(self.source)
        parameters = [
            statement
            for statement in expand(self.statements, {}).statements
            if isinstance(statement, statements.Param)
        ]
        self.choices = {
            param.names[0].text: choices_of(param) for param in parameters if param.choices
        }
        self._written = {
            param.names[0].text: one_line(param.value.span)
            for param in parameters
            if param.value and not param.is_prior
        }
        self.passages = list(passages(self.source, self.program.network.parameters))
        self.questions = [query for query in self.program.queries if query.mode not in CHECKS]
        if not self.questions:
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
        starts = {question.span.start for question in self.questions}
        for _, is_title, span in self.passages:
            following = _TOUCHING.match(self.source.text, span.end)
            if (
                not is_title
                and span.text.rstrip().endswith(("?", "？"))
                and not (following and following.end() in starts)
            ):
                yield Note("no query is right below this question, so it is not a part", span)

    @cached_property
    def omitted(self) -> list[statements.Statement]:
        """The statements that its prose leaves out. With no prose, the model stands for it."""
        has_prose = len(self.passages) > 1 or not all(passage.is_title for passage in self.passages)
        if not has_prose or _PROSE_ONLY.search(self.source.text):
            return []
        placeholders = (placeholder.query for placeholder in self._placeholders)
        return omitted(self.statements, self._as_written.worded.items, placeholders, self._written)

    @cached_property
    def _as_written(self) -> "_Posing":
        """The posing with the values that the file states."""
        return _Posing(self, self.program.setting(self._max_work), self._written)

    @property
    def _placeholders(self) -> list[Placeholder]:
        parts = (part for passage in self.passages for text in passage.paragraphs for part in text)
        return [part for part in parts if isinstance(part, Placeholder)]

    @cached_property
    def shown(self) -> set[str]:
        """Parameters whose values can be read straight off the problem."""
        if not self.passages:
            return set(self.choices)
        placeholders = {
            placeholder.query for placeholder in self._placeholders if not placeholder.form
        }
        blocks = (
            statement
            for statement in self.statements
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
        numbers = {name: value for name, (value, _) in values.items()}
        try:
            compiled = compile_statements(self.statements, values=numbers)
            setting = compiled.setting(self._max_work)
            requirements = (query for query in self.program.queries if query.mode in modes)
            if compiled.errors or any(ask(setting, query).failed for query in requirements):
                return None
            return _Posing(
                self, setting, self._written | {n: text for n, (_, text) in values.items()}
            ).posed()
        except Error:
            return None


class _Posing:
    """Words a problem, and answers its parts, under one value for each parameter."""

    def __init__(self, problem: Problem, setting: Setting, written: Mapping[str, str]) -> None:
        self._problem, self._setting, self._written = problem, setting, written

    def posed(self) -> PosedProblem:
        return self.worded._replace(givens=self._steps(self._problem.omitted))

    @cached_property
    def worded(self) -> PosedProblem:
        problem, title = self._problem, remark()
        placed: list[tuple[int, Sequence[Step | Part]]] = []
        unasked = {question.span.start: question for question in problem.questions}
        for paragraphs, is_title, span in problem.passages:
            steps = [step for paragraph in paragraphs for step in self._prose(paragraph)]
            following = _TOUCHING.match(problem.source.text, span.end)
            if is_title and not title.parts and isinstance(steps[0], Remark):
                title = steps[0]
            elif following and not is_title and following.end() in unasked:
                # A problem's first words set the scene, up to the paragraph that asks.
                asking = self._prose(paragraphs[-1])
                scene = (
                    steps[: -len(asking)] if not placed and isinstance(asking[0], Remark) else []
                )
                asked = unasked.pop(following.end())
                _refuse_overridden_placeholder(paragraphs[-1], asking, asked)
                part = self._part(steps[len(scene) :], asked)
                placed.append((span.start, [*scene, part]))
            else:
                placed.append((span.start, steps))
        if not placed:
            placed.append((-1, self._steps(problem.statements)))
        placed += [(start, [self._part([], question)]) for start, question in unasked.items()]
        return PosedProblem(
            title, [item for _, items in sorted(placed, key=lambda pair: pair[0]) for item in items]
        )

    def _prose(self, paragraph: Paragraph) -> list[Step]:
        return filled(paragraph, self._written.get, self._value)

    def _part(self, prose: Sequence[Step], asked: QueryStatement) -> Part:
        return Part(prose, self._setting, asked, self._written)

    def _steps(self, model: Sequence[statements.Statement]) -> list[Step]:
        return list(model_steps(model, self._setting.network, self._written))

    def _value(self, placeholder: Placeholder) -> Term | Prose | list[Step]:
        query, form, span, _ = placeholder
        if query in self._written and not form:
            text = self._written[query]
            return Prose(text) if label_value(text) is not None else phrase_of(text)
        if query in _TABLES and query not in self._setting.network.parameters:
            blocks = (s for s in self._problem.statements if kind_of(s) == query)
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
        return _in_form(answer.table.cells[()], form)

    def _grid(self, answer: Answer, form: str) -> Grid:
        """The answer as a table: in the placeholder's form, or else in decimals if the model is."""
        grid = answer_grid(answer)._replace(decimals=False)
        has_decimals = not self._setting.network.shape.decimals.isdisjoint(answer.table.variables)
        formatted = in_decimals if has_decimals and not form else partial(_in_form, form=form)
        return grid._replace(rows=tuple(tuple(map(formatted, row)) for row in grid.rows))


def _refuse_overridden_placeholder(
    paragraph: Paragraph, steps: Sequence[Step], asked: QueryStatement
) -> None:
    """A placeholder shows the model's value, though a part's `where` may give another."""
    placeholders = {part.query: part for part in paragraph if isinstance(part, Placeholder)}
    for name, value in asked.bindings:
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


def _in_form(value: Term, form: str) -> Term:
    number = as_fraction(value) if form else None
    if number is None:
        return value
    shift = 2 if form.endswith("%") else 0
    if form != "%":
        places = int(form.strip(".%")) + shift
    elif not pow(10, 3 + shift, number.denominator):
        return f"{number_text(100 * number)}%"
    else:
        places = max(1 - exponent_of(abs(number.numerator), number.denominator), 1 + shift)
    units, places = clear_of_0_and_1(number, places, round_half_up)
    return fixed_point(units, places - shift) + ("%" if shift else "")
