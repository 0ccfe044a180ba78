"""The moments of long sums, and of polynomials in them, without their distributions.

Each term of a sum becomes a factor whose weights are `MomentSeries`. One elimination under the
evidence then gives every moment, however the terms depend on each other.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import comb
from typing import Any, TypeAlias

from exactbayes.base.errors import Error
from exactbayes.inference.conditions import definitions
from exactbayes.inference.empty_rows import errors_by_row, reachable_gaps
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.moment_series import MomentSeries, Monomial, Truncation
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    Operation,
    number,
    plain_variable,
    variables_in,
)
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import Number, Symbolic, are_rational, divide

# A coefficient for each product of some sums.
Polynomial: TypeAlias = Mapping[Monomial, Any]
# Some multiples of expressions, to be added.
Sum: TypeAlias = list[tuple[Any, Expression]]

# Up to this many additions, a sum's distribution is quick, and the working can show it.
FEW_ADDITIONS = 20_000
_RING = ("+", "-", "*", "/", "^", "negative")
_FEW_TERMS, _MOST_MOMENTS, _MOST_DEGREE, _DEEPEST = 3, 70, 12, 20
_FEW_CASES = 20_000
# The cases of all the terms that have several variables.
_MOST_TANGLED_CASES = 300_000
# A plan with more work than this for each given cell is left to the distribution's shortcuts.
_WORK_PER_GIVEN_CELL = 2_000


class _UnsuitableError(Exception):
    """These moments are better found from a distribution."""


class SumMoments:
    """The mean of each product of some quantities, for each state of the bare conditions.

    `joint` has the states that can occur, and `errors` those in which a quantity may have no value.
    """

    def __init__(
        self,
        quantities: Sequence[Polynomial],
        joint: Mapping[Key, MomentSeries],
        errors: Mapping[Key, Error],
    ) -> None:
        self._quantities = quantities
        self._joint = joint
        self._errors = errors

    def is_possible(self, row: Key) -> bool:
        return row in self._joint

    def mean(self, row: Key, factors: Sequence[int]) -> Number:
        """The mean of the product of the quantities in these places."""
        if row in self._errors:
            raise self._errors[row]
        series, polynomial = self._joint[row], _multiplied([self._quantities[n] for n in factors])
        places = series.truncation.places
        weighted = sum(c * series.moments[places[monomial]] for monomial, c in polynomial.items())
        return divide(weighted, series.moments[0])


def sum_moments(
    engine: Engine,
    quantities: Sequence[Expression],
    order: int,
    bare: Sequence[Variable],
    evidence: Evidence,
) -> SumMoments | None:
    """The means of products of up to `order` quantities, or None if this is not the way to them.

    Condition: the quantities are polynomials of low degree in a few sums, and have many cases.
    Every number is a fraction, and no table has a row with no cases.
    """
    try:
        return _sum_moments(engine, quantities, order, bare, evidence)
    except (_UnsuitableError, Error):  # The distribution meets any fault too, and reports it.
        return None


def _sum_moments(
    engine: Engine,
    quantities: Sequence[Expression],
    order: int,
    bare: Sequence[Variable],
    evidence: Evidence,
) -> SumMoments:
    reader = _PolynomialReader(engine, evidence.forced)
    polynomials, sums = reader.read(quantities)
    degree = order * max(len(monomial) for polynomial in polynomials for monomial in polynomial)
    _require(degree <= _MOST_DEGREE and comb(len(sums) + degree, degree) <= _MOST_MOMENTS)
    scopes = [[variables_in([item]) for _, item in terms] for terms in sums]
    _require(any(_additions(polynomial, scopes) > FEW_ADDITIONS for polynomial in polynomials))
    tangled = (scope for terms in scopes for scope in terms if len(scope) > 1)
    _require(sum(map(combinations, tangled)) <= _MOST_TANGLED_CASES)
    linker = Quantities(engine.network.values)
    factors = _series_factors(linker, sums, Truncation(len(sums), degree))
    linked = evidence.joined(definitions(linker))
    whole = linked.joined(Evidence(factors=factors))
    _require(not reachable_gaps(engine, bare, whole))
    elimination = engine.elimination(bare, whole)
    given = {id(factor.weights): factor.weights for _, factor in elimination.sourced_factors}
    kinds = {type(weight) for weights in given.values() for weight in weights.values()}
    _require(not any(issubclass(kind, Symbolic) for kind in kinds))
    cells = sum(len(factor.weights) for _, factor in elimination.sourced_factors)
    work = elimination.work
    _require(work <= min(engine.max_work, _WORK_PER_GIVEN_CELL * cells))
    with engine.watching(work) as advance:
        by_row: Mapping[Key, Any] = elimination.run(advance).weights
    joint = {row: series for row, series in by_row.items() if series.moments[0] != 0}
    return SumMoments(polynomials, joint, errors_by_row(engine, bare, joint, evidence, linked, {}))


def _additions(polynomial: Polynomial, scopes: Sequence[Sequence[Sequence[Variable]]]) -> int:
    """About how many additions its distribution takes: each term's cases by all those before."""
    places = {place for monomial in polynomial for place in monomial}
    sizes = [combinations(scope) for place in places for scope in scopes[place]]
    return (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2


def _require(holds: bool) -> None:
    if not holds:
        raise _UnsuitableError


def _series_factors(
    linker: Quantities, sums: Sequence[Sum], truncation: Truncation
) -> tuple[Factor, ...]:
    """For each variable, the series of what each of its states adds to the sums."""
    added: dict[tuple[Variable, ...], list[tuple[Any, ...]]] = {}
    for place, terms in enumerate(sums):
        for multiple, item in terms:
            quantity = linker.quantity(item)
            scope, values = quantity.scope, list(quantity.values.values())
            if len(scope) > 1:
                link, values = linker.link(quantity)
                scope = (link,)
            _require(are_rational(values))
            by_sum = added.setdefault(scope, [(0,) * len(values)] * len(sums))
            by_sum[place] = tuple([a + multiple * b for a, b in zip(by_sum[place], values)])
    # Variables that add the same share their weights.
    weights: dict[object, dict[Key, Any]] = {}
    factors = []
    for scope, by_sum in added.items():
        if (key := (len(scope), *by_sum)) not in weights:
            series = map(truncation.exp, zip(*by_sum))
            weights[key] = dict(zip(keys(scope), series))
        factors.append(Factor(scope, weights[key]))
    return tuple(factors)


class _PolynomialReader:
    """Reads expressions as polynomials in as few sums as it can. Anything else is a sum of one."""

    def __init__(self, engine: Engine, forced: Sequence[Variable]) -> None:
        self._network = engine.network
        self._forced = forced
        self._sums: list[Sum] = []

    def read(self, quantities: Sequence[Expression]) -> tuple[list[Polynomial], list[Sum]]:
        polynomials = [self._polynomial(quantity, 0) for quantity in quantities]
        used = sorted({n for polynomial in polynomials for term in polynomial for n in term})
        return [
            {tuple(map(used.index, monomial)): c for monomial, c in polynomial.items()}
            for polynomial in polynomials
        ], [self._sums[place] for place in used]

    def _polynomial(self, expression: Expression, depth: int) -> Polynomial:
        _require(depth < _DEEPEST)
        if isinstance(expression, Aggregate) and expression.monoid == SUM:
            return self._added([self._polynomial(item, depth + 1) for item in expression.items])
        if not variables_in([expression]):
            value = number(expression, self._network.values)
            _require(isinstance(value, int | Fraction))
            return {(): 0 + value}
        if isinstance(expression, FlatOperation):
            if polynomial := self._of_operations(expression, depth):
                return polynomial
        elif (variable := plain_variable(expression)) and variable not in self._forced:
            table = self._network.conditionals[variable]
            if isinstance(table, DefinedTable) and table.expression and not table.is_plain:
                return self._polynomial(table.expression, depth + 1)
        return self._of_sum([(1, expression)])

    def _of_operations(self, expression: FlatOperation, depth: int) -> Polynomial | None:
        """The polynomial that some arithmetic is, unless it is better taken as a single term."""
        if any(step.operator not in _RING for step in expression.operations):
            return None
        result: Polynomial | None = self._polynomial(expression.first, depth + 1)
        for step in expression.operations:
            operands = [self._polynomial(operand, depth + 1) for operand in step.operands]
            result = result and self._applied(step, result, *operands)
        # A small product of short sums stays one term, so that the sums are few.
        products = [monomial for monomial in result or () if len(monomial) > 1]
        longest = max((len(self._sums[n]) for monomial in products for n in monomial), default=0)
        is_small = combinations(variables_in([expression])) <= _FEW_CASES
        return None if 0 < longest <= _FEW_TERMS and is_small else result

    def _applied(
        self, step: Operation, left: Polynomial, right: Polynomial | None = None
    ) -> Polynomial | None:
        if right is None:
            return _multiplied([left, {(): -1}])
        constant = right[()] if set(right) == {()} else None
        match step.operator:
            case "+":
                return self._added([left, right])
            case "-":
                return self._added([left, _multiplied([right, {(): -1}])])
            case "*":
                return _multiplied([left, right])
            case "/" if constant:
                return _multiplied([left, {(): divide(1, constant)}])
            case "^" if constant in range(1, _MOST_DEGREE + 1):
                return _multiplied([left] * int(constant or 0))
        return None

    def _added(self, parts: Sequence[Polynomial]) -> Polynomial:
        """The sum of some polynomials, with all their linear terms as one sum."""
        result: dict[Monomial, Any] = {}
        for part in parts:
            for monomial, coefficient in part.items():
                result[monomial] = result.get(monomial, 0) + coefficient
        if len(linear := [monomial for monomial in result if len(monomial) == 1]) > 1:
            scaled = [(result.pop(monomial), self._sums[monomial[0]]) for monomial in linear]
            result |= self._of_sum([(c * m, item) for c, terms in scaled for m, item in terms])
        return result or {(): 0}

    def _of_sum(self, terms: Sum) -> Polynomial:
        self._sums.append(terms)
        return {(len(self._sums) - 1,): 1}


def _multiplied(polynomials: Sequence[Polynomial]) -> Polynomial:
    result: Polynomial = {(): 1}
    for polynomial in polynomials:
        _require(len(result) * len(polynomial) <= _MOST_MOMENTS**2)
        earlier, terms = result, dict[Monomial, Any]()
        for (one, a), (other, b) in product(earlier.items(), polynomial.items()):
            monomial = tuple(sorted(one + other))
            terms[monomial] = terms.get(monomial, 0) + a * b
        result = terms
    return result
