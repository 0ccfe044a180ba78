"""The models that a command finds in the files and folders that it is given."""

from collections.abc import Sequence
from pathlib import Path

from exactbayes.base.errors import FileError
from exactbayes.base.files import reading


def models_in(paths: Sequence[Path]) -> list[Path]:
    models = []
    for path in paths:
        with reading(path, is_input=False):
            path.stat()
        found = _under(path) if path.is_dir() else [path]
        if not found or not all(model.suffix == ".nb" for model in found):
            raise FileError(f"{path} holds no .nb model", help="give .nb files, or folders of them")
        models += found
    return list(dict.fromkeys(models))


def _under(folder: Path) -> list[Path]:
    """A folder may have come from anyone, so a link in it must lead to a model in it."""
    found = sorted(path for path in folder.rglob("*.nb") if not path.is_dir())
    for path in found:
        target = path.resolve()
        is_inside = target.is_relative_to(folder.resolve()) and target.suffix == ".nb"
        if not (is_inside and target.is_file()):
            raise FileError(
                f"{path} is not a model in {folder}, but a link to something else",
                help="remove it, or name the file that it leads to",
            )
    return found
