"""A sheet or a key as a list of entries, which each format then writes in its own way."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.parts import Part, PosedProblem, SheetPart
from exactbayes.base.languages import decimal_text
from exactbayes.model.derivation import (
    Equation,
    Grid,
    Remark,
    Step,
    Tree,
    plural_words,
    sentence,
    words,
)
from exactbayes.numbers.arithmetic import number_text
from exactbayes.numbers.terms import Term
from exactbayes.output.render.style import Style

if TYPE_CHECKING:
    from exactbayes.apps.pictures.plots.picture import Picture

Show: TypeAlias = Literal["questions", "answers", "working"]

# The lines to answer in, under a part that states none.
DEFAULT_SPACE = 4


class Version(NamedTuple):
    """The start of one sheet's pages in a key."""

    title: str


class Title(NamedTuple):
    """The heading of a problem. `marks` is their total in words, if marks are printed."""

    number: int
    words: Remark
    marks: str


class SheetQuestion(NamedTuple):
    """A lettered part, with just what is printed of it.

    `marks` is in words, and `space` is the number of lines to answer in. The teacher's `solution`
    comes before the `working`. A part in words has no `result`.
    """

    label: str
    part: SheetPart
    shows: Show
    prose: Sequence[SheetStep]
    marks: str
    space: int = 0
    solution: Sequence[SheetStep] = ()
    working: Sequence[Step] = ()
    result: Term | Grid | None = None

    def working_style(self, style: Style) -> Style:
        """The sheet's style, with any further digits that this part's working needs."""
        return self.part.working_style(style) if isinstance(self.part, Part) else style

    def picture(self, style: Style) -> "Picture | None":
        """The plot that opens the working, if there is one."""
        if self.shows == "working" and isinstance(self.part, Part):
            return self.part.picture(style)
        return None


Entry: TypeAlias = Version | Title | SheetQuestion | SheetStep


class Sheet(NamedTuple):
    """A sheet or a key. A paper, which is handed in, has a field for a name and its `total` marks.

    If it `is_for_practice`, a reader can try each part, format allowing.
    """

    title: str
    subtitle: str
    entries: Sequence[Entry]
    is_for_practice: bool = False
    total: str = ""

    @property
    def is_key(self) -> bool:
        return any(isinstance(entry, Version) for entry in self.entries)

    @property
    def figures(self) -> list[Figure]:
        steps: list[Entry] = []
        for entry in self.entries:
            steps += (
                [*entry.prose, *entry.solution] if isinstance(entry, SheetQuestion) else [entry]
            )
        return list(dict.fromkeys(step for step in steps if isinstance(step, Figure)))


class _Layout(NamedTuple):
    """What is printed of each problem."""

    shows: Show
    has_prose: bool
    has_marks: bool
    space: int = 0


def sheet_of(
    title: str,
    subtitle: str,
    problems: Sequence[PosedProblem],
    shows: Show,
    space: int = DEFAULT_SPACE,
) -> Sheet:
    """A sheet. One that `shows` only questions is a paper; the others print only stated marks."""
    is_paper = shows == "questions"
    has_marks = any(part.settings.marks for problem in problems for part in problem.all_parts)
    layout = _Layout(shows, True, is_paper or has_marks, space)
    total = marks_text(sum((p.marks for p in problems), Fraction())) if is_paper else ""
    return Sheet(title, subtitle, list(_entries(problems, layout)), shows == "working", total)


def key_of(title: str, sheets: Sequence[Sequence[PosedProblem]], shows: Show) -> Sheet:
    entries: list[Entry] = list(_answer_grid(sheets))
    for number, problems in enumerate(sheets, 1):
        entries.append(Version(version(number)))
        entries += _entries(problems, _Layout(shows, shows == "working", True))
    # Translators: the document that gives the answers to a test.
    return Sheet(title, words("Key"), entries)


def version(number: int) -> str:
    return words("Version {number}", number=number)


def marks_text(marks: Fraction) -> str:
    if marks.denominator == 1:
        return plural_words("{count} mark", "{count} marks", int(marks))
    # Translators: {amount} is no whole number, as in 2.5.
    return words("{amount} marks", amount=decimal_text(number_text(marks)))


def labelled_parts(problem: PosedProblem) -> dict[SheetPart, str]:
    """Each part with its label: (a) to (z), and then (aa)."""
    return {
        part: f"({chr(ord('a') + place % 26) * (place // 26 + 1)})"
        for place, part in enumerate(problem.all_parts)
    }


def _answer_grid(sheets: Sequence[Sequence[PosedProblem]]) -> Iterator[Grid]:
    """A row for each version, and a column for each part that is a query."""
    answers = [
        {
            f"{number}{label}": _short_result(part)
            for number, problem in enumerate(problems, 1)
            for part, label in labelled_parts(problem).items()
            if isinstance(part, Part)
        }
        for problems in sheets
    ]
    if answers[0]:
        rows = tuple((str(number), *row.values()) for number, row in enumerate(answers, 1))
        yield Grid((words("Version"), *answers[0]), rows, labels=1)


def _short_result(part: Part) -> Term:
    if isinstance(part.result, Grid):
        # Translators: in a grid of answers, for an answer that is a table printed further on.
        return words("see below")
    if tabled := part.tabled(part.answer.table.cells[()]):
        # Translators: in a grid of answers. The {values} are what a printed normal table gives.
        return words("{answer} (table: {values})", answer=tabled[0], values=_either(tabled[1:]))
    return part.result


def _either(texts: Sequence[str]) -> str:
    return reduce(lambda one, other: words("{one} or {other}", one=one, other=other), texts)


def _by_table(part: Part) -> Iterator[Remark]:
    """What else is right, for whoever marks by hand."""
    variables, cells, _ = part.answer.table
    for value in cells.values():
        if not (tabled := part.tabled(value)):
            continue
        if variables:
            yield sentence(
                "A printed normal table gives {values} in place of {answer}.",
                values=_either(tabled[1:]),
                answer=tabled[0],
            )
        else:
            yield sentence("A printed normal table gives {values}.", values=_either(tabled[1:]))


def _entries(problems: Sequence[PosedProblem], layout: _Layout) -> Iterator[Entry]:
    for number, problem in enumerate(problems, 1):
        yield Title(number, problem.title, marks_text(problem.marks) if layout.has_marks else "")
        labels, earlier = labelled_parts(problem), dict[object, str]()
        for item in problem.printed:
            if isinstance(item, SheetPart):
                yield _question(item, labels[item], layout, earlier)
            elif layout.has_prose:
                yield item


def _question(
    part: SheetPart, label: str, layout: _Layout, earlier: dict[object, str]
) -> SheetQuestion:
    prose = [*part.prose, *(part.instruction if isinstance(part, Part) else ())]
    question = SheetQuestion(
        label,
        part,
        layout.shows,
        prose if layout.has_prose else (),
        marks_text(part.marks) if layout.has_marks else "",
    )
    if layout.shows == "questions":
        lines = part.settings.lines
        return question._replace(space=layout.space if lines is None else lines)
    if not isinstance(part, Part):
        return question._replace(solution=part.solution or [sentence("Answers will vary.")])
    if layout.shows == "answers":
        return question._replace(working=list(_by_table(part)), result=part.result)
    working = [*_unrepeated(part.working, label, earlier), *_by_table(part)]
    return question._replace(solution=part.solution, working=working, result=part.result)


def _unrepeated(
    sections: Sequence[Sequence[Step]], label: str, earlier: dict[object, str]
) -> Iterator[Step]:
    """The steps, with a reference in place of whatever an earlier part has printed.

    `earlier` holds the part in which each section, table or tree was first printed.
    """
    for first, *rest in sections:
        if (part := earlier.setdefault(tuple(rest) or (first,), label)) != label:
            is_given = not any(isinstance(step, Equation | Grid | Tree) for step in rest)
            if not is_given:
                yield from (first, sentence("As in {part}.", part=part))
            continue
        yield first
        for step in rest:
            part = earlier.setdefault(step, label) if isinstance(step, Grid | Tree) else label
            if part == label:
                yield step
            elif isinstance(step, Tree):
                yield sentence("See the tree in {part}.", part=part)
            else:
                yield sentence("See the table in {part}.", part=part)
