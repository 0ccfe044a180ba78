"""The server, as a process, through pygls's own client."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

from exactbayes.base.errors import Edit, edited
from exactbayes.base.keywords import OPENING_WORDS

ROOT = Path(__file__).parents[3]
MODEL = """variable "🎲", 天気 in {晴, 雨}
P("🎲"=晴) = 1/4
P(天気=晴 | "🎲") = {晴: 1/2, 雨: 1}
P("🎲"=晴 | 天気=晴)  # 🎲
"""
SLOW = "variable D[1..2] ~ uniform(1..1000)\nP(mod(D[1] * D[2], 7) + mod(D[1]^2 + D[2], 5) = 20)\n"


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
        return [(hint.position.line, hint.position.character, hint.label) for hint in found]

    def at(self, line, character):
        return {"text_document": self.name, "position": lsp.Position(line, character)}


@asynccontextmanager
async def editing(folder, encoding="utf-16", workspace=None):
    editor = Editor((folder / "model.nb").as_uri())
    client, general = editor.client, lsp.GeneralClientCapabilities(position_encodings=[encoding])
    await client.start_io(sys.executable, "-m", "exactbayes", "lsp")
    folders = [lsp.WorkspaceFolder(workspace.as_uri(), "work")] if workspace else None
    capabilities = lsp.ClientCapabilities(general=general)
    await client.initialize_async(lsp.InitializeParams(capabilities, workspace_folders=folders))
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


@pytest.mark.long
@run
async def test_an_included_file_is_followed(tmp_path):
    coin = tmp_path / "coin.nb"
    coin.write_text("# A coin\nvariable Coin ~ bernoulli(1/2)")
    async with editing(tmp_path) as editor:
        assert not await editor.diagnostics('include "coin.nb"\nP(Coin=1)')
        assert (await editor.hints(1))[0][2] == "= 1/2 = 0.5"
        at = lsp.DefinitionParams(**editor.at(1, 3))
        home = await editor.client.text_document_definition_async(at)
        assert (home.uri, place(home.range)) == (coin.resolve().as_uri(), (1, 9, 13))
        coin.write_text("variable Coin ~ bernoulli(1/4)")
        change = lsp.FileEvent(coin.as_uri(), lsp.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams([change]))
        assert (await editor.hints(1))[0][2] == "= 1/4 = 0.25"


def place(span):
    return span.start.line, span.start.character, span.end.character


@pytest.mark.long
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
        assert [choice.label for choice in offered.items] == ["晴", "雨"]
        [fault] = await editor.diagnostics(MODEL.replace("| 天気=", "| 天氣="))
        assert place(fault.range) == (3, start, end)
        assert "help: " in fault.message


@pytest.mark.long
@run
async def test_a_slow_query_blocks_nothing(tmp_path):
    async with editing(tmp_path) as editor:
        await editor.diagnostics(SLOW)
        hover = await editor.client.text_document_hover_async(lsp.HoverParams(**editor.at(0, 9)))
        assert "variable D[1]" in hover.contents.value
        editor.write(MODEL)
        assert [label for *_, label in await editor.hints(1)] == ["= 1/7 ≈ 0.142857"]


@pytest.mark.long
@run
async def test_a_slow_query_holds_up_no_answer_below_it(tmp_path):
    async with editing(tmp_path) as editor:
        editor.write(SLOW + "P(D[1] = 1)")
        assert [label for *_, label in await editor.hints(1)] == ["= 1/1000 = 0.001"]
        # Had it waited, the slow query would have been given up by now, with a note.
        assert (await editor.published.get()).diagnostics in ([], ())


@pytest.mark.long
@run
async def test_an_answer_follows_a_parameter_that_it_does_not_name(tmp_path):
    async with editing(tmp_path) as editor:
        for size, label in ((2, "= 7"), (3, "= 21/2 = 10.5")):
            await editor.diagnostics(
                f"param n = {size}\nvariable D[1..n] ~ uniform(1..6)\nE(sum(D))"
            )
            assert await editor.hints(1) == [(2, 9, label)]


@run
async def test_completing_inside_a_word_replaces_all_of_it(tmp_path):
    async with editing(tmp_path) as editor:
        await editor.diagnostics("variable C in {green, red} ~ uniform\nP(C=green)")
        offered = await editor.client.text_document_completion_async(
            lsp.CompletionParams(**editor.at(1, 7))
        )
        assert [place(choice.text_edit.range) for choice in offered.items] == [(1, 4, 9)]


@pytest.mark.long
@run
async def test_a_changed_data_file_changes_the_answers(tmp_path):
    async with editing(tmp_path) as editor:
        for rows, answer in (("a\nb\n", "= 1/2 = 0.5"), ("a\nb\nb\nb\n", "= 1/4 = 0.25")):
            (tmp_path / "d.csv").write_text(f"K\n{rows}")
            await editor.diagnostics('class K\ndata "d.csv"\nP(K=a)')
            assert (await editor.hints(1))[0][2] == answer


@pytest.mark.long
@run
async def test_both_cures_of_the_old_uniform_are_quick_fixes(tmp_path):
    line = 'variable "🎲" ~ uniform(1, 6)'
    async with editing(tmp_path, "utf-32") as editor:
        [fault] = await editor.diagnostics(f"# dice\n{line}\n")
        asked = lsp.CodeActionParams(editor.name, fault.range, lsp.CodeActionContext([fault]))
        results = []
        for action in await editor.client.text_document_code_action_async(asked):
            [edits] = action.edit.changes.values()
            results.append(edited(line, (Edit(*place(e.range)[1:], e.new_text) for e in edits)))
        assert results == ['variable "🎲" ~ uniform(1..6)', 'variable "🎲" ~ uniform[1, 6]']


@pytest.mark.long
@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
@run
async def test_a_model_reads_only_regular_files_in_the_workspace(tmp_path, monkeypatch):
    (folder := tmp_path / "work/models").mkdir(parents=True)
    for name in ("secret.csv", "work/open.csv"):
        (tmp_path / name).write_text("K\nhunter2\n")
    os.mkfifo(folder / "pipe.csv")
    monkeypatch.chdir(tmp_path)
    async with editing(folder, workspace=folder.parent) as editor:
        for path, words in (("../../secret.csv", "leads outside"), ("pipe.csv", "not a regular")):
            [fault] = await editor.diagnostics(f'class K\ndata "{path}"\nP(K)')
            assert words in fault.message
        assert not await editor.diagnostics('class K\ndata "../open.csv"\nP(K)')


@pytest.mark.long
@run
async def test_no_copy_of_a_table_is_left_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    (tmp_path / "d.csv").write_text("K\na\nb\n")
    async with editing(tmp_path) as editor:
        await editor.diagnostics('class K\ndata "d.csv"\nP(K=a)')
        assert any(scratch.rglob("*.csv"))
    assert list(scratch.iterdir()) == []


def test_the_extension_colours_every_statement():
    assert "|".join(OPENING_WORDS) in (ROOT / "editors/vscode/colours.json").read_text()
