"""The boxes that a reader fills in. `sheet.js` marks what is typed by what each `expects`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbayes.apps.sheets.normal_tables import tabled_values
from exactbayes.apps.sheets.parts import Part
from exactbayes.apps.sheets.textbook.quotations import book_term, book_text
from exactbayes.explain.slips import advice
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Remark, remark, sentence, words
from exactbayes.model.network.variable import Key, Variable, events
from exactbayes.numbers.arithmetic import as_fraction, exact_text
from exactbayes.numbers.terms import Actions, Term, Value, joined
from exactbayes.queries.answers import NO_STATE
from exactbayes.queries.decisions import Policy

_MOST_BLANKS = 12


class Blank(NamedTuple):
    """One box for an answer."""

    label: Remark
    placeholder: str
    expects: dict[str, object]


def blanks(part: Part) -> Iterator[Blank]:
    variables, cells, subjects = part.answer.table
    call = part.resolved[0].expression
    if isinstance(call, QueryCall) and call.function == "map":
        yield from _of_likeliest(part)
        return
    if len(cells) > _MOST_BLANKS:
        return
    for key, value in cells.items():
        if NO_STATE in key:
            continue
        sought = (
            book_term(joined(events(variables[:subjects], key[:subjects]))) if subjects else None
        )
        label = _label(sought, variables[subjects:], key[subjects:])
        if isinstance(value, bool):
            yield Blank(label, words("yes or no"), _yes_or_no(value))
        elif isinstance(value, Actions):
            right = [[name] for name in value.names]
            yield Blank(label, words("the best choice"), _choice([_actions(part, value)], right))
        elif expects := _number(part, key, value):
            yield Blank(label, _number_hint(part), expects)


def _yes_or_no(value: bool) -> dict[str, object]:
    yes, no = words("yes"), words("no")
    right = [yes, "yes", "true"] if value else [no, "no", "false"]
    choices = list(dict.fromkeys([yes, no, "yes", "no", "true", "false"]))
    return _choice([("", choices)], [[word] for word in dict.fromkeys(right)])


def _number_hint(part: Part) -> str:
    return words("such as 37.5%") if part.settings.is_percent else words("such as 3/8 or 0.375")


def _of_likeliest(part: Part) -> Iterator[Blank]:
    """The blanks for a `map` query. The states are the answer, so no label may name them."""
    (variables, cells, _), count = part.answer.table, part.answer.chosen
    winners: dict[Key, list[Key]] = {}
    for key in cells:
        if count and NO_STATE not in key:
            winners.setdefault(key[count:], []).append(key)
    if 2 * len(winners) > _MOST_BLANKS:
        return
    chosen = variables[:count]
    for row, keys in winners.items():
        # If some of the ties are not listed, a right answer could be called wrong.
        if not part.answer.ties:
            right = [[v.states[state] for v, state in zip(chosen, key)] for key in keys]
            yield Blank(
                _label(words("Most likely"), variables[count:], row),
                ", ".join(f"{variable.name}=…" for variable in chosen),
                _choice([(variable.name, variable.states) for variable in chosen], right),
            )
        if expects := _number(part, keys[0], cells[keys[0]]):
            label = _label(words("Its probability"), variables[count:], row)
            yield Blank(label, _number_hint(part), expects)


def _label(sought: Term | None, given: Sequence[Variable], row: Key) -> Remark:
    if not given:
        return sentence("Your answer") if sought is None else remark(sought)
    case = book_term(joined(events(given, row)))
    if sought is None:
        return sentence("For {case}", case=case)
    return sentence("{sought}, given {case}", sought=sought, case=case)


def _actions(part: Part, best: Actions) -> tuple[str, Sequence[str]]:
    """What is decided, and all that could be chosen."""
    asked, network = part.resolved
    if not (isinstance(asked.expression, QueryCall) and asked.expression.function == "decide"):
        return "", best.names
    variable = asked.expression.subjects.variables[0]
    actions = Policy(variable, network.losses.get(variable)).actions
    return variable.name, list(dict.fromkeys([*actions, *best.names]))


def _choice(
    variables: Sequence[tuple[str, Sequence[str]]], right: Sequence[Sequence[str]]
) -> dict[str, object]:
    return {"variables": variables, "right": right}


def _number(part: Part, key: Key, value: Value) -> dict[str, object]:
    if (number := as_fraction(value)) is None:
        return {}
    wrong = (
        (as_fraction(slip.table.cells.get(key)), book_text(advice(slip))) for slip in part.slips
    )
    slips = [
        [exact_text(part.scale * mistaken), text]
        for mistaken, text in wrong
        if mistaken is not None and mistaken != number
    ]
    expects: dict[str, object] = {"value": exact_text(part.scale * number), "slips": slips}
    if part.places is not None:
        expects["places"] = part.places
    if part.settings.is_percent or part.is_in_hundredths:
        expects["percent"] = True
    if tabled := tabled_values(value):
        expects["tabled"] = [exact_text(part.scale * each) for each in tabled]
    return expects
