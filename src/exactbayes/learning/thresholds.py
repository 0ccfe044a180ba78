"""A threshold between two classes, as the loss that decides in the same way."""

from fractions import Fraction
from typing import NamedTuple

from exactbayes.base.errors import ModelError
from exactbayes.base.text import counted, half_width, quoted, state_text, suggestion
from exactbayes.data.labels import label
from exactbayes.learning.classifier import require_class
from exactbayes.model.network.network import Loss, Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import as_fraction, label_value, total
from exactbayes.queries.context import Setting

_POSITIVE_AND_NEGATIVE = ("yes no", "y n", "true false", "t f", "1 0", "positive negative")


class Threshold(NamedTuple):
    """The class that is predicted if its probability is at least the `level`."""

    state: str
    level: Fraction


def threshold_of(loss: Loss) -> Threshold | None:
    """The threshold that a loss was made from, if it was."""
    if not loss.first_wins_ties:
        return None
    state, costs = next(iter(loss.costs.items()))
    # The class's one cost is that of a false positive, which `_loss` sets to the level.
    level = as_fraction(total(costs))
    assert level is not None
    return Threshold(state, level)


def positive_class(target: Variable) -> int | None:
    """The positive one of two classes, if their names make that evident."""
    names = [label(state).casefold() for state in target.states]
    for pair in map(str.split, _POSITIVE_AND_NEGATIVE):
        if sorted(pair) == sorted(names):
            return names.index(pair[0])
    return None


def with_threshold(setting: Setting, threshold: str | None) -> Setting:
    """The setting in which a class is predicted if its probability is at least a threshold.

    That is written as `yes=0.3`, or as `0.3` for the positive class. None changes nothing.
    """
    if threshold is None:
        return setting
    network = setting.network
    target = require_class(network)
    return setting._replace(network=network.with_loss(target, _loss(network, target, threshold)))


def _loss(network: Network, target: Variable, threshold: str) -> Loss:
    """With costs t for a false positive and 1 - t for a false negative, the risks cross at t."""
    if target.size != 2:
        raise ModelError(
            f"a threshold chooses between two classes, and {target} has "
            f"{counted(target.size, 'state')}",
            help="add a `loss` to the model, with the cost of each mistake",
        )
    if stated := network.losses.get(target):
        block = "utility" if stated.is_utility else "loss"
        message = f"this model decides by its `{block}`, so it cannot also take a threshold"
        raise ModelError(message, stated.span, "leave out one of them")
    name, is_named, number = map(str.strip, threshold.rpartition("="))
    level = label_value(half_width(number))
    if level is None or not 0 <= level <= 1:
        raise ModelError(
            f"a threshold is a probability from 0 to 1, which {quoted(number)} is not",
            help=f"write one such as {target.states[-1]}=0.3",
        )
    chosen = _named_class(target, name) if is_named else positive_class(target)
    if chosen is None:
        first, second = (f"{state}={number}" for state in target.states)
        message = "the threshold does not say which class it is for"
        raise ModelError(message, help=f"write {first} or {second}")
    costs = {
        target.states[chosen]: tuple(0 if state == chosen else level for state in range(2)),
        target.states[1 - chosen]: tuple(1 - level if state == chosen else 0 for state in range(2)),
    }
    return Loss(costs, None, first_wins_ties=True)


def _named_class(target: Variable, name: str) -> int:
    if (state := target.find(name)) is not None:
        return state
    folded = [label(state).casefold() for state in target.states]
    if folded.count(label(name).casefold()) == 1:
        return folded.index(label(name).casefold())
    hint = suggestion(name, target.states, "classes")
    raise ModelError(f"{target} has no class {state_text(name)}", help=hint)
