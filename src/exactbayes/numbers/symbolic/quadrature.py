"""Integrals and endless sums that have no closed form, as atoms whose digits are proved.

An end that is infinite or singular is cut off where `tails` proves that the rest is small, and the
ball for that rest is added. Arb integrates what is between the cuts, and a sum adds its terms up.
"Small" is measured against the size of the function's terms. That is an estimate, which decides
only how wide the ball comes out.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    compare,
    divide,
    is_formula,
    needs_values,
    symbols_of,
    to_sympy,
)
from exactbayes.numbers.symbolic.balls import ball
from exactbayes.numbers.symbolic.closed import number_of, substituted, terms_of
from exactbayes.numbers.symbolic.integrands import Integrand
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    NoClosedFormError,
    VariableSymbol,
    evident_sign,
)
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.tails import LEAST_START, Tail, U

# As many bits as six decimal places take, so that most integrals are worked out just once.
_FIRST_BITS = 88
# The values that an integral may take grow with the square of the words of its precision.
_WORD_BITS = 64
_GUARD_BITS = 128
# The lengths of Taylor series that are tried in turn, since longer ones show more cancellation.
_ORDERS = (0, 1, 2, 4)


def proved_integral(function: Number, symbol: VariableSymbol, low: Number, high: Number) -> Number:
    """The integral of a function that is analytic between two constant ends. It may be infinite."""
    function = _in_x(function, symbol)
    if function == 0 or not (order := compare(high, low)):
        return 0
    if order < 0:
        return 0 - proved_integral(function, X, high, low)
    return _value(ProvedIntegral(function, _finite(low), _finite(high)))


def proved_sum(function: Number, symbol: VariableSymbol, low: int) -> Number:
    """The sum of a function over the whole numbers from `low` on. It may be infinite."""
    function = _in_x(function, symbol)
    return 0 if function == 0 else _value(ProvedSum(function, low, None))


def _in_x(function: Number, symbol: VariableSymbol) -> Number:
    if isinstance(function, Symbolic) and is_formula(function):
        raise needs_values(function.names(), "")
    if symbols_of(function) - {symbol}:
        raise NoClosedFormError
    return substituted(function, {symbol: number_of(X)})


def _finite(end: Number) -> Number | None:
    return None if isinstance(end, Infinity) else end


def _value(atom: "_Total") -> Number:
    """An atom as a number, once its first digits are proved, or else the infinity that it is."""
    from flint import ctx

    with ctx.workprec(_FIRST_BITS + _GUARD_BITS):
        directions = {tail.divergence() for tail in atom.tails()} - {0}
    if len(directions) > 1:
        raise UndefinedError("this integral has no value: its two ends give oo and -oo")
    if directions:
        return directions.pop() * INFINITY
    _enclosure(atom, _FIRST_BITS)
    return number_of(atom)


class _Total(Atom):
    """The integral or the sum of a function of `X` between two ends. None is an infinite end."""

    is_known_by_digits = True

    def __init__(self, function: Number, low: Number | None, high: Number | None) -> None:
        super().__init__()
        self.function = function
        self.low = low
        self.high = high
        self.is_positive = evident_sign(terms_of(function)) > 0

    @property
    def identity(self) -> tuple[Any, ...]:
        return self.function, self.low, self.high

    def tails(self) -> list[Tail]:
        """The function towards each end that must be cut off."""
        raise NotImplementedError

    def enclosure(self, bits: int) -> Any:
        """A ball whose radius is about 2**-bits of the size of the terms."""
        raise NotImplementedError

    def ball(self, *arguments: Any) -> Any:
        from flint import ctx

        return _enclosure(self, max(ctx.prec, _FIRST_BITS))

    def _sympy_range(self, symbol: Any) -> tuple[Any, Any, Any]:
        from sympy import oo

        low = -oo if self.low is None else to_sympy(self.low)
        return symbol, low, oo if self.high is None else to_sympy(self.high)


@lru_cache(1_000)
def _enclosure(atom: _Total, bits: int) -> Any:
    from flint import ctx

    with ctx.workprec(bits + _GUARD_BITS):
        return atom.enclosure(bits)


@lru_cache(1_000)
def _tail(function: Number, path: Number, weight: Number) -> Tail:
    """A tail that is proved to converge or to diverge."""
    for order in _ORDERS:
        with suppress(NoClosedFormError, UndefinedError):
            tail = Tail(function, X, path, weight, order)
            if tail.converges() or tail.divergence():
                return tail
    raise NoClosedFormError("this has no closed form, and it cannot be proved to converge")


class ProvedSum(_Total):
    """An endless sum that converges."""

    low: int

    def tails(self) -> list[Tail]:
        return [_tail(self.function, U, 1)]

    def enclosure(self, bits: int) -> Any:
        [tail] = self.tails()
        summand = Integrand(self.function, X)
        last = max(self.low, LEAST_START) + limits.SUMMED_TERMS
        least_radius = tail.remainder(last, is_sum=True).rad()
        result = size = ball(0)
        checkpoint = max(self.low, LEAST_START)
        for whole in range(self.low, last + 1) if least_radius.is_finite() else ():
            terms = summand.terms(ball(whole))
            if not all(term.is_finite() for term in terms):  # Such as the root of 0.
                terms = [ball(substituted(self.function, {X: whole}))]
            for term in terms:
                result, size = result + term, size + term.abs_upper()
            if not result.is_finite():
                raise NoClosedFormError(f"this sum's term at {whole} cannot be worked out")
            if whole in (checkpoint, last):
                checkpoint += 4 + (whole - self.low) // 4
                rest = tail.remainder(whole, is_sum=True)
                if rest.is_finite() and rest.rad() * 2**bits <= size:
                    return result + rest
                if rest.is_finite() and least_radius * 2**bits > size + rest.abs_upper():
                    break
        raise _too_slow("sum", limits.SUMMED_TERMS, "terms")

    def to_sympy(self) -> Any:
        from sympy import Sum, Symbol

        index = Symbol("k")
        summand = to_sympy(substituted(self.function, {X: number_of(VariableSymbol("k"))}))
        return Sum(summand, self._sympy_range(index))


class _End:
    """One end of a range, the lower if `side` is -1, and the cut that keeps clear of it.

    The cut is at u = `start`, where x is ±u for an infinite end, and else 1/u from the end.
    """

    def __init__(self, function: Number, end: Number | None, side: int, start: int) -> None:
        self._end, self._side, self._start = end, side, start
        self.tail = None
        if end is None:
            self.tail = _tail(function, side * U, 1)
        elif not _is_analytic_at(function, end):
            self.tail = _tail(function, end - divide(side, U), divide(1, U * U))

    @property
    def cut(self) -> Any:
        if self._end is None:
            return ball(self._side * self._start)
        return ball(self._end - divide(self._side, self._start) if self.tail else self._end)

    @property
    def lost_bits(self) -> int:
        """The bits that the distance from the cut to a finite end may lose by cancelling."""
        return self._start.bit_length() if self.tail and self._end is not None else 0

    def remainder(self) -> Any:
        """A ball that holds the integral between the cut and the end."""
        return self.tail.remainder(self._start) if self.tail else ball(0)

    def move_out(self, is_enough: Callable[[Any], bool]) -> None:
        """Move the cut until the remainder is finite, and its radius is small enough."""
        while not ((rest := self.remainder()).is_finite() and is_enough(rest.rad())):
            bits = self._start.bit_length()
            what = "this integral converges so slowly that its range needs {} bits"
            limits.require(bits, limits.RANGE_BITS, what, None)
            self._start <<= 1 + bits // 8

    def step_out(self) -> None:
        self._start <<= self._start.bit_length() // 2
        self.move_out(lambda _: True)


def _is_analytic_at(function: Number, point: Number) -> bool:
    from flint import acb, arb

    spread = arb(0, 1) * (abs(ball(point)) + 1) / 2**100
    return bool(ball(function, {X: acb(ball(point) + spread, spread)}).is_finite())


class ProvedIntegral(_Total):
    """An integral that converges, over a range inside which the function is analytic."""

    def _ends(self) -> tuple[_End, _End]:
        finite = [end for end in (self.low, self.high) if end is not None]
        # The two cuts must not cross.
        reach = [divide(1, finite[1] - finite[0])] if len(finite) == 2 else finite
        sizes = [ball(number).abs_upper() for number in reach]
        if not all(size < 2**limits.RANGE_BITS for size in sizes):
            raise NoClosedFormError("this integral's range is too narrow, or too far out")
        start = LEAST_START
        while not all(4 * size < start for size in sizes):
            start *= 2
        return _End(self.function, self.low, -1, start), _End(self.function, self.high, 1, start)

    def tails(self) -> list[Tail]:
        return [end.tail for end in self._ends() if end.tail]

    def enclosure(self, bits: int) -> Any:
        from flint import ctx

        low, high = self._ends()
        tolerance = (self._size(low, high) / 2**bits).lower()
        for end in (low, high):
            end.move_out(lambda radius: radius <= tolerance)
        with ctx.workprec(ctx.prec + 2 * max(low.lost_bits, high.lost_bits)):
            middle = _quadrature(Integrand(self.function, X), low.cut, high.cut, bits, tolerance)
            return middle + low.remainder() + high.remainder()

    def _size(self, low: _End, high: _End) -> Any:
        """Roughly the integral of the terms' absolute values. The cuts move out past its bulk."""
        from flint import ctx

        low.move_out(lambda _: True)
        high.move_out(lambda _: True)
        budget = iter(range(limits.INTEGRAND_VALUES // 4))
        while True:
            with ctx.workprec(ctx.prec + 2 * max(low.lost_bits, high.lost_bits)):
                size = _greatest_piece(Integrand(self.function, X), low.cut, high.cut, budget)
            heavy = [end for end in (low, high) if end.remainder().rad() > size]
            if not heavy:
                return size
            for end in heavy:
                end.step_out()

    def to_sympy(self) -> Any:
        from sympy import Integral

        return Integral(to_sympy(self.function), self._sympy_range(X.to_sympy()))


def _quadrature(integrand: Integrand, low: Any, high: Any, bits: int, tolerance: Any) -> Any:
    """Arb's ball for an integral over a finite range."""
    from flint import acb

    most = limits.INTEGRAND_VALUES * max(1, bits // _WORD_BITS) ** 2
    calls = count(1)
    errors: list[BaseException] = []

    def value(x: Any, _: bool) -> Any:
        # An error cannot pass through Arb, not even Ctrl-C. It is kept, and zeros end the run.
        try:
            if next(calls) > most:
                raise _too_slow("integral", most, "values of its function")
            return acb(0) if errors else integrand.value(x)
        except BaseException as error:
            errors.append(error)
            return acb(0)

    result = acb.integral(
        value,
        low,
        high,
        rel_tol=ball(2) ** -bits,
        abs_tol=tolerance,
        deg_limit=bits // 2 + 60,
        eval_limit=2 * most,
        depth_limit=2 * most,
    )
    if errors:
        raise errors[0]
    if not result.is_finite():
        raise NoClosedFormError("this integral's function has no bound inside its range")
    return result.real


def _greatest_piece(integrand: Integrand, low: Any, high: Any, budget: Iterator[int]) -> Any:
    """Halve the piece of a range with the greatest bound, until that is tight. Return the bound."""
    from flint import arb

    pieces: list[tuple[Any, int, Any, Any]] = []
    halves = [(low.mid(), high.mid())]
    for serial in budget:
        for place, (left, right) in enumerate(halves):
            bound = (integrand.size(left.union(right)) * (right - left)).upper()
            priority = -bound if bound.is_finite() else arb.neg_inf()
            # Among pieces with no bound, the newest is first.
            heappush(pieces, (priority, -2 * serial - place, left, right))
        priority, _, left, right = heappop(pieces)
        middle = ((left + right) / 2).mid()
        samples = [(left + middle) / 2, (middle + right) / 2]
        if all(-priority <= 8 * integrand.size(x) * (right - left) for x in samples):
            return -priority
        if not left < middle < right:
            raise NoClosedFormError("this integral's function has no bound inside its range")
        halves = [(left, middle), (middle, right)]
    raise _too_slow("integral", limits.INTEGRAND_VALUES, "values of its function")


def _too_slow(what: str, limit: int, units: str) -> LimitError:
    return LimitError(
        f"this {what} has no closed form, and proving its digits takes more than the limit of "
        f"{limit:,} {units}"
    )
