"""How the playground's build gets python-flint's wheel, from a folder that stands for the index."""

import hashlib
import importlib.util
import json
from zipfile import ZipFile

import pytest

pytestmark = pytest.mark.browser


@pytest.fixture
def build(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    spec = importlib.util.spec_from_file_location("build", root / "web/build.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def wheel(build, tmp_path):
    """An empty wheel with the pinned name."""
    name, version, *_ = build.FLINT_WHEEL.split("-")
    folder = f"{name}-{version}.dist-info"
    with ZipFile(path := tmp_path / build.FLINT_WHEEL, "w") as archive:
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0")
        archive.writestr(
            f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
    return path


def test_the_pinned_wheel_is_for_our_pyodide(build, root):
    info = json.loads((root / "node_modules/pyodide/pyodide-lock.json").read_text())["info"]
    python = "cp" + "".join(info["python"].split(".")[:2])
    assert build.FLINT_WHEEL.endswith(f"{python}-pyemscripten_{info['abi_version']}_wasm32.whl")


def test_a_wheel_that_cannot_be_had_is_an_error(build):
    with pytest.raises(SystemExit, match=r"pip could not download .*\nhelp: "):
        build.flint_wheel()


def test_a_wheel_with_another_hash_is_refused(build, wheel):
    with pytest.raises(SystemExit, match="lacks the hash"):
        build.flint_wheel()


def test_the_wheel_is_downloaded_again_only_if_its_copy_is_damaged(build, wheel):
    content = wheel.read_bytes()
    build.FLINT_SHA256 = hashlib.sha256(content).hexdigest()
    build.flint_wheel().write_bytes(b"damaged")
    build.flint_wheel()
    wheel.unlink()
    assert build.flint_wheel().read_bytes() == content
