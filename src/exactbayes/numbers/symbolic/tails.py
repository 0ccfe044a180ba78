"""Proved bounds on a closed form, and on its integral, for all u past some start.

The function is first rewritten, exactly, as an expansion: a sum of terms, each a constant times
some bounded factors times a scale. A scale is exp(q)·u^a·log(u)^b, where q is an expansion too. A
bounded factor is a symbol that stands for a function of u, such as the remainder of a Taylor series
or of Stirling's, and has a rule for a ball that holds it for all u past the start. The expansion is
valid wherever all those balls are finite.

Which scale outgrows which is only a guess, that chooses the rewriting. No bound relies on it.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, cmp_to_key
from math import factorial
from typing import Any

from exactbayes.base.errors import QueryError
from exactbayes.numbers.arithmetic import (
    Number,
    divide,
    product,
    sign,
    slope,
    symbols_of,
    whole_power,
)
from exactbayes.numbers.symbolic.balls import ball, right_of_zero
from exactbayes.numbers.symbolic.closed import (
    added,
    exp,
    number_of,
    power,
    quotient,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.collecting import collected
from exactbayes.numbers.symbolic.functions import (
    PI,
    ROOT_OF_PI,
    GammaFunction,
    Logarithm,
    NormalTail,
    log,
)
from exactbayes.numbers.symbolic.held import short_power
from exactbayes.numbers.symbolic.incomplete import BetaHead, GammaTail, beta_constant, poisson_term
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    Power,
    VariableSymbol,
)

_U = VariableSymbol("u", is_positive=True)
U = number_of(_U)
_LOG = Logarithm(U)
# The variable of a function whose Taylor series is taken.
_Y = VariableSymbol("y")
# From here on, log(log(u))/log(u) is positive and falls.
LEAST_START = 16
_FAR_START = 2**512
_MOST_MULTIPLIED = 12
# Arb has no finite ball for a power that is much steeper.
_STEEPEST = 2**100


class _Beyond:
    """Bounds on expansions that hold for all u from `start` on."""

    def __init__(self, start: int) -> None:
        self.log_start = ball(start).log()
        self.factors: dict[VariableSymbol, Any] = {}

    def enclosure(self, expansion: Number) -> Any:
        """A ball that holds an expansion. It is not finite unless that is proved to be bounded."""
        result = ball(0)
        for scale, coefficient in collected(expansion, _U).items():
            size = 1 if scale == CONSTANT else self._ceiling(scale).union(ball(0))
            result += ball(coefficient, self.factors) * size
        return result

    def _ceiling(self, scale: Monomial) -> Any:
        """A ball that reaches above a scale."""
        degree, logs = self._majorant(scale)
        if not (degree <= 0 and degree * self.log_start + logs <= 0):
            return _no_number()
        return (degree * self.log_start + logs * self.log_start.log()).upper().exp()

    def _majorant(self, scale: Monomial) -> tuple[Any, Any]:
        """An a and a b for which a scale is at most u^a·log(u)^b."""
        degree, logs = map(ball, _powers(scale))
        if scale.exponent != 0:
            degree += self._upper(scale.exponent * number_of(_LOG, -1))
        return degree, logs

    def _upper(self, expansion: Number) -> Any:
        """A number that an expansion does not exceed, though it may fall without end."""
        scale = self.leading_scale(expansion)
        if self.growth(scale) <= 0:
            return self.enclosure(expansion).upper()
        inverse = _inverse(scale)
        ratio = self.enclosure(expansion * _number(inverse))
        return (
            (ratio.upper() / self._ceiling(inverse).upper()).upper() if ratio < 0 else _no_number()
        )

    def leading_scale(self, expansion: Number) -> Monomial:
        """The scale that seems to outgrow the others."""

        def order(one: Monomial, other: Monomial) -> int:
            [ratio] = collected(_number(one) * _number(_inverse(other)), _U)
            return self.growth(ratio)

        return max(collected(expansion, _U), key=cmp_to_key(order), default=CONSTANT)

    def growth(self, scale: Monomial) -> int:
        """1 if a scale seems to grow without end, -1 if it seems to tend to 0, and else 0."""
        degree, logs = _powers(scale)
        if scale.exponent == 0:
            return sign(degree) or sign(logs)
        logarithm = scale.exponent + degree * number_of(_LOG)
        return _sign(ball(collected(logarithm, _U)[self.leading_scale(logarithm)], self.factors))

    def integral(self, scale: Monomial, is_sum: bool) -> Any:
        """A ball that holds a scale's integral from the start, or its sum after the start."""
        degree, logs = _powers(scale)
        exact_degree = degree + scale.exponent * number_of(_LOG, -1)
        if not logs and not symbols_of(exact_degree):
            area = self._power_integral(ball(exact_degree))
            first = (ball(exact_degree) * self.log_start).exp()
            return area.union(area - first) if is_sum else area
        most, _ = self._majorant(scale)
        if logs > 0:
            most += ball(logs) * self.log_start.log() / self.log_start
        return self._power_integral(ball(-_STEEPEST) if most < -_STEEPEST else most).union(ball(0))

    def _power_integral(self, degree: Any) -> Any:
        fall = right_of_zero(-1 - degree)
        return (-fall * self.log_start).exp() / fall


class Tail:
    """A function of `symbol`, times a `weight`, as the symbol follows a `path` and u grows.

    The path and the weight are sums of powers of `U`. Taylor series have `order` exact terms.
    """

    def __init__(
        self, function: Number, symbol: VariableSymbol, path: Number, weight: Number, order: int
    ) -> None:
        self._order = order
        self._rules: dict[VariableSymbol, Callable[[_Beyond], Any]] = {}
        self._far = _Beyond(_FAR_START)
        self._symbol = symbol
        self._atoms: dict[Atom, Number] = {symbol: path}
        self._expansion = self._expanded(function) * weight

    def remainder(self, start: int, is_sum: bool = False) -> Any:
        """A ball that holds the integral from `start` on, or the sum after it."""
        beyond = _Beyond(start)
        for factor, rule in self._rules.items():
            beyond.factors[factor] = rule(beyond)
            if not beyond.factors[factor].is_finite():
                return _no_number()
        result = ball(0)
        for scale, coefficient in self._coefficients.items():
            result += ball(coefficient, beyond.factors) * beyond.integral(scale, is_sum)
        return result

    @cached_property
    def _coefficients(self) -> dict[Monomial, Number]:
        return collected(self._expansion, _U)

    def converges(self) -> bool:
        return bool(self.remainder(_FAR_START).is_finite())

    def divergence(self) -> int:
        """The sign of the integral or the sum if that is proved infinite, and else 0."""
        inverse = _number(_inverse(self._far.leading_scale(self._expansion)))
        # The integral of 1/(u·log(u)) is infinite, and so is that of any greater scale.
        if not self._far.enclosure(divide(inverse, U * number_of(_LOG))).is_finite():
            return 0
        return _sign(self._far.enclosure(self._expansion * inverse))

    def _bounded(self, rule: Callable[[_Beyond], Any]) -> Number:
        """A new bounded factor."""
        factor = VariableSymbol("bounded")
        self._far.factors[factor] = rule(self._far)
        if not self._far.factors[factor].is_finite():
            raise NoClosedFormError
        self._rules[factor] = rule
        return number_of(factor)

    def _between(self, one: Number, other: Number) -> Number:
        """A factor that lies between two bounded expansions."""
        return self._bounded(lambda beyond: beyond.enclosure(one).union(beyond.enclosure(other)))

    def _expanded(self, function: Number) -> Number:
        terms = []
        for (exponent, powers), coefficient in collected(function, self._symbol).items():
            factors = [self._power(self._atom(atom), times) for atom, times in powers]
            if exponent != 0:
                factors.append(self._exp(self._expanded(exponent)))
            terms.append(coefficient * product(factors))
        return added(terms)

    def _split(self, expansion: Number) -> tuple[Monomial, Number]:
        """An expansion as its leading scale times a bounded expansion."""
        scale = self._far.leading_scale(expansion)
        return scale, expansion * _number(_inverse(scale))

    def _power(self, base: Number, times: Power) -> Number:
        if times.denominator == 1 and 0 < times <= _MOST_MULTIPLIED:
            return whole_power(base, int(times))
        scale, rest = self._split(base)
        raised = Monomial(
            scale.exponent * times, frozenset((a, n * times) for a, n in scale.powers)
        )
        return _number(raised) * self._taylor(number_of(_Y, times), rest)

    def _exp(self, exponent: Number) -> Number:
        growing = added(
            _number(scale) * coefficient
            for scale, coefficient in collected(exponent, _U).items()
            if self._far.growth(scale) > 0
        )
        return exp(growing) * self._taylor(exp(number_of(_Y)), exponent - growing)

    def _log(self, argument: Number) -> Number:
        scale, rest = self._split(argument)
        degree, logs = _powers(scale)
        result = scale.exponent + degree * number_of(_LOG) + self._taylor(log(number_of(_Y)), rest)
        if logs:  # The logarithm of a number above 1 is less than its square root.
            result += logs * self._between(0, 1) * number_of(_LOG, Fraction(1, 2))
        return result

    def _taylor(self, function: Number, argument: Number) -> Number:
        """A function of `_Y` at a bounded expansion, with Lagrange's remainder."""
        if not symbols_of(argument):
            return substituted(function, {_Y: argument})
        centre = collected(argument, _U).get(CONSTANT, 0)
        order = 0 if symbols_of(centre) else self._order
        terms = []
        step_power: Number = 1
        for degree in range(order):
            terms.append(
                divide(substituted(function, {_Y: centre}), factorial(degree)) * step_power
            )
            function, step_power = slope(function, _Y), step_power * (argument - centre)

        def derivative(beyond: _Beyond) -> Any:
            around = beyond.enclosure(argument).union(beyond.enclosure(centre))
            return ball(function, {_Y: around})

        return added([*terms, divide(self._bounded(derivative), factorial(order)) * step_power])

    def _atom(self, atom: Atom) -> Number:
        if atom not in self._atoms:
            self._atoms[atom] = self._new_atom(atom)
        return self._atoms[atom]

    def _new_atom(self, atom: Atom) -> Number:
        arguments = list(map(self._expanded, atom.arguments))
        if isinstance(atom, Base):
            return arguments[0]
        if isinstance(atom, Logarithm):
            return self._log(arguments[0])
        if isinstance(atom, NormalTail) and (direction := self._direction(arguments[0])):
            tail = self._normal_tail(direction * arguments[0])
            return tail if direction > 0 else 2 - tail
        if isinstance(atom, GammaFunction) and self._direction(arguments[0]):
            return self._stirling(arguments[0])
        if isinstance(atom, GammaTail) and (series := self._gamma_tail(*atom.arguments)):
            return series
        if isinstance(atom, BetaHead) and (series := self._beta_head(*atom.arguments)):
            return series
        if not any(map(symbols_of, arguments[:-1])):
            try:
                return self._taylor(atom.applied(*arguments[:-1], number_of(_Y)), arguments[-1])
            except QueryError:
                pass  # It has no derivative in closed form, or is not bounded.
        if isinstance(atom, GammaTail | BetaHead):
            return self._between(0, 1)
        return self._bounded(lambda beyond: atom.ball(*map(beyond.enclosure, arguments)))

    def _direction(self, expansion: Number) -> int:
        """The sign of an expansion that seems to grow without end, and else 0."""
        scale, rest = self._split(expansion)
        return _sign(self._far.enclosure(rest)) if self._far.growth(scale) > 0 else 0

    def _positive_reciprocal(self, expansion: Number) -> Number:
        """One over an expansion, which is valid only where that is positive."""
        _, rest = self._split(expansion)
        self._bounded(lambda beyond: right_of_zero(beyond.enclosure(rest)))
        return self._power(expansion, -1)

    def _normal_tail(self, z: Number) -> Number:
        """For z > 0, erfc(z) is exp(-z²)/(z·√π) times a factor from 1 - 1/(2z²) to 1."""
        inverse = self._positive_reciprocal(z)
        factor = self._between(1 - divide(inverse * inverse, 2), 1)
        return divide(self._exp(0 - z * z) * inverse * factor, ROOT_OF_PI)

    def _stirling(self, z: Number) -> Number:
        """For z > 0, Γ(z) is √(2π)·z^(z - 1/2)·exp(r - z), with r from 0 to 1/(12z)."""
        rest = self._between(0, divide(self._positive_reciprocal(z), 12))
        exponent = (z - Fraction(1, 2)) * self._log(z) - z + rest
        return power(2 * PI, Fraction(1, 2)) * self._exp(exponent)

    def _series(self, first: Number, ratio: Number) -> Number | None:
        """A function that lies between `first` and `first`/(1 - `ratio`), if the ratio is small."""
        ratio = self._expanded(ratio)
        if not self._far.enclosure(ratio) < 1:
            return None
        factor = self._bounded(
            lambda beyond: (1 / right_of_zero(1 - beyond.enclosure(ratio))).union(ball(1))
        )
        return self._expanded(first) * factor

    def _gamma_tail(self, a: Number, x: Number) -> Number | None:
        if not symbols_of(a) and self._tends_to_positive(x):
            return None
        if head := self._series(poisson_term(a, x), divide(x, a + 1)):
            return 1 - head
        return self._series(poisson_term(a - 1, x), divide(a - 1, x))

    def _beta_head(self, a: Number, b: Number, x: Number) -> Number | None:
        if not (symbols_of(a) or symbols_of(b)) and self._tends_to_positive(x * (1 - x)):
            return None
        first = short_power(x, a) * short_power(1 - x, b) * beta_constant(a, b)
        if head := self._series(divide(first, a), x * (1 + divide(b, a + 1))):
            return head
        tail = self._series(divide(first, b), (1 - x) * (1 + divide(a, b + 1)))
        return None if tail is None else 1 - tail

    def _tends_to_positive(self, function: Number) -> bool:
        return bool(self._far.enclosure(self._expanded(function)) > 0)


def _number(scale: Monomial) -> Number:
    return quotient({scale: 1})


def _inverse(scale: Monomial) -> Monomial:
    [inverse] = terms_of(divide(1, _number(scale)))
    return inverse


def _powers(scale: Monomial) -> tuple[Power, Power]:
    """The powers of u and of log(u) in a scale."""
    powers = dict(scale.powers)
    assert powers.keys() <= {_U, _LOG}
    return powers.get(_U, 0), powers.get(_LOG, 0)


def _sign(enclosure: Any) -> int:
    return 1 if enclosure > 0 else -1 if enclosure < 0 else 0


def _no_number() -> Any:
    return right_of_zero(ball(0))
