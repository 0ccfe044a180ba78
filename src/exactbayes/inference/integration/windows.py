"""The limit of a weight as the windows of its measurements narrow.

A weight is a polynomial in their widths, and only its term of the lowest degree is left. So a mass
outweighs any density.
"""

from collections.abc import Collection, Iterable
from typing import Any

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.factor import Factor
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    UndefinedError,
    ratio,
    symbols_of,
)
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.regions import Region, WindowWidth
from exactbayes.numbers.symbolic.closed import quotient, terms_of
from exactbayes.numbers.symbolic.monomials import Monomial

# The windows whose widths are the factors of one term.
Order = frozenset[WindowWidth]

_DIVERGED = Region(is_infinite=True)


def windows_in(symbols: Iterable[Any]) -> Order:
    return frozenset(symbol for symbol in symbols if isinstance(symbol, WindowWidth))


def leading_order(weights: Iterable[Number]) -> Order:
    """The windows in the greatest term of some weights."""
    monomials = (m for weight in weights for _, value in parts_in(weight) for m in terms_of(value))
    orders = {windows_in(atom for atom, _ in monomial.powers) for monomial in monomials}
    fewest = min(map(len, orders), default=0)
    first, *others = [order for order in orders if len(order) == fewest] or [Order()]
    if others:
        names = listed(sorted(window.name for window in first ^ others[0]))
        raise QueryError(
            f"{names} are each a density in one case and a mass in another, and densities of "
            "different quantities cannot be compared",
            help="give each a range in place of one value, as in 2.9 < X < 3.1",
        )
    return first


def narrowed(weight: Number, order: Order, windows: Collection[WindowWidth]) -> Number:
    """The multiple that a weight has of the widths in `order`, and of no other of the `windows`."""
    if isinstance(weight, Infinity) or not (order or symbols_of(weight)):
        return weight

    def part(value: Number) -> Number:
        terms = {}
        for (exponent, powers), coefficient in terms_of(value).items():
            widths = {factor for factor in powers if factor[0] in windows}
            if {atom for atom, _ in widths} == order:
                terms[Monomial(exponent, powers - widths)] = coefficient
        return quotient(terms)

    result = piecewise((region, part(value)) for region, value in parts_in(weight))
    return INFINITY if any(region == _DIVERGED for region, _ in parts_in(result)) else result


class Narrowing:
    """The limit for each state of some conditions, from their `denominator` under some evidence."""

    def __init__(self, evidence: Evidence, denominator: Factor) -> None:
        factors = (piece for piece in evidence.factors if isinstance(piece, Factor))
        weights = (weight for factor in factors for weight in factor.weights.values())
        ties = (tie for weight in weights for region, _ in parts_in(weight) for tie in region.ties)
        self._windows = windows_in(tie.window for tie in ties)
        self._split = len(denominator.scope)
        self._orders = {key: leading_order([w]) for key, w in denominator.weights.items()}

    def require_finite(self, density: Number) -> None:
        """Refuse to divide by the density of the measurements, if that is infinite."""
        if self._windows and density is INFINITY:
            names = listed(sorted(window.name for window in self._windows))
            raise UndefinedError(
                f"the density at {names} is infinite, so nothing can be conditioned on it",
                help="measure a value just beside that one, or give a range",
            )

    def applied(self, joint: Factor) -> Factor:
        if not self._windows:
            return joint
        weights = {
            key: narrowed(weight, self._orders.get(key[: self._split], Order()), self._windows)
            for key, weight in joint.weights.items()
        }
        return Factor(joint.scope, {key: w for key, w in weights.items() if w != 0}, joint.scale)


def narrow_ratio(top: Number, bottom: Number) -> Number:
    """The ratio of two probabilities of one measurement."""
    order = leading_order([top, bottom])
    windows = windows_in(symbols_of(top) | symbols_of(bottom))
    return ratio(narrowed(top, order, windows), narrowed(bottom, order, windows))
