"""Whole queries, from text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import NOWHERE, Error, Note, ParseError, QueryError, Source, Span
from exactbayes.base.text import listed, name_text
from exactbayes.language.expand.indices import Bindings, Indices
from exactbayes.language.expand.substitution import Substitution, may_expand
from exactbayes.language.expand.words import with_words
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.calls import Calls
from exactbayes.language.resolve.clauses import Clauses
from exactbayes.language.resolve.numerals import with_named_numerals
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.grammar import load_grammar as load_grammar
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.phrases import DECIMAL, one_line, quotation
from exactbayes.language.syntax.statements import QueryStatement as QueryStatement
from exactbayes.model.core.expressions import number
from exactbayes.model.core.queries import Candidate, Clause, Query, is_invalid_model
from exactbayes.model.network.network import Network
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import Number, Values, label_value, short_text
from exactbayes.numbers.terms import FunctionTerm, Phrase

if TYPE_CHECKING:
    from exactbayes.language.expand.repeated import RepeatedConditions

CHECKS = ("check", "require")
# The first turns of a `for` share nothing, so that their workings and errors spell out each index.
_SEPARATE_TURNS = 10


def read_query(text: str, name: str = "<query>") -> QueryStatement:
    """Parse a text that must hold exactly one query."""
    source = Source(name, text)
    match parse(source):
        case [statements.QueryStatement() as query]:
            return query
        case [statements.Unreadable(error), *_]:
            raise error
        case [statements.Line() as line]:
            hint = f"to test an answer, write `check {one_line(line.span)}`"
            raise QueryError("this defines a number, and is not a query", line.span, hint)
        case [only]:
            raise QueryError("this is not a query", only.span, "it belongs in the model")
    hint = "write one such as P(X | Y=1)"
    raise ParseError("exactly one query is needed here", Span(source, 0, len(text)), hint)


def resolve_given(text: str, network: Network) -> tuple[list[Clause], list[Note]]:
    """Resolve conditions as they are written right of a bar."""
    call = read_query(f"P(* | {text})" if text.strip() else "P(*)", "<given>").expression
    if not isinstance(call, nodes.Call):
        raise ParseError(
            "this is not a list of conditions", call.span, "write one such as X=1, Y=0"
        )
    scope = Scope(network.variables, network.parameters, {}, network.shape.families)
    given = _substitution(network, network.defaults).spliced(call.given)
    items = [with_named_numerals(item, scope) for item in given]
    return Clauses(network, scope).resolve(items), scope.notes


class LoopIteration(NamedTuple):
    """A query for one value of each of its loops' names, and the model as its `where` shapes it."""

    indices: Mapping[str, int | str]
    network: Network
    query: Query


def resolve_query(
    asked: QueryStatement,
    network: Network,
    recompiler: Recompiler,
    unusable: Mapping[str, Error],
    unknown: str | None = None,
) -> Iterator[LoopIteration]:
    """Resolve a query once for each iteration of its loops.

    An `unknown` parameter is left without a value, as if `solve` named it.
    """
    if network.shape.words:
        asked = with_words(asked, network.shape.words)
    sought = nodes.Name(unknown, True, NOWHERE) if unknown else asked.unknown
    try:
        repeated = None
        for turn, indices in enumerate(_loop_bindings(asked, network)):
            if asked.candidates:
                yield _resolve_search(asked, indices, network, recompiler, unusable)
                continue
            if turn == _SEPARATE_TURNS:
                repeated = _repeated_conditions(asked, network)
            yield _resolve_iteration(
                asked, indices, sought, network, recompiler, unusable, repeated
            )
    except Error as error:
        for single in error.errors:
            single.at(asked.span)
        raise


def heading_of(asked: QueryStatement) -> tuple[Phrase, Phrase]:
    """A query as it is written, with its `explain` and without."""
    return quotation(asked.span), quotation(asked.subject)


def _substitution(
    network: Network, values: Values, indices: Bindings | None = None, source: Source | None = None
) -> Substitution:
    families, known = network.shape.families, network.variables

    def states(name: str) -> Sequence[str]:
        variable = known.get(families.get(name, [name])[0])
        return variable.states if variable else ()

    valued = {name: values.get(name) for name in network.parameters}
    return Substitution(Indices(valued, known, states), families, indices, source)


def _fixed_values(statement: QueryStatement, network: Network) -> Values:
    """The values of the parameters that stay the same in every iteration."""
    looped = {loop.name.text for loop in statement.loops}
    if statement.candidates and statement.unknown_parameter:
        looped.add(statement.unknown_parameter.text)
    fixed = [
        (parameter, value)
        for parameter, value in statement.parameter_bindings
        if looped.isdisjoint(name.text for name in nodes.names_in(value))
    ]
    scope = Scope(network.variables, network.parameters, {})
    return _values(fixed, "ask", None, network, scope)


def _loop_bindings(statement: QueryStatement, network: Network) -> list[Bindings]:
    if not statement.loops:
        return [{}]
    values = _fixed_values(statement, network)
    iterations = _substitution(network, values).each(statement.loops, statement.expression)
    limits.require(len(iterations), limits.ITERATIONS, "this asks {} queries", statement.span)
    if not iterations:
        raise QueryError(
            "this `for` has no values", statement.loops[0].span, "put the lower end first"
        )
    return [iteration.bound for iteration in iterations]


def _repeated_conditions(
    statement: QueryStatement, network: Network
) -> "RepeatedConditions | None":
    """What lets the turns share their conditions, if they all have the same model."""
    from exactbayes.language.expand.repeated import RepeatedConditions, words_in

    loops = {loop.name.text for loop in statement.loops}
    bound = set(words_in(statement.bindings))
    if statement.unknown or network.shape.timeline or bound & (loops | network.shape.parameters):
        return None
    values = {**network.defaults, **_fixed_values(statement, network)}
    # As in any turn, a number that is no state is then an impossible event, and not an error.
    source = statement.span.source.under(f"every {listed(sorted(loops))}")
    return RepeatedConditions(loops, _substitution(network, values, {}, source))


def _resolve_search(
    statement: QueryStatement,
    indices: Bindings,
    network: Network,
    recompiler: Recompiler,
    unusable: Mapping[str, Error],
) -> LoopIteration:
    """`solve ... for n in 1..9`, as it is at the first number for which the model is valid.

    A name that is no parameter's is an index, as a loop's is.
    """
    name, states = statement.unknown_parameter, statement.candidates
    assert states
    if not name:
        hint = "leave out the `in`, to solve over all its values from 0 to 1"
        raise QueryError("`solve ... in` tries whole numbers, so not a cell", states.span, hint)
    source = statement.span.source
    is_parameter = name.text in network.parameters
    outer = _substitution(network, _fixed_values(statement, network), indices)
    if not is_parameter:
        outer.each([nodes.Loop(name, states, None, name.span)], statement.expression)

    def resolve(value: int) -> tuple[Network, Query] | Error:
        trial, bound, view = statement, {**indices, name.text: value}, source
        if is_parameter:
            binding = name, nodes.Literal(Fraction(value), str(value), name.span)
            trial = statement._replace(bindings=(*statement.bindings, binding))
            bound, view = dict(indices), source.under(f"{name_text(name.text)} = {value}")
        trial = trial._replace(span=trial.span._replace(source=view))
        try:
            return _resolve_iteration(trial, bound, None, network, recompiler, unusable)[1:]
        except Error as error:
            if is_invalid_model(error):
                return error
            raise

    candidates = [Candidate(n, partial(resolve, n)) for n in _whole_numbers(states, outer)]
    faults = []
    for resolved in (candidate.resolve() for candidate in candidates):
        if not isinstance(resolved, Error):
            shaped, query = resolved
            body = query.body._replace(span=statement.expression.span)
            query = query._replace(body=body, span=statement.span, equates=False)
            return LoopIteration(
                indices, shaped, query._replace(unknown=name.text, candidates=candidates)
            )
        faults.append(resolved)
    raise faults[0]


def _whole_numbers(states: nodes.StateList | nodes.StateRange, outer: Substitution) -> list[int]:
    """The numbers of a range or a list, from the least up."""
    numbers = set()
    for state in outer.states(states):
        if (value := label_value(state.text)) is None or value.denominator != 1:
            hint = "to solve over all the real numbers, leave out the `in`"
            raise QueryError("`solve ... in` tries whole numbers", state.span, hint)
        numbers.add(int(value))
    if not numbers:
        raise QueryError("this range is empty", states.span, "put the lower end first")
    limits.require(len(numbers), limits.ITERATIONS, "this asks {} queries", states.span)
    return sorted(numbers)


def _resolve_iteration(
    statement: QueryStatement,
    indices: Bindings,
    unknown: nodes.Name | nodes.Call | None,
    network: Network,
    recompiler: Recompiler,
    unusable: Mapping[str, Error],
    repeated: "RepeatedConditions | None" = None,
) -> LoopIteration:
    source = statement.span.source if indices or statement.candidates else None
    scope = Scope(network.variables, network.parameters, unusable, network.shape.families)
    substitution = _substitution(network, network.defaults, indices, source)
    bindings = [(name, substitution.value(value)) for name, value in statement.parameter_bindings]
    sought = None if isinstance(unknown, nodes.Call) else unknown
    values = _values(bindings, statement.mode, sought, network, scope)
    shaping = {name: values.get(name, network.defaults[name]) for name in network.shape.parameters}
    if not shaping.items() <= network.defaults.items():
        assert recompiler.with_values
        network = _rebuilt(recompiler.with_values, shaping, substitution.apply(statement.span))
        scope = Scope(network.variables, network.parameters, unusable, network.shape.families)
    if values:
        substitution = _substitution(network, {**network.defaults, **values}, indices, source)
    if repeated:
        substitution.splice_given = partial(repeated.spliced, turn=substitution)
    expression, cell_substitution = statement.expression, substitution
    if network.shape.timeline and recompiler.unroller:
        from exactbayes.language.resolve.endless import lowered

        known = {**network.defaults, **values}
        new_substitution = partial(_substitution, values=known, indices=indices, source=source)
        unroller = recompiler.unroller(network, shaping)
        expression, substitution, network = lowered(
            expression, new_substitution, network, unroller, {**values, **shaping}
        )
        scope = Scope(network.variables, network.parameters, unusable, network.shape.families)
    elif source or network.shape.families or may_expand(statement.span):
        expression = substitution.value(expression)
    cell_settings: Sequence[tuple[FunctionTerm, Number]] = ()
    seeks_cell = isinstance(unknown, nodes.Call)
    if statement.cell_bindings or seeks_cell or "derivative" in statement.span.text:
        from exactbayes.language.resolve.cells import CellMover

        mover = CellMover(network, scope, values)
        for cell, value in statement.cell_bindings:
            mover.set(
                cell_substitution.apply(cell), _number(cell_substitution.value(value), network)
            )
        if isinstance(unknown, nodes.Call):
            sought = mover.sought(cell_substitution.apply(unknown))
        expression = mover.with_parameters(expression)
        mover.move()
        network, cell_settings = mover.network, mover.settings
        scope = Scope(network.variables, network.parameters, unusable, network.shape.families)
    fixed = network.shape.parameters | substitution.shaping
    values |= {name: values.get(name, network.defaults.get(name, 0)) for name in fixed}
    scope.fixed, scope.timeline = fixed, network.shape.timeline
    if sought:
        scope.require_free(sought)
    is_range = isinstance(expression, nodes.Call) and expression.function.text == "bounds"
    checks = statement.mode in CHECKS
    query = Query(
        Calls(network, scope, repeated.resolved if repeated else None).body(expression),
        values,
        *heading_of(statement),
        substitution.apply(statement.span),
        unknown=sought and sought.text,
        checks=checks,
        explains=statement.explain,
        equates=not (statement.bindings or sought or is_range),
        remarks=list(dict.fromkeys(scope.remarks)),
        notes=scope.notes,
        cell_settings=cell_settings,
        has_decimals=statement.explain and not checks and bool(DECIMAL.search(statement.span.text)),
    )
    return LoopIteration(indices, network, query)


def _rebuilt(build: Callable[[Values], Network], values: Values, span: Span) -> Network:
    try:
        return build(values)
    except Error as error:
        shown = listed(
            f"{name_text(name)} = {short_text(value)}" for name, value in sorted(values.items())
        )
        error.errors[0].related.append((span, f"this query asks for the model with {shown}"))
        raise


def _values(
    bindings: Sequence[tuple[nodes.Name, nodes.Expression]],
    mode: str,
    unknown: nodes.Name | None,
    network: Network,
    scope: Scope,
) -> dict[str, Number]:
    """The parameters that have values in a query."""
    assigned: dict[str, Number] = {}
    defaults = dict(network.defaults)
    for name, node in bindings:
        scope.parameter(name)
        if unknown and name.text == unknown.text:
            message = f"{name_text(name.text)} is what is sought, so `where` cannot set it"
            hint = f"remove this; to try some values, write `for {name_text(name.text)} in 1..30`"
            raise QueryError(message, name.span, hint)
        if name.text in assigned:
            raise QueryError(f"{name_text(name.text)} is set twice", name.span, "remove one")
        assigned[name.text] = _number(node, network)
    if unknown:
        defaults.pop(scope.parameter(unknown).name, None)
    return assigned if mode == "formula" else defaults | assigned


def _number(node: nodes.Expression, network: Network) -> Number:
    """A value after `where`. It may use the values that parameters are declared with."""
    valueless: dict[str, Error] = {
        name: QueryError(f"{name_text(name)} has no value to compute with")
        for name in network.parameters
    }
    expression = Arithmetic(Scope(network.variables, network.defaults, valueless)).resolve(node)
    return number(expression, network.defaults)
