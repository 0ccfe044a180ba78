"""Decisions and posteriors for rows of cases: exactly those of rational arithmetic."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.base.errors import ModelError
from exactbayes.data.labels import cell_number
from exactbayes.inference.empty_rows import has_undefined_case
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.posterior import Posterior
from exactbayes.learning import bounded
from exactbayes.learning.bounded import Codes, Floats, Scaled, U
from exactbayes.learning.decimals import near_ends, units_of
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.features.normal import Normal
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.conditionals import Conditional, Tabular
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    UndefinedError,
    divide,
    is_formula,
    total,
)
from exactbayes.queries.context import Context, Setting
from exactbayes.queries.decisions import Policy

IMPOSSIBLE, UNDEFINED = "(impossible)", "(undefined)"
# With more places than this, a double's own spacing leaves nearly every row in doubt.
_MOST_FLOAT_PLACES = 13


class Verdict(NamedTuple):
    """One row's best actions and posterior, or else the `mark` that says why it has none."""

    actions: tuple[int, ...] = ()
    posterior: Sequence[Number] = ()
    mark: str = ""

    def units(self, places: int) -> list[int]:
        """The posterior rounded to `places`, half to even, in whole numbers of the last."""
        return [units_of(probability, places) for probability in self.posterior]


class Verdicts(NamedTuple):
    """Each row's best action, and its posterior in units of the last place and as floats.

    `longer` says which texts the cells near 0 or 1 get instead.
    The rows in `exact` are those that floats could not settle. Their cells here mean nothing.
    """

    best: NDArray[np.int64]
    units: NDArray[np.int64]
    exact: dict[int, Verdict]
    shares: Floats
    longer: NDArray[np.int64]


def require_class(network: Network) -> Variable:
    network.require_finite("predictions need")
    if network.target is None:
        hint = "declare one variable with `class`"
        raise ModelError("this model has no class to predict", help=hint)
    settled = [p.name for p in network.parameters.values() if p.prior or p.may_normalise]
    network.require_defaults("predictions need", but_for=settled)
    return network.target


class Classifier:
    """A decision and a posterior over the classes for each row of cases.

    Floats settle the rows whose error bounds leave no doubt, and exact arithmetic does the rest.
    """

    def __init__(
        self, setting: Setting, observed: Sequence[Variable], use_loss: bool = True
    ) -> None:
        """`observed` are the discrete variables and the other features, each in order."""
        self.target = require_class(setting.network)
        self._context = Context(setting, setting.network.defaults)
        self.network = self._context.network
        loss = self._context.network.losses.get(self.target) if use_loss else None
        self.policy = Policy(self.target, loss)
        self.discrete = [variable for variable in observed if variable.states]
        self.others = [self.network.conditionals[v] for v in observed if v.kind]
        if free := [name for name, value in self.network.values.items() if is_formula(value)]:
            # A parameter that seemed to be a density's constant is not one.
            self.network.require_defaults("predictions need", self.network.values.keys() - free)
        self.exact = lru_cache(100_000)(self._exact)

    def decide(self, codes: Codes, raw: Any, places: int | None, exact: bool = False) -> Verdicts:
        """The verdicts on a batch of rows.

        A row has a state or -1 for each discrete variable, and a cell or "" for each other.
        With `places` of None, only the decisions are wanted.
        """
        count = len(codes)
        best, units = np.zeros(count, np.int64), np.zeros((count, self.target.size), np.int64)
        doubtful, settled, shares = np.ones(count, bool), {}, np.zeros(units.shape)
        longer = np.full(units.shape, -1)
        if not exact and (places or 0) <= _MOST_FLOAT_PLACES and self._has_bounds:
            weights = self._weights(codes, raw)
            shares, errors = weights.normalised()
            best, doubtful = self._best(shares, errors)
            if places is not None:
                stretched = shares * 10**places
                units = np.rint(stretched).astype(np.int64)
                margin = 0.5 - np.abs(stretched - units)
                doubtful |= (margin <= (errors + 4 * U) * 10**places).any(axis=1)
                longer, is_open = near_ends(shares, errors, units, weights.mantissa > 0, places)
                doubtful |= is_open
            impossible = ~shares.any(axis=1) & np.isfinite(errors).all(axis=1)
            settled = dict.fromkeys(np.flatnonzero(impossible).tolist(), Verdict(mark=IMPOSSIBLE))
            doubtful &= ~impossible
        for row in np.flatnonzero(doubtful).tolist():
            settled[row] = self.exact(tuple(codes[row].tolist()), tuple(raw[row]))
        return Verdicts(best, units, settled, shares, longer)

    def stands_apart(self, table: Conditional) -> bool:
        """Whether a feature is a text or a normal that just weighs each state of its parents."""
        return isinstance(table, Normal | BagOfWords) and table.variable not in self._entangled

    @cached_property
    def _entangled(self) -> set[Variable]:
        """The ancestors of the class and the columns, and what has a numeric parent or a prior."""
        causes, tables = self.network.causes, self.network.conditionals
        varying = {v for v, table in tables.items() if len(causes[v]) > len(table.parents)}
        known = (self.target, *self.discrete, *(table.variable for table in self.others))
        parents = [parent for variable in known for parent in causes[variable]]
        return varying.union(reach(parents, causes.__getitem__))

    def _best(self, shares: Floats, errors: Floats) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Each row's action of least risk, and whether its bounds leave another in the running."""
        unbounded = ~np.isfinite(errors).all(axis=1)
        errors = np.minimum(errors, 1) + (self.target.size + 4) * 2 * U * shares
        risks, slack = -shares, errors
        if self.policy.costs:
            # With costs scaled to at most 1, the last term covers any that underflow.
            costs: Any = list(self.policy.costs.values())
            largest = max(abs(cost) for row in costs for cost in row) or 1
            matrix = np.array([[float(Fraction(c) / largest) for c in row] for row in costs]).T
            risks, slack = shares @ matrix, 2 * errors @ np.abs(matrix) + 1e-290
        best = risks.argmin(axis=1)
        ceiling = np.take_along_axis(risks + slack, best[:, None], axis=1)
        return best, unbounded | ((risks - slack <= ceiling).sum(axis=1) > 1)

    def _weights(self, codes: Codes, raw: Any) -> Scaled:
        inner = [i for i, variable in enumerate(self.discrete) if variable not in self._leaves]
        if self._product:
            weights = self._product.weights(codes)
            # A missing cell that is not a leaf's has to be summed out.
            incomplete = np.flatnonzero((codes[:, inner] < 0).any(axis=1))
            if len(incomplete):
                weights = weights.replaced(incomplete, self._eliminated(codes[incomplete], inner))
        else:
            weights = self._eliminated(codes, inner)
        for table, cells in zip(self.others, raw.T.tolist()):
            if isinstance(table, BagOfWords):
                weights = weights.times(bounded.text_likelihoods(table, cells))
            elif isinstance(table, Normal):
                weights = weights.times(bounded.normal_likelihoods([*table.rows.values()], cells))
        return weights

    def _eliminated(self, codes: Codes, inner: Sequence[int]) -> Scaled:
        if not self._elimination:
            return bounded.unbounded(len(codes), self.target.size)
        weights = self._elimination.weights(codes[:, inner])
        for variable, column in zip(self.discrete, codes.T):
            if variable in self._leaves:
                weights = weights.times(self._scaled_leaves[variable].take(column))
        return weights

    @cached_property
    def _is_observed(self) -> bool:
        """Whether every variable that matters has a column, so that a full row needs no sum."""
        is_tabular = all(isinstance(table, Tabular) for table in self._tables)
        is_whole = len(self._tables) == len(self.discrete) + 1 and not self.network.priors
        return is_tabular and is_whole and not self._has_gaps

    @cached_property
    def _product(self) -> bounded.TableProduct | None:
        if not self._is_observed or max(t.cells for t in self._tables) > bounded.CELLS_AT_ONCE:
            return None
        product = bounded.TableProduct(
            [t.factors[0] for t in self._tables], self.discrete, self.target
        )
        return product if product.is_usable else None

    @cached_property
    def _has_bounds(self) -> bool:
        """Whether floats have proven error bounds on this model, and so can stand in."""
        are_bounded = (
            self.stands_apart(table) and set(table.parents) <= {self.target}
            for table in self.others
        )
        is_plain = all(table.is_plain for table in self._tables)
        return (
            is_plain
            and not self.network.priors
            and not any(table.variable.is_numeric for table in self._tables)
            and all(are_bounded)
            and not any(isinstance(number, Symbolic) for number in self._numbers())
            and not self._has_gaps
            and bool(self._product or self._elimination)
        )

    def _numbers(self) -> Iterator[Number]:
        """Every number that floats would stand in for."""
        for factor in (factor for table in self._tables for factor in table.factors):
            yield from (factor.scale, *factor.weights.values())
        for table in self.others:
            if isinstance(table, Normal):
                yield from (number for row in table.rows.values() for number in row)
            elif isinstance(table, BagOfWords):
                yield table.smoothing
                yield from (count for row in table.counts.values() for count in row.values())
        yield from (cost for row in (self.policy.costs or {}).values() for cost in row)

    @cached_property
    def _tables(self) -> list[Conditional]:
        parents = [parent for table in self.others for parent in table.parents]
        return self._context.engine.relevant([self.target, *self.discrete, *parents], Evidence())

    @cached_property
    def _leaves(self) -> dict[Variable, list[list[Any]]]:
        """The childless features of the class alone: their weights by state and class.

        A last row of ones serves for a missing cell, whose code is -1.
        """
        inner = {parent for table in (*self._tables, *self.others) for parent in table.parents}
        classes, leaves = range(self.target.size), dict[Variable, list[list[Any]]]()
        for table in self._tables:
            is_leaf = table.parents == (self.target,) and table.variable not in inner
            if is_leaf and isinstance(table, Tabular):
                weights, states = table.factors[0].weights, range(table.variable.size)
                rows = [[weights.get((c, state), 0) for c in classes] for state in states]
                leaves[table.variable] = [*rows, [1] * len(classes)]
        return leaves

    @cached_property
    def _scaled_leaves(self) -> dict[Variable, Scaled]:
        return {
            variable: bounded.scaled([[(weight, 1) for weight in row] for row in rows])
            for variable, rows in self._leaves.items()
        }

    @cached_property
    def _has_gaps(self) -> bool:
        """Whether a row with no cases can be reached. Only `Posterior` knows when that matters."""
        undefined_cases = (cases for table in self.others for cases in table.undefined_cases)
        return has_undefined_case(self._context.engine, self._tables, undefined_cases)

    @cached_property
    def _elimination(self) -> bounded.BatchElimination | None:
        """Elimination in floats over all the tables but the leaves, if its error has a bound."""
        inner = [table for table in self._tables if table.variable not in self._leaves]
        observed = [variable for variable in self.discrete if variable not in self._leaves]
        factors = [factor for table in inner for factor in table.factors]
        elimination = bounded.BatchElimination(factors, observed, self.target)
        return elimination if elimination.is_usable else None

    def _exact(self, codes: tuple[int, ...], cells: tuple[str, ...]) -> Verdict:
        is_full = all(code >= 0 or v in self._leaves for v, code in zip(self.discrete, codes))
        is_product = self._is_observed and is_full and not any(cells)
        try:
            weights = self._multiplied(codes) if is_product else self._inferred(codes, cells)
        except UndefinedError:
            return Verdict(mark=UNDEFINED)
        if weights is None:
            return Verdict(mark=IMPOSSIBLE)
        mass = total(weights)
        return Verdict(self.policy.best(weights), [divide(weight, mass) for weight in weights])

    def _multiplied(self, codes: Sequence[int]) -> list[Number] | None:
        """The weight of each class as a product of table cells, or None if all are 0."""
        case, weights = dict(zip(self.discrete, codes)), list[Number]()
        factors = [t.factors[0] for t in self._tables if case.get(t.variable, 0) >= 0]
        for state in range(self.target.size):
            case[self.target] = state
            weights.append(
                prod(
                    entries.get(tuple(map(case.__getitem__, scope)), 0)
                    for scope, entries, _ in factors
                )
            )
        return weights if any(weights) else None

    def _inferred(self, codes: Sequence[int], cells: Sequence[str]) -> list[Number] | None:
        """The weight of each class by inference, or None if the row has probability 0."""
        allowed = {v: frozenset([code]) for v, code in zip(self.discrete, codes) if code >= 0}
        evidence = Evidence(allowed)
        for table, cell in zip(self.others, cells):
            if not cell:
                continue
            value = (cell_number(cell) or 0) if table.variable.is_numeric else cell
            if isinstance(table, FeatureKind) and self.stands_apart(table):
                factors = table.observe(value).factors
                seen = Evidence(factors=factors, undefined_cases=table.undefined_cases)
            else:
                from exactbayes.language.resolve.values import clause_of

                clause = clause_of(table.variable, value, measures=True)
                seen = self._context.conditions([clause]).evidence
            evidence = evidence.joined(seen)
        posterior = Posterior(self._context.engine, [self.target], (), evidence)
        if not posterior.is_possible(()):
            return None
        return [posterior.weight((), (state,)) for state in range(self.target.size)]
