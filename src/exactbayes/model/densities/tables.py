"""The tables of real variables and of counts with no upper end."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

from exactbayes.base.errors import Span
from exactbayes.model.densities.laws import LISTED, WRITTEN, Law
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.derivation import Page, rows_cut_short
from exactbayes.model.features.kind import FeatureKind, FeatureStatement
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, keys, labels, terms_of
from exactbayes.numbers.arithmetic import Number, Values, divide
from exactbayes.numbers.terms import Term, phrase


class DensityTable(FeatureKind):
    """The table of a real variable: a `Law` for each combination of its finite parents' states.

    A joint density is in the table of the first of its `members`.
    """

    is_text = False
    row_function = "P"
    row_hint = "normal(mean=..., sd=...)"
    row_example = "uniform[0, 1], exponential(rate=2) or density(2 * X, 0 < X < 1)"
    weight_name = "density"

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        laws: Mapping[Key, Law],
        members: Sequence[Variable] = (),
    ) -> None:
        super().__init__(variable, parents, span)
        self._laws = laws
        self.values: Values = {}
        self._totals: dict[Key, Number] = {}
        self.members = tuple(members or [variable])

    @classmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        laws: Mapping[Key, Any] = statement.rows
        return cls(statement.variable, statement.parents, statement.span, laws, statement.members)

    def divide_row(self, key: Key, whole: Number) -> None:
        """Divide a row by its total, whose digits are those of 1 but cannot prove it."""
        self._totals[key] = whole
        vars(self).pop("factors", None)

    def later_members(self) -> Sequence[Conditional]:
        return [JointMember(member, self.variable, self.span) for member in self.members[1:]]

    def law(self, key: Key) -> Law:
        return self._laws[key]

    def weight(self, key: Key) -> Number:
        """One row, as a function of this variable and of its parents that have no states."""
        return self.law(key).weight(list(map(symbol_of, self.members)), self.values)

    @cached_property
    def factors(self) -> Sequence[Factor]:
        # Many rows may have one law, whose weight is then worked out once.
        firsts: dict[int, Key] = {}
        weights: dict[Key, Number] = {}
        for key in keys(self.parents):
            first = firsts.setdefault(id(self._laws.get(key, key)), key)
            weights[key] = self.weight(key) if first == key else weights[first]
        weights |= {key: divide(weights[key], whole) for key, whole in self._totals.items()}
        return (Factor(self.parents, {key: w for key, w in weights.items() if w != 0}),)

    @cached_property
    def may_collapse(self) -> bool:
        """Whether its width varies with other variables, and so may fall to 0."""
        if self.is_whole or self.symbols.issubset(map(symbol_of, self.members)):
            return False
        return not all(self.law(key).has_fixed_width(self.values) for key in keys(self.parents))

    @property
    def empty_rows(self) -> Sequence[Key]:
        return ()

    @property
    def free_parameters(self) -> int:
        return sum(map(_free_parameters, map(self.law, keys(self.parents))))

    def bind(self, values: Values) -> Self:
        bound = copy(self)
        bound.values, bound._totals = values, {}
        for cached in ("factors", "symbols", "may_collapse"):
            vars(bound).pop(cached, None)
        return bound

    def distribution(self, key: Key) -> NamedDistribution | None:
        name, arguments, *_ = self.law(key)
        if name not in DISTRIBUTIONS:
            return None
        return NamedDistribution(name, tuple(resolve(a, self.values) for a in arguments.values()))

    def describe(self, page: Page) -> None:
        rows: list[tuple[Term, ...]] = [
            (*labels(self.parents, key), phrase(self.law(key).text)) for key in keys(self.parents)
        ]
        headings = [*terms_of(self.parents), self.variable.term]
        page.table(headings, rows, rows_cut_short, len(self.parents))


def _free_parameters(law: Law) -> int:
    if law.name == LISTED:
        return len(law.arguments) - 1
    if law.name in DISTRIBUTIONS:
        return len(law.arguments) - DISTRIBUTIONS[law.name].sizes
    return 0 if law.name == WRITTEN else len(law.arguments)


class CountTable(DensityTable):
    """The table of a count with no upper end."""

    is_whole = True
    row_hint = "poisson(...)"
    row_example = "poisson(2), geometric(1/6) or negative_binomial(3, 1/6)"
    weight_name = "P"


class JointMember(Conditional):
    """The table of a later member of a joint density, which the `first` member's table holds."""

    factors: Sequence[Factor] = ()

    def __init__(self, variable: Variable, first: Variable, span: Span | None) -> None:
        super().__init__(variable, (), span)
        self.first = first

    @property
    def free_parameters(self) -> int:
        return 0

    def describe(self, page: Page) -> None:
        page.say(
            "{member} has a joint density with {first}.",
            member=self.variable.term,
            first=self.first.term,
        )
