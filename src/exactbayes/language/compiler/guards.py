"""Tables whose rows hold for ranges of a numeric parent, as in `P(Alarm=yes | Heat > 30) = 0.9`.

Each cell becomes a function of that parent, which picks the row whose `guard` holds.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from exactbayes.base.errors import CoverageError, Span
from exactbayes.base.text import listed
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.network.conditionals import Cell, Row
from exactbayes.model.network.parameters import DeferredNumber, defer
from exactbayes.numbers.arithmetic import Number, Values

# A row, and the test under which it holds. With no test it always does.
GuardedRow: TypeAlias = tuple[Cell | None, Row]


def under_guard(guard: Cell, requirement: DeferredNumber) -> DeferredNumber:
    """A check that is made only where a guard holds."""
    return _lazily(partial(_if_held, guard.value, requirement), guard.value, requirement)


def _if_held(guard: Number, requirement: DeferredNumber, values: Values) -> Number:
    return requirement.evaluate(values) if _holds(guard, values) else 0


def _holds(guard: Number, values: Values) -> bool:
    return (guard.evaluate(values) if isinstance(guard, DeferredNumber) else guard) != 0


def _lazily(evaluate: Callable[[Values], Number], *numbers: Number) -> DeferredNumber:
    """A number that waits for all that some numbers wait for, but evaluates only what it needs."""
    every = defer(lambda *_: 0, *numbers)
    assert isinstance(every, DeferredNumber)
    return DeferredNumber(every.parameter_names, evaluate, every.variables, every.condition)


def chosen_row(diagnostics: Diagnostics, rows: Sequence[GuardedRow], title: str, span: Span) -> Row:
    """One row that equals whichever of some rows holds. `title` names the table's row."""
    guards = [guard for guard, _ in rows]
    tests = [1 if guard is None else guard.value for guard in guards]
    if guards == [None]:
        return rows[0][1]
    choice = partial(_choice, guards, tests, title, span)
    diagnostics.requirements.append(_lazily(choice, *tests))
    columns = zip(*(cells for _, cells in rows))
    return tuple(_lazily(partial(_cell, choice, cells), *tests, *cells) for cells in columns)


def _choice(
    guards: Sequence[Cell | None], tests: Sequence[Number], title: str, span: Span, values: Values
) -> int:
    held = [place for place, test in enumerate(tests) if _holds(test, values)]
    if len(held) == 1:
        return held[0]
    texts = [guard.text if guard else "no range" for guard in guards]
    if held:
        both = listed(texts[place] for place in held[:2])
        raise CoverageError(
            f"two rows give {title}: those for {both} overlap", span, "make them exclude each other"
        )
    message = f"{title} has rows only for {listed(texts, most=4)}, and other values can occur"
    raise CoverageError(message, span, "add a row for the rest")


def _cell(choice: Callable[[Values], int], cells: Sequence[Number], values: Values) -> Number:
    cell = cells[choice(values)]
    return cell.evaluate(values) if isinstance(cell, DeferredNumber) else cell
