"""Other tools' network files, to and from a network."""

import re
from importlib import import_module
from pathlib import Path

from exactbayes.base.errors import FileError, Note, ParseError, Source
from exactbayes.base.files import format_suffix, refuse_zero_bytes, unknown_encoding
from exactbayes.model.network.network import Network

# The module that reads and writes each ending.
MODULES = {
    ".bif": "bif",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
    ".uai": "uai",
}
_XML_ROOTS = {"bif": "xmlbif", "smile": "xdsl"}

_GENIE = "open it in GeNIe, and save it as .xdsl"
_PYAGRUM = 'load it in pyAgrum, and call `saveBN(network, "NAME.bif")`'
_EXPORT = "export it as BIF, XMLBIF, NET or XDSL if its program can; or else write it as .nb"
# Formats that are not read: their endings, their names, and the way to one that is.
_OTHERS = (
    (".dne .dnet", "a Netica network", _GENIE),
    (".neta", "a binary Netica network", f"save it as .dne in Netica; then {_GENIE}"),
    (".dsc", "a Microsoft DSC network", f"use bnlearn's `read.dsc` and `write.bif`; or {_GENIE}"),
    (".dsl", "a network in GeNIe's old DSL format", _GENIE),
    (".erg .dxp", "an Ergo or KI network", _GENIE),
    (".hkb .oobn", "a Hugin knowledge base or class", "save it as a flat .net file in Hugin"),
    (".o3prm .bgum .jgum", "in one of aGrUM's own formats", _PYAGRUM),
    (".pkl .pickle", "a Python pickle", "load it in the library that made it, and save it as BIF"),
    (".rds .rda .rdata", "an R object", "load it in R, and call bnlearn's `write.bif`"),
    (".xbn", "an MSBNx network", "use pgmpy's `XBNReader` and `BIFWriter`"),
    (".cmp .cmpx", "an AgenaRisk model", _EXPORT),
    (".pgmx", "an OpenMarkov network", _EXPORT),
    (".xbl", "a BayesiaLab network", _EXPORT),
    (".bayes", "a Bayes Server network", _EXPORT),
)
_OPENING = (
    rb"(?>(?:\xef\xbb\xbf|\s+|//.*|%.*|/\*(?s:.*?)\*/)*)(?:(?P<xmlbif><)|(?P<uai>BAYES|MARKOV)\s+\d"
    rb"|(?P<bif>network\s[^{}]*+\{)|(?P<hugin>(?:net|class\s+\w+)\s*\{))"
)


def format_of(path: Path, content: bytes) -> str | None:
    """The module that reads a file, or None for .nb text. A pipe has no ending to go by."""
    suffix = format_suffix(path)
    for endings, name, cure in _OTHERS:
        if suffix in endings.split():
            raise FileError(f"{path} is {name}, which exactbayes does not read", help=cure)
    if suffix in (*MODULES, ".nb"):
        return MODULES.get(suffix)
    opening = re.match(_OPENING, content)
    return opening.lastgroup if opening else None


def read_network(module: str, path: Path, content: bytes, encoding: str | None) -> Network:
    """The network in a file. `module` is the reader that `format_of` chose."""
    try:
        # Old files have stray bytes in their comments. Only in a name are they a fault.
        text = content.decode(encoding or "utf-8", "surrogateescape").removeprefix("\ufeff")
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError:
        hint = "name another `--encoding`"
        raise FileError(f"{path} is not {encoding} text", help=hint) from None
    source, root = Source(str(path), text), None
    # Weka saves XMLBIF under the ending .bif.
    if module in _XML_ROOTS.values() or text.lstrip().startswith("<"):
        if encoding:  # It overrides the one that the file declares.
            content = re.sub(r"^<\?(?i:xml)[^>]*>", "", text).encode(errors="replace")
        from exactbayes.output.network_files.xml import read_xml

        if (root := read_xml(source, content)).tag not in _XML_ROOTS:
            message = f"<{root.tag}> is neither XMLBIF's <BIF> nor XDSL's <smile>"
            raise ParseError(message, root.span, "export the network in one of those formats")
        module = _XML_ROOTS[root.tag]
    else:
        refuse_zero_bytes(source, encoding)
    network: Network = import_module(f"{__name__}.{module}").read(root or source)
    return network


def network_text(network: Network, suffix: str, max_work: int) -> tuple[str, list[Note]]:
    """The network in the format of this ending, and notes on what that changes."""
    from exactbayes.output.network_files.exporting import Export

    export = Export(network, max_work)
    lines = import_module(f"{__name__}.{MODULES.get(suffix, 'nb')}").write(export)
    return "\n".join([*lines, ""]), export.notes()
