"""The text that is left of a list of names, or of a loop, when a part of it is taken out."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from exactbayes.base.text import family_of, name_text, state_text
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax.nodes import Indexed, Name, StateRange
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Repeated, Statement


def names_left(
    names: Sequence[Name | Indexed], iteration: Substitution, is_kept: Callable[[str], bool]
) -> list[str] | None:
    """What spells the kept members of `names`, or None if all are kept."""
    texts, is_changed = list[str](), False
    for name in names:
        members = {member.text: is_kept(member.text) for member in iteration.members(name)}
        is_changed |= not all(members.values())
        texts += [name.span.text] if all(members.values()) else _runs(name, members)
    return texts if is_changed else None


def relisted(
    statement: Statement, names: Sequence[Name | Indexed], kept: Sequence[str] | None
) -> str | None:
    """The statement with `kept` in place of its list of `names`."""
    if not kept:
        return None if kept is None else ""
    source, start, end = statement.span
    before, after = source.text[start : names[0].span.start], source.text[names[-1].span.end : end]
    return before + ", ".join(kept) + after.rstrip()


def _runs(name: Name | Indexed, members: dict[str, bool]) -> Iterator[str]:
    """The kept members, as ranges where they can be.

    A range keeps the ends that it was written with, since they may hold parameters.
    """
    ranges = name.indices if isinstance(name, Indexed) else ()
    first, *_, last = [*members, *members]
    for is_kept, group in groupby(members, members.__getitem__):
        run = list(group) if is_kept else []
        if run and len(ranges) == 1 and isinstance(ranges[0], StateRange):
            low = ranges[0].low.span.text if run[0] == first else family_of(run[0])[1][0]
            high = ranges[0].high.span.text if run[-1] == last else family_of(run[-1])[1][0]
            yield f"{name_text(name.text)}[{low if low == high else f'{low}..{high}'}]"
        else:
            yield from map(name_text, run)


def loops_left(
    repeated: Repeated, iterations: Sequence[Substitution], left: Sequence[str | None], closed: bool
) -> str | None:
    """What remains of a loop, or None if it is untouched.

    `left` is what remains of the body in each turn, or None for all of it.
    """
    groups: dict[str | None, list[Substitution]] = {}
    for iteration, text in zip(iterations, left):
        groups.setdefault(text, []).append(iteration)
    if groups.keys() <= {None}:
        return None
    first, last = repeated.loops[0], repeated.loops[-1]
    loops = first.span.to(last.states.span).text
    tests = [f"({last.condition.span.text})"] if last.condition else []
    lines = []
    for text, group in groups.items():
        if text is None and not closed:
            test = _among(
                [iteration for iteration, rest in zip(iterations, left) if rest is not None], "not "
            )
        else:
            test = _among(group)
        condition = " and ".join([*tests, test])
        body = one_line(repeated.statement.span) if text is None else text
        lines += [f"{line} {loops} if {condition}" for line in body.splitlines()]
    return "\n".join(lines)


def _among(iterations: Sequence[Substitution], negation: str = "") -> str:
    """A condition on the loop's indices that picks out these turns."""
    [name, *others] = iterations[0].bound
    if not others:
        values = [iteration.bound[name] for iteration in iterations]
        if len(values) > 2 and all(type(b) is int and a == b - 1 for a, b in pairwise(values)):
            return f"{name_text(name)} {negation}in {values[0]}..{values[-1]}"
        listing = ", ".join(state_text(str(value)) for value in values)
        return f"{name_text(name)} {negation}in {{{listing}}}"
    cases = (
        " and ".join(f"{name_text(n)} = {state_text(str(v))}" for n, v in iteration.bound.items())
        for iteration in iterations
    )
    return f"{negation}({' or '.join(cases)})"
