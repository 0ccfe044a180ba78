"""A parsed expression in a textbook's notation. `calls` has the form of each function."""

from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import Any

from exactbayes.apps.sheets.textbook.calls import call_form
from exactbayes.apps.sheets.textbook.forms import (
    Binding,
    Form,
    connected,
    form,
    fraction,
    index,
    listed,
    power,
    stacked,
    worded,
)
from exactbayes.language.syntax import nodes
from exactbayes.model.core.functions import PI
from exactbayes.model.derivation import Remark, and_series, sentence, series
from exactbayes.numbers.arithmetic import label_value
from exactbayes.numbers.terms import THIN_SPACE, Identifier, Part, Stacked, State, atoms

# It stands for an ellipsis in a text that is to be parsed, since the grammar has none.
ELLIPSIS = "_ellipsis_"
_CONSTANTS: dict[str, Part] = {PI: Identifier("π"), "oo": "∞", ELLIPSIS: "…"}
_RELATIONS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_LONGEST_LISTED_RANGE = 3


class Typesetter:
    """Turns syntax into forms.

    In an author's prose, functions whose names books use differently keep their names. A factor
    that starts at one of the offsets `unsigned` was written with no sign before it.
    """

    def __init__(self, is_prose: bool = False, unsigned: Container[int] = ()) -> None:
        self.is_prose, self._unsigned = is_prose, unsigned

    def form(self, node: Any) -> Form:
        match node:
            case nodes.Name():
                return _name(node)
            case nodes.Literal(text=text):
                return form(text)
            case nodes.Indexed():
                return self._indexed(node)
            case nodes.Group(items):
                return form("(", self.listed(items), ")")
            case nodes.Prefix("not", nodes.Member() as member):
                return self._member(member, " ∉ ")
            case nodes.Prefix("not", operand):
                event = self.form(operand).within(Binding.ATOM).remark
                # Beside `and` or `or` it takes brackets, to show how far it reaches.
                return worded(sentence("not {event}", event=event))._replace(binding=Binding.AND)
            case nodes.Prefix(_, operand):
                return form("-", self.number(operand, Binding.PRODUCT), binding=Binding.SUM)
            case nodes.Comparison():
                return self._relations([node])
            case nodes.Member():
                return self._member(node, " ∈ ")
            case nodes.Chain():
                return self._chain(node)
            case nodes.StateList(states):
                return form("{", self.listed(states), "}")
            case nodes.StateRange(low, high):
                return form("{", self.run(low, high), "}")
            case nodes.Entries(entries):
                pairs = (form(self.key(key), "∶", " ", self.form(value)) for key, value in entries)
                return form("{", listed(pairs), "}")
            case nodes.Comprehension(body, loops):
                terms, values = self.form(body).within(Binding.AND), self.loops(loops)
                return worded(
                    sentence("{terms} for {values}", terms=terms.remark, values=values.remark)
                )
            case nodes.Everything():
                return worded(sentence("the other variables"))
        return call_form(self, node)

    def key(self, node: Any) -> Form:
        """What stands before a colon. The number after it goes to each state of a range."""
        if isinstance(node, nodes.StateRange):
            return worded(sentence("each of {set}", set=self.form(node).remark))
        return self.form(node)

    def bare(self, node: Any) -> Form:
        """Without its author's outer brackets, for a place that holds it together anyway."""
        return self.form(unbracketed(node))

    def listed(self, items: Iterable[Any]) -> Form:
        return listed(map(self._item, items))

    def names(self, items: Iterable[Any]) -> Remark:
        """Names for a sentence, with "and" before the last unless there are dots among them."""
        phrases = []
        for item in items:
            groups = _split(self.form(item)) if isinstance(item, nodes.Indexed) else None
            forms = [form(*group) for group in groups] if groups else [self._item(item)]
            phrases += [each.within(Binding.AND).phrase for each in forms]
        return series(phrases) if "…" in map(str, phrases) else and_series(phrases)

    def _item(self, node: Any) -> Form:
        """An item of a list, into which a run of a family's members is spliced."""
        item = self.form(node)
        if isinstance(node, nodes.Indexed):
            return item._replace(binding=Binding.ATOM)
        is_state = isinstance(node, nodes.Comparison) and node.operator == "="
        if is_state and isinstance(node.left, nodes.Name | nodes.Indexed):
            parts = ("=" if part == " = " else part for part in item.phrase.parts)
            return form(*parts, binding=item.binding) if nodes.as_label(node.right) else item
        return item

    def number(self, node: Any, binding: Binding = Binding.WORDS) -> Form:
        """An operand of arithmetic. There an event is its indicator."""
        if _is_event(inner := unbracketed(node)):
            event = form("{", self.form(inner), "}")
            return stacked("index", (form("1"), event), form("1", event))
        return self.form(inner if binding == Binding.WORDS else node).within(binding)

    def run(self, low: Any, high: Any) -> Form:
        """The whole numbers from `low` to `high`, or upwards, as a list."""
        first, last = _whole(low), _whole(high)
        if first is not None and last is not None and 0 <= last - first < _LONGEST_LISTED_RANGE:
            return listed(form(str(value)) for value in range(first, last + 1))
        start = self.form(low)
        if high is not None:
            return listed([start, form("…"), self.form(high)])
        second = form(start, " + ", "1") if first is None else form(str(first + 1))
        return listed([start, second, form("…")])

    def loops(self, loops: Sequence[nodes.Loop]) -> Form:
        """The values that some indices take, with any conditions on them."""
        items = []
        for name, states, condition, _ in loops:
            items.append(form(self.form(name), " ∈ ", self.form(states), binding=Binding.RELATION))
            items += [self.form(condition)] if condition else []
        return listed(items)

    def _indexed(self, node: nodes.Indexed) -> Form:
        family, indices = form(Identifier(node.text)), node.indices
        match indices:
            case (nodes.StateRange(low, high),):
                values = [form(*group) for group in _split(self.run(low, high))]
                return listed(v if str(v.phrase) == "…" else index(family, v) for v in values)
            case (nodes.StateList(states),):
                return listed(index(family, self.form(state)) for state in states)
        return index(family, listed(map(self.form, indices)))

    def _member(self, node: nodes.Member, sign: str) -> Form:
        subject = self.form(node.subject).within(Binding.SUM)
        return form(subject, sign, self.form(node.states), binding=Binding.RELATION)

    def _relations(self, links: Sequence[Any]) -> Form:
        parts: list[Part | Form] = [self.form(links[0].left).within(Binding.SUM)]
        for sign, _, right, _ in links:
            parts += f" {_RELATIONS.get(sign, sign)} ", self.form(right).within(Binding.SUM)
        return form(*parts, binding=Binding.RELATION)

    def _chain(self, node: nodes.Chain) -> Form:
        operators, operands, _ = node
        match operators[0]:
            case "and" if _is_run_of_comparisons(operands):
                return self._relations(operands)
            case "and" | "or" as word:
                binding = Binding.AND if word == "and" else Binding.OR
                return connected(word, list(map(self.form, operands)), binding)
            case "..":
                return form("{", self.run(*operands), "}")
            case "^":
                return power(self.number(operands[0], Binding.ATOM), self.number(operands[1]))
            case "+" | "-":
                # What follows a ∑ might seem to be within it.
                is_call = isinstance(operands[0], nodes.Call)
                first = self.number(operands[0], Binding.PRODUCT if is_call else Binding.SUM)
                parts: list[Part | Form] = [first]
                for sign, operand in zip(operators, operands[1:]):
                    parts += f" {sign} ", self.number(operand, Binding.PRODUCT)
                return form(*parts, binding=Binding.SUM)
        return self._product(node)

    def _product(self, node: nodes.Chain) -> Form:
        """Each `/` divides all that stands before it."""
        first, *rest = node.operands
        # Only a minus sign is looser than a product here, and it may go on the first factor.
        is_negative = isinstance(first, nodes.Prefix) and first.operator == "-"
        first = first.operand if isinstance(first, nodes.Prefix) and is_negative else first
        factors: list[Part | Form] = [self.number(first, Binding.PRODUCT)]
        top, previous = self.number(first), first
        for sign, operand in zip(node.operators, rest):
            factor = self.number(operand, Binding.POWER)
            if sign == "*":
                is_close = operand.span.start in self._unsigned or _can_adjoin(previous, factor)
                is_tight = isinstance(previous, nodes.Literal)
                factors += ("" if is_tight else THIN_SPACE) if is_close else " × ", factor
                top, previous = form(*factors), operand
                continue
            flat = form(*factors, "/", factor, binding=Binding.PRODUCT)
            is_plain = len(factors) == 1 and {type(previous), type(operand)} == {nodes.Literal}
            top = flat if is_plain else fraction(top, self.number(operand), flat)
            factors, previous = [top], node
        if is_negative:
            return form("-", *factors, binding=Binding.SUM)
        return form(*factors, binding=Binding.PRODUCT)


def unbracketed(node: Any) -> Any:
    while isinstance(node, nodes.Group) and len(node.items) == 1:
        node = node.items[0]
    return node


def _name(name: nodes.Name) -> Form:
    text = name.text
    if name.quoted:
        return form(State(text) if "[" in text else Identifier(text))
    if text in _CONSTANTS:
        return form(_CONSTANTS[text])
    if label_value(text) is None:
        return form(Identifier(text))
    return form(text, binding=Binding.SUM if text[0] == "-" or "/" in text else Binding.ATOM)


def _whole(node: Any) -> int | None:
    label = None if node is None else nodes.as_label(node)
    value = label_value(label.text) if label and not label.quoted else None
    return int(value) if value is not None and value.denominator == 1 else None


def _split(items: Form) -> list[list[Part]]:
    """The parts between the commas of a list."""
    groups: list[list[Part]] = [[]]
    for atom in atoms(items.phrase):
        if atom == ", ":
            groups.append([])
        else:
            groups[-1].append(atom)
    return groups


def _is_event(node: Any) -> bool:
    if isinstance(node, nodes.Chain):
        return node.operators[0] in ("and", "or")
    is_negation = isinstance(node, nodes.Prefix) and node.operator == "not"
    return is_negation or isinstance(node, nodes.Comparison | nodes.Member)


def _is_run_of_comparisons(links: Sequence[Any]) -> bool:
    """Whether they were written as one, as `0 < X < 1` is."""
    are_comparisons = all(isinstance(link, nodes.Comparison) for link in links)
    return are_comparisons and all(a.right is b.left for a, b in pairwise(links))


def _can_adjoin(left: Any, right: Form) -> bool:
    """Whether a product reads well with no sign: `3x` and `P(A) P(B)`, but not `2 3` or `a b`."""
    start = next(atoms(right.phrase))
    while isinstance(start, Stacked) and start.shape in ("power", "index"):
        start = next(atoms(start.operands[0]))
    is_letter = type(start) is Identifier and len(start.text) == 1
    if isinstance(left, nodes.Literal):
        # After a numeral, an `e` would read as its exponent.
        is_plain = left.text.replace(".", "").isdigit()
        # And `2(1/2)` might read as a mixed number.
        has_letters = any(isinstance(atom, Identifier | Stacked) for atom in atoms(right.phrase))
        return is_plain and (
            (start == "(" and has_letters) or (is_letter and str(start) not in "eE")
        )
    is_call = isinstance(left, nodes.Call) and left.function.text in ("P", "E")
    return is_call and is_letter
