"""Which statements an answer rests on. Too many would only cost time; too few would be wrong."""

import re
from collections.abc import Iterable, Sequence

from exactbayes.core.functions import QUERIES
from exactbayes.keywords import OPENING_WORDS, keywords
from exactbayes.network.graph import reach
from exactbayes.network.network import Network
from exactbayes.syntax.scanner import words_in
from exactbayes.syntax.statements import Query, Statement, Unreadable
from exactbayes.text import family_of, narrow, nearest

# These look only at the variables that they name, and at what those hang on.
_LOCAL = {"P", "odds", "LR", "decide", "error", "risk", "E", "Var", "sd", "Cov", "corr"}
_WIDE = {*QUERIES} - _LOCAL
_OF_ALL = {"naive", "features", "except"}
_DECLARING = "class|feature|variable|define|param|event"
# The part of a statement that says whose table or value it gives.
_HEAD = re.compile(
    rf"\s*(?:P\s*\((?P<row>[^|()]*)|(?:{_DECLARING})\s(?P<own>(?:(?!\sin\b)[^=~{{])*)"
    r"|assume\s(?P<assumed>.*?)(?=\b(?:depends|given)\b|$))",
    re.DOTALL,
)
_OPENS = re.compile(rf"\s*({'|'.join(keywords('statement', 'block'))})\b")
_ASKS = re.compile(rf"\s*({'|'.join(keywords('prefix'))})\b")


def _as_meant(statement: Statement) -> str:
    """Its text, with any misspelling of its first word mended."""
    text = narrow(statement.span.text)
    first = isinstance(statement, Unreadable) and re.match(r"\s*(\w+)(?=\s+[^\s(])", text)
    meant = first and nearest(first[1].casefold(), OPENING_WORDS)
    return meant + text[first.end() :] if first and meant else text


def is_of_model(statement: Statement) -> bool:
    """A line that cannot be read is taken for a query, unless it starts to say something."""
    if not isinstance(statement, Unreadable):
        return not isinstance(statement, Query)
    text = _as_meant(statement)
    return not _ASKS.match(text) and bool(
        _OPENS.match(text) or re.search(r"\)\s*=|[~{]|^\s*N\(", text)
    )


class Reliance:
    def __init__(self, statements: Sequence[Statement], network: Network) -> None:
        self._statements, self._is_whole = statements, bool(network.knowledge)
        # `where` may then build the whole model again.
        self._is_shaped = bool(network.shape.parameters)
        self._names = {family_of(name)[0] for name in (*network.variables, *network.parameters)}
        self._parents: dict[str, dict[str, None]] = {name: {} for name in self._names}
        for variable, parents in network.parents.items():
            own = self._parents[family_of(variable.name)[0]]
            own.update(dict.fromkeys(family_of(parent.name)[0] for parent in parents))
        self._reads = {name: {*parents} for name, parents in self._parents.items()}
        self._about: dict[str, list[int]] = {name: [] for name in self._names}
        self._general: list[int] = []
        self._read_by_all: set[str] = set()
        for place, statement in enumerate(statements):
            text = _as_meant(statement)
            named, head = self._named(text), _HEAD.match(text)
            part = head.lastgroup if head else None
            subjects = self._named(head[part]) if head and part else named
            words = words_in(text)
            # A row or a declaration whose name is not known yet says nothing of any other.
            is_apart = head and part in ("row", "own") and "*" not in head[0]
            if not (subjects or is_apart) or "data" in words[:1] or _OF_ALL.intersection(words):
                self._general.append(place)
                self._read_by_all |= named
            rest = self._named(text[head.end() :]) if head and part != "row" else named
            for name in subjects:
                self._about[name].append(place)
                self._reads[name] |= rest

    def _named(self, text: str) -> set[str]:
        return self._names.intersection(words_in(text))

    def of(self, query: Query) -> tuple[list[Statement], str]:
        """The statements, and the arrows, which the order of other declarations may decide."""
        text = narrow(query.span.text)
        named = self._named(text)
        places: Iterable[int] = range(len(self._statements))
        if (
            self._is_whole
            or (query.bindings and self._is_shaped)
            or not named
            or not _WIDE.isdisjoint(words_in(text))
            or "(*" in text.replace(" ", "")
        ):
            named = self._names
        else:
            named = {*reach([*named, *self._read_by_all], self._reads.__getitem__)}
            places = sorted({*self._general, *(p for name in named for p in self._about[name])})
        arrows = str([(name, *self._parents[name]) for name in sorted(named)])
        return [self._statements[place] for place in places], arrows
