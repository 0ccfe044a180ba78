"""What the playground asks, in JSON. Its offsets count UTF-16 units, as JavaScript does."""

import json
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from exactbayes import limits
from exactbayes.data.table import DataTable
from exactbayes.editing import names
from exactbayes.editing.analysis import Analysis, Finding
from exactbayes.editing.completion import completions
from exactbayes.editing.sliders import sliders
from exactbayes.editing.upgrade import upgrade_edits
from exactbayes.errors import DataError, Edit, Error, Source, edited
from exactbayes.files import decoded
from exactbayes.pictures.graph import drawn_together
from exactbayes.program import load_program
from exactbayes.render.layout import layout
from exactbayes.render.mathml import TypesetHtml
from exactbayes.render.style import Style
from exactbayes.resolve.data import open_data
from exactbayes.syntax.statements import Data
from exactbayes.text import printable

_MOST_NODES = 80
_MOST_CHOICES = 200
_INSTALL = "install exactbayes, and use its command line"
# The page fetches these when they are first missed, and asks again.
_FETCHED = ("sympy", "mpmath")


def _inline_only(statement: Data) -> DataTable:
    if statement.path:
        hint = f"paste a small table as `data {{ ... }}`; for a large one, {_INSTALL}"
        raise DataError("the playground cannot read data files", statement.span, hint)
    return open_data(statement)


def _units(text: str, offset: int | None = None) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def _findings(findings: Iterable[Finding], text: str) -> list[dict[str, Any]]:
    return [
        {
            "start": _units(text, finding.start),
            "end": _units(text, finding.end),
            "severity": finding.severity,
            "message": finding.message,
            "fixes": [
                {"title": fix.title, "changes": _changes(fix.edits, text)} for fix in finding.fixes
            ],
        }
        for finding in findings
    ]


def _changes(edits: Iterable[Edit], text: str) -> list[dict[str, Any]]:
    """As CodeMirror takes them."""
    return [
        {"from": _units(text, start), "to": _units(text, end), "insert": replacement}
        for start, end, replacement in edits
    ]


class Playground:
    """Each public method but `call` is one request, about the text that was last `read`."""

    def __init__(self) -> None:
        self._analysis = Analysis(Source("", ""))

    def call(self, request: str) -> str:
        name, *arguments = json.loads(request)
        try:
            return json.dumps({"result": getattr(self, name)(*arguments)})
        except Error as error:
            return json.dumps({"error": str(error)})
        except ModuleNotFoundError as error:
            if error.name in _FETCHED:
                return json.dumps({"needs": error.name})
            lack = f"this needs {error.name}, which the browser lacks"
        except (MemoryError, RecursionError):
            lack = "this is too large for the browser"
        return json.dumps({"error": f"{lack}: {_INSTALL}"})

    def read(self, text: str) -> dict[str, Any]:
        self._analysis = analysis = Analysis(Source("model", text), _inline_only)
        return {
            "findings": _findings(analysis.findings, text),
            "questions": [
                {
                    "start": _units(text, own.span.start),
                    "end": _units(text, len(text[: own.span.end].rstrip())),
                    "key": key,
                }
                for own, key in analysis.questions
            ],
            "sliders": [
                {
                    "name": name,
                    "start": _units(text, span.start),
                    "end": _units(text, span.end),
                    "choices": choices,
                }
                for name, span, choices in sliders(analysis)
            ],
            "network": self._network(),
        }

    def _network(self) -> dict[str, Any]:
        network = self._analysis.network
        if len(network.conditionals) > _MOST_NODES:
            return {"size": len(network.conditionals), "nodes": [], "edges": []}
        number = {variable: place for place, variable in enumerate(network.conditionals)}
        edges = [
            (number[parent], number[child], "order" if child in network.by_order else "cause")
            for child, parents in network.parents.items()
            for parent in parents
        ]
        edges += [(number[one], number[other], "draw") for one, other in drawn_together(network)]
        nodes = [{"name": printable(own.name), "role": own.role} for own in number]
        return {"size": len(number), "nodes": nodes, "edges": edges}

    def reply(self, place: int) -> dict[str, Any]:
        asked = self._analysis.questions[place].asked
        reply = self._analysis.reply(asked)
        return reply._asdict() | {"findings": _findings(reply.findings, asked.span.text)}

    def working(self, place: int) -> str:
        asked = self._analysis.questions[place].asked
        _, steps = layout(self._analysis.answer(asked._replace(explain=True)))
        return "".join(map(TypesetHtml(Style(digits=4)).block, steps))

    def table(self, place: int) -> str:
        return names.described(self._analysis, list(self._analysis.network.conditionals)[place])

    def meaning(self, before: str) -> str:
        word = names.word_at(self._analysis, len(before))
        return names.meaning(self._analysis, word) if word else ""

    def complete(self, line: str, is_asked: bool) -> tuple[int, list[tuple[str, str]]]:
        word, choices = completions(self._analysis.network, line, is_asked)
        return _units(word), choices[:_MOST_CHOICES]

    def open(self, name: str, content: str) -> str:
        """A file as a model's text. Each character of `content` is one of its bytes."""
        if not Path(name).suffix or name.lower().endswith((".nb", ".txt")):
            return decoded(content.encode("latin-1"), Path(name), None, name).text
        with TemporaryDirectory() as folder, chdir(folder):
            (path := Path(Path(name).name)).write_bytes(content.encode("latin-1"))
            return load_program(path).text()

    def upgrade(self, text: str) -> str:
        """A link's or a draft's text from an earlier version, as this one spells it."""
        return edited(text, upgrade_edits(text))

    def sheet(self, text: str, title: str, shows: Any) -> str:
        from exactbayes.sheets.html import as_html
        from exactbayes.sheets.problems import Problem
        from exactbayes.sheets.sheet import sheet_of

        posed = Problem(Source("model", text), limits.WORK).stated()
        return as_html(sheet_of(title, "", [posed], shows), Style(digits=4, school=True))
