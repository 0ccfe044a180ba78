"""The steps of a derivation, and the page that they are written on, which keeps it short."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count, pairwise
from string import Formatter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from exactbayes.base.languages import (
    count_text,
    decimal_mark,
    notation_text,
    translated,
    translated_as,
    translated_plural,
)
from exactbayes.numbers.terms import CompoundTerm, Term, compound, in_decimals

T = TypeVar("T")

# How many rows of an answer get their own working, and how many terms are written out.
MOST_ROWS = 4
MOST_TERMS = 24
_MOST_ITEMS = 12


class Heading(NamedTuple):
    """The title of a section of the working."""

    text: str


class Prose(NamedTuple):
    """An author's own prose, in which nothing is taken for notation."""

    text: str
    is_emphasised: bool = False


class QuotedStatement(str):
    """A model's statement as a working prints it. A sheet words it anew from its `source`."""

    source: str


class Remark(NamedTuple):
    """Running text. Its strings are prose, and its other terms are typeset."""

    parts: tuple[Term | Prose, ...]


def remark(*parts: Term | Prose) -> Remark:
    return Remark(parts)


# What a sentence takes. A string is set as prose, and any other term as mathematics. The decimals
# in a string get the language's mark, so an author's own text must be `Prose`.
Insertion: TypeAlias = Term | Prose | Remark


def sentence(template: str, /, **values: Insertion) -> Remark:
    """A whole sentence, with each `{name}` in the template replaced by that value.

    The template is always a literal, since it is the key of the catalogues of translations.
    """
    return _filled(translated(template), values)


def _filled(template: str, values: Mapping[str, Insertion]) -> Remark:
    pieces: list[Term | Prose] = []
    for text, name, _, _ in Formatter().parse(template):
        if text:
            pieces.append(text)
        if name is not None:
            value = values[name]
            value = notation_text(value) if isinstance(value, str) else value
            pieces += value.parts if isinstance(value, Remark) else [value]
    # Neighbouring strings are joined, so that remarks that read the same are equal.
    parts: list[Term | Prose] = []
    for piece in pieces:
        if isinstance(piece, str) and parts and isinstance(parts[-1], str):
            parts[-1] += piece
        else:
            parts.append(piece)
    return Remark(tuple(parts))


def plural(one: str, many: str, count: int, /, **values: Insertion) -> Remark:
    """A `sentence` in the form that suits the number, which stands at `{count}`."""
    return _filled(translated_plural(one, many, count), {"count": count_text(count), **values})


def words(template: str, /, **values: object) -> str:
    """A heading or a label as plain text. The template is a literal, as for `sentence`."""
    return translated(template).format(**_texts(values))


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    """The text for each gap. A string stays as it is, and anything else is notation."""
    return {
        name: value if isinstance(value, str) else notation_text(str(value))
        for name, value in values.items()
    }


def words_as(meaning: str, template: str, /) -> str:
    """`words` that English uses in several senses. The `meaning` is a literal, and picks one."""
    return translated_as(meaning, template)


def plural_words(one: str, many: str, count: int, /, **values: object) -> str:
    """`words` in the form that suits the number, which stands at `{count}`."""
    return translated_plural(one, many, count).format(count=count_text(count), **_texts(values))


def series(terms: Iterable[Term], separator: str | None = None) -> Remark:
    """Terms for one place in a sentence. Each is typeset apart, so a line may end between them."""
    separator = separator or _separator()
    return Remark(tuple(part for term in terms for part in (separator, term))[1:])


def and_series(terms: Sequence[Term]) -> Remark:
    """A `series` with "and" before its last term."""
    if len(terms) < 2:
        return series(terms)
    return sentence("{others} and {last}", others=series(terms[:-1]), last=terms[-1])


def _separator() -> str:
    # Translators: Keep a space after the mark, if your language has one there.
    return words_as("between the items of a list", ", ")


def comma_list(items: Iterable[object]) -> str:
    """`a, b, c`, for a working, or with semicolons if an item has a decimal comma."""
    texts = [notation_text(str(item)) for item in items]
    has_commas = decimal_mark() == "," and any(re.search(r"\d,\d", text) for text in texts)
    return ("; " if has_commas else _separator()).join(texts)


def and_list(items: Iterable[object], most: int = _MOST_ITEMS) -> str:
    """`a, b and c`, for a working, cut short after `most` items."""
    texts = [notation_text(str(item)) for item in items]
    if len(texts) > most:
        others, rest = comma_list(texts[: most - 1]), len(texts) - most + 1
        # Translators: The end of a list that is cut short, as in "A, B, C and 5 more".
        return words("{others} and {count} more", others=others, count=count_text(rest))
    if len(texts) < 2:
        return "".join(texts)
    # Translators: The end of a list, as in "A, B and C".
    return words("{others} and {last}", others=comma_list(texts[:-1]), last=texts[-1])


def or_list(items: Iterable[object], most: int = _MOST_ITEMS) -> str:
    """`a, b or c`, for a working, cut short after `most` items."""
    texts = [notation_text(str(item)) for item in items]
    if len(texts) > most:
        others, rest = comma_list(texts[: most - 1]), len(texts) - most + 1
        # Translators: The end of a list that is cut short, as in "A, B, C or 5 more".
        return words("{others} or {count} more", others=others, count=count_text(rest))
    if len(texts) < 2:
        return "".join(texts)
    # Translators: The end of a list, as in "A, B or C".
    return words("{others} or {last}", others=comma_list(texts[:-1]), last=texts[-1])


def length_in_digits(count: int) -> str:
    """What follows a number that is `abridged`."""
    return words("({count} digits)", count=count_text(count))


def function_name(name: str) -> str:
    """What a working calls a function that no query can name. Any other keeps its name."""
    names = {
        # Translators: One word with no space, as in weight(A=1): a product that is not normalised.
        "weight": words_as("function", "weight"),
        # Translators: One word with no space, as in density(X = 2): a probability density.
        "density": words_as("function", "density"),
        # Translators: One word with no space, as in likelihood(Text | Kind).
        "likelihood": words_as("function", "likelihood"),
        # Translators: One word with no space, as in estimate(A=1 | B=2): an estimated probability.
        "estimate": words_as("function", "estimate"),
        # Translators: One word with no space, as in mean(Height | Sex=f): the mean of a sample.
        "mean": words_as("function", "mean"),
        # Translators: Letters with no space, as in EU(drill): the expected utility of an action.
        "EU": words_as("function", "EU"),
        # Translators: One word with no space, as in variance(Height | Sex=f).
        "variance": words_as("function", "variance"),
    }
    return names.get(name, name)


class Equation(NamedTuple):
    """A chain of sides joined by `relation`. If it is a `result`, the last gets a decimal too."""

    sides: tuple[Term, ...]
    relation: str = "="
    result: bool = False


class Grid(NamedTuple):
    """A table whose first `labels` columns name the rows.

    With `decimals`, numbers get their decimals beside them. If it `is_compact`, sets do not.
    """

    headings: tuple[Term, ...]
    rows: tuple[tuple[Term, ...], ...]
    labels: int = 0
    decimals: bool = True
    is_compact: bool = False


class Branch(NamedTuple):
    """A way through a tree: a state and a probability at each stage, and their product."""

    states: tuple[Term, ...]
    factors: tuple[Term, ...]
    product: Term
    is_marked: bool


class Tree(NamedTuple):
    """A probability tree, with a heading for each stage."""

    stages: tuple[Term, ...]
    branches: tuple[Branch, ...]

    @property
    def grid(self) -> Grid:
        rows = tuple(
            (*states, CompoundTerm("*", factors), product, "*" if is_marked else "")
            for states, factors, product, is_marked in self.branches
        )
        headings = *self.stages, words("factors"), words("product"), ""
        return Grid(headings, rows, len(self.stages), False)


Step: TypeAlias = Heading | Remark | Equation | Grid | Tree


class Page:
    """The steps of a working, in order. A step that is on the page already is not repeated."""

    def __init__(self, has_decimals: bool = False) -> None:
        self.steps: list[Step] = []
        self.has_decimals = has_decimals
        self.numbers = count(1)
        self._written: set[object] = set()
        self._heading: str | None = None

    def is_new(self, thing: object) -> bool:
        """Whether this is the first time that the page is asked about `thing`."""
        known = thing in self._written
        self._written.add(thing)
        return not known

    def heading(self, text: str) -> None:
        """Start a section. It appears only if something is written in it."""
        self._heading = text

    def add(self, step: Step) -> None:
        if self.is_new((type(step), step)):
            if self._heading:
                self.steps.append(Heading(self._heading))
            self._heading = None
            self.steps.append(with_decimals(step) if self.has_decimals else step)

    def say(self, template: str, /, **values: Insertion) -> None:
        """Add a `sentence`."""
        self.add(sentence(template, **values))

    def quote(self, text: str, wording: str = "") -> None:
        """Add a statement of the model, which is never translated, or else a `wording` of it."""
        quoted = QuotedStatement(wording or notation_text(text))
        quoted.source = text
        self.add(Remark((quoted,)))

    def equation(self, *sides: Term, result: bool = False) -> None:
        """Add an equation, leaving out any side that would read the same as the next."""
        kept = [side for side, after in pairwise(sides) if not _alike(side, after)] + [sides[-1]]
        if len(kept) > 1:
            self.add(Equation(tuple(kept), result=result))

    def first(
        self,
        items: Iterable[T],
        most: int = MOST_ROWS,
        left_out: Callable[[int], Remark] | None = None,
    ) -> Iterator[T]:
        """The first items, and then `left_out` of the number of others: by default, of rows."""
        items = list(items)
        yield from items[:most]
        if len(items) > most:
            self.add((left_out or rows_left_out)(len(items) - most))

    def table(
        self,
        headings: Sequence[Term],
        rows: Sequence[tuple[Term, ...]],
        cut_short: Callable[[int, int], Remark],
        labels: int = 1,
        most: int = MOST_TERMS,
    ) -> None:
        """Add a table of at most `most` rows, and `cut_short(shown, total)` if there are more."""
        self.add(Grid(tuple(headings), tuple(rows[:most]), labels, decimals=False))
        if len(rows) > most:
            self.add(cut_short(most, len(rows)))

    def sum(self, name: Term, terms: Sequence[Term], value: Term, result: bool = False) -> None:
        """Add `name = terms added up = value`, without the terms if they are too many."""
        if len(terms) > MOST_TERMS:
            self.say(
                "This is a summary: the next sum has {count} terms, not shown.",
                count=count_text(len(terms)),
            )
            self.equation(name, value, result=result)
        else:
            self.equation(name, compound("+", *terms), value, result=result)


def rows_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more row.",
        "This is a summary: it leaves out {count} more rows.",
        count,
    )


def rows_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} rows.",
        shown=str(shown),
        total=count_text(total),
    )


def with_decimals(step: Step) -> Step:
    """A step with its numbers written as decimals."""

    def each(terms: Iterable[Any]) -> tuple[Term, ...]:
        return tuple(map(in_decimals, terms))

    match step:
        case Remark(parts):
            return Remark(each(parts))
        case Equation(sides):
            return step._replace(sides=each(sides))
        case Grid(_, rows):
            return step._replace(rows=tuple(map(each, rows)))
        case Tree(stages, branches):
            decimal_branches = (
                Branch(states, each(factors), in_decimals(product), is_marked)
                for states, factors, product, is_marked in branches
            )
            return Tree(stages, tuple(decimal_branches))
    return step


def _alike(one: Term, other: Term) -> bool:
    if isinstance(one, CompoundTerm) and one.operator == "/" and isinstance(other, Fraction):
        return other.denominator > 1 and one.terms == other.as_integer_ratio()
    return isinstance(one, tuple) == isinstance(other, tuple) and one == other
