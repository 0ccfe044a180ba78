"""Steps through a text by patterns. Network files are too large to parse token by token."""

import re

from exactbayes.base.errors import ParseError, Source, Span

# Groups are atomic, as (?>(?:x)*): early releases of Python 3.11 get (?:x)*+ wrong.
STRING = r'(?<!\\)"(?>(?:[^"\\]+|\\.)*)"'
END = re.compile(r"\}")
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"\w[\w.]{0,29}|\S")


class Cursor:
    """A position in a text, which moves past each pattern that it matches.

    Comments are blanked, so every offset is still that of the source. A fault with no `closing`
    after it is put down to a file that is cut short.
    """

    def __init__(self, source: Source, comment: str, kind: str, closing: str = "}") -> None:
        self._source, self._kind, self._closing = source, kind, closing
        blank = re.compile(f"({STRING})|{comment}", re.DOTALL)
        self.text = blank.sub(lambda match: match[1] or " " * len(match[0]), source.text)
        self._move(0)

    def _move(self, position: int) -> None:
        self.position: int = _SPACE.match(self.text, position).end()  # type: ignore[union-attr]

    @property
    def is_done(self) -> bool:
        return self.position == len(self.text)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past `pattern`, if it matches here."""
        if match := pattern.match(self.text, self.position):
            self._move(match.end())
        return match

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Move past `pattern`, or raise an error that asks for `what`."""
        if match := self.take(pattern):
            return match
        raise self.unexpected(what)

    def unexpected(self, what: str) -> ParseError:
        word = _WORD.match(self.text, self.position)
        if not word or self.text.find(self._closing, self.position) < 0:
            end = len(self.text.rstrip())
            span = Span(self._source, min(self.position, end), end)
            message = f"the file ends where {self._kind} needs {what}"
            return ParseError(message, span, "it seems to be cut short")
        hint = f"this is read as {self._kind}, by its ending or its first word"
        return ParseError(f"expected {what}, found `{word[0]}`", self.span(word), hint)

    def span(self, match: re.Match[str]) -> Span:
        return Span(self._source, match.start(), match.end())


def unquoted(word: str) -> str:
    if len(word) < 2 or word[0] != '"' or word[-1] != '"':
        return word
    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, word[1:-1], flags=re.DOTALL)


def _unescaped(escape: re.Match[str]) -> str:
    if len(escape[1]) > 1:
        return chr(int(escape[1][1:], 16)).encode(errors="replace").decode()
    return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])
