"""The parts of an expression."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias, TypeGuard, TypeVar

from exactbayes.base.errors import Span
from exactbayes.model.network import distributions

# The function of the `Call` that `uniform[a, b]` is. No written name can be this.
INTERVAL = distributions.INTERVAL

T = TypeVar("T")


class Name(NamedTuple):
    """A name, or a state as it is written (`yes`, `-1`, `1/2`)."""

    text: str
    quoted: bool
    span: Span

    def is_word(self, word: str) -> bool:
        """Whether this is the soft keyword `word`; quotes make it an ordinary name."""
        return self.text == word and not self.quoted


class Indexed(NamedTuple):
    """`D[3]`. Like `Loop` and `Comprehension`, it is gone once its statement is expanded."""

    text: str
    indices: tuple[Any, ...]
    span: Span
    quoted: bool = True

    def is_word(self, word: str) -> bool:
        return False


class Literal(NamedTuple):
    """A number, with the text that spells it."""

    value: Fraction
    text: str
    span: Span


class Chain(NamedTuple):
    """Operands joined from the left. It is flat, so that a long sum needs no deep recursion."""

    operators: tuple[str, ...]
    operands: tuple["Expression", ...]
    span: Span


class Prefix(NamedTuple):
    """`-x` or `not x`."""

    operator: str
    operand: "Expression"
    span: Span


class Comparison(NamedTuple):
    """`left = right`, or the same with another sign."""

    operator: str
    left: "Expression"
    right: "Expression"
    span: Span


class StateList(NamedTuple):
    """`{a, b, c}`."""

    states: tuple[Name, ...]
    span: Span


class StateRange(NamedTuple):
    """`low..high`, where `high` is None if it has no upper end.

    Once it is expanded, its ends are numerals.
    """

    low: Any
    high: Any
    span: Span


class SteppedRange(NamedTuple):
    """`low..high by step`, after `vary`."""

    low: Any
    high: Any
    step: Any
    span: Span


class Loop(NamedTuple):
    """`for name in states`, with the `condition` that follows any `if`."""

    name: Name
    states: StateList | StateRange
    condition: "Expression | None"
    span: Span


class Comprehension(NamedTuple):
    """An argument that its loops repeat, as in `sum(D[i] for i in 1..5)`."""

    body: "Expression"
    loops: tuple[Loop, ...]
    span: Span


class Member(NamedTuple):
    """`subject in states`."""

    subject: "Expression"
    states: StateList | StateRange
    span: Span


class Group(NamedTuple):
    """Brackets. Commas inside them mean `and`."""

    items: tuple["Expression", ...]
    span: Span


class Call(NamedTuple):
    """`function(arguments | given vs versus)`."""

    function: Name
    arguments: tuple["Expression", ...]
    given: tuple["Expression", ...]
    versus: tuple["Expression", ...]
    span: Span


class Entries(NamedTuple):
    """`{state: number, ...}`."""

    entries: tuple[tuple[Name, "Expression"], ...]
    span: Span


class Everything(NamedTuple):
    """The `*` of `map(* | ...)`."""

    span: Span


Expression: TypeAlias = (
    Name | Literal | Chain | Prefix | Comparison | Member | Group | Call | Entries | Everything
)


def is_range(expression: object) -> bool:
    """Whether it is the `1..6` of `uniform(1..6)`."""
    return isinstance(expression, Chain) and expression.operators == ("..",)


def names_in(expression: Expression) -> Iterator[Name]:
    """Every name in an expression, whether of a variable, a state or a parameter."""
    return (part for part in parts_of(expression) if isinstance(part, Name))


def parts_of(expression: Expression) -> Iterator[Expression]:
    """An expression and every expression within it."""
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        match part:
            case Name() | Literal():
                pass
            case Chain(operands=parts) | Group(items=parts):
                pending += reversed(parts)
            case Prefix(operand=only) | Member(subject=only):
                pending.append(only)
            case Comparison(left=left, right=right):
                pending += right, left
            case Call(arguments=arguments, given=given, versus=versus):
                pending += reversed(arguments + given + versus)
            case Entries(entries=entries):
                pending += [value for _, value in reversed(entries)]


_LEAVES = (Span, Name, Literal)


def has_parts(node: object) -> TypeGuard[tuple[object, ...]]:
    """Whether something is a node, a statement or a tuple that may hold further nodes."""
    return isinstance(node, tuple) and not isinstance(node, _LEAVES)


def parts_within(node: object) -> Iterator[Any]:
    """A node or a statement, and all the nodes within it, even those that expanding removes."""
    pending = [node]
    while pending:
        if has_parts(part := pending.pop()):
            yield part
            pending += reversed(part)
        elif isinstance(part, Name):
            yield part


def mapped(function: Callable[[Any], object], node: Any) -> Any:
    """A node of the same kind, with a function applied to each of its fields."""
    return tuple.__new__(type(node), [function(field) for field in node])


def rewritten(node: T, replacement: Callable[[object], object]) -> T:
    """A node in which each outermost part that has a `replacement` is replaced."""
    result: Any = replacement(node)
    if result is None and has_parts(node):
        result = mapped(lambda part: rewritten(part, replacement), node)
    return node if result is None else result


def as_label(expression: Expression) -> Name | None:
    """The state that an expression could spell: a name, or a number such as `-1` or `1/2`."""
    match expression:
        case Name():
            return expression
        case Literal(text=text):
            return Name(text, False, expression.span)
        case Prefix("-", Literal(text=text)):
            return Name(f"-{text}", False, expression.span)
        case Chain(("/",), (Literal() | Prefix() as top, Literal(text=bottom))):
            if label := as_label(top):
                return Name(f"{label.text}/{bottom}", False, expression.span)
    return None


def conjuncts(items: Iterable[Expression]) -> Iterator[Expression]:
    """The parts of a list that must all hold, with `and` taken apart."""
    for item in items:
        if isinstance(item, Chain) and item.operators[0] == "and":
            yield from conjuncts(item.operands)
        else:
            yield item
