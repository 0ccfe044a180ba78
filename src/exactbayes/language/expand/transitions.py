"""A `transitions` block, as a table for each member of its family after the first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse

from exactbayes.base.errors import ModelError, UnknownNameError
from exactbayes.base.text import family_of, member_name, name_text, suggestion
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax.nodes import Chain, Literal, Name
from exactbayes.language.syntax.statements import Block, BlockRow, Label, Transitions


def tables_of(
    block: Transitions,
    substitution: Substitution,
    families: Mapping[str, Sequence[str]],
    step_axis: int,
) -> Iterator[Block]:
    """The table of each member given the one before. The index at `step_axis` counts the steps."""
    family = block.name
    if family.text not in families:
        hint = f"declare one such as `variable {name_text(family.text)}[0..] in {{a, b}}`"
        hint = suggestion(family.text, list(families), "families") if families else hint
        raise UnknownNameError(f"there is no family {name_text(family.text)}", family.span, hint)
    steps: Sequence[object] = getattr(family, "indices", ())[step_axis:][:1]
    if any(isinstance(step, Name) and step.text not in substitution.bound for step in steps):
        hint = f"write `transitions {name_text(family.text)} {{`"
        raise ModelError("`transitions` covers every step, so it takes no step", family.span, hint)
    rows = [_substituted(_with_one_label(row), substitution) for row in block.rows]
    members = [member.text for member in substitution.members(family)]
    for before, member in _neighbours(members, families[family.text], step_axis, family):
        headings = tuple(Label(Name(member, False, s.span), s, s.span) for s in block.states)
        labelled = tuple(row._replace(labels=(_given(before, *row.labels),)) for row in rows)
        yield Block("probabilities", headings, labelled, block.span)


def is_plain_cell(node: object) -> bool:
    """Whether a node is a number or a quotient of two, as nearly all of a large matrix is."""
    if type(node) is Chain:
        return node.operators == ("/",) and all(type(part) is Literal for part in node.operands)
    return type(node) is Literal


def without_plain_cells(block: Transitions) -> Transitions:
    """A block with just the cells that could name something."""
    rows = (row._replace(cells=tuple(filterfalse(is_plain_cell, row.cells))) for row in block.rows)
    return block._replace(rows=tuple(rows))


def _substituted(row: BlockRow, substitution: Substitution) -> BlockRow:
    if substitution.bound or not all(map(is_plain_cell, row.cells)):
        result: BlockRow = substitution.apply(row)
        return result
    return row._replace(labels=substitution.apply(row.labels))


def _with_one_label(row: BlockRow) -> BlockRow:
    if len(row.labels) != 1 or row.labels[0].state:
        hint = "start it with that state and a colon, as in `rain: 1/2 1/2`"
        raise ModelError("each row is for the state that a step comes from", row.span, hint)
    return row


def _given(member: str, label: Label) -> Label:
    if label.is_word("else"):
        return label
    return Label(Name(member, False, label.span), label.name, label.span)


def _neighbours(
    members: Sequence[str], whole: Sequence[str], axis: int, family: Name
) -> Iterator[tuple[str, str]]:
    """Each member that has one a step before it in the `whole` family, after that one."""
    known = set(whole)
    for member in members:
        name, indices = family_of(member)
        if not indices[axis].lstrip("-").isdecimal():
            hint = f"number them, as in {name_text(name)}[0..]"
            raise ModelError(f"the members of {name_text(name)} are no steps", family.span, hint)
        indices[axis] = str(int(indices[axis]) - 1)
        if (before := member_name(name, indices)) in known:
            yield before, member
