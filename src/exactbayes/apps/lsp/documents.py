"""An open file: its text, its answers so far, and its positions as the editor counts them."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Iterator

from lsprotocol import types as lsp

from exactbayes.apps.editing.analysis import Finding, Reply
from exactbayes.apps.lsp.worker import Place, Text

_WIDTHS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "note": lsp.DiagnosticSeverity.Information}


class Document:
    """One version of an open file.

    pygls's own document class would end a line at a form feed too, as no editor does.
    """

    def __init__(self, named: Text, encoding: str) -> None:
        self.named, self.text = named, re.sub(r"\r\n?", "\n", named.content)
        self._codec, self._width = _WIDTHS[encoding]
        self._starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]
        self.findings: list[Finding] = []
        self.places: list[Place] = []
        self.replies: dict[str, Reply] = {}
        self.settled = asyncio.Event()

    def line_before(self, position: lsp.Position) -> str:
        """The text of a line up to `position`, whose column counts the editor's code units."""
        start = self._starts[min(position.line, len(self._starts) - 1)]
        line = self.text[start : start + position.character].partition("\n")[0]
        units = line.encode(self._codec, "replace")[: position.character * self._width]
        return line[: len(units.decode(self._codec, "ignore"))]

    def offset(self, position: lsp.Position) -> int:
        start = self._starts[min(position.line, len(self._starts) - 1)]
        return start + len(self.line_before(position))

    def position(self, offset: int) -> lsp.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self.text[self._starts[line] : offset].encode(self._codec, "replace")
        return lsp.Position(line, len(before) // self._width)

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(self.position(start), self.position(end))

    def answered(self) -> Iterator[tuple[int, int, Reply]]:
        """The start, the end and the reply of each query that has been answered."""
        return (
            (start, end, self.replies[key])
            for start, end, key in self.places
            if key in self.replies
        )

    def diagnostics(self) -> list[lsp.Diagnostic]:
        of_queries = (
            finding.moved(start)
            for start, _, reply in self.answered()
            for finding in reply.findings
        )
        return [
            lsp.Diagnostic(self.range(start, end), message, _SEVERITIES[kind], source="exactbayes")
            for start, end, kind, message, _ in (*self.findings, *of_queries)
        ]

    def quick_fixes(self, uri: str, chosen: lsp.Range) -> list[lsp.CodeAction]:
        """The fixes that the findings on the chosen lines offer."""
        actions = []
        for finding, diagnostic in zip(self.findings, self.diagnostics()):
            place = diagnostic.range
            if place.start.line <= chosen.end.line and chosen.start.line <= place.end.line:
                for title, edits in finding.fixes:
                    changes = [
                        lsp.TextEdit(self.range(start, end), text)
                        for start, end, text in sorted(edits)
                    ]
                    edit = lsp.WorkspaceEdit({uri: changes})
                    actions.append(
                        lsp.CodeAction(title, lsp.CodeActionKind.QuickFix, [diagnostic], edit=edit)
                    )
        return actions
