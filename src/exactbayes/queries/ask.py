"""One query statement, from its parameters' values to its table."""

from typing import TYPE_CHECKING

from exactbayes.errors import Error, ModelError, QueryError
from exactbayes.expressions.arithmetic import constant
from exactbayes.expressions.scope import Scope
from exactbayes.inference.kernel import picker
from exactbayes.numbers import Number, short_text
from exactbayes.queries.answers import Answer, Code, Grid, Remark, Step, Table, Undefined, single
from exactbayes.queries.context import Context, Setting, with_symbols
from exactbayes.queries.evaluator import Answers
from exactbayes.syntax.nodes import Comparison
from exactbayes.syntax.statements import Query
from exactbayes.text import counted, listed, name_text, state_text

if TYPE_CHECKING:
    from exactbayes.queries.solving import Solved

_SHOWN_FAILURES = 20


def parameter_values(setting: Setting, query: Query) -> dict[str, Number]:
    """The parameters that have values in a query."""
    parameters = setting.network.parameters
    defaults = dict(setting.network.defaults)
    scope = Scope(setting.network.variables, dict.fromkeys(parameters, 0), setting.unusable)
    given: dict[str, Number] = {}
    for name, expression in query.bindings:
        scope.parameter(name)
        if name.text in given or (query.unknown and name.text == query.unknown.text):
            raise QueryError(f"{name_text(name.text)} is set twice", name.span, "remove one")
        valueless: dict[str, Error] = {
            other: QueryError(f"{name_text(other)} has no value to compute with")
            for other in parameters
        }
        given[name.text] = constant(expression, Scope(scope.variables, defaults, valueless))
    if query.unknown:
        scope.parameter(query.unknown)
        defaults.pop(query.unknown.text, None)
    return given if query.mode == "formula" else defaults | given


class Asked:
    """A query that has been worked out: by `solved` if it is a `solve`, else by `answers`."""

    def __init__(self, setting: Setting, query: Query) -> None:
        self.setting = setting
        self.query = query
        self.solved: Solved | None = None
        self.answers: Answers | None = None
        try:
            self.values = parameter_values(setting, query)
            self.table = self._solve() if query.unknown else self._evaluate()
            self.table.require_defined()
        except Error as error:
            for single_error in error.errors:
                single_error.at(query.span)
            raise

    def context(self) -> Context:
        """The model with this query's values, and a symbol for each other parameter."""
        try:
            return Context(self.setting, with_symbols(self.setting.network, self.values))
        except (ModelError, QueryError) as error:
            shown = [f"{name_text(n)} = {short_text(v)}" for n, v in self.values.items()]
            cause = f"with {listed(shown)}" if shown else "with its parameters as symbols"
            error.related.append((self.query.span, f"this query asks for the model {cause}"))
            raise

    def _evaluate(self) -> Table:
        self.answers = Answers(self.context())
        return self.answers.evaluate(self.query.expression)

    def _solve(self) -> Table:
        from exactbayes.queries.solving import Solved

        assert self.query.unknown
        name = self.query.unknown.text
        self.solved = Solved(self.setting, self.values, self.query.expression, name)
        return self.solved.table

    def answer(self) -> Answer:
        answer = Answer(
            self.query.text, self.table, equates=not (self.query.bindings or self.solved)
        )
        if self.answers is None:
            return answer._replace(heading="where it holds")
        context = self.answers.context
        details: tuple[Step, ...] = ()
        if self.query.mode == "check":
            details = self._failures(self.answers)
            answer = answer._replace(table=single(not details), failed=bool(details))
        elif question := self.answers.questions.get(self.query.expression.span):
            answer = answer._replace(heading=question.heading, columns=question.columns())
            details = question.details()
        remarks = tuple(Remark(f"{remark}.") for remark in context.remarks)
        return answer._replace(details=details + remarks, notes=tuple(context.notes))

    def _failures(self, answers: Answers) -> tuple[Step, ...]:
        expression, table = self.query.expression, self.table
        if not all(isinstance(value, bool | Undefined) for value in table.cells.values()):
            hint = "write one such as `check P(A=1) = 1/2`"
            raise QueryError("`check` needs a comparison", expression.span, hint)
        if not (wrong := [key for key, value in table.cells.items() if value is not True]):
            return ()
        headings, sides = ["holds"], [table]
        if isinstance(expression, Comparison):
            headings, sides = ["left side", "right side"], list(answers.sides[expression.span])
        rows = tuple(
            (
                *(Code(state_text(v.states[state])) for v, state in zip(table.variables, key)),
                *(side.cells[picker(table.variables, side.variables)(key)] for side in sides),
            )
            for key in wrong[:_SHOWN_FAILURES]
        )
        labels = [Code(str(variable)) for variable in table.variables]
        grid = Grid((*labels, *headings), rows, len(labels))
        if len(wrong) <= _SHOWN_FAILURES:
            return (grid,)
        return grid, Remark(f"It fails in {counted(len(wrong) - _SHOWN_FAILURES, 'more row')}.")
