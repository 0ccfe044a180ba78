"""Numerals that are also the names of variables, as in networks that other tools write."""

from functools import partial

from exactbayes.base.errors import Note, QueryError
from exactbayes.base.text import quoted
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.nodes import (
    Call,
    Chain,
    Comparison,
    Expression,
    Group,
    Literal,
    Member,
    Name,
    Prefix,
    as_label,
    names_in,
    parts_of,
)


def with_named_numerals(expression: Expression, scope: Scope) -> Expression:
    """An event or quantity, with each numeral that means a variable turned into a name.

    A model's variables may be called `0`, `1` and so on. Such a numeral is the variable where a
    constant would leave nothing to ask about: alone, or left of a comparison with no other
    variable. It is never taken for a number in silence.
    """
    if not any(isinstance(part, Literal) for part in parts_of(expression)):
        return expression
    variables, recurse = scope.variables, partial(with_named_numerals, scope=scope)

    def named(part: Expression) -> Expression:
        label = as_label(part)
        if label and label is not part and label.text in variables:
            return label._replace(quoted=True)
        return part

    match expression:
        case Chain(("and" | "or", *_), operands):
            return expression._replace(operands=tuple(map(recurse, operands)))
        case Group(items):
            return expression._replace(items=tuple(map(recurse, items)))
        case Prefix("not", operand):
            return expression._replace(operand=recurse(operand))
        case Call(Name("do"), arguments):
            return expression._replace(arguments=tuple(map(recurse, arguments)))
        case Call(Name("likelihood"), (subject, *rest)):
            return expression._replace(arguments=(named(subject), *rest))
    if not any(name.text in variables for name in names_in(expression)):
        match expression:
            case Comparison(left=left):
                expression = expression._replace(left=named(left))
            case Member(subject):
                expression = expression._replace(subject=named(subject))
            case _:
                expression = named(expression)
    match expression:
        case Comparison("=" | "!=", Name(text), right) if text in variables and as_label(right):
            return expression
    has_variable = any(name.text in variables for name in names_in(expression))
    for part in parts_of(expression):
        if isinstance(name := named(part), Name) and name is not part:
            hint = f"write {quoted(name.text)} for the variable"
            if not has_variable:
                suffix = "0" if "." in name.text else ".0"
                hint += f", or {name.text}{suffix} for the number"
                raise QueryError(f"{name.text} is both a number and a variable", name.span, hint)
            scope.notes.append(Note(f"this {name.text} is the number; {hint}", name.span))
    return expression
