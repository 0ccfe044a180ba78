"""XML as a small tree with places. Entities are never expanded, and nothing is fetched."""

import re
from collections import defaultdict
from xml.parsers import expat

from exactbayes.base import limits
from exactbayes.base.errors import ModelError, ParseError, Source, Span

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


class Element:
    """An XML element. Tags and attribute names are in small letters and without a namespace."""

    def __init__(self, tag: str, attributes: dict[str, str], span: Span) -> None:
        self.tag, self.span = tag.rpartition(":")[2].lower(), span
        self.attributes = defaultdict(str, {key.lower(): attributes[key] for key in attributes})
        self.children: list[Element] = []
        self.texts: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self.texts).strip()

    def each(self, *tags: str) -> list["Element"]:
        """The children that have any of these tags."""
        return [child for child in self.children if child.tag in tags]

    def one(self, tag: str) -> "Element":
        """The only child that has this tag."""
        if len(matches := self.each(tag)) != 1:
            raise ModelError(f"this <{self.tag}> needs exactly one <{tag}>", self.span)
        return matches[0]

    def words(self, tag: str) -> list[str]:
        """The words, split at spaces and commas, of the children that have this tag."""
        return [word for child in self.each(tag) for word in child.text.replace(",", " ").split()]


def read_xml(source: Source, content: bytes) -> Element:
    """The root element. `content` is bytes, so that the file's own declared encoding holds."""
    parser, path = expat.ParserCreate(), [Element("", {}, Span(source, 0, 1))]

    def here(length: int = 1) -> Span:
        return source.at(parser.CurrentLineNumber, parser.CurrentColumnNumber, length)

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, here(len(tag) + 1))
        limits.require(len(path), limits.NESTING, "elements nest {} deep", element.span)
        path[-1].children.append(element)
        path.append(element)

    def refuse(*_: object) -> None:
        raise ParseError("XML entities are never expanded", here(), "write their text out")

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].texts.append(text)
    # Expat fetches nothing by itself, and expands only what is declared. With parameter entities
    # parsed, it reports an undeclared one, and does not just skip the declarations after it.
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE)
    try:
        # JavaBayes starts with a declaration in capitals, which is not XML.
        parser.Parse(re.sub(rb"^<\?XML[^>]*>", b"", content), True)
    except expat.ExpatError as error:
        message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise ParseError(
            message, here(), "the file may be cut short, or need `--encoding`"
        ) from None
    except (ValueError, LookupError) as error:
        message = f"cannot decode this XML: {error}"
        raise ParseError(message, path[0].span, "save it as UTF-8, or give `--encoding`") from None
    return path[0].children[0]
