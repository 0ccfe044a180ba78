"""The comment by which a learnt model tells `evaluate` how to make its choices again."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactbayes.base.text import printable
from exactbayes.learning.structures import STRUCTURES
from exactbayes.model.network.backoff import BackoffTable, Leans
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable

_OPENING = "# For evaluate: "


class Recipe(NamedTuple):
    """`stated` columns had their cuts given, and `unchosen` ones have a kind but no place.

    The `shape` is a checksum of what was chosen, which an edit to any of that would change.
    """

    structure: str
    stated: Sequence[str]
    unchosen: Mapping[str, str]
    shape: str

    def comment(self) -> str:
        fields = {name: own for name, own in self._asdict().items() if own}
        return _OPENING + printable(json.dumps(fields, ensure_ascii=False))


def shape_of(tables: Iterable[tuple[Variable, Sequence[Variable], Leans]]) -> str:
    parts = [
        (
            v.name,
            v.kind,
            v.states,
            sorted(p.name for p in parents),
            [(str(n), len(own)) for n, own in leans],
        )
        for v, parents, leans in tables
    ]
    return f"{zlib.crc32(json.dumps(sorted(parts)).encode()):08x}"


def recipe_in(text: str, network: Network) -> Recipe | None:
    """None unless the model is still of the shape that it was learnt in."""
    tables = network.conditionals.values()
    shape = shape_of(
        (t.variable, t.parents, t.leans if isinstance(t, BackoffTable) else ()) for t in tables
    )
    for line in re.findall(f"^{_OPENING}(.*)", text, re.MULTILINE):
        with suppress(ValueError, TypeError, AttributeError):
            own = Recipe(**{"stated": (), "unchosen": {}, **json.loads(line)})
            is_sound = own.structure in STRUCTURES and {*own.unchosen.values()} <= {
                "bins",
                "categorical",
            }
            if own.shape == shape and is_sound:
                return own._replace(stated=list(map(str, own.stated)))
    return None
