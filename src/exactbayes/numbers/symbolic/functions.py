"""π, logarithms, normal tails and the gamma function, each as an atom and its normal form."""

from fractions import Fraction
from math import factorial, floor, prod
from typing import Any

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    UndefinedError,
    as_fraction,
    divide,
    known_sign,
    short_text,
    to_sympy,
)
from exactbayes.numbers.symbolic.balls import erfc_ball, right_of_zero
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    added,
    exp,
    number_of,
    positive_factors,
    power,
    square_root,
)
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    VariableSymbol,
)

# Past this, erfc is below 2e-8.
_FAR_TAIL = 4


class _Function(Atom):
    """An atom that SymPy knows as `name`."""

    name: str

    def to_sympy(self) -> Any:
        import sympy

        return getattr(sympy, self.name)(*map(to_sympy, self.arguments))


class _Pi(Atom):
    is_positive = True

    def ball(self, *arguments: Any) -> Any:
        from flint import arb

        return arb.pi()

    def to_sympy(self) -> Any:
        from sympy import pi

        return pi


PI = number_of(_Pi())
ROOT_OF_PI = square_root(PI)


class Logarithm(_Function):
    """The natural logarithm of a prime, or of a number that has no positive factor to take out."""

    name = "log"

    def __init__(self, argument: Number) -> None:
        super().__init__(argument)
        self.exponential = argument
        self.is_positive = not isinstance(argument, Symbolic)

    def applied(self, *arguments: Number) -> Number:
        return log(*arguments)

    def slope(self, place: int) -> Number:
        return divide(1, self.arguments[0])

    def ball(self, *arguments: Any) -> Any:
        return right_of_zero(arguments[0]).log()

    @property
    def edges(self) -> tuple[Number, ...]:
        return self.arguments


def log(number: Number) -> Number:
    """The natural logarithm of a finite number."""
    if number == 0 or (factors := positive_factors(number)).rest == -1:
        raise UndefinedError(
            f"only a positive number has a logarithm, and this is {short_text(number)}"
        )
    parts = [factors.exponent]
    for atom, times in factors.powers.items():
        argument = atom.arguments[0] if type(atom) is Base else number_of(atom)
        parts.append(times * number_of(Logarithm(argument)))
    if factors.rest != 1:
        parts.append(number_of(Logarithm(factors.rest)))
    return added(parts)


def general_power(base: Number, exponent: Number) -> Number:
    """`base` to any finite power. The base must be positive, unless the power is a fraction."""
    if not isinstance(exponent, Symbolic):
        return power(base, exponent)
    if base == 0 and known_sign(exponent) > 0:
        return 0
    return exp(exponent * log(base))


class ErrorFunction(_Function):
    """erf, in which answers are printed."""

    name = "erf"

    def applied(self, *arguments: Number) -> Number:
        return number_of(ErrorFunction(*arguments))

    def ball(self, *arguments: Any) -> Any:
        return arguments[0].erf()


class NormalTail(_Function):
    """erfc, which is twice a normal tail. It keeps its relative accuracy far out, unlike erf."""

    name = "erfc"
    is_positive = True

    def applied(self, *arguments: Number) -> Number:
        return erfc(*arguments)

    def slope(self, place: int) -> Number:
        [argument] = self.arguments
        return divide(-2 * exp(0 - argument * argument), ROOT_OF_PI)

    def ball(self, *arguments: Any) -> Any:
        return erfc_ball(arguments[0])

    def spelling(self) -> Number | None:
        """1 - erf, but for a far tail, which floating point would then lose to cancellation."""
        if (as_fraction(self.arguments[0]) or 0) > _FAR_TAIL:
            return None
        return 1 - number_of(ErrorFunction(*self.arguments))


def erfc(number: Number) -> Number:
    """1 - erf, of a finite number."""
    if number == 0:
        return 1
    if inverse := _as_atom(number, NormalQuantile):
        return inverse.arguments[0]
    if inverse := _as_atom(0 - number, NormalQuantile):
        return 2 - inverse.arguments[0]
    if _looks_negative(number):
        return 2 - number_of(NormalTail(0 - number))
    return number_of(NormalTail(number))


def _as_atom(number: Number, kind: type[Atom]) -> Atom | None:
    """The atom of this kind that a number is, if it is just that."""
    atoms = number.atoms if isinstance(number, ClosedForm) else ()
    return next((a for a in atoms if isinstance(a, kind) and number == number_of(a)), None)


def _looks_negative(number: Number) -> bool:
    """The sign of a constant. Of any other number, a choice that differs from its negative's."""
    if not isinstance(number, Symbolic):
        return number < 0
    if not (number.algebra or number.symbols):
        return number.sign() < 0
    if isinstance(number, ClosedForm):
        return _looks_negative(number.top[max(number.top, key=_monomial_order)])
    formula: Any = number
    return bool(formula.top.LC < 0)


def _monomial_order(monomial: Monomial) -> tuple[Any, ...]:
    """An order that is the same in every run, and in which monomials with variables come last."""
    exponent, powers = monomial
    serials = sorted(symbol.serial for atom, _ in powers for symbol in atom.symbols)
    factors = sorted((times, _atom_order(atom)) for atom, times in powers)
    return serials, factors, _number_order(exponent)


def _atom_order(atom: Atom) -> tuple[Any, ...]:
    if isinstance(atom, VariableSymbol):
        return "", atom.serial
    return type(atom).__name__, list(map(_number_order, atom.identity))


def _number_order(number: Number | None) -> tuple[Any, ...]:
    if isinstance(number, ClosedForm):
        sums = (terms.items() for terms in (number.top, number.bottom))
        return 2, [sorted((_monomial_order(m), _number_order(c)) for m, c in s) for s in sums]
    return (0, number) if isinstance(number, int | Fraction) else (1, str(number))


class NormalQuantile(Atom):
    """The inverse of erfc, at a number from 0 to 1."""

    def __init__(self, argument: Number) -> None:
        super().__init__(argument)
        self.is_positive = not isinstance(argument, Symbolic)

    def applied(self, *arguments: Number) -> Number:
        return inverse_erfc(*arguments)

    def slope(self, place: int) -> Number:
        return divide(ROOT_OF_PI * exp(number_of(self, 2)), -2)

    def ball(self, *arguments: Any) -> Any:
        from flint import arb

        [argument] = arguments
        if not isinstance(argument, arb):
            raise NoClosedFormError("an integral of a normal quantile cannot be worked out")
        return argument.erfcinv()

    def to_sympy(self) -> Any:
        from sympy import erfinv

        return erfinv(to_sympy(1 - self.arguments[0]))

    @property
    def edges(self) -> tuple[Number, ...]:
        return self.arguments[0], 2 - self.arguments[0]


def inverse_erfc(number: Number) -> Number:
    """The x with erfc(x) = `number`, which is between 0 and 2."""
    if number == 1:
        return 0
    if tail := _as_atom(number, NormalTail):
        return tail.arguments[0]
    if tail := _as_atom(2 - number, NormalTail):
        return 0 - tail.arguments[0]
    if number in (0, 2) or known_sign(number) < 0 or known_sign(2 - number) < 0:
        raise UndefinedError(f"the inverse of erfc is needed at {short_text(number)}")
    if _looks_negative(1 - number):
        return 0 - number_of(NormalQuantile(2 - number))
    return number_of(NormalQuantile(number))


class GammaFunction(_Function):
    """Γ, at a fraction between 0 and 1 or at a positive variable."""

    name = "gamma"
    is_positive = True

    def applied(self, *arguments: Number) -> Number:
        return gamma(*arguments)

    def ball(self, *arguments: Any) -> Any:
        return right_of_zero(arguments[0]).gamma()

    @property
    def edges(self) -> tuple[Number, ...]:
        return self.arguments

    def at_edge(self, *ends: Number) -> Number:
        if ends[0] != 0:
            raise NoClosedFormError
        return divide(1, self.arguments[0])


def gamma(number: Number) -> Number:
    """Γ of a positive number, so that `gamma(n + 1)` is n!."""
    if number == 0 or known_sign(number) < 0:
        raise UndefinedError(f"the gamma function is needed at {short_text(number)}")
    if isinstance(number, Symbolic):
        return number_of(GammaFunction(number))
    steps = floor(number)
    digits = steps * number.numerator.bit_length() * 3 // 10
    limits.require(digits, limits.RESULT_DIGITS, "this factorial could have {} digits", None)
    if number.denominator == 1:
        return factorial(steps - 1)
    start = Fraction(number - steps)
    tops = range(start.numerator, number.numerator, start.denominator)
    rising = Fraction(prod(tops), start.denominator**steps)
    return rising * (ROOT_OF_PI if start == Fraction(1, 2) else number_of(GammaFunction(start)))
