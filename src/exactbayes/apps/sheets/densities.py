"""The statements that give densities, in the words of a printed problem."""

from collections.abc import Sequence

from exactbayes.language.syntax.nodes import Call, Comparison, Expression
from exactbayes.language.syntax.phrases import one_line, quotation
from exactbayes.language.syntax.statements import Declare, Line, Param, Statement
from exactbayes.model.core.functions import DENSITIES
from exactbayes.model.derivation import Remark, sentence, series
from exactbayes.model.network.distributions import INTERVAL
from exactbayes.model.network.network import Network
from exactbayes.numbers.terms import Phrase, joined


def in_words(statement: Statement, network: Network) -> Remark | None:
    """A statement that gives a density or names its constant, as a sentence. Else None."""
    match statement:
        case Param(names, None) if all(_is_constant(name.text, network) for name in names):
            if len(names) > 1:
                return sentence("{names} are constants.", names=_listed(names))
            return sentence("{name} is a constant.", name=_listed(names))
        case Declare(names=names, distribution=Call() as call, is_joint=True) if _is_density(call):
            return sentence("Together, {names} have {law}.", names=_listed(names), law=_law(call))
        case Declare(names=names, distribution=Call() as call) | Param(names, Call() as call, True):
            if not _is_density(call):
                return None
            if len(names) > 1 or ".." in one_line(names[0].span):
                names_text, law = _listed(names), _law(call)
                return sentence(
                    "Independently, each of {names} has {law}.", names=names_text, law=law
                )
            return sentence("{name} has {law}.", name=_listed(names), law=_law(call))
        case Line(target=target, value=Call() as call) if _is_density(call):
            name, law = _listed(target.arguments), _law(call)
            if not target.given:
                return sentence("{name} has {law}.", name=name, law=law)
            given = _listed(target.given)
            return sentence("Given {given}, {name} has {law}.", given=given, name=name, law=law)
    return None


def _is_constant(name: str, network: Network) -> bool:
    return name in network.parameters and network.parameters[name].may_normalise


def _is_density(call: Call) -> bool:
    return call.function.text in DENSITIES


def _listed(nodes: Sequence[Expression]) -> Phrase:
    return joined(quotation(node.span) for node in nodes)


def _law(call: Call) -> Remark:
    family, arguments = call.function.text, call.arguments
    first, rest = _listed(arguments[:1]), _listed(arguments[1:])
    if family == INTERVAL:
        return sentence("the uniform density from {low} to {high}", low=first, high=rest)
    if family != "density":
        values = (quotation(argument.span) for argument in arguments)
        settings = series(values, " and " if len(arguments) == 2 else ", ")
        if not isinstance(arguments[0], Comparison):
            settings = sentence("parameters {values}", values=settings)
        return sentence("the {family} density with {settings}", family=family, settings=settings)
    if len(arguments) == 1:
        return sentence("the density {formula}", formula=first)
    return sentence(
        "the density {formula} if {region}, and 0 otherwise", formula=first, region=rest
    )
