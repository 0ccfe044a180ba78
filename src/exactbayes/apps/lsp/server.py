"""The protocol's requests. One worker reads texts and another answers, so typing never waits."""

import asyncio
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from exactbayes import __version__
from exactbayes.apps.editing.analysis import Finding, Reply
from exactbayes.apps.editing.completion import rest_of_word
from exactbayes.apps.lsp import worker
from exactbayes.apps.lsp.documents import Document
from exactbayes.apps.lsp.worker import Text
from exactbayes.base import limits
from exactbayes.base.errors import Error

# How long a query may go on once its text is out of date, or hold back the other hints, in seconds.
_GRACE = 0.5
_MOMENT = 0.25

server = LanguageServer("exactbayes", __version__, lsp.TextDocumentSyncKind.Full)
_reader, _answerer = worker.Worker(), worker.Worker()
_documents: dict[str, Document] = {}
_roots: list[Path] = []
_refreshing: dict[str, asyncio.Task[None]] = {}


def serve(roots: Sequence[Path]) -> None:
    """Run the server on the standard streams.

    Models may read data under `roots`, besides their own folder and the workspace.
    """
    _roots.extend(roots)
    try:
        server.start_io()
    finally:
        _reader.stop()
        _answerer.stop()


def _folders(uri: str) -> tuple[Path, tuple[Path, ...]]:
    """Where a document's paths start, and what else they may reach."""
    workspace = server.workspace
    uris = [*workspace.folders] or [workspace.root_uri or ""]
    roots = [Path(path) for path in map(to_fs_path, uris) if path] + _roots
    if path := to_fs_path(uri):
        return Path(path).parent, tuple(roots)
    # A text that was never saved has no folder of its own.
    folder = roots[0] if roots else Path(os.devnull)
    return folder, tuple(roots)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: Any) -> None:
    _reread(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _file_changed(_: Any) -> None:
    """Any open model may read the file. The answers that it does not affect are kept."""
    for uri in list(_documents):
        _reread(uri)


def _encoding() -> str:
    return lsp.PositionEncodingKind(server.workspace.position_encoding).value


def _reread(uri: str) -> None:
    opened, earlier = server.workspace.get_text_document(uri), _documents.get(uri)
    version = earlier.named.version + 1 if earlier else 0
    text = Text(opened.source, *_folders(uri), version)
    _documents[uri] = Document(text, _encoding())
    if earlier:
        _documents[uri].replies = {
            key: reply for key, reply in earlier.replies.items() if reply.is_lasting
        }
        earlier.settled.set()
    if uri not in _refreshing:
        _refreshing[uri] = asyncio.ensure_future(_refresh(uri))


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    if document := _documents.pop(params.text_document.uri, None):
        document.settled.set()
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(params.text_document.uri, [])
    )


async def _refresh(uri: str) -> None:
    """Analyse a document and answer its queries, until its latest version is done.

    Versions that come while one is being read are skipped, all but the last.
    """
    try:
        while (document := _documents.get(uri)) and not document.settled.is_set():
            try:
                document.findings, document.places = await _reader.call(worker.read, document.named)
            except Error as error:
                document.findings = [Finding(0, 0, "error", error.message)]
            # Each query has a moment first, so that a long one holds up no other.
            for seconds in (_MOMENT, None):
                for place, (_, _, key) in enumerate(document.places):
                    if key and key not in document.replies and not document.settled.is_set():
                        await _answer(uri, document, place, seconds)
            # While the text has an error, old replies are kept for when it is mended.
            if all(key for *_, key in document.places) and not document.findings:
                document.replies = {
                    key: document.replies[key]
                    for *_, key in document.places
                    if key in document.replies
                }
            _publish(uri, document)
            document.settled.set()
    finally:
        del _refreshing[uri]


async def _answer(uri: str, document: Document, place: int, seconds: float | None) -> None:
    """Answer the query at index `place`, and keep the reply unless it is given up or outdated."""
    start, end, key = document.places[place]
    call = asyncio.ensure_future(_answerer.call(worker.reply, document.named, place, seconds))
    done, _ = await asyncio.wait([call], timeout=_GRACE)
    if not done:
        _publish(uri, document)
        outdated = asyncio.ensure_future(document.settled.wait())
        await asyncio.wait(
            [call, outdated], timeout=limits.EDITOR_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        outdated.cancel()
    slow = f"this takes over {limits.EDITOR_SECONDS} seconds, so only `exactbayes run` answers it"
    reply = Reply(findings=[Finding(0, end - start, "note", slow)])
    if call.cancel():
        if document.settled.is_set():
            return
    elif error := call.exception():
        message = str(getattr(error, "message", error))
        reply = Reply(findings=[Finding(0, end - start, "error", message)])
    else:
        reply = call.result()
        if not reply:
            return
    document.replies[key] = reply


def _publish(uri: str, document: Document) -> None:
    if document is not _documents.get(uri):
        return
    version = server.workspace.get_text_document(uri).version
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(uri, document.diagnostics(), version)
    )
    workspace = server.client_capabilities.workspace
    if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
        server.workspace_inlay_hint_refresh(None)


def _code_block(text: str) -> lsp.MarkupContent:
    """`text` in a fence longer than any within it, so that none of it is read as Markdown."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}")


async def _call_at_cursor(function: Any, params: Any, *more: object) -> tuple[Document, Any]:
    """The request's document, and what a function of `worker` gives at the request's position."""
    document = _documents[params.text_document.uri]
    try:
        return document, await _reader.call(
            function, document.named, document.offset(params.position), *more
        )
    except Error as error:
        raise JsonRpcException(error.message, lsp.LSPErrorCodes.RequestFailed) from None


@server.feature(lsp.TEXT_DOCUMENT_INLAY_HINT)
async def _hints(params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    document = _documents[params.text_document.uri]
    with suppress(TimeoutError):
        await asyncio.wait_for(document.settled.wait(), 2 * _GRACE)
    hints = []
    for _, end, reply in document.answered():
        place = document.position(end)
        if reply.brief and params.range.start.line <= place.line <= params.range.end.line:
            tooltip = _code_block(reply.text)
            hints.append(lsp.InlayHint(place, reply.brief, tooltip=tooltip, padding_left=True))
    return hints


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
async def _quick_fixes(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    document = _documents[params.text_document.uri]
    with suppress(TimeoutError):
        await asyncio.wait_for(document.settled.wait(), 4 * _GRACE)
    return document.quick_fixes(params.text_document.uri, params.range)


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["=", "["]))
async def _completions(params: lsp.CompletionParams) -> lsp.CompletionList:
    document = _documents[params.text_document.uri]
    line, end = document.line_before(params.position), document.offset(params.position)
    is_asked = not (params.context and params.context.trigger_character)
    word, choices = await asyncio.shield(
        _reader.call(worker.complete, document.named, line, is_asked)
    )
    after = document.text[end:].partition("\n")[0]
    place = document.range(end - len(word), end + rest_of_word(word, after))
    items = [
        lsp.CompletionItem(
            choice, detail=kind, sort_text=f"{rank:05}", text_edit=lsp.TextEdit(place, choice)
        )
        for rank, (choice, kind) in enumerate(choices)
    ]
    return lsp.CompletionList(is_incomplete=False, items=items)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    document, meaning = await asyncio.shield(_call_at_cursor(worker.meaning, params))
    offset = document.offset(params.position)
    answers = [reply.text for start, end, reply in document.answered() if start <= offset <= end]
    text = "\n\n".join(filter(None, [meaning, *answers]))
    return lsp.Hover(_code_block(text)) if text else None


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
async def _definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    document, place = await asyncio.shield(_call_at_cursor(worker.declaration, params))
    if not place:
        return None
    path, content, start, end = place
    if not path:
        return lsp.Location(params.text_document.uri, document.range(start, end))
    included = Document(document.named._replace(content=content), _encoding())
    return lsp.Location(path.as_uri(), included.range(start, end))


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
async def _rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    document, edits = await asyncio.shield(_call_at_cursor(worker.rename, params, params.new_name))
    changes = [lsp.TextEdit(document.range(start, end), text) for start, end, text in edits]
    return lsp.WorkspaceEdit({params.text_document.uri: changes})
