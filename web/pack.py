"""Run in Pyodide by bundle.js, since only the page's own Python can compile for it."""

import compileall
import os
import shutil
import sys
import warnings
from pathlib import Path

warnings.simplefilter("ignore", SyntaxWarning)
for folder in Path("/stage").iterdir():
    # Docstrings are a third of SymPy.
    compileall.compile_dir(folder, quiet=2, legacy=True, optimize=2, ddir="")
    for source in list(folder.rglob("*.py")):
        source.unlink()
    if folder.name == "engine":
        sys.path.insert(0, str(folder))
        # The worker unpacks this in its home, so that is where Lark will find its table.
        os.environ["XDG_CACHE_HOME"] = str(folder / ".cache")
        from exactbayes.language.syntax.grammar import lark_parser

        lark_parser()
    shutil.make_archive(f"/site/{folder.name}", "xztar", folder)
