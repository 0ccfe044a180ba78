"""The comment by which a learnt model tells `evaluate` how to make its choices again."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactbayes.base.text import printable
from exactbayes.learning.structures import STRUCTURES
from exactbayes.model.network.backoff import BackoffSteps, BackoffTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable

_OPENING = "# For evaluate: "


class Recipe(NamedTuple):
    """What `learn` was told and what it left out, beyond what the model itself shows.

    `stated` columns had their cuts given, and `unchosen` ones have a kind but are not in the model.
    The `shape` is a checksum of what was chosen, which an edit to any of that would change.
    """

    structure: str
    stated: Sequence[str]
    unchosen: Mapping[str, str]
    shape: str

    def comment(self) -> str:
        fields = {name: value for name, value in self._asdict().items() if value}
        return _OPENING + printable(json.dumps(fields, ensure_ascii=False))


def shape_of(tables: Iterable[tuple[Variable, Sequence[Variable], BackoffSteps]]) -> str:
    """A checksum of each variable's kind, states, parents and smoothing towards coarser tables."""
    parts = [
        (
            v.name,
            v.kind,
            v.states,
            sorted(p.name for p in parents),
            [(str(n), len(towards)) for n, towards in backoff_steps],
        )
        for v, parents, backoff_steps in tables
    ]
    return f"{zlib.crc32(json.dumps(sorted(parts)).encode()):08x}"


def recipe_in(text: str, network: Network) -> Recipe | None:
    """The recipe in a model's text, or None if the model has lost the shape that it records."""
    tables = network.conditionals.values()
    shape = shape_of(
        (t.variable, t.parents, t.backoff_steps if isinstance(t, BackoffTable) else ())
        for t in tables
    )
    for line in re.findall(f"^{_OPENING}(.*)", text, re.MULTILINE):
        with suppress(ValueError, TypeError, AttributeError):
            recipe = Recipe(**{"stated": (), "unchosen": {}, **json.loads(line)})
            kinds = set(recipe.unchosen.values())
            is_sound = recipe.structure in STRUCTURES and kinds <= {"bins", "categorical"}
            if recipe.shape == shape and is_sound:
                return recipe._replace(stated=list(map(str, recipe.stated)))
    return None
