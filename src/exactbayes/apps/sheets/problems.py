"""One file as a problem: its prose and its queries in order, posed with some parameters' values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from exactbayes.apps.sheets.figures import SheetStep
from exactbayes.apps.sheets.givens import model_steps
from exactbayes.apps.sheets.omissions import (
    Omissions,
    ShownNumbers,
    numbers_in,
    numbers_with_values,
    omitted,
)
from exactbayes.apps.sheets.outline import ProblemOutline, Section
from exactbayes.apps.sheets.parts import Part, PosedProblem, SheetPart, WordsPart
from exactbayes.apps.sheets.prose import Paragraph, Placeholder
from exactbayes.apps.sheets.slots import SlotFiller
from exactbayes.base.errors import Error, ModelError, Note, QueryError, Source, Span
from exactbayes.language.expand.statements import expand
from exactbayes.language.expand.words import (
    is_word_parameter,
    with_chosen_words,
    with_words,
    without_words,
)
from exactbayes.language.resolve.choices import Choice, choices_of
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.queries import CHECKS, QueryStatement
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Block
from exactbayes.model.derivation import Prose, Remark, Step, remark
from exactbayes.numbers.arithmetic import (
    as_fraction,
    label_value,
    round_half_up,
)
from exactbayes.program import ask, compile_program, compile_statements, open_include
from exactbayes.queries.context import Setting

# A parameter's value, and how it is written.
ParameterDraw = Mapping[str, tuple[Choice, str]]

_PROSE_ONLY = re.compile(r"^[^\S\n]*#[^\S\n]*prose only[^\S\n]*$", re.MULTILINE | re.IGNORECASE)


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
        if self.omitted.statements:
            yield Note(
                "the prose does not show all the numbers of the model, so those are printed too; "
                "a line `# prose only` stops that",
                self.omitted.statements[0].span,
            )
        queries = [section.query for section in self.outline.sections if section.query]
        for place in self.omitted.queries:
            yield Note(
                "the prose does not show a parameter of this query, so the query is printed too; "
                "a line `# prose only` stops that",
                queries[place].span,
            )
        yield from filter(None, map(self._stale_number, self.choices))
        yield from self.outline.notes
        yield from self._as_written.worded.notes

    def _stale_number(self, name: str) -> Note | None:
        """A note if a varying parameter's stated value is in digits above its first slot.

        A number that the model or a query has too may be there for that reason.
        """
        span, value = self.parameters[name].span, label_value(self._written.get(name, ""))
        others = " ".join(one_line(each.span) for each in self.model if each.span != span)
        if value is None or value in {0, 1, *numbers_in(others)}:
            return None
        above = ShownNumbers([remark(Prose(self.outline.text_above_slot(name)))])
        if not above.include_as_written({value}):
            return None
        message = (
            f"{name} varies, but the prose has {self._written[name]} in digits, which will not; "
            f"if that is {name}, write {{{name}}}"
        )
        return Note(message, span)

    @cached_property
    def is_prose_only(self) -> bool:
        return bool(_PROSE_ONLY.search(self.source.text))

    @cached_property
    def omitted(self) -> Omissions:
        """What its prose leaves out. With no prose, the model stands for it."""
        if not self.outline.has_prose or self.is_prose_only:
            return Omissions()
        slots = (slot for section in self.outline.sections for slot in section.slots)
        return omitted(self.model, self._as_written.worded.items, slots, self._written)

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
        self._slots = SlotFiller(problem.outline, problem.model, setting, written)
        self._notes: list[Note] = []

    def posed(self) -> PosedProblem:
        model, queries = self._problem.omitted
        for place in queries:
            self.worded.parts[place].state_query()
        return self.worded._replace(givens=self._model_steps(model))

    @cached_property
    def worded(self) -> PosedProblem:
        outline, title = self._problem.outline, remark()
        items: list[SheetStep | SheetPart] = []
        if not outline.has_prose:
            items += self._model_steps(self._problem.model)
        is_first_prose = True
        for section in outline.sections:
            steps = self._slots.filled(section.prose)
            if section.is_title and not title.parts and isinstance(steps[0], Remark):
                title = steps[0]
                continue
            if not section.is_part:
                items += steps
            else:
                # A problem's first words set the scene, up to the paragraph that asks.
                scene = self._scene(section) if is_first_prose else []
                items += scene
                shared = [item for item in items if not isinstance(item, SheetPart)]
                items.append(self._part(section, steps[len(scene) :], shared))
            if steps:
                is_first_prose = False
        notes = dict.fromkeys([*self._slots.notes, *self._notes])
        return PosedProblem(title, items, notes=list(notes))

    def _scene(self, section: Section) -> list[SheetStep]:
        """The steps before the section's last paragraph, if that paragraph opens with words."""
        if not section.paragraphs or not isinstance(
            self._slots.filled(section.paragraphs[-1:])[0], Remark
        ):
            return []
        return self._slots.filled(
            list(takewhile(lambda item: item is not section.paragraphs[-1], section.prose))
        )

    def _part(
        self, section: Section, prose: Sequence[SheetStep], shared: Sequence[SheetStep]
    ) -> SheetPart:
        """`shared` is the prose above it that belongs to no part."""
        solution = self._slots.filled(section.solution, may_round=True)
        if not section.query:
            return WordsPart(prose, section.settings, solution)
        asked = with_words(section.query, self._words)
        for asking in section.paragraphs[-1:]:
            _refuse_overridden_placeholder(asking, self._slots.filled([asking]), asked)
        part = Part(prose, section.settings, solution, self._setting, asked, self._written)
        if not part.is_in_notation and not self._shows_where(prose, shared, asked):
            part.state_where()
            message = "the prose does not show what this `where` gives, so the part states it"
            self._notes.append(Note(message, section.query.span))
        self._check_rounding(part, section.query.span)
        return part

    def _check_rounding(self, part: Part, span: Span) -> None:
        numbers = [n for n in map(as_fraction, part.answer.table.cells.values()) if n is not None]
        if part.settings.is_percent and not numbers:
            hint = "take `percent` out of this part's direction"
            raise QueryError("this answer is no number, so it is no percentage", span, hint)
        if part.places is None:
            return
        if not numbers:
            hint = "take `places` out of this part's direction"
            raise QueryError("this answer is no number, so it has no places", span, hint)
        if any(n and not round_half_up(part.scale * n, part.places) for n in numbers):
            message = "this answer is not 0, but its part's places round it to 0; ask for more"
            self._notes.append(Note(message, span))

    def _shows_where(
        self, prose: Sequence[SheetStep], shared: Sequence[SheetStep], asked: QueryStatement
    ) -> bool:
        """Whether a part's prose has the numbers that its `where` gives.

        A parameter's may be in words, or in the `shared` prose if the model has no use for it.
        """

        def numbers(values: Iterable[nodes.Expression]) -> set[Fraction]:
            return numbers_with_values(" ".join(one_line(v.span) for v in values), self._written)

        if not asked.bindings:
            return True
        in_part, above = ShownNumbers(prose), ShownNumbers(shared)
        return in_part.include_as_written(numbers(v for _, v in asked.cell_bindings)) and (
            self._problem.is_prose_only
            or all(
                in_part.include_itself(number)
                or (number not in self._slots.givens and above.include_as_written({number}))
                for number in numbers(v for _, v in asked.parameter_bindings)
            )
        )

    def _model_steps(self, model: Sequence[statements.Statement]) -> list[Step]:
        return list(
            model_steps(without_words(model, self._words), self._setting.network, self._written)
        )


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
