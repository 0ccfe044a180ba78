"""Imports go one way: each part of the package uses only those listed before it."""

import ast
from pathlib import Path

import exactbayes

LAYERS = """
    text errors limits numbers files syntax network symbolic expressions data inference formats
    compiler queries working classifier render pictures program results model notebook __init__
    repl cli __main__
""".split()
PACKAGE = Path(exactbayes.__file__).parent


def test_each_part_imports_only_earlier_ones():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("exactbayes"):
                for alias in node.names:
                    part = f"{node.module}.{alias.name}".split(".")[1]
                    used = part if part in LAYERS else "__init__"
                    assert LAYERS.index(used) <= LAYERS.index(own), f"{path} imports {node.module}"
