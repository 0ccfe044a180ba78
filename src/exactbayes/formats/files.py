"""Chooses a format by a file's ending."""

import gzip
from importlib import import_module
from pathlib import Path
from typing import cast

from exactbayes.errors import FileError, Note, ParseError, Source
from exactbayes.files import (
    format_suffix,
    read_bytes,
    refuse_zero_bytes,
    unknown_encoding,
    write_bytes,
)
from exactbayes.formats import MODULES
from exactbayes.formats.plain import Plain
from exactbayes.network.network import Network
from exactbayes.text import listed


def read_network(path: Path, encoding: str | None) -> Network:
    module, content = MODULES[format_suffix(path)], read_bytes(path)
    try:
        # Old files have stray bytes in their comments. Only in a name are they a fault.
        text = content.decode(encoding or "utf-8", "surrogateescape").removeprefix("\ufeff")
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError:
        raise FileError(
            f"{path} is not {encoding} text", help="name another `--encoding`"
        ) from None
    source = Source(str(path), text)
    # Weka saves XMLBIF under the ending .bif.
    if module in ("xmlbif", "xdsl") or text.lstrip().startswith("<"):
        from exactbayes.formats.xml import read_xml

        root = read_xml(source, text.encode(errors="replace").decode() if encoding else content)
        if root.tag not in ("bif", "smile"):
            raise ParseError(
                f"<{root.tag}> is neither XMLBIF's <BIF> nor XDSL's <smile>", root.span
            )
        network = import_module(
            f"exactbayes.formats.{'xdsl' if root.tag == 'smile' else 'xmlbif'}"
        ).read(root)
    else:
        refuse_zero_bytes(source, encoding)
        network = import_module(f"exactbayes.formats.{module}").read(source)
    return cast(Network, network)


def network_text(network: Network, suffix: str) -> tuple[str, list[Note]]:
    """The network in the format of this ending, and notes on what that changes."""
    plain = Plain(network)
    lines = import_module(f"exactbayes.formats.{MODULES.get(suffix, 'nb')}").write(plain)
    return "\n".join([*lines, ""]), plain.all_notes()


def require_writable(path: Path) -> None:
    if format_suffix(path) not in (*MODULES, ".nb"):
        hint = f"end it in {listed(['.nb', *MODULES], 'or')}, with .gz after that if you like"
        raise FileError(f"the ending of {path} names no format", help=hint)


def write_packed(path: Path, text: str) -> None:
    content = text.encode()
    write_bytes(
        path, gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content
    )
