"""Whether a mean converges absolutely.

Where it does not, one order of integration may still give a number: a ratio of two normals would
have the mean 0. So unless the model evidently has every moment, the function's size is integrated.
"""

from collections.abc import Iterable
from functools import partial

from exactbayes.base.errors import Error
from exactbayes.model.densities.laws import WRITTEN, Law
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import keys
from exactbayes.numbers.arithmetic import Number, Values, product, sign, symbols_of, total
from exactbayes.numbers.piecewise.branching import VALUE_ERRORS, as_piecewise, outcomes
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.symbolic.closed import number_of, quotient, terms_of
from exactbayes.numbers.symbolic.monomials import Atom, Monomial, VariableSymbol

# A small value of these arguments makes a variable large.
_RECIPROCAL_ARGUMENTS = {
    ("exponential", "rate"),
    ("gamma", "rate"),
    ("geometric", "p"),
    ("negative_binomial", "p"),
}


def has_every_moment(tables: Iterable[Conditional], factors: Iterable[Factor]) -> bool:
    """Whether all that these tables and factors define evidently has finite moments.

    That is so if every law is a named one, and all the arithmetic is polynomial.
    """
    for table in tables:
        if isinstance(table, DensityTable):
            laws = map(table.law, keys(table.parents))
            if not all(_has_light_tails(law, table.values) for law in laws):
                return False
    regions = (r for f in factors for weight in f.weights.values() for r, _ in parts_in(weight))
    return all(is_polynomial(tie.function) for region in regions for tie in region.ties)


def _has_light_tails(law: Law, values: Values) -> bool:
    if law.name == WRITTEN:
        return False
    for name, argument in law.arguments.items():
        is_reciprocal = (law.name, name) in _RECIPROCAL_ARGUMENTS
        for _, value in outcomes(partial(resolve, argument, values), caught=VALUE_ERRORS):
            if isinstance(value, Error) or not symbols_of(value):
                continue
            if is_reciprocal or not is_polynomial(value):
                return False
    return True


def is_polynomial(number: Number) -> bool:
    """Whether a number is a sum of products of variables, or of their positive powers."""
    return all(
        not symbols_of(exponent)
        and all(isinstance(atom, VariableSymbol) and n > 0 for atom, n in powers if atom.symbols)
        for exponent, powers in terms_of(number)
    )


def size_bound(function: Number) -> Number:
    """A function whose integral is finite only if that of this one's size is.

    It is the sum of the sizes of the terms, less their constant factors.
    """

    def size(atom: Atom, times: Number) -> Number:
        factor = number_of(atom, times)  # type: ignore[arg-type]
        if type(times) is not int or times % 2 == 0:
            return factor
        return as_piecewise(lambda: sign(number_of(atom)) * factor, is_soft=True)

    def term(monomial: Monomial) -> Number:
        factors = (size(atom, times) for atom, times in monomial.powers if atom.symbols)
        return product([quotient({Monomial(monomial.exponent): 1}), *factors])

    return total(map(term, terms_of(function)))
