"""The server, as a process, through pygls's own client."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

from exactbayes.keywords import OPENING_WORDS

ROOT = Path(__file__).parents[2]
MODEL = """variable "🎲", 天気 in {晴, 雨}
P("🎲"=晴) = 1/4
P(天気=晴 | "🎲") = {晴: 1/2, 雨: 1}
P("🎲"=晴 | 天気=晴)  # 🎲
"""
SLOW = "variable D[1..1000] ~ uniform(1..1000)\nP(sum(D) = 500000)\n"


class Editor:
    def __init__(self, uri):
        self.client, self.name = LanguageClient("test", "1"), lsp.TextDocumentIdentifier(uri)
        self.version, self.published = 0, asyncio.Queue()
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda news: self.published.put_nowait(news)
        )

    def write(self, text):
        self.version += 1
        name = lsp.VersionedTextDocumentIdentifier(self.version, self.name.uri)
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(name, [change]))

    async def diagnostics(self, text):
        self.write(text)
        while (news := await self.published.get()).version != self.version:
            pass
        return news.diagnostics

    async def hints(self, count):
        whole, found = lsp.Range(lsp.Position(0, 0), lsp.Position(99, 0)), []
        while len(found) < count:
            await asyncio.sleep(0.02)
            found = await self.client.text_document_inlay_hint_async(
                lsp.InlayHintParams(self.name, whole)
            )
        return [(own.position.line, own.position.character, own.label) for own in found]

    def at(self, line, character):
        return {"text_document": self.name, "position": lsp.Position(line, character)}


@asynccontextmanager
async def editing(folder, encoding="utf-16"):
    editor = Editor((folder / "model.nb").as_uri())
    client, general = editor.client, lsp.GeneralClientCapabilities(position_encodings=[encoding])
    await client.start_io(sys.executable, "-m", "exactbayes", "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities(general=general)))
    client.initialized(lsp.InitializedParams())
    item = lsp.TextDocumentItem(editor.name.uri, "exactbayes", 0, "")
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
    try:
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()


def run(test):
    return wraps(test)(lambda **given: asyncio.run(asyncio.wait_for(test(**given), 60)))


def place(own):
    return own.start.line, own.start.character, own.end.character


@pytest.mark.parametrize(
    ("encoding", "codec", "size"), [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)]
)
@run
async def test_positions_count_as_the_editor_does(tmp_path, encoding, codec, size):
    def units(text):
        return len(text.encode(codec)) // size

    start, end = units('P("🎲"=晴 | '), units('P("🎲"=晴 | 天気')
    async with editing(tmp_path, encoding) as editor:
        client, at = editor.client, editor.at(3, start)
        assert not await editor.diagnostics(MODEL.replace("\n", "\r\n"))
        # 1/8 out of 1/8 + 3/4.
        assert await editor.hints(1) == [(3, units('P("🎲"=晴 | 天気=晴)'), "= 1/7 ≈ 0.142857")]
        hover = await client.text_document_hover_async(lsp.HoverParams(**at))
        assert re.search(
            r"variable 天気 in \{晴, 雨\}.*晴 +1/2 +1/2", hover.contents.value, re.DOTALL
        )
        home = await client.text_document_definition_async(lsp.DefinitionParams(**at))
        assert place(home.range) == (0, units('variable "🎲", '), units('variable "🎲", 天気'))
        edit = await client.text_document_rename_async(lsp.RenameParams(**at, new_name="Sky"))
        [edits] = edit.changes.values()
        assert (len(edits), place(edits[-1].range)) == (3, (3, start, end))
        with pytest.raises(JsonRpcException, match="already in use"):
            await client.text_document_rename_async(lsp.RenameParams(**at, new_name="晴"))
        offered = await client.text_document_completion_async(
            lsp.CompletionParams(**editor.at(3, end + 1))
        )
        assert [own.label for own in offered.items] == ["晴", "雨"]
        [fault] = await editor.diagnostics(MODEL.replace("| 天気=", "| 天氣="))
        assert place(fault.range) == (3, start, end)
        assert "help: " in fault.message


@run
async def test_a_slow_query_blocks_nothing(tmp_path):
    async with editing(tmp_path) as editor:
        await editor.diagnostics(SLOW)
        hover = await editor.client.text_document_hover_async(lsp.HoverParams(**editor.at(0, 9)))
        assert "variable D[1]" in hover.contents.value
        editor.write(MODEL)
        assert [label for *_, label in await editor.hints(1)] == ["= 1/7 ≈ 0.142857"]


@run
async def test_a_changed_data_file_changes_the_answers(tmp_path):
    async with editing(tmp_path) as editor:
        for rows, answer in (("a\nb\n", "= 1/2 = 0.5"), ("a\nb\nb\nb\n", "= 1/4 = 0.25")):
            (tmp_path / "d.csv").write_text(f"K\n{rows}")
            await editor.diagnostics('class K\ndata "d.csv"\nP(K=a)')
            assert (await editor.hints(1))[0][2] == answer


def test_the_extension_colours_every_statement():
    assert "|".join(OPENING_WORDS) in (ROOT / "editors/vscode/colours.json").read_text()
