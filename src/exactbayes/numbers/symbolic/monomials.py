"""The one polynomial type: sums of monomials, whose factors may be irrational or variable.

A monomial is exp(q) times rational powers of atoms. An atom is what cannot be simplified further:
a prime under a root, π, a logarithm, a normal tail, or the symbol of a variable. A coefficient is
a fraction, or a formula in the parameters.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import count
from math import floor
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.caching import cached_property
from exactbayes.base.errors import QueryError
from exactbayes.numbers.arithmetic import Number, Rank, Symbolic, symbols_of, to_sympy, whole_power

Power: TypeAlias = int | Fraction


class NoClosedFormError(QueryError):
    """The error that no rule gives a limit, an integral, a sum or a root in closed form."""

    def __init__(self, message: str = "this has no closed form", help: str | None = None) -> None:
        super().__init__(message, help=help)


class Atom:
    """A function of some `arguments` that stands as one factor of a monomial.

    Each function is a subclass. Atoms are equal if their classes and their identities are.
    """

    is_positive = False
    # Whether it is an integral, a sum or a root that has no closed form.
    is_known_by_digits = False
    # The x of which it is the natural logarithm, if it is one.
    exponential: Number | None = None
    # The coefficients, from the constant up, of an irreducible polynomial that it is a root of.
    minimal_polynomial: tuple[int, ...] = ()

    def __init__(self, *arguments: Number) -> None:
        self.arguments = arguments

    @cached_property
    def symbols(self) -> "frozenset[VariableSymbol]":
        return frozenset().union(*map(symbols_of, self.arguments))

    def applied(self, *arguments: Number) -> Number:
        """The same function of other arguments, simplified."""
        raise NotImplementedError

    def slope(self, place: int) -> Number:
        """The partial derivative in the argument at `place`."""
        raise QueryError(f"the derivative of {self.to_sympy()} has no closed form")

    def ball(self, *arguments: Any) -> Any:
        """A ball that holds its value, from balls that hold its arguments.

        If they are complex, it is not finite unless the function is analytic all over them.
        """
        raise NotImplementedError

    def to_sympy(self) -> Any:
        raise NotImplementedError

    def at_edge(self, *ends: Number) -> Number:
        """A simpler number whose ratio to this tends to 1, as the arguments tend to `ends`."""
        raise NoClosedFormError

    def spelling(self) -> Number | None:
        """An equal number in the functions that are printed, if this one is not among them."""
        return None

    @property
    def edges(self) -> tuple[Number, ...]:
        """The numbers that are 0 where this function's domain ends."""
        return ()

    @property
    def identity(self) -> tuple[Any, ...]:
        """What tells it from the other atoms of its class."""
        return self.arguments

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Atom) or type(other) is not type(self):
            return False
        return other.identity == self.identity

    @cached_property
    def _hash(self) -> int:
        return hash((type(self).__name__, self.identity))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        """A hash holds only in the process that made it."""
        state = self.__dict__.copy()
        state.pop("_hash", None)
        return state


class VariableSymbol(Atom):
    """A real variable, or if it `is_whole` an integer one. It equals only itself.

    `owner` is the model's variable that it stands for, if any. `serial` orders symbols by age.
    """

    _serials = count()
    __hash__ = object.__hash__

    def __init__(
        self, name: str, is_whole: bool = False, is_positive: bool = False, owner: Any = None
    ) -> None:
        super().__init__()
        self.name = name
        self.is_whole = is_whole
        self.is_positive = is_positive
        self.owner = owner
        self.serial = next(self._serials)

    @cached_property
    def symbols(self) -> "frozenset[VariableSymbol]":
        return frozenset([self])

    def __eq__(self, other: object) -> bool:
        return self is other

    def to_sympy(self) -> Any:
        from sympy import Symbol

        return Symbol(self.name)

    def __repr__(self) -> str:
        return self.name


class Base(Atom):
    """A prime, a formula or a sum, under a power that cannot be multiplied out."""

    @cached_property
    def is_positive(self) -> bool:  # type: ignore[override]
        if not isinstance(self.arguments[0], Symbolic):
            return True
        return self.is_sum and evident_sign(self.terms) > 0

    @cached_property
    def is_sum(self) -> bool:
        """Whether the argument is a closed form, and so cannot join a coefficient."""
        [argument] = self.arguments
        return isinstance(argument, Symbolic) and argument.rank is Rank.CLOSED_FORM

    @property
    def terms(self) -> "Terms":
        """The argument's terms, if it `is_sum`."""
        form: Any = self.arguments[0]
        terms: Terms = form.top
        return terms

    def applied(self, *arguments: Number) -> Number:
        return arguments[0]

    def slope(self, place: int) -> Number:
        return 1

    def ball(self, *arguments: Any) -> Any:
        return arguments[0]

    def to_sympy(self) -> Any:
        return to_sympy(self.arguments[0])

    @property
    def edges(self) -> tuple[Number, ...]:
        return self.arguments


class Monomial(NamedTuple):
    """exp(`exponent`), times each atom to its power, which is not 0."""

    exponent: Number = 0
    powers: frozenset[tuple[Atom, Power]] = frozenset()


# A sum, as the coefficient of each monomial. None is 0.
Terms: TypeAlias = Mapping[Monomial, Number]

CONSTANT = Monomial()
UNIT: Terms = {CONSTANT: 1}


def single_term(coefficient: Number, exponent: Number, powers: Mapping[Atom, Power]) -> Terms:
    """A product as a sum in normal form: whole powers leave their `Base`, where they can."""
    kept = []
    sums: list[Terms] = []
    for atom, power in powers.items():
        if type(atom) is Base:
            if not atom.is_sum:
                coefficient = coefficient * whole_power(atom.arguments[0], floor(power))
                power -= floor(power)
            elif power > 0 and power.denominator == 1:
                sums += [atom.terms] * int(power)
                continue
        if power:
            kept.append((atom, power.numerator if power.denominator == 1 else power))
    terms: Terms = {Monomial(exponent, frozenset(kept)): coefficient}
    for factor in sums:
        terms = multiplied(terms, factor)
    return terms


def multiplied(one: Terms, other: Terms) -> Terms:
    """The product of two sums."""
    if one is UNIT or other is UNIT:
        return other if one is UNIT else one
    hint = "use fewer variables with densities, or smaller counts"
    what = "this closed form would take {} products of terms"
    limits.require(len(one) * len(other), limits.TERM_PRODUCTS, what, None, hint)
    result: dict[Monomial, Number] = {}
    for (q, left), c in one.items():
        for (r, right), d in other.items():
            exponent = q if r == 0 else q + r
            if not (left and right):
                add_term(result, Monomial(exponent, left or right), c * d)
                continue
            powers = dict(left)
            needs_normal_form = False
            for atom, power in right:
                if atom in powers:
                    power += powers[atom]
                    needs_normal_form = needs_normal_form or not power or type(atom) is Base
                powers[atom] = power
            if needs_normal_form:
                add_terms(result, single_term(c * d, exponent, powers))
            else:
                add_term(result, Monomial(exponent, frozenset(powers.items())), c * d)
    return result


def add_term(terms: dict[Monomial, Number], monomial: Monomial, coefficient: Number) -> None:
    """Add one term to a sum, in place."""
    known = terms.get(monomial)
    if known is None:
        terms[monomial] = coefficient
    elif (added := known + coefficient) == 0:
        del terms[monomial]
    else:
        terms[monomial] = added


def add_terms(terms: dict[Monomial, Number], more: Terms) -> None:
    """Add one sum to another, in place."""
    for monomial, coefficient in more.items():
        add_term(terms, monomial, coefficient)


def scaled(terms: Terms, factor: Number) -> Terms:
    """A sum times a fraction or a formula, which is not 0."""
    if type(factor) is Fraction and factor.denominator == 1:
        factor = factor.numerator
    return {monomial: coefficient * factor for monomial, coefficient in terms.items()}


def atoms_in(*sums: Terms) -> set[Atom]:
    return {atom for terms in sums for monomial in terms for atom, _ in monomial.powers}


def is_positive_power(atom: Atom, power: Power) -> bool:
    """Whether a factor is evidently above 0. The root of a variable may be 0."""
    return atom.is_positive or (power.denominator > 1 and not atom.symbols)


def evident_sign(terms: Terms) -> int:
    """The sign that all the terms evidently share, or else 0."""
    signs = set()
    for monomial, coefficient in terms.items():
        if isinstance(coefficient, Symbolic):
            return 0
        if not all(is_positive_power(*factor) for factor in monomial.powers):
            return 0
        signs.add(1 if coefficient > 0 else -1)
    return signs.pop() if len(signs) == 1 else 0


def least_powers(monomials: Iterable[Monomial]) -> dict[Atom, Power]:
    """The least power of each atom among some monomials, where that is not 0."""
    every = [dict(monomial.powers) for monomial in monomials]
    atoms = {atom for powers in every for atom in powers}
    least = {atom: min(powers.get(atom, 0) for powers in every) for atom in atoms}
    return {atom: power for atom, power in least.items() if power}
