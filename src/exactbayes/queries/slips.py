"""The classic slips, each with the answer that it would give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, QueryError
from exactbayes.language.resolve.queries import QueryStatement, resolve_query
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    Operation,
    QuotedExpression,
    as_written,
    is_event,
    parts_of,
    variables_in,
)
from exactbayes.model.core.queries import (
    Clause,
    EventClause,
    FeatureObservation,
    FixedState,
    QueryCall,
    Subjects,
    probability_call,
    sides_of,
)
from exactbayes.model.features.kind import FeatureStatement
from exactbayes.model.network.folds import MONOIDS
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import keys
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import (
    as_fraction,
    decimal_value,
    divide,
    product,
    round_half_up,
    total,
)
from exactbayes.numbers.terms import Value, phrase
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context, Setting, context_of
from exactbayes.queries.evaluator import QueryEvaluator

# Each part of an event, and each state of a cause, takes an inference.
_MOST_PARTS = 30


class Mistake(Enum):
    """The classic mistakes."""

    ROUNDED = auto()
    SWAPPED = auto()
    NOT_DIVIDED = auto()
    CONDITION_IGNORED = auto()
    REPLACEMENT = auto()
    NO_SMOOTHING = auto()
    NO_SQUARE_ROOT = auto()
    MEAN_SQUARE = auto()
    COMPLEMENT = auto()
    PRIOR_IGNORED = auto()
    NAIVE_BAYES = auto()
    OVERLAP = auto()
    INDEPENDENT_PARTS = auto()
    RATE_AND_MEAN = auto()
    VARIANCE_AND_SD = auto()
    DENSITY = auto()
    START_COUNTED = auto()
    STEP_LEFT_OUT = auto()
    POWER_TOO_HIGH = auto()
    POWER_TOO_LOW = auto()
    STATIONARY = auto()
    BY_COLUMNS = auto()
    DISCOUNT_OUT_OF_STEP = auto()


# For each mistake in reading a distribution: the name that each family's argument is taken for.
_MISREADINGS = {
    Mistake.RATE_AND_MEAN: {
        "exponential": {"rate": "mean", "mean": "rate"},
        "gamma": {"rate": "scale", "scale": "rate"},
    },
    Mistake.VARIANCE_AND_SD: {"normal": {"sd": "variance", "variance": "sd"}},
}


class Slip(NamedTuple):
    """A mistake, and the answer that it gives.

    If that is the answer to another query, or a rounded number, `notation` is how that is written.
    """

    mistake: Mistake
    table: AnswerTable
    notation: str = ""


class _Attempt(NamedTuple):
    """A `Slip` whose answer is still to be computed."""

    mistake: Mistake
    compute: Callable[[], AnswerTable]
    notation: str = ""


def diagnosis(setting: Setting, asked: QueryStatement) -> Slip | None:
    """The slip that accounts for a failed `check` of an answer against one number, if any does."""
    [iteration] = resolve_query(asked, setting.network, setting.recompiler, setting.unusable)
    sides = sides_of(iteration.query.body.expression)
    if not sides or sides[1] != "=" or _has_query(sides[0]) == _has_query(sides[2]):
        return None
    is_query_first = _has_query(sides[0])
    answers = QueryEvaluator(
        context_of(setting._replace(network=iteration.network), iteration.query)
    )
    left, _, right = sides
    query_side, number_side = (left, right) if is_query_first else (right, left)
    try:
        correct, claimed = answers.table(query_side), answers.table(number_side)
    except QueryError:
        return None  # A side is a formula in pieces.
    if correct.variables or claimed.variables:
        return None
    number, text = claimed.cells[()], number_side.term.text
    if _rounds_to(correct.cells[()], text):
        return Slip(Mistake.ROUNDED, claimed, text)

    def query_side_of(comparison: QuotedExpression) -> QuotedExpression:
        left, _, right = sides_of(comparison.expression) or sides
        return left if is_query_first else right

    candidates = slips(setting, asked, query_side_of)
    fitting = [slip for slip in candidates if slip.table.cells.get(()) == number]
    if not fitting:
        fitting = [slip for slip in candidates if _rounds_to(slip.table.cells.get(()), text)]
    return fitting[0] if fitting else None


def _has_query(side: QuotedExpression) -> bool:
    return any(isinstance(part, QueryCall) for part in parts_of(side))


def _rounds_to(value: Value | None, text: str) -> bool:
    """Whether `text` is a nonzero decimal or percentage that `value` rounds to."""
    digits = text.removesuffix("%")
    if (exact := as_fraction(value)) is None or (written := decimal_value(digits)) is None:
        return False
    is_decimal = ("." in text or "%" in text) and "e" not in text.lower() and written != 0
    if not is_decimal:
        return False
    places = len(digits.partition(".")[2])
    scale = 100 if "%" in text else 1
    shifted: Fraction = written * 10**places
    return round_half_up(exact * scale, places) == shifted


def slips(
    setting: Setting,
    asked: QueryStatement,
    part: Callable[[QuotedExpression], QuotedExpression] = lambda whole: whole,
) -> list[Slip]:
    """The slips that change the answer to a query, or to a `part` of it, the likelier first."""

    def answered(
        network: Network,
        recompiler: Recompiler,
        changes: Callable[[Network], Network] = lambda unchanged: unchanged,
    ) -> tuple[QueryEvaluator, QuotedExpression]:
        [iteration] = resolve_query(asked, network, recompiler, setting.unusable)
        context = context_of(setting._replace(network=changes(iteration.network)), iteration.query)
        return QueryEvaluator(context), part(iteration.query.body)

    def answer_if(changes: Callable[[Network], Network]) -> AnswerTable:
        return QueryEvaluator.table(*answered(network, recompiler, changes))

    network, recompiler = setting.network, setting.recompiler
    answers, written = answered(network, recompiler)
    tries: list[_Attempt] = []
    if with_replacement := recompiler.with_replacement:
        tries.append(
            _Attempt(
                Mistake.REPLACEMENT,
                lambda: QueryEvaluator.table(*answered(*with_replacement())),
            )
        )
    if _unsmoothed(network).conditionals != network.conditionals:
        tries.append(_Attempt(Mistake.NO_SMOOTHING, partial(answer_if, _unsmoothed)))
    if isinstance(call := written.expression, QueryCall) and network.shape.timeline:
        tries += _chain_attempts(answers.context, call, answer_if)
    if isinstance(call, QueryCall) and call.function == "P":
        tries += _ProbabilitySlips(answers, call).tries()
    if isinstance(call, QueryCall) and call.function == "P" and (density := _density(call)):
        tries.append(_Attempt(Mistake.DENSITY, partial(answers.table, density)))
    if isinstance(call, QueryCall) and call.function in ("Var", "sd"):
        variance, mean = [
            partial(QueryEvaluator(answers.context).table, call._replace(function=f))
            for f in ("Var", "E")
        ]
        tries.append(_Attempt(Mistake.NO_SQUARE_ROOT, variance))
        tries.append(
            _Attempt(
                Mistake.MEAN_SQUARE,
                lambda: cellwise(
                    answers.context, lambda v, m: v + m * m, [variance(), mean()], call.span
                ),
            )
        )
    for mistake, names in _MISREADINGS.items() if network.has_densities else ():
        if _misread(names, network).conditionals != network.conditionals:
            changes = partial(_misread, names)
            tries.append(_Attempt(mistake, partial(answer_if, changes)))
    try:
        correct, candidates = answers.table(written), []
    except QueryError:
        return []  # The answer is a formula in pieces.
    for mistake, compute, notation in tries:
        with suppress(Error):
            table = compute()
            bare = {variable.name for variable in correct.variables}
            if bare >= {variable.name for variable in table.variables}:
                candidates.append(Slip(mistake, _laid_out(table, correct), notation))
    return [slip for slip in candidates if slip.table.cells != correct.cells]


def _chain_attempts(
    context: Context,
    call: QueryCall,
    answer_if: Callable[[Callable[[Network], Network]], AnswerTable],
) -> list[_Attempt]:
    from exactbayes.queries.chain_slips import ChainSlips

    chain = ChainSlips(context, call, answer_if)
    answers = {
        Mistake.START_COUNTED: chain.miscounted(1),
        Mistake.STEP_LEFT_OUT: chain.miscounted(-1),
        Mistake.DISCOUNT_OUT_OF_STEP: chain.discounted_out_of_step(),
        Mistake.STATIONARY: chain.as_stationary(),
        Mistake.POWER_TOO_HIGH: chain.with_wrong_power(1),
        Mistake.POWER_TOO_LOW: chain.with_wrong_power(-1),
        Mistake.BY_COLUMNS: chain.by_columns(),
    }
    return [_Attempt(mistake, compute) for mistake, each in answers.items() for compute in each]


def _laid_out(table: AnswerTable, like: AnswerTable) -> AnswerTable:
    """`table` with the keys of `like`, matched by name since it may be of another model."""
    places = [[v.name for v in like.variables].index(variable.name) for variable in table.variables]
    cells = {}
    for key in like.cells:
        matching_key: Any = tuple(
            v.find(like.variables[p].states[key[p]]) for v, p in zip(table.variables, places)
        )
        cells[key] = table.cells.get(matching_key, like.cells[key])
    return like._replace(cells=cells)


def _unsmoothed(network: Network) -> Network:
    return network.replacing(table.unsmoothed() for table in network.conditionals.values())


def _density(call: QueryCall) -> QueryCall | None:
    """The `pdf` at the value whose probability a call asks, if that is of a real quantity."""
    match call.subjects.events:
        case [
            EventClause(FlatOperation(first, (*earlier, Operation("=", (right,))), span) as event)
        ]:
            if any(variable.is_real for variable in variables_in([event])):
                left = FlatOperation(first, tuple(earlier), span) if earlier else first
                point = Subjects(expressions=[as_written(left), as_written(right)])
                return call._replace(function="pdf", subjects=point)
    return None


def _misread(names: Mapping[str, Mapping[str, str]], network: Network) -> Network:
    """A network in which some families' arguments are taken for others."""
    from exactbayes.model.densities.tables import DensityTable

    tables = []
    for table in network.conditionals.values():
        if not isinstance(table, DensityTable):
            continue
        laws = {key: table.law(key) for key in keys(table.parents)}
        misread = {
            key: law._replace(
                arguments={names[law.name].get(w, w): n for w, n in law.arguments.items()}
            )
            for key, law in laws.items()
            if law.name in names and law.span  # A row from data was not read at all.
        }
        if misread and table.span:
            rows = laws | misread
            statement = FeatureStatement(
                table.variable, table.parents, table.span, rows, 0, {}, lambda *_: None
            )
            tables.append(table.stated(statement))
    return network.replacing(tables)


class _ProbabilitySlips:
    """The slips in one probability, which are other questions of the same model."""

    def __init__(self, answers: QueryEvaluator, call: QueryCall) -> None:
        self._context, self._call = answers.context, call

    def _p(self, asked: Sequence[Clause], given: Sequence[Clause] = ()) -> AnswerTable:
        return QueryEvaluator(self._context).table(probability_call(asked, given))

    def _combined(self, function: Callable[..., Value], *tables: AnswerTable) -> AnswerTable:
        return cellwise(self._context, function, tables, self._call.span)

    def tries(self) -> Iterator[_Attempt]:
        """Each slip that could apply."""
        asked, given = self._call.subjects.events, self._call.given
        are_events = all(
            isinstance(c, EventClause) or (isinstance(c, FixedState) and not c.forced)
            for c in given
        )
        if given and are_events:
            swapped, joint = probability_call(given, asked), probability_call([*asked, *given], ())
            yield _Attempt(Mistake.SWAPPED, partial(self._p, given, asked), str(swapped.term))
            yield _Attempt(Mistake.NOT_DIVIDED, partial(self._p, [*asked, *given]), str(joint.term))
        yield _Attempt(
            Mistake.COMPLEMENT,
            lambda: self._combined(lambda p: 1 - p, self._p(asked, given)),
        )
        if given:
            yield _Attempt(
                Mistake.CONDITION_IGNORED,
                partial(self._p, asked),
                str(probability_call(asked, ()).term),
            )
        if (
            given
            and len(asked) == 1
            and isinstance(asked[0], FixedState)
            and asked[0].variable.size <= _MOST_PARTS
        ):
            if are_events or any(isinstance(clause, FeatureObservation) for clause in given):
                yield _Attempt(
                    Mistake.PRIOR_IGNORED,
                    partial(self._by_bayes, False),
                )
            if are_events and 1 < len(given) <= _MOST_PARTS:
                yield _Attempt(
                    Mistake.NAIVE_BAYES,
                    partial(self._by_bayes, True),
                )
        is_union, parts = _parts(asked)
        if 1 < len(parts) <= _MOST_PARTS:

            def of_each(function: Callable[..., Value]) -> Callable[[], AnswerTable]:
                return lambda: self._combined(function, *(self._p([part], given) for part in parts))

            if is_union:
                yield _Attempt(
                    Mistake.OVERLAP,
                    of_each(lambda *each: total(each)),
                )
            yield _Attempt(
                Mistake.INDEPENDENT_PARTS,
                of_each(
                    lambda *each: 1 - product(1 - p for p in each) if is_union else product(each)
                ),
            )

    def _by_bayes(self, is_naive: bool) -> AnswerTable:
        """Bayes' rule misapplied: each observation apart if `is_naive`, and otherwise no prior."""
        cause = self._call.subjects.events[0]
        assert isinstance(cause, FixedState)
        given = self._call.given
        groups = [[clause] for clause in given] if is_naive else [given]
        weights: list[AnswerTable] = []
        for state in (cause._replace(state=index) for index in range(cause.variable.size)):
            prior = self._p([state])
            ratios = [self._combined(divide, self._p([state], group), prior) for group in groups]
            tables = [*ratios, prior] if is_naive else ratios
            weights.append(self._combined(lambda *factors: product(factors), *tables))
        shares = [
            self._combined(lambda weight, *every: divide(weight, total(every)), w, *weights)
            for w in weights
        ]
        if cause.state is not None:
            return shares[cause.state]
        cells = {(s, *key): v for s, share in enumerate(shares) for key, v in share.cells.items()}
        return AnswerTable((cause.variable, *shares[0].variables), cells)


def _parts(asked: Sequence[Clause]) -> tuple[bool, Sequence[Clause]]:
    """Whether an event is a union, and what it is the union or the intersection of."""
    items: Sequence[Expression] = ()
    is_union = True
    match asked:
        case [EventClause(Aggregate(monoid, items, True))]:
            is_union = monoid == MONOIDS["any"]
        case [EventClause(FlatOperation(first, operations))] if _are_all_or(operations):
            items = first, *(operation.operands[0] for operation in operations)
        case [
            EventClause(
                FlatOperation(Aggregate(monoid, items), [(">=" | ">" as sign, [bound], *_)])
            )
        ] if monoid == MONOIDS["count"] and _means_at_least_one(sign, bound):
            if not all(map(is_event, items)):
                items = ()
        case _:
            return False, asked
    return is_union, [EventClause(item, phrase(), item.span) for item in items]


def _are_all_or(operations: Sequence[Operation]) -> bool:
    return {operation.operator for operation in operations} == {"or"}


def _means_at_least_one(sign: str, bound: Expression) -> bool:
    """Whether a comparison of a count is `>= 1` or `> 0`."""
    return getattr(bound, "value", None) == (1 if sign == ">=" else 0)
