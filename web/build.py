"""Build the playground into web/dist, and serve it if asked. It needs Node.js."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

from exactbayes import __version__
from exactbayes.apps.editing.reference import STATEMENTS
from exactbayes.base.keywords import OPENING_WORDS, RESERVED
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.features import INNER_WORDS

WEB = Path(__file__).parent.resolve()
ROOT = WEB.parent
# Each archive, and the packages in it. The last two are fetched only when an answer needs them.
ARCHIVES = {
    "engine": ("exactbayes", "lark", "platformdirs"),
    "mpmath": ("mpmath",),
    "sympy": ("sympy",),
}
# A check pins an example's numbers, which the page invites its reader to change.
CHECKS = re.compile(r"(?:^\n)?(?:^#.*\n)*^check .*\n", re.MULTILINE)
UNUSED = shutil.ignore_patterns("__pycache__", "tests", "benchmarks", "_antlr", "*.pyi")


def examples() -> list[dict[str, str]]:
    """The first is what the page opens on."""
    folder = ROOT / "examples"
    paths = [folder / "health.nb", *sorted(folder.glob("*.nb")), *sorted(folder.glob("sheet/*.nb"))]
    return [
        {
            "name": re.sub(r"^\d-", "", path.stem).replace("-", " ").capitalize(),
            "group": "Examples" if path.parent == folder else "Problems for a sheet",
            "text": CHECKS.sub("", path.read_text(encoding="utf-8")),
        }
        for path in dict.fromkeys(paths)
    ]


def language() -> dict[str, object]:
    return {
        "version": __version__,
        "opening": OPENING_WORDS,
        "inner": [*INNER_WORDS, *sorted(RESERVED)],
        "statements": STATEMENTS,
        "functions": {name: [row.example, row.help] for name, row in FUNCTIONS.items()},
        "examples": examples(),
    }


def build(site: Path) -> None:
    if not (npm := shutil.which("npm")):
        sys.exit("error: the playground is built with Node.js 20 or later, which is not installed")
    if not (ROOT / "node_modules/pyodide").exists():
        subprocess.run([npm, "ci", "--silent"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as name:
        stage = Path(name)
        for archive, packages in ARCHIVES.items():
            for package in packages:
                home = Path(find_spec(package).origin).parent
                shutil.copytree(home, stage / archive / package, ignore=UNUSED)
                # Their licences go with them.
                for licence in home.parent.glob(f"{package}-*.dist-info/**/LICENSE*"):
                    shutil.copy(licence, stage / archive / package)
        for part in ("learning", "apps/cli", "apps/lsp", "apps/repl"):
            shutil.rmtree(stage / "engine/exactbayes" / part)
        grammar = stage / "engine/exactbayes/grammar"
        shutil.copytree(ROOT / "grammar", grammar, ignore=UNUSED, dirs_exist_ok=True)
        site.mkdir(parents=True, exist_ok=True)
        (site / "language.json").write_text(json.dumps(language()), encoding="utf-8")
        subprocess.run(["node", WEB / "bundle.js", stage, site.resolve()], check=True)


def server(site: Path, port: int) -> ThreadingHTTPServer:
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    return ThreadingHTTPServer(("127.0.0.1", port), handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", type=int, nargs="?", const=8000, metavar="PORT")
    port = parser.parse_args().serve
    build(WEB / "dist")
    print(f"The site is in {WEB / 'dist'}")
    if port:
        try:
            with server(WEB / "dist", port) as serving:
                print(f"Open http://127.0.0.1:{port}/ (Ctrl-C stops)", flush=True)
                serving.serve_forever()
        except OSError as error:
            sys.exit(f"error: cannot serve on port {port}: {error.strerror}; give `--serve 8001`")
        except KeyboardInterrupt:
            pass
