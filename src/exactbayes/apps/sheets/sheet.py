"""A sheet or a key as a list of entries, which each format then writes in its own way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactbayes.apps.sheets.parts import Part, PosedProblem
from exactbayes.model.derivation import Equation, Grid, Remark, Step, Tree, remark

Show: TypeAlias = Literal["questions", "answers", "working"]


class Version(NamedTuple):
    """The start of one sheet's pages in a key."""

    title: str


class Title(NamedTuple):
    """The heading of a problem."""

    number: int
    words: Remark


class SheetQuestion(NamedTuple):
    """A lettered part. `shows` says how much is printed, and a short key omits the `prose`."""

    label: str
    prose: Sequence[Step]
    part: Part
    shows: Show
    working: Sequence[Step]


Entry: TypeAlias = Version | Title | SheetQuestion | Step


class Sheet(NamedTuple):
    """A sheet or a key. If it `is_for_practice`, a reader can try each part, format allowing."""

    title: str
    subtitle: str
    entries: Sequence[Entry]
    is_for_practice: bool = False


def sheet_of(title: str, subtitle: str, problems: Sequence[PosedProblem], shows: Show) -> Sheet:
    return Sheet(title, subtitle, list(_entries(problems, shows, True)), shows == "working")


def key_of(title: str, sheets: Sequence[Sequence[PosedProblem]], shows: Show) -> Sheet:
    entries = (
        entry
        for number, problems in enumerate(sheets, 1)
        for entry in (Version(version(number)), *_entries(problems, shows, shows == "working"))
    )
    return Sheet(title, "Key", list(entries))


def version(number: int) -> str:
    return f"Version {number}"


def _entries(problems: Sequence[PosedProblem], shows: Show, has_prose: bool) -> Iterator[Entry]:
    for number, problem in enumerate(problems, 1):
        yield Title(number, problem.title)
        parts, earlier = 0, dict[object, str]()
        for item in problem.printed:
            if isinstance(item, Part):
                letters = chr(ord("a") + parts % 26) * (parts // 26 + 1)
                label, sections = f"({letters})", item.working if shows == "working" else []
                working = list(_unrepeated(sections, label, earlier))
                yield SheetQuestion(label, item.prose if has_prose else (), item, shows, working)
                parts += 1
            elif has_prose:
                yield item


def _unrepeated(
    sections: Sequence[Sequence[Step]], label: str, earlier: dict[object, str]
) -> Iterator[Step]:
    """The steps, with a reference in place of whatever an earlier part has printed.

    `earlier` holds the part in which each section, table or tree was first printed.
    """
    for first, *rest in sections:
        if (part := earlier.setdefault(tuple(rest) or (first,), label)) != label:
            is_given = not any(isinstance(step, Equation | Grid | Tree) for step in rest)
            if not is_given:
                yield from (first, remark(f"As in {part}."))
            continue
        yield first
        for step in rest:
            part = earlier.setdefault(step, label) if isinstance(step, Grid | Tree) else label
            if part == label:
                yield step
            else:
                noun = "tree" if isinstance(step, Tree) else "table"
                yield remark(f"See the {noun} in {part}.")
