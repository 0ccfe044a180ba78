"""How the probability of some evidence changes with every cell of some tables.

That probability is a sum of products, each with one cell from each table. So its derivative in a
cell is the product of all the other factors, summed over the cases that use the cell. One pass up
a plan and one back down give that for every table, and so do two passes over a decision diagram.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.base.errors import LimitError
from exactbayes.inference.elimination import Elimination, take_step
from exactbayes.inference.engine import NUMPY_IMPORT, Engine, Fillings, suits_diagram
from exactbayes.inference.evidence import Evidence, unconstrained
from exactbayes.inference.kernel import UNIT, contract, picker, restrict
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, divide

if TYPE_CHECKING:
    from exactbayes.inference.array_elimination import ArrayElimination
    from exactbayes.inference.diagram_outsides import DiagramOutsides

# Past this work, about three seconds, it pays to look for another way.
_LONG_JOB = 12_000_000


class Gradient(NamedTuple):
    """The weight of some evidence, and its derivative in each cell, by table, row and state.

    A cell that is absent has the derivative 0.
    """

    total: Number
    partials: Mapping[Tabular, Mapping[Key, Number]]

    def mapped(self, function: Callable[[Number], Number]) -> "Gradient":
        partials = {
            table: {key: function(weight) for key, weight in weights.items()}
            for table, weights in self.partials.items()
        }
        return Gradient(function(self.total), partials)


class GradientJob(NamedTuple):
    """A gradient that is planned. The weights that `run` gives are over `scale`."""

    work: int
    scale: Number
    run: Callable[[], Gradient]


def gradient_job(
    engine: Engine, tables: Sequence[Tabular], evidence: Evidence, filled: Fillings
) -> GradientJob:
    """The gradient of P(evidence), with the undefined rows of some tables `filled`."""
    relevant = set(engine.relevant((), evidence))
    evidence = evidence.joined(unconstrained(t.variable for t in tables if t not in relevant))
    lowered = engine.elimination((), evidence, filled)
    if has_whole_tables(lowered, tables):
        return _in_two_passes(engine, lowered, tables)
    # Lowering can make one query far quicker, but it leaves a query for each table.
    by_table = partial(_table_by_table, engine, tables, lowered, filled)
    whole = engine.elimination((), evidence, filled, wants_tables=True)
    if not has_whole_tables(whole, tables):
        return by_table(engine.max_work)
    job = _in_two_passes(engine, whole, tables)
    if job.work > min(_LONG_JOB, engine.max_work):
        with suppress(LimitError):
            return min(job, by_table(min(job.work, engine.max_work)), key=attrgetter("work"))
    return job


def _in_two_passes(engine: Engine, whole: Elimination, tables: Sequence[Tabular]) -> GradientJob:
    """The job by the quickest of the plain path, arrays and a decision diagram."""
    plain = _on_dictionaries(whole, tables)
    if plain.work <= min(NUMPY_IMPORT, engine.max_work):
        return plain
    tuned: ArrayElimination | DiagramOutsides | None = engine.on_arrays(whole, outside_of=tables)
    work = (tuned or plain).work
    if work > min(_LONG_JOB, engine.max_work) and suits_diagram(whole):
        from exactbayes.inference.diagram_outsides import outsides_on_diagram

        most_work = min(work, engine.max_work)
        with engine.watching(most_work) as advance:
            tuned = outsides_on_diagram(whole, tables, most_work, advance) or tuned
    if not tuned:
        return plain
    return GradientJob(tuned.work, plain.scale, lambda: _gradient(whole, tables, tuned.outsides()))


def has_whole_tables(elimination: Elimination, tables: Sequence[Tabular]) -> bool:
    """Whether each table is still one factor of its own, in a plan with no integrals."""
    if elimination.integrates or not elimination.method.is_whole:
        return False
    sources = [source for source, _ in elimination.sourced_factors if isinstance(source, Tabular)]
    return len(sources) == len(set(sources)) and set(sources).issuperset(tables)


def _on_dictionaries(whole: Elimination, tables: Sequence[Tabular]) -> GradientJob:
    passes = Elimination([*whole.sourced_factors, (None, UNIT)], whole.evidence, ())
    places = {table: place for place, (table, _) in enumerate(passes.sourced_factors)}
    plan = passes.plan
    outputs = plan.add_outsides([places[table] for table in tables], unit=plan.given - 1)

    def run() -> Gradient:
        factors = list(passes.factors)
        for step in plan.steps:
            factors.append(take_step(step, factors))
        return _gradient(whole, tables, [factors[output] for output in outputs])

    return GradientJob(plan.work, whole.scale, run)


def _gradient(
    whole: Elimination, tables: Sequence[Tabular], outsides: Sequence[Factor]
) -> Gradient:
    """The gradient, from the product of the factors that lie outside each table."""
    factors = dict(whole.sourced_factors)
    partials = {}
    for table, outside in zip(tables, outsides):
        family, scale = (*table.parents, table.variable), factors[table].scale
        pick = picker(family, outside.scope)
        partials[table] = {
            key: scale * weight
            for key in _allowed_keys(family, whole.evidence)
            if (weight := outside.weights.get(pick(key))) is not None
        }
    # Each product has one cell from each table, so any table and its outside give the whole sum.
    first = restrict(factors[tables[0]], whole.evidence.allowed, ())
    return Gradient(contract(first, outsides[0], ()).weights.get((), 0), partials)


def _allowed_keys(family: Sequence[Variable], evidence: Evidence) -> Iterator[Key]:
    return product(*(sorted(evidence.allowed.get(v, range(v.size))) for v in family))


def _table_by_table(
    engine: Engine, tables: Sequence[Tabular], whole: Elimination, filled: Fillings, most_work: int
) -> GradientJob:
    """One elimination for each table, with that table made uniform. It serves any query.

    Once they pass `most_work`, the rest are not planned, and are taken to be like the first ones.
    """

    @cache
    def with_uniform(table: Tabular) -> Elimination:
        family = (*table.parents, table.variable)
        uniform = Factor(family, dict.fromkeys(keys(family), 1), table.variable.size)
        return engine.elimination(family, whole.evidence, {**filled, table: uniform})

    def run() -> Gradient:
        partials = {}
        for table in tables:
            _, weights, scale = engine.run(with_uniform(table))
            size = table.variable.size
            partials[table] = {key: divide(size * w, scale) for key, w in weights.items()}
        _, weights, scale = engine.run(whole)
        return Gradient(divide(weights.get((), 0), scale), partials)

    work = 0
    for planned, table in enumerate(tables, 1):
        work += with_uniform(table).work
        if work > most_work:
            return GradientJob(work * len(tables) // planned, 1, run)
    return GradientJob(work, 1, run)
