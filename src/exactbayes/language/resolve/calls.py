"""Calls of the query functions, each by its signature, and arithmetic on their answers."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import call
from typing import Any

from exactbayes.base.errors import Error, QueryError, UnknownNameError, each_of
from exactbayes.base.text import family_of, name_text, nearest, state_text, suggestion
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.clauses import Clauses, Repeated
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.numerals import with_named_numerals
from exactbayes.language.resolve.rows import advice_for
from exactbayes.language.resolve.scope import CONSTANT_HINTS, Scope
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Name, as_label
from exactbayes.language.syntax.phrases import quotation
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    ParameterValue,
    QuotedExpression,
    is_event,
)
from exactbayes.model.core.functions import DENSITIES, FUNCTIONS, QUERIES, ArgumentKind
from exactbayes.model.core.operators import ARITHMETIC
from exactbayes.model.core.queries import (
    BareValue,
    ByState,
    FixedState,
    QueryCall,
    Subjects,
    bare_values_in,
    misuse,
)
from exactbayes.model.network.conditionals import require_finished
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import INFINITY
from exactbayes.numbers.terms import Actions

_CONSTANTS = {"true": True, "false": False, "oo": INFINITY}


class Calls(Arithmetic):
    """Resolves the top level of a query: calls such as P(...), and arithmetic on them."""

    def __init__(self, network: Network, scope: Scope, repeated: Repeated | None = None) -> None:
        super().__init__(scope, "query")
        self._network = network
        self._clauses = Clauses(network, scope, self._call, repeated)
        # The variables with no list of states that have stood as numbers, outside any call.
        self._numeric_names: list[Name] = []
        self._calls_read = 0

    def body(self, node: nodes.Expression) -> QuotedExpression:
        """Resolve a whole query. A variable may stand as a number if it is a bare condition."""
        body = self.written(node)
        bare = {variable.name for variable in bare_values_in(body)} if self._numeric_names else ()
        for name in self._numeric_names:
            if name.text not in bare:
                self.scope.parameter(name)  # This raises.
        return body

    def written(self, node: nodes.Expression) -> QuotedExpression:
        """Resolve a node, and keep its source text for the working to quote."""
        return QuotedExpression(self.resolve(node), quotation(node.span), node.span)

    def resolve(self, node: nodes.Expression) -> Expression:
        expression = super().resolve(node)
        if isinstance(node, nodes.Group):
            return QuotedExpression(expression, quotation(node.span), node.span)
        return expression

    def leaf(self, node: nodes.Expression) -> Expression:
        if isinstance(node, Name):
            return self._named(node)
        if isinstance(node, nodes.Call):
            if node.function.text not in QUERIES:
                raise _no_query(node.function)
            before = len(self._numeric_names)
            resolved = self._call(node)
            for name in self._numeric_names[before:]:
                self.scope.parameter(name)  # This raises.
            return resolved
        raise QueryError("this is not a query", node.span, "an event goes inside P(...)")

    def _named(self, name: Name) -> Expression:
        scope = self.scope
        if (variable := scope.variables.get(name.text)) and variable.is_numeric:
            self._numeric_names.append(name)
            return ParameterValue(name.text, name.span)
        if scope.knows(name.text):
            return scope.parameter(name)
        if name.quoted:
            return Constant(name.text, name.span)
        if name.text in _CONSTANTS:
            return Constant(_CONSTANTS[name.text], name.span)
        if name.text in scope.families or family_of(name.text)[0] in scope.families:
            scope.any_variable(name)  # This raises, with a hint about the family.
        if name.text in QUERIES:
            raise QueryError("a query needs its brackets", name.span, f"write {name.text}(...)")
        if name.text in CONSTANT_HINTS:
            message = f"nothing is called {name.text}"
            raise UnknownNameError(message, name.span, CONSTANT_HINTS[name.text])
        near = nearest(name.text, [*scope.parameters, *QUERIES, *scope.variables])
        hint = f"did you mean {near}?" if near else "a query looks like P(X=1 | Y=0)"
        raise UnknownNameError(f"nothing is called {name_text(name.text)}", name.span, hint)

    def compare(self, comparison: nodes.Comparison) -> Expression:
        operator, left, right, span = comparison
        if as_label(left) and isinstance(right, nodes.Call) and right.function.text == "decide":
            left, right = right, left
        elif operator == "=" and isinstance(left, Name):
            self._refuse_assignment(left, right)
        one, actions = self.written(left), None
        match one.expression:
            case QueryCall("decide", Subjects(variables=[variable])) | QueryCall(
                "bounds",
                Subjects(
                    expressions=[
                        QuotedExpression(QueryCall("decide", Subjects(variables=[variable])))
                    ]
                ),
            ):
                if variable.role != "event":  # Its loss may be at fault.
                    require_finished([self._network.conditionals[variable]])
                loss = self._network.losses.get(variable)
                actions = Variable("", loss.costs if loss else variable.states)
        other = QuotedExpression(self._comparand(right, actions), quotation(right.span), right.span)
        return self.apply(operator, span, one, other)

    def _refuse_assignment(self, name: Name, value: nodes.Expression) -> None:
        scope, shown = self.scope, name_text(name.text)
        if name.quoted or name.text in _CONSTANTS or scope.knows(name.text):
            return
        if any(used.text in scope.variables for used in nodes.names_in(value)):
            hint = f"to name a function of variables, write `define {shown} = ...`"
        elif (
            isinstance(value, nodes.Call)
            and value.function.text != "exp"
            and (advice := advice_for(value, shown, f"variable {shown} ~ "))
        ):
            hint = advice
        else:
            hint = f"to name a number, write `param {shown} = ...`"
        raise UnknownNameError(f"nothing is called {shown}", name.span, hint)

    def _comparand(self, node: nodes.Expression, actions: Variable | None) -> Expression:
        """The other side of a comparison, which may be an action or a whole distribution."""
        if isinstance(node, nodes.Entries):
            entries = [
                (s.text, s.span, self._comparand(value, actions)) for s, value in node.entries
            ]
            return ByState(entries, node.span)
        if not (actions and (label := as_label(node))):
            return self.resolve(node)
        if (index := actions.find(label.text)) is None:
            hint = suggestion(label.text, actions.states, "actions")
            raise UnknownNameError(f"there is no action {state_text(label.text)}", label.span, hint)
        return Constant(Actions((actions.states[index],)), node.span)

    def _call(self, node: nodes.Call) -> QueryCall:
        name, argument_kind = node.function.text, FUNCTIONS[node.function.text].argument_kind
        if argument_kind not in ("query", "answer", "starts") and self._network.has_numerals:
            read = partial(with_named_numerals, scope=self.scope)
            arguments, given, versus = (tuple(map(read, items)) for items in node[1:4])
            node = nodes.Call(node.function, arguments, given, versus, node.span)
        if bool(node.versus) != (argument_kind == "evidence"):
            needed = f"`{name}` compares two hypotheses, with `vs` between them"
            raise _misuse(node, "only LR takes `vs`" if node.versus else needed)
        # `_nodes` reads both sides of the bar itself.
        given = () if argument_kind == "nodes" else node.given
        readers: list[Callable[[], Any]] = [
            partial(_SUBJECT_READERS[argument_kind], self, node),
            partial(self._clauses.resolve, given, averaged=argument_kind == "average"),
            partial(self._clauses.resolve, node.versus) if node.versus else list,
        ]
        earlier_calls = self._calls_read = self._calls_read + 1
        subjects, conditions, alternative = each_of(call, readers)
        bare = next((clause for clause in conditions if isinstance(clause, BareValue)), None)
        if bare and name == "map":
            message = f"`map` needs a value for {bare.variable}, which has no list of states"
            hint = f"write {bare.variable} = ..., or ask `decide` for the best state at each value"
            raise QueryError(message, bare.span, hint)
        name = "pdf" if subjects.may_be_discrete else name
        term, nests = quotation(node.span), self._calls_read > earlier_calls
        return QueryCall(name, subjects, conditions, term, node.span, alternative, nests)

    # The subjects of a call, by what its function takes.

    def _events(self, node: nodes.Call) -> Subjects:
        match node:
            case nodes.Call(Name("P"), (argument,)) if self._is_quantity(argument):
                quantity = self._on_variables(argument)
                if not is_event(quantity.expression) and self._varies(argument):
                    return Subjects(expressions=[quantity], may_be_discrete=True)
        return Subjects(
            events=self._clauses.resolve(node.arguments, asked=True, measures=bool(node.versus))
        )

    def _is_quantity(self, node: nodes.Expression) -> bool:
        """Whether a node may be a number that has no list of states."""
        match _ungrouped(node):
            case Name(text):
                variable = self.scope.variables.get(text)
                return variable.is_numeric if variable else self._varies(node)
            case nodes.Call(Name(function)):
                kind = FUNCTIONS[function].argument_kind if function in FUNCTIONS else None
                return kind in ("numbers", "list")
            case nodes.Chain(operators):
                return operators[0] in ARITHMETIC
            case nodes.Prefix(sign):
                return sign == "-"
        return False

    def _varies(self, node: nodes.Expression) -> bool:
        """Whether a node names a variable or a prior."""
        priors = {name for name, parameter in self._network.parameters.items() if parameter.prior}
        names = {name.text for name in nodes.names_in(node)}
        return not (names.isdisjoint(priors) and names.isdisjoint(self.scope.variables))

    def _variable(self, node: nodes.Call) -> Subjects:
        match node.arguments:
            case (Name() as name,):
                return Subjects(variables=[self.scope.variable(name)])
        raise _misuse(node, f"`{node.function.text}` is about one variable, with no state")

    def _sources(self, node: nodes.Call) -> Subjects:
        match node.arguments:
            case (Name() as first, nodes.Everything()):
                return Subjects(variables=[self.scope.variable(first)])
            case (Name() as first, Name() as second):
                return Subjects(variables=[self.scope.variable(first), self.scope.variable(second)])
        raise _misuse(node, f"`{node.function.text}` is about two variables, with no states")

    def _variables(self, node: nodes.Call) -> Subjects:
        if node.arguments and isinstance(node.arguments[0], nodes.Everything):
            return Subjects()
        clauses = self._clauses.resolve(
            node.arguments, asked=True, averaged=node.function.text == "VPI"
        )
        variables = [c.variable for c in clauses if isinstance(c, FixedState) and c.state is None]
        if not variables or len(variables) < len(clauses):
            needs = "needs variables, with no states, whose states it can choose"
            if node.function.text == "entropy":
                needs = "needs variables, with no states; `define` an event or a sum first"
            raise _misuse(node, f"`{node.function.text}` {needs}")
        return Subjects(variables=variables)

    def _quantity(self, node: nodes.Call) -> Subjects:
        if len(node.arguments) != 1:
            if len(written := {argument.span.text for argument in node.arguments}) == 1:
                self.scope.any_variable(Name(written.pop(), False, node.arguments[0].span))
            raise _misuse(node, f"`{node.function.text}` is about one quantity")
        match node:
            case nodes.Call(Name("mode"), (Name(text),)) if text in self.scope.variables:
                if str in map(type, (variable := self.scope.variables[text]).labels):
                    message = f"`mode` is about a number, and the states of {variable} are not"
                    hint = f"map({variable}) gives its likeliest states"
                    raise QueryError(message, node.span, hint)
        return Subjects(expressions=[self._on_variables(node.arguments[0])])

    def _point(self, node: nodes.Call) -> Subjects:
        match tuple(map(_ungrouped, node.arguments)):
            case (nodes.Comparison("=", left, right),):
                return Subjects(expressions=[self._on_variables(left), self._on_variables(right)])
        return self._quantity(node)

    def _level(self, node: nodes.Call) -> Subjects:
        if len(node.arguments) != 2:
            raise _misuse(node, f"`{node.function.text}` takes a quantity and a level")
        quantity, level = node.arguments
        if self._varies(level):
            raise _misuse(node, "the level is a number, and comes after the quantity")
        written = QuotedExpression(
            Arithmetic(self.scope).resolve(level), quotation(level.span), level.span
        )
        return Subjects(expressions=[self._on_variables(quantity), written])

    def _pair(self, node: nodes.Call) -> Subjects:
        if len(node.arguments) != 2:
            raise _misuse(node, f"`{node.function.text}` is about two quantities")
        return Subjects(expressions=list(map(self._on_variables, node.arguments)))

    def _nodes(self, node: nodes.Call) -> Subjects:
        """The variables left of the bar, and those right of it."""
        priors = {cause.name: cause for causes in self._network.hidden.values() for cause in causes}
        if not all(isinstance(argument, Name) for argument in (*node.arguments, *node.given)):
            raise _misuse(node, f"`{node.function.text}` takes variables alone, with no states")

        def named(name: Any) -> Variable:
            is_prior = name.text in priors and name.text in self.scope.parameters
            return priors[name.text] if is_prior else self.scope.any_variable(name)

        variables, known = (list(map(named, side)) for side in (node.arguments, node.given))
        return Subjects(variables=variables, known=known)

    def _quantities(self, node: nodes.Call) -> Subjects:
        quantities: list[Variable | QuotedExpression] = []
        for argument in node.arguments:
            variable = (
                self.scope.variables.get(argument.text) if isinstance(argument, Name) else None
            )
            is_numeric = (
                variable.is_numeric if variable else argument.span.text in self.scope.parameters
            )
            if isinstance(argument, Name) and not is_numeric:
                quantities.append(self.scope.variable(argument))
            else:
                quantities.append(self._on_variables(_ungrouped(argument)))
        return Subjects(compared=quantities)

    def _on_variables(self, node: nodes.Expression) -> QuotedExpression:
        return QuotedExpression(
            Events(self.scope, "argument", self._call).resolve(node),
            quotation(node.span),
            node.span,
        )

    def _query(self, node: nodes.Call) -> Subjects:
        match node:
            case nodes.Call(_, (query, Name() as name), ()):
                parameter = self.scope.parameter(name)
                self.scope.require_free(name)
                return Subjects(expressions=[self.written(query)], parameter=parameter.name)
        raise _misuse(node, f"`{node.function.text}` takes a query, and a parameter or a cell")

    def _answer(self, node: nodes.Call) -> Subjects:
        if len(node.arguments) != 1 or node.given:
            raise _misuse(node, f"`{node.function.text}` takes one query")
        return Subjects(expressions=[self.written(node.arguments[0])])

    def _starts(self, node: nodes.Call) -> Subjects:
        """A `long_run` query whose last conditions are bare starts, which are listed after it."""
        query, *starts = node.arguments
        if not starts:
            raise _no_endless_family(node)
        variables = [self.scope.variable(name) for name in starts if isinstance(name, Name)]
        return Subjects(expressions=[self.written(query)], variables=variables)

    def _family(self, node: nodes.Call) -> Subjects:
        match node.arguments:
            case (Name(text),) if self._network.shape.timeline:
                if text in self.scope.variables:
                    return Subjects(variables=[self.scope.variables[text]])
                raise _misuse(node, "`classes` is about a family whose one index is its step")
        raise _no_endless_family(node)

    def _nothing(self, node: nodes.Call) -> Subjects:
        if node.arguments:
            raise _misuse(node, f"`{node.function.text}` takes nothing")
        return Subjects()


# How a query's subjects are resolved, for each kind of argument that a query takes.
_SUBJECT_READERS: Mapping[ArgumentKind, Callable[[Calls, nodes.Call], Subjects]] = {
    "events": Calls._events,
    "evidence": Calls._events,
    "variable": Calls._variable,
    "average": Calls._variable,
    "variables": Calls._variables,
    "quantity": Calls._quantity,
    "quantities": Calls._quantities,
    "query": Calls._query,
    "answer": Calls._answer,
    "starts": Calls._starts,
    "family": Calls._family,
    "point": Calls._point,
    "level": Calls._level,
    "pair": Calls._pair,
    "sources": Calls._sources,
    "nodes": Calls._nodes,
    "nothing": Calls._nothing,
}


def _ungrouped(node: nodes.Expression) -> nodes.Expression:
    while isinstance(node, nodes.Group) and len(node.items) == 1:
        node = node.items[0]
    return node


def _misuse(node: nodes.Call, message: str) -> Error:
    return misuse(node.function.text, message, node.span)


def _no_endless_family(node: nodes.Call) -> Error:
    hint = "declare a family with no last member, as in `variable X[0..] in {a, b}`"
    return QueryError(f"`{node.function.text}` is about an endless family", node.span, hint)


def _no_query(name: Name) -> UnknownNameError:
    function = FUNCTIONS[name.text]
    if function.argument_kind == "condition":
        hint = f"it is a condition: P(Y | {name.text}{function.example})"
    elif name.text in DISTRIBUTIONS:
        hint = f"declare `variable X ~ {name.text}{function.example}`, and ask P(X=1)"
        if name.text == "binomial":
            hint += "; the coefficient is choose(n, k)"
    elif name.text == "density":
        hint = "ask for pdf(X), or for pdf(X = 1/2) at one point"
    elif name.text in DENSITIES:
        hint = f"declare `variable X ~ {name.text}{function.example}`, and ask P(X < 1/2)"
    else:
        hint = f"{name.text}(...) = ... gives {function.help}; a query asks for P(...)"
    return UnknownNameError(f"there is no query called {name.text}", name.span, hint)
