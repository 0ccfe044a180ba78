"""One side of a query's bar: its events, bare variables, interventions and likelihoods."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from exactbayes.base.errors import Error, QueryError, Span, each_of
from exactbayes.base.text import listed, state_text
from exactbayes.language.resolve.arithmetic import Arithmetic, is_bare_or
from exactbayes.language.resolve.events import CallReader, Events
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Name,
    as_label,
    conjuncts,
    names_in,
)
from exactbayes.language.syntax.phrases import caption, quotation
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    FlatOperation,
    InnerQuery,
    QuotedExpression,
    parts_of,
)
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.core.queries import (
    BareValue,
    Clause,
    EventClause,
    FeatureObservation,
    FixedState,
    ForcedValue,
    Likelihood,
    Measurement,
)
from exactbayes.model.features import KINDS
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import COUNT, REAL, Variable, names
from exactbayes.numbers import terms
from exactbayes.numbers.terms import DisjunctionTerm, Notation, Phrase, State, phrase

_LONGEST_TEXT = 50

# By identity, the nodes that each turn of a `for` has among its conditions, with their clauses once
# those are known.
Repeated: TypeAlias = dict[int, list[Clause] | None]


class Clauses:
    """Resolves the comma list on one side of a query's bar."""

    def __init__(
        self,
        network: Network,
        scope: Scope,
        read_call: CallReader | None = None,
        repeated: Repeated | None = None,
    ) -> None:
        self._repeated = repeated
        self._network = network
        self._scope = scope
        self._events = Events(scope, "argument", read_call)

    def resolve(
        self,
        items: Sequence[nodes.Expression],
        *,
        asked: bool = False,
        averaged: bool = False,
        measures: bool = False,
    ) -> list[Clause]:
        """The clauses of a list.

        A list that is `asked` about has no `do` or `likelihood`. One that is `averaged` over may
        name a continuous variable bare. An equation on real variables is a measurement, unless the
        list is asked about and does not say that it `measures`.
        """
        if self._repeated and not asked:
            resolve = partial(self._resolved, asked=asked, averaged=averaged, measures=measures)
            return self._with_repeats(items, resolve) or resolve(items)
        return self._resolved(items, asked, averaged, measures)

    def _with_repeats(
        self,
        items: Sequence[nodes.Expression],
        resolve: Callable[[Sequence[nodes.Expression]], list[Clause]],
    ) -> list[Clause] | None:
        """The clauses, item by item, if they are plain events and no variable is fixed twice.

        Then no item bears on another, unless it is an `or`, which may not stand beside a comma.
        An error is left for the whole list to raise.
        """
        repeated, clauses = self._repeated or {}, list[Clause]()
        for item in items:
            if not (known := repeated.get(id(item))):
                try:
                    known = resolve([item])
                except Error:
                    return None
                if is_bare_or(item) or not all(map(_is_plain, known)):
                    return None
                if id(item) in repeated:
                    repeated[id(item)] = known
            clauses += known
        fixed = [clause.variable for clause in clauses if type(clause) is FixedState]
        return clauses if len(set(fixed)) == len(fixed) else None

    def _resolved(
        self, items: Sequence[nodes.Expression], asked: bool, averaged: bool, measures: bool
    ) -> list[Clause]:
        self._events.check_commas(items)
        per_item = each_of(
            partial(self._item, asked=asked, averaged=averaged, measures=measures or not asked),
            items,
        )
        clauses = distinct([clause for clauses in per_item for clause in clauses])
        return clauses if asked else supposing(clauses, self._network, averaged)

    def _item(
        self, item: nodes.Expression, asked: bool, averaged: bool, measures: bool
    ) -> list[Clause]:
        match item:
            case Comparison():
                return [self._event(item, measures)]
            case Name(text) if not self._is_event(text):
                if not (asked or averaged) and (numeric := self._without_states(text)):
                    return [BareValue(numeric, numeric.term, item.span)]
                if self._has_prior(text):
                    hint = f"ask for E({text} | ...), sd({text} | ...) or P({text} > 1/2 | ...)"
                    raise QueryError(f"{text} has a prior, and no list of states", item.span, hint)
                variable = self._scope.any_variable(item)
                if not (averaged and variable.is_numeric):
                    variable = self._scope.variable(item)
                return [FixedState(variable, None, item.span)]
            case Call(Name("do"), arguments, ()) if arguments and not asked:
                return list(map(self._intervention, arguments))
            case Call(Name("likelihood")) if not asked:
                return [self._likelihood(item)]
        return [self._event(part, measures) for part in self._parts([item])]

    def _is_event(self, name: str) -> bool:
        """Whether a bare name means that an event happens, and not each state in turn."""
        variable = self._scope.variables.get(name)
        if not variable or variable.states != ("true", "false"):
            return False
        bases = reach(
            [variable], lambda node: self._network.parents[node] if node.role == "define" else ()
        )
        return any(base.role == "event" for base in bases)

    def _without_states(self, name: str) -> Variable | None:
        """The real variable, the endless count or the prior that has this name, if any."""
        parameter, variable = self._network.parameters.get(name), self._scope.variables.get(name)
        if parameter and parameter.prior:
            variable = parameter.prior.variable
        return variable if variable and variable.is_numeric else None

    def _has_prior(self, name: str) -> bool:
        parameter = self._network.parameters.get(name)
        return bool(parameter and parameter.prior)

    def _parts(self, items: Sequence[nodes.Expression]) -> Iterator[nodes.Expression]:
        """The conjuncts of the items. They are cheaper apart: most just rule out some states."""
        for part in conjuncts(items):
            if isinstance(part, nodes.Group):
                self._events.check_commas(part.items)
                yield from self._parts(part.items)
            else:
                yield part

    def _event(self, node: nodes.Expression, measures: bool = False) -> Clause:
        match node:
            case Comparison("=", Name(text), right) if text in self._scope.variables:
                variable = self._scope.variables[text]
                if variable.kind and self._is_observed(variable, right, measures):
                    return observed(
                        variable, self._value(variable, right), quotation(right.span), node.span
                    )
                if self._events.fixed(node):
                    return FixedState(variable, self._events.state(variable, right), node.span)
        event, term = self._events.event(node), quotation(node.span)
        if (
            isinstance(node, Comparison)
            and isinstance(node.left, Name)
            and as_label(node.right)
            and node.span[1:] == node.right.span[1:]
        ):
            # One of `X = (1, 0)`, whose place is only that of its value.
            term = phrase(terms.Identifier(node.left.text), "=", term)
        is_disjunction = isinstance(node, nodes.Chain) and node.operators[0] == "or"
        equalities = self._real_equalities(node) if measures and self._network.has_densities else []
        if equalities and equalities[0].span == node.span and isinstance(event, FlatOperation):
            return measurement(event, term)
        shown = DisjunctionTerm(term) if is_disjunction else term
        return EventClause(event, shown, node.span, equalities)

    def _is_observed(self, variable: Variable, right: nodes.Expression, measures: bool) -> bool:
        """Whether `variable = right` is a text, or a normal feature measured at a plain number."""
        if not variable.is_numeric:
            return True
        is_plain = not any(map(self._varies, names_in(right)))
        return measures and is_plain and variable.kind not in (REAL, COUNT)

    def _varies(self, name: Name) -> bool:
        return name.text in self._scope.variables or self._has_prior(name.text)

    def _real_equalities(self, node: tuple[object, ...]) -> list[QuotedExpression]:
        """The equations on real variables within a node, the outermost first."""
        found: list[QuotedExpression] = []
        if isinstance(node, Call) and node.function.text in QUERIES:
            return found
        if isinstance(node, Comparison) and node.operator == "=":
            variables = self._scope.variables
            used = (name.text for name in names_in(node))
            if any(variables[n].is_real if n in variables else self._has_prior(n) for n in used):
                event = self._events.event(node)
                return [QuotedExpression(event, quotation(node.span), node.span)]
        for part in node:
            if isinstance(part, tuple) and not isinstance(part, Span):
                found += self._real_equalities(part)
        return found

    def _value(self, variable: Variable, right: nodes.Expression) -> Expression:
        if not KINDS[variable.kind].is_text:
            return Arithmetic(self._scope).resolve(right)
        if not (label := as_label(right)):
            raise QueryError("a text is needed here", right.span, "put it in double quotes")
        return Constant(label.text, right.span)

    def _intervention(self, node: nodes.Expression) -> Clause:
        match node:
            case Comparison("=", Name(text), right) if self._has_prior(text):
                hint = f"to fix it, end the query with `where {caption(node.span)}`"
                raise QueryError(f"{text} is a parameter, so `do` does not set it", node.span, hint)
            case Comparison("=", Name() as name, right):
                if (variable := self._scope.any_variable(name)).is_numeric:
                    return self._forced_value(variable, right, node.span)
        is_bare = isinstance(node, Name)
        clause = self.resolve([node], asked=True)[0] if is_bare else self._event(node)
        if not isinstance(clause, FixedState):
            hint = "write do(X=v), or do(X) for each state"
            raise QueryError("`do` sets a variable to one state", node.span, hint)
        if isinstance(self._network.conditionals[clause.variable], DrawnTable):
            message = (
                f"{clause.variable} is drawn from an urn, and `do` "
                "would not say what that leaves in it"
            )
            raise QueryError(message, node.span, "observe it instead, without `do`")
        parents = self._network.parents
        for child in self._network.by_order:
            if clause.variable is child or clause.variable in parents[child]:
                raise QueryError(
                    f"`do` needs causes, but {child} has the parents {names(parents[child])} "
                    "only by the chain rule, which follows the order of declaration",
                    node.span,
                    f"name its causes, as in `assume {child} depends on {names(parents[child])}`",
                )
        return clause._replace(forced=True)

    def _forced_value(self, variable: Variable, value: nodes.Expression, span: Span) -> Clause:
        table = self._network.conditionals[variable]
        if len(getattr(table, "members", ())) > 1 or hasattr(table, "first"):
            message = f"{variable} has a joint density, which does not say what causes what"
            raise QueryError(
                message, span, "give each variable its own line, with its causes in it"
            )
        term = terms.probability([quotation(span)], function="do")
        return ForcedValue(variable, Arithmetic(self._scope).resolve(value), term, span)

    def _likelihood(self, call: Call) -> Clause:
        match call:
            case Call(_, (Name() as name, Entries(entries) as listing), ()):
                variable = self._scope.variable(name)
            case _:
                hint = "write likelihood(X, {yes: 4, no: 1})"
                raise QueryError("`likelihood` takes a variable and its weights", call.span, hint)
        weights: dict[int, Expression] = {}
        for state, node in entries:
            if (index := variable.state(state.text, state.span)) in weights:
                raise QueryError("this state has two weights", state.span, "remove one")
            weights[index] = Arithmetic(self._scope).resolve(node)
        if absent := [state_text(s) for i, s in enumerate(variable.states) if i not in weights]:
            message = f"`likelihood` needs a weight for {listed(absent)} too"
            raise QueryError(message, listing.span, "write 0 for a state that is ruled out")
        return Likelihood(variable, weights, quotation(call.span), call.span)


def _is_plain(clause: Clause) -> bool:
    """Whether a clause fixes a state, or is an event with no query inside it."""
    if isinstance(clause, EventClause):
        return InnerQuery not in map(type, parts_of(clause.event))
    return isinstance(clause, FixedState)


def measurement(equation: FlatOperation, term: Notation) -> Measurement:
    """The measurement that an equation states."""
    *earlier, last = equation.operations
    difference = equation._replace(operations=(*earlier, last._replace(operator="-")))
    return Measurement(difference, term, equation.span)


def observed(
    variable: Variable, value: Expression, shown: Phrase, span: Span
) -> FeatureObservation:
    """The observation of a feature that has no states. A long value is shortened for display."""
    if len(shown.text) > _LONGEST_TEXT:
        start = shown.text[: _LONGEST_TEXT - 10]
        shown = Phrase((State(start.lstrip('"') + "…"),), f'{start}…"')
    return FeatureObservation(variable, value, phrase(variable.term, "=", shown), span)


def supposing(clauses: list[Clause], network: Network, averaged: bool = False) -> list[Clause]:
    """The conditions, with each on a variable that has no prior made a supposition.

    A supposition forces the variable, and so needs no prior.
    """
    conditions: list[Clause] = []
    for clause in clauses:
        if isinstance(clause, FixedState) and not clause.forced:
            is_averaged = averaged and clause.state is None
            if not is_averaged and isinstance(
                network.conditionals[clause.variable], TableWithoutPrior
            ):
                clause = clause._replace(forced=True, is_supposed=True)
        conditions.append(clause)
    return conditions


def distinct(clauses: list[Clause]) -> list[Clause]:
    """The clauses, unless a variable is bare, forced or observed twice."""
    seen: set[Variable] = set()
    for clause in clauses:
        if isinstance(clause, FixedState) and clause.state is not None and not clause.forced:
            continue
        if isinstance(clause, FixedState | FeatureObservation | ForcedValue | BareValue):
            if clause.variable in seen:
                raise QueryError(f"{clause.variable} is listed twice", clause.span, "remove one")
            seen.add(clause.variable)
    return clauses
