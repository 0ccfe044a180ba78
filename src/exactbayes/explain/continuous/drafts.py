"""Tries a method on a page of its own, so that one that does not suit leaves nothing behind."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from exactbayes.base.errors import Error
from exactbayes.model.derivation import Heading, Page
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic

S = TypeVar("S")
T = TypeVar("T")

_MOST_STEPS = 60
_COMPARED_DIGITS = 15


class UnsuitedError(Exception):
    """A method does not suit the problem, or would be too long to read."""


def require(condition: object) -> None:
    """Give up the method unless the condition holds."""
    if not condition:
        raise UnsuitedError


def require_equal(worked: Number, answer: Number) -> None:
    """Give up the method unless it has reached the answer, which may be in another form."""
    if worked == answer:
        return
    require(not isinstance(worked, Infinity) and not isinstance(answer, Infinity))
    if worked - answer != 0:
        one, other = (
            n.decimal(_COMPARED_DIGITS) if isinstance(n, Symbolic) else None
            for n in (worked, answer)
        )
        require(one and one == other)


def by_first(
    page: Page,
    methods: Iterable[Callable[[Page, S], T]],
    subject: S,
    retitled: Callable[[str], str] | None = str,
    most_steps: int = _MOST_STEPS,
) -> T:
    """Write the first method that suits, and return what it gives.

    Its headings are `retitled`, or with None are left out.
    """
    for method in methods:
        draft = Page(page.has_decimals)
        try:
            result = method(draft, subject)
        except (UnsuitedError, Error):
            continue
        if len(draft.steps) <= most_steps:
            _copy(draft, page, retitled)
            return result
    raise UnsuitedError


def _copy(draft: Page, page: Page, retitled: Callable[[str], str] | None) -> None:
    for step in draft.steps:
        if not isinstance(step, Heading):
            page.add(step)
        elif retitled:
            resume(page, retitled(step.text))


def resume(page: Page, title: str) -> None:
    """Start a section, unless it is the one that the page is in."""
    last = next((step for step in reversed(page.steps) if isinstance(step, Heading)), None)
    page.heading("" if last == Heading(title) else title)
