"""Build the playground into web/dist, and serve it if asked. It needs Node.js."""

import argparse
import hashlib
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
from zipfile import ZipFile

import polib

from exactbayes import __version__
from exactbayes.apps.editing.archives import catalogue_archive
from exactbayes.apps.editing.reference import STATEMENTS
from exactbayes.base.files import cache_folder, write_bytes
from exactbayes.base.keywords import OPENING_WORDS, RESERVED
from exactbayes.base.languages import CATALOGUES, ENGLISH
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.features import INNER_WORDS

WEB = Path(__file__).parent.resolve()
ROOT = WEB.parent
# Each archive of pure Python, and the packages in it. pack.py splits the engine in two.
ARCHIVES = {
    "engine": ("exactbayes", "lark", "platformdirs"),
    "mpmath": ("mpmath",),
    "sympy": ("sympy",),
    "polib": ("polib",),
}
# python-flint is compiled, so its archive comes from a wheel for the Pyodide in package-lock.json.
FLINT_WHEEL = "python_flint-0.9.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl"
FLINT_SHA256 = "b31f5c00e0e36040ab58d00b3025156e20869b990d776e4bf90f870b1ee11ad3"
# The heading in the page's list for each folder of examples.
GROUPS = {
    "examples": "Examples",
    "sheet": "Problems for a sheet",
    "sheet-ja": "Problems in Japanese",
}
# A check pins an example's numbers, which the page invites its reader to change.
CHECKS = re.compile(r"(?:^\n)?(?:^#.*\n)*^check .*\n", re.MULTILINE)
UNUSED = shutil.ignore_patterns("__pycache__", "tests", "benchmarks", "_antlr", "*.pyi")


def examples() -> list[dict[str, str]]:
    """The first is what the page opens on."""
    folder = ROOT / "examples"
    paths = [folder / "health.nb", *sorted(folder.glob("*.nb")), *sorted(folder.glob("*/*.nb"))]
    return [
        {
            "name": re.sub(r"^\d-", "", path.stem).replace("-", " ").capitalize(),
            "group": GROUPS[path.parent.name],
            "text": CHECKS.sub("", path.read_text(encoding="utf-8")),
        }
        for path in dict.fromkeys(paths)
    ]


def language_names() -> dict[str, str]:
    """Each language's name in its own words, by its code."""
    return {ENGLISH: "English"} | {
        path.stem: polib.pofile(path).metadata.get("X-Language-Name", path.stem)
        for path in sorted(CATALOGUES.glob("*.po"))
    }


def language() -> dict[str, object]:
    return {
        "version": __version__,
        "opening": OPENING_WORDS,
        "inner": [*INNER_WORDS, *sorted(RESERVED)],
        "statements": STATEMENTS,
        "functions": {name: [row.example, row.help] for name, row in FUNCTIONS.items()},
        "examples": examples(),
        "languages": language_names(),
    }


def is_flint_wheel(path: Path) -> bool:
    """Whether a file is there, and has the pinned hash."""
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == FLINT_SHA256


def flint_wheel() -> Path:
    """The wheel in the user's cache folder. If it is not there, pip downloads it."""
    cached = cache_folder() / FLINT_WHEEL
    if is_flint_wheel(cached):
        return cached
    name, version, python, abi, platform = cached.stem.split("-")
    command = [sys.executable, "-m", "pip", "download", f"{name}=={version}", "--no-deps"]
    command += ["--python-version", python.removeprefix("cp"), "--abi", abi, "--platform", platform]
    with tempfile.TemporaryDirectory() as folder:
        pip = subprocess.run(
            [*command, "--only-binary", ":all:", "--dest", folder],
            capture_output=True,
            text=True,
            check=False,
        )
        downloaded = Path(folder, FLINT_WHEEL)
        if not downloaded.exists():
            sys.exit(
                f"{pip.stderr}error: pip could not download {FLINT_WHEEL}\n"
                f"help: check the connection, or put that file in {cached.parent}"
            )
        if not is_flint_wheel(downloaded):
            sys.exit(f"error: the {FLINT_WHEEL} that pip downloaded lacks the hash {FLINT_SHA256}")
        cached.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_bytes(cached, downloaded.read_bytes())
    return cached


def unpack_flint(folder: Path) -> None:
    """Unpack the package, the libraries that it links to, and the licences of them all."""
    with ZipFile(flint_wheel()) as wheel:
        for name in wheel.namelist():
            if not name.startswith("flint/test/") and not name.endswith(".pyi"):
                wheel.extract(name, folder)


def copy_package(package: str, folder: Path) -> None:
    """Copy an installed package or lone module, with its licences."""
    spec = find_spec(package)
    home = Path(spec.origin)
    if spec.submodule_search_locations:
        home, folder = home.parent, folder / package
        shutil.copytree(home, folder, ignore=UNUSED)
    else:
        folder.mkdir(exist_ok=True)
        shutil.copy(home, folder)
    for licence in home.parent.glob(f"{package}-*.dist-info/**/LICENSE*"):
        shutil.copy(licence, folder)


def build(site: Path) -> None:
    if not (npm := shutil.which("npm")):
        sys.exit("error: the playground is built with Node.js 20 or later, which is not installed")
    if not (ROOT / "node_modules/pyodide").exists():
        subprocess.run([npm, "ci", "--silent"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as name:
        stage = Path(name)
        unpack_flint(stage / "flint")
        for archive, packages in ARCHIVES.items():
            for package in packages:
                copy_package(package, stage / archive)
        for part in ("learning", "apps/cli", "apps/lsp", "apps/repl"):
            shutil.rmtree(stage / "engine/exactbayes" / part)
        for path in sorted(stage.glob("engine/exactbayes/catalogues/*.po")):
            apart = stage / catalogue_archive(path.stem) / path.relative_to(stage / "engine")
            apart.parent.mkdir(parents=True)
            path.rename(apart)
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
