"""What the playground asks, in JSON. Its offsets count UTF-16 units, as JavaScript does."""

import json
import re
from collections.abc import Iterable
from contextlib import chdir, suppress
from itertools import islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from exactbayes.apps.editing import boxes, names
from exactbayes.apps.editing.analysis import Analysis, Finding
from exactbayes.apps.editing.archives import LIBRARIES, MissingArchives, in_fetched_language
from exactbayes.apps.editing.completion import completions, rest_of_word
from exactbayes.apps.editing.deadlines import within
from exactbayes.apps.editing.sliders import sliders
from exactbayes.apps.editing.upgrade import upgrade_edits
from exactbayes.base import limits
from exactbayes.base.errors import DataError, Edit, Error, Source, edited
from exactbayes.base.files import decoded, format_suffix
from exactbayes.base.languages import ENGLISH, in_language
from exactbayes.base.text import printable
from exactbayes.data.table import DataTable
from exactbayes.language.resolve.data import open_data
from exactbayes.language.syntax.statements import Data
from exactbayes.model.core.queries import calls_in
from exactbayes.model.derivation import words
from exactbayes.output.network_files import network_text
from exactbayes.output.render.layout import fitted, layout
from exactbayes.output.render.mathml import TypesetHtml
from exactbayes.output.render.style import Style
from exactbayes.program import DATA_ENDINGS, load_program
from exactbayes.queries.context import context_of

if TYPE_CHECKING:
    from exactbayes.apps.pictures.plots.picture import Picture

_MOST_DIAGRAMS = 3
_MOST_CHOICES = 200
_INSTALL = "install exactbayes, and use its command line"
_PASTE = f"paste a small table as `data {{ ... }}`; for a large one, {_INSTALL}"
_COMMAND = re.compile(r"`(--[a-z]|exactbayes )")


def _inline_only(statement: Data) -> DataTable:
    if statement.path:
        raise DataError("the playground cannot read data files", statement.span, _PASTE)
    return open_data(statement)


def _without_commands(report: str) -> str:
    """The report less any advice that needs a command line, since the page has none."""
    lines = []
    for line in report.split("\n"):
        if line.lstrip().startswith("help: ") and _COMMAND.search(line):
            cures = re.split(r"(?=; |, or )", line)
            line = "".join(takewhile(lambda cure: not _COMMAND.search(cure), cures))
        if line:
            lines.append(line)
    return "\n".join(lines)


def _units(text: str, offset: int | None = None) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def _findings(findings: Iterable[Finding], text: str) -> list[dict[str, Any]]:
    return [
        {
            "start": _units(text, finding.start),
            "end": _units(text, finding.end),
            "severity": finding.severity,
            "message": _without_commands(finding.message),
            "fixes": [
                {"title": fix.title, "changes": _changes(fix.edits, text)} for fix in finding.fixes
            ],
        }
        for finding in findings
    ]


def _changes(edits: Iterable[Edit], text: str) -> list[dict[str, Any]]:
    """The edits as CodeMirror takes them."""
    return [
        {"from": _units(text, start), "to": _units(text, end), "insert": replacement}
        for start, end, replacement in edits
    ]


def _picture(analysis: Analysis, place: int) -> "Picture | None":
    """A query's picture. `choosing` would fetch SymPy, which a finite model does without."""
    network, asked = analysis.network, analysis.questions[place].statement
    if network.has_densities or (network.shape.timeline and asked.loops):
        from exactbayes.apps.pictures.plots.choosing import picture_if_any

        return picture_if_any(analysis.compiled.setting(), asked)
    if asked.loops or asked.mode != "ask":
        return None
    with suppress(Error):
        _, network, query = analysis.compiled.resolve(asked)
        call = next(calls_in(query.body), None)
        if call and call.function == "sensitivity":
            from exactbayes.apps.pictures.plots.sensitivity import sensitivity_picture

            setting = analysis.compiled.setting()._replace(network=network)
            return sensitivity_picture(context_of(setting, query), call)
    return None


class Playground:
    """The engine as the web page sees it.

    Each public method but `call` is one request, about the text that was last `read`.
    The page names these methods in its requests. If one needs an archive, the page fetches that
    and asks again. Only answers, workings, pictures and sheets are translated: whatever may go
    into a model's text keeps its decimal point.
    """

    def __init__(self) -> None:
        self._analysis = Analysis(Source("", ""))
        self._language = ENGLISH
        self._model: boxes.ChosenModel | None = None

    def call(self, request: str) -> str:
        name, *arguments = json.loads(request)
        try:
            return json.dumps({"result": getattr(self, name)(*arguments)})
        except Error as error:
            return json.dumps({"error": _without_commands(str(error))})
        except MissingArchives as missing:
            return json.dumps({"needs": missing.args})
        except ModuleNotFoundError as error:
            if error.name in LIBRARIES:
                return json.dumps({"needs": LIBRARIES[error.name]})
            lack = f"this needs {error.name}, which the browser lacks"
        except (MemoryError, RecursionError):
            lack = "this is too large for the browser"
        return json.dumps({"error": f"{lack}: {_INSTALL}"})

    def read(self, text: str, language: str = ENGLISH) -> dict[str, Any]:
        with in_fetched_language(language):
            self._language = language
        self._analysis = analysis = Analysis(Source("model", text), _inline_only)
        self._model = None
        return {
            "language": language,
            "findings": _findings(analysis.findings, text),
            "questions": [
                {
                    "start": _units(text, query.span.start),
                    "end": _units(text, len(text[: query.span.end].rstrip())),
                    "key": key and f"{language} {key}",
                }
                for query, key in analysis.questions
            ],
            "sliders": [
                {
                    "name": name,
                    "start": _units(text, span.start),
                    "end": _units(text, span.end),
                    "choices": choices,
                    "isListed": is_listed,
                }
                for name, span, choices, is_listed in sliders(analysis)
            ],
            "hasFamilies": bool(analysis.network.shape.families),
        }

    def network(self, place: int | None, seconds: float) -> dict[str, Any]:
        """The picture, under the conditions of the query at `place`, if there is one.

        This chooses that query for `table` and `move`. The bars may take `seconds`.
        """
        chosen = None if place is None else self._analysis.questions[place]
        with in_language(self._language):
            self._model = boxes.ChosenModel(self._analysis, chosen, seconds)
            return boxes.picture(self._model, seconds)

    def table(self, name: str, seconds: float) -> dict[str, Any] | None:
        from exactbayes.apps.editing.cell_sliders import table

        with in_language(self._language):
            return table(self._model, name, seconds) if self._model else None

    def move(self, name: str, row: list[int], state: int, step: int | None) -> list[dict[str, Any]]:
        """The changes to the text that move a cell of a variable's table."""
        from exactbayes.apps.editing.cell_sliders import move

        edit = move(self._model, name, tuple(row), state, step) if self._model else None
        return _changes([edit] if edit else [], self._analysis.source.text)

    def diagrams(self, seconds: float) -> list[dict[str, Any]]:
        """The state diagrams of the small chains, or none if they take longer than `seconds`."""
        from exactbayes.apps.pictures.states import small_diagrams

        setting = self._analysis.compiled.setting()
        with in_language(self._language):
            found = within(seconds, lambda: list(islice(small_diagrams(setting), _MOST_DIAGRAMS)))
        return [
            {"title": printable(title), "states": list(map(printable, states)), "arrows": moves}
            for title, states, moves in found or ()
        ]

    def reply(self, place: int, seconds: float | None = None) -> dict[str, Any] | None:
        """The reply to the query at `place`, or None if it takes longer than `seconds`."""
        asked = self._analysis.questions[place].statement
        with in_language(self._language):
            reply = self._analysis.reply_within(seconds, asked)
        if not reply:
            return None
        return reply._asdict() | {"findings": _findings(reply.findings, asked.span.text)}

    def reply_without_fetching(self, place: int, seconds: float) -> dict[str, Any] | bool | None:
        """As `reply`, but False if it needs a library, which takes some seconds to load."""
        try:
            return self.reply(place, seconds)
        except ModuleNotFoundError as error:
            if error.name not in LIBRARIES:
                raise
            return False

    def working(self, place: int) -> str:
        asked = self._analysis.questions[place].statement
        with in_language(self._language):
            answer = self._analysis.answer(asked._replace(explain=True))
            _, style = fitted(answer, Style(digits=4))
            return "".join(map(TypesetHtml(style).block, layout(answer)[1]))

    def picture(self, place: int, seconds: float) -> str:
        """The query's picture in SVG, or nothing if it has none or takes longer than `seconds`."""
        with in_language(self._language):
            if not (picture := within(seconds, lambda: _picture(self._analysis, place))):
                return ""
            from exactbayes.apps.pictures.plots.formats import as_svg

            return as_svg(picture)

    def meaning(self, before: str) -> str:
        word = names.word_at(self._analysis, len(before))
        return names.meaning(self._analysis, word) if word else ""

    def complete(
        self, before: str, after: str, is_asked: bool
    ) -> tuple[int, int, list[tuple[str, str]]]:
        """How much of the line before and after the cursor is to be replaced, and the choices."""
        word, choices = completions(self._analysis.network, before, is_asked)
        return _units(word), _units(after, rest_of_word(word, after)), choices[:_MOST_CHOICES]

    def open(self, name: str, content: str) -> tuple[str, list[str]]:
        """A file as a model's text, and notes. Each character of `content` is one of its bytes."""
        path, data = Path(Path(name).name), content.encode("latin-1")
        if not path.suffix or name.lower().endswith((".nb", ".txt")):
            return decoded(data, path, None, name).text, []
        if format_suffix(path) in DATA_ENDINGS:
            raise DataError(f"{name} is data, where a model is needed", help=_PASTE)
        with TemporaryDirectory() as folder, chdir(folder):
            path.write_bytes(data)
            network = load_program(path).network
        text, notes = network_text(network, ".nb", limits.WORK)
        return text, list(map(str, dict.fromkeys([*network.notes, *notes])))

    def upgrade(self, text: str) -> str:
        """A link's or a draft's text from an earlier version, as this one spells it."""
        return edited(text, upgrade_edits(text))

    def sheet(self, text: str, shows: Any, language: str) -> tuple[str, list[str]]:
        """The sheet, and notes."""
        from exactbayes.apps.sheets.html import as_html
        from exactbayes.apps.sheets.problems import Problem
        from exactbayes.apps.sheets.sheet import sheet_of

        with in_fetched_language(language):
            problem = Problem(Source("model", text), limits.WORK)
            sheet = sheet_of(words("Problem sheet"), "", [problem.stated()], shows)
            return as_html(sheet, Style(digits=4, school=True)), list(map(str, problem.notes))
