"""Mathematics as data. `str()` spells it as one would type it; each format has its own printer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from exactbayes.base.errors import Error, Span
from exactbayes.base.text import name_text, state_text
from exactbayes.numbers.arithmetic import Number, UndefinedError

_LONGEST_LIST = 24
# Within notation, it stands between factors that have no sign.
THIN_SPACE = "\u2009"
# An integral, a sum, and the difference of an antiderivative's values at the limits.
OVER_RANGE = INTEGRAL, SERIES, BETWEEN = "integral", "series", "between"


class Identifier(NamedTuple):
    """The name of a variable, a parameter or a function."""

    text: str

    def __str__(self) -> str:
        return name_text(self.text)


class State(NamedTuple):
    """The name of a state or an action."""

    text: str

    def __str__(self) -> str:
        return state_text(self.text)


class Phrase:
    """A sequence of parts of notation. `text` may keep its author's own spelling of them.

    Most are never printed, so the text waits until it is wanted. So do the parts, if they come as
    a function that finds them in the text.
    """

    def __init__(
        self, parts: "tuple[Part, ...] | Callable[[str], tuple[Part, ...]]", text: str | None = None
    ) -> None:
        self._parts, self._text = parts, text

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = "".join(map(str, self.parts))
        return self._text

    @property
    def parts(self) -> "tuple[Part, ...]":
        if not isinstance(self._parts, tuple):
            self._parts = self._parts(self.text)
        return self._parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and (self.text, self.parts) == (other.text, other.parts)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Phrase({self.text!r})"

    def __str__(self) -> str:
        return self.text


class BookPhrase(Phrase):
    """A phrase in a textbook's notation, which is no longer the language's own."""


class Event(NamedTuple):
    """The notation `X=v`: a variable is in a state."""

    variable: Identifier | Phrase
    state: State

    @property
    def parts(self) -> "tuple[Part, ...]":
        return self.variable, "=", self.state

    def __str__(self) -> str:
        return f"{self.variable}={self.state}"


class DisjunctionTerm(NamedTuple):
    """An `or`, which needs brackets beside a comma."""

    alternatives: Phrase

    @property
    def parts(self) -> "tuple[Part, ...]":
        return "(", self.alternatives, ")"

    def __str__(self) -> str:
        return f"({self.alternatives})"


class FunctionTerm(NamedTuple):
    """`function(subjects | given)`, such as a probability."""

    function: str
    subjects: "Sequence[Part]"
    given: "Sequence[Part]"

    @property
    def parts(self) -> "tuple[Part, ...]":
        parts: list[Part] = [Identifier(self.function), "(", _comma_list(self.subjects)]
        if self.given:
            parts += [" | ", _comma_list(self.given)]
        return *parts, ")"

    def __str__(self) -> str:
        return "".join(map(str, self.parts))


class Words(NamedTuple):
    """Words within notation, or the upright name of a function. They are translated already."""

    text: str

    def __str__(self) -> str:
        return self.text


# A `limits` is a sign such as ∑, with what stands under it and over it. `cases` has a value and a
# condition in turn.
Shape: TypeAlias = Literal["fraction", "binomial", "root", "power", "index", "limits", "cases"]


class Stacked(NamedTuple):
    """Notation that is set on more than one level. `flat` says the same on one line."""

    shape: Shape
    operands: tuple[Phrase, ...]
    flat: Phrase

    def __str__(self) -> str:
        return str(self.flat)


Notation: TypeAlias = Identifier | State | Phrase | Event | DisjunctionTerm | FunctionTerm
# Within notation, a plain string is a sign, a keyword or a numeral.
Part: TypeAlias = Notation | Words | Stacked | str
Atom: TypeAlias = Identifier | State | Words | Stacked | str


def probability(
    subjects: Iterable[Part], given: Iterable[Part] = (), function: str = "P"
) -> FunctionTerm:
    """The notation `P(subjects | given)`, or the same for another `function`."""
    return FunctionTerm(function, tuple(subjects), tuple(given))


def phrase(*parts: Part) -> Phrase:
    return Phrase(parts)


def joined(items: Iterable[Part], joint: str = ", ") -> Phrase:
    """A phrase of the items with `joint` between them."""
    return phrase(*[part for item in items for part in (joint, item)][1:])


def _comma_list(parts: Sequence[Part]) -> Phrase:
    """One side of a function's bar. An `or` that stands alone there needs no brackets."""
    if len(parts) == 1 and isinstance(parts[0], DisjunctionTerm):
        return parts[0].alternatives
    return joined(parts)


def all_of(events: Iterable[Part]) -> list[Part]:
    """Events as a comma list may hold them: no variable fixed twice, and few enough to read."""
    alike: dict[Part, list[Part]] = {}
    for event in dict.fromkeys(events):
        alike.setdefault(event.variable if isinstance(event, Event) else event, []).append(event)
    items = [joined(group, " and ") if len(group) > 1 else group[0] for group in alike.values()]
    return items if len(items) <= _LONGEST_LIST else [*items[:4], "…", items[-1]]


def is_caption(term: Notation) -> bool:
    """Whether `term` is one name that spells arithmetic, such as a sum, and so is set as words."""
    return isinstance(term, Phrase) and term.parts == (Identifier(term.text),) and "(" in term.text


def atoms(part: Part) -> Iterator[Atom]:
    """The names, states and plain strings in `part`, from left to right."""
    if isinstance(part, Atom):
        yield part
    else:
        for inner in part.parts:
            yield from atoms(inner)


class Undefined(NamedTuple):
    """A cell with no value. Finding the reason may take inference, so that waits until asked."""

    why: Callable[[], Error]

    @staticmethod
    def from_error(error: UndefinedError, span: Span) -> "Undefined":
        """The cell of the query at `span` whose computation raised `error`."""
        return Undefined(partial(error.find_reason or error.at, span))

    def __reduce__(self) -> tuple[Any, ...]:
        """The reason goes to another process without the inference that found it."""
        return Undefined, (partial(self.why().at, None),)


class Actions(NamedTuple):
    """The best actions of a decision: more than one on a tie, or where each may be best."""

    names: tuple[str, ...]
    are_tied: bool = True


class Range(NamedTuple):
    """The least and the greatest value that a number can have."""

    low: Fraction
    high: Fraction


class Interval(NamedTuple):
    """An interval of the real line. An end of None is infinite. A point has equal, closed ends."""

    low: Number | None
    high: Number | None
    has_low: bool
    has_high: bool

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low is self.high


class Solution(NamedTuple):
    """The values of a parameter, as intervals that are apart and in order.

    If it `is_whole`, only whole numbers were tried, and each interval is a point. The parameter
    may stand for a `cell` of a table, which is then shown in its place.
    """

    parameter: str
    intervals: tuple[Interval, ...]
    is_whole: bool = False
    cell: FunctionTerm | None = None


class FormulaPiece(NamedTuple):
    """What an answer is while one variable or parameter has the values `where`."""

    where: Solution
    value: "Number | Actions | bool"


class PiecewiseFormula(NamedTuple):
    """An answer that is given piece by piece, from left to right.

    `elsewhere` is its value outside the pieces, or None if it has none there.
    """

    pieces: tuple[FormulaPiece, ...]
    elsewhere: Number | None = None


class DecimalTerm(NamedTuple):
    """A number to be read as a decimal: one in a problem that was stated so, or a score.

    A score is rounded, however short its fraction. `digits` overrule those of the style.
    """

    value: Fraction
    is_score: bool = False
    digits: int | None = None


class CompoundTerm(NamedTuple):
    """Terms under `+`, `-`, `*`, `/`, `^` or a function such as `min`, not yet worked out.

    Within a formula, a product is `times` and a quotient is `over`, which are set closer. Under `=`
    is an argument with its name. One of the `OVER_RANGE` takes a body, a variable and two limits.
    """

    operator: str
    terms: "tuple[Term, ...]"


# What a query can answer. Outside notation, a plain string is prose.
Value: TypeAlias = (
    Number
    | bool
    | str
    | Phrase
    | Actions
    | Range
    | Solution
    | PiecewiseFormula
    | Undefined
    | DecimalTerm
)
Term: TypeAlias = Value | Notation | Words | Stacked | CompoundTerm


def compound(operator: str, *terms: Term) -> Term:
    """Like `CompoundTerm`, but a sum or a product of one term is that term."""
    if operator in "+*" and len(terms) < 2:
        if terms:
            return terms[0]
        return 1 if operator == "*" else 0
    return CompoundTerm(operator, terms)


def raised(base: Term, times: int) -> list[Term]:
    """A power as factors of a product, of which there are none if it is plainly 1."""
    if not times or base == 1:
        return []
    if times > 1:
        return [CompoundTerm("^", (base, times))]
    return [base]


def in_decimals(term: Term) -> Term:
    """`term` with each fraction that is not whole marked to be printed as a decimal."""
    if isinstance(term, CompoundTerm):
        return CompoundTerm(term.operator, tuple(map(in_decimals, term.terms)))
    return DecimalTerm(term) if isinstance(term, Fraction) and term.denominator > 1 else term
