"""The pieces that a textbook's notation is built from, each with how tightly it holds together."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, cast

from exactbayes.model.derivation import Remark, words
from exactbayes.numbers.terms import (
    BookPhrase,
    Part,
    Phrase,
    Shape,
    Stacked,
    Term,
    Words,
    atoms,
    joined,
)


class Binding(IntEnum):
    """Loosest first. A noun phrase or a list needs brackets within anything else."""

    WORDS = 0
    OR = 1
    AND = 2
    RELATION = 3
    SUM = 4
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class Form(NamedTuple):
    """Some notation, and the precedence of its outermost operator.

    A noun phrase may have a `symbol`, which stands for it on the left of an equation.
    """

    phrase: Phrase
    binding: Binding
    symbol: Phrase | None = None

    def within(self, binding: Binding) -> "Form":
        """In brackets, unless it holds together at least that tightly."""
        return self if self.binding >= binding else form("(", self, ")")

    @property
    def remark(self) -> Remark:
        """As running text, in which a line may end between its words."""
        if self.binding > Binding.WORDS:
            return Remark((self.phrase,))
        return Remark(tuple(_runs(self.phrase)))


def form(*parts: Part | Form, binding: Binding = Binding.ATOM) -> Form:
    return Form(BookPhrase(tuple(p.phrase if isinstance(p, Form) else p for p in parts)), binding)


def listed(items: Iterable[Form], joint: str = ", ") -> Form:
    """Items that may each be anything but a noun phrase, whose own commas would mislead."""
    forms = list(items)
    if len(forms) == 1:
        return forms[0]
    phrases = (item.within(Binding.AND).phrase for item in forms)
    return form(joined(phrases, joint), binding=Binding.OR)


def worded(template: Remark) -> Form:
    """A noun phrase, from a `sentence` whose gaps hold the `remark` of other forms."""
    parts = (Words(part) if isinstance(part, str) else cast(Part, part) for part in template.parts)
    return form(*parts, binding=Binding.WORDS)


def _runs(phrase: Phrase) -> Iterator[Term]:
    for part in phrase.parts:
        yield part.text if isinstance(part, Words) else BookPhrase((part,))


def connected(word: str, operands: Sequence[Form], binding: Binding) -> Form:
    """Events joined by `and` or by `or`. Where the two meet, brackets say which comes first."""
    joint = Words(f" {words('and') if word == 'and' else words('or')} ")
    parts: list[Part | Form] = []
    for operand in operands:
        parts += joint, operand.within(Binding.RELATION)
    return form(*parts[1:], binding=binding)


def stacked(shape: Shape, operands: Sequence[Form], flat: Form) -> Form:
    levels = Stacked(shape, tuple(operand.phrase for operand in operands), flat.phrase)
    return form(levels, binding=flat.binding)


def fraction(top: Form, bottom: Form, flat: Form) -> Form:
    """A level that is itself a fraction takes a slash, since two like bars have two readings."""

    def level(operand: Form) -> Form:
        first, *rest = atoms(operand.phrase)
        is_fraction = isinstance(first, Stacked) and first.shape == "fraction" and not rest
        return _on_one_line(operand) if is_fraction else operand

    return stacked("fraction", (level(top), level(bottom)), flat)


def power(base: Form, exponent: Form) -> Form:
    base = base.within(Binding.ATOM)
    flat = form(base, "^", exponent.within(Binding.ATOM), binding=Binding.POWER)
    return stacked("power", (base, _on_one_line(exponent)), flat)


def index(base: Form, subscript: Form) -> Form:
    return stacked("index", (base, _on_one_line(subscript)), form(base, "[", subscript, "]"))


def _on_one_line(script: Form) -> Form:
    """A fraction in small type reads better with a slash."""
    parts = (
        _on_one_line(form(atom.flat)).phrase
        if isinstance(atom, Stacked) and atom.shape == "fraction"
        else atom
        for atom in atoms(script.phrase)
    )
    return form(*parts, binding=script.binding)
