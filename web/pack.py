"""Run in Pyodide by bundle.js, since only the page's own Python can compile for it."""

import compileall
import json
import os
import shutil
import sys
import warnings
from pathlib import Path

STAGE, SITE = Path("/stage"), Path("/site")
ENGINE = STAGE / "engine"
# An import that fails, as those of NumPy's users do, leaves no trace in sys.modules.
TRIED: set[str] = set()


def note_import(event: str, arguments: tuple[str, ...]) -> None:
    if event == "import":
        TRIED.add(arguments[0])


def rehearse() -> None:
    """Answer the model that the page opens on, as session.js does."""
    from exactbayes.apps.editing.page import Playground

    text = json.loads((SITE / "language.json").read_bytes())["examples"][0]["text"]
    page = Playground()
    page.complete("", "", False)
    for place in range(len(page.read(text)["questions"])):
        page.reply(place)
    page.network(None, 60)
    page.network(0, 60)
    page.working(0)
    page.picture(0, 60)


def set_extras_apart() -> None:
    """Move the modules that have not been imported, and such packages' files, to an archive."""
    from exactbayes.apps.editing.archives import EXTRAS, EXTRAS_LIST

    modules = {
        path: ".".join(path.relative_to(ENGINE).with_suffix("").parts).removesuffix(".__init__")
        for path in ENGINE.rglob("*.pyc")
    }
    used = TRIED.union(sys.modules)
    unused = {path: name for path, name in modules.items() if name not in used}
    for path in sorted(ENGINE.rglob("*")):
        if path.is_file() and (path in unused or path.with_name("__init__.pyc") in unused):
            # This removes a folder once it is empty, which Python would take for a package.
            os.renames(path, STAGE / EXTRAS / path.relative_to(ENGINE))
    (ENGINE / EXTRAS_LIST).write_text("\n".join(sorted(unused.values())), encoding="utf-8")


warnings.simplefilter("ignore", SyntaxWarning)
for folder in STAGE.iterdir():
    # Docstrings are a third of SymPy.
    compileall.compile_dir(folder, quiet=2, legacy=True, optimize=2, ddir="")
    for source in list(folder.rglob("*.py")):
        source.unlink()
sys.path.insert(0, str(ENGINE))
# The worker unpacks the engine in its home, so that is where Lark will find its table.
os.environ["XDG_CACHE_HOME"] = str(ENGINE / ".cache")
sys.addaudithook(note_import)
rehearse()
set_extras_apart()
for folder in STAGE.iterdir():
    shutil.make_archive(str(SITE / folder.name), "xztar", folder)
