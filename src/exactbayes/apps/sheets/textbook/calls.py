"""The form of each of the language's functions: a book's sign if there is one, and else words."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from exactbayes.apps.sheets.textbook.forms import (
    Binding,
    Form,
    form,
    index,
    listed,
    power,
    stacked,
    worded,
)
from exactbayes.base.errors import Error
from exactbayes.language.resolve.rows import arguments_of
from exactbayes.language.syntax import nodes
from exactbayes.model.core.functions import FUNCTIONS, NAMED_ARGUMENTS
from exactbayes.model.derivation import Remark, sentence
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.numbers.terms import THIN_SPACE, Identifier, Words
from exactbayes.output.render.printer import FENCES, LOGARITHM_BASES

if TYPE_CHECKING:
    from exactbayes.apps.sheets.textbook.expressions import Typesetter


class Use(NamedTuple):
    """A call, with the typesetter of its arguments."""

    setter: "Typesetter"
    call: nodes.Call

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.call.arguments

    @property
    def subjects(self) -> Remark:
        return self.setter.listed(self.arguments).remark

    @property
    def names(self) -> Remark:
        return self.setter.names(self.arguments)

    @property
    def repeated(self) -> nodes.Comprehension | None:
        """Its one argument, if that is repeated by loops."""
        only, *rest = self.arguments
        return only if isinstance(only, nodes.Comprehension) and not rest else None

    def at(self, place: int) -> Remark:
        return self.setter.form(self.arguments[place]).remark

    def operand(self, place: int) -> Remark:
        """An argument within a noun phrase, whose grammar another noun phrase might not fit."""
        return self.setter.form(self.arguments[place]).within(Binding.OR).remark

    def number(self, place: int = 0, binding: Binding = Binding.WORDS) -> Form:
        return self.setter.number(self.arguments[place], binding)

    def applied(self, name: str | Form, subjects: Form | None = None) -> Form:
        """`name(subjects | conditions)`."""
        if isinstance(name, str):
            name = form(Identifier(name) if len(name) == 1 else Words(name))
        parts = [name, form("("), subjects or self.setter.listed(self.arguments)]
        conditions = self.setter.listed(self.call.given)
        if self.call.versus:
            other = self.setter.listed(self.call.versus).remark
            # Translators: Two hypotheses that are compared, as in LR(Test=pos | Ill against Well).
            pair = sentence("{one} against {other}", one=conditions.remark, other=other)
            conditions = worded(pair)
        if self.call.given or self.call.versus:
            parts += form(" | "), conditions
        return form(*parts, ")")

    def noun(self, template: Remark) -> Form:
        """A noun phrase, with the call's conditions."""
        if not self.call.given:
            return worded(template)
        conditions = self.setter.listed(self.call.given).remark
        return worded(sentence("{what}, given {conditions}", what=template, conditions=conditions))


def call_form(setter: "Typesetter", call: nodes.Call) -> Form:
    call = in_order(call)
    use, name = Use(setter, call), call.function.text
    if name in FORMS and _fits(call) and not (setter.is_prose and name == "log"):
        symbol = _SYMBOLS[name](use) if name in _SYMBOLS else None
        return FORMS[name](use)._replace(symbol=symbol and symbol.phrase)
    return use.applied(form(Identifier(name)))


def _fits(call: nodes.Call) -> bool:
    """Whether a call has its function's arguments. One in prose may mean something else."""
    name, count = call.function.text, len(call.arguments)
    if name in NAMED_ARGUMENTS:
        named = named_arguments(call)
        slots = NAMED_ARGUMENTS[name]
        return count == len(slots) and all(named.keys() & slot for slot in slots)
    if name not in FUNCTIONS:
        return count > 0
    kind, _, _, answered_by, arity = FUNCTIONS[name]
    if (call.given and not answered_by and kind != "table") or bool(call.versus) != (name == "LR"):
        return False
    if any(isinstance(argument, nodes.Comprehension) for argument in call.arguments) and arity:
        return False
    if kind in ("level", "query", "ranking") or name == "likelihood":
        return count == 2 or (kind == "ranking" and count > 2)
    return count == arity if arity else bool(count) != (kind == "nothing")


def named_arguments(call: nodes.Call) -> dict[str, nodes.Expression]:
    return {
        argument.left.text: argument.right
        for argument in call.arguments
        if isinstance(argument, nodes.Comparison)
        and argument.operator == "="
        and isinstance(argument.left, nodes.Name)
    }


def in_order(call: nodes.Call) -> nodes.Call:
    """A discrete distribution with each named argument in its place, and without its name."""
    if (family := DISTRIBUTIONS.get(call.function.text)) and named_arguments(call):
        with suppress(Error):
            return call._replace(arguments=tuple(arguments_of(call, family.arguments)))
    return call


def _sign(name: str) -> Callable[[Use], Form]:
    return lambda use: use.applied(name)


def _fenced(use: Use) -> Form:
    left, right = FENCES[use.call.function.text]
    return form(left, use.number(), right)


def _logarithm(use: Use) -> Form:
    return use.applied(index(form(Words("log")), form(LOGARITHM_BASES[use.call.function.text])))


def _choose(use: Use) -> Form:
    pair = use.number(0), use.number(1)
    return stacked("binomial", pair, use.applied("C", listed(pair)))


def _root(use: Use) -> Form:
    flat = form("√", use.number(0, Binding.ATOM), binding=Binding.POWER)
    return stacked("root", [use.number()], flat)


def _remainder(use: Use) -> Form:
    return form(
        "(", use.number(0, Binding.POWER), Words(" mod "), use.number(1, Binding.POWER), ")"
    )


def _cases(use: Use) -> Form:
    rows: list[Form] = []
    node: Any = use.call
    while isinstance(node, nodes.Call) and node.function.text == "if" and _fits(node):
        condition, value, node = node.arguments
        holds = sentence("if {condition}", condition=use.setter.bare(condition).remark)
        rows += use.setter.number(value), worded(holds)
    rows += use.setter.number(node), worded(sentence("otherwise"))
    pairs = (form(value, " ", where) for value, where in zip(rows[::2], rows[1::2]))
    return stacked("cases", rows, form("(", listed(pairs, "; "), ")"))


def _over(sign: str, use: Use, loops: Sequence[nodes.Loop], body: Form) -> Form:
    """A sum, a product, a union or an intersection, with a sign for each loop."""
    signs = []
    for loop in loops:
        name, states = use.setter.form(loop.name), loop.states
        under, over = use.setter.loops([loop]), form()
        flat = under
        if isinstance(states, nodes.StateRange) and not loop.condition:
            under = form(name, "=", use.setter.form(states.low))
            over = form("∞") if states.high is None else use.setter.form(states.high)
            flat = form(name, " = ", use.setter.run(states.low, states.high))
        signs.append(stacked("limits", (form(sign), under, over), form(sign, "(", flat, ")")))
    # What follows would seem to be within it, so it takes brackets as a factor.
    return form(*signs, THIN_SPACE, body, binding=Binding.SUM)


def _total(
    sign: str, operator: str, otherwise: Callable[[Remark], Remark]
) -> Callable[[Use], Form]:
    def total(use: Use) -> Form:
        if repeated := use.repeated:
            return _over(
                sign, use, repeated.loops, use.setter.number(repeated.body, Binding.PRODUCT)
            )
        match use.arguments:
            case (nodes.Indexed(_, (nodes.StateRange(),)) as members,):
                terms = (
                    f" {operator} " if part == ", " else part
                    for whole in use.setter.form(members).phrase.parts
                    for part in getattr(whole, "parts", [whole])
                )
                return form(*terms, binding=Binding.SUM)
        return worded(otherwise(use.subjects))

    return total


def _events(sign: str, otherwise: Callable[[Remark], Remark]) -> Callable[[Use], Form]:
    def events(use: Use) -> Form:
        if not (repeated := use.repeated):
            return worded(otherwise(use.subjects))
        return _over(sign, use, repeated.loops, form("{", use.setter.bare(repeated.body), "}"))

    return events


def _values(use: Use) -> Form:
    """The set of a function's arguments."""
    if repeated := use.repeated:
        body, loops = use.setter.number(repeated.body), use.setter.loops(repeated.loops)
        return form("{", body.within(Binding.AND), " ∶ ", loops, "}")
    return form("{", use.setter.listed(use.arguments), "}")


def _indices(use: Use, repeated: nodes.Comprehension) -> Form:
    """The set of the indices at which an event holds."""
    return form("{", use.setter.loops(repeated.loops), " ∶ ", use.setter.bare(repeated.body), "}")


def _extreme(use: Use) -> Form:
    name = use.call.function.text
    return form(Words(name), _values(use)) if use.repeated else use.applied(name)


def _count(use: Use) -> Form:
    if repeated := use.repeated:
        return form("#", _indices(use, repeated))
    return worded(sentence("the number that hold among {events}", events=use.subjects))


def _distinct(use: Use) -> Form:
    if use.repeated:
        return form("#", _values(use))
    return worded(sentence("the number of different values among {terms}", terms=use.subjects))


def _first(use: Use) -> Form:
    if repeated := use.repeated:
        return form(Words("min"), _indices(use, repeated))
    return worded(sentence("the first step at which {event}", event=use.subjects))


def _ranked(use: Use) -> Form:
    count, terms = use.at(0), use.setter.listed(use.arguments[1:]).remark
    if use.call.function.text == "highest":
        return worded(sentence("the {count} greatest of {terms}", count=count, terms=terms))
    return worded(sentence("the {count} least of {terms}", count=count, terms=terms))


def _density_at(use: Use) -> Form:
    match use.arguments:
        case (nodes.Comparison("=", quantity, point),):
            return use.applied(
                index(form(Identifier("f")), use.setter.bare(quantity)), use.setter.form(point)
            )
    return use.noun(sentence("the density of {quantity}", quantity=use.subjects))


def _likelihood_ratio(use: Use) -> Form:
    return worded(
        sentence(
            "the likelihood ratio of {evidence} for {one} against {other}",
            evidence=use.subjects,
            one=use.setter.listed(use.call.given).remark,
            other=use.setter.listed(use.call.versus).remark,
        )
    )


def _information(use: Use) -> Form:
    if isinstance(use.arguments[-1], nodes.Everything):
        return use.noun(
            sentence("the mutual information of {name} and each other variable", name=use.at(0))
        )
    return use.applied("I", listed(map(use.setter.form, use.arguments), "; "))


def _value_of_information(use: Use) -> Form:
    if isinstance(use.arguments[-1], nodes.Everything):
        return use.noun(sentence("the value of perfect information about each variable"))
    return use.noun(sentence("the value of perfect information about {names}", names=use.names))


def _normal(use: Use) -> Form:
    named = {name: use.setter.form(node) for name, node in named_arguments(use.call).items()}
    variance = named["variance"] if "variance" in named else power(named["sd"], form("2"))
    return use.applied("N", listed([named["mean"], variance]))


def _exponential(use: Use) -> Form:
    [(name, node)] = named_arguments(use.call).items()
    if name == "rate":
        return use.applied("Exp", use.setter.form(node))
    return use.applied("Exp", worded(sentence("mean {mean}", mean=use.setter.form(node).remark)))


def _gamma(use: Use) -> Form:
    """Books differ on its second argument, so that is named."""
    named = {name: use.setter.form(node).remark for name, node in named_arguments(use.call).items()}
    if "rate" in named:
        settings = sentence(
            "shape {shape} and rate {rate}", shape=named["shape"], rate=named["rate"]
        )
    else:
        settings = sentence(
            "shape {shape} and scale {scale}", shape=named["shape"], scale=named["scale"]
        )
    return use.applied("Gamma", worded(settings))


def _uniform(use: Use) -> Form:
    if not nodes.is_range(use.arguments[0]):
        return use.applied("U")
    return form(Identifier("U"), use.setter.form(use.arguments[0]))


def _hypergeometric(use: Use) -> Form:
    """Books differ on its arguments, so those are named."""
    if len(use.arguments) != 3:
        return use.applied("Hyp")
    settings = sentence(
        "{draws} drawn from {good} successes and {bad} failures",
        good=use.at(0),
        bad=use.at(1),
        draws=use.at(2),
    )
    return use.applied("Hyp", worded(settings))


def _written_density(use: Use) -> Form:
    if len(use.arguments) == 1:
        return worded(sentence("the density {formula}", formula=use.at(0)))
    region = use.setter.listed(use.arguments[1:]).remark
    return worded(
        sentence(
            "the density {formula} if {region}, and 0 otherwise", formula=use.at(0), region=region
        )
    )


def _of_bayes(letter: str) -> Callable[[Use], Form]:
    return lambda use: use.applied(index(form(Identifier(letter)), form(Words("Bayes"))))


def _in_the_long_run(use: Use) -> Form | None:
    """It is no limit, since a periodic chain has none."""
    call = use.arguments[0]
    if not (isinstance(call, nodes.Call) and call.function.text in ("P", "E")):
        return None
    return Use(use.setter, call).applied(index(form(Identifier(call.function.text)), form("∞")))


# What stands on the left of an equation, for a function that a question names in words.
_SYMBOLS: dict[str, Callable[[Use], Form | None]] = {
    **{name: _sign(name) for name in ("LR", "MEU", "VPI")},
    "median": _sign("Med"),
    "odds": _sign("O"),
    "risk": _sign("R"),
    "error": _sign("ε"),
    "bayes_risk": _of_bayes("R"),
    "bayes_error": _of_bayes("ε"),
    "quantile": lambda use: use.applied(index(form(Identifier("Q")), use.number(1)), use.number(0)),
    "long_run": _in_the_long_run,
}

FORMS: dict[str, Callable[[Use], Form]] = {
    **{name: _sign(name) for name in ("P", "E", "Var", "Cov", "N", "do")},
    "sd": _sign("SD"),
    "corr": _sign("Corr"),
    "entropy": _sign("H"),
    "information": _information,
    "pdf": _density_at,
    "LR": _likelihood_ratio,
    "VPI": _value_of_information,
    "odds": lambda use: use.noun(sentence("the odds of {event}", event=use.subjects)),
    "decide": lambda use: use.noun(sentence("the best decision about {name}", name=use.subjects)),
    "error": lambda use: use.noun(
        sentence("the probability that the best guess of {name} is wrong", name=use.subjects)
    ),
    "risk": lambda use: use.noun(
        sentence("the expected loss of the best decision about {name}", name=use.subjects)
    ),
    "bayes_error": lambda use: use.noun(
        sentence("the Bayes error rate for {name}", name=use.subjects)
    ),
    "bayes_risk": lambda use: use.noun(sentence("the Bayes risk for {name}", name=use.subjects)),
    "MEU": lambda use: use.noun(
        sentence("the expected utility of the best decision about {name}", name=use.subjects)
    ),
    "map": lambda use: use.noun(sentence("the most probable values of {names}", names=use.names)),
    "cdf": lambda use: use.noun(
        sentence("the distribution function of {quantity}", quantity=use.subjects)
    ),
    "quantile": lambda use: use.noun(
        sentence("the {level} quantile of {quantity}", quantity=use.at(0), level=use.at(1))
    ),
    "median": lambda use: use.noun(sentence("the median of {quantity}", quantity=use.subjects)),
    "mode": lambda use: use.noun(sentence("the mode of {quantity}", quantity=use.subjects)),
    "separated": lambda use: use.noun(sentence("{names} are d-separated", names=use.names)),
    "independent": lambda use: use.noun(sentence("{names} are independent", names=use.names)),
    "parameters": lambda use: worded(sentence("the number of free parameters")),
    "factorization": lambda use: worded(sentence("the factorization of the joint distribution")),
    "bounds": lambda use: worded(
        sentence(
            "the range of {query} if no independence is assumed",
            query=use.setter.bare(use.arguments[0]).remark,
        )
    ),
    "long_run": lambda use: worded(sentence("the long-run value of {query}", query=use.subjects)),
    "classes": lambda use: use.noun(
        sentence("the communicating classes of {name}", name=use.subjects)
    ),
    "derivative": lambda use: worded(
        sentence(
            "the derivative of {query} with respect to {name}", query=use.operand(0), name=use.at(1)
        )
    ),
    "sensitivity": lambda use: worded(sentence("the sensitivity of {query}", query=use.subjects)),
    **dict.fromkeys(FENCES, _fenced),
    **dict.fromkeys(LOGARITHM_BASES, _logarithm),
    "log": _sign("ln"),
    "choose": _choose,
    "factorial": lambda use: form(use.number(0, Binding.ATOM), "!", binding=Binding.POWER),
    "mod": _remainder,
    "sqrt": _root,
    "exp": lambda use: power(form(Identifier("e")), use.number()),
    "if": _cases,
    "sum": _total("∑", "+", lambda terms: sentence("the sum of {terms}", terms=terms)),
    "product": _total("∏", "×", lambda terms: sentence("the product of {terms}", terms=terms)),
    "min": _extreme,
    "max": _extreme,
    "distinct": _distinct,
    "count": _count,
    "any": _events("⋃", lambda events: sentence("at least one of {events}", events=events)),
    "all": _events("⋂", lambda events: sentence("all of {events}", events=events)),
    "first": _first,
    "highest": _ranked,
    "lowest": _ranked,
    "likelihood": lambda use: worded(
        sentence(
            "evidence about {name} with likelihoods {values}", name=use.at(0), values=use.at(1)
        )
    ),
    "normal": _normal,
    "exponential": _exponential,
    "gamma": _gamma,
    "beta": _sign("Beta"),
    "density": _written_density,
    "bernoulli": _sign("Ber"),
    "binomial": _sign("Bin"),
    "uniform": _uniform,
    nodes.INTERVAL: _sign("U"),
    "hypergeometric": _hypergeometric,
    "geometric": _sign("Geo"),
    "negative_binomial": _sign("NB"),
    "poisson": _sign("Po"),
}
