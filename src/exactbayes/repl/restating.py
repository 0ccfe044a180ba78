"""What each statement says, and its text with some of that taken out.

This is how restating one row replaces it, even when it stands in the middle of a block.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby, islice

from exactbayes.errors import Error
from exactbayes.expand.indices import Indices
from exactbayes.expand.substitution import Families, Substitution
from exactbayes.formats.nb import block_text
from exactbayes.network.variable import Variable
from exactbayes.numbers import Number
from exactbayes.repl.claims import DECLARATION, Claim
from exactbayes.repl.remainders import loops_left, names_left
from exactbayes.resolve.blocks import given_parents, is_sideways
from exactbayes.resolve.rows import distribution_in
from exactbayes.syntax import statements
from exactbayes.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Expression,
    Indexed,
    Name,
    as_label,
    conjuncts,
    names_in,
)
from exactbayes.syntax.phrases import one_line
from exactbayes.syntax.statements import (
    Block,
    BlockRow,
    Declare,
    Draw,
    Label,
    Line,
    Repeated,
    Statement,
)
from exactbayes.text import name_text, state_text

Doomed = Callable[[Claim], bool]


class Claims:
    """Reads statements in the light of a model's variables, parameters' values and families."""

    def __init__(
        self,
        variables: Mapping[str, Variable],
        values: Mapping[str, Number],
        families: Families,
        model: Iterable[Statement],
    ) -> None:
        self._variables = variables
        self._values = values
        self._families = families
        self._model = model

    @cached_property
    def _with_parents(self) -> set[str]:
        return given_parents(self._model)

    def of(self, statement: Statement) -> list[Claim]:
        claims: list[Claim] = []

        def record(claim: Claim) -> bool:
            claims.append(claim)
            return False

        self.without(statement, record)
        return claims

    def declared_by(self, statement: Statement) -> list[str]:
        body = _body(statement)
        claims = self.of(statement) if isinstance(body, Declare | Draw | statements.Define) else ()
        return [claim.subject for claim in claims if claim.kind == DECLARATION]

    def restated_by(self, statement: Statement) -> list[Claim]:
        """What a new statement says, widened to a whole row wherever it settles one."""
        body = _body(statement)
        whole = not isinstance(body, Line) or (
            isinstance(body.value, Entries) and Comparison not in map(type, body.target.arguments)
        )
        claims = []
        for claim in self.of(statement):
            variable = self._variables.get(claim.subject)
            settles_row = whole or (claim.kind == "P" and variable and 0 < variable.size <= 2)
            claims.append(claim._replace(state=None) if settles_row else claim)
        declared = [claim.subject for claim in claims if claim.kind == DECLARATION]
        if not (isinstance(body, Declare) and body.distribution is None):
            claims += [Claim("P", name) for name in declared]
        for name in body.names if isinstance(body, Declare | Draw) else ():
            claims += self._superseded(name, set(declared))
        return claims

    def _superseded(self, name: Name | Indexed, declared: set[str]) -> Iterator[Claim]:
        """A family that is declared again from its start loses its other members."""
        members = self._families.get(name.text, ())
        if isinstance(name, Name) or (len(declared) > 1 and declared.issuperset(members[:1])):
            for other in (own for own in (name.text, *members) if own not in declared):
                yield from (Claim(DECLARATION, other), Claim("P", other))

    def without(self, statement: Statement, doomed: Doomed, closed: bool = False) -> str | None:
        """The statement's text less the doomed claims, or None if it has none of them.

        What is left of a loop still grows with its range, unless it is `closed`.
        """
        # A declaration's bare name is never a family's.
        families = {} if isinstance(_body(statement), Declare | Draw) else self._families
        indices = Indices(self._values, self._variables, lambda _: None)
        with suppress(Error):  # Compiling reports a faulty index.
            plain = Substitution(indices, families)
            if not isinstance(statement, Repeated):
                return self._without(statement, doomed, plain)
            turns = plain.each(statement.loops, ())
            left = [self._without(statement.statement, doomed, turn) for turn in turns]
            return loops_left(statement, turns, left, closed)
        return None

    def _without(self, statement: Statement, doomed: Doomed, turn: Substitution) -> str | None:
        match statement:
            case Declare(distribution=value) if value:
                return self._distributed(statement, value, doomed, turn)
            case Declare(names=names) | statements.Param(names=names):
                return _relisted(statement, names, _kept(names, DECLARATION, doomed, turn))
            case statements.Depends(names=names):
                kept = _kept(names, "the parents of {}", doomed, turn)
                return _relisted(statement, names, kept)
            case statements.Lean(names=names):
                return _relisted(statement, names, _kept(names, "the leaning of {}", doomed, turn))
            case statements.Smooth(names=names):
                kept = _kept(names, "the smoothing of {}", doomed, turn)
                return _relisted(statement, names, kept)
            case Draw(names, size):
                # Its members share one urn, so they stand or fall together.
                members = map(turn.of, names) if size else turn.spliced(names)
                return "" if [m for m in members if doomed(Claim(DECLARATION, m.text))] else None
            case statements.Independent():
                return _independent(statement, doomed, turn)
            case Line():
                return self._line(statement, doomed, turn)
            case Block(kind="probabilities" | "counts"):
                return self._block(turn.of(statement), doomed)
        return "" if doomed(_only_claim(statement, turn)) else None

    def _distributed(
        self, statement: Declare, value: Expression, doomed: Doomed, turn: Substitution
    ) -> str | None:
        """A variable that loses only the table after its `~` stays declared, and in its place."""
        role, names, domain, _, span = statement
        parents = frozenset(n.text for n in names_in(turn.of(value)) if n.text in self._variables)
        table = Claim("P", "", None if parents else frozenset(), None, parents, is_named=True)
        listing = (
            span.source.text[names[-1].span.end : value.span.start].rpartition("~")[0].rstrip()
        )
        endings: dict[str, str | None] = {}
        for name in (member.text for own in names for member in turn.members(own)):
            variable = self._variables.get(name)
            if doomed(Claim(DECLARATION, name)):
                endings[name] = None
            elif not doomed(table._replace(subject=name)):
                endings[name] = span.source.text[names[-1].span.end : span.end].rstrip()
            elif variable and not domain and (0 < variable.size <= 2 or not _is_named(value)):
                endings[name] = f" in {{{', '.join(map(state_text, variable.states))}}}"
            else:
                endings[name] = listing
        if all(ending and ending.endswith(value.span.text) for ending in endings.values()):
            return None
        lines = []
        for ending, group in groupby(endings, endings.__getitem__):
            kept = names_left(names, turn, set(group).__contains__) or [n.span.text for n in names]
            lines += [] if ending is None else [f"{role} {', '.join(kept)}{ending}"]
        return "\n".join(lines)

    def _fixed(self, name: Name, state: Name) -> str:
        return f"{name_text(name.text)}={self._state(name, state)}"

    def _state(self, name: Name, state: Name) -> str:
        """One spelling for each state, so that X=1.0 restates X=1."""
        variable = self._variables.get(name.text)
        index = variable.find(state.text) if variable else None
        return state_text(variable.states[index] if variable and index is not None else state.text)

    def _clause(self, item: Expression) -> str:
        match item:
            case Comparison("=", Name() as name, right) if label := as_label(right):
                return self._fixed(name, label)
        return one_line(item.span)

    def _named_in(self, target: Call) -> list[Variable]:
        return [
            self._variables[own.text] for own in names_in(target) if own.text in self._variables
        ]

    def _line(self, line: Line, doomed: Doomed, turn: Substitution) -> str | None:
        target, value = line.target, line.value
        if any(own.role == "event" for own in self._named_in(turn.of(target))):
            fact = one_line(turn.of(target).span).replace("{", "{{").replace("}", "}}")
            subject = next(own.name for own in self._named_in(turn.of(target)))
            return "" if doomed(Claim(f"the fact about {fact}", subject)) else None
        given = list(conjuncts(turn.spliced(target.given)))
        bare = [own for own in given if isinstance(own, Name)]
        is_copy = isinstance(value, Call) and value.function.text == "P"
        row = frozenset(map(self._clause, given))
        claim = Claim(
            target.function.text,
            row=None if is_copy or 0 < len(bare) == len(given) else row,
            parents=frozenset(n.text for own in given for n in islice(names_in(own), 1)),
            is_named=_is_named(value),
        )

        def entries_left(entries: Entries, claim_of: Callable[[Name], Claim]) -> str | None:
            pairs = [(s, own) for key, own in entries.entries for s in turn.states(key)]
            kept = [(s, own) for s, own in pairs if not doomed(claim_of(s))]
            if len(kept) == len(pairs):
                return None
            texts = (f"{state_text(s.text)}: {one_line(own.span)}" for s, own in kept)
            return f"{one_line(target.span)} = {{{', '.join(texts)}}}" if kept else ""

        match turn.spliced(target.arguments), value:
            case (Comparison("=", Name() as name, right),), _ if label := as_label(right):
                cell = claim._replace(subject=name.text, state=self._state(name, label))
                if isinstance(value, Entries) and len(bare) == 1:
                    others = row - {self._clause(bare[0])}
                    return entries_left(
                        value, lambda s: cell._replace(row=others | {self._fixed(bare[0], s)})
                    )
                return "" if doomed(cell._replace(is_number=not bare)) else None
            case (Name() as name,), Entries() as entries:
                return entries_left(
                    entries, lambda s: claim._replace(subject=name.text, state=self._state(name, s))
                )
        names = [own for own in target.arguments if isinstance(own, Name | Indexed)]
        kept = names_left(names, turn, lambda name: not doomed(claim._replace(subject=name)))
        return _relisted(line, names, kept)

    def _block(self, block: Block, doomed: Doomed) -> str | None:
        """Rows that lose the same cells stay together, in a block of their own."""
        kind = "N" if block.kind == "counts" else "P"
        sideways = is_sideways(block, self._variables, self._with_parents)

        def is_doomed(heading: Label, labels: Sequence[Label]) -> bool:
            if sideways:
                heading, labels = labels[0], [heading]
            row = frozenset(
                self._fixed(x.name, x.state) if x.state else x.name.text for x in labels
            )
            state = heading.state and self._state(heading.name, heading.state)
            return state is not None and doomed(Claim(kind, heading.name.text, row, state))

        groups: dict[tuple[int, ...], list[BlockRow]] = {}
        for row in block.rows:
            kept = (
                i for i, heading in enumerate(block.headings) if not is_doomed(heading, row.labels)
            )
            groups.setdefault(tuple(kept), []).append(row)
        if all(len(kept) == len(block.headings) for kept in groups):
            return None
        return "\n".join(_blocks(block, groups, sideways))


def _body(statement: Statement) -> Statement:
    return statement.statement if isinstance(statement, Repeated) else statement


def _is_named(value: Expression) -> bool:
    return bool(distribution_in(value)) or (
        isinstance(value, Call) and value.function.text == "normal"
    )


def _blocks(
    block: Block, groups: Mapping[tuple[int, ...], Sequence[BlockRow]], sideways: bool
) -> Iterator[str]:
    for kept, rows in groups.items():
        # A sideways block's `total` column only checks sums that no longer hold.
        columns = [i for i in kept if not (sideways and block.headings[i].state is None)]
        if any(block.headings[i].state for i in columns):
            yield block_text(
                block.kind,
                [block.headings[i].span.text for i in columns],
                [
                    (
                        ", ".join(x.span.text for x in row.labels),
                        [one_line(row.cells[i].span) for i in columns],
                    )
                    for row in rows
                ],
            )


def _only_claim(statement: Statement, turn: Substitution) -> Claim:
    match statement:
        case statements.Define(name):
            return Claim(DECLARATION, turn.of(name).text)
        case statements.Block(headings=headings):
            return Claim("the loss or utility for {}", turn.of(headings[0].name).text)
        case statements.Data(path, _, body):
            columns = "".join(body.strip().partition("\n")[0].split())
            return Claim("the data {}", path.text if path else columns)
        case statements.AnyData():
            return Claim("`data *`")
        case statements.DeclareRest():
            return Claim("`feature *`")
    return Claim("`{}`".format(one_line(statement.span).replace("{", "{{").replace("}", "}}")))


def _kept(names: Sequence[Name], kind: str, doomed: Doomed, turn: Substitution) -> list[str] | None:
    return names_left(names, turn, lambda name: not doomed(Claim(kind, name)))


def _relisted(
    statement: Statement, names: Sequence[Name | Indexed], kept: Sequence[str] | None
) -> str | None:
    """The statement with `kept` in place of its list of `names`."""
    if not kept:
        return None if kept is None else ""
    source, start, end = statement.span
    before, after = source.text[start : names[0].span.start], source.text[names[-1].span.end : end]
    return before + ", ".join(kept) + after.rstrip()


def _independent(
    statement: statements.Independent, doomed: Doomed, turn: Substitution
) -> str | None:
    """Each variable's claim has the whole company as its row, so only a restatement matches all."""
    company = frozenset(name.text for group in statement.groups for name in turn.spliced(group))

    def is_kept(name: str) -> bool:
        return not doomed(Claim("the independence of {}", name, company))

    left = [names_left(group, turn, is_kept) for group in statement.groups]
    if all(own is None for own in left):
        return None
    groups = [
        [name.span.text for name in group] if own is None else own
        for group, own in zip(statement.groups, left)
    ]
    lists = [", ".join(group) for group in groups if group]
    if (sum(map(is_kept, company)) if statement.is_mutual else len(lists)) < 2:
        return ""
    given = ", ".join(name.span.text for name in statement.given)
    body = (
        f"{', '.join(lists)} independent" if statement.is_mutual else " independent of ".join(lists)
    )
    return f"assume {body}{f' given {given}' if given else ''}"
