"""SymPy's expressions as its own text, made safe for long integers, and as terms."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from sympy import E
from sympy.printing.str import StrPrinter

from exactbayes.numbers.long_numbers import whole_text
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term, raised

_MOST_FACTORED = 40


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, number: Any) -> str:
        top = whole_text(number.p)
        return top if number.q == 1 else f"{top}/{whole_text(number.q)}"

    _print_Integer = _print_Rational

    def _print_Exp1(self, _: Any) -> str:
        """SymPy's `E` would read as a mean."""
        return "exp(1)"


def sympy_text(expression: Any) -> str:
    return str(_Text().doprint(expression))


def quotient_term(top: Any, bottom: Any) -> Term:
    """A quotient of polynomials as people write it: p/(2 - p), and not -p/(p - 2)."""
    if _oddness(-top, -bottom) < _oddness(top, bottom):
        top, bottom = -top, -bottom
    if len(top) == 1 and top.LC < 0:
        return CompoundTerm("minus", (quotient_term(-top, bottom),))
    return (
        _polynomial(top)
        if bottom == 1
        else CompoundTerm("over", (_polynomial(top), _polynomial(bottom)))
    )


def _oddness(top: Any, bottom: Any) -> tuple[int, bool]:
    """How many sides have only minus signs, and whether the lower one starts out below 0."""
    return sum(max(own.coeffs()) < 0 for own in (top, bottom)), bottom.coeffs()[-1] < 0


def _polynomial(polynomial: Any) -> Term:
    """In factors, if that takes fewer symbols."""
    whole = term_of(polynomial.as_expr())
    if not 1 < len(polynomial) <= _MOST_FACTORED or max(polynomial.degrees()) > _MOST_FACTORED:
        return whole
    constant, factors = polynomial.factor_list()
    terms: list[Term] = []
    for factor, times in sorted(factors, key=lambda own: len(own[0])):
        if factor.coeffs()[-1] < 0 and (factor.const() or constant * (-1) ** times > 0):
            factor, constant = -factor, constant * (-1) ** times
        terms += raised(term_of(factor.as_expr()), times)
    factored = _product([int(constant)] * (constant != 1) + terms)
    return factored if constant > 0 and _size(factored) < _size(whole) else whole


def _size(term: Term) -> int:
    return sum(map(_size, term.terms)) if isinstance(term, CompoundTerm) else 1


def _product(terms: Sequence[Term]) -> Term:
    return CompoundTerm("times", tuple(terms)) if terms[1:] else terms[0] if terms else 1


def term_of(expression: Any) -> Term:
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression.is_Symbol:
        return Identifier(expression.name)
    if expression.is_Add:
        return _sum(expression.as_ordered_terms())
    if expression.is_Mul or (expression.is_Pow and expression.exp.is_negative):
        if expression.could_extract_minus_sign():
            return CompoundTerm("minus", (term_of(-expression),))
        constant, rest = expression.as_coeff_Mul()
        top, bottom = ([int(n)] * (n != 1) for n in (constant.p, constant.q))
        sides: tuple[list[Any], list[Any]] = top, bottom
        for factor in rest.as_ordered_factors():
            is_below = bool(factor.is_Pow and factor.exp.is_negative)
            sides[is_below].append(term_of(1 / factor if is_below else factor))
        return CompoundTerm("over", (_product(top), _product(bottom))) if bottom else _product(top)
    if expression.is_Pow:
        base, exponent = map(term_of, expression.args)
        return (
            CompoundTerm("sqrt", (base,))
            if exponent == Fraction(1, 2)
            else CompoundTerm("^", (base, exponent))
        )
    if expression is E:
        return CompoundTerm("exp", (1,))
    if not expression.args:
        return sympy_text(expression)
    return CompoundTerm(type(expression).__name__, tuple(map(term_of, expression.args)))


def _sum(terms: list[Any]) -> Term:
    """It starts with a term that has no minus sign, if there is one."""
    if terms[0].could_extract_minus_sign():
        terms.reverse()
    first = next((own for own in terms if not own.could_extract_minus_sign()), terms[0])
    rest = (own for own in terms if own is not first)
    signed = (
        CompoundTerm("minus", (term_of(-own),)) if own.could_extract_minus_sign() else term_of(own)
        for own in rest
    )
    return CompoundTerm("+", (term_of(first), *signed))
