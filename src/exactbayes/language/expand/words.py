"""Parameters that hold words, as in `param colour = red vary {red, green}`.

Each is replaced by its word wherever it stands, so later passes meet only numeric parameters.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard, TypeVar

from exactbayes.base.errors import ModelError, QueryError, Span
from exactbayes.base.text import name_text, state_text
from exactbayes.language.syntax.nodes import Call, Name, StateList, parts_within, rewritten
from exactbayes.language.syntax.statements import (
    Declare,
    Define,
    DrawStatement,
    Param,
    QueryStatement,
    Statement,
    Unreadable,
)
from exactbayes.model.core.functions import PI
from exactbayes.numbers.arithmetic import label_value

S = TypeVar("S", bound=Statement)


def is_word_parameter(statement: object) -> TypeGuard[Param]:
    match statement:
        case Param(_, Name() as value, False, StateList(choices)) if not value.is_word(PI):
            return any(word.quoted or label_value(word.text) is None for word in choices)
    return False


def stated_words(model: Iterable[Statement]) -> dict[str, str]:
    """The word of each parameter that holds one."""
    return {
        name.text: statement.value.text
        for statement in model
        if is_word_parameter(statement) and isinstance(statement.value, Name)
        for name in statement.names
    }


def with_chosen_words(model: Iterable[Statement], words: Mapping[str, str]) -> list[Statement]:
    """The model, declared with other words for these parameters."""
    declared: list[Statement] = []
    for statement in model:
        if is_word_parameter(statement) and isinstance(value := statement.value, Name):
            for name in statement.names:
                word = Name(words.get(name.text, value.text), True, value.span)
                declared.append(statement._replace(names=(name,), value=word))
        else:
            declared.append(statement)
    return declared


def without_words(model: Sequence[Statement], words: Mapping[str, str]) -> Sequence[Statement]:
    """The model with the words put in, less their declarations. Queries get theirs when asked."""
    if not words:
        return model
    result: list[Statement] = []
    declared: set[str] = set()
    for statement in model:
        names = [name for name in _declared_names(statement) if name.text in words]
        is_declaration = is_word_parameter(statement)
        if repeats := [name for name in names if name.text in declared or not is_declaration]:
            message = f"{name_text(repeats[0].text)} is declared twice"
            error = ModelError(message, repeats[0].span, "rename one")
            result.append(Unreadable(error, statement.span))
        elif is_declaration:
            declared.update(name.text for name in names)
        elif isinstance(statement, QueryStatement | Unreadable):
            result.append(statement)
        else:
            result.append(with_words(statement, words))
    return result


def _declared_names(statement: Statement) -> Sequence[Name]:
    if isinstance(statement, Define):
        return [statement.name]
    return statement.names if isinstance(statement, Declare | Param | DrawStatement) else ()


def with_words(statement: S, words: Mapping[str, str]) -> S:
    """A statement with the words in place of their parameters, in its quoted text too."""

    def is_parameter(node: object) -> TypeGuard[Name]:
        return isinstance(node, Name) and not node.quoted and node.text in words

    parts = list(parts_within(statement)) if words else []
    functions = {id(part.function) for part in parts if isinstance(part, Call)}
    used = {id(part): part for part in parts if is_parameter(part) and id(part) not in functions}
    if not used:
        return statement
    if isinstance(statement, QueryStatement):
        for name in (statement.unknown, *(name for name, _ in statement.parameter_bindings)):
            if is_parameter(name):
                message = f"{name_text(name.text)} holds a word, so a query cannot change it"
                raise QueryError(message, name.span, "write the other word in its place")
    values = (f"{name.text} = {state_text(words[name.text])}" for name in used.values())
    view = statement.span.source.under(", ".join(dict.fromkeys(values)))

    def replacement(node: object) -> object:
        if isinstance(node, Span):
            return node._replace(source=view)
        if not isinstance(node, Name):
            return None
        if id(node) not in used:
            return node._replace(span=node.span._replace(source=view))
        view.spelt[node.span.start] = node.span.end, state_text(words[node.text])
        return Name(words[node.text], True, node.span._replace(source=view))

    return rewritten(statement, replacement)
