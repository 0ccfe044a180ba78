"""All the joint tables that meet some linear conditions."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fractions import Fraction
from itertools import repeat
from math import gcd, lcm
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.inference.facts.simplex import Column, LinearProgram

# A coefficient for some of a joint table's cells. Conditions have no constant term, since a
# constant is a multiple of the sum of all cells; so any multiple of a solution is one too.
Form: TypeAlias = Mapping[int, Any]
Joint: TypeAlias = Mapping[int, Fraction]


class End(NamedTuple):
    """A least or a greatest value, and a table that has it if `positive` is overlooked."""

    value: Fraction
    joint: Joint


class Joints:
    """Cells that keep fixed proportions are one `_block`, and those that must be 0 are in none.

    `positive` holds the forms that must be above 0.
    """

    def __init__(self, size: int) -> None:
        self.everything: Form = dict.fromkeys(range(size), 1)
        self.positive: list[Form] = []
        self._rows: list[tuple[Form, bool]] = []
        self._block = {cell: cell for cell in range(size)}
        self._shares: dict[int, dict[int, int]] = {cell: {cell: 1} for cell in range(size)}

    def copy(self) -> "Joints":
        other = copy(self)
        other.positive, other._rows = list(self.positive), list(self._rows)
        other._block, other._shares = dict(self._block), dict(self._shares)
        return other

    def require(self, form: Form, is_equation: bool = True) -> None:
        """That the form is 0, or else that it is at least 0."""
        form = _whole(form)[0]
        by_block = self._by_block(form)
        signs = {c > 0 for c in set(by_block.values())}
        if signs == {False} or (is_equation and len(signs) == 1):
            for block in by_block:
                for cell in self._shares.pop(block):
                    del self._block[cell]
        elif is_equation and len(by_block) == 2:
            (one, a), (other, b) = by_block.items()
            a, b = abs(a) // gcd(a, b), abs(b) // gcd(a, b)
            self._block.update(dict.fromkeys(moved := self._shares.pop(other), one))
            kept = {cell: share * b for cell, share in self._shares[one].items()}
            self._shares[one] = kept | {cell: share * a for cell, share in moved.items()}
        elif len(signs) == 2:
            self._rows.append((form, is_equation))
            require_few_rows(len(self._rows), len(self._shares))

    def example(self, *positive: Form) -> Joint | None:
        """One table, in which these forms too are above 0."""
        wanted = [*positive] or [self.everything]
        while joint := self._solved(wanted):
            if not (lacking := [own for own in self.positive if not value_of(own, joint)]):
                return joint
            wanted += lacking
        return None

    def _solved(self, wanted: Sequence[Form]) -> Joint | None:
        """Since solutions scale, "above 0" can be "at least 1"."""
        rows = [*self._rows, *((_whole(own)[0], False) for own in wanted)]
        columns, blocks = self._columns(rows)
        point = LinearProgram(columns, [0] * len(self._rows) + [1] * len(wanted)).point
        return None if point is None else self._joint(point, blocks)

    def ends(self, top: Form, bottom: Form) -> tuple[End, End] | None:
        """Those of top / bottom, or None if the bottom must be 0.

        Scaling each table so that its bottom is 1 makes the ratio linear.
        """
        (top, above), (bottom, below) = _whole(top), _whole(bottom)
        both, blocks = self._columns([*self._rows, (bottom, True), (top, True)])
        program = LinearProgram([column[:-1] for column in both], [0] * len(self._rows) + [1])
        if program.point is None:
            return None
        low, high = (program.greatest([sign * column[-1] for column in both]) for sign in (-1, 1))
        return (
            End(-low.value * below / above, self._joint(low.point, blocks)),
            End(high.value * below / above, self._joint(high.point, blocks)),
        )

    def reaching(self, end: End, top: Form, bottom: Form) -> Joint | None:
        """A table that truly has this end's value, unless it is only approached."""
        if all(value_of(own, end.joint) for own in self.positive):
            return end.joint
        level = self.copy()
        level.require(combined([(1, top), (-end.value, bottom)]))
        return level.example(bottom)

    def _by_block(self, form: Form) -> Form:
        if len(self._shares) == len(self.everything):
            return form
        found: dict[int, int] = {}
        for cell, coefficient in form.items():
            if (block := self._block.get(cell)) is not None:
                found[block] = found.get(block, 0) + coefficient * self._shares[block][cell]
        return {block: coefficient for block, coefficient in found.items() if coefficient}

    def _columns(self, rows: Sequence[tuple[Form, bool]]) -> tuple[list[Column], list[int]]:
        """One for each kind of block that the rows tell apart, and a slack for each inequality."""
        entries = [self._by_block(form) for form, _ in rows]
        every = zip(*(map(own.get, self._shares, repeat(0)) for own in entries))
        kinds = dict(zip(every, self._shares))
        loose = [i for i, (_, is_equation) in enumerate(rows) if not is_equation]
        slacks = [tuple(-(i == k) for k in range(len(rows))) for i in loose]
        return [*kinds, *slacks], list(kinds.values())

    def _joint(self, point: Mapping[int, Fraction], blocks: Sequence[int]) -> Joint:
        cells = {
            cell: x * share
            for index, x in point.items()
            if index < len(blocks)
            for cell, share in self._shares[blocks[index]].items()
        }
        mass = sum(cells.values())
        return {cell: cells[cell] / mass for cell in sorted(cells)}


def require_few_rows(rows: int, cells: int) -> None:
    hint = "ask about fewer variables or events at once"
    limits.require(rows, limits.LINEAR_ROWS, "this needs {} linear conditions or more", None, hint)
    limits.require(
        rows * cells, limits.ALL_CELLS, "this linear program has {} numbers or more", None, hint
    )


def combined(parts: Iterable[tuple[Any, Form]]) -> Form:
    """The sum of some multiples of forms."""
    found: dict[int, Any] = {}
    for multiple, form in parts:
        for cell, coefficient in form.items():
            found[cell] = found.get(cell, 0) + multiple * coefficient
    return found


def in_ratio(one: Form, other: Form, ratio: Fraction) -> Form:
    """The form that is 0 where `one` is `ratio` times `other`."""
    return combined([(ratio.denominator, one), (-ratio.numerator, other)])


def times(one: Form, other: Form) -> Form:
    """Cell by cell, as for two events together."""
    return {cell: coefficient * other[cell] for cell, coefficient in one.items() if cell in other}


def value_of(form: Form, joint: Joint) -> Fraction:
    return sum((form.get(cell, 0) * p for cell, p in joint.items()), Fraction(0))


def _whole(form: Form) -> tuple[Form, int]:
    """The form in whole numbers, and what it was multiplied by."""
    scale = lcm(*{c.denominator for c in set(form.values())})
    return {cell: c.numerator * (scale // c.denominator) for cell, c in form.items() if c}, scale
