"""One statement's nodes, with its indices put in and its families and comprehensions spelt out."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import Any, Protocol

from exactbayes.base.errors import Error, ModelError, Source, Span
from exactbayes.base.text import counted, half_width, listed, name_text, state_text
from exactbayes.language.expand.firsts import first_of
from exactbayes.language.expand.indices import Bindings, Index, Indices
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Group,
    Indexed,
    Literal,
    Loop,
    Name,
    StateRange,
)
from exactbayes.language.syntax.statements import BlockRow
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.core.queries import misuse

Families = Mapping[str, Sequence[str]]

# An index, a range, a loop, and the functions whose arguments are worked out beforehand.
_EXPANDS = re.compile(r"\[|\.\.|(?<![A-Za-z_])for\b|first|highest|lowest")


def may_expand(span: Span) -> bool:
    """Whether a substitution with no families and no loop's names could change what is written."""
    return bool(_EXPANDS.search(half_width(span.text)))


class StepReader(Protocol):
    """What a query on endless families does with their members, and with its endless loops."""

    def member(self, name: str) -> str:
        """The name that stands for a member."""

    def call(self, call: Call, substitution: "Substitution") -> nodes.Expression | None:
        """What a call becomes, or None if it is an ordinary one."""

    def refuse_whole(self, node: Name | Indexed) -> None:
        """Raise an error if a node stands for all the members of an endless family."""


class Substitution:
    """Rewrites nodes for one iteration of the enclosing loops, whose values are `bound`.

    Under a loop, spans go to a view of the source that spells the indices' values.

    Inside a density, `aliases` maps each name that stands for the variable being declared to it.
    """

    # What expands a call's conditions, if `spliced` does not.
    splice_given: Callable[[Sequence[Any]], tuple[Any, ...]] | None = None

    def __init__(
        self,
        indices: Indices,
        families: Families,
        bound: Bindings | None = None,
        source: Source | None = None,
        outer: "Substitution | None" = None,
    ) -> None:
        self.indices = indices
        self.families = families
        self.bound = bound = bound or {}
        causes = [source.cause if source else "", *(f"{n} = {v}" for n, v in bound.items())]
        self._view = source and source.under(", ".join(filter(None, causes)))
        self._outer = outer
        self._aliases: Mapping[str, str] = outer._aliases if outer else {}
        self.step_reader: StepReader | None = outer.step_reader if outer else None

    def with_index(self, name: str, value: int | None) -> "Substitution":
        """This substitution with one more index, which keeps its name in what is quoted.

        With no `value`, it is this substitution without that index.
        """
        if value is None and name not in self.bound:
            return self
        inner = copy(self)
        others = {other: index for other, index in self.bound.items() if other != name}
        inner.bound = others if value is None else {**others, name: value}
        inner._view, inner._outer = None, None
        return inner

    def with_aliases(self, aliases: Mapping[str, str], source: Source) -> "Substitution":
        """This substitution, which also puts a variable in place of each of its aliases."""
        inner = Substitution(self.indices, self.families, self.bound, outer=self)
        causes = [self._view.cause] if self._view else []
        inner._view = source.under(
            ", ".join([*causes, *map(name_text, dict.fromkeys(aliases.values()))])
        )
        inner._aliases = aliases
        return inner

    def variables_named(self, node: object) -> set[str]:
        """The names in a node as they are written, with the indices of members put in."""
        texts = set()
        for name in _names(node):
            with suppress(Error):  # An index may belong to a loop within the node.
                if isinstance(name, Indexed):
                    texts.update(self.indices.names(name, self.bound))
                else:
                    texts.add(name.text)
        return texts

    @property
    def shaping(self) -> set[str]:
        """The parameters that an index has used."""
        return self.indices.shaping

    def each(self, loops: Sequence[Loop], body: object) -> list["Substitution"]:
        """A substitution for each iteration of the loops round `body`."""
        for number, loop in enumerate(loops):
            self._require_fresh(loop.name, [earlier.name.text for earlier in loops[:number]], body)
        source = loops[0].span.source
        try:
            iterations = self.indices.iterations(loops, self.bound)
        except Error as error:
            raise self._placed(error) from None
        return [
            Substitution(self.indices, self.families, bound, source, self) for bound in iterations
        ]

    def _require_fresh(self, name: Name, earlier: Sequence[str], body: object) -> None:
        text, variables = name.text, self.indices.variables
        states = (self.indices.states(used.text) or () for used in _names(body))
        roles = {
            "another loop's name": text in self.bound or text in earlier,
            "a variable": text in variables or text in self.families,
            "a parameter": text in self.indices.values,
            "a state": any(text in words for words in states),
        }
        for role, clashes in roles.items():
            if clashes:
                message = f"{name_text(text)} is {role} here, so it cannot be a loop's name too"
                raise ModelError(message, name.span, "choose another name for the loop")

    def _placed(self, error: Error) -> Error:
        error.span = error.span and self.apply(error.span)
        return error

    def apply(self, node: Any) -> Any:
        """Any node, statement or tuple of them, with the indices put in."""
        kind = type(node)
        if kind is Span:
            return Span(self._view, node.start, node.end) if self._view else node
        if kind is Name:
            return self._word(node)
        if kind is dict:
            return {key: self.apply(value) for key, value in node.items()}
        if not isinstance(node, tuple):
            return node
        if method := _SPECIAL.get(kind):
            return method(self, node)
        return self._fields(node)

    def _fields(self, node: Any) -> Any:
        return nodes.mapped(self.apply, node)

    def _word(self, name: Name) -> Name:
        if variable := self._aliases.get(name.text):
            self._spell(name.span, name_text(variable))
            return Name(variable, False, self.apply(name.span))
        if name.quoted or name.text not in self.bound:
            return Name(name.text, name.quoted, self.apply(name.span))
        value = self.bound[name.text]
        self._spell(name.span, state_text(str(value)), name.text)
        return Name(str(value), isinstance(value, str), self.apply(name.span))

    def _spell(self, span: Span, text: str, loop: str = "") -> None:
        """Record a span's new text in this view, and in outer views that bind `loop`."""
        if self._view:
            self._view.spelt[span.start] = span.end, text
        if self._outer and loop in self._outer.bound:
            self._outer._spell(span, text, loop)

    def value(self, node: Any) -> Any:
        """Like `of`, where a loop's name stands for its number."""
        substituted = self.apply(node)
        if type(node) is Name and not node.quoted and isinstance(self.bound.get(node.text), int):
            return Literal(Fraction(substituted.text), substituted.text, substituted.span)
        return substituted

    def members(self, node: Name | Indexed) -> list[Name]:
        """The names that one stands for: a family's bare name stands for all its members."""
        if self.step_reader:
            self.step_reader.refuse_whole(node)
        if isinstance(node, Name):
            is_family = node.text in self.families and node.text not in self.indices.variables
            word = self._word(node)
            if is_family and node.text not in self._aliases:
                return [word._replace(text=member) for member in self.families[node.text]]
            return [word]
        try:
            texts = self.indices.names(node, self.bound)
        except Error as error:
            if node.text in QUERIES and node.text not in self.families:
                error.hints = [f"a query takes round brackets: {node.text}(...)"]
            raise self._placed(error) from None
        if self.step_reader:
            texts = list(map(self.step_reader.member, texts))
        if len(texts) == 1:
            texts = [self._aliases.get(texts[0], texts[0])]
            self._spell(node.span, name_text(texts[0]))
        return [Name(text, False, self.apply(node.span)) for text in texts]

    def spliced(self, items: Iterable[Any]) -> tuple[Any, ...]:
        """A comma list, in which a family or a comprehension stands for several items."""
        expanded: list[Any] = []
        for item in items:
            if isinstance(item, nodes.Comprehension):
                for inner in self.each(item.loops, item.body):
                    expanded += inner.spliced([item.body])
            elif isinstance(item, Indexed) or (
                isinstance(item, Name) and item.text not in self.bound
            ):
                expanded += self.members(item)
            else:
                expanded.append(self.value(item))
        return tuple(expanded)

    def _indexed(self, node: Indexed) -> Name:
        first, *others = self.members(node)
        if others:
            hint = f"combine them, as in sum({node.span.text}), or name one, as in {first.text}"
            raise ModelError("this is several variables, where one is needed", first.span, hint)
        return first

    def _call(self, call: Call) -> nodes.Expression:
        if self.step_reader and (lowered := self.step_reader.call(call, self)):
            return lowered
        if call.function.text == "first":
            return self._first(call)
        function = call.function._replace(span=self.apply(call.function.span))
        if function.text == nodes.INTERVAL:
            ends = tuple(map(self.value, call.arguments))
            return Call(function, ends, (), (), self.apply(call.span))
        arguments = self.spliced(self._pruned(call).arguments)
        given = self.splice_given(call.given) if self.splice_given else self.spliced(call.given)
        versus = self.spliced(call.versus)
        if function.text in ("highest", "lowest") and len(call.arguments) > 1:
            try:
                kept = self.indices.value(call.arguments[0], self.bound)
            except Error as error:
                raise self._placed(error) from None
            if isinstance(kept, int | Fraction):
                arguments = Literal(Fraction(kept), str(kept), arguments[0].span), *arguments[1:]
        return Call(function, arguments, given, versus, self.apply(call.span))

    def _first(self, call: Call) -> nodes.Expression:
        arguments: Sequence[object] = call.arguments
        match arguments:
            case [nodes.Comprehension() as item] if len(item.loops) == 1 and not call.given:
                body, loop = item.body, item.loops[0]
                events = [(i.bound[loop.name.text], i.value(body)) for i in self.each([loop], body)]
                numbered = [(n, event) for n, event in events if isinstance(n, int)]
                if numbered:
                    return first_of(numbered, self.apply(call.span))
        raise misuse("first", "`first` takes an event, and one loop over numbers", call.span)

    def _pruned(self, call: Call) -> Call:
        """The call, less the untaken branch of an `if` that the indices settle.

        That branch may name a member that does not exist.
        """
        if call.function.text != "if" or len(call.arguments) != 3:
            return call
        test, *branches = call.arguments
        names = list(_names(test))
        if not names or not all(type(name) is Name and name.text in self.bound for name in names):
            return call
        with suppress(Error):
            untaken = 1 if self.indices.value(test, self.bound) else 0
            unused = branches[untaken]
            branches[untaken] = Literal(Fraction(), "0", unused.span)
            with suppress(Error):
                self.value(unused)  # This spells its indices, for the working.
        return call._replace(arguments=(test, *branches))

    def _comparison(self, node: Comparison) -> Any:
        operator, left, right, span = node
        if (
            operator in ("=", "!=")
            and isinstance(left, Name | Indexed)
            and isinstance(right, Group)
        ):
            members = self.members(left)
            if len(members) > 1 or (isinstance(left, Name) and members[0].text != left.text):
                both = self._sequence(members, right, self.apply(span))
                return both if operator == "=" else nodes.Prefix("not", both, both.span)
        if operator in ("=", "!=") and self._are_words(left, right):
            return self._settled(node)
        return Comparison(operator, self.value(left), self.value(right), self.apply(span))

    def _member(self, node: nodes.Member) -> Any:
        subject, states, _ = node
        if isinstance(states, nodes.StateList) and all(
            self._are_words(subject, state) for state in states.states
        ):
            return self._settled(node)
        return self._arithmetic(node)

    def _settled(self, test: Comparison | nodes.Member) -> Comparison:
        """A test of a loop's word, as a comparison of numbers with the same outcome."""
        span, outcome = self.apply(test.span), int(self.indices.value(test, self.bound))
        left, right = (Literal(Fraction(n), str(n), span) for n in (1, outcome))
        return Comparison("=", left, right, span)

    def _are_words(self, left: Any, right: Any) -> bool:
        """Whether `left` is a loop's word and `right` another word, as in `if(k = main, ...)`."""
        are_names = all(
            type(side) is Name and side.text not in self.indices.variables for side in (left, right)
        )
        return (
            are_names
            and isinstance(self.bound.get(left.text), str)
            and self.bound[left.text] not in self.indices.variables
        )

    def _sequence(self, members: Sequence[Name], states: Group, span: Span) -> Group:
        """`Obs = (yes, yes, no)`, as one comparison for each member."""
        if len(members) != len(states.items):
            raise ModelError(
                f"{members[0].span.text} has {counted(len(members), 'member')}, "
                f"but this lists {counted(len(states.items), 'state')}",
                span,
                f"give one for each of {listed((name_text(m.text) for m in members), most=6)}",
            )
        pairs = zip(members, map(self.value, states.items))
        return Group(tuple(Comparison("=", name, state, state.span) for name, state in pairs), span)

    def _arithmetic(
        self, node: nodes.Chain | nodes.Prefix | nodes.Member | Group | BlockRow
    ) -> Any:
        def part(field: Any) -> Any:
            return tuple(map(self.value, field)) if type(field) is tuple else self.value(field)

        return nodes.mapped(part, node)

    def _entries(self, node: nodes.Entries) -> nodes.Entries:
        entries = [
            (s, self.value(expression))
            for key, expression in node.entries
            for s in self.states(key)
        ]
        return nodes.Entries(tuple(entries), self.apply(node.span))

    def states(self, node: Name | nodes.StateList | StateRange) -> list[Name]:
        """The states that a name, a list or a range stands for."""
        if isinstance(node, StateRange):
            return [self._numeral(n, node.span) for n in self.indices.listing(node, self.bound)]
        return list(self.apply(node.states if isinstance(node, nodes.StateList) else (node,)))

    def _range(self, node: StateRange) -> StateRange:
        try:
            low, high = self.indices.ends(node, self.bound)
        except Error as error:
            raise self._placed(error) from None
        ends = self._numeral(low, node.low.span), self._numeral(high, node.high.span)
        return StateRange(*ends, self.apply(node.span))

    def _numeral(self, value: Index, span: Span) -> Name:
        return Name(str(value), False, self.apply(span))


_SPECIAL: dict[type, Any] = {
    Indexed: Substitution._indexed,
    Call: Substitution._call,
    Comparison: Substitution._comparison,
    nodes.Entries: Substitution._entries,
    StateRange: Substitution._range,
    nodes.Member: Substitution._member,
    **dict.fromkeys((nodes.Chain, nodes.Prefix, Group, BlockRow), Substitution._arithmetic),
}


def _names(node: object) -> Iterable[Name | Indexed]:
    if isinstance(node, Name | Indexed):
        yield node
    elif isinstance(node, tuple) and not isinstance(node, Span):
        for part in node:
            yield from _names(part)
