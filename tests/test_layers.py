"""Imports go one way, and nothing after `resolve` knows syntax."""

import ast
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import exactbayes

# Each part may import only from those before it.
PARTS = """
    base numbers data model
    language.syntax language.expand language.resolve language.compiler
    inference queries explain output learning unrolling program
    apps.pictures apps.sheets apps.report apps.editing apps.python sklearn __init__
    apps.lsp apps.repl apps.cli catalogues __main__
""".split()
PACKAGE = Path(exactbayes.__file__).parent
# Errors quote a model's text, and these apps edit or quote it.
READERS_OF_TEXT = {
    *("base", "language.syntax", "language.expand", "language.resolve"),
    *("apps.repl", "apps.sheets", "apps.editing", "apps.lsp"),
}
# These read other languages.
OTHER_TEXT = ("data", "output.network_files")
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}


def part_of(module):
    return next((part for part in PARTS if f"{module}.".startswith(f"{part}.")), None)


def imports_of(node):
    """The package's modules that are imported when it runs, even within a function."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom) and node.module.startswith("exactbayes"):
        source = node.module.split(".")[1:]
        for alias in node.names:
            candidates = [*source, alias.name], source, [*source, "__init__"]
            yield next(name for name in map(".".join, candidates) if name in TREES)
    for child in ast.iter_child_nodes(node):
        yield from imports_of(child)


def test_each_part_imports_only_earlier_ones():
    for module, tree in TREES.items():
        for imported in imports_of(tree):
            assert PARTS.index(part_of(imported)) <= PARTS.index(part_of(module)), module


def test_there_is_no_circle_of_imports():
    graph = {module: set(imports_of(tree)) for module, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES)


def test_nothing_after_resolve_imports_syntax():
    for module, tree in TREES.items():
        if "language.syntax" in map(part_of, imports_of(tree)):
            assert part_of(module) in READERS_OF_TEXT, module


def test_nothing_after_resolve_reads_the_source():
    """A span is only a place to point at."""
    for module, tree in TREES.items():
        reads = [
            ast.unparse(node)
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute)
            and node.attr in ("text", "source")
            and ast.unparse(node.value).endswith("span")
        ]
        assert part_of(module) in READERS_OF_TEXT or module.startswith(OTHER_TEXT) or not reads


def test_a_class_name_has_one_meaning():
    """The public `Variable` is the users' view of the network's."""
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == ["Variable"]


def test_nothing_is_called_own():
    """A variable is named for what it holds."""
    for module, tree in TREES.items():
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        assert "own" not in names, module


def test_a_wheel_holds_every_package(root):
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    folders = {path.parent for path in (root / "src").rglob("*.py")}
    names = {".".join(folder.relative_to(root / "src").parts) for folder in folders}
    assert set(settings["tool"]["setuptools"]["packages"]) == names | {"exactbayes.grammar"}
