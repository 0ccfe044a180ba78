"""Reading and writing whole files."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from platformdirs import user_cache_path

from exactbayes.base import limits
from exactbayes.base.errors import FileError, Source, Span
from exactbayes.base.text import nearest

STDIN, STDOUT = Path("/dev/stdin"), Path("/dev/stdout")
# What the running command has read, and so must not write.
inputs: set[Path] = set()


@contextmanager
def reading(path: Path, *, is_input: bool = True) -> Iterator[None]:
    """Turn the system's refusal to read `path` into an error for the user."""
    if is_input:
        inputs.add(path)
    try:
        yield
    except FileNotFoundError:
        near = nearest(path.name, sorted(other.name for other in path.parent.glob("[!.]*")))
        hint = f"did you mean {path.with_name(near)}?" if near else "check the name and the folder"
        raise FileError(f"there is no file {path}", help=hint) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"cannot read {path}: {reason}") from None


def open_binary(path: Path) -> IO[bytes]:
    """A file's content, unpacked if its name ends in .gz."""
    if path == STDIN:
        return open(0, "rb", closefd=False)
    if path.suffix.lower() != ".gz":
        return path.open("rb")
    import gzip

    return cast(IO[bytes], gzip.open(path))


def format_suffix(path: Path) -> str:
    """The ending that tells a file's format, in small letters and without any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def cache_folder() -> Path:
    """The user's own folder for what can be made again. It may not exist yet."""
    return user_cache_path("exactbayes", appauthor=False)


def read_bytes(path: Path) -> bytes:
    """A file's content.

    The file is not added to `inputs`, so it can be compared and then replaced.
    """
    with reading(path, is_input=False), open_binary(path) as file:
        content = file.read(limits.FILE_BYTES + 1)
    limits.require(len(content), limits.FILE_BYTES, f"{path} holds {{}} bytes or more", None)
    return content


def read_source(path: Path, encoding: str | None = None, roots: Sequence[Path] = ()) -> Source:
    return decoded(read_bytes(path), path, encoding, str(path), roots)


def decoded(
    content: bytes, path: Path, encoding: str | None, name: str, roots: Sequence[Path] = ()
) -> Source:
    """The text of a file, which errors will call `name`."""
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError as error:
        start = error.start if isinstance(error, UnicodeDecodeError) else 0
        source = Source(name, content.decode("utf-8", "replace"))
        offset = len(Source(name, content[:start].decode("utf-8", "replace")).text)
        raise wrong_encoding(encoding, Span(source, offset, offset + 1)) from None
    folder = Path() if path == STDIN else path.parent
    source = Source(name, text.removeprefix("\ufeff"), folder, roots=roots)
    refuse_zero_bytes(source, encoding)
    return source


def refuse_zero_bytes(source: Source, encoding: str | None) -> None:
    """Refuse text with a zero byte. UTF-16 with no byte order mark is valid UTF-8, but has many."""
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
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Open `path` for writing. A file is replaced only once its new content is complete."""
    refuse_input(path)
    try:
        if path == STDOUT:
            yield sys.stdout.buffer
            sys.stdout.flush()
        elif is_stream(path):
            descriptor = _descriptor(path)
            with open(descriptor or path, "wb", closefd=not descriptor) as stream:
                yield stream
        else:
            yield from _replacing(Path(os.path.realpath(path)))
    except OSError as error:
        if path == STDOUT or isinstance(error, BrokenPipeError):
            raise
        raise FileError(f"cannot write {path}: {error.strerror or error}") from None


def refuse_input(path: Path) -> None:
    """Refuse to write to a file that the running command has read."""
    with suppress(OSError):  # Writing says what is wrong with the name.
        if path.is_file() and any(read.exists() and read.samefile(path) for read in inputs):
            message = f"{path} is also an input, so writing it would lose that"
            raise FileError(message, help="choose another name")


def is_stream(path: Path) -> bool:
    """Whether what is written to `path` replaces nothing."""
    return path == STDOUT or bool(_descriptor(path)) or (path.exists() and not path.is_file())


def _descriptor(path: Path) -> int | None:
    """The open stream that a name such as /dev/fd/3 stands for, which `>>` may append to."""
    for number in ("1", "2", path.name):
        with suppress(OSError, ValueError, OverflowError):
            if os.path.samestat(path.stat(), os.fstat(int(number))):
                return int(number)
    return None


def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft beside `path`, and rename it to `path` once it is written."""
    old = path.stat() if os.path.lexists(path) else None
    # A rename heeds only the folder's permissions, and root heeds none.
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise FileError(f"{path} is read-only", help="make it writable, or choose another name")
    draft = path.with_name(f".{os.urandom(4).hex()}.{path.name[-50:]}")
    try:
        with draft.open("xb") as file:
            if old:
                _keep_owner(path, old, draft)
                shutil.copystat(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _keep_owner(path: Path, old: os.stat_result, draft: Path) -> None:
    new = draft.stat()
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
    except PermissionError:
        message = f"replacing {path} would change its owner or its group"
        raise FileError(message, help="remove it first, or choose another name") from None


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())
