"""Compiles a model with endless families again, as far as one query needs."""

from collections.abc import Callable, Sequence
from functools import partial

from exactbayes.inference.chains.chains import Chain
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.evidence import Evidence
from exactbayes.language.expand.loosening import loose_members
from exactbayes.model.chains.outputs import ChainOutput
from exactbayes.model.chains.rules import InferredStep, Rule, StepPart
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Unrolling
from exactbayes.numbers.arithmetic import Number, Values
from exactbayes.queries.context import Context, Setting

Compiler = Callable[[Unrolling], Network]


class ModelUnroller:
    """The `Unroller` of a `network`, which remembers the last few things that it has compiled."""

    def __init__(self, network: Network, compile: Compiler) -> None:
        self._network, self._compile = network, compile
        self._latest = network
        self._rules: dict[tuple[int, int], Rule] = {}

    def unrolled(self, horizon: int) -> Network:
        """The network with at least the steps up to a horizon."""
        for network in (self._network, self._latest):
            assert network.shape.timeline
            if horizon <= network.shape.timeline.horizon:
                return network
        self._latest = self._compile(Unrolling(horizon))
        return self._latest

    def rule(self, step: int, depth: int) -> Rule:
        if (step, depth) not in self._rules:
            network = self.unrolled(step)
            if loose := loose_members(network, step, depth):
                network = self._compile(Unrolling(step, loose))
            self._rules[step, depth] = Rule(network, step, depth, _noisy_step)
        return self._rules[step, depth]

    def is_listable(self, rule: Rule, part: StepPart) -> bool:
        """Whether this part of a step is finite, and has no prior in it."""
        network = self.unrolled(rule.step)
        names = [v.name for v in part.members] + [slot.name for slot in part.slots if slot.name]
        variables = [network.variables[name] for name in names]
        return all(v.states and not network.hidden.get(v) for v in variables)

    def values_reached(self, network: Network, output: ChainOutput, values: Values) -> list[Number]:
        chain, starts = _chain_and_starts(network, [output], values)
        return chain.values_reached(starts)

    def forgets_start(
        self, network: Network, outputs: Sequence[ChainOutput], values: Values
    ) -> bool:
        chain, starts = _chain_and_starts(network, outputs, values)
        return len(chain.future(starts).classes) == 1


class Unrollers:
    """Gives a network its unroller. The `declared` network has one for all its queries."""

    def __init__(self, declared: Network, compile: Callable[[Values, Unrolling], Network]) -> None:
        self._declared, self._compile = declared, compile
        self._shared = ModelUnroller(declared, partial(compile, {}))

    def __call__(self, network: Network, values: Values) -> ModelUnroller:
        if network is self._declared:
            return self._shared
        return ModelUnroller(network, partial(self._compile, values))


def _noisy_step(
    rule: Rule, part: StepPart, read: Sequence[Expression], values: Values
) -> InferredStep:
    """The code that integrates is loaded only for a step that needs it."""
    from exactbayes.inference.chains.noise import NoisyStep

    return NoisyStep(rule, part, read, values)


def _chain_and_starts(
    network: Network, outputs: Sequence[ChainOutput], values: Values
) -> tuple[Chain, list[ChainState]]:
    """The chain behind some outputs, and where it can start. What has no table may be anything."""
    context = Context(Setting(network), values)
    chain = Chain(outputs, context.network)
    tables = context.engine.relevant(chain.inputs, Evidence())
    supposed = tuple(table.variable for table in tables if isinstance(table, TableWithoutPrior))
    keys = context.engine.joint(chain.inputs, Evidence(forced=supposed)).weights
    return chain, list(map(chain.state_of, keys))
