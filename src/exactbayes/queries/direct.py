"""P(... | ...) asked with Python values, so that no text is built or parsed."""

from collections.abc import Callable, Iterable, Mapping

from exactbayes.data.table import cell_text
from exactbayes.errors import Error, QueryError, Source, Span
from exactbayes.inference.evidence import Evidence
from exactbayes.network.variable import Variable
from exactbayes.numbers import label_value
from exactbayes.queries.answers import Answer
from exactbayes.queries.conditions import Clause, Conditions, observed
from exactbayes.queries.context import Context, Setting, with_symbols
from exactbayes.queries.observations import observe
from exactbayes.queries.probability import Probability
from exactbayes.syntax.nodes import Call, Name
from exactbayes.text import quoted

Side = Mapping[str, object] | Iterable[str] | str
Finder = Callable[[Variable, object], int | None]

_NOWHERE = Span(Source("", ""), 0, 0)
_NAME = Name("P", False, _NOWHERE)
_CALL = Call(_NAME, (_NAME,), (), (), _NOWHERE)


def direct_probability(setting: Setting, of: Side, given: Side, find: Finder) -> Answer:
    network = setting.network
    context = Context(setting, with_symbols(network, network.defaults))
    try:
        sides = [_conditions(context, side, find) for side in (of, given)]
        if not sides[0].clauses:
            raise QueryError("say what the probability is of", help="name at least one variable")
        question = Probability(context, _CALL, sides)
        question.table.require_defined()
    except Error as error:
        error.span = None if error.span == _NOWHERE else error.span
        raise
    return Answer(question.text(), question.table, question.heading)


def _conditions(context: Context, side: Side, find: Finder) -> Conditions:
    names = [side] if isinstance(side, str) else list(side)
    clauses = []
    for name in names:
        known = context.network.variables.get(name)
        if known and known.family and isinstance(side, Mapping):
            clauses.append(_observation(context, known, side[name]))
            continue
        variable = context.scope.variable(Name(str(name), True, _NOWHERE))
        if not isinstance(side, Mapping):
            if names.count(name) > 1:
                raise QueryError(f"{variable} is listed twice", help="remove one")
            clauses.append(Clause("bare", str(variable), Evidence(), _NOWHERE, variable))
            continue
        state = find(variable, side[name])
        state = variable.state(str(side[name])) if state is None else state
        evidence = Evidence({variable: frozenset([state])})
        clauses.append(Clause("event", variable.fixed(state), evidence, _NOWHERE))
    return Conditions(clauses)


def _observation(context: Context, variable: Variable, given: object) -> Clause:
    text = cell_text(given)
    if variable.is_text:
        return observed(observe(context, variable, text, None), quoted(text), _NOWHERE)
    if (value := label_value(text)) is None:
        raise QueryError(f"{variable} needs a number, not {quoted(text)}")
    return observed(observe(context, variable, value, None), text, _NOWHERE)
