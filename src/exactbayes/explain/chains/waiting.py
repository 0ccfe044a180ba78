"""The probability that `first` has one of some values, from the first few steps."""

from collections.abc import Callable, Sequence

from exactbayes.explain.chains.equations import sum_of
from exactbayes.explain.chains.states import added_up
from exactbayes.explain.chains.walks import Start, Walk
from exactbayes.explain.continuous.drafts import require
from exactbayes.model.derivation import Page, rows_cut_short, words
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term

# The most states, over all the steps, that are followed.
_MOST_VISITS = 20_000
_MOST_COLUMNS = 5
_MOST_STEPS_SHOWN = 12


def write_first_steps(
    walk: Walk, page: Page, starts: Sequence[Start], holds: Callable[[int], bool], last: int
) -> tuple[Term, Number]:
    """Write the distribution of `first` up to `last`, after which `holds` stays the same.

    Return the probability of the values for which it holds, as a term and as a number.
    """
    walk.write_start(page, starts)
    masses: dict[int, Number] = dict.fromkeys(range(walk.first_index, walk.index + 1), 0)
    waiting = []
    for state, past, probability in starts:
        readings = [*past, walk.readings[state]] if walk.reads_states else past
        hits = (n for n, reading in enumerate(readings, walk.first_index) if reading[0])
        if (index := next(hits, None)) is None:
            waiting.append((state, probability))
        else:
            masses[index] += probability
    laws, visits = {walk.index: added_up(waiting)}, 0
    for index in range(walk.index + 1, last + 1):
        visits += len(laws[index - 1]) + 1
        require(visits <= _MOST_VISITS)
        flows = [(m, p * m.probability) for s, p in laws[index - 1].items() for m in walk.moves(s)]
        masses[index] = total(flow for move, flow in flows if move.reading[0])
        laws[index] = added_up((move.target, flow) for move, flow in flows if not move.reading[0])
    _write_table(page, walk, masses, laws)
    is_denied = holds(max(last, walk.index) + 1)
    chosen = [mass for index, mass in masses.items() if holds(index) != is_denied and mass != 0]
    if is_denied:
        return CompoundTerm("-", (1, sum_of(chosen))), 1 - total(chosen)
    return sum_of(chosen), total(chosen)


def _write_table(
    page: Page,
    walk: Walk,
    masses: dict[int, Number],
    laws: dict[int, dict[tuple[object, ...], Number]],
) -> None:
    monitor, names = walk.folds[0].monitor, walk.names
    page.say(
        "At each step, what is still waiting moves on by the rule, and the part for which {event} "
        "holds is taken out.",
        event=monitor.term,
    )
    states = names.in_order({state for law in laws.values() for state in law})
    if not names.slots or len(states) > _MOST_COLUMNS:
        states = []
    if states:
        page.say(
            "Under each state of {heading} is the probability of being there and still waiting.",
            heading=names.heading,
        )
    rows: list[tuple[Term, ...]] = []
    left: Number = 1
    for index, mass in masses.items():
        left -= mass
        shares = (laws[index].get(state, 0) if index in laws else "" for state in states)
        rows.append((index, mass, left, *shares))
    # Translators: Columns of probabilities: that it first happens now, or has not yet.
    headings = Identifier(monitor.index), words("first at this step"), words("still waiting")
    page.table([*headings, *map(names.label, states)], rows, rows_cut_short, 1, _MOST_STEPS_SHOWN)
