"""Each kind of statement, and each question, as a textbook's sentences."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from exactbayes.apps.sheets.textbook.expressions import Typesetter, unbracketed
from exactbayes.apps.sheets.textbook.forms import Binding, Form, form, listed
from exactbayes.apps.sheets.textbook.laws import law_in_words
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.scanner import words_in
from exactbayes.model.core.functions import DENSITIES
from exactbayes.model.derivation import Prose, Remark, remark, sentence
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.numbers.terms import Identifier, Term

_SETTER = Typesetter()


def stated(statement: statements.Statement) -> Remark:
    """A statement in words. Of one that holds a table, this is the caption."""
    return SENTENCES[type(statement)](statement)


def question(query: statements.QueryStatement, settings: Sequence[Form] = ()) -> Remark:
    """A query as an instruction. `settings` are the values of the parameters that it names."""
    sentences = [_instruction(query), *assumptions(query, settings)]
    if query.loops:
        loops = _SETTER.loops(query.loops).remark
        sentences.append(sentence("Do this for each {values}.", values=loops))
    return paragraph(sentences)


def assumptions(query: statements.QueryStatement, settings: Sequence[Form] = ()) -> list[Remark]:
    """The values that a query is asked under, and what becomes of the row of a cell that moves."""
    sentences = []
    if values := [*settings, *bound_values(query)]:
        sentences.append(sentence("Take {values}.", values=listed(values).remark))
    if query.cell_bindings or isinstance(query.unknown, nodes.Call) or _moves_cells(query):
        sentences.append(
            sentence(
                "If one probability of a distribution changes, its other probabilities keep "
                "their proportions."
            )
        )
    return sentences


def bound_values(query: statements.QueryStatement) -> list[Form]:
    return [_equation(_SETTER.form(name), value) for name, value in query.bindings]


def _moves_cells(query: statements.QueryStatement) -> bool:
    calls = (part for part in nodes.parts_within(query) if isinstance(part, nodes.Call))
    return any(
        call.function.text == "sensitivity"
        or (call.function.text == "derivative" and isinstance(call.arguments[-1], nodes.Call))
        for call in calls
    )


def _instruction(query: statements.QueryStatement) -> Remark:
    node = unbracketed(query.expression)
    asked = _SETTER.form(node).remark
    if query.unknown:
        unknown = _SETTER.form(query.unknown)
        if query.candidates:
            unknown = form(unknown, " ∈ ", _SETTER.form(query.candidates))
        if isinstance(node, nodes.Call) and node.function.text == "independent" and not node.given:
            return sentence(
                "For which {name} are {names} independent?",
                name=unknown.remark,
                names=_names(node.arguments),
            )
        if isinstance(query.unknown, nodes.Call) and not query.candidates:
            return sentence(
                "For which values of {name} is it true that {claim}?",
                name=unknown.remark,
                claim=asked,
            )
        return sentence(
            "For which {name} is it true that {claim}?", name=unknown.remark, claim=asked
        )
    if query.mode == "formula":
        return sentence("Find a formula for {query}.", query=asked)
    if isinstance(node, nodes.Call) and node.function.text == "decide":
        name = _all(node.arguments)
        if not node.given:
            return sentence("Which decision about {name} is best?", name=name)
        return sentence(
            "Which decision about {name} is best, given {conditions}?",
            name=name,
            conditions=_all(node.given),
        )
    if isinstance(node, nodes.Call) and node.function.text == "sensitivity":
        return _sensitivity(unbracketed(node.arguments[0]))
    if isinstance(node, nodes.Call) and node.function.text in ("independent", "separated"):
        return _independence_question(node)
    if _is_claim(node):
        return sentence("Is it true that {claim}?", claim=asked)
    return sentence("Find {query}.", query=asked)


def _independence_question(call: nodes.Call) -> Remark:
    names, given = _names(call.arguments), _all(call.given)
    if call.function.text == "separated":
        if call.given:
            return sentence("Are {names} d-separated by {given}?", names=names, given=given)
        return sentence("Are {names} d-separated?", names=names)
    if call.given:
        return sentence("Are {names} independent, given {given}?", names=names, given=given)
    return sentence("Are {names} independent?", names=names)


def _sensitivity(asked: nodes.Expression) -> Remark:
    if isinstance(asked, nodes.Call) and asked.function.text == "decide":
        return sentence(
            "Find {decision}. How far can each given probability move, by itself, before that "
            "decision changes?",
            decision=_one(asked),
        )
    return sentence(
        "For each given probability by itself, find the derivative of {query} with respect to it, "
        "and the least and the greatest answer as it goes from 0 to 1.",
        query=_one(asked),
    )


def _is_claim(node: nodes.Expression) -> bool:
    match node:
        case nodes.Call(function):
            return function.text in ("independent", "separated", "any", "all")
        case nodes.Chain((operator, *_)) | nodes.Prefix(operator):
            return operator in ("and", "or", "not")
    return isinstance(node, nodes.Comparison | nodes.Member)


def paragraph(sentences: Iterable[Remark]) -> Remark:
    first, *rest = sentences
    for following in rest:
        first = sentence("{one} {other}", one=first, other=following)
    return first


def _all(items: Iterable[Any]) -> Remark:
    return _SETTER.listed(items).remark


def _names(items: Iterable[Any]) -> Remark:
    return _SETTER.names(items)


def _one(node: Any) -> Remark:
    return _SETTER.form(node).remark


def _equation(left: Form, value: Any) -> Form:
    return form(left, " = ", _SETTER.form(value).within(Binding.SUM), binding=Binding.RELATION)


def _are_several(names: Sequence[Any]) -> bool:
    indices = names[0].indices if isinstance(names[0], nodes.Indexed) else ()
    return len(names) > 1 or any(isinstance(i, nodes.StateRange | nodes.StateList) for i in indices)


def _law(node: Any) -> Remark:
    """A distribution, as what a variable "has"."""
    if isinstance(node, nodes.Name) and node.is_word("uniform"):
        return sentence("the same probability for each value")
    if isinstance(node, nodes.Call) and (law := law_in_words(node, _SETTER)):
        return law
    if isinstance(node, nodes.Entries):
        return sentence("the probabilities {values}", values=_one(node))
    return sentence("the distribution {law}", law=_one(node))


def _distributed(names: Sequence[Any], law: Any, is_joint: bool = False) -> Remark:
    if is_joint:
        return sentence("Together, {names} have {law}.", names=_names(names), law=_law(law))
    if _are_several(names):
        return sentence(
            "Independently, each of {names} has {law}.", names=_names(names), law=_law(law)
        )
    return sentence("{name} has {law}.", name=_names(names), law=_law(law))


def _domain(names: Remark, are_several: bool, domain: statements.Domain) -> Remark:
    match domain:
        case statements.Bins(cuts):
            grouping = sentence(
                "The values of {names} are grouped by cuts at {cuts}.", names=names, cuts=_all(cuts)
            )
            return paragraph([grouping, sentence("A value at a cut is in the group above it.")])
        case statements.As(kind) if kind.startswith("normal"):
            return sentence("Within each class, {names} is normally distributed.", names=names)
        case statements.As():
            return sentence("{names} is a text, which is read as its words.", names=names)
    if are_several:
        return sentence("Each of {names} takes values in {set}.", names=names, set=_one(domain))
    return sentence("{name} takes values in {set}.", name=names, set=_one(domain))


def _declare(statement: statements.Declare) -> Remark:
    role, names, domain, distribution, _, is_joint = statement
    are_several, sentences = _are_several(names), []
    if role == "class":
        sentences.append(sentence("The class is {name}.", name=_names(names)))
    if domain:
        sentences.append(_domain(_names(names), are_several, domain))
    if distribution:
        sentences.append(_distributed(names, distribution, is_joint))
    if sentences:
        return paragraph(sentences)
    if role == "event":
        if are_several:
            return sentence("{names} are events.", names=_names(names))
        return sentence("{name} is an event.", name=_names(names))
    if are_several:
        return sentence("{names} are random variables.", names=_names(names))
    return sentence("{name} is a random variable.", name=_names(names))


def _declare_rest(statement: statements.DeclareRest) -> Remark:
    if statement.excepted:
        names = _names(statement.excepted)
        opening = sentence("Every other column is a feature, apart from {names}.", names=names)
    else:
        opening = sentence("Every other column is a feature.")
    if not statement.domain:
        return opening
    return paragraph([opening, _domain(sentence("each such feature"), False, statement.domain)])


def _define(statement: statements.Define) -> Remark:
    name, node = _SETTER.form(statement.name), unbracketed(statement.expression)
    if _is_claim(node):
        return sentence("Let {name} be the event {event}.", name=name.remark, event=_one(node))
    if _SETTER.form(node).binding == Binding.WORDS:
        return sentence("Let {name} be {value}.", name=name.remark, value=_one(node))
    return sentence("Let {equation}.", equation=_equation(name, node).remark)


def _param(statement: statements.Param) -> Remark:
    names, value = statement.names, statement.value
    if value is None and _are_several(names):
        return sentence("{names} are constants.", names=_names(names))
    if value is None:
        return sentence("{name} is a constant.", name=_names(names))
    if statement.is_prior:
        return _distributed(names, value)
    equations = listed(_equation(_SETTER.form(name), value) for name in names)
    return sentence("Let {equation}.", equation=equations.remark)


def _draw(statement: statements.DrawStatement) -> Remark:
    names, size, urn, replaces, _ = statement
    if isinstance(urn, nodes.Entries):
        kinds = (
            form(_SETTER.number(count, Binding.POWER), " × ", _SETTER.key(kind))
            for kind, count in urn.entries
        )
        contents = listed(kinds).remark
    else:
        contents = _one(urn)
    drawn = _names(names)
    if size is None and replaces:
        return sentence(
            "{names} are drawn at random, with replacement, from {urn}.", names=drawn, urn=contents
        )
    if size is None and not _are_several(names):
        return sentence("{names} is drawn at random from {urn}.", names=drawn, urn=contents)
    if size is None:
        return sentence(
            "{names} are drawn at random, without replacement, from {urn}.",
            names=drawn,
            urn=contents,
        )
    if replaces:
        drawing = sentence(
            "A sample of {size} is drawn at random, with replacement, from {urn}.",
            size=_one(size),
            urn=contents,
        )
    else:
        drawing = sentence(
            "A sample of {size} is drawn at random, without replacement, from {urn}.",
            size=_one(size),
            urn=contents,
        )
    member = nodes.Indexed(names[0].text, (nodes.Name("k", False, names[0].span),), names[0].span)
    counts = sentence(
        "{name} is the number of kind {kind} in it.", name=_one(member), kind=Identifier("k")
    )
    return paragraph([drawing, counts])


def _independence(statement: statements.IndependenceStatement) -> Remark:
    groups, given, is_mutual, _ = statement
    names = _names(name for group in groups for name in group)
    if is_mutual and given:
        return sentence("Given {given}, {names} are independent.", given=_names(given), names=names)
    if is_mutual:
        return sentence("{names} are independent.", names=names)
    one, other = (_SETTER.listed(group).within(Binding.ATOM).remark for group in groups)
    if given:
        return sentence(
            "Given {given}, {one} is independent of {other}.",
            given=_names(given),
            one=one,
            other=other,
        )
    return sentence("{one} is independent of {other}.", one=one, other=other)


def _depends(statement: statements.Depends) -> Remark:
    names, parents = _names(statement.names), _names(statement.parents)
    if not statement.parents:
        return sentence("In the network, no arrow leads to {names}.", names=names)
    return sentence(
        "In the network, the arrows to {names} come from {parents}.", names=names, parents=parents
    )


def _line(statement: statements.Line) -> Remark:
    target, value = statement.target, statement.value
    items = (*target.arguments, *target.given)
    is_whole_row = not any(isinstance(item, nodes.Comparison) for item in target.arguments)
    is_named = isinstance(value, nodes.Call) and value.function.text in (*DENSITIES, *DISTRIBUTIONS)
    if is_whole_row and (is_named or (isinstance(value, nodes.Name) and value.is_word("uniform"))):
        name, law = _all(target.arguments), _law(value)
        if not target.given:
            return sentence("{name} has {law}.", name=name, law=law)
        given = _all(target.given)
        return sentence("Given {given}, {name} has {law}.", given=given, name=name, law=law)
    bare = [item for item in items if isinstance(item, nodes.Name | nodes.Indexed)]
    if not (isinstance(value, nodes.Entries) and len(bare) == 1):
        return _equation(_SETTER.form(target), value).remark
    equations: list[Term | Prose] = []
    taken = words_in(statement.span.text)
    letter = next((letter for letter in "kjmxyz" if letter not in taken), "κ")
    for key, number in value.entries:
        # Each state of a range has the number. They do not share it.
        is_range = isinstance(key, nodes.StateRange)
        state: Any = nodes.Name(letter, False, key.span) if is_range else key
        event: Any = nodes.Comparison("=", bare[0], state, key.span)
        cell = target._replace(
            arguments=tuple(event if item is bare[0] else item for item in target.arguments),
            given=tuple(event if item is bare[0] else item for item in target.given),
        )
        equation = _equation(_SETTER.form(cell), number).remark
        if is_range:
            values = form(_SETTER.form(state), " ∈ ", _SETTER.form(key)).remark
            equation = sentence("{terms} for {values}", terms=equation, values=values)
        equations += [", ", *equation.parts]
    return Remark(tuple(equations[1:]))


def _caption(statement: statements.Block) -> Remark:
    return {
        "probabilities": sentence("The probabilities are:"),
        "counts": sentence("The counts are:"),
        "joint": sentence("The joint distribution is:"),
        "loss": sentence("The losses are:"),
        "utility": sentence("The utilities are:"),
    }[statement.kind]


def _data(statement: statements.Data) -> Remark:
    if statement.path:
        opening = sentence("The data are in the file {name}.", name=Prose(statement.path.text))
    else:
        opening = sentence("The data are:")
    return paragraph([*_options(statement.options), opening])


def _options(options: dict[str, tuple[nodes.Name, ...]]) -> list[Remark]:
    """Those options of `data` that bear on an answer. The others only say how to read a file."""
    sentences = []
    if "weight" in options:
        name = _all(options["weight"])
        sentences.append(
            sentence("The column {name} says how many cases a row stands for.", name=name)
        )
    if "missing" in options:
        sentences.append(
            sentence("A missing value is written {marks}.", marks=_all(options["missing"]))
        )
    return sentences


def _smooth(statement: statements.Smooth) -> Remark:
    amount, sentences = _one(statement.amount), []
    for name in statement.names:
        if name.is_word("all"):
            sentences.append(sentence("Add {amount} to every count.", amount=amount))
        elif name.is_word("features"):
            sentences.append(sentence("Add {amount} to each count of each feature.", amount=amount))
        elif name.is_word("class"):
            sentences.append(sentence("Add {amount} to the count of each class.", amount=amount))
        else:
            sentences.append(
                sentence("Add {amount} to each count of {name}.", amount=amount, name=_one(name))
            )
    return paragraph(sentences)


def _backoff(statement: statements.BackoffStatement) -> Remark:
    return paragraph(
        sentence(
            "Smooth the estimates for {names} with {amount} extra cases, shared out as {table}.",
            names=_names(statement.names),
            amount=_one(amount),
            table=_one(table),
        )
        for amount, table in statement.steps
    )


SENTENCES: dict[type, Callable[[Any], Remark]] = {
    statements.Declare: _declare,
    statements.DeclareRest: _declare_rest,
    statements.Define: _define,
    statements.Param: _param,
    statements.DrawStatement: _draw,
    statements.Repeated: lambda repeated: sentence(
        "For each {values}: {statement}",
        values=_SETTER.loops(repeated.loops).remark,
        statement=stated(repeated.statement),
    ),
    statements.Naive: lambda _: sentence("Given the class, the features are independent."),
    statements.IndependenceStatement: _independence,
    statements.Disjoint: lambda disjoint: sentence(
        "{names} are mutually exclusive.", names=_names(disjoint.names)
    ),
    statements.AssumedComparison: lambda claim: sentence(
        "Suppose that {claim}.", claim=_all(claim.comparisons)
    ),
    statements.Depends: _depends,
    statements.Line: _line,
    statements.Block: _caption,
    statements.Transitions: lambda matrix: sentence(
        "The transition probabilities of {name}, from each row to each column, are:",
        name=_one(matrix.name),
    ),
    statements.Data: _data,
    statements.AnyData: lambda data: paragraph(_options(data.options) or [remark()]),
    statements.Include: lambda include: sentence(
        "The network is in the file {name}.", name=Prose(include.path.text)
    ),
    statements.Smooth: _smooth,
    statements.BackoffStatement: _backoff,
    statements.QueryStatement: question,
    statements.Unreadable: lambda unreadable: remark(Prose(unreadable.span.text)),
}
