"""A chain's state diagram, as DOT or Mermaid."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise
from typing import Any, NamedTuple

from exactbayes.apps.pictures.graph import dot_text, mermaid_text
from exactbayes.apps.pictures.values import (
    LONGEST_FRACTION,
    picture_printer,
    short_value_text,
    state_label,
)
from exactbayes.base import limits
from exactbayes.base.errors import Error, LimitError, QueryError
from exactbayes.base.text import family_of, name_text, suggestion
from exactbayes.inference.chains.graphs import Graph
from exactbayes.inference.chains.stepping import ChainState, GrowthError, Stepper, TooManyCasesError
from exactbayes.language.resolve.queries import read_query, resolve_query
from exactbayes.model.chains.rules import Rule, Slot
from exactbayes.model.derivation import words
from exactbayes.model.network.conditionals import Row, Tabular
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, compare, exact_text, is_zero
from exactbayes.queries.context import Context, Setting, context_of
from exactbayes.unrolling import possible_starts

_Moves = Callable[[ChainState], Iterable[tuple[ChainState, Number]]]
# A diagram with more states than this, or four times as many arrows, is drawn only if asked for.
_FEW_STATES = 12


class StateDiagram(NamedTuple):
    """A chain's `states`, and an arrow with its probability for each move, by their places."""

    title: str
    states: Sequence[str]
    arrows: Sequence[tuple[int, int, str]]

    def dot(self) -> str:
        shape = "circle" if max(map(len, self.states)) <= 5 else "ellipse"
        lines = [
            "digraph {",
            '  graph [fontname="sans-serif", rankdir=LR, pad=0.2]',
            (
                f'  node [fontname="sans-serif", fontsize=11, shape={shape}, style=filled,'
                ' fillcolor="#f1f1f1", color="#777777"]'
            ),
            '  edge [fontname="sans-serif", fontsize=10, color="#555555", arrowsize=0.8]',
            f"  label=<{dot_text(self.title, 80)}>",
        ]
        lines += [f"  n{n} [label=<{dot_text(text, 26)}>]" for n, text in enumerate(self.states)]
        for source, target, text in self.arrows:
            # Every edge runs from left to right, so that the states stay in their order.
            left, right = sorted([source, target])
            direction = ", dir=back" if source > target else ""
            lines.append(f"  n{left} -> n{right} [label=<{dot_text(text, 26)}>{direction}]")
        return "\n".join([*lines, "}", ""])

    def mermaid(self) -> str:
        lines = ["flowchart LR"]
        lines += [f'  n{n}(["{mermaid_text(text)}"])' for n, text in enumerate(self.states)]
        lines += [f'  n{a} -->|"{mermaid_text(text)}"| n{b}' for a, b, text in self.arrows]
        return "\n".join([*lines, ""])


def state_diagram(setting: Setting, name: str, most: int = limits.DRAWN_STATES) -> StateDiagram:
    """The diagram of a family, or of one series of it, such as `X[a, t]`."""
    network = setting.network
    family = family_of(name)[0]
    if family not in network.shape.families:
        hint = suggestion(family, list(network.shape.families), "families")
        raise QueryError(
            f"there is no family {name_text(family)}",
            help=hint if network.shape.families else "a chain is a family, such as X[0..]",
        )
    choices = _series_of(network, family)
    if not choices:
        return _finite_diagram(_context(setting), family, most)
    named = [s for s in choices if s.at("t").replace(" ", "") == name.replace(" ", "")]
    if len(named or choices) > 1:
        hint = f"name one, as in {choices[0].at('t')}"
        raise QueryError(f"{name_text(family)} is {len(choices)} chains", help=hint)
    return _endless_diagram(setting, (named or choices)[0], most)


def small_diagrams(setting: Setting) -> Iterator[StateDiagram]:
    """The diagram of each family that depends on its own past, if that is small."""
    network = setting.network
    for family, members in network.shape.families.items():
        variables = {network.variables.get(member) for member in members}
        if any(not variables.isdisjoint(network.parents[v]) for v in variables if v):
            for name in [series.at("t") for series in _series_of(network, family)] or [family]:
                with suppress(Error):
                    diagram = state_diagram(setting, name, _FEW_STATES)
                    if len(diagram.arrows) <= 4 * _FEW_STATES:
                        yield diagram


def _series_of(network: Network, family: str) -> list[Series]:
    """The series of a family, which are none unless it is endless."""
    timeline = network.shape.timeline
    places = (timeline and timeline.place_of(name) for name in network.shape.families[family])
    return list(dict.fromkeys(place[0] for place in places if place))


def _context(setting: Setting) -> Context:
    """A context in which each parameter has its declared value, or else is a symbol."""
    asked = resolve_query(read_query("0"), setting.network, setting.recompiler, setting.unusable)
    return context_of(setting, next(asked).query)


def _finite_diagram(context: Context, family: str, most: int) -> StateDiagram:
    """The diagram of a family whose members after the first all have one matrix."""
    network = context.network
    names = network.shape.families[family]
    members = [network.variables[name] for name in names if name in network.variables]
    first, *others = [_matrix(network, *pair) for pair in pairwise(members)] or [None]
    if not first or any(matrix != first for matrix in others):
        raise QueryError(
            f"the members of {name_text(family)} do not follow one matrix of transitions",
            help="if its steps follow one rule, leave out its upper end",
        )
    states = [(label,) for label in members[0].labels]
    rows: dict[ChainState, Row] = dict(zip(states, first))
    graph = _explored(family, states, lambda state: zip(states, rows[state]), most)
    return _diagram(name_text(family), graph, dict(zip(states, members[0].states)))


def _matrix(network: Network, before: Variable, member: Variable) -> list[Row] | None:
    """A member's rows, if it has the states of the member before, and no other parent."""
    table = network.conditionals[member]
    if not isinstance(table, Tabular) or member.labels != before.labels:
        return None
    if network.parents[member] != (before,) or network.hidden.get(member):
        return None
    rows = [row for state in range(before.size) if (row := table.row((state,)))]
    return rows if len(rows) == before.size else None


def _endless_diagram(setting: Setting, series: Series, most: int) -> StateDiagram:
    """The diagram whose states hold all that one step of a series hands to the next."""
    timeline, new_unroller = setting.network.shape.timeline, setting.recompiler.unroller
    assert timeline
    assert new_unroller
    unroller = new_unroller(setting.network, {})
    step = timeline.rule_step
    step += series.at(step - 1) not in setting.network.variables
    rule = unroller.rule(step, max(timeline.lookback, 1))
    part = rule.part_for((), [series])
    context = _context(setting._replace(network=unroller.unrolled(step)))
    inputs = [context.network.variables[slot.before(step)] for slot in part.slots]
    if numeric := [variable for variable in inputs if not variable.states]:
        raise QueryError(
            f"{family_of(numeric[0].name)[0]} has no list of states, so this chain has no diagram"
        )
    stepper = Stepper(rule, part, (), context.network.values)

    def moves(state: ChainState) -> Iterator[tuple[ChainState, Number]]:
        return ((target, chance) for (target, _), chance in stepper.moves(state).items())

    graph = _explored(series.family, _starts(context, inputs), moves, most)
    title = series.at("t") if series.others else name_text(series.family)
    if series.at(step - 1 - max(slot.lag for slot in part.slots)) in setting.network.variables:
        title = words("{title}, from step {step} on", title=title, step=step - 1)
    return _diagram(title, graph, _names(graph.nodes, rule, part.slots))


def _starts(context: Context, inputs: Sequence[Variable]) -> list[ChainState]:
    """Every state of a chain that is one declared variable, and else those that it can start in."""
    if len(inputs) == 1 and inputs[0].role != "define":
        return [(label,) for label in inputs[0].labels]
    return possible_starts(context, tuple(inputs))


def _explored(
    family: str, starts: Sequence[ChainState], moves: _Moves, most: int
) -> Graph[ChainState]:
    """The states that can be reached, unless they are more than `most`."""
    too_many = LimitError(
        f"{name_text(family)} has over {most} states, the most that a diagram holds",
        help="draw a smaller case of it, with nearer ends",
    )
    seen = set(starts)

    def edges(state: ChainState) -> Iterator[tuple[ChainState, Number, tuple[Any, ...]]]:
        for target, chance in moves(state):
            if not is_zero(chance):
                seen.add(target)
                if len(seen) > most:
                    raise too_many
                yield target, chance, ()

    try:
        return Graph(starts, edges)
    except GrowthError:
        raise too_many from None
    except TooManyCasesError:
        message = f"the steps of {name_text(family)} have over {limits.CHAIN_CASES:,} cases"
        raise LimitError(f"{message}, the limit", help="draw a smaller case of it") from None


def _names(
    states: Sequence[ChainState], rule: Rule, slots: Sequence[Slot]
) -> dict[ChainState, str]:
    """Each state in order, with its value, or with each of its values after its variable."""
    variables = [rule.network.variables[slot.before(rule.step + 1)] for slot in slots]
    has_lags = any(slot.lag > 1 for slot in slots)
    columns, orders = [], []
    for slot, variable, values in zip(slots, variables, zip(*states)):
        heading = slot.name
        if slot.series and (has_lags or slot.series.others):
            heading = slot.series.at(f"t-{slot.lag - 1}" if slot.lag > 1 else "t")
        elif slot.series:
            heading = slot.series.family
        declared = dict(zip(variable.labels, variable.states))
        order = list(declared)
        if not declared.keys() >= set(values):
            rank: Any = str if str in map(type, values) else cmp_to_key(compare)
            order = sorted(set(values), key=rank)
        states_of_slot = (
            declared.get(v, v if isinstance(v, str) else exact_text(v)) for v in values
        )
        texts = map(state_label, states_of_slot)
        columns.append([f"{heading}={text}" if len(slots) > 1 else text for text in texts])
        orders.append(list(map(order.index, values)))
    named = sorted(zip(zip(*orders), states, zip(*columns)))
    return {state: ", ".join(texts) for _, state, texts in named}


def _diagram(title: str, graph: Graph[ChainState], names: Mapping[ChainState, str]) -> StateDiagram:
    places = {graph.places[state]: place for place, state in enumerate(names)}
    arrows = sorted(
        (places[source], places[target], _chance_text(chance))
        for source, row in graph.matrix().items()
        for target, chance in row.items()
    )
    limits.require(
        len(arrows), limits.DRAWN_MOVES, "this diagram has {} arrows", None, "draw a smaller case"
    )
    return StateDiagram(title, list(names.values()), arrows)


def _chance_text(chance: Number) -> str:
    """The exact probability, or its decimal if that is too long to read."""
    printer = picture_printer()
    exact = printer.term(chance)
    is_rounded = printer.style.decimals or len(exact) > LONGEST_FRACTION
    return short_value_text(chance) if is_rounded else exact
