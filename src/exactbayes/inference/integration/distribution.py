"""The distribution of one numeric quantity: its masses and its density, along the line.

A new variable is defined to equal the quantity, and all the others are integrated or summed out.
In what is left, a part that ties that variable to a number is a mass, one that ties it to counts is
a run of masses, and any other part is a density.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, cmp_to_key
from itertools import groupby, pairwise
from math import gcd, lcm
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.inference.conditions import conditions_of, definitions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.isolating import crossings
from exactbayes.inference.integration.strategy import fully_integrated
from exactbayes.inference.integration.substitution import parts_at
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import Constant, Expression, FlatOperation, Operation
from exactbayes.model.core.queries import EventClause
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.network.factor import Factor, symbols_in
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    Values,
    compare,
    divide,
    floor_of,
    is_formula,
    is_zero,
    sign,
    slope,
    symbols_of,
)
from exactbayes.numbers.piecewise.piecewise import Part, parts_in, piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.piecewise.slabs import Edge, is_whole
from exactbayes.numbers.symbolic.closed import added, number_of, quotient, substituted, terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.zeros import edges_of
from exactbayes.numbers.terms import phrase

# The variable of the masses of a run.
INDEX = VariableSymbol("k", is_whole=True)
# A run with no more values than this is listed as masses.
_MOST_LISTED = 200


class Mass(NamedTuple):
    """A value that has a probability of its own."""

    value: Number
    probability: Number


class Stretch(NamedTuple):
    """A function of `X` between two ends, which may be infinite."""

    low: Number
    high: Number
    function: Number


class MassRun(NamedTuple):
    """The values `start + step * k`, for each whole k from `first` to `last`, which may be endless.

    `probability` is a function of `INDEX`, which stands for k. The step is positive.
    """

    first: Number
    last: Number
    probability: Number
    start: Number = 0
    step: Number = 1

    def value(self, index: Number) -> Number:
        return index if isinstance(index, Infinity) else self.start + self.step * index

    def place(self, value: Number) -> Number:
        """The k of a value, which is whole only if the value is in step with the run."""
        return divide(value - self.start, self.step)

    def mass(self, index: Number) -> Mass:
        return Mass(self.value(index), substituted(self.probability, {INDEX: index}))

    def masses(self) -> list[Mass]:
        """Each of its masses. It must have two ends."""
        ends: list[Any] = [self.first, self.last]
        limits.require(int(ends[1] - ends[0]) + 1, limits.LISTED_COUNTS, "this has {} values", None)
        return [self.mass(index) for index in range(int(ends[0]), int(ends[1]) + 1)]

    def up_to(self, index: Number) -> Number:
        """The sum of its masses up to a whole k, which may be a symbol."""
        k = number_of(INDEX)
        sides = [index - k, *_distances(k, self.first, self.last)]
        region = EVERYWHERE.over(INDEX).where(*((side, Edge.CLOSED) for side in sides))
        weight = piecewise([(region, self.probability)]) if region else 0
        return fully_integrated(weight, ())


class Distribution:
    """A quantity's `masses`, in order; its `runs` of more masses; and its `density`, in order.

    The stretches of the density are apart, and it is 0 outside them. Runs may overlap.
    """

    def __init__(
        self, masses: Iterable[Mass], runs: Sequence[MassRun] = (), density: Sequence[Stretch] = ()
    ) -> None:
        self.masses = _gathered(masses)
        self.runs = list(map(self._extended, runs))
        self.density = density

    def _extended(self, run: MassRun) -> MassRun:
        """A run that has taken over any listed masses beside it that its formula gives."""
        for end, step in (("first", -1), ("last", 1)):
            while not isinstance(index := getattr(run, end) + step, Infinity):
                beside = next((m for m in self.masses if m.value == run.value(index)), None)
                try:
                    if not beside or beside != run.mass(index):
                        break
                except UndefinedError:
                    break
                self.masses.remove(beside)
                run = run._replace(**{end: index})
        return run

    @property
    def has_masses(self) -> bool:
        return bool(self.masses or self.runs)

    @cached_property
    def ends(self) -> list[Number]:
        """Each listed value, and each end of a run or a stretch, in order. Some may be infinite."""
        points = [mass.value for mass in self.masses]
        points += [run.value(index) for run in self.runs for index in (run.first, run.last)]
        points += [end for stretch in self.density for end in (stretch.low, stretch.high)]
        return in_order(points)

    def mass_at(self, value: Number) -> Number:
        """The probability of one value."""
        masses = [mass for mass in self.masses if not compare(mass.value, value)]
        for run in self.runs:
            index = floor_of(run.place(value))
            is_within = compare(run.first, index) <= 0 <= compare(run.last, index)
            if is_within and not compare(run.value(index), value):
                masses.append(run.mass(index))
        return added(mass.probability for mass in masses)

    def masses_up_to(self, value: Number) -> Number:
        """The sum of the masses at or below a finite value."""
        listed = [mass.probability for mass in self.masses if compare(mass.value, value) <= 0]
        return added([*listed, *(run.up_to(floor_of(run.place(value))) for run in self.runs)])

    def area_up_to(self, value: Number) -> Number:
        """The integral of the density up to a finite value. If that is `X`, it is piecewise."""
        symbol = VariableSymbol("the density")
        point = number_of(symbol)
        parts = []
        for low, high, function in self.density:
            if region := between(point, low, high, value - point):
                parts.append((region.over(symbol), substituted(function, {X: point})))
        return fully_integrated(piecewise(parts), ())

    def cumulative(self, value: Number) -> Number:
        """The probability of being at or below a value."""
        if isinstance(value, Infinity):
            return 1 if value.direction > 0 else 0
        return self.masses_up_to(value) + self.area_up_to(value)


def _distances(point: Number, low: Number, high: Number) -> list[Number]:
    """How far a point is inside each of two ends, if that is finite."""
    ends = ((low, 1), (high, -1))
    return [side * (point - end) for end, side in ends if not isinstance(end, Infinity)]


def between(point: Number, low: Number, high: Number, *positives: Number) -> Region | None:
    """Where a real point is between two ends, and some more functions are positive."""
    sides = [*_distances(point, low, high), *positives]
    return EVERYWHERE.where(*((side, Edge.SOFT) for side in sides))


def _gathered(masses: Iterable[Mass]) -> list[Mass]:
    """Some masses in order, with those of one value added, and none that is 0."""
    rank = cmp_to_key(compare)
    possible = [mass for mass in masses if not is_zero(mass.probability)]
    ordered = sorted(possible, key=lambda mass: rank(mass.value))
    groups = (list(group) for _, group in groupby(ordered, lambda mass: rank(mass.value)))
    return [Mass(group[0].value, added(mass.probability for mass in group)) for group in groups]


def stretches_of(parts: Iterable[Part], symbol: VariableSymbol) -> Iterator[Stretch]:
    """The parts of a function of one real variable, as stretches that may overlap."""
    for region, function in parts:
        for _, (low, high) in ranges_of(region, symbol):
            moved = substituted(function, {symbol: number_of(X)})
            edges = [] if is_formula(moved) else edges_of(moved)
            cuts = [edge for edge in edges if compare(low, edge) < 0 < compare(high, edge)]
            yield from (_simplified(Stretch(*ends, moved)) for ends in pairwise([low, *cuts, high]))


def _simplified(stretch: Stretch) -> Stretch:
    """A stretch that starts at 0, with x for sqrt(x^2). Any other is kept as it is."""
    if stretch.low != 0:
        return stretch
    positive = VariableSymbol(X.name, is_positive=True)
    function = substituted(stretch.function, {X: number_of(positive)})
    return stretch._replace(function=substituted(function, {positive: number_of(X)}))


def summed(stretches: Iterable[Stretch]) -> list[Stretch]:
    """The sum of some stretches, as the fewest that are apart. Those that are 0 are left out."""
    stretches = list(stretches)
    ends = in_order(end for stretch in stretches for end in (stretch.low, stretch.high))
    result: list[Stretch] = []
    for low, high in pairwise(ends):
        function = added(
            stretch.function
            for stretch in stretches
            if compare(stretch.low, low) <= 0 <= compare(stretch.high, high)
        )
        goes_on = result and result[-1].high is low and result[-1].function == function
        if goes_on and not _has_pole(function, low):
            low = result.pop().low
        if function != 0:
            result.append(Stretch(low, high, function))
    return result


def _has_pole(function: Number, point: Number) -> bool:
    try:
        substituted(function, {X: point})
    except UndefinedError:
        return True
    return False


class Distributions:
    """The distribution of an expression, for each state of some bare conditions.

    `posterior` gives that of some links, which its evidence defines, under those conditions.
    """

    def __init__(
        self,
        expression: Expression,
        values: Values,
        posterior: Callable[[Sequence[Variable], Evidence | None, Evidence | None], Posterior],
    ) -> None:
        self._expression, self._parameters, self._posterior = expression, values, posterior
        linker = quantities_for([expression], values)
        link, self._values = linker.link(linker.quantity(expression))
        self.inferred = posterior([link], None, definitions(linker))
        self._symbol = VariableSymbol(link.name, all(map(is_whole, self._values)))
        self._known: dict[Key, Distribution] = {}

    def given(self, row: Key) -> Distribution:
        """The distribution in one row. It is an `UndefinedError` if there is none."""
        if row not in self._known:
            try:
                self._known[row] = self._distribution(row)
            except NoClosedFormError as error:
                name = self._symbol.name
                raise NoClosedFormError(
                    f"no formula was found for the distribution of {name}: {error.message}",
                    f"ask for the probability of a range, as in P({name} <= 1), or for a mean",
                ) from None
        return self._known[row]

    def weighted(self, row: Key) -> Distribution | None:
        """A finite distribution with whole weights for its masses, if inference gave it so.

        That serves wherever only their ratios matter, and long fractions are slow to reduce.
        """
        if any(map(symbols_of, self._values)):
            return None
        weights = self.inferred.row(row)
        if not all(type(weight) is int for weight in weights.values()):
            return None
        return Distribution(Mass(self._values[key[0]], weight) for key, weight in weights.items())

    @property
    def is_whole(self) -> bool:
        """Whether the quantity is evidently a whole number."""
        return self._symbol.is_whole

    def at_most(self, row: Key, value: Number, sign: str = "<=") -> Number:
        """P(quantity <= value), or another `sign`, which needs no formula for the distribution."""
        span = self._expression.span
        comparison = Operation(sign, (Constant(value, span),), span, self._symbol.name)
        event = EventClause(FlatOperation(self._expression, (comparison,), span), phrase(), span)
        evidence = conditions_of([event], self.inferred.engine.network, self._parameters).evidence
        return self._posterior([], evidence, None).probability(row, ())

    def _distribution(self, row: Key) -> Distribution:
        inferred = self.inferred
        states = inferred.row(row)
        if not any(map(symbols_of, self._values)):
            return Distribution(
                Mass(self._values[key[0]], inferred.probability(row, key)) for key in states
            )
        if inferred.empty_rows.passes_through_a_gap(row + key for key in states):
            raise inferred.empty_rows.error(row)
        symbol = self._symbol
        masses: list[Mass] = []
        runs: list[MassRun] = []
        densities: list[Part] = []
        for part in self._parts(row):
            if any(variable.is_whole for variable in part[0].variables):
                runs += _runs(part, symbol)
            elif part[0].ties:
                masses += _masses(part, symbol)
            else:
                densities.append((part[0], self._share(row, part[1])))
        long_runs = []
        for run in runs:
            if (probability := self._share(row, run.probability)) == 0:
                continue
            if compare(run.last - run.first, _MOST_LISTED) < 0:
                masses += run.masses()
            else:
                long_runs.append(run._replace(probability=probability))
        masses = [Mass(value, self._share(row, weight)) for value, weight in masses]
        distribution = Distribution(masses, long_runs, summed(stretches_of(densities, symbol)))
        if not (distribution.has_masses or distribution.density):
            raise UndefinedError(f"{symbol.name} has no distribution under these conditions")
        return distribution

    def _share(self, row: Key, weight: Number) -> Number:
        """A weight of the joint, over that of its row's conditions."""
        inferred, bottom = self.inferred, self.inferred.denominator
        narrowed = inferred.narrowed(Factor(inferred.conditions, {row: weight})).weights.get(row, 0)
        return narrowed * divide(bottom.scale, bottom.weights[row] * self._joint.scale)

    def _parts(self, row: Key) -> Iterator[Part]:
        """The parts of a row's joint. A count stays in one only if the quantity is tied to it."""
        for part in parts_in(self._joint.weights.get(row, 0)):
            tied = (symbols_of(tie.function) for tie in part[0].ties)
            yield from parts_in(fully_integrated(piecewise([part]), {self._symbol}.union(*tied)))

    @cached_property
    def _joint(self) -> Factor:
        """The joint of the conditions and the quantity."""
        inferred, quantities = self.inferred, ContinuousQuantities(self._parameters)
        quantities.define(self._symbol, self._expression)
        evidence = inferred.evidence.joined(definitions(quantities))
        elimination = inferred.engine.elimination(inferred.conditions, evidence, inferred.gaps)
        elimination.kept_symbols = {self._symbol}
        try:
            return inferred.engine.run(elimination)
        except NoClosedFormError:
            # No sum removes a count to which a real quantity is tied, as N/2 is to N.
            symbols = (symbol for factor in elimination.factors for symbol in symbols_in(factor))
            counts = {symbol for symbol in symbols if symbol.is_whole}
            if self._symbol.is_whole or not counts:
                raise
        elimination = inferred.engine.elimination(inferred.conditions, evidence, inferred.gaps)
        elimination.kept_symbols = {self._symbol, *counts}
        return inferred.engine.run(elimination)


def _masses(part: Part, symbol: VariableSymbol) -> Iterator[Mass]:
    """The masses of a part that ties a real variable to numbers."""
    region, weight = part
    for value, _ in crossings(next(iter(region.ties)).function, symbol):
        if at_value := region.where_zero(number_of(symbol) - value):
            yield Mass(value, fully_integrated(piecewise([(at_value, weight)]), ()))


def _runs(part: Part, symbol: VariableSymbol) -> Iterator[MassRun]:
    """The masses of a part in which the quantity is a count, or is tied to counts."""
    region, weight = part
    start: Number = 0
    step: Number = 1
    if symbol.is_whole:
        parts = list(parts_at((region.over(INDEX), weight), symbol, number_of(INDEX)))
    else:
        start, step, count = _in_steps(region, symbol)
        [tie] = region.ties
        rise = slope(tie.function, symbol)
        untied = region._replace(ties=frozenset()), divide(weight, sign(rise) * rise)
        parts = [
            (indexed, mass)
            for where, mass in parts_at(untied, symbol, start + step * count)
            if (indexed := where.over(INDEX).where_zero(number_of(INDEX) - count))
        ]
    for where, mass in parts_in(fully_integrated(piecewise(parts), {INDEX})):
        for _, (first, last) in ranges_of(where, INDEX):
            yield MassRun(first, last, mass, start, step)


def _in_steps(region: Region, symbol: VariableSymbol) -> tuple[Number, Number, Number]:
    """A start, a step and a whole function of counts, which give a variable that is tied."""
    ties = [coefficients_of(tie.function, symbol) or () for tie in region.ties if not tie.window]
    if len(region.ties) == len(ties) == 1 and len(ties[0]) == 2:
        value = divide(0 - ties[0][0], ties[0][1])
        varying = {m: c for m, c in terms_of(value).items() if symbols_of(quotient({m: 1}))}
        fractions: list[Any] = list(varying.values())
        if fractions and not any(isinstance(c, Symbolic) for c in fractions):
            step = Fraction(1, lcm(*(c.denominator for c in fractions)))
            step *= gcd(*(c.numerator for c in fractions))
            if is_whole(count := divide(quotient(varying), step)):
                return value - quotient(varying), step, count
    raise NoClosedFormError(
        f"{symbol.name} has endlessly many values, and they are not evenly spaced",
        "ask about the count itself, or for the probability of a range",
    )
