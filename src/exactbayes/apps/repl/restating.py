"""What each statement says, and its text with some of that taken out.

This is how restating one row replaces it, even when it stands in the middle of a block.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from exactbayes.apps.repl.claims import DECLARATION, Claim, RowsToRemove
from exactbayes.apps.repl.conditions import ALWAYS, Condition
from exactbayes.apps.repl.endless import endless_without, is_about_endless_steps
from exactbayes.apps.repl.remainders import loops_left, names_left, relisted
from exactbayes.apps.repl.tables import Tables, is_distribution
from exactbayes.base.errors import Error
from exactbayes.base.text import half_width, member_name, name_text, state_text
from exactbayes.language.expand.indices import Indices
from exactbayes.language.expand.steps import is_endless
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax import statements
from exactbayes.language.syntax.grammar import tokens_of
from exactbayes.language.syntax.nodes import (
    Comparison,
    Entries,
    Expression,
    Indexed,
    Name,
    names_in,
)
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import (
    Block,
    Declare,
    DrawStatement,
    Line,
    Repeated,
    Statement,
)
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

# Only another joint table replaces one, since one variable's table would leave the rest with none.
_JOINT = "the joint table of {}"


class Claims:
    """Reads statements in the light of a model's variables, parameters' values and network."""

    def __init__(
        self,
        variables: Mapping[str, Variable],
        values: Mapping[str, Number],
        network: Network,
        model: Iterable[Statement],
    ) -> None:
        self._variables = variables
        self._values = values
        self._network = network
        self._families = network.shape.families
        self.tables = Tables(variables, model)

    def of(self, statement: Statement) -> list[Claim]:
        claims: list[Claim] = []

        def record(claim: Claim) -> Sequence[Condition]:
            claims.append(claim)
            return []

        self.without(statement, record)
        return claims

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
            if claim.kind in ("P", "N") and variable:
                parents = {parent.name for parent in self._network.parents.get(variable, ())}
                claim = claim._replace(has_all_parents=claim.parents == parents)
            claims.append(claim._replace(state=None) if settles_row else claim)
        claims += [Claim("P", claim.subject) for claim in claims if claim.kind == _JOINT]
        declared = [claim.subject for claim in claims if claim.kind == DECLARATION]
        if not (isinstance(body, Declare) and body.distribution is None):
            claims += [Claim("P", name) for name in declared]
        if isinstance(body, Declare | DrawStatement):
            for name in body.names:
                claims += self._superseded(name, set(declared))
        return claims

    def _superseded(self, name: Name | Indexed, declared: set[str]) -> Iterator[Claim]:
        """A family that is declared again from its start loses its other members."""
        members = self._families.get(name.text, ())
        if isinstance(name, Indexed) and is_endless(name):
            starts = [getattr(index, "low", index).span.text for index in name.indices]
            if member_name(name.text, starts) in members[:1]:
                yield from (Claim(DECLARATION, other) for other in (name.text, *members))
        elif isinstance(name, Name) or (len(declared) > 1 and declared.issuperset(members[:1])):
            timeline = self._network.shape.timeline
            places = (timeline and timeline.place_of(member) for member in members)
            series = dict.fromkeys(place[0].at("t") for place in places if place)
            for other in (m for m in (name.text, *members, *series) if m not in declared):
                yield from (Claim(DECLARATION, other), Claim("P", other))

    def without(
        self, statement: Statement, to_remove: RowsToRemove, closed: bool = False
    ) -> str | None:
        """The statement's text less the claims to remove, or None if it has none of them.

        What is left of a loop still grows with its range, unless it is `closed`.
        """
        # A declaration's bare name is never a family's.
        families = {} if isinstance(_body(statement), Declare | DrawStatement) else self._families
        indices = Indices(self._values, self._variables, lambda _: None)
        with suppress(Error):  # Compiling reports a faulty index.
            plain = Substitution(indices, families)
            if is_about_endless_steps(statement):
                return endless_without(statement, to_remove, plain)
            if not isinstance(statement, Repeated):
                return self._without(statement, to_remove, plain)
            iterations = plain.each(statement.loops, ())
            left = [
                self._without(statement.statement, to_remove, iteration) for iteration in iterations
            ]
            return loops_left(statement, iterations, left, closed)
        return None

    def _without(
        self, statement: Statement, to_remove: RowsToRemove, iteration: Substitution
    ) -> str | None:
        match statement:
            case Declare(names=names, is_joint=True):
                # They share one distribution, so they stand or fall together.
                claims = [
                    claim
                    for member in iteration.spliced(names)
                    for claim in (
                        Claim(DECLARATION, member.text),
                        Claim("P", member.text, is_named=True),
                    )
                ]
                return _unless_removed(claims, to_remove)
            case Declare(distribution=value) if value:
                return self._distributed(statement, value, to_remove, iteration)
            case Declare(names=names) | statements.Param(names=names):
                return relisted(statement, names, _kept(names, DECLARATION, to_remove, iteration))
            case statements.Depends(names=names):
                kept = _kept(names, "the parents of {}", to_remove, iteration)
                return relisted(statement, names, kept)
            case statements.BackoffStatement(names=names):
                return relisted(
                    statement, names, _kept(names, "the leaning of {}", to_remove, iteration)
                )
            case statements.Smooth(names=names):
                kept = _kept(names, "the smoothing of {}", to_remove, iteration)
                return relisted(statement, names, kept)
            case DrawStatement(names, size):
                # Its members share one urn, so they stand or fall together.
                members = map(iteration.apply, names) if size else iteration.spliced(names)
                removed = [m for m in members if to_remove(Claim(DECLARATION, m.text))]
                return "" if removed else None
            case statements.IndependenceStatement():
                return _independent(statement, to_remove, iteration)
            case Line():
                return self.tables.line(statement, to_remove, iteration)
            case Block(kind="joint"):
                # Its cells total 1 together, so they stand or fall together.
                _, headings, rows, _ = iteration.apply(statement)
                labels = [*headings, *(label for row in rows for label in row.labels)]
                tabulated = dict.fromkeys(label.name.text for label in labels if label.state)
                return _unless_removed((Claim(_JOINT, name) for name in tabulated), to_remove)
            case Block(kind="probabilities" | "counts"):
                return self.tables.block(iteration.apply(statement), to_remove)
        return "" if to_remove(_only_claim(statement, iteration)) else None

    def _distributed(
        self,
        statement: Declare,
        value: Expression,
        to_remove: RowsToRemove,
        iteration: Substitution,
    ) -> str | None:
        """What remains of a declaration with a `~`.

        A variable that loses only the table after its `~` stays declared, and in its place.
        """
        role, names, domain, _, span, _ = statement
        # A density's formula names its own variable too.
        declared = {member.text for listed in names for member in iteration.members(listed)}
        used = frozenset(n.text for n in names_in(iteration.apply(value)))
        parents = used.intersection(self._variables) - declared
        table = Claim("P", "", None if parents else ALWAYS, None, parents, is_named=True)
        listing = (
            span.source.text[names[-1].span.end : value.span.start].rpartition("~")[0].rstrip()
        )
        endings: dict[str, str | None] = {}
        rows = []
        for name in (member.text for listed in names for member in iteration.members(listed)):
            variable = self._variables.get(name)
            if to_remove(Claim(DECLARATION, name)):
                endings[name] = None
                continue
            if not (taken := to_remove(table._replace(subject=name))):
                endings[name] = span.source.text[names[-1].span.end : span.end].rstrip()
                continue
            given = [
                parent for parent in names_in(iteration.apply(value)) if parent.text in parents
            ]
            left = self.tables.conditions.less(ALWAYS, taken)
            rows += [
                self.tables.row_text("P", name_text(name), row, given, one_line(value.span))
                for row in left
            ]
            if (
                variable
                and variable.states
                and not domain
                and (variable.size <= 2 or not is_distribution(value))
            ):
                endings[name] = f" in {{{', '.join(map(state_text, variable.states))}}}"
            else:
                endings[name] = listing
        if all(ending and ending.endswith(value.span.text) for ending in endings.values()):
            return None
        lines = []
        for ending, group in groupby(endings, endings.__getitem__):
            kept = names_left(names, iteration, set(group).__contains__) or [
                n.span.text for n in names
            ]
            if ending is not None:
                lines.append(f"{role} {', '.join(kept)}{ending}")
        return "\n".join([*lines, *rows])


def _body(statement: Statement) -> Statement:
    return statement.statement if isinstance(statement, Repeated) else statement


def _unless_removed(claims: Iterable[Claim], to_remove: RowsToRemove) -> str | None:
    """What remains of a statement that goes whole if any claim does. Every claim is tested."""
    removed = [claim for claim in claims if to_remove(claim)]
    return "" if removed else None


def _only_claim(statement: Statement, iteration: Substitution) -> Claim:
    match statement:
        case statements.Define(name):
            return Claim(DECLARATION, iteration.apply(name).text)
        case statements.Block(headings=headings):
            return Claim("the loss or utility for {}", iteration.apply(headings[0].name).text)
        case statements.Transitions(name):
            return Claim("the transitions of {}", iteration.apply(name.span).text.strip('"'))
        case statements.Data(path, _, body):
            columns = "".join(body.strip().partition("\n")[0].split())
            return Claim("the data {}", path.text if path else columns)
        case statements.Include(path):
            return Claim("the included file {}", path.text)
        case statements.AnyData():
            return Claim("`data *`")
        case statements.DeclareRest():
            return Claim("`feature *`")
    words = (token.value for token in tokens_of(half_width(one_line(statement.span))))
    text = re.sub(r" (?=[),\]])|(?<=[(\[]) |(?<=\w) (?=[(\[])", "", " ".join(words))
    return Claim("`{}`".format(text.replace("{", "{{").replace("}", "}}")))


def _kept(
    names: Sequence[Name], kind: str, to_remove: RowsToRemove, iteration: Substitution
) -> list[str] | None:
    return names_left(names, iteration, lambda name: not to_remove(Claim(kind, name)))


def _independent(
    statement: statements.IndependenceStatement, to_remove: RowsToRemove, iteration: Substitution
) -> str | None:
    """What remains of an assumption of independence.

    Each variable's claim names all the variables, so only a restatement matches every claim.
    """
    all_names = frozenset(
        name.text for group in statement.groups for name in iteration.spliced(group)
    )

    def is_kept(name: str) -> bool:
        return not to_remove(Claim("the independence of {}", name, parents=all_names))

    left = [names_left(group, iteration, is_kept) for group in statement.groups]
    if all(kept is None for kept in left):
        return None
    groups = [
        [name.span.text for name in group] if kept is None else kept
        for group, kept in zip(statement.groups, left)
    ]
    lists = [", ".join(group) for group in groups if group]
    count = sum(map(is_kept, all_names)) if statement.is_mutual else len(lists)
    if count < 2:
        return ""
    if statement.is_mutual:
        text = f"assume {', '.join(lists)} independent"
    else:
        text = f"assume {' independent of '.join(lists)}"
    given = ", ".join(name.span.text for name in statement.given)
    return f"{text} given {given}" if given else text
