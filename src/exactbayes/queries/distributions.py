"""pdf, cdf, and P of a quantity: its whole distribution, or its density at a point."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, count, islice

from exactbayes.base.errors import QueryError
from exactbayes.inference.integration.cumulative import distribution_function
from exactbayes.inference.integration.distribution import (
    Distribution,
    Distributions,
    Mass,
    Stretch,
)
from exactbayes.inference.integration.point_density import PointDensities
from exactbayes.model.core.expressions import (
    FlatOperation,
    Operation,
    ParameterValue,
    is_event,
    plain_variable,
    variables_in,
)
from exactbayes.model.core.functions import usage_hint
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    UndefinedError,
    are_equal,
    compare,
    short_text,
)
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.terms import (
    FormulaPiece,
    FunctionTerm,
    Interval,
    PiecewiseFormula,
    Solution,
    Undefined,
    Value,
    probability,
)
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question


@cache
def _symbol_called(name: str) -> VariableSymbol:
    """The one symbol of this name in answers, so that their formulas can be joined."""
    return VariableSymbol(name)


class DistributionQuestion(Question):
    """A question about the distribution of one `quantity`, which `distributions` has for each row.

    A formula in the quantity's value calls it `name`. Unless the quantity `is_named`, that is the
    first of two letters that the model does not use. If it holds an endless `first` or `count`, its
    distributions are `waits`.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.quantity = call.subjects.expressions[0]
        expression = self.quantity.expression
        if is_event(expression):
            raise QueryError(
                f"`{call.function}` is about a number, and this is an event",
                self.quantity.span,
                f"{usage_hint(call.function)}; for the probability of an event, ask for P(...)",
            )
        self.variable = plain_variable(expression)
        if self.variable:
            self.require_one_side([self.variable])
        taken = {*context.network.variables, *context.values}
        letters = chain("xuvzwy", (f"x{number}" for number in count(1)))
        self.letter, self.other_letter = islice((n for n in letters if n not in taken), 2)
        self.is_named = bool(self.variable) or isinstance(expression, ParameterValue)
        self.name = self.letter
        if self.variable:
            self.name = self.variable.name
        elif isinstance(expression, ParameterValue):
            self.name = expression.name
        self.waits = None
        used = variables_in([expression]) if context.network.shape.timeline else ()
        if any(variable.is_numeric and variable.role == "link" for variable in used):
            from exactbayes.queries.waits import WaitDistributions

            self.waits = WaitDistributions(self.quantity, context.values, self.posterior)
        self.distributions = self.waits or Distributions(expression, context.values, self.posterior)

    def term(self, row: Key) -> FunctionTerm:
        """The call for one row."""
        subjects = [expression.term for expression in self.call.subjects.expressions]
        return probability(subjects, self.given.at(row).terms, self.call.function)

    def formula(self, stretches: Sequence[Stretch], has_low: bool = False) -> Value:
        """A function that is 0 outside some stretches. It is plain if one fills the line."""
        symbol = _symbol_called(self.name)
        pieces = []
        for low, high, function in stretches:
            start, end = (None if isinstance(n, Infinity) else n for n in (low, high))
            value = substituted(function, {X: number_of(symbol)})
            if start is None and end is None:
                return value
            interval = Interval(start, end, has_low and start is not None, False)
            pieces.append(FormulaPiece(Solution(self.name, (interval,)), value))
        return PiecewiseFormula(tuple(pieces), 0)


class Density(DistributionQuestion):
    """`pdf` of a quantity: the formula of its density."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.table = self.tabulate(self._density)

    def _density(self, row: Key) -> Value:
        distribution, name = self.distributions.given(row), self.quantity.term
        if not distribution.has_masses:
            return self.formula(distribution.density)
        if not distribution.density:
            hint = f"ask for P({name}), P({name} = 1) or cdf({name})"
            raise UndefinedError(f"{name} is discrete, so it has no density", help=hint)
        values = [mass.value for mass in distribution.masses]
        which = f"the value {short_text(values[0])}" if values else "each of some values"
        raise UndefinedError(
            f"{name} has no density, since {which} has a probability of its own",
            help=f"ask for cdf({name}), or add a condition that leaves such values out",
        )


class Cumulative(DistributionQuestion):
    """`cdf`: the formula of the probability that a quantity is at most a value."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.table = self.tabulate(self._cumulative)

    def _cumulative(self, row: Key) -> Value:
        return self.formula(distribution_function(self.distributions.given(row)), has_low=True)


class ValueProbabilities(DistributionQuestion):
    """`P` of a quantity: the probability of each of the `values` that can occur."""

    is_probability = True

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.rows: dict[Key, Distribution | Undefined] = {}
        for row in keys(self.given.bare):
            try:
                self.rows[row] = self.distributions.given(row)
            except UndefinedError as error:
                self.rows[row] = Undefined.from_error(error, call.span)
        self.has_density = any(
            isinstance(d, Distribution) and d.density for d in self.rows.values()
        )

    def tabulate_values(self) -> None:
        """Set the table. The quantity must have no density."""
        name = self.quantity.term
        if self.context.setting.varied:
            raise QueryError(
                f"the values that {name} can take may change with the parameter",
                self.quantity.span,
                f"ask about one value, as in P({name} = 1)",
            )
        masses = {r: self._masses(d) for r, d in self.rows.items() if isinstance(d, Distribution)}
        if not masses:
            raise next(d for d in self.rows.values() if isinstance(d, Undefined)).why()
        self.values = in_order(mass.value for each in masses.values() for mass in each)
        column = self.context.column_of_values(self.values)
        self.require_rows([column, *self.given.bare])
        cells: dict[Key, Value] = {}
        for row, distribution in self.rows.items():
            waiting = masses.get(row, [])[::-1]
            for place, value in enumerate(self.values):
                if isinstance(distribution, Undefined):
                    cells[place, *row] = distribution
                elif waiting and not compare(waiting[-1].value, value):
                    cells[place, *row] = waiting.pop().probability
                else:
                    cells[place, *row] = 0
        self.table = AnswerTable((column, *self.given.bare), cells, 1)

    def _masses(self, distribution: Distribution) -> list[Mass]:
        name = self.quantity.term
        if any(isinstance(end, Infinity) for run in distribution.runs for end in run[:2]):
            raise QueryError(
                f"{name} has endlessly many values, so they cannot be listed",
                self.quantity.span,
                f"ask for a value or a range, as in P({name} = 2) or P({name} <= 2); or for "
                f"E({name}) or cdf({name})",
            )
        listed = (mass for run in distribution.runs for mass in run.masses())
        return Distribution([*distribution.masses, *listed]).masses


class DensityAtPoint(Question):
    """`pdf` at a point: the density of left minus right at 0, which is the same on both sides."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.quantity, self.point = call.subjects.expressions
        if is_event(self.quantity.expression):
            raise self.misuse("`pdf` is about a number, and this is an event")
        less = Operation("-", (self.point.expression,), call.span, str(self.quantity.term))
        difference = FlatOperation(self.quantity.expression, (less,), call.span)
        self.densities = PointDensities(difference, context.values, self.posterior)
        self.table = self.tabulate(self._density)

    def _density(self, row: Key) -> Number:
        name, point = self.quantity.term, self.point.term
        sides = self.densities.given(row)
        if sides is None:
            raise UndefinedError(
                f"{name} = {point} has a mass, or probability of its own, so it has no density",
                help=f"ask for P({name} = {point})",
            )
        below, above = sides
        if not are_equal(below, above):
            raise UndefinedError(
                f"the density of {name} has a jump at {point}: "
                f"it is {short_text(below)} just below, and {short_text(above)} just above",
                help=f"ask just to one side, or for the whole formula, pdf({name})",
            )
        return above


def probabilities_or_density(context: Context, call: QueryCall) -> Question:
    """The question for `P` of a quantity, which is its `pdf` if it is continuous."""
    question = ValueProbabilities(context, call)
    if question.has_density:
        return Density(context, call)
    question.tabulate_values()
    return question
