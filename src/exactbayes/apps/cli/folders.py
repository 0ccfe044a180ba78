"""The models that a command finds in the files and folders that it is given."""

from collections.abc import Sequence
from pathlib import Path

from exactbayes.base.errors import FileError
from exactbayes.base.files import reading


def models_in(paths: Sequence[Path]) -> list[Path]:
    """The .nb files among `paths` and under those that are folders, each once."""
    models = []
    for path in paths:
        with reading(path, is_input=False):
            path.stat()
        files = _under(path) if path.is_dir() else [path]
        if not files or not all(model.suffix == ".nb" for model in files):
            raise FileError(f"{path} holds no .nb model", help="give .nb files, or folders of them")
        models += files
    return list(dict.fromkeys(models))


def _under(folder: Path) -> list[Path]:
    """The models under a folder.

    A folder may have come from anyone, so a link in it must lead to a model in it.
    """
    models = sorted(path for path in folder.rglob("*.nb") if not path.is_dir())
    for path in models:
        target = path.resolve()
        is_inside = target.is_relative_to(folder.resolve()) and target.suffix == ".nb"
        if not (is_inside and target.is_file()):
            raise FileError(
                f"{path} is not a model in {folder}, but a link to something else",
                help="remove it, or name the file that it leads to",
            )
    return models
