"""Reads what a model says of its events."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import itemgetter
from typing import Any

from exactbayes.base.errors import ModelError, Span
from exactbayes.language.resolve.calls import Calls
from exactbayes.language.resolve.clauses import Clauses
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Comparison, Literal, Name, names_in
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Statement
from exactbayes.model.core.expressions import parameters_in
from exactbayes.model.core.facts import Fact, NotLinearError, added, linear
from exactbayes.model.core.queries import EventClause, FixedState, QueryCall, variables_of
from exactbayes.model.network.conditionals import Conditional, EventPlaceholder
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Independence, Network, SourceQuote
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Symbolic


class Facts:
    """Reads the statements that constrain the probabilities of events.

    `known` holds the names of the events, and of the definitions that are made of any.
    """

    def __init__(self, reader: ModelReader, defined: Iterable[Conditional]) -> None:
        self._reader = reader
        events = [EventPlaceholder(v) for v in reader.variables.values() if v.role == "event"]
        tables = {table.variable: table for table in [*events, *defined]}
        others = (EventPlaceholder(v) for v in reader.variables.values() if v not in tables)
        self._network = Network([*tables.values(), *others], parameters=reader.parameters.values())
        self.known = {event.variable.name for event in events}
        for table in tables.values():
            if any(parent.name in self.known for parent in table.parents):
                self.known.add(table.variable.name)

    def is_fact(self, statement: Statement) -> bool:
        """Whether a statement is about events, and so is for `read`."""
        match statement:
            case statements.Line(target):
                return any(name.text in self.known for name in names_in(target))
            case statements.IndependenceStatement(groups, given):
                return any(name.text in self.known for group in (*groups, given) for name in group)
        return isinstance(statement, statements.AssumedComparison | statements.Disjoint)

    def read(self, statement: Statement) -> Iterator[Fact | Independence]:
        quote, scope = SourceQuote(statement.span, one_line(statement.span)), self._reader.scope
        match statement:
            case statements.Line(target, value):
                if isinstance(value, nodes.Entries) or target.function.text == "N":
                    hint = "write one probability, as in P(A) = 0.3"
                    raise ModelError("an event has facts, and no table", statement.span, hint)
                yield self._fact(Comparison("=", target, value, statement.span), quote)
            case statements.AssumedComparison(comparisons):
                yield from (self._fact(comparison, quote) for comparison in comparisons)
            case statements.Disjoint(names):
                self._require_distinct_events(names, quote.span)
                count = nodes.Call(Name("count", False, quote.span), names, (), (), quote.span)
                several = Comparison(">", count, Literal(Fraction(1), "1", quote.span), quote.span)
                yield Fact(
                    [(1, Clauses(self._network, scope).resolve([several]))], 0, (), True, quote
                )
            case statements.IndependenceStatement(groups, given):
                self._require_distinct_events(
                    [name for group in (*groups, given) for name in group], quote.span
                )
                *lists, conditions = (
                    tuple(map(scope.variable, group)) for group in (*groups, given)
                )
                yield Independence(tuple(lists), conditions, quote)

    def _require_distinct_events(self, names: Sequence[Name], span: Span) -> None:
        variables = [self._reader.scope.variable(name) for name in names]
        if len(set(variables)) < max(len(variables), 2):
            raise ModelError("this needs two different events or more, each named once", span)
        self._require_events(variables, span)

    def _require_events(self, variables: Iterable[Variable], span: Span) -> None:
        bases = reach(
            variables, lambda node: self._network.parents[node] if node.role == "define" else ()
        )
        for base in bases:
            if base.role not in ("event", "define"):
                raise ModelError(
                    f"{base} is a variable with a table, and a fact is about events alone",
                    span,
                    "declare it with `event`, or give its table; "
                    f"`check` tests an answer about {base}",
                )

    def _fact(self, comparison: Comparison, quote: SourceQuote) -> Fact:
        sign, *sides, span = comparison
        if sign not in ("=", "<=", ">="):
            raise ModelError(f"a fact cannot use `{sign}`", span, "write `=`, `<=` or `>=`")
        resolved = [Calls(self._network, self._reader.scope).body(s).expression for s in sides]
        try:
            left, right = (linear(side, _Values(self._reader, span)) for side in resolved)
        except NotLinearError as error:
            error.hints.append(
                "to state independence, write `assume A, B "
                "independent`; to test this, put `check` first"
            )
            raise
        difference = added([left, right.scaled(-1)]).scaled(-1 if sign == "<=" else 1)
        for _, call in difference.terms:
            self._require_probability(call)
            if call.given and len(difference.terms) > 1:
                hint = (
                    "multiply it out: P(A | B) is P(A and B) / P(B); "
                    "or write `assume A, B independent`"
                )
                raise ModelError(
                    "a conditional probability can be compared only with a number", call.span, hint
                )
        coefficients = [difference.constant, *(multiple for multiple, _ in difference.terms)]
        if not difference.terms or any(isinstance(c, Symbolic) for c in coefficients):
            raise ModelError(
                "a fact compares probabilities with fractions",
                span,
                "write one such as `assume P(A) >= 1/2`",
            )
        terms = [(multiple, call.subjects.events) for multiple, call in difference.terms]
        return Fact(terms, difference.constant, difference.terms[0][1].given, sign == "=", quote)

    def _require_probability(self, call: QueryCall) -> None:
        """Refuse a call unless it is P(...) of events, in which every parameter has a value."""
        self._require_events(variables_of(call), call.span)
        if call.function != "P" or not any(variables_of(call._replace(given=()))):
            raise ModelError(
                "a fact is about probabilities", call.span, "write one such as P(A or B)"
            )
        for clause in [*call.subjects.events, *call.given]:
            if isinstance(clause, EventClause):
                for name in parameters_in(clause.event):
                    # The look-up demands a value, and records that the model depends on it.
                    _Values(self._reader, clause.span)[name]
            elif not isinstance(clause, FixedState) or clause.forced or clause.state is None:
                hint = "write one such as P(A | not B)"
                raise ModelError("each part of a fact is an event", clause.span, hint)


class _Values(dict[str, Any]):
    """The values of the parameters in a fact. Another value builds the model again."""

    def __init__(self, reader: ModelReader, span: Span) -> None:
        self._reader, self._span = reader, span

    def __missing__(self, name: str) -> Any:
        return self._reader.shaped_by(
            DeferredNumber(frozenset([name]), itemgetter(name)), self._span
        )
