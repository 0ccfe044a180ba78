"""The value in floats of a side of a working as JSON prints it, with integrals by quadrature."""

import ast
import math
import operator
import re
from fractions import Fraction

import sympy
from scipy import integrate, special, stats

import exactbayes

QUERY = re.compile(r"(?<![\w])(P|E|Var|Cov|sd|corr|LR|odds|density)\(")
# A formula in a variable or a parameter is tried at this value.
ANYWHERE = 0.375
LAST_TERM = 160
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
FUNCTIONS = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "erf", "erfc", "gamma")},
    "factorial": lambda n: math.gamma(n + 1),
    "choose": special.comb,
    "erfinv": special.erfinv,
    "B": special.beta,
    "Φ": stats.norm.cdf,
    "min": min,
    "max": max,
}


class NoValueError(Exception):
    """A side that names a step of the working, and is no number."""


def with_queries(text, replace):
    """The text with `replace(query)` for each outermost query in it."""
    if not (start := QUERY.search(text)):
        return text
    depth, end = 1, start.end()
    while depth:
        depth += {"(": 1, ")": -1}.get(text[end], 0)
        end += 1
    query = text[start.start() : end]
    return f"{text[: start.start()]}({replace(query)}){with_queries(text[end:], replace)}"


def without_queries(text):
    return with_queries(text, lambda _: "1")


def number_of(side, judge, point):
    """A side's value, with the `judge`'s answer for each query. It is None if it has none."""

    def answer(query):
        if query.startswith("density("):
            if not re.fullmatch(r"density\([^,|]*=[^,|]*(\|.*)?\)", query):
                raise NoValueError
            query = query.replace("density", "pdf", 1)
        try:
            found = judge.query(query)
        except exactbayes.QueryError as error:
            if "probability 0" in error.message or "jump" in error.message:
                raise NoValueError from None
            raise
        if isinstance(found, exactbayes.Table):
            raise NoValueError
        if isinstance(found, sympy.Basic):
            found = found.subs({s: point.get(s.name, ANYWHERE) for s in found.free_symbols})
        return "oo" if found == math.inf else repr(float(found))

    if "…" in side:
        return None
    try:
        text = with_queries(side, answer).replace("^", "**").replace("×", "*")
        return value(ast.parse(text, mode="eval").body, point)
    except (NoValueError, SyntaxError):
        return None


def value(node, point):
    match node:
        case ast.Constant(number):
            return float(Fraction(str(number)))
        case ast.Name("oo" | "pi" as name):
            return math.inf if name == "oo" else math.pi
        case ast.Name() | ast.Subscript():
            return point.get(ast.unparse(node), ANYWHERE)
        case ast.UnaryOp(ast.USub(), operand):
            return -value(operand, point)
        case ast.BinOp(left, sign, right):
            return OPERATORS[type(sign)](value(left, point), value(right, point))
        case ast.Call(ast.Name("Integral" | "Sum" as name), [body, ast.Tuple([x, *ends])]):
            low, high = (value(end, point) for end in ends)

            def function(at):
                return value(body, {**point, ast.unparse(x): at})

            if name == "Sum":
                return sum(
                    map(function, map(float, range(int(low), int(min(high, LAST_TERM)) + 1)))
                )
            return integrate.quad(function, low, high, epsabs=1e-10, limit=100)[0]
        case ast.Call(ast.Name("Limit"), [body, x, end, ast.Constant(side)]):
            near = min(max(value(end, point), -1e9), 1e9) + (1e-14 if side == "+" else -1e-14)
            return value(body, {**point, ast.unparse(x): near})
        case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
            return float(FUNCTIONS[name](*(value(argument, point) for argument in arguments)))
    raise NoValueError
