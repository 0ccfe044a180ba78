"""Closed forms: quotients of sums of monomials, in a normal form in which like terms cancel.

A sum of terms c·r·exp(q), with c and q rational and r a product of roots of primes, is 0 only if
its like terms cancel, by the Lindemann-Weierstrass theorem. So those ties are exact. With other
atoms like terms still cancel, and a sign that is not evident is proved by balls or refused.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from fractions import Fraction
from math import comb, floor, gcd, lcm
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.base.caching import cached_property
from exactbayes.base.text import listed
from exactbayes.numbers.arithmetic import (
    ZERO,
    Number,
    Operator,
    Rank,
    Rounded,
    Symbolic,
    UndefinedError,
    Values,
    VariesError,
    divide,
    known_sign,
    product,
    short_text,
    symbols_of,
    to_sympy,
    total,
    value_at,
    whole_power,
)
from exactbayes.numbers.symbolic import balls
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    UNIT,
    Atom,
    Base,
    Monomial,
    Power,
    Terms,
    VariableSymbol,
    add_term,
    add_terms,
    atoms_in,
    evident_sign,
    is_positive_power,
    least_powers,
    multiplied,
    scaled,
    single_term,
)
from exactbayes.numbers.symbolic.primes import prime_powers, shared_divisor
from exactbayes.numbers.symbolic.surds import as_surd

# Who answers for the sign of a form that has variables. `branching` sets it.
SIGN_ORACLE: ContextVar[Any] = ContextVar("SIGN_ORACLE")
# The places to which a message rounds a number that is known only by digits.
_MESSAGE_PLACES = 6


class Magnitude(Atom):
    """The absolute value of a constant that is so near 0 that its digits may never give a sign."""

    is_known_by_digits = True

    def applied(self, *arguments: Number) -> Number:
        return abs(arguments[0])

    def ball(self, *arguments: Any) -> Any:
        return abs(arguments[0])

    def to_sympy(self) -> Any:
        from sympy import Abs

        return Abs(to_sympy(self.arguments[0]), evaluate=False)


class ClosedForm(Symbolic):
    """A quotient of two sums of monomials. If it has variables, `bottom` is `UNIT`.

    It is never a fraction or a formula: arithmetic whose result is one gives that.
    """

    rank = Rank.CLOSED_FORM

    def __init__(self, top: Terms, bottom: Terms = UNIT) -> None:
        self.top = top
        self.bottom = bottom

    @cached_property
    def atoms(self) -> set[Atom]:
        return atoms_in(self.top, self.bottom)

    def _inner(self) -> Iterator[Symbolic]:
        """The coefficients, exponents and arguments that are not fractions."""
        for terms in (self.top, self.bottom):
            for monomial, coefficient in terms.items():
                yield from (n for n in (monomial.exponent, coefficient) if isinstance(n, Symbolic))
        for atom in self.atoms:
            yield from (n for n in atom.arguments if isinstance(n, Symbolic))

    @cached_property
    def symbols(self) -> frozenset[VariableSymbol]:  # type: ignore[override]
        inner = [atom.symbols for atom in self.atoms]
        inner += [q.symbols for q, _ in (*self.top, *self.bottom) if isinstance(q, Symbolic)]
        return frozenset().union(*inner)

    @cached_property
    def algebra(self) -> Any:
        return next((inner.algebra for inner in self._inner() if inner.algebra), None)

    @cached_property
    def is_known_by_digits(self) -> bool:  # type: ignore[override]
        return any(part.is_known_by_digits for part in self._inner()) or any(
            atom.is_known_by_digits for atom in self.atoms
        )

    def names(self) -> list[str]:
        names = {name for inner in self._inner() for name in inner.names()}
        return [name for name in self.algebra.names if name in names] if names else []

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        other = right if left is self else left
        if operation is operator.mul and not isinstance(other, Symbolic):
            return ClosedForm(scaled(self.top, other), self.bottom) if other else ZERO
        (a, b), (c, d) = parts_of(left), parts_of(right)
        if operation is operator.mul:
            return quotient(multiplied(a, c), multiplied(b, d))
        if operation is operator.truediv:
            return quotient(a, c) if b == d else quotient(multiplied(a, d), multiplied(b, c))
        if b != d:
            if symbols_of(left) or symbols_of(right):
                a, b, c = terms_of(left), UNIT, terms_of(right)
            else:
                a, c, b = multiplied(a, d), multiplied(c, b), multiplied(b, d)
        top = dict(a)
        add_terms(top, c if operation is operator.add else scaled(c, -1))
        return quotient(top, b)

    def power(self, times: int) -> Number:
        if len(self.top) == 1 and self.bottom is UNIT:
            [((exponent, powers), coefficient)] = self.top.items()
            raised = {atom: power * times for atom, power in powers}
            return quotient(single_term(whole_power(coefficient, times), exponent * times, raised))
        if len(self.top) == 2 and self.bottom is UNIT and times <= limits.CLOSED_TERMS:
            one, other = (quotient(dict([term])) for term in self.top.items())
            return added(
                comb(times, n) * whole_power(one, n) * whole_power(other, times - n)
                for n in range(times + 1)
            )
        return super().power(times)

    def at(self, values: Values) -> Number:
        if not self.algebra:
            return self
        return rewritten(self, lambda _: None, lambda formula: value_at(formula, values))

    def derivative(self, variable: Any) -> Number:
        """The derivative in a parameter, given by its name, or in a `VariableSymbol`."""
        if self.bottom is UNIT:
            return _slope(self.top, variable)
        top, bottom = quotient(self.top), quotient(self.bottom)
        rise = _slope(self.top, variable) * bottom - top * _slope(self.bottom, variable)
        return divide(rise, bottom * bottom)

    def sign(self) -> int:
        if evident := evident_sign(self.top) * evident_sign(self.bottom):
            return evident
        if self.symbols:
            return int(self._oracle().sign(self))
        return int(self.algebra.sign(self)) if self.algebra else balls.proved_sign(self)

    def is_zero(self) -> bool:
        if evident_sign(self.top):
            return False
        if self.symbols:
            # A function of real variables is 0 on a set of no size, but one of counts is not.
            are_counts = all(symbol.is_whole for symbol in self.symbols)
            return are_counts and SIGN_ORACLE.get(None) is not None and self.sign() == 0
        return bool(self.algebra.is_zero(self)) if self.algebra else self.sign() == 0

    def is_negative(self) -> bool:
        if self.algebra and not self.symbols:
            return bool(self.algebra.is_negative(self))
        return self.sign() < 0

    def __abs__(self) -> Number:
        if self.is_known_by_digits and not (self.symbols or self.algebra):
            enclosure = next(balls.narrowing(self))
            if not (enclosure > 0 or enclosure < 0):
                return number_of(Magnitude(self))
        return super().__abs__()

    def floor(self) -> Number:
        if self.symbols:
            whole_part: Number = self._oracle().floor(self)
            return whole_part
        return super().floor() if self.algebra else balls.proved_floor(self)

    def _oracle(self) -> Any:
        if (oracle := SIGN_ORACLE.get(None)) is None:
            names = listed(sorted(symbol.name for symbol in self.symbols))
            raise VariesError(f"this needs a number, and it varies with {names}")
        return oracle

    def ball(self, point: Mapping[Any, Any]) -> Any:
        top = balls.of_terms(self.top, point)
        return top if self.bottom is UNIT else top / balls.of_terms(self.bottom, point)

    def decimal(self, digits: int) -> Rounded | None:
        if self.algebra or self.symbols:
            return None
        surd = as_surd(self.top, self.bottom)
        return (surd and surd.decimal(digits)) or balls.proved_decimal(self, digits)

    def to_sympy(self) -> Any:
        spelt = rewritten(self, lambda atom: atom.spelling())
        if not isinstance(spelt, ClosedForm):
            return to_sympy(spelt)
        from exactbayes.numbers.symbolic.printing import sympy_quotient

        return sympy_quotient(spelt.top, spelt.bottom)

    def __str__(self) -> str:
        from exactbayes.numbers.symbolic.printing import sympy_text

        return sympy_text(self.to_sympy())

    def message_text(self) -> str:
        from exactbayes.numbers.symbolic.printing import message_text

        if self.is_known_by_digits and (digits := self.decimal(_MESSAGE_PLACES)):
            return f"about {digits.text}"
        return message_text(self.to_sympy())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClosedForm):
            return False
        return self.top == other.top and self.bottom == other.bottom

    @cached_property
    def _hash(self) -> int:
        return hash((frozenset(self.top.items()), frozenset(self.bottom.items())))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """`UNIT` is known by identity, and a hash holds only in the process that made it."""
        return ClosedForm, (self.top,) if self.bottom is UNIT else (self.top, self.bottom)


def number_of(atom: Atom, power: Power = 1) -> Number:
    """An atom, or a power of one, as a number."""
    return quotient(single_term(1, 0, {atom: power}))


def parts_of(number: Number) -> tuple[Terms, Terms]:
    """The top and the bottom of any finite number."""
    if isinstance(number, ClosedForm):
        return number.top, number.bottom
    return ({CONSTANT: number} if number != 0 else {}), UNIT


def terms_of(number: Number) -> Terms:
    """A number as one sum, in which a bottom is a factor with the power -1."""
    top, bottom = parts_of(number)
    return top if bottom is UNIT else multiplied(top, _reciprocal(bottom))


def quotient(top: Terms, bottom: Terms = UNIT) -> Number:
    """A quotient of two sums: a closed form, or else the fraction or formula that it equals."""
    if not bottom:
        raise UndefinedError("division by zero")
    if not top:
        return ZERO
    if bottom is not UNIT:
        if top.keys() == bottom.keys():
            ratios = {divide(top[monomial], bottom[monomial]) for monomial in top}
            if len(ratios) == 1:
                return ratios.pop()
        if len(bottom) == 1 or ClosedForm(top, bottom).symbols:
            top, bottom = multiplied(top, _reciprocal(bottom)), UNIT
    if bottom is UNIT and len(top) == 1 and CONSTANT in top:
        return top[CONSTANT]
    if (size := len(top) + len(bottom)) > limits.CLOSED_TERMS:
        what, hint = "this closed form has {} terms", "use fewer variables with densities"
        limits.require(size, limits.CLOSED_TERMS, what, None, hint)
    return _in_normal_form(ClosedForm(top, bottom))


def _in_normal_form(form: ClosedForm) -> Number:
    """A form whose whole numbers share no divisor, and whose constant bottom is not an atom."""
    if all(isinstance(atom, VariableSymbol) for atom in form.atoms):
        return form
    wholes = frozenset(filter(None, map(_whole_inside, form.atoms)))
    if len(wholes) > 1 and (divisor := shared_divisor(wholes)):
        return divide(_split(form.top, divisor), _split(form.bottom, divisor))
    for atom in form.atoms:
        if atom.minimal_polynomial and (top := _without_root(form.top, atom)) is not None:
            return quotient(top, form.bottom)
    sums = {atom for atom in form.atoms if type(atom) is Base and atom.is_sum}
    if sums and not form.symbols:
        factors = (factor for m in (*form.top, *form.bottom) for factor in m.powers)
        if any(atom in sums and not 0 < power < 1 for atom, power in factors):
            return rewritten(form, lambda atom: atom.arguments[0] if atom in sums else None)
    return form


def _whole_inside(atom: Atom) -> int | None:
    """The whole number that an atom is the root or the logarithm of, if any."""
    argument = atom.arguments[0] if type(atom) is Base else atom.exponential
    return argument if type(argument) is int else None


def _split(terms: Terms, divisor: int) -> Number:
    """A sum, with each root or logarithm of a multiple of `divisor` taken over its two factors."""

    def factor(atom: Atom, times: Power) -> Number:
        whole = _whole_inside(atom)
        if whole is None or whole % divisor or whole == divisor:
            return number_of(atom, times)
        if type(atom) is Base:
            return power(divisor, times) * power(whole // divisor, times)
        return power(atom.applied(divisor) + atom.applied(whole // divisor), times)

    return added(
        product([quotient({Monomial(exponent): coefficient}), *(factor(*f) for f in powers)])
        for (exponent, powers), coefficient in terms.items()
    )


def _without_root(terms: Terms, root: Atom) -> Terms | None:
    """An equal sum that is free of an algebraic root, if its minimal polynomial gives one."""
    *lower, leading = root.minimal_polynomial
    by_degree: dict[int, dict[Monomial, Number]] = {0: {}}
    for (exponent, powers), coefficient in terms.items():
        others = dict(powers)
        if (degree := others.pop(root, 0)).denominator > 1:
            return None
        rest = Monomial(exponent, frozenset(others.items()))
        by_degree.setdefault(int(degree), {})[rest] = coefficient
    least, most = min(by_degree), max(by_degree)
    if not len(lower) <= most - least <= limits.FORMULA_DEGREE:
        return None
    # Multiples of the polynomial take away the high powers, and then the negative ones.
    steps = [(degree, degree - len(lower), leading) for degree in range(most, len(lower) - 1, -1)]
    steps += [(degree, degree, lower[0]) for degree in range(least, 0)]
    for degree, shift, divisor in steps:
        removed = scaled(by_degree.get(degree, {}), Fraction(-1, divisor))
        for place, coefficient in enumerate(root.minimal_polynomial, shift):
            if coefficient:
                add_terms(by_degree.setdefault(place, {}), scaled(removed, coefficient))
    constant = by_degree.pop(0)
    return None if any(by_degree.values()) else constant


def _reciprocal(terms: Terms) -> Terms:
    """One over a sum, as one term."""
    if len(terms) == 1:
        [((exponent, powers), coefficient)] = terms.items()
        inverted = {atom: -power for atom, power in powers}
        return single_term(divide(1, coefficient), 0 - exponent, inverted)
    content = _content(terms)
    constant = terms.get(CONSTANT, 1)
    if not isinstance(constant, Symbolic) and constant < 0:
        content = -content
    common = {Monomial(0, frozenset(least_powers(terms).items())): content}
    inverse = _reciprocal(common)
    rest = Monomial(0, frozenset([(Base(ClosedForm(multiplied(terms, inverse))), -1)]))
    return multiplied(inverse, {rest: 1})


def _content(terms: Terms) -> Fraction:
    """The greatest common divisor of a sum's coefficients, or 1 if one is a formula."""
    coefficients: list[Any] = list(terms.values())
    if any(isinstance(coefficient, Symbolic) for coefficient in coefficients):
        return Fraction(1)
    top = gcd(*(coefficient.numerator for coefficient in coefficients))
    return Fraction(top, lcm(*(coefficient.denominator for coefficient in coefficients)))


def added(numbers: Iterable[Number]) -> Number:
    """The sum of finite numbers. It takes one pass, where `total` would copy each partial sum."""
    terms: dict[Monomial, Number] = {}
    quotients = []
    for number in numbers:
        top, bottom = parts_of(number)
        if bottom is UNIT:
            add_terms(terms, top)
        else:
            quotients.append(number)
    return total([quotient(terms), *quotients])


def exp(number: Number) -> Number:
    """The exponential of a finite number. Rational multiples of logarithms become powers."""
    if not isinstance(number, ClosedForm) or number.bottom is not UNIT:
        return 1 if number == 0 else ClosedForm({Monomial(number): 1})
    factors, rest = [], {}
    for monomial, coefficient in number.top.items():
        base = None
        match monomial.exponent, *monomial.powers:
            case 0, (atom, 1):
                base = atom.exponential
        if base is None or isinstance(coefficient, Symbolic):
            rest[monomial] = coefficient
        else:
            factors.append(power(base, coefficient))
    if rest:
        factors.append(ClosedForm({Monomial(quotient(rest)): 1}))
    return product(factors)


class PositiveFactors(NamedTuple):
    """A number as exp(`exponent`), times `powers` of positive atoms, times the `rest`."""

    exponent: Number
    powers: dict[Atom, Power]
    rest: Number


def positive_factors(number: Number) -> PositiveFactors:
    """Take out of a number, which is not 0, every factor that is known to be positive.

    Roots and logarithms may be split over just those. If the number is constant, 1 or -1 is left.
    """
    if not isinstance(number, Symbolic):
        powers: dict[Atom, Power] = {Base(p): n for p, n in prime_powers(abs(number.numerator))}
        powers |= {Base(p): -n for p, n in prime_powers(number.denominator)}
        return PositiveFactors(0, powers, 1 if number > 0 else -1)
    if not isinstance(number, ClosedForm):
        formula: Any = number
        constant, factors = formula.factors()
        _, powers, rest = positive_factors(constant)
        for factor, times in factors:
            if direction := known_sign(factor):
                powers[Base(direction * factor)] = times
            rest = rest * whole_power(direction or factor, times)
        return PositiveFactors(0, powers, rest)
    if number.bottom is not UNIT:
        top, bottom = (positive_factors(quotient(terms)) for terms in parts_of(number))
        powers = _merged(top.powers, {atom: -power for atom, power in bottom.powers.items()})
        return PositiveFactors(
            top.exponent - bottom.exponent, powers, divide(top.rest, bottom.rest)
        )
    common = {a: p for a, p in least_powers(number.top).items() if is_positive_power(a, p)}
    first, coefficient = next(iter(number.top.items()))
    if len(number.top) == 1:
        exponent, (_, powers, rest) = first.exponent, positive_factors(coefficient)
        others = {atom: power for atom, power in first.powers if atom not in common}
        rest = quotient(single_term(rest, 0, others))
    else:
        content = _content(number.top)
        exponent, powers = 0, positive_factors(content).powers
        rest = quotient(multiplied(number.top, _reciprocal(single_term(content, 0, common))))
    powers = _merged(powers, common)
    if isinstance(rest, ClosedForm) and (direction := known_sign(rest)):
        return PositiveFactors(exponent, _merged(powers, _as_powers(direction * rest)), direction)
    return PositiveFactors(exponent, powers, rest)


def _merged(one: Mapping[Atom, Power], other: Mapping[Atom, Power]) -> dict[Atom, Power]:
    return {atom: one.get(atom, 0) + other.get(atom, 0) for atom in {**one, **other}}


def _as_powers(number: Number) -> dict[Atom, Power]:
    """A number that is not negative as one atom's power, which may be raised further."""
    top, bottom = parts_of(number)
    if bottom is not UNIT:
        return {Base(ClosedForm(terms_of(number))): 1}
    match [*top.items()]:
        case [(Monomial(0, powers), 1)] if len(powers) == 1:
            [(atom, times)] = powers
            if times.numerator % 2 or times.denominator > 1:  # An even power hides the sign.
                return {atom: times}
    return {Base(number): 1}


def power(base: Number, exponent: Power) -> Number:
    """`base` to a rational power. If that is not whole, the base must not be negative."""
    if exponent.denominator == 1 or base == 0:
        return whole_power(base, exponent.numerator)
    inner, powers, rest = positive_factors(base)
    if rest == -1:
        raise UndefinedError(f"{short_text(base)} is negative, so it has no root")
    if rest != 1:
        powers = _merged(powers, _as_powers(rest))
    raised: dict[Atom, Power] = {}
    wholes = []
    for atom, times in powers.items():
        raised[atom] = times * exponent
        if type(atom) is Base and atom.is_sum and not atom.symbols:
            wholes.append(whole_power(atom.arguments[0], floor(raised[atom])))
            raised[atom] -= floor(raised[atom])
    return product([quotient(single_term(1, 0, raised)), exp(inner * exponent), *wholes])


def square_root(number: Number) -> Number:
    return power(number, Fraction(1, 2))


def rewritten(
    number: Number,
    replace: Callable[[Atom], Number | None],
    change_formula: Callable[[Number], Number] | None = None,
) -> Number:
    """A number with other values for some atoms, and for its formulas, simplified afresh.

    `replace` gives None for an atom that stays, whose arguments are then rewritten in turn.
    """
    if not isinstance(number, ClosedForm):
        return change_formula(number) if change_formula and isinstance(number, Symbolic) else number

    def inner(part: Number) -> Number:
        return rewritten(part, replace, change_formula)

    values: dict[Atom, Number] = {}
    for atom in number.atoms:
        if (value := replace(atom)) is not None:
            values[atom] = value
        elif (arguments := tuple(map(inner, atom.arguments))) != atom.arguments:
            values[atom] = atom.applied(*arguments)
    exponents = {m.exponent: inner(m.exponent) for m in (*number.top, *number.bottom)}
    if not (values or change_formula) and all(map(operator.is_, exponents, exponents.values())):
        return number
    known_powers: dict[tuple[Atom, Power], Number] = {}

    def raised(atom: Atom, times: Power) -> Number:
        if (atom, times) not in known_powers:
            lower = known_powers.get((atom, times - 1)) if times > 1 else None
            value = power(values[atom], times) if lower is None else lower * values[atom]
            known_powers[atom, times] = value
        return known_powers[atom, times]

    # In rising order, each power is one product away from the one before.
    factors = {f for m in (*number.top, *number.bottom) for f in m.powers if f[0] in values}
    for factor in sorted(factors, key=operator.itemgetter(1)):
        raised(*factor)

    def of_terms(terms: Terms) -> Number:
        groups: dict[tuple[Any, ...], dict[Monomial, Number]] = {}
        for (exponent, powers), coefficient in terms.items():
            formula = coefficient if change_formula and isinstance(coefficient, Symbolic) else 1
            group = groups.setdefault((exponent, powers & factors, formula), {})
            add_term(group, Monomial(0, powers - factors), coefficient if formula == 1 else 1)
        return added(
            _times(kept, exp(exponents[exponent]), inner(formula), *(raised(*f) for f in changed))
            for (exponent, changed, formula), kept in groups.items()
        )

    top = of_terms(number.top)
    return top if number.bottom is UNIT else divide(top, of_terms(number.bottom))


def _times(terms: Terms, *factors: Number) -> Number:
    """A sum times some numbers. It is not yet in normal form, which `added` gives it."""
    bottom = UNIT
    for factor in factors:
        if factor != 1:
            above, below = parts_of(factor)
            terms, bottom = multiplied(terms, above), multiplied(bottom, below)
    return ClosedForm(terms) if bottom is UNIT else quotient(terms, bottom)


def substituted(number: Number, values: Mapping[Any, Number]) -> Number:
    """A number with values put in for some `VariableSymbol`s."""
    if symbols_of(number).isdisjoint(values):
        return number
    return rewritten(number, values.get)


def _slope(terms: Terms, variable: Any) -> Number:
    def of_number(number: Number) -> Number:
        is_constant = not isinstance(variable, str) and variable not in symbols_of(number)
        return (
            number.derivative(variable) if isinstance(number, Symbolic) and not is_constant else 0
        )

    def of_atom(atom: Atom) -> Number:
        rises = enumerate(map(of_number, atom.arguments))
        chained = total(atom.slope(place) * rise for place, rise in rises if rise != 0)
        return 1 if atom is variable else chained

    slopes = {atom: of_atom(atom) for atom in atoms_in(terms)}
    parts = []
    for monomial, coefficient in terms.items():
        exponent, powers = monomial
        growth = of_number(coefficient) + coefficient * of_number(exponent)
        parts.append(_times({monomial: 1}, growth))
        for atom, times in powers:
            if slopes[atom] != 0:
                lowered = {**dict(powers), atom: times - 1}
                parts.append(
                    _times(single_term(coefficient * times, exponent, lowered), slopes[atom])
                )
    return added(parts)
