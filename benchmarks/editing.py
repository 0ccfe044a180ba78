"""The playground's weight and start, and the time from a keystroke to fresh answers.

Needs Chromium and Node.js. The site is served from this machine, so no time is the network's.
"""

import asyncio
import gzip
import runpy
import shutil
import statistics
import sys
import tempfile
import threading
import time
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

from harness import ROOT, Targets
from lsprotocol import types as lsp
from playwright.sync_api import sync_playwright
from pygls.lsp.client import LanguageClient

from exactbayes.apps.editing.archives import EXTRAS

# Fifty lines. Every keystroke changes the first table, on which all nine answers rest.
LINES = [f"variable {', '.join(f'X{i}' for i in range(14))} in {{y, n}}"]
for i in range(1, 14):
    LINES += [f"assume X{i} depends on X{i - 1}"]
    LINES += [f"P(X{i}=y | X{i - 1}={state}) = {p}/17" for state, p in (("y", i), ("n", 3))]
LINES += [f"P(X{i} | X13=y)" for i in range(9)]
MODEL = "\n".join([*LINES, "P(X0=y) = 0."])
KEYS = "123456789"
TIMED = """() => new Promise((resolve) => {
    const shown = () => document.querySelector(".beside").textContent;
    const before = shown();
    addEventListener("keydown", ({timeStamp}) => {
        const watcher = new MutationObserver(() => {
            if (shown() === before) return;
            watcher.disconnect();
            window.took = performance.now() - timeStamp;
        });
        watcher.observe(document.body, {subtree: true, childList: true});
    }, {once: true, capture: true});
    resolve(window.took = 0);
})"""


def in_page(targets: Targets, site: Path) -> None:
    web = runpy.run_path(ROOT / "web/build.py")
    web["build"](site)
    SimpleHTTPRequestHandler.log_message = lambda *_: None
    server = web["server"](site, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, names, times = (
            browser.new_page(viewport={"width": 1280, "height": 2400}, bypass_csp=True),
            set(),
            [],
        )
        page.on("response", lambda reply: names.add(reply.url.rpartition("/")[2] or "index.html"))
        # The page fetches this after its first answer, which must come without it.
        page.route(extras := f"**/{EXTRAS}.tar.xz", lambda route: route.abort())
        start = time.perf_counter()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.wait_for_selector(".beside >> text=48/49")
        print(f"first answer: {time.perf_counter() - start:.1f} s")
        files = (path for path in site.iterdir() if path.name in names)
        size = sum(len(gzip.compress(path.read_bytes())) for path in files)
        targets.at_most("MB until then, with gzip", size / 1e6, 7.6)
        page.unroute(extras)
        page.focus(".cm-content")
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(MODEL + "0")
        for key in KEYS:
            page.wait_for_selector("body[aria-busy=false]")
            page.keyboard.press("Shift+ArrowLeft")
            page.evaluate(TIMED)
            page.keyboard.press(key)
            times.append(page.wait_for_function("window.took").json_value())
    targets.at_most("page, median ms from a key to the answers", statistics.median(times), 100)


async def in_server(targets: Targets) -> None:
    client, uri, times = LanguageClient("benchmark", "1"), (ROOT / "model.nb").as_uri(), []
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda _: None)
    await client.start_io(sys.executable, "-m", "exactbayes", "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    client.text_document_did_open(
        lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "", 0, ""))
    )
    whole = lsp.Range(lsp.Position(0, 0), lsp.Position(99, 0))
    for version in range(1, len(KEYS) + 1):
        start = time.perf_counter()
        name = lsp.VersionedTextDocumentIdentifier(version, uri)
        change = lsp.TextDocumentContentChangeWholeDocument(MODEL + KEYS[version - 1])
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(name, [change]))
        asked = lsp.InlayHintParams(lsp.TextDocumentIdentifier(uri), whole)
        while len(await client.text_document_inlay_hint_async(asked)) < 9:
            pass
        times.append(1000 * (time.perf_counter() - start))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    targets.at_most("server, median ms from a key to the hints", statistics.median(times), 100)


with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    in_page(targets, Path(folder))
    asyncio.run(in_server(targets))
