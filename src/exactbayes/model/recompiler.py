"""The ways to compile a model again, for a query that needs another network."""

from collections.abc import Callable
from typing import NamedTuple

from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import Values


class Recompiler(NamedTuple):
    """Functions that compile a model's statements again. Each is None if it does not apply.

    `with_values` gives the network for other values of the parameters that decide its shape.
    `with_replacement` gives the network in which all that is drawn is put back, and its recompiler.
    """

    with_values: Callable[[Values], Network] | None = None
    with_replacement: "Callable[[], tuple[Network, Recompiler]] | None" = None
