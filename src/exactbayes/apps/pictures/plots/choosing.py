"""The picture that goes with a query."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import TypeGuard

from exactbayes.apps.pictures.plots.decisions import regions_picture, rule_picture
from exactbayes.apps.pictures.plots.events import DrawnEvent
from exactbayes.apps.pictures.plots.lines import (
    PlottedDistribution,
    Shading,
    cumulative_picture,
    density_picture,
    formula_picture,
)
from exactbayes.apps.pictures.plots.picture import INK, LegendEntry, Picture, colour_of
from exactbayes.apps.pictures.plots.planes import plane_picture
from exactbayes.apps.pictures.plots.sensitivity import sensitivity_picture
from exactbayes.apps.pictures.plots.steps import steps_picture
from exactbayes.apps.pictures.values import value_text, with_value
from exactbayes.base.errors import Error, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.conditions import definitions
from exactbayes.inference.integration.distribution import Distribution, Stretch
from exactbayes.inference.integration.overlay import conditional_density, overlay
from exactbayes.language.resolve.loop_kinds import counts_steps
from exactbayes.language.resolve.queries import QueryStatement, resolve_query
from exactbayes.model.core.expressions import (
    Expression,
    NumericVariableValue,
    QuotedExpression,
    VariableValue,
    as_written,
    number,
    parts_of,
    varies_continuously,
)
from exactbayes.model.core.queries import (
    BareValue,
    Clause,
    EventClause,
    FixedState,
    Query,
    QueryCall,
    Subjects,
    bare_values_in,
    has_inner_query,
)
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.densities.symbols import symbol_of, value_of
from exactbayes.model.derivation import words
from exactbayes.model.network.variable import Key, Variable, assignment, keys
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    NeedsValuesError,
    Number,
    Symbolic,
    UndefinedError,
    compare,
    is_formula,
    slope,
    symbols_of,
)
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.terms import Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context, Setting, context_of
from exactbayes.queries.decision_rule import DecisionRule
from exactbayes.queries.decisions import policy_of
from exactbayes.queries.distributions import DistributionQuestion
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.functions_of import free_parameters, function_of
from exactbayes.queries.question import Question
from exactbayes.queries.waits import UnlistableWaitError

_MARKED = ("quantile", "median", "E")
_RULES = ("bayes_error", "bayes_risk", "decide")


def picture_of(setting: Setting, asked: QueryStatement) -> Picture | None:
    """The picture of a query, or None if it is not of a kind that is drawn here.

    An error says why a query of such a kind cannot be drawn.
    """
    if asked.mode == "ask" and counts_steps(asked):
        return steps_picture(setting, asked)
    if asked.loops or asked.mode not in ("ask", "formula"):
        return None
    asked = asked._replace(explain=False)
    _, network, query = next(
        resolve_query(asked, setting.network, setting.recompiler, setting.unusable)
    )
    try:
        return _QueryPicture(context_of(setting._replace(network=network), query), query).picture()
    except Error as error:
        raise error.at(query.span) from None


def picture_if_any(setting: Setting, asked: QueryStatement) -> Picture | None:
    """The picture that goes beside a query's working, which stands as well without one."""
    try:
        return picture_of(setting, asked)
    except Error:
        return None


class _QueryPicture:
    """Chooses and makes the picture of one resolved query."""

    def __init__(self, context: Context, query: Query) -> None:
        self._context, self._title = context, query.subject.text
        self._expression = query.body.expression
        while isinstance(self._expression, QuotedExpression):
            self._expression = self._expression.expression

    @cached_property
    def _table(self) -> AnswerTable:
        table = QueryEvaluator(self._context).table(self._expression)
        table.require_defined()
        return table

    @property
    def _answered_title(self) -> str:
        """The query, with its answer if that is one value."""
        if self._table.variables:
            return self._title
        return with_value(self._title, self._table.cells[()])

    def picture(self) -> Picture | None:
        call, bare = self._expression, bare_values_in(self._expression)
        if isinstance(call, QueryCall) and call.function in _RULES:
            return self._rule(call)
        if isinstance(call, QueryCall) and call.function == "sensitivity":
            return sensitivity_picture(self._context, call)
        if bare:
            return self._formula(bare)
        if not isinstance(call, QueryCall) or call.versus or has_inner_query(call):
            return None
        if call.subjects.expressions:
            return self._quantity(call)
        return self._event(call) if call.function == "P" else None

    def _is_formula_in_parameters(self) -> bool:
        if not free_parameters(self._context):
            return False
        try:
            return any(map(is_formula, self._table.cells.values()))
        except NeedsValuesError:
            return True

    def _distributions(
        self, quantity: Expression, given: Sequence[Clause], function: str = "pdf"
    ) -> tuple[Sequence[Variable], Mapping[Key, Distribution]]:
        """The bare conditions, and a quantity's distribution in each row that has one."""
        quoted = _quoted(quantity)
        call = QueryCall(function, Subjects(expressions=[quoted]), given, quoted.term, quoted.span)
        question = DistributionQuestion(self._context, call)
        rows, errors = {}, []
        for row in keys(question.given.bare):
            try:
                rows[row] = question.distributions.given(row)
            except UndefinedError as error:
                errors.append(error)
        if not rows:
            raise errors[0]
        return question.given.bare, rows

    def _marginal(self, variable: Variable, given: Sequence[Clause]) -> Distribution:
        """A variable's distribution, under those of some conditions that are not bare."""
        value = NumericVariableValue(variable, value_of(variable), self._expression.span)
        return self._distributions(value, [c for c in given if not _is_bare(c)])[1][()]

    def _series(
        self, quantity: Expression, call: QueryCall, has_value: bool, is_marked: bool = False
    ) -> list[PlottedDistribution]:
        bare, rows = self._distributions(quantity, call.given, call.function)
        series = []
        for row, distribution in rows.items():
            name, marks = assignment(bare, row), []
            if has_value:
                value = self._table.at(bare, row)
                name = name and f"{name}: {value_text(value)}"
                marks = [value] if is_marked and _is_function_of(value) else []
            series.append(PlottedDistribution(name, distribution, marks))
        return series

    def _quantity(self, call: QueryCall) -> Picture | None:
        """The picture of a query whose subject is a number."""
        quantity, *others = call.subjects.expressions
        name, function = quantity.term.text, call.function
        if function == "cdf":
            return cumulative_picture(self._title, name, self._series(quantity, call, False))
        if not varies_continuously(quantity, self._context.values):
            return None
        if function in ("P", "pdf") and not others:
            return density_picture(self._title, name, self._series(quantity, call, False))
        if function not in ("pdf", *_MARKED) or self._is_formula_in_parameters():
            return None
        try:
            series = self._series(quantity, call, True, function in _MARKED)
        except UnlistableWaitError:
            return None
        if function == "pdf" and not DrawnEvent(others, self._context.values).variables:
            point = number(others[0].expression, self._context.values)
            series = [each._replace(marks=[point]) for each in series]
        shading = None
        if function in ("quantile", "median") and len(series) == 1 and series[0].marks:
            [cut] = series[0].marks
            shading = Shading([Stretch(0 - INFINITY, cut, 1)], lambda x: compare(x, cut) <= 0)
        return density_picture(self._answered_title, name, series, shading)

    def _event(self, call: QueryCall) -> Picture | None:
        clauses, values = call.subjects.events, self._context.values
        expressions = [clause.event for clause in clauses if isinstance(clause, EventClause)]
        if not any(varies_continuously(expression, values) for expression in expressions):
            return None
        if self._is_formula_in_parameters():
            return None
        event = DrawnEvent(expressions, values)
        if len(expressions) == len(clauses) and (ways := self._ways(call, event)):
            for draw in ways[:-1]:
                with suppress(NoClosedFormError):
                    return draw()
            return ways[-1]()
        raise QueryError(
            "only an event about one number, or about two continuous variables, can be drawn",
            help="compare one quantity with a number, as in P(X - Y > 0), "
            "or move a part of the event to the right of the bar",
        )

    def _ways(self, call: QueryCall, event: DrawnEvent) -> list[Callable[[], Picture]]:
        """The ways in which an event can be drawn, with the plainest first."""
        variables, ways = event.variables, list[Callable[[], Picture]]()
        if len(variables) == 1:
            ways.append(partial(self._on_line, call, event, variables[0]))
        elif len(variables) == 2 and all(map(_is_real, variables)):
            ways.append(partial(self._in_plane, call, event))
        if event.is_about_one_number():
            is_first = len(variables) == 2 and _is_linear(event)
            place = 0 if is_first else len(ways)
            ways.insert(place, partial(self._on_line, call, event, event.quantities[0]))
        return ways

    def _on_line(self, call: QueryCall, event: DrawnEvent, axis: Expression) -> Picture:
        series = self._series(axis, call, True)
        has_density = any(each.distribution.density for each in series)
        try:
            intervals = event.intervals(axis)
        except Error:
            if has_density:
                raise
            intervals = []  # Each mass is tested by itself.
        shading = Shading(intervals, lambda value: event.holds([axis], [value]))
        return density_picture(self._answered_title, _quoted(axis).term.text, series, shading)

    def _in_plane(self, call: QueryCall, event: DrawnEvent) -> Picture:
        context = self._context
        axes = sorted(event.variables, key=self._age)
        question = Question(context, call)
        if bare := question.given.bare:
            raise QueryError(
                f"a region is drawn for one state of {bare[0]} at a time",
                help=f"give it one, as in {bare[0].fixed(0)}",
            )
        symbols = [VariableSymbol(_quoted(axis).term.text) for axis in axes]
        builder = ContinuousQuantities(context.values)
        for symbol, axis in zip(symbols, axes):
            builder.define(symbol, axis)
        inferred = question.posterior([], None, definitions(builder))
        density = conditional_density(inferred, [], symbols, [definitions(builder)])
        cells = overlay([density.get((), 0)], symbols)
        if any(cell.determined for cell in cells):
            first, second = (symbol.name for symbol in symbols)
            raise NoClosedFormError(
                f"{first} and {second} have no joint density, so this event has no area to shade",
                help=f"compare one quantity with a number, as in P({first} - {second} > 0)",
            )
        support = [cell.region for cell in cells]
        within = [m for r in event.regions(axes, symbols) for s in support if (m := r.meet(s))]
        name = ", ".join(str(clause.term) for clause in call.subjects.events)
        marginals = [self._distributions(axis, call.given)[1][()] for axis in axes]
        # Translators: In a picture's legend: the support of a joint density.
        possible = LegendEntry(words("possible values"), INK, 0.1)
        layers = [(possible, support), (LegendEntry(name, colour_of(0), 0.45), within)]
        return plane_picture(self._answered_title, symbols, marginals, layers, cells)

    def _age(self, axis: Expression) -> int:
        """Where a variable stands among the declarations. Parameters come first."""
        names = list(self._context.network.variables)
        name = axis.variable.name if isinstance(axis, NumericVariableValue) else ""
        return names.index(name) if name in names else -1

    def _rule(self, call: QueryCall) -> Picture | None:
        observed = [
            c.variable for c in call.given if isinstance(c, BareValue | FixedState) and _is_bare(c)
        ]
        if not any(variable.is_numeric for variable in observed):
            return None
        shades = call.function != "decide"
        if shades and self._is_formula_in_parameters():
            return None
        title = self._answered_title if shades else self._title
        is_plane = len(observed) == 2 and all(v.is_numeric and not v.is_count for v in observed)
        if len(observed) > 1 and not is_plane:
            raise QueryError(
                "a decision rule is drawn for one bare variable or two continuous ones, "
                f"and this has {listed(observed)}",
                help=f"leave one out, or give it a value, as in {observed[-1]} = ...",
            )
        context, given = self._context, [c for c in call.given if not _is_bare(c)]
        policy, conditions = policy_of(context, call), context.conditions(given)
        rule = DecisionRule(context, conditions, call.subjects.variables[0], policy, observed)
        if any(stretch.determined for stretch in rule.stretches):
            raise QueryError(
                f"a decision rule is drawn on densities, and {listed(observed)} can have a mass",
                help=f"draw each class by itself, with pdf({observed[0]} | {rule.variable})",
            )
        marginals = [self._marginal(variable, given) for variable in observed]
        if is_plane:
            return regions_picture(title, rule, marginals)
        return rule_picture(title, rule, marginals[0], shades)

    def _formula(self, bare: Sequence[Variable]) -> Picture:
        variable, *others = bare
        if others:
            raise QueryError(
                f"a curve has one variable, and this has {listed(bare)}",
                help=f"leave one of them bare, and write {others[0]} = ... for another",
            )
        symbol = symbol_of(variable)
        formulas: dict[str, list[Part]] = {}
        for region, table in function_of(self._context, self._expression):
            if isinstance(table, AnswerTable):
                for key, value in table.defined:
                    parts = formulas.setdefault(assignment(table.variables, key), [])
                    if _is_function_of(value, symbol):
                        parts.append((region, value))
        if not any(formulas.values()):
            raise QueryError(
                f"this is not one number for each value of {variable}, so it has no curve",
                help=f"give {variable} a value, as in {variable} = 1, or plot a mean",
            )
        call = next(part for part in parts_of(self._expression) if isinstance(part, QueryCall))
        marginal = self._marginal(variable, call.given)
        return formula_picture(self._title, symbol, formulas, marginal)


def _quoted(expression: Expression) -> QuotedExpression:
    return expression if isinstance(expression, QuotedExpression) else as_written(expression)


def _is_bare(clause: Clause) -> bool:
    return isinstance(clause, BareValue) or (
        isinstance(clause, FixedState) and clause.state is None
    )


def _is_real(variable: Expression) -> bool:
    if isinstance(variable, NumericVariableValue):
        return not variable.variable.is_count
    return not isinstance(variable, VariableValue)


def _is_linear(event: DrawnEvent) -> bool:
    """Whether the one quantity of an event is a weighted sum of its variables."""
    symbols = [VariableSymbol("x") for _ in event.variables]
    try:
        value = event.value(event.quantities[0], event.variables, list(map(number_of, symbols)))
    except Error:
        return False
    return not any(symbols_of(slope(value, symbol)) for symbol in symbols)


def _is_function_of(value: Value, *symbols: VariableSymbol) -> TypeGuard[Number]:
    """Whether a value is a finite number, in no other symbols than these."""
    is_number = isinstance(value, int | Fraction | Symbolic) and not isinstance(
        value, bool | Infinity
    )
    return is_number and symbols_of(value) <= set(symbols)
