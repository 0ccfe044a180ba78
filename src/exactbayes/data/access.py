"""Which files a model may read."""

import os
from collections.abc import Iterable
from pathlib import Path

from exactbayes.base.errors import FileError, Span
from exactbayes.base.text import quoted


def allowed_roots(given: Iterable[Path] = ()) -> tuple[Path, ...]:
    """The folders that any model may read under: the working folder, and those that are given."""
    return Path(), *given


def named_file(written: str, span: Span) -> Path:
    """The path of a file that a model names.

    Anyone may have written the model, so the file must be a regular one, not hidden, and under
    the model's folder or an allowed root.
    """
    source, quoted_name = span.source, quoted(written)
    if "\0" in written:
        raise FileError("a file's name cannot hold a zero byte", span, "remove the \\u0000")
    path = source.folder / written
    target = Path(os.path.realpath(path))
    folders = (os.path.realpath(root) for root in (source.folder, *source.roots))
    relative_paths = [
        target.relative_to(folder) for folder in folders if target.is_relative_to(folder)
    ]
    allow = "name its folder with `--root` (`root=` in Python)"
    if not relative_paths:
        message = f"{quoted_name} leads outside the model's folder and the working folder"
        raise FileError(message, span, f"copy it beside the model, or {allow}")
    if all(map(_is_hidden, relative_paths)):
        hint = "rename it" if target.name.startswith(".") else allow
        raise FileError(f"{quoted_name} is hidden, so a model may not read it", span, hint)
    if os.path.exists(target) and not os.path.isfile(target):  # noqa: PTH110, PTH113
        raise FileError(f"{quoted_name} is not a regular file", span, "save the table in a file")
    return path


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)
