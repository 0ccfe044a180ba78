"""XML as a small tree with places. Entities are never expanded, and nothing is fetched."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.sax import ContentHandler, SAXParseException, handler

from defusedxml import DefusedXmlException, expatreader

from exactbayes import limits
from exactbayes.errors import ModelError, ParseError, Source, Span


class Element:
    """Tags and attribute names are in small letters and without a namespace."""

    def __init__(self, tag: str, attributes: dict[str, str], span: Span) -> None:
        self.tag, self.attributes, self.span = tag, attributes, span
        self.children: list[Element] = []
        self.texts: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self.texts).strip()

    def each(self, *tags: str) -> Iterator["Element"]:
        return (child for child in self.children if child.tag in tags)

    def one(self, tag: str) -> "Element":
        if len(found := list(self.each(tag))) != 1:
            raise ModelError(f"this <{self.tag}> needs exactly one <{tag}>", self.span)
        return found[0]

    def words(self, tag: str) -> list[str]:
        return [word for child in self.each(tag) for word in child.text.replace(",", " ").split()]


class _Builder(ContentHandler):
    def __init__(self, source: Source, parser: Any) -> None:
        super().__init__()
        self._source, self._parser = source, parser
        self.open = [Element("", {}, Span(source, 0, 1))]

    def here(self, length: int = 1) -> Span:
        return self._source.at(
            self._parser.getLineNumber() or 1, self._parser.getColumnNumber() or 0, length
        )

    def startElement(self, name: str, attrs: Any) -> None:
        attributes = {key.lower(): value for key, value in attrs.items()}
        element = Element(name.rpartition(":")[2].lower(), attributes, self.here(len(name) + 1))
        limits.require(len(self.open), limits.NESTING, "elements nest {} deep", element.span)
        self.open[-1].children.append(element)
        self.open.append(element)

    def endElement(self, name: str) -> None:
        self.open.pop()

    def characters(self, content: str) -> None:
        self.open[-1].texts.append(content)

    def skippedEntity(self, name: str) -> None:
        raise DefusedXmlException(name)


def read_xml(source: Source, content: bytes | str) -> Element:
    """`content` is bytes, so that the file's own declared encoding holds, or else text."""
    parser = expatreader.create_parser(forbid_dtd=False, forbid_external=False)
    parser.setFeature(handler.feature_external_ges, False)
    builder = _Builder(source, parser)
    parser.setContentHandler(builder)
    try:
        if isinstance(content, str):
            parser.parse(io.StringIO(re.sub(r"^<\?(?i:xml)[^>]*>", "", content)))
        else:
            # JavaBayes starts with a declaration in capitals, which is not XML.
            parser.parse(io.BytesIO(re.sub(rb"^<\?XML[^>]*>", b"", content)))
    except DefusedXmlException:
        raise ParseError(
            "XML entities are never expanded", builder.here(), "write their text out"
        ) from None
    except SAXParseException as error:
        span = source.at(error.getLineNumber() or 1, error.getColumnNumber() or 0, 1)
        hint = "the file may be cut short, or need `--encoding`"
        raise ParseError(f"this is not well-formed XML: {error.getMessage()}", span, hint) from None
    except (ValueError, LookupError) as error:
        raise ParseError(
            f"cannot decode this XML: {error}", Span(source, 0, 1), "give `--encoding`"
        ) from None
    return builder.open[0].children[0]
