"""Plainer forms of a function of variables, for comparing it and for showing it."""

from typing import Any

from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    is_formula,
    product,
    symbols_of,
    value_at,
)
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    number_of,
    rewritten,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.functions import GammaFunction
from exactbayes.numbers.symbolic.held import HeldSum
from exactbayes.numbers.symbolic.monomials import Atom

# A higher power of a sum reads better as it is, and is not multiplied out to be factored again.
_MOST_DEGREE = 40


def multiplied_out(number: Number) -> Number:
    """A number in which no power of a sum is held."""
    return rewritten(number, lambda atom: atom.arguments[0] if type(atom) is HeldSum else None)


def with_factorials_cancelled(number: Number) -> Number:
    """A number with each Γ(x + n) written as Γ(x) times factors, if it has Γ(x) too."""
    atoms = number.atoms if isinstance(number, ClosedForm) else ()
    arguments = [atom.arguments[0] for atom in atoms if type(atom) is GammaFunction]

    def lowered(atom: Atom) -> Number | None:
        if type(atom) is not GammaFunction:
            return None
        gaps = (atom.arguments[0] - other for other in arguments)
        steps = int(max(g for g in gaps if not isinstance(g, Symbolic) and g.denominator == 1))
        if not 0 < steps <= _MOST_DEGREE:
            return None
        start = atom.arguments[0] - steps
        return product([number_of(GammaFunction(start)), *(start + n for n in range(steps))])

    return rewritten(number, lowered) if len(arguments) > 1 else number


def in_lowest_terms(number: Number) -> Number:
    """A function of variables as a formula in their names, in which common factors cancel."""
    if not (symbols := symbols_of(number)) or _degree(number) > _MOST_DEGREE:
        return number
    from exactbayes.numbers.symbolic.formula import Algebra

    formula: Any = number
    parameters = formula.algebra.names if is_formula(number) else ()
    algebra = Algebra(list(dict.fromkeys([*sorted(s.name for s in symbols), *parameters])))
    moved = value_at(number, algebra.symbols)
    return substituted(moved, {symbol: algebra.symbols[symbol.name] for symbol in symbols})


def _degree(number: Number) -> int:
    """The highest power of any factor."""
    powers = (times for monomial in terms_of(number) for _, times in monomial.powers)
    return max((abs(int(times)) for times in powers), default=0)
