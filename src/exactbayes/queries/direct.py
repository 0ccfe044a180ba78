"""P(... | ...) asked with Python values, so that no text is built or parsed."""

from collections.abc import Callable, Iterable, Mapping

from exactbayes.data.table import cell_text
from exactbayes.errors import NOWHERE, QueryError
from exactbayes.inference.evidence import Evidence
from exactbayes.network.variable import Variable
from exactbayes.numbers import label_value
from exactbayes.queries.answers import Answer
from exactbayes.queries.conditions import Clause, Conditions, observed
from exactbayes.queries.context import Context, Setting, default_context
from exactbayes.queries.observations import observe
from exactbayes.queries.probability import Probability
from exactbayes.syntax.nodes import Call, Name
from exactbayes.text import quoted

Side = Mapping[str, object] | Iterable[str] | str
Finder = Callable[[Variable, object], int | None]

_NAME = Name("P", False, NOWHERE)
_CALL = Call(_NAME, (_NAME,), (), (), NOWHERE)


def direct_probability(setting: Setting, of: Side, given: Side, find: Finder) -> Answer:
    context = default_context(setting)
    asked = conditions_of(context, of, find)
    if not asked.clauses:
        raise QueryError("say what the probability is of", help="name at least one variable")
    question = probability_of(context, asked, conditions_of(context, given, find))
    return Answer(question.text(), question.table, question.heading)


def probability_of(context: Context, asked: Conditions, given: Conditions) -> Probability:
    question = Probability(context, _CALL, [asked, given])
    question.table.require_defined()
    return question


def bare(variable: Variable) -> Clause:
    return Clause("bare", str(variable), Evidence(), NOWHERE, variable)


def conditions_of(context: Context, side: Side, find: Finder) -> Conditions:
    names = [side] if isinstance(side, str) else list(side)
    clauses = []
    for name in names:
        known = context.network.variables.get(name)
        if known and known.family and isinstance(side, Mapping):
            clauses.append(_observation(context, known, side[name]))
            continue
        variable = (
            known
            if known and not known.family
            else context.scope.variable(Name(str(name), True, NOWHERE))
        )
        if not isinstance(side, Mapping):
            if names.count(name) > 1:
                raise QueryError(f"{variable} is listed twice", help="remove one")
            clauses.append(bare(variable))
            continue
        state = find(variable, side[name])
        state = variable.state(str(side[name])) if state is None else state
        evidence = Evidence({variable: frozenset([state])})
        clauses.append(Clause("event", variable.fixed(state), evidence, NOWHERE))
    return Conditions(clauses)


def _observation(context: Context, variable: Variable, given: object) -> Clause:
    text = cell_text(given)
    if variable.is_text:
        return observed(observe(context, variable, text, None), quoted(text), NOWHERE)
    if (value := label_value(text)) is None:
        raise QueryError(f"{variable} needs a number, not {quoted(text)}")
    return observed(observe(context, variable, value, None), text, NOWHERE)
