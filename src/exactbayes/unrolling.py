"""Compiles a model with endless families again, as far as one query needs."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.evidence import Evidence
from exactbayes.language.expand.loosening import loose_members
from exactbayes.model.chains.outputs import ChainOutput
from exactbayes.model.chains.rules import InferredStep, Rule, StepPart
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.conditionals import DefinedTable, TableWithoutPrior
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Unrolling
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Values
from exactbayes.queries.context import Context, Setting

Compiler = Callable[[Unrolling], Network]

# If several draws in one step have more cases than this, elimination does better than a jump.
_MOST_LISTED_CASES = 1_000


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
        """Whether this part of a step is finite, has few cases, and has no prior in it."""
        network = self.unrolled(rule.step)
        names = [v.name for v in part.members] + [slot.name for slot in part.slots if slot.name]
        variables = [network.variables[name] for name in names]
        tables = map(rule.network.conditionals.__getitem__, part.members)
        drawn = [table.variable.size for table in tables if not isinstance(table, DefinedTable)]
        if len(drawn) > 1 and prod(drawn) > _MOST_LISTED_CASES:
            return False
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
) -> tuple[MarkovChain, list[ChainState]]:
    """The chain behind some outputs, and where it can start."""
    context = Context(Setting(network), values)
    chain = MarkovChain(outputs, context.network)
    return chain, possible_starts(context, chain.inputs)


def possible_starts(context: Context, inputs: tuple[Variable, ...]) -> list[ChainState]:
    """The values that a chain's inputs can have together. What has no table may be anything."""
    tables = context.engine.relevant(inputs, Evidence())
    supposed = tuple(table.variable for table in tables if isinstance(table, TableWithoutPrior))
    keys = context.engine.joint(inputs, Evidence(forced=supposed)).weights
    return [tuple(v.labels[state] for v, state in zip(inputs, key)) for key in keys]
