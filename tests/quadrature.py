"""The value in floats of a side of a working as JSON prints it, with integrals by quadrature."""

import ast
import math
import re
from functools import partial

import sympy
from scipy import integrate, special, stats

import exactbayes

QUERY = re.compile(r"(?<![\w])(P|E|Var|Cov|sd|corr|LR|odds|density)\(")
# A formula in a variable or a parameter is tried at this value.
ANYWHERE = 0.375
LAST_TERM = 160
# More integrals than this would take too long.
DEEPEST = 2
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}


def far_out(function, point):
    """A function's value, which is negligible wherever one of its factors overflows."""
    try:
        number = function(float(point))
    except OverflowError:
        return 0.0
    return number if math.isfinite(number) else 0.0


def integral(function, low, high):
    return integrate.quad(partial(far_out, function), low, high, epsabs=1e-10, limit=100)[0]


def series(function, low, high):
    return sum(far_out(function, k) for k in range(int(low), int(min(high, LAST_TERM)) + 1))


FUNCTIONS = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "erf", "erfc", "gamma")},
    "factorial": lambda n: math.gamma(n + 1),
    "choose": special.comb,
    "erfinv": special.erfinv,
    "B": special.beta,
    "Φ": stats.norm.cdf,
    "Integral": integral,
    "Sum": series,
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
            if found.has(sympy.Integral):
                raise NoValueError  # SymPy takes long over it.
            found = found.subs({s: point.get(s.name, ANYWHERE) for s in found.free_symbols})
        return "oo" if found == math.inf else repr(float(found))

    if "…" in side or side.count("Integral(") > DEEPEST:
        return None
    try:
        text = with_queries(side, answer).replace("^", "**").replace("×", "*")
        code = source(ast.parse(text, mode="eval").body)
    except (NoValueError, SyntaxError):
        return None
    names = dict.fromkeys(re.findall(r"v_\w+", code), ANYWHERE)
    names |= {variable(name): number for name, number in point.items()}
    return float(eval(code, {**FUNCTIONS, **names, "oo": math.inf, "pi": math.pi}))


def source(node):
    """Python for a side, in which each integrand is a function of its variable."""
    match node:
        case ast.Constant(number):
            return repr(float(number))
        case ast.Name("oo" | "pi" as name):
            return name
        case ast.Name() | ast.Subscript():
            return variable(ast.unparse(node))
        case ast.UnaryOp(ast.USub(), operand):
            return f"(-{source(operand)})"
        case ast.BinOp(left, sign, right):
            return f"({source(left)} {OPERATORS[type(sign)]} {source(right)})"
        case ast.Call(ast.Name("Integral" | "Sum" as name), [body, ast.Tuple([x, low, high])]):
            return f"{name}(lambda {source(x)}: {source(body)}, {source(low)}, {source(high)})"
        case ast.Call(ast.Name("Limit"), [body, x, end, ast.Constant(side)]):
            near = f"min(max({source(end)}, -1e9), 1e9) {side} 1e-14"
            return f"(lambda {source(x)}: {source(body)})({near})"
        case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
            return f"{name}({', '.join(map(source, arguments))})"
    raise NoValueError


def variable(name):
    return "v_" + re.sub(r"\W", "_", name)
