"""Balls for a function of one variable, which stay tight on wide balls about a narrow peak.

In x^5000·exp(-x), or in the exponential of a square that is multiplied out, large parts cancel, and
plain ball arithmetic adds up their radii. So such a product T is also enclosed by its centred form,
T(m)·exp(R·(x - m)), where m is the middle of the ball and R holds T'/T all over it.
"""

from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.numbers.arithmetic import Number, divide, slope
from exactbayes.numbers.symbolic.balls import ball
from exactbayes.numbers.symbolic.closed import added, number_of, quotient
from exactbayes.numbers.symbolic.collecting import collected
from exactbayes.numbers.symbolic.monomials import Atom, Base, Monomial, VariableSymbol

# A ball with this many accurate bits is as good as a point.
_NARROW_BITS = 150


class _Term(NamedTuple):
    """`coefficient` times `peak` times `rest`. `rate` is the peak's logarithmic derivative."""

    coefficient: Any
    peak: Number
    rate: Number | None
    rest: Number


class Integrand:
    """A function of `symbol`, made ready for many balls at the working precision."""

    def __init__(self, function: Number, symbol: VariableSymbol) -> None:
        self._symbol = symbol
        self._terms = []
        self._functions: set[Atom] = set()
        for (exponent, powers), coefficient in collected(function, symbol).items():
            bases = frozenset(f for f in powers if isinstance(f[0], Base | VariableSymbol))
            peak, rest = Monomial(exponent, bases), Monomial(0, powers - bases)
            self._functions.update(atom for atom, _ in rest.powers)
            self._terms.append(
                _Term(ball(coefficient), quotient({peak: 1}), self._rate(peak), quotient({rest: 1}))
            )

    def _rate(self, peak: Monomial) -> Number | None:
        try:
            rates = [slope(peak.exponent, self._symbol)]
            for atom, times in peak.powers:
                base = atom.arguments[0] if atom.arguments else number_of(atom)
                rates.append(divide(times * slope(base, self._symbol), base))
        except QueryError:
            return None
        return added(rates)

    def terms(self, x: Any) -> list[Any]:
        """A ball for each term. On a complex ball, they are finite only if they are analytic."""
        point: dict[Atom, Any] = {self._symbol: x}
        # The terms share their tails and logarithms, and often their peaks too.
        point |= {f: f.ball(*(ball(a, point) for a in f.arguments)) for f in self._functions}
        peaks: dict[Number, Any] = {}
        values = []
        for coefficient, peak, rate, rest in self._terms:
            if peak not in peaks:
                peaks[peak] = self._peak_on(x, peak, rate)
            values.append(coefficient * peaks[peak] * ball(rest, point))
        return values

    def _peak_on(self, x: Any, peak: Number, rate: Number | None) -> Any:
        point = {self._symbol: x}
        value = ball(peak, point)
        if x.rel_accuracy_bits() < _NARROW_BITS and rate is not None and value.is_finite():
            growth = (ball(rate, point) * (x - x.mid())).exp()
            centred = ball(peak, {self._symbol: x.mid()}) * growth
            if centred.is_finite() and centred.abs_upper() < value.abs_upper():
                return centred
        return value

    def value(self, x: Any) -> Any:
        return sum(self.terms(x), 0 * x)

    def size(self, x: Any) -> Any:
        """A number that the sum of the terms' absolute values does not exceed."""
        return sum((term.abs_upper() for term in self.terms(x)), ball(0)).upper()
