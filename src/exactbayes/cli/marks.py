"""Writes a model or a sheet with a mark, by which a later run knows that nobody has edited it."""

import gzip
import zlib
from contextlib import suppress
from pathlib import Path

from exactbayes.errors import Error, FileError
from exactbayes.files import is_stream, read_bytes, writing
from exactbayes.formats import MODULES

_XML = "<!-- {} -->\n"
# By a file's ending, or its format's module. UAI has no comments, so it can carry no mark.
_COMMENTS = {"bif": "// {}\n", "hugin": "% {}\n", "xmlbif": _XML, "xdsl": _XML, "uai": ""}
_COMMENTS |= {".tex": "% {}\n", ".html": _XML, ".md": _XML}


def write_marked(path: Path, text: str, force: bool, suffix: str = ".nb") -> None:
    """`suffix` tells the format of the text."""
    marked = _marked(text.encode(), _comment(suffix))
    with writing(path) as file:
        if not force:
            require_unedited(path, text, suffix)
        file.write(gzip.compress(marked, 6, mtime=0) if path.suffix.lower() == ".gz" else marked)


def require_unedited(path: Path, text: str, suffix: str) -> None:
    if _holds_work(path, text.encode(), _comment(suffix)):
        raise FileError(
            f"{path} may hold someone's work: it has been edited, or has no mark of exactbayes",
            help="choose another name, or give `--force` to replace it",
        )


def _comment(suffix: str) -> str:
    return _COMMENTS.get(MODULES.get(suffix, suffix), "# {}\n")


def _marked(content: bytes, comment: str) -> bytes:
    mark = f"exactbayes may replace this file until it is edited ({zlib.crc32(content):08x})"
    return content + comment.format(mark).encode()


def _holds_work(path: Path, content: bytes, comment: str) -> bool:
    if is_stream(path):
        return False
    with suppress(Error):
        old = read_bytes(path).replace(b"\r\n", b"\n") if path.exists() else b""
        body = old[: old.rfind(b"\n", 0, -1) + 1]
        return old not in (b"", content, _marked(body, comment))
    return True
