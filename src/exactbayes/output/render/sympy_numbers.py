"""Numbers as SymPy's objects, whose digits can be trusted.

SymPy's own evaluation integrates again, fails under large shapes, and loses the digits that cancel.
"""

from contextlib import suppress
from typing import Any

import sympy
from sympy.printing.precedence import precedence

from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import Number, to_sympy
from exactbayes.numbers.symbolic.closed import ClosedForm, number_of, rewritten
from exactbayes.numbers.symbolic.monomials import Atom
from exactbayes.numbers.symbolic.printing import proved_float, sympy_text

# SymPy's digits are trusted if its `float` has this many bits right, of 53.
_AGREED_BITS = 48


class ProvedNumber(sympy.AtomicExpr):  # type: ignore[misc]
    """A constant that prints as its `expression`, and whose `evalf` gives proved digits."""

    is_number = is_real = is_commutative = True
    number: Number
    expression: Any

    def __new__(cls, number: Number) -> Any:
        self = super().__new__(cls)
        self.number, self.expression = number, to_sympy(number)
        return self

    def __getnewargs__(self) -> tuple[Number]:
        return (self.number,)

    def _hashable_content(self) -> tuple[Any]:
        return (self.expression,)

    def _eval_evalf(self, bits: int) -> Any:
        return proved_float(self.number, bits)

    def __format__(self, style: str) -> str:
        """SymPy has only the style `.6f`, so the others are those of a float."""
        with suppress(TypeError):
            return str(super().__format__(style))
        return format(float(self), style)

    @property
    def precedence(self) -> int:
        return int(precedence(self.expression))

    def _sympystr(self, _: Any) -> str:
        return sympy_text(self.expression)

    # To sort the terms of a sum, these printers would evaluate them.

    def _latex(self, _: Any) -> str:
        text = str(sympy.latex(self.expression, order="none"))
        return rf"\left({text}\right)" if self.expression.args else text

    def _pretty(self, printer: Any) -> Any:
        return printer._print(sympy.Symbol(f"({self})"))


class _ProvedConstant(Atom):
    """A constant in a formula, which becomes a `ProvedNumber`."""

    def __init__(self, atom: Atom) -> None:
        super().__init__(number_of(atom))
        self.is_positive = atom.is_positive

    def ball(self, *arguments: Any) -> Any:
        return arguments[0]

    def to_sympy(self) -> Any:
        return ProvedNumber(self.arguments[0])


def sympy_number(number: Number) -> Any:
    """A plain SymPy expression if SymPy can evaluate it, and else one with `ProvedNumber`s."""
    if not isinstance(number, ClosedForm):
        return to_sympy(number)
    if number.algebra or number.symbols:
        return to_sympy(rewritten(number, _as_proved_constant))
    proved = ProvedNumber(number)
    return proved if number.is_known_by_digits or _misleads(proved) else proved.expression


def _as_proved_constant(atom: Atom) -> Number | None:
    form: Any = number_of(atom)
    is_constant = atom.is_known_by_digits and not (form.algebra or form.symbols)
    return number_of(_ProvedConstant(atom)) if is_constant else None


def _misleads(proved: ProvedNumber) -> bool:
    """Whether SymPy's own digits for a closed form differ from the proved ones."""
    try:
        right = proved.evalf()
    except LimitError:
        return False
    plain = proved.expression.evalf()
    return not (plain.is_Float and abs(plain - right) * 2**_AGREED_BITS <= abs(right))
