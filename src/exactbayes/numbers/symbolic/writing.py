"""How a number that is no fraction is shown. SymPy is loaded only for one that needs it."""

from exactbayes.numbers.arithmetic import Symbolic
from exactbayes.numbers.symbolic.closed import ClosedForm
from exactbayes.numbers.symbolic.surds import as_surd
from exactbayes.numbers.terms import Term


def written(number: Symbolic, digits: int) -> Term:
    """A formula or a closed form as people write it.

    A constant in it that has no closed form is rounded to `digits` places.
    """
    if isinstance(number, ClosedForm) and (surd := as_surd(number.top, number.bottom)):
        return surd.term
    from exactbayes.numbers.symbolic.textbook import written_by_sympy

    return written_by_sympy(number, digits)
