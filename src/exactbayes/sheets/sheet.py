"""A sheet or a key as a list of entries, which each format then writes in its own way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactbayes.derivation import Remark, Step
from exactbayes.sheets.problems import Part, Posed

Show: TypeAlias = Literal["questions", "answers", "working"]


class Version(NamedTuple):
    """The start of one sheet's pages in a key."""

    title: str


class Title(NamedTuple):
    number: int
    words: Remark


class Question(NamedTuple):
    """`shows` says how much of its part is printed. A short key leaves out its `prose`."""

    label: str
    prose: Sequence[Step]
    part: Part
    shows: Show


Entry: TypeAlias = Version | Title | Question | Step


class Sheet(NamedTuple):
    """A reader can try each part of one that `is_for_practice`, where the format allows."""

    title: str
    subtitle: str
    entries: Sequence[Entry]
    is_for_practice: bool = False


def sheet_of(title: str, subtitle: str, problems: Sequence[Posed], shows: Show) -> Sheet:
    return Sheet(title, subtitle, list(_entries(problems, shows, True)), shows == "working")


def key_of(title: str, sheets: Sequence[Sequence[Posed]], shows: Show) -> Sheet:
    entries = (
        entry
        for number, problems in enumerate(sheets, 1)
        for entry in (Version(version(number)), *_entries(problems, shows, shows == "working"))
    )
    return Sheet(title, "Key", list(entries))


def version(number: int) -> str:
    return f"Version {number}"


def _entries(problems: Sequence[Posed], shows: Show, has_prose: bool) -> Iterator[Entry]:
    for number, (title, items) in enumerate(problems, 1):
        yield Title(number, title)
        parts = 0
        for item in items:
            if isinstance(item, Part):
                letters = chr(ord("a") + parts % 26) * (parts // 26 + 1)
                yield Question(f"({letters})", item.prose if has_prose else (), item, shows)
                parts += 1
            elif has_prose:
                yield item
