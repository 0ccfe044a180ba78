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


class Extremum(NamedTuple):
    """A least or a greatest value, and a table that has it if `positive` is overlooked."""

    value: Fraction
    joint: Joint


class FeasibleJoints:
    """The set of joint tables that meet some linear constraints.

    Cells that keep fixed proportions are one `_block`, and those that must be 0 are in none.
    `positive` holds the forms that must be above 0.
    """

    def __init__(self, size: int) -> None:
        self.everything: Form = dict.fromkeys(range(size), 1)
        self.positive: list[Form] = []
        self._rows: list[tuple[Form, bool]] = []
        self._block = {cell: cell for cell in range(size)}
        self._shares: dict[int, dict[int, int]] = {cell: {cell: 1} for cell in range(size)}

    def copy(self) -> "FeasibleJoints":
        other = copy(self)
        other.positive, other._rows = list(self.positive), list(self._rows)
        other._block, other._shares = dict(self._block), dict(self._shares)
        return other

    def require(self, form: Form, is_equation: bool = True) -> None:
        """Constrain a form to be 0 or, unless this `is_equation`, to be at least 0."""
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
            moved = self._shares.pop(other)
            self._block.update(dict.fromkeys(moved, one))
            kept = {cell: share * b for cell, share in self._shares[one].items()}
            self._shares[one] = kept | {cell: share * a for cell, share in moved.items()}
        elif len(signs) == 2:
            self._rows.append((form, is_equation))
            require_few_rows(len(self._rows), len(self._shares))

    def example(self, *positive: Form) -> Joint | None:
        """One table of the set in which these forms too are above 0, or None if there is none."""
        wanted = [*positive] or [self.everything]
        while joint := self._solved(wanted):
            lacking = [form for form in self.positive if not value_of(form, joint)]
            if not lacking:
                return joint
            wanted += lacking
        return None

    def _solved(self, wanted: Sequence[Form]) -> Joint | None:
        """A table with these forms above 0. Since solutions scale, that can be "at least 1"."""
        rows = [*self._rows, *((_whole(form)[0], False) for form in wanted)]
        columns, blocks = self._columns(rows)
        point = LinearProgram(columns, [0] * len(self._rows) + [1] * len(wanted)).point
        return None if point is None else self._joint(point, blocks)

    def ends(self, top: Form, bottom: Form) -> tuple[Extremum, Extremum] | None:
        """The least and greatest values of top / bottom, or None if the bottom must be 0.

        Scaling each table so that its bottom is 1 makes the ratio linear.
        """
        (top, top_scale), (bottom, bottom_scale) = _whole(top), _whole(bottom)
        both, blocks = self._columns([*self._rows, (bottom, True), (top, True)])
        program = LinearProgram([column[:-1] for column in both], [0] * len(self._rows) + [1])
        if program.point is None:
            return None
        low, high = (program.greatest([sign * column[-1] for column in both]) for sign in (-1, 1))
        return (
            Extremum(-low.value * bottom_scale / top_scale, self._joint(low.point, blocks)),
            Extremum(high.value * bottom_scale / top_scale, self._joint(high.point, blocks)),
        )

    def reaching(self, end: Extremum, top: Form, bottom: Form) -> Joint | None:
        """A table that truly has this end's value, unless it is only approached."""
        if all(value_of(form, end.joint) for form in self.positive):
            return end.joint
        level = self.copy()
        level.require(combined([(1, top), (-end.value, bottom)]))
        return level.example(bottom)

    def _by_block(self, form: Form) -> Form:
        if len(self._shares) == len(self.everything):
            return form
        by_block: dict[int, int] = {}
        for cell, coefficient in form.items():
            if (block := self._block.get(cell)) is not None:
                by_block[block] = by_block.get(block, 0) + coefficient * self._shares[block][cell]
        return {block: coefficient for block, coefficient in by_block.items() if coefficient}

    def _columns(self, rows: Sequence[tuple[Form, bool]]) -> tuple[list[Column], list[int]]:
        """The columns of a linear program, and the block that each stands for.

        There is one for each kind of block that the rows tell apart, and then a slack for each
        inequality.
        """
        block_rows = [self._by_block(form) for form, _ in rows]
        block_columns = zip(*(map(row.get, self._shares, repeat(0)) for row in block_rows))
        kinds = dict(zip(block_columns, self._shares))
        inequalities = [i for i, (_, is_equation) in enumerate(rows) if not is_equation]
        slacks = [tuple(-(i == k) for k in range(len(rows))) for i in inequalities]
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
    """Raise if a linear program of this size is past the limits."""
    hint = "ask about fewer variables or events at once"
    limits.require(rows, limits.LINEAR_ROWS, "this needs {} linear conditions or more", None, hint)
    limits.require(
        rows * cells, limits.ALL_CELLS, "this linear program has {} numbers or more", None, hint
    )


def combined(parts: Iterable[tuple[Any, Form]]) -> Form:
    """The sum of some multiples of forms."""
    total: dict[int, Any] = {}
    for multiple, form in parts:
        for cell, coefficient in form.items():
            total[cell] = total.get(cell, 0) + multiple * coefficient
    return total


def in_ratio(one: Form, other: Form, ratio: Fraction) -> Form:
    """The form that is 0 where `one` is `ratio` times `other`."""
    return combined([(ratio.denominator, one), (-ratio.numerator, other)])


def times(one: Form, other: Form) -> Form:
    """The product of two forms cell by cell, as for two events together."""
    return {cell: coefficient * other[cell] for cell, coefficient in one.items() if cell in other}


def value_of(form: Form, joint: Joint) -> Fraction:
    return sum((form.get(cell, 0) * p for cell, p in joint.items()), Fraction(0))


def _whole(form: Form) -> tuple[Form, int]:
    """The form in whole numbers, and what it was multiplied by."""
    scale = lcm(*{c.denominator for c in set(form.values())})
    return {cell: c.numerator * (scale // c.denominator) for cell, c in form.items() if c}, scale
