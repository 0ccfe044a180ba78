"""Sets and piecewise formulas as SymPy's objects, for JSON and for Python."""

from collections.abc import Callable
from typing import Any

import sympy

from exactbayes.numbers.arithmetic import Infinity, Number, to_sympy
from exactbayes.numbers.symbolic.printing import with_distinct_bound_symbols
from exactbayes.numbers.terms import Actions, Interval, PiecewiseFormula, Solution
from exactbayes.output.render.sympy_numbers import sympy_number

_Converter = Callable[[Number], Any]


def sympy_set(solution: Solution) -> Any:
    def end(number: Number | None, infinite: Any) -> Any:
        return infinite if number is None else sympy_number(number)

    points = [end(interval.low, None) for interval in solution.intervals if interval.is_point]
    parts = [sympy.FiniteSet(*points)] if points else []
    for interval in solution.intervals:
        if not interval.is_point:
            low, high = end(interval.low, -sympy.oo), end(interval.high, sympy.oo)
            parts.append(sympy.Interval(low, high, not interval.has_low, not interval.has_high))
    # They are disjoint already, and SymPy would compare their ends in floating point.
    if len(parts) > 1:
        return sympy.Union(*parts, evaluate=False)
    return parts[0] if parts else sympy.S.EmptySet


def sympy_piecewise(formula: PiecewiseFormula, convert: _Converter = to_sympy) -> Any:
    """A `Piecewise`, in which an action is a symbol, and tied actions are a set of them."""
    pairs = [(_value(p.value, convert), _condition(p.where, convert)) for p in formula.pieces]
    if formula.elsewhere is not None:
        pairs.append((_value(formula.elsewhere, convert), sympy.true))
    return with_distinct_bound_symbols(sympy.Piecewise(*pairs, evaluate=False))


def _value(value: Number | Actions | bool, convert: _Converter) -> Any:
    if isinstance(value, bool):
        return sympy.S(value)
    if isinstance(value, Actions):
        symbols = list(map(sympy.Symbol, value.names))
        return symbols[0] if len(symbols) == 1 else sympy.FiniteSet(*symbols)
    return value.direction * sympy.oo if isinstance(value, Infinity) else convert(value)


def _condition(where: Solution, convert: _Converter) -> Any:
    symbol = sympy.Symbol(where.parameter)
    return sympy.Or(*(_is_within(symbol, interval, convert) for interval in where.intervals))


def _is_within(symbol: Any, interval: Interval, convert: _Converter) -> Any:
    low, high, has_low, has_high = interval
    relations = []
    if low is not None:
        relations.append(("==" if interval.is_point else ">=" if has_low else ">", low))
    if high is not None and not interval.is_point:
        relations.append(("<=" if has_high else "<", high))
    return sympy.And(
        *(sympy.Rel(symbol, convert(end), sign, evaluate=False) for sign, end in relations)
    )
