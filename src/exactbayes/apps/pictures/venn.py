"""Up to three events as a Venn diagram, in DOT with every position given."""

from collections.abc import Sequence

from exactbayes.apps.pictures.graph import dot_text
from exactbayes.apps.pictures.values import picture_printer, short_value_text
from exactbayes.base.errors import QueryError
from exactbayes.inference.facts.knowledge import knowledge_of
from exactbayes.model.core.queries import Clause
from exactbayes.model.derivation import words
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import Range, Value
from exactbayes.queries.bounds import impossible
from exactbayes.queries.context import Context
from exactbayes.queries.events import regions

Place = tuple[float, float]

_COLOURS = ("#3b75af", "#e08a1e", "#3d9a50")
_DIAMETER = 3.4
# In inches: each circle's centre and its name's place, and each region's place by its key.
_CIRCLES: dict[int, list[tuple[Place, Place]]] = {
    1: [((0, 0), (0, 1.95))],
    2: [((-1, 0), (-1.3, 1.95)), ((1, 0), (1.3, 1.95))],
    3: [((-0.95, 0.55), (-1.4, 2.5)), ((0.95, 0.55), (1.4, 2.5)), ((0, -1.1), (0, -3.05))],
}
_REGIONS: dict[Key, Place] = {
    (0,): (0, 0),
    (1,): (2.2, -1.6),
    (0, 0): (0, 0),
    (0, 1): (-1.7, 0),
    (1, 0): (1.7, 0),
    (1, 1): (2.9, -1.7),
    (0, 0, 0): (0, 0),
    (0, 0, 1): (0, 1.15),
    (0, 1, 0): (-1, -0.6),
    (1, 0, 0): (1, -0.6),
    (0, 1, 1): (-1.7, 1),
    (1, 0, 1): (1.7, 1),
    (1, 1, 0): (0, -1.95),
    (1, 1, 1): (2.5, -2.4),
}
_LONGEST_FRACTION = 13


def venn(context: Context, given: Sequence[Clause]) -> str:
    """The DOT text of a diagram with each region's probability, or its range."""
    events = [
        variable for variable in context.network.variables.values() if variable.role == "event"
    ]
    if len(events) not in _CIRCLES:
        message = f"a Venn diagram holds three events at most, and this model has {len(events)}"
        raise QueryError(message, help="ask for `bounds` of each region that you need")
    knowledge = knowledge_of(context.network)
    world, conditions = knowledge.world(events), context.conditions(given)
    within = knowledge.form(world.cells, given)
    if not world.joints.example(within):
        raise impossible(conditions)
    lines = [
        "graph {",
        '  graph [fontname="sans-serif", layout=neato, pad=0.2]',
        '  node [fontname="sans-serif", fontsize=11, shape=plain]',
    ]
    if given:
        caption = words("given {conditions}", conditions=conditions)
        lines.append(f"  label=<{dot_text(caption, 80)}>")
    for number, (event, colour, (centre, name)) in enumerate(
        zip(events, _COLOURS, _CIRCLES[len(events)])
    ):
        look = f'width={_DIAMETER}, style=filled, color="{colour}", fillcolor="{colour}30"'
        label = f"<b>{dot_text(event.name, 26)}</b>"
        lines.append(f'  circle{number} [{_at(centre)}, shape=circle, {look}, label=""]')
        lines.append(f'  name{number} [{_at(name)}, fontcolor="{colour}", label=<{label}>]')
    for number, (key, value) in enumerate(regions(world, within).items()):
        lines.append(f"  region{number} [{_at(_REGIONS[key])}, label=<{_value_text(value)}>]")
    return "\n".join([*lines, "}", ""])


def _at(place: Place) -> str:
    return f'pos="{place[0]},{place[1]}!"'


def _value_text(value: Value) -> str:
    if isinstance(value, Range):
        low, high = map(_value_text, value)
        # Translators: The least and the greatest value of a probability.
        return words("{low} to {high}", low=low, high=f"<br/>{high}").replace(" <br/>", "<br/>")
    printer = picture_printer(digits=4)
    if printer.style.decimals:
        return short_value_text(value)
    exact = printer.term(value)
    return exact if len(exact) <= _LONGEST_FRACTION else printer.beside(value).lstrip()
