"""One reading of a text that may be half written: its faults, and its answers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from exactbayes.apps.editing.deadlines import within
from exactbayes.apps.editing.keys import QueryKeys, Stamp
from exactbayes.apps.editing.unreadable import is_mistyped_row, is_of_model
from exactbayes.base.errors import (
    Error,
    FileError,
    Fix,
    IncompleteError,
    LimitError,
    Note,
    Source,
    Span,
)
from exactbayes.base.text import counted, printable
from exactbayes.explain.answers import Answer
from exactbayes.language.resolve.data import Opener, open_data
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.reader import IncludedFile, Includer
from exactbayes.language.syntax.statements import Include, QueryStatement, Unreadable
from exactbayes.model.derivation import Step, plural_words, words
from exactbayes.output.render.layout import answer_equation, answer_grid, fitted
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import as_text, step_lines
from exactbayes.program import ask, compile_statements

_MOST_ROWS = 8
_LONGEST_BRIEF = 90
_MOST_FINDINGS = 100
_DECIMAL = r"\s[≈=] -?[0-9][-+.,e0-9]*"


class Finding(NamedTuple):
    """An error or a note, between two offsets. Only one about the model has `fixes`."""

    start: int
    end: int
    severity: Literal["error", "note"]
    message: str
    fixes: Sequence[Fix] = ()

    def moved(self, by: int) -> "Finding":
        return self._replace(start=self.start + by, end=self.end + by)


class Reply(NamedTuple):
    """A query's answer in one line, as the first `rows` of a table, and whole.

    Its findings count from the query's start. If it `is_lasting`, it holds as long as its
    question's key does.
    """

    brief: str = ""
    rows: list[list[str]] = []  # noqa: RUF012
    text: str = ""
    findings: list[Finding] = []  # noqa: RUF012
    is_lasting: bool = True


class KeyedQuery(NamedTuple):
    """A query, and the key under which its reply may be cached.

    The key changes with whatever can affect the reply, and is empty if the model is broken.
    """

    statement: QueryStatement
    key: str


def _no_files(statement: Include) -> IncludedFile:
    hint = "paste the model's text in place of this line, or open the network file by itself"
    raise FileError("the playground cannot include files", statement.span, hint)


class Analysis:
    """A text in an editor, compiled as far as it can be: its findings and its queries.

    `stamp` tells apart the versions of any files that the statements read. With no `includer`,
    as in the playground, `include` is an error.
    """

    def __init__(
        self,
        source: Source,
        opener: Opener = open_data,
        stamp: Stamp | None = None,
        includer: Includer = _no_files,
    ) -> None:
        self.includer = includer
        self.source, errors = source, list[Error]()
        try:
            self.statements = read_statements(source)
            model = list(filter(is_of_model, self.statements))
            self.compiled = compile_statements(model, opener, includer=includer)
        except Error as error:
            self.statements, model, self.compiled = [], [], compile_statements([])
            errors += error.errors
        self.network, faults = self.compiled.network, self.compiled.errors
        errors += faults + [
            statement.error
            for statement in self.statements
            if isinstance(statement, Unreadable) and not is_of_model(statement)
        ]
        whole = Span(source, 0, len(source.text))
        self.findings = [
            *(_finding(error, whole) for error in errors[:_MOST_FINDINGS]),
            *(self._note(note, whole) for note in self.network.notes),
        ]
        # The engine itself knows which answers an unfinished table spoils. Of any other fault,
        # it is not known what the line would have said.
        queries = [
            statement for statement in self.statements if isinstance(statement, QueryStatement)
        ]
        is_broken = not all(isinstance(error, IncompleteError) for error in faults)
        mistyped = [] if is_broken else [q for q in queries if is_mistyped_row(q, self.compiled)]
        keys = QueryKeys(model, self.compiled, stamp)
        # A mistyped row keeps its key, since its own error comes as its reply.
        self.questions: list[KeyedQuery] = []
        for query in queries:
            is_answered = not is_broken and (not mistyped or query in mistyped)
            self.questions.append(KeyedQuery(query, keys.of(query) if is_answered else ""))

    def _note(self, note: Note, whole: Span) -> Finding:
        """A note about the model. One about an included file is shown at the `include`."""
        span, message = note.span, note.message
        includes = {file.source.name: include for include, file in self.compiled.files.items()}
        while span and not whole.holds(span) and span.source.name in includes:
            span, message = includes.pop(span.source.name).span, f"{note.span}: {note.message}"
        return Finding(*_within(span, whole), "note", message)

    def answer(self, asked: QueryStatement) -> Answer:
        return ask(self.compiled.setting(), asked)

    def reply_within(self, seconds: float | None, asked: QueryStatement) -> Reply | None:
        """The reply, or None if it takes longer than `seconds`."""
        return within(seconds, lambda: self.reply(asked)) if seconds else self.reply(asked)

    def reply(self, asked: QueryStatement) -> Reply:
        span = asked.span
        try:
            answer = self.answer(asked._replace(explain=False, span=asked.subject))
        except Error as error:
            told = {(fault.message, fault.span) for fault in self.compiled.errors}
            untold = (fault for fault in error.errors if (fault.message, fault.span) not in told)
            findings = [_finding(fault, span).moved(-span.start) for fault in untold]
            return Reply(findings=findings, is_lasting=isinstance(error, LimitError))
        _, style = fitted(answer, Style())
        printer, text = TextPrinter(style), as_text(answer, Style())
        findings = [
            Finding(*_within(note.span, span), "note", note.message).moved(-span.start)
            for note in answer.notes
        ]
        if answer.failed:
            message = "\n".join(["this does not hold", *lines_of(answer.details)])
            findings.append(Finding(0, span.end - span.start, "error", message))
        if not answer.table.variables:
            _, *sides = printer.sides(answer_equation(answer))
            return Reply(_shortened("".join(sides).lstrip(" :")), [], text, findings)
        if answer.details and not answer.table.cells:
            brief = "; ".join(" ".join(lines_of([step])) for step in answer.details)
            return Reply(printable(brief), [], text, findings)
        grid = answer_grid(answer)
        rows = [[printer.term(heading) for heading in grid.headings]] + [
            ["".join(printer.cell(grid, column, cell)) for column, cell in enumerate(row)]
            for row in grid.rows[:_MOST_ROWS]
        ]
        brief = "; ".join(f"{' '.join(row[:-1])}: {row[-1]}" for row in rows[1:])
        more = len(grid.rows) - _MOST_ROWS
        if len(rows[0]) > 2 or len(brief) > _LONGEST_BRIEF or more > 0:
            brief = f"a table of {counted(len(grid.rows), 'row')}"
        if more > 0:
            rows.append([plural_words("and {count} more row", "and {count} more rows", more)])
        return Reply(printable(brief), [list(map(_shortened, row)) for row in rows], text, findings)


def lines_of(steps: Iterable[Step]) -> Iterator[str]:
    return (line for step in steps for line in step_lines(step, TextPrinter(Style())))


def _shortened(text: str) -> str:
    """A value cut to fit a line. The middle of the exact form goes, and the decimal stays."""
    aside = re.escape(words("(rounded: {values})", values="\0")).replace("\0", ".*")
    forms = re.fullmatch(rf"(.+)({_DECIMAL}|\s{aside})", text, re.DOTALL)
    exact, decimal = (forms[1], forms[2]) if forms else (text, "")
    room = max(_LONGEST_BRIEF - len(decimal), _LONGEST_BRIEF // 3)
    if len(exact) > room:
        exact = f"{exact[: room // 2]}…{exact[-room // 2 :]}"
    return printable(exact + decimal)


def _within(span: Span | None, whole: Span) -> tuple[int, int]:
    """The offsets of `span`, or of the first line of `whole` if the span is not within it."""
    if span and whole.holds(span):
        return span.start, span.end
    return whole.start, whole.start + len(whole.text.split("\n")[0])


def _finding(error: Error, whole: Span) -> Finding:
    span, lines, fixes = error.span, [error.message], error.fixes
    if span and span.source.text is not whole.source.text:
        lines[0] = f"{span}: {error.message}"
        # Such is an error in an included file, whose last place is the `include` in this text.
        span = next((place for place, _ in reversed(error.related) if whole.holds(place)), span)
        fixes = ()
    elif span and span.source.cause:
        lines[0] += f" ({span.source.cause})"
    for place, remark in error.related:
        if place != span:
            is_here = place.source.text is whole.source.text
            where = f"line {place.source.locate(place.start)[0]}" if is_here else place
            lines.append(f"{where}: {remark}")
    lines += [f"help: {hint}" for hint in error.hints]
    return Finding(*_within(span, whole), "error", "\n".join(map(printable, lines)), fixes)
