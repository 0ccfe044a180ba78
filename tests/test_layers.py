"""Imports go one way, and nothing after `resolve` knows syntax."""

import ast
from pathlib import Path

import exactbayes

LAYERS = """
    keywords text errors limits long_numbers numbers files programs terms derivation network
    symbolic data features core syntax expand resolve compiler inference facts working queries
    formats render classifier pictures diagnosis program sheets editing results
    model sklearn notebook __init__ lsp repl cli __main__
""".split()
PACKAGE = Path(exactbayes.__file__).parent
# The REPL edits a model's text, so it comes before the pipeline too.
READERS_OF_TEXT = {"errors", "syntax", "expand", "resolve", "repl", "sheets", "editing", "lsp"}
# These read other languages.
OTHER_TEXT = {"data", "formats"}


def modules():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield path, layer, list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def layers_used(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("exactbayes"):
            for alias in node.names:
                part = f"{node.module}.{alias.name}".split(".")[1]
                yield part if part in LAYERS else "__init__"


def test_each_part_imports_only_earlier_ones():
    for path, own, nodes in modules():
        assert [u for u in layers_used(nodes) if LAYERS.index(u) > LAYERS.index(own)] == [], path


def test_nothing_after_resolve_imports_syntax():
    assert {own for _, own, nodes in modules() if "syntax" in layers_used(nodes)} <= READERS_OF_TEXT


def test_nothing_after_resolve_reads_the_source():
    """A span is only a place to point at."""
    for path, own, nodes in modules():
        reads = [
            ast.unparse(node)
            for node in nodes
            if isinstance(node, ast.Attribute)
            and node.attr in ("text", "source")
            and ast.unparse(node.value).endswith("span")
        ]
        assert own in READERS_OF_TEXT | OTHER_TEXT or not reads, path
