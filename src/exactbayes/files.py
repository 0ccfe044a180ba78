"""Reading and writing whole files."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from exactbayes import limits
from exactbayes.errors import FileError, Source, Span
from exactbayes.text import nearest


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path` into an error for the user."""
    try:
        yield
    except FileNotFoundError:
        near = nearest(path.name, sorted(other.name for other in path.parent.glob("*")))
        hint = f"did you mean {path.with_name(near)}?" if near else "check the name and the folder"
        raise FileError(f"there is no file {path}", help=hint) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"cannot read {path}: {reason}") from None


def open_binary(path: Path) -> IO[bytes]:
    """A file's content, unpacked if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        return path.open("rb")
    import gzip

    return cast(IO[bytes], gzip.open(path))


def format_suffix(path: Path) -> str:
    """The ending that tells a file's format, in small letters and without any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    with reading(path), open_binary(path) as file:
        content = file.read(limits.FILE_BYTES + 1)
    limits.require(len(content), limits.FILE_BYTES, f"{path} holds {{}} bytes or more", None)
    return content


def read_source(path: Path, encoding: str | None = None, name: str | None = None) -> Source:
    """The text of a file, which errors will call `name`."""
    name, content = name or str(path), read_bytes(path)
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError as error:
        start = error.start if isinstance(error, UnicodeDecodeError) else 0
        source = Source(name, content.decode("utf-8", "replace"))
        offset = len(Source(name, content[:start].decode("utf-8", "replace")).text)
        raise wrong_encoding(encoding, Span(source, offset, offset + 1)) from None
    source = Source(name, text.removeprefix("\ufeff"), path.parent)
    refuse_zero_bytes(source, encoding)
    return source


def refuse_zero_bytes(source: Source, encoding: str | None) -> None:
    """UTF-16 with no byte order mark is valid UTF-8, but full of them."""
    if (offset := source.text.find("\0")) >= 0:
        raise wrong_encoding(encoding, Span(source, offset, offset + 1))


def wrong_encoding(encoding: str | None, span: Span) -> FileError:
    return FileError(
        f"this file is not {encoding or 'UTF-8'} text",
        span,
        "save it as UTF-8, or name its encoding, as in `--encoding cp1252`, "
        "`--encoding shift_jis` or `--encoding utf-16`",
    )


def unknown_encoding(encoding: str | None) -> FileError:
    return FileError(
        f"there is no text encoding called {encoding}",
        help="common ones are utf-8, cp1252, shift_jis and utf-16",
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():
            yield path  # A device or a pipe has no old content to keep.
            return
        target = path.resolve()
        draft = target.with_name(f".{os.getpid()}.{target.name}")
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from None


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def require_distinct(output: Path | None, *inputs: Path) -> None:
    for path in inputs:
        with reading(path):
            if output and output.is_file() and output.samefile(path):
                message = f"{output} is also an input, so writing it would lose that"
                raise FileError(message, help="choose another name")
