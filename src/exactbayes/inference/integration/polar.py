"""Polar coordinates, for a part that holds two variables only by their distance from 0.

With s = x² + r·y², the angle is integrated at once, even under whole powers of x and y.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from exactbayes.numbers.arithmetic import Number, divide, known_sign, symbols_of
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Edge, linear_part
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    added,
    number_of,
    power,
    quotient,
    square_root,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.functions import gamma
from exactbayes.numbers.symbolic.monomials import Monomial, NoClosedFormError, VariableSymbol


class Circles:
    """The curves on which x² + `ratio`·y² is constant. That constant is the variable `square`."""

    def __init__(self, x: VariableSymbol, y: VariableSymbol, ratio: Number) -> None:
        self.axes = x, y
        self.ratio = ratio
        self.square = VariableSymbol(x.name)

    def along(self, function: Number) -> Number:
        """A function that is constant on each curve, as a function of `square`."""
        x, y = self.axes
        if symbols_of(function).isdisjoint(self.axes):
            return function
        root = square_root(number_of(self.square) - self.ratio * number_of(y) * number_of(y))
        right, left = (substituted(function, {x: side * root}) for side in (1, -1))
        if y in symbols_of(right) or left != right:
            raise NoClosedFormError
        return right

    def around(self, degrees: Sequence[int], sides: Sequence[Sequence[int]]) -> Number:
        """The density in `square` of the axes to some powers, on some sides of 0 for each."""
        first, second = (Fraction(degree + 1, 2) for degree in degrees)
        value = divide(gamma(first) * gamma(second), 4 * gamma(first + second))
        for degree, signs in zip(degrees, sides):
            if not (times := sum(side**degree for side in signs)):
                raise NoClosedFormError  # The halves that cancel may each be infinite.
            value *= times
        return (
            value * power(self.ratio, -second) * power(number_of(self.square), first + second - 1)
        )


def circles_in(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Circles]:
    """The sums of two squares that bound a part, or are tied, or stand under a function."""
    region, weight = part
    sides = [*(slab.direction for slab in region.slabs), *(tie.function for tie in region.ties)]
    forms = (form for form in (*sides, weight) if isinstance(form, ClosedForm))
    inner = (argument for form in forms for atom in form.atoms for argument in atom.arguments)
    for function in dict.fromkeys([*sides, *inner]):
        if len(symbols_of(function)) < 2 or linear_part(function):
            continue
        scales = {}
        for symbol in symbols:
            match coefficients_of(function, symbol):
                case [_, 0, scale] if not (symbol.is_whole or symbols_of(scale)):
                    scales[symbol] = scale
        for x, y in combinations(scales, 2):
            if known_sign(ratio := divide(scales[y], scales[x])) > 0:
                yield Circles(x, y, ratio)


def in_polar(part: Part, circles: Circles) -> Iterator[Part]:
    """The same part with the squared distance in place of two variables."""
    region, weight = part
    sides = {axis: [1, -1] for axis in circles.axes}
    bounds = [(number_of(circles.square), Edge.SOFT)]
    for function, edge in (side for slab in region.slabs for side in slab.sides()):
        halves = [(a, side) for a in sides for side in (1, -1) if function == side * number_of(a)]
        sides |= {axis: [side] for axis, side in halves}
        if not halves:
            bounds.append((circles.along(function), edge))
    variables = region.variables.difference(circles.axes) | {circles.square}
    moved = Region(variables=variables, is_infinite=region.is_infinite).where(*bounds)
    for tie in region.ties:
        moved = moved and moved.tied(tie._replace(function=circles.along(tie.function)))
    terms = []
    for (exponent, powers), coefficient in terms_of(weight).items():
        degrees = [dict(powers).get(axis, 0) for axis in circles.axes]
        if any(degree < 0 or degree.denominator > 1 for degree in degrees):
            raise NoClosedFormError
        rest = Monomial(exponent, frozenset(f for f in powers if f[0] not in circles.axes))
        angular = circles.around(list(map(int, degrees)), list(sides.values()))
        terms.append(circles.along(quotient({rest: coefficient})) * angular)
    if moved:
        yield moved, added(terms)
