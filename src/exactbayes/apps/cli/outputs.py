"""Writes a command's output, but never over someone's work.

A model or a sheet ends in a comment that holds its checksum, and so is known on any machine. Other
outputs have no place for one, so their checksums are recorded in the user's cache folder.
"""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from exactbayes.base.errors import Error, FileError
from exactbayes.base.files import (
    cache_folder,
    is_stream,
    read_bytes,
    refuse_input,
    write_bytes,
    writing,
)
from exactbayes.output.network_files import MODULES

_XML = "<!-- {} -->\n"
# By a file's ending, or its format's module. UAI has no comments, so it can carry no mark.
_COMMENTS = {"bif": "// {}\n", "hugin": "% {}\n", "xmlbif": _XML, "xdsl": _XML, "uai": ""}
_COMMENTS |= {".tex": "% {}\n", ".html": _XML, ".md": _XML, ".pdf": ""}
_BLOCK = 1 << 20
_MOST_RECORDS = 10_000


class _Checksum:
    """The running size and CRC-32 of some content."""

    def __init__(self) -> None:
        self._size = self._crc = 0

    def add(self, part: bytes) -> None:
        self._size, self._crc = self._size + len(part), zlib.crc32(part, self._crc)

    @property
    def record(self) -> Path:
        """An empty file that says that we wrote this content."""
        return cache_folder() / "written" / f"{self._size}-{self._crc:08x}"


@contextmanager
def writing_output(
    path: Path, force: bool, is_repeatable: bool = True
) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that writes the next part of a file.

    Without `force`, someone else's file may only be rewritten with the content that it has.
    So it is refused at once unless the content `is_repeatable`.
    """
    checksum = _Checksum()
    with writing(path) as file, ExitStack() as stack:
        is_foreign = not (force or _is_vacant(path) or _is_recorded(path))
        if is_foreign and not is_repeatable:
            raise _refusal(path)
        old = stack.enter_context(path.open("rb")) if is_foreign else None

        def write(part: bytes) -> None:
            if old and old.read(len(part)) != part:
                raise _refusal(path)
            checksum.add(part)
            file.write(part)

        yield write
        if old and old.read(1):
            raise _refusal(path)
    if not is_stream(path):
        _keep(checksum.record)


def write_output(path: Path, content: bytes, force: bool) -> None:
    with writing_output(path, force) as write:
        write(content)


def write_marked(path: Path, text: str, force: bool, suffix: str = ".nb") -> None:
    """Write text, with its checksum in a last comment if the format that `suffix` names has any."""
    require_replaceable(path, text.encode(), force, suffix)
    content = _marked(text.encode(), comment := _comment(suffix))
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, 6, mtime=0)
    if comment:
        write_bytes(path, content)
    else:
        write_output(path, content, force=True)


def require_replaceable(path: Path, content: bytes, force: bool, suffix: str) -> None:
    """Raise if replacing `path` could lose someone's work.

    `content` is what would be written, without its mark.
    """
    refuse_input(path)
    if force or _is_vacant(path) or _is_recorded(path):
        return
    with suppress(Error):
        old = read_bytes(path).replace(b"\r\n", b"\n")
        body = old[: old.rfind(b"\n", 0, -1) + 1]
        if old in (b"", content, _marked(body, _comment(suffix))):
            return
    raise _refusal(path)


def _refusal(path: Path) -> FileError:
    return FileError(
        f"{path} may hold someone's work: it has been edited, or exactbayes did not write it",
        help="choose another name, or give `--force` to replace it",
    )


def _comment(suffix: str) -> str:
    return _COMMENTS.get(MODULES.get(suffix, suffix), "# {}\n")


def _marked(content: bytes, comment: str) -> bytes:
    mark = f"exactbayes may replace this file until it is edited ({zlib.crc32(content):08x})"
    return content + comment.format(mark).encode()


def _is_vacant(path: Path) -> bool:
    """Whether writing `path` would lose nothing. A name that cannot be used is refused later."""
    try:
        return is_stream(path) or not path.stat().st_size
    except OSError:
        return True


def _is_recorded(path: Path) -> bool:
    checksum = _Checksum()
    with suppress(OSError), path.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK), b""):
            checksum.add(block)
        return checksum.record.exists()
    return False


def _keep(record: Path) -> None:
    """Record a checksum. With no cache folder to write in, a later run only needs `--force`."""
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
        if len(records := list(record.parent.iterdir())) > _MOST_RECORDS:
            records.sort(key=lambda path: path.stat().st_mtime)
            for oldest in records[: _MOST_RECORDS // 2]:
                oldest.unlink()
