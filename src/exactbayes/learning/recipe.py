"""The comment by which a learnt model tells `evaluate` how to make its choices again."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactbayes.base.text import printable
from exactbayes.data.scales import DATE, TIME
from exactbayes.learning.structures import STRUCTURES
from exactbayes.model.network.backoff import BackoffTable
from exactbayes.model.network.network import Network

_OPENING = "# For evaluate: "
_KINDS = {"bins", "categorical", DATE, TIME}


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


def shape_of(network: Network) -> str:
    """A checksum of each variable's kind, states, parents and smoothing towards coarser tables."""
    parts = []
    for variable, table in network.conditionals.items():
        backoff_steps = table.backoff_steps if isinstance(table, BackoffTable) else ()
        parents = sorted(parent.name for parent in table.parents)
        steps = [(str(cases), len(towards)) for cases, towards in backoff_steps]
        parts.append((variable.name, variable.kind, variable.states, parents, steps))
    return f"{zlib.crc32(json.dumps(sorted(parts)).encode()):08x}"


def recipe_in(text: str, network: Network) -> Recipe | None:
    """The recipe in a model's text, or None if the model has lost the shape that it records."""
    shape = shape_of(network)
    for line in re.findall(f"^{_OPENING}(.*)", text, re.MULTILINE):
        with suppress(ValueError, TypeError, AttributeError):
            recipe = Recipe(**{"stated": (), "unchosen": {}, **json.loads(line)})
            kinds = set(recipe.unchosen.values())
            is_sound = recipe.structure in STRUCTURES and kinds <= _KINDS
            if recipe.shape == shape and is_sound:
                return recipe._replace(stated=list(map(str, recipe.stated)))
    return None
