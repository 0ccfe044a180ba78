"""Limits of closed forms, from the leading part of each term.

A limit is moved to infinity, where each term is a constant times a scale, exp(q)·u^a·log(u)^b, up
to a factor that tends to 1. The greatest scale decides. If its terms cancel, and are not exact, the
limit is refused.
"""

from contextlib import suppress
from functools import cmp_to_key
from typing import NamedTuple

from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    UndefinedError,
    divide,
    product,
    sign,
    symbols_of,
)
from exactbayes.numbers.symbolic.closed import (
    added,
    exp,
    number_of,
    power,
    quotient,
    rewritten,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.collecting import has_symbol, split_term
from exactbayes.numbers.symbolic.functions import ROOT_OF_PI, Logarithm, NormalTail, log
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    Power,
    VariableSymbol,
)

_FAR = VariableSymbol("u", is_positive=True)
_LOG_OF_FAR = Logarithm(number_of(_FAR))


class _Scale(NamedTuple):
    """exp(`exponent`)·u^`power`·log(u)^`logs`, as u grows."""

    exponent: Number = 0
    power: Power = 0
    logs: Power = 0

    @property
    def number(self) -> Number:
        return exp(self.exponent) * number_of(_FAR, self.power) * number_of(_LOG_OF_FAR, self.logs)

    def raised(self, times: Power) -> "_Scale":
        return _Scale(self.exponent * times, self.power * times, self.logs * times)


def limit(function: Number, symbol: VariableSymbol, end: Number, side: int) -> Number:
    """The limit as `symbol` tends to `end`, from above if `side` is 1 and from below if -1.

    The end and the limit may be infinite.
    """
    far = number_of(_FAR)
    if isinstance(end, Infinity):
        return _limit(substituted(function, {symbol: end.direction * far}))
    try:
        return substituted(function, {symbol: end})
    except UndefinedError:
        return _limit(substituted(function, {symbol: end + divide(side, far)}))


def _limit(function: Number) -> Number:
    if _FAR not in symbols_of(function):
        return function
    coefficients, inexact = _by_scale(function)
    for scale in sorted(coefficients, key=cmp_to_key(_order), reverse=True):
        growth = _order(scale, _Scale())
        if growth <= 0:
            return added(c for other, c in coefficients.items() if not _order(other, _Scale()))
        if direction := sign(coefficients[scale]):
            return direction * INFINITY
        if scale in inexact:
            raise NoClosedFormError
    return 0


def _leading(function: Number) -> tuple[Number, _Scale]:
    """The coefficient and the scale of the part that outgrows the rest."""
    coefficients, inexact = _by_scale(function)
    for scale in sorted(coefficients, key=cmp_to_key(_order), reverse=True):
        if coefficients[scale] != 0:
            return coefficients[scale], scale
        if scale in inexact:
            break
    raise NoClosedFormError


def _order(one: _Scale, other: _Scale) -> int:
    """1 if the first scale outgrows the second, -1 if the second does, and else 0."""
    if one.exponent != other.exponent:
        logarithm = (one.power - other.power) * number_of(_LOG_OF_FAR)
        if isinstance(gap := _limit(one.exponent - other.exponent + logarithm), Infinity):
            return gap.direction
        return sign(one.logs - other.logs)
    return sign(one.power - other.power) or sign(one.logs - other.logs)


def _by_scale(function: Number) -> tuple[dict[_Scale, Number], set[_Scale]]:
    """The coefficient of each scale, and the scales to which a term came only approximately."""
    parts: dict[_Scale, list[Number]] = {}
    inexact = set()
    for monomial, coefficient in terms_of(rewritten(function, _with_large_part_out)).items():
        term = quotient({monomial: coefficient})
        simplified = term if _is_simple(monomial) else coefficient * _approximation(monomial)
        for part, factor in terms_of(simplified).items():
            (exponent, powers), constant = split_term(part, _FAR)
            scale = _Scale(exponent, dict(powers).get(_FAR, 0), dict(powers).get(_LOG_OF_FAR, 0))
            parts.setdefault(scale, []).append(quotient({constant: factor}))
            if simplified is not term:
                inexact.add(scale)
    return {scale: added(terms) for scale, terms in parts.items()}, inexact


def _is_simple(monomial: Monomial) -> bool:
    """Whether a monomial is exactly a constant times a scale."""
    exponent, powers = monomial
    if any(_FAR in atom.symbols and atom not in (_FAR, _LOG_OF_FAR) for atom, _ in powers):
        return False
    varying = [m for m in terms_of(exponent) if has_symbol(m, _FAR)]
    return all(_is_simple(m) and isinstance(_limit(quotient({m: 1})), Infinity) for m in varying)


def _with_large_part_out(atom: Atom) -> Number | None:
    """A logarithm or a tail as a simple part and one that tends to 0."""
    if _FAR not in atom.symbols or atom == _LOG_OF_FAR:
        return None
    if isinstance(atom, Logarithm):
        [argument] = atom.arguments
        coefficient, scale = _leading(argument)
        if (coefficient, scale) != (1, _Scale()):
            rest = divide(argument, coefficient * scale.number)
            small = 0 if rest == 1 else number_of(Logarithm(rest))
            large = scale.exponent + scale.power * number_of(_LOG_OF_FAR)
            return log(coefficient) + large + scale.logs * log(number_of(_LOG_OF_FAR)) + small
    if isinstance(atom, NormalTail) and _limit(atom.arguments[0]) == 0 - INFINITY:
        return 2 - number_of(NormalTail(0 - atom.arguments[0]))
    return None


def _approximation(monomial: Monomial) -> Number:
    """A constant times a scale, whose ratio to a monomial tends to 1."""
    factors = []
    for part, coefficient in terms_of(monomial.exponent).items():
        term = quotient({part: coefficient})
        if isinstance(end := _limit(term), Infinity):
            if not _is_simple(part):
                raise NoClosedFormError
            end = term
        factors.append(exp(end))
    for atom, times in monomial.powers:
        if _FAR not in atom.symbols or atom in (_FAR, _LOG_OF_FAR):
            factors.append(number_of(atom, times))
        else:
            coefficient, scale = _leading(_near_equal(atom))
            factors += [power(coefficient, times), scale.raised(times).number]
    return product(factors)


def _near_equal(atom: Atom) -> Number:
    """A simpler number whose ratio to an atom tends to 1."""
    if isinstance(atom, Base):
        return atom.arguments[0]
    ends = list(map(_limit, atom.arguments))
    if isinstance(atom, Logarithm) and ends == [1]:
        return atom.arguments[0] - 1
    if isinstance(atom, NormalTail) and ends == [INFINITY]:
        [argument] = atom.arguments
        return divide(exp(0 - argument * argument), argument * ROOT_OF_PI)
    if not any(isinstance(end, Infinity) for end in ends):
        with suppress(UndefinedError):
            if (value := atom.applied(*ends)) != 0:
                return value
    return atom.at_edge(*ends)
