"""SymPy's expressions as its own text, made safe for long integers, and as terms."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm, prod
from typing import Any

import sympy
from mpmath.libmp import from_man_exp
from sympy import Add, E, Expr, Mul, Tuple, exp, log
from sympy.printing.str import StrPrinter

from exactbayes.numbers.arithmetic import Number, Rank, Symbolic, to_sympy
from exactbayes.numbers.long_numbers import whole_text
from exactbayes.numbers.symbolic.balls import narrowing
from exactbayes.numbers.symbolic.monomials import (
    UNIT,
    Atom,
    Base,
    Monomial,
    Power,
    Terms,
    multiplied,
    single_term,
)
from exactbayes.numbers.terms import CompoundTerm, DecimalTerm, Identifier, Term, raised

_MOST_FACTORED = 40
_MOST_SQUARE_FREE = 1_000
_JOINED_BITS = 16
_DECIMAL_PLACES = 8
_GUARD_BITS = 16
_LEAST_BITS = 64

# The standard normal distribution function, and its inverse.
PHI, PHI_INVERSE = sympy.Function("Φ"), sympy.Function("Φ⁻¹")


class Numeral(sympy.Symbol):  # type: ignore[misc]
    """A rounded decimal, which SymPy must not work into the numbers beside it."""


class _Text(StrPrinter):  # type: ignore[misc]
    """SymPy's printer, for integers of any length."""

    def _print_Rational(self, number: Any) -> str:
        top = whole_text(number.p)
        return top if number.q == 1 else f"{top}/{whole_text(number.q)}"

    _print_Integer = _print_Rational

    def _print_Exp1(self, _: Any) -> str:
        """SymPy's `E` would read as a mean."""
        return "exp(1)"

    def _print_Integral(self, total: Any) -> str:
        """What is added up is sorted, even where the terms around it are not."""
        limits = self.stringify(total.limits, ", ")
        return f"{type(total).__name__}({sympy_text(total.function)}, {limits})"

    _print_Sum = _print_Integral

    def _print_nsolve(self, root: Any) -> str:
        """SymPy's own solver may leave the bracket, and find another root or none."""
        return f"nsolve({self.stringify(root.args, ', ')}, solver='bisect', verify=False)"


class nsolve(Expr):  # type: ignore[misc]
    """The root of a function in a bracket, kept unevaluated. It prints as SymPy's call for it."""

    is_number = is_real = is_commutative = True
    free_symbols: frozenset[Any] = frozenset()
    # What it was made from. mpmath's functions fail under large shapes, and Arb's do not.
    number: Number | None = None

    def __new__(cls, function: Any, symbol: Any, bracket: Any) -> Any:
        return Expr.__new__(cls, function, symbol, Tuple(*bracket))

    def __getstate__(self) -> dict[str, Any]:
        return {"number": self.number}

    def _eval_evalf(self, bits: int) -> Any:
        if self.number is not None:
            return proved_float(self.number, bits)
        digits, steps = bits // 3 + 5, 2 * bits + 200
        return sympy.nsolve(*self.args, solver="bisect", verify=False, prec=digits, maxsteps=steps)


def proved_float(number: Number, bits: int) -> Any:
    """SymPy's float for a constant that is not 0, with so many bits, all of which are proved."""
    balls = narrowing(number, max(bits + _GUARD_BITS, _LEAST_BITS))
    middle = next(near for near in balls if near.rel_accuracy_bits() > bits).mid()
    return sympy.Float(from_man_exp(*map(int, middle.man_exp()), bits, "n"), precision=bits)


def sympy_text(expression: Any) -> str:
    """A SymPy expression as text."""
    # To sort the terms of a sum, SymPy would evaluate each of these among them.
    slow = sympy.Integral, sympy.Sum, sympy.betainc_regularized, sympy.uppergamma
    order = "none" if sympy.Tuple(expression).has(*slow) else None
    return str(_Text({"order": order}).doprint(expression))


def message_text(expression: Any) -> str:
    """A SymPy expression as text for a message, with normal areas and quantiles in Φ."""
    root = sympy.sqrt(2)
    in_phi = (
        expression.replace(sympy.erf, lambda z: 2 * PHI(root * z) - 1)
        .replace(sympy.erfc, lambda z: 2 - 2 * PHI(root * z))
        .replace(sympy.erfinv, lambda y: PHI_INVERSE((1 + y) / 2) / root)
    )
    return sympy_text(in_phi)


def with_distinct_bound_symbols(expression: Any) -> Any:
    """An expression in whose integrals, sums and roots no variable has a free one's name."""
    totals = expression.atoms(sympy.Integral, sympy.Sum, nsolve)
    if not totals:
        return expression
    taken = {symbol.name for symbol in expression.free_symbols}
    unused = sympy.numbered_symbols("u", exclude=expression.atoms(sympy.Symbol))
    renamed = {sympy.Symbol(name): next(unused) for name in sorted(taken)}
    changed = {}
    for total in totals:
        ends = (end for limits in getattr(total, "limits", ()) for end in limits[1:])
        free = set().union(*(end.free_symbols for end in ends))
        changed[total] = total.xreplace(
            {old: new for old, new in renamed.items() if old not in free}
        )
    return expression.xreplace({total: new for total, new in changed.items() if new != total})


def quotient_term(top: Any, bottom: Any) -> Term:
    """A quotient of polynomials as people write it: p/(2 - p), and not -p/(p - 2)."""
    if _oddness(-top, -bottom) < _oddness(top, bottom):
        top, bottom = -top, -bottom
    if len(top) == 1 and top.LC < 0:
        return CompoundTerm("minus", (quotient_term(-top, bottom),))
    if bottom == 1:
        return _polynomial(top)
    return CompoundTerm("over", (_polynomial(top), _polynomial(bottom)))


def _oddness(top: Any, bottom: Any) -> tuple[int, bool]:
    """How many sides have only minus signs, and whether the lower one starts out below 0."""
    return sum(max(side.coeffs()) < 0 for side in (top, bottom)), bottom.coeffs()[-1] < 0


def _polynomial(polynomial: Any, seeks_powers: bool = False) -> Term:
    """A polynomial as a term: factored if that takes fewer symbols, else expanded.

    One that is too long to factor is still searched for repeated factors, if it `seeks_powers`.
    """
    expanded = _expanded(polynomial)
    degree = max(polynomial.degrees())
    if 1 < len(polynomial) <= _MOST_FACTORED and degree <= _MOST_FACTORED:
        constant, factors = polynomial.factor_list()
    elif seeks_powers and len(polynomial) > 1 and degree <= _MOST_SQUARE_FREE:
        constant, factors = polynomial.sqf_list()
    else:
        return expanded
    terms: list[Term] = []
    for factor, times in sorted(factors, key=lambda power: len(power[0])):
        # A squared distance is (x - 100)^2, but a complement is (1 - x)^2.
        is_distance = seeks_powers and times == 2 and factor.const() != -factor.LC
        is_negative = factor.coeffs()[-1] < 0 and not is_distance
        if is_negative and (factor.const() or constant * (-1) ** times > 0):
            factor, constant = -factor, constant * (-1) ** times
        terms += raised(_expanded(factor), times)
    if constant != 1:
        terms.insert(0, int(constant))
    factored = _product(terms)
    return factored if constant > 0 and size_of(factored) < size_of(expanded) else expanded


def _expanded(polynomial: Any) -> Term:
    expression = polynomial.as_expr()
    return _sum(expression.as_ordered_terms()) if expression.is_Add else term_of(expression)


def size_of(term: Term) -> int:
    """How many numbers and names a term holds. A fraction is two numbers."""
    if isinstance(term, Fraction) and term.denominator > 1:
        return 2
    return sum(map(size_of, term.terms)) if isinstance(term, CompoundTerm) else 1


def _product(terms: Sequence[Term]) -> Term:
    if len(terms) > 1:
        return CompoundTerm("times", tuple(terms))
    return terms[0] if terms else 1


def term_of(expression: Any) -> Term:
    """A SymPy expression as a term."""
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if isinstance(expression, Numeral):
        digits = expression.name.partition("e")[0].lstrip("-0.").replace(".", "")
        return DecimalTerm(Fraction(expression.name), digits=len(digits))
    if expression.is_Symbol:
        return Identifier(expression.name)
    if expression.is_Add:
        return _shortest_sum(expression)
    if expression.is_Mul or (expression.is_Pow and expression.exp.is_negative):
        expression = _with_sign_outside(expression)
        if expression.could_extract_minus_sign():
            return _negative_product(expression)
        return _product_or_quotient(expression)
    if expression.is_Pow:
        base, exponent = map(term_of, expression.args)
        if exponent == Fraction(1, 2):
            return CompoundTerm("sqrt", (base,))
        return CompoundTerm("^", (base, exponent))
    if expression.func == exp and (power := _power_of_fraction(expression.args[0])):
        return power
    if expression is E:
        return CompoundTerm("exp", (1,))
    if expression is sympy.pi:
        return Identifier("pi")
    if expression.func == PHI_INVERSE and expression.args[0].is_Rational:
        level = Fraction(int(expression.args[0].p), int(expression.args[0].q))
        is_short = not pow(10, _DECIMAL_PLACES, level.denominator)
        return CompoundTerm("Φ⁻¹", (DecimalTerm(level) if is_short else level,))
    if expression.func == PHI:
        return CompoundTerm("Φ", (_over_one_denominator(expression.args[0]),))
    if isinstance(expression, sympy.CRootOf):
        return CompoundTerm("CRootOf", (_sum(expression.expr.as_ordered_terms()), expression.index))
    if not expression.args:
        return sympy_text(expression)
    return CompoundTerm(type(expression).__name__, tuple(map(term_of, expression.args)))


def _power_of_fraction(exponent: Any) -> Term | None:
    """exp(x*log(r)) as r^x, if r is a fraction and x varies."""
    logarithms = [f for f in Mul.make_args(exponent) if f.func == log and f.args[0].is_Rational]
    if len(logarithms) != 1 or not exponent.free_symbols:
        return None
    base, times = logarithms[0].args[0], exponent / logarithms[0]
    if times.could_extract_minus_sign():
        base, times = 1 / base, -times
    return CompoundTerm("^", (term_of(base), term_of(times)))


def _negative_product(expression: Any) -> Term:
    """A product with a minus sign, which a normal quantile takes in: -Φ⁻¹(p) is Φ⁻¹(1 - p)."""
    for factor in expression.args:
        if factor.func == PHI_INVERSE:
            return term_of(-expression / factor * PHI_INVERSE(1 - factor.args[0]))
    return CompoundTerm("minus", (term_of(-expression),))


def _over_one_denominator(expression: Any) -> Term:
    """A standard score as it is worked out: (x - 100)/15, and not x/15 - 20/3; 2/sqrt(13)."""
    constant, root = expression.as_coeff_Mul()
    if _is_whole_root(root) and constant.q % root.base == 0 and constant > 0:
        constant *= root.base
        return CompoundTerm("over", (int(constant.p), term_of(constant.q * root)))
    top, bottom = expression.as_numer_denom()
    if not (expression.is_Add and expression.free_symbols and top.is_Add) or bottom == 1:
        return term_of(expression)
    return CompoundTerm("over", (term_of(top), term_of(bottom)))


def _shortest_sum(expression: Any) -> Term:
    """A sum as it stands, or as a product or a quotient if that takes fewer symbols."""
    terms = _with_areas_between(expression).as_ordered_terms()
    spellings = [_sum(list(map(_with_sign_outside, terms)))]
    symbols = sorted(expression.free_symbols, key=str)
    if not symbols or len(expression.args) > _MOST_SQUARE_FREE:
        return spellings[0]
    if all(_is_rational_monomial(term) for term in expression.args):
        content, rest = expression.primitive()
        polynomial = sympy.ring(symbols, sympy.ZZ)[0](rest)
        for sign in (1, -1):
            term = _times(content, _polynomial(sign * polynomial, seeks_powers=len(symbols) == 1))
            spellings.append(term if sign > 0 else CompoundTerm("minus", (term,)))
    elif len(expression.args) <= _MOST_FACTORED:
        factors = [set(Mul.make_args(term.as_coeff_Mul()[1])) for term in expression.args]
        if (common := Mul(*(shared := set.intersection(*factors)))) != 1:
            # SymPy's division would leave exp(x + y) * exp(-x - y) standing.
            rests = (
                [f for f in Mul.make_args(term) if f not in shared] for term in expression.args
            )
            rest = Add(*(Mul(*each) for each in rests))
            content, rest = rest.primitive()
            spellings.append(_product_or_quotient(Mul(content, common, rest)))
    return min(spellings, key=size_of)


def _with_sign_outside(product: Any) -> Any:
    """A product in which no factor is a sum of only negative terms: -(1 + x)*y, not (-1 - x)*y."""
    for factor in product.args if product.is_Mul else ():
        if factor.is_Add and all(term.could_extract_minus_sign() for term in factor.args):
            others = [other for other in product.args if other is not factor]
            return Mul(-1, -factor, *others) if any(not f.is_Number for f in others) else product
    return product


def _times(fraction: Any, term: Term) -> Term:
    """A term times a positive fraction, whose denominator goes under the whole."""
    factors = term.terms if isinstance(term, CompoundTerm) and term.operator == "times" else [term]
    top = _product(factors if fraction.p == 1 else [int(fraction.p), *factors])
    return top if fraction.q == 1 else CompoundTerm("over", (top, int(fraction.q)))


def _is_rational_monomial(term: Any) -> bool:
    powers = (factor.as_base_exp() for factor in Mul.make_args(term) if not factor.is_Rational)
    return all(base.is_Symbol and times.is_Integer and times > 0 for base, times in powers)


def _with_areas_between(expression: Any) -> Any:
    """A sum in which Φ(b) + Φ(a) - 1 has become Φ(b) - Φ(-a), the area between two scores."""
    constant, terms = expression.as_coeff_add()
    multiples = (term.as_coeff_Mul() for term in terms)
    scores = [area.args[0] for times, area in multiples if area.func == PHI and times == -constant]
    if len(scores) < 2 or constant > 0:
        return expression
    score = min(scores, key=lambda z: (not z.is_Rational, z if z.is_Rational else str(z)))
    return expression - constant + constant * PHI(score) + constant * PHI(-score)


def _product_or_quotient(expression: Any) -> Term:
    """A product as a term, with the factors that have negative exponents as its denominator."""
    constant, rest = expression.as_coeff_Mul()
    factors = rest.as_ordered_factors()
    # A normal density has sqrt(2*pi) below, where SymPy has sqrt(2) above and 2*sqrt(pi) below.
    radicand = next((f.base for f in factors if _is_whole_root(f)), None)
    root_of_pi = sympy.sqrt(sympy.pi)
    if radicand and 1 / root_of_pi in factors and constant.q % radicand == 0:
        constant *= radicand
        factors.remove(sympy.sqrt(radicand))
        joined = sympy.Pow(radicand * sympy.pi, -sympy.S.Half, evaluate=False)
        factors[factors.index(1 / root_of_pi)] = joined
    top: list[Term] = [] if constant.p == 1 else [int(constant.p)]
    bottom: list[Term] = [] if constant.q == 1 else [int(constant.q)]
    for factor in factors:
        if factor.is_Pow and factor.exp.is_negative:
            base, times = factor.base, -factor.exp
            bottom.append(term_of(base if times == 1 else sympy.Pow(base, times, evaluate=False)))
        else:
            top.append(term_of(factor))
    return CompoundTerm("over", (_product(top), _product(bottom))) if bottom else _product(top)


def _is_whole_root(factor: Any) -> bool:
    return bool(factor.is_Pow and factor.base.is_Integer and factor.exp == sympy.S.Half)


def _signed(expression: Any) -> Term:
    if expression.could_extract_minus_sign():
        return CompoundTerm("minus", (term_of(-expression),))
    return term_of(expression)


def _sum(terms: list[Any]) -> Term:
    """A sum that starts with a term that has no minus sign, if there is one.

    In a sum of constants, a fraction comes before the rest: 120 + log(9), but log(9) - 2.
    """
    if terms[-1].is_Rational and terms[-1] > 0 and not any(term.free_symbols for term in terms):
        terms.insert(0, terms.pop())
    elif terms[0].could_extract_minus_sign():
        terms.reverse()
    first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
    rest = [_signed(term) for term in terms if term is not first]
    return CompoundTerm("+", (term_of(first), *rest))


def sympy_quotient(top: Terms, bottom: Terms) -> Any:
    """A closed form as a SymPy expression, with the greatest term of its bottom made 1."""
    if bottom is not UNIT:
        # A posterior reads best as 1/(1 + ...).
        terms = top if len(top) == 1 else bottom
        greatest = max(terms, key=_size_of_monomial)
        common: dict[Atom, Power] = {
            atom: -times for atom, times in greatest.powers if type(atom) is Base or times < 0
        }
        _, coefficient, _ = _rank(terms[greatest])
        inverse = single_term(1 / coefficient, 0 - greatest.exponent, common)
        top, bottom = multiplied(top, inverse), multiplied(bottom, inverse)
    return with_distinct_bound_symbols(_sympy_sum(top) / _sympy_sum(bottom))


def _size_of_monomial(monomial: Monomial) -> tuple[Any, ...]:
    radicands = [atom.arguments[0] for atom, _ in monomial.powers if type(atom) is Base]
    return _rank(monomial.exponent), prod(n for n in radicands if type(n) is int)


def _rank(number: Any) -> tuple[Fraction, Fraction, str]:
    """A sort key: a number's constant term, its first coefficient that is not 0, and its text."""
    if not isinstance(number, Symbolic):
        return Fraction(number), Fraction(number), ""
    if number.rank is not Rank.FORMULA:
        return Fraction(0), Fraction(1), str(number)
    formula: Any = number
    (powers, top), (_, bottom) = formula.top.terms()[-1], formula.bottom.terms()[-1]
    first = Fraction(int(top), int(bottom))
    return Fraction(0) if any(powers) else first, first, str(formula.top)


def _sympy_sum(terms: Terms) -> Any:
    """A sum, with like multiples of the logarithms of primes joined, as in log(10/9)."""
    parts = []
    logarithms: dict[Monomial, dict[int, Fraction]] = {}
    for monomial, coefficient in terms.items():
        primes = [f for f in monomial.powers if type(f[0].exponential) is int and f[1] == 1]
        if len(primes) == 1 and not isinstance(coefficient, Symbolic):
            rest = monomial._replace(powers=monomial.powers - {primes[0]})
            prime: Any = primes[0][0].exponential
            logarithms.setdefault(rest, {})[prime] = Fraction(coefficient)
        else:
            parts.append(to_sympy(coefficient) * _sympy_monomial(monomial))
    for rest, multiples in logarithms.items():
        parts += [part * _sympy_monomial(rest) for part in _joined_logarithms(multiples)]
    return Add(*parts)


def _joined_logarithms(multiples: Mapping[int, Fraction]) -> list[Any]:
    """Terms that add up to the sum of multiple·log(prime): one, if its fraction is short."""
    tops, bottoms = zip(*(multiple.as_integer_ratio() for multiple in multiples.values()))
    common = Fraction(gcd(*tops), lcm(*bottoms))
    powers = {prime: int(multiple / common) for prime, multiple in multiples.items()}
    if sum(abs(times) * prime.bit_length() for prime, times in powers.items()) > _JOINED_BITS:
        return [to_sympy(multiple) * log(prime) for prime, multiple in multiples.items()]
    argument = Fraction(prod(Fraction(prime) ** times for prime, times in powers.items()))
    if argument < 1:
        common, argument = -common, 1 / argument
    return [to_sympy(common) * log(to_sympy(argument))]


def _sympy_monomial(monomial: Monomial) -> Any:
    factors = (atom.to_sympy() ** to_sympy(times) for atom, times in monomial.powers)
    return Mul(exp(to_sympy(monomial.exponent)), *factors)
