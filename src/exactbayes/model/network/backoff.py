"""Counts that lean towards the same variable's table with fewer parents."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from exactbayes.model.derivation import function_name
from exactbayes.model.network.conditionals import CountedTable, Row, Rows
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, events, keys
from exactbayes.numbers.arithmetic import Number, Values, divide, is_zero, total
from exactbayes.numbers.terms import CompoundTerm, Term, probability

# How many cases a coarser table counts as, and its parents. Each has fewer than the last.
BackoffSteps = Sequence[tuple[Number, tuple[Variable, ...]]]


class BackoffTable(CountedTable):
    """A counted table that is shrunk towards a coarser one, which has fewer parents.

    A cell is (n + m q) / (N + m), where q is the cell of `coarser`, and m is how many cases that
    table counts as. The coarsest table is smoothed.
    """

    def __init__(self, plain: CountedTable, backoff_steps: BackoffSteps) -> None:
        super().__init__(plain.variable, plain.parents, plain.span, plain.counts, plain.smoothing)
        self.backoff_steps = backoff_steps
        self._cases, kept = backoff_steps[0]
        self._places = [self.parents.index(parent) for parent in kept]

    @cached_property
    def coarser(self) -> CountedTable:
        """The table that this one backs off to, from the same counts."""
        counts: dict[Key, Row] = {}
        for key, row in self.counts.items():
            coarse_key = self._coarse(key)
            earlier = counts.get(coarse_key)
            counts[coarse_key] = tuple(a + b for a, b in zip(earlier, row)) if earlier else row
        plain = CountedTable(
            self.variable, self.backoff_steps[0][1], self.span, counts, self.smoothing
        )
        return with_backoff(plain, self.backoff_steps[1:])

    @cached_property
    def _coarse_rows(self) -> dict[Key, Row | None]:
        return {}

    def _coarse(self, key: Key) -> Key:
        return tuple(key[place] for place in self._places)

    def _coarse_row(self, key: Key) -> Row | None:
        coarse_key = self._coarse(key)
        if coarse_key not in self._coarse_rows:
            self._coarse_rows[coarse_key] = self.coarser.row(coarse_key)
        return self._coarse_rows[coarse_key]

    def denominator(self, key: Key) -> Number:
        return total(self.counts.get(key, ())) + self._cases

    def row(self, key: Key) -> Row | None:
        counts, towards = self.counts.get(key), self._coarse_row(key)
        if not (counts and towards):
            return None if is_zero(self._cases) else towards
        cases = self.denominator(key)
        if is_zero(cases):
            return None
        return tuple(divide(n + self._cases * q, cases) for n, q in zip(counts, towards))

    def written_keys(self) -> Iterable[Key]:
        return keys(self.parents)

    def worked(self, key: Key, state: int) -> list[Term]:
        counts = self.counts.get(key) or (0,) * self.variable.size
        towards = self.coarser.shown(self._coarse(key), [state])
        top = CompoundTerm("+", (counts[state], CompoundTerm("*", (self._cases, towards))))
        return [CompoundTerm("/", (top, CompoundTerm("+", (total(counts), self._cases))))]

    def steps(self, key: Key, state: int) -> list[tuple[Term, ...]]:
        coarse = self._coarse(key)
        [worked] = self.coarser.worked(coarse, state)
        estimate = self.coarser.shown(coarse, [state])
        name = probability(
            [self.variable.fixed(state)],
            events(self.coarser.parents, coarse),
            function_name("estimate"),
        )
        return [*self.coarser.steps(coarse, state), (name, worked, estimate)]

    def shown(self, key: Key, states: Iterable[int]) -> Term:
        row = self.row(key) or ()
        return total(row[state] for state in states)

    def recounted(self, counts: Rows, smoothing: Number | None = None) -> CountedTable:
        return BackoffTable(super().recounted(counts, smoothing), self.backoff_steps)

    def unsmoothed(self) -> CountedTable:
        return super().recounted(self.counts, 0)

    def bind(self, values: Values) -> CountedTable:
        bound = super().bind(values)
        assert isinstance(bound, CountedTable)
        backoff_steps = [(resolve(cases, values), kept) for cases, kept in self.backoff_steps]
        return (
            bound
            if backoff_steps == list(self.backoff_steps)
            else BackoffTable(bound, backoff_steps)
        )


def with_backoff(plain: CountedTable, backoff_steps: BackoffSteps) -> CountedTable:
    """`plain`, backing off through the tables in `backoff_steps` if there are any."""
    return BackoffTable(plain, backoff_steps) if backoff_steps else plain
