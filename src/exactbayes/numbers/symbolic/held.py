"""High powers of sums that are left as they are, since (1 - p)^1000 has a thousand terms."""

from functools import lru_cache

from exactbayes.numbers.arithmetic import Number, Symbolic, is_zero, sign, symbols_of
from exactbayes.numbers.symbolic.closed import exp as exp
from exactbayes.numbers.symbolic.closed import number_of, quotient, rewritten, terms_of
from exactbayes.numbers.symbolic.functions import gamma as gamma
from exactbayes.numbers.symbolic.functions import general_power
from exactbayes.numbers.symbolic.monomials import Atom, Base, Monomial, VariableSymbol

MOST_MULTIPLIED_OUT = 8
MOST_RELEASED = 300
# A few terms are not made into a polynomial of a higher degree than this, if that can be avoided.
FEW_TERMS, MOST_WRITTEN_DEGREE = 10, 200


class HeldSum(Base):
    """A sum with variables, under a whole power that is not multiplied out.

    Equal forms may then differ, so it stands only in weights, which are never compared.
    """

    def applied(self, *arguments: Number) -> Number:
        [argument] = arguments
        is_sum = symbols_of(argument) and len(terms_of(argument)) > 1
        return number_of(HeldSum(argument)) if is_sum else argument


def held(number: Number) -> Number:
    """The same number, as one factor if it is a sum with variables."""
    return HeldSum(number).applied(number)


def with_high_powers_held(number: Number, symbol: VariableSymbol) -> Number:
    """The same number, in which a sum that replaces `symbol` is not raised to a high power."""
    terms = terms_of(number)
    powers = {factor for monomial in terms for factor in monomial.powers if factor[0] is symbol}
    high = {(s, n) for s, n in powers if n > MOST_WRITTEN_DEGREE and n.denominator == 1}
    if not high or len(terms) > FEW_TERMS:
        return number
    atom = HeldSum(number_of(symbol))
    return quotient(
        {
            Monomial(exponent, frozenset((atom, f[1]) if f in high else f for f in factors)): c
            for (exponent, factors), c in terms.items()
        }
    )


def multiplied_out(number: Number) -> Number:
    """The same number without its held sums, unless their powers are too high for that."""
    powers = (n for m in terms_of(number) for atom, n in m.powers if isinstance(atom, HeldSum))
    if not 0 < max(powers, default=0) <= MOST_RELEASED:
        return number
    return rewritten(number, lambda atom: atom.arguments[0] if isinstance(atom, HeldSum) else None)


def short_power(base: Number, exponent: Number) -> Number:
    """Like `general_power`, but a sum is held if its power would be too long to write out."""
    is_high = not isinstance(exponent, Symbolic) and exponent > MOST_WRITTEN_DEGREE
    return held_power(base, exponent) if is_high else general_power(base, exponent)


@lru_cache(16)
def _as_atom(base: Number) -> Atom | None:
    """The variable or the held sum that a number is, if any. A binomial asks for each count."""
    match [*terms_of(held(base)).items()] if symbols_of(base) else []:
        case [(Monomial(0, powers), 1)] if len(powers) == 1:
            [(atom, times)] = powers
            return atom if times == 1 and isinstance(atom, HeldSum | VariableSymbol) else None
    return None


def held_power(base: Number, exponent: Number) -> Number:
    """`base`, which is not negative, to any power, as a factor of a density or a mass."""
    if isinstance(exponent, Symbolic):
        if is_zero(base):
            return int(sign(exponent) == 0)
    elif exponent > MOST_MULTIPLIED_OUT and exponent.denominator == 1 and (atom := _as_atom(base)):
        return number_of(atom, int(exponent))
    return general_power(base, exponent)
