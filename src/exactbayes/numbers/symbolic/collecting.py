"""A closed form seen as a function of one of its variables."""

from exactbayes.numbers.arithmetic import Number, symbols_of
from exactbayes.numbers.symbolic.closed import number_of, quotient, terms_of
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    Monomial,
    VariableSymbol,
    add_term,
    add_terms,
    least_powers,
    single_term,
)


def has_symbol(monomial: Monomial, symbol: VariableSymbol) -> bool:
    exponent, powers = monomial
    return symbol in symbols_of(exponent) or any(symbol in atom.symbols for atom, _ in powers)


def split_term(monomial: Monomial, symbol: VariableSymbol) -> tuple[Monomial, Monomial]:
    """A monomial as two factors: all that varies with `symbol`, and the rest."""
    exponent, powers = monomial
    varying = frozenset([factor for factor in powers if symbol in factor[0].symbols])
    if symbol not in symbols_of(exponent):
        return Monomial(0, varying), Monomial(exponent, powers - varying)
    moving = quotient({m: c for m, c in terms_of(exponent).items() if has_symbol(m, symbol)})
    return Monomial(moving, varying), Monomial(exponent - moving, powers - varying)


def collected(number: Number, symbol: VariableSymbol) -> dict[Monomial, Number]:
    """The coefficient of each monomial in `symbol`. No coefficient varies with that symbol."""
    groups: dict[Monomial, dict[Monomial, Number]] = {}
    for monomial, coefficient in terms_of(number).items():
        varying, rest = split_term(monomial, symbol)
        add_term(groups.setdefault(varying, {}), rest, coefficient)
    return {varying: quotient(terms) for varying, terms in groups.items()}


def coefficients_of(number: Number, symbol: VariableSymbol) -> list[Number] | None:
    """The coefficients of a polynomial in `symbol` from the constant up, and else None."""
    by_degree: dict[int, Number] = {0: 0}
    for monomial, coefficient in collected(number, symbol).items():
        match monomial.exponent, *monomial.powers:
            case [0]:
                by_degree[0] = coefficient
            case 0, (atom, degree) if atom is symbol and degree > 0 and degree.denominator == 1:
                by_degree[int(degree)] = coefficient
            case _:
                return None
    return [by_degree.get(degree, 0) for degree in range(max(by_degree) + 1)]


def without_denominators(
    number: Number, symbol: VariableSymbol | None = None
) -> tuple[Number, list[tuple[Number, int]]]:
    """A number times whatever varies and divides it, and the factors that this took.

    Each factor comes with its power. Those that are roots are left out, since they are positive.
    """
    terms = terms_of(number)
    divisors = {
        atom: -times
        for atom, times in least_powers([*terms, CONSTANT]).items()
        if (symbol in atom.symbols if symbol else atom.symbols)
    }
    if not divisors:
        return number, []
    cleared: dict[Monomial, Number] = {}
    for (exponent, powers), coefficient in terms.items():
        raised = dict(powers)
        raised |= {atom: raised.get(atom, 0) + times for atom, times in divisors.items()}
        add_terms(cleared, single_term(coefficient, exponent, raised))
    factors = [
        (number_of(a), int(times)) for a, times in divisors.items() if times.denominator == 1
    ]
    # A sum that was under a root may have denominators inside.
    result, more = without_denominators(quotient(cleared), symbol)
    return result, factors + more
