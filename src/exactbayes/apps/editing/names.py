"""What a name in a text means, where it is declared, and how to rename it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from exactbayes.apps.editing.analysis import Analysis, lines_of
from exactbayes.apps.editing.reference import STATEMENTS, usage
from exactbayes.apps.pictures.graph import joint_members
from exactbayes.apps.sheets.prose import Notation, Placeholder, passages
from exactbayes.base.errors import Error, ModelError, Source, Span
from exactbayes.base.keywords import KEYWORDS
from exactbayes.base.text import family_of, listed, name_text, printable, state_text
from exactbayes.language.syntax.grammar import tokens_of
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.scanner import chunks, words_in
from exactbayes.language.syntax.statements import Data, Define
from exactbayes.model.chains.folding import RuleTable, folded
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.derivation import Page
from exactbayes.model.network.parameters import Parameter
from exactbayes.model.network.variable import COUNT, REAL, Variable

# In notation, as in prose, braces that hold a list are a set of outcomes.
_SET = re.compile(r"\{[^{}]*,[^{}]*\}")
_UNDECLARED_KINDS = {REAL: ", a real number", COUNT: ", a count with no upper end"}
_HEADING = re.compile(r'"[^"\n]*"|[^\s,](?:[^,\n]*[^\s,])?')


class Word(NamedTuple):
    """One occurrence of a name or a keyword in the text."""

    text: str
    span: Span
    is_call: bool = False


def _words(source: Source, text: str, start: int) -> Iterator[Word]:
    for token in tokens_of(text):
        is_quoted = token.type == "STRING"
        if not (is_quoted or token.type == "NAME" or token.value.isalpha()):
            continue
        name = re.sub(r"\\(.)", r"\1", token.value[1:-1]) if is_quoted else token.value
        first, last = token.start_pos, token.end_pos
        is_call = text[last:].lstrip(" ").startswith("(") and name in FUNCTIONS
        is_call |= name == "uniform" and text[:first].rstrip().endswith("~")
        yield Word(normalize("NFC", name), Span(source, start + first, start + last), is_call)


def words_of(analysis: Analysis) -> Iterator[Word]:
    """The words of statements, of slots and notation in prose, and of inline data's headings."""
    source = analysis.source
    for chunk in chunks(source):
        yield from _words(source, chunk.text, chunk.span.start)
    for passage in passages(source, analysis.network.parameters):
        for part in (part for paragraph in passage.paragraphs for part in paragraph):
            if isinstance(part, Placeholder):
                yield from _words(source, part.query, part.start)
            elif isinstance(part, Notation):
                text = _SET.sub(lambda found: " " * len(found[0]), part.text)
                yield from _words(source, text, part.span.start + 1)
    for data in analysis.statements:
        if isinstance(data, Data) and "columns" not in data.options:
            first = re.search(r"\S.*", data.body)
            if not first:
                continue
            for cell in _HEADING.finditer(data.body, *first.span()):
                start = data.body_span.start
                span = Span(source, start + cell.start(), start + cell.end())
                yield Word(span.text.strip('"'), span)


def word_at(analysis: Analysis, offset: int) -> Word | None:
    return next((w for w in words_of(analysis) if w.span.start <= offset <= w.span.end), None)


def _variable(analysis: Analysis, name: str) -> Variable | None:
    network = analysis.network
    return network.variables.get([*network.shape.families.get(name, ()), name][0])


def _definition(analysis: Analysis, name: str) -> Define | None:
    """The `define` of this name, if it is about all the steps and so is no variable."""
    timeline = analysis.network.shape.timeline
    if not (timeline and name in timeline.definitions):
        return None
    included = (s for file in analysis.compiled.files.values() for s in file.statements)
    return next(
        s
        for s in (*analysis.statements, *included)
        if isinstance(s, Define) and s.name.text == name
    )


def declaration(analysis: Analysis, word: Word) -> Span | None:
    """Where a name is declared, which may be in an included file."""
    declared: Variable | Parameter | Define | None
    declared = _variable(analysis, word.text) or analysis.network.parameters.get(word.text)
    declared = declared or _definition(analysis, word.text)
    return declared.span if declared and not word.is_call else None


def included_path(analysis: Analysis, span: Span) -> Path | None:
    """The included file that a span is in, if it is not in the text itself."""
    if span.source.text is analysis.source.text:
        return None
    files = analysis.compiled.files.values()
    return next((file.path for file in files if file.source.name == span.source.name), None)


def meaning(analysis: Analysis, word: Word) -> str:
    """What the word means, as lines to be shown in a fixed width, or nothing."""
    network, name = analysis.network, word.text
    if word.is_call:
        return usage(name)
    if network.shape.timeline and name in network.shape.timeline.axes:
        return _start_and_rule(analysis, name)
    if variable := _variable(analysis, name):
        return described(analysis, variable.name)
    if definition := _definition(analysis, name):
        return printable(one_line(definition.span))
    if parameter := network.parameters.get(name):
        return printable(parameter.span.source.locate(parameter.span.start)[2].strip())
    if owners := [v for v in folded(network).conditionals if name in v.states]:
        return printable(f"a state of {listed(owners, most=4)}")
    return usage(name) if name in STATEMENTS else ""


def _start_and_rule(analysis: Analysis, family: str) -> str:
    """An endless family's first member, if that has a table of its own, and its rule."""
    tables = folded(analysis.network).conditionals.values()
    members = [table for table in tables if family_of(table.variable.name)[0] == family]
    rules = [table for table in members if isinstance(table, RuleTable)]
    shown = dict.fromkeys(table.variable.name for table in (*members[:1], *rules[:1]))
    return "\n\n".join(described(analysis, name) for name in shown)


def described(analysis: Analysis, name: str) -> str:
    """A variable's declaration and its table, as lines of text. It may be an X[t]."""
    network = folded(analysis.network)
    variable = network.variables[name]
    page = Page(variable in network.shape.decimals)
    states = list(map(state_text, variable.states[:12]))
    if variable.size > 12:
        states.append("...")
    domain = f" as {variable.kind}" if variable.kind else f" in {{{', '.join(states)}}}"
    domain = _UNDECLARED_KINDS.get(variable.kind, domain if states or variable.kind else "")
    # A table that is unfinished, or waits for a parameter, has nothing to show yet.
    with suppress(Error, NotImplementedError, KeyError):
        for member in dict.fromkeys([variable, joint_members(network, variable)[0]]):
            network.conditionals[member].bind(network.defaults).describe(page)
    lines = [f"{variable.role} {variable}{domain}"]
    if page.steps:
        lines += ["", *lines_of(page.steps)]
    return "\n".join(printable(line).rstrip() for line in lines)


def renamed(analysis: Analysis, word: Word, new: str) -> list[tuple[Span, str]]:
    """The edits that rename a word. If one could change what the text means, none is made."""
    old, new, network = word.text, normalize("NFC", new.strip().strip('"')), analysis.network
    if not (declared := declaration(analysis, word)):
        raise ModelError("only a declared variable, family or parameter can be renamed")
    if declared.source.text is not analysis.source.text:
        raise ModelError(f"{old} is declared in {declared.source.name}, so rename it by hand")
    states = {state for variable in network.conditionals for state in variable.states}
    if (
        old in KEYWORDS
        or old in states
        or any(old in loss.costs for loss in network.losses.values())
    ):
        raise ModelError(f"{old} is also a state, an action or a keyword, so rename it by hand")
    if not new or new in KEYWORDS or new in states or new in words_in(analysis.source.text):
        raise ModelError(f"{name_text(new)} is already in use")
    if _variable(analysis, old) and any(
        isinstance(s, Data) and s.path for s in analysis.statements
    ):
        raise ModelError(f"{old} names a column of a data file, which would have to change too")
    spans = sorted(
        {w.span for w in words_of(analysis) if w.text == old and not w.is_call},
        key=lambda span: span.start,
    )
    text = analysis.source.text
    for span in reversed(spans):
        text = text[: span.start] + name_text(new) + text[span.end :]
    source = Source("", text, analysis.source.folder, roots=analysis.source.roots)
    after = Analysis(source, includer=analysis.includer)
    names_after = {family_of(name)[0] for name in after.network.variables}
    if len(after.findings) > len(analysis.findings) or old in names_after:
        raise ModelError(f"{name_text(new)} cannot stand everywhere that {old} does")
    return [(span, name_text(new)) for span in spans]
