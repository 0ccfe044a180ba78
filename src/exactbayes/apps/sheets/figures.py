"""A teacher's picture, from a file beside the model."""

from base64 import b64encode
from fractions import Fraction
from hashlib import sha256
from html import escape
from typing import NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import FileError, Span
from exactbayes.base.files import reading
from exactbayes.base.text import printable, quoted
from exactbayes.data.access import named_file
from exactbayes.model.derivation import Step
from exactbayes.numbers.arithmetic import number_text

# The kinds that browsers, learning platforms and LaTeX all show, by the bytes that they start with.
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg"}
# In centimetres, for a picture with no stated width.
GREATEST_HEIGHT = 6


class Figure(NamedTuple):
    """A PNG or JPEG picture. Its `width` is in centimetres, and `description` is its alt text."""

    content: bytes
    kind: str
    description: str = ""
    width: Fraction | None = None

    @property
    def file_name(self) -> str:
        """A name that is safe in any format, and that no other picture has."""
        return f"picture-{sha256(self.content).hexdigest()[:12]}.{self.kind}"

    def as_html(self, address: str = "") -> str:
        """An image element. With no `address`, it holds the picture itself."""
        address = address or f"data:image/{self.kind};base64,{b64encode(self.content).decode()}"
        size = f"width:{number_text(self.width)}" if self.width else f"max-height:{GREATEST_HEIGHT}"
        return (
            f'<img alt="{escape(printable(self.description))}" '
            f'style="{size}cm;max-width:100%" src="{escape(address)}">'
        )


SheetStep: TypeAlias = Step | Figure


def read_figure(name: str, span: Span) -> Figure:
    try:
        path = named_file(name, span)
        with reading(path), path.open("rb") as file:
            content = file.read(limits.PICTURE_BYTES + 1)
    except FileError as error:
        raise error.at(span) from None
    cure = "save it smaller"
    limits.require(len(content), limits.PICTURE_BYTES, "this file has {} bytes or more", span, cure)
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            return Figure(content, kind)
    raise FileError(f"{quoted(name)} is not a PNG or JPEG picture", span, "save it as one of those")
