"""The ways to compile a model again, for a query that needs another network."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import Number, Values

if TYPE_CHECKING:
    from exactbayes.model.chains.outputs import ChainOutput
    from exactbayes.model.chains.rules import Rule, StepPart


class Unroller(Protocol):
    """Spells out a model's endless families as far as one query needs."""

    def unrolled(self, horizon: int) -> Network:
        """The network with the steps up to a horizon, and perhaps more."""

    def rule(self, step: int, depth: int) -> "Rule":
        """The rule as it stands at a step, for something that looks `depth` steps back."""

    def is_listable(self, rule: "Rule", part: "StepPart") -> bool:
        """Whether this part of a step is finite, and has no prior in it."""

    def values_reached(
        self, network: Network, output: "ChainOutput", values: Values
    ) -> list[Number]:
        """The values that a later member can take, in order."""

    def forgets_start(
        self, network: Network, outputs: "Sequence[ChainOutput]", values: Values
    ) -> bool:
        """Whether the chain behind some outputs ends in one closed class, from any start."""


class Recompiler(NamedTuple):
    """Functions that compile a model's statements again. Each is None if it does not apply.

    `with_values` gives the network for other values of the parameters that decide its shape.
    `with_replacement` gives the network in which all that is drawn is put back, and its recompiler.
    `unroller` serves the network that has the given values for those parameters.
    """

    with_values: Callable[[Values], Network] | None = None
    with_replacement: "Callable[[], tuple[Network, Recompiler]] | None" = None
    unroller: Callable[[Network, Values], Unroller] | None = None
