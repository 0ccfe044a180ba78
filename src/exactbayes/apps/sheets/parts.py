"""A problem as it is posed: its parts, each with its answer, its working and its slips."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.apps.sheets.directions import PartSettings
from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.forms import to_places
from exactbayes.apps.sheets.normal_tables import tabled_values
from exactbayes.apps.sheets.notation import names_in, with_numbers
from exactbayes.apps.sheets.textbook.forms import Form
from exactbayes.apps.sheets.textbook.labels import book_picture
from exactbayes.apps.sheets.textbook.quotations import book_form, book_step, book_term
from exactbayes.apps.sheets.textbook.statements import assumptions, paragraph, question
from exactbayes.base.errors import Note
from exactbayes.base.languages import decimal_text
from exactbayes.explain.answers import Answer, ParametersHeading
from exactbayes.explain.working import is_in_decimals
from exactbayes.language.resolve.queries import QueryStatement, read_query, resolve_query
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.phrases import one_line, phrase_of
from exactbayes.language.syntax.scanner import words_in
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.derivation import Grid, Heading, Remark, Step, plural, sentence, words
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import as_fraction, clear_of_0_and_1, round_half_up
from exactbayes.numbers.terms import DecimalTerm, Identifier, Phrase, Term, joined, phrase
from exactbayes.output.render.formats import render
from exactbayes.output.render.layout import answer_grid
from exactbayes.output.render.printer import (
    MOST_GUARD_DIGITS,
    TextPrinter,
    is_short_decimal,
    significant,
)
from exactbayes.output.render.style import Style
from exactbayes.program import ask
from exactbayes.queries.context import Setting
from exactbayes.queries.slips import Slip, slips

if TYPE_CHECKING:
    from exactbayes.apps.pictures.plots.picture import Picture

_LONGEST_FRACTION = 10**12
_PERCENT_DIGITS = 2


class SheetPart:
    """A lettered part of a problem. Its `solution` is what the teacher wrote."""

    def __init__(
        self, prose: Sequence[SheetStep], settings: PartSettings, solution: Sequence[SheetStep]
    ) -> None:
        self.prose, self.settings, self.solution = prose, settings, solution
        # Without any question that is made from the query.
        self.own_prose = prose
        # What tells this part's versions apart.
        self.wording = prose

    @property
    def marks(self) -> Fraction:
        return self.settings.marks or Fraction(1)


class WordsPart(SheetPart):
    """A part that is answered in words, and so has no answer but the teacher's."""


class Part(SheetPart):
    """A part that is a query. Its working and its slips are found only if a sheet prints them."""

    def __init__(
        self,
        prose: Sequence[SheetStep],
        settings: PartSettings,
        solution: Sequence[SheetStep],
        setting: Setting,
        asked: QueryStatement,
        written: Mapping[str, str],
    ) -> None:
        """`written` spells each parameter. With no `prose` it is asked in its own notation."""
        self._setting, self._asked = setting, with_numbers(asked, setting.network, written)
        rebound = {name.text for name, _ in asked.parameter_bindings}
        if sought := asked.unknown_parameter:
            rebound.add(sought.text)
        self._written = {
            n: t for n, t in written.items() if n not in rebound and asked.mode != "formula"
        }
        self.parameters = self._written.keys() & words_in(one_line(asked.span))
        super().__init__(prose, settings, solution)
        self.is_in_notation = all(isinstance(step, Figure) for step in prose)
        if self.is_in_notation:
            self.prose = self.wording = [self._in_notation(), *prose]
        self.states_where = self.is_in_notation
        self.answer: Answer = ask(setting, asked._replace(explain=False))

    @property
    def places(self) -> int | None:
        """The decimal places that the teacher asks for."""
        return self.settings.places

    @cached_property
    def is_in_hundredths(self) -> bool:
        """Whether the query makes a percentage itself, as `100 * P(A)` does."""
        product = self._asked.expression
        if not isinstance(product, nodes.Chain) or set(product.operators) != {"*"}:
            return False
        factors = [factor.span.text for factor in product.operands]
        chances = [text for text in factors if re.match(r"(\(1 *- *)?P\(", text)]
        return len(factors) == 2 and "100" in factors and bool(chances)

    @property
    def scale(self) -> int:
        """What the answer is multiplied by, to be in the units that are asked for."""
        return 100 if self.settings.is_percent and not self.is_in_hundredths else 1

    def rounded(self, number: Fraction, places: int) -> str:
        return to_places(self.scale * number, places, "%" * self.settings.is_percent)

    def tabled(self, value: Term) -> list[str]:
        """One value of the answer as a decimal, and then any others that a normal table gives."""
        if not (others := tabled_values(value)) or (number := as_fraction(value)) is None:
            return []
        usual = clear_of_0_and_1(number, 4, round_half_up)[1] - (2 if self.scale > 1 else 0)
        places = usual if self.places is None else self.places
        texts = list(dict.fromkeys(self.rounded(n, places) for n in (number, *sorted(others))))
        return texts if len(texts) > 1 else []

    @property
    def instruction(self) -> list[Remark]:
        """The sentences that ask for a percentage and for places, if the teacher does."""
        unit = [sentence("Give the answer as a percentage.")] if self.settings.is_percent else []
        return unit if self.places is None else [paragraph([*unit, rounding(self.places)])]

    @cached_property
    def query(self) -> QueryStatement:
        """Its parameters are spelt as numbers only in its text, so that is read again."""
        return read_query(one_line(self._asked.span))

    def _settings(self, text: str) -> list[Form]:
        """The values of the parameters that the text names."""
        named = words_in(text)
        return [book_form(setting_of(*each)) for each in self._written.items() if each[0] in named]

    def _in_notation(self) -> Remark:
        return question(self.query, self._settings(self._asked.span.text))

    def state_where(self) -> None:
        """Add to the prose what the query's `where` gives."""
        values = " ".join(value.span.text for _, value in self.query.bindings)
        stated = paragraph(assumptions(self.query, self._settings(values)))
        self.prose, self.states_where = [*self.prose, stated], True
        # A parameter that varies must have a slot, or a stale number in the prose could pass.
        if self.query.cell_bindings:
            self.wording = self.prose

    def state_query(self) -> None:
        """Add the question in notation, which has its `where` too, to the teacher's prose."""
        self.prose = [*self.own_prose, self._in_notation()]

    @cached_property
    def resolved(self) -> tuple[QuotedExpression, Network]:
        """What is asked, and of which network. Under a `for`, it is the first turn."""
        setting = self._setting
        iteration = next(resolve_query(self._asked, setting.network, setting.recompiler, {}))
        return iteration.query.body, iteration.network

    @cached_property
    def result(self) -> Term | Grid:
        """The answer, to the places asked for.

        Else it is in decimals if the problem is, and rounded if its fraction is too long.
        """
        has_decimals = is_in_decimals(*self.resolved)

        def shown(value: Term) -> Term:
            if isinstance(value, bool):
                return words("yes") if value else words("no")
            if self.places is not None and (number := as_fraction(value)) is not None:
                return self.rounded(number, self.places)
            if self.settings.is_percent and (number := as_fraction(value)) is not None:
                near = significant(self.scale * number, _PERCENT_DIGITS)
                return "≈ " * (not near.exact) + decimal_text(f"{near.text}%")
            if not isinstance(value, Fraction) or value.denominator == 1:
                return value
            is_long = value.denominator > _LONGEST_FRACTION
            return (
                DecimalTerm(value)
                if is_long or (has_decimals and is_short_decimal(value))
                else value
            )

        if not self.answer.table.variables:
            return book_term(shown(self.answer.table.cells[()]))
        grid = book_step(answer_grid(self.answer))
        return grid._replace(rows=tuple(tuple(map(shown, row)) for row in grid.rows))

    @cached_property
    def working(self) -> list[list[Step]]:
        """The working, in sections. It gives a parameter's value only if it names that one."""
        explained = ask(self._setting, self._asked._replace(explain=True))
        sections: list[list[Step]] = [[]]
        for step in explained.working:
            if isinstance(step, Heading):
                sections.append([])
            sections[-1].append(step)
        sections = [
            section
            for section in sections
            if section and not isinstance(section[0], ParametersHeading)
        ]
        named = {name for section in sections for step in section for name in names_in(step)}
        values = [setting_of(name, text) for name, text in self._written.items() if name in named]
        if values:
            sections.insert(0, [sentence("Here {values}.", values=joined(values))])
        return [list(map(book_step, section)) for section in sections]

    def working_style(self, style: Style) -> Style:
        """The style, with so many digits that the working's decimals round to the answer."""
        if (places := self.places) is None:
            return style
        values = [value for value in map(as_fraction, self.answer.table.cells.values()) if value]
        for digits in range(style.digits, style.digits + places + MOST_GUARD_DIGITS):
            shown = (Fraction(significant(value, digits).text) for value in values)
            if all(
                self.rounded(a, places) == self.rounded(b, places) for a, b in zip(shown, values)
            ):
                break
        return style._replace(digits=digits)

    def picture(self, style: Style) -> "Picture | None":
        """The picture that opens the working, if the question has one."""
        return self._picture and book_picture(self._picture, self.query, self._decimal(style))

    @cached_property
    def _picture(self) -> "Picture | None":
        if not self._setting.network.has_densities:
            return None
        from exactbayes.apps.pictures.plots.choosing import picture_if_any

        return picture_if_any(self._setting, self._asked)

    def _decimal(self, style: Style) -> str:
        """The decimal that the answer is printed with, after its sign, if it has one."""
        if self.answer.table.variables:
            return ""
        printer = TextPrinter(style)
        if not (near := printer.decimal(self.answer.table.cells[()])):
            return ""
        if isinstance(self.result, str):
            return f"≈ {self.result.removeprefix('≈ ')}"
        return f"{'=' if near.exact else '≈'} {printer.numeral(near.text)}"

    @cached_property
    def slips(self) -> Sequence[Slip]:
        is_plain = self._asked.mode == "ask" and not self._asked.loops
        return slips(self._setting, self._asked) if is_plain else ()


class PosedProblem(NamedTuple):
    """A problem with a value for each parameter.

    Its `items` are prose, and the parts. `givens` are what the prose leaves unsaid.
    """

    title: Remark
    items: Sequence[SheetStep | SheetPart]
    givens: Sequence[Step] = ()
    notes: Sequence[Note] = ()

    @property
    def printed(self) -> list[SheetStep | SheetPart]:
        first = self.items.index(self.all_parts[0])
        return [*self.items[:first], *self.givens, *self.items[first:]]

    @property
    def all_parts(self) -> list[SheetPart]:
        return [item for item in self.items if isinstance(item, SheetPart)]

    @property
    def parts(self) -> list[Part]:
        """The parts that are queries."""
        return [item for item in self.items if isinstance(item, Part)]

    @property
    def marks(self) -> Fraction:
        return sum((part.marks for part in self.all_parts), Fraction())

    @property
    def answers(self) -> list[str]:
        return [render(part.answer, Style("json")) for part in self.parts]

    @property
    def wording(self) -> object:
        """All that a reader sees but the `givens`, which must not contradict it."""
        return self.title, *(
            tuple(item.wording) if isinstance(item, SheetPart) else item for item in self.items
        )


def rounding(places: int) -> Remark:
    if places == 0:
        return sentence("Round to a whole number.")
    return plural("Round to {count} decimal place.", "Round to {count} decimal places.", places)


def setting_of(name: str, text: str) -> Phrase:
    return phrase(Identifier(name), " ", "=", " ", phrase_of(text))
