"""First-step equations for whether an event ever happens, or happens before another."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from exactbayes.explain.chains.equations import Letters, Row, Unknown, leading_to, sum_of, times
from exactbayes.explain.chains.states import added_up
from exactbayes.explain.chains.walks import Reading, Start, Walk
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.model.chains.outputs import EndlessFold
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Page, sentence, words
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import CompoundTerm, Notation, Term, phrase

# For a reading: true if it settles that an outcome happens, false that it does not, or else None.
Verdict: TypeAlias = Callable[[Reading], bool | None]


def has_happened(reading: Reading) -> bool | None:
    """The verdict on whether the event of a walk's first fold ever happens."""
    return reading[0] or None


def event_term(fold: EndlessFold) -> Notation:
    """The event that a fold watches for. For `all`, that is the failure of what is written."""
    term = fold.monitor.term
    return phrase("not", " ", "(", term, ")") if fold.function == "all" else term


def write_ever(page: Page, letters: Letters, walk: Walk, place: int = 0) -> Unknown:
    """Write the equations for whether the event of the fold at a place ever happens."""
    unknown, event = (
        Unknown(letters.new("hgfu"), walk.names, letters),
        event_term(walk.folds[place]),
    )
    page.heading(words("First-step equations"))
    if walk.reads_states:
        page.say(
            "Let {unknown} be the probability that {event} holds now or later, {from_state}.",
            unknown=unknown.term,
            event=event,
            from_state=unknown.origin,
        )
    else:
        page.say(
            "Let {unknown} be the probability that {event} holds at a later step, {from_state}.",
            unknown=unknown.term,
            event=event,
            from_state=unknown.origin,
        )
    _write_equations(page, unknown, walk, lambda reading: reading[place] or None)
    return unknown


def write_race(
    page: Page, letters: Letters, walk: Walk, verdict: Verdict, outcome: Notation
) -> Unknown:
    """Write the equations for an outcome that the earlier of two events settles."""
    unknown = Unknown(letters.new("hgfu"), walk.names, letters)
    page.heading(words("First-step equations"))
    page.say(
        "Whichever comes first settles whether {outcome}: {one}, or else {other}.",
        one=event_term(walk.folds[0]),
        other=event_term(walk.folds[1]),
        outcome=outcome,
    )
    page.say(
        "Let {unknown} be the probability that it turns out so, {from_state}, "
        "if nothing has settled it before.",
        unknown=unknown.term,
        from_state=unknown.origin,
    )
    _write_equations(page, unknown, walk, verdict)
    return unknown


def _write_equations(page: Page, unknown: Unknown, walk: Walk, verdict: Verdict) -> None:
    graph = walk.explored(lambda reading: verdict(reading) is not None)
    rows: dict[ChainState, Row] = {}
    for state, moves in graph.items():
        going = [m for m in moves if walk.reads_states or verdict(m.reading) is None]
        wins = [m.probability for m in moves if not walk.reads_states and verdict(m.reading)]
        rows[state] = Row(total(wins), added_up((m.target, m.probability) for m in going))
    reached = [state for state in graph if walk.reads_states and verdict(walk.readings[state])]
    write_reaching(page, unknown, rows, reached)


def write_reaching(
    page: Page, unknown: Unknown, rows: dict[ChainState, Row], reached: Sequence[ChainState]
) -> None:
    """Write the probability of some states being `reached`, or of a move in a row's constant."""
    letter = unknown.term
    unknown.write_known(page, reached, 1, sentence("Where that is so already, {h} is 1.", h=letter))
    hopeful = leading_to([*reached, *(s for s, row in rows.items() if row.constant != 0)], rows)
    reason = sentence("Where that can no longer happen, {h} is 0.", h=letter)
    unknown.write_known(page, (state for state in rows if state not in hopeful), 0, reason)
    reason = sentence("Conditioning on the first step gives the equations for {h}.", h=letter)
    if any(row.constant != 0 for row in rows.values()):
        reason = sentence(
            "Either it happens at the next step, or the chain goes on: this gives {h}.", h=letter
        )
    unknown.write_solved(page, rows, reason)


def from_start(
    unknown: Unknown, starts: Sequence[Start], verdict: Verdict, is_denied: bool = False
) -> tuple[Term, Term, Number]:
    """The probability from some starts, or 1 less that: in letters, in numbers, and as one."""
    outcomes = [_outcome(start, verdict) for start in starts]
    won = [start.probability for start, outcome in zip(starts, outcomes) if outcome]
    law = added_up((s.state, s.probability) for s, o in zip(starts, outcomes) if o is None)

    def side(value: Callable[[ChainState], Term]) -> list[Term]:
        later = [times(law[state], value(state)) for state in unknown.names.in_order(law)]
        return [total(won), *later] if won else later

    in_numbers = side(unknown.values.__getitem__)
    one, other, value = (
        sum_of(side(unknown.at)),
        sum_of(in_numbers),
        total(map(worked_out, in_numbers)),
    )
    if is_denied:
        return CompoundTerm("-", (1, one)), CompoundTerm("-", (1, other)), 1 - value
    return one, other, value


def _outcome(start: Start, verdict: Verdict) -> bool | None:
    """How the items before a start have settled an outcome, if they have."""
    return next((each for each in map(verdict, start.past) if each is not None), None)


def write_open_starts(page: Page, walk: Walk, starts: Sequence[Start], verdict: Verdict) -> None:
    """Say where the chain starts, in the cases that are still open when the equations take over."""
    if settled := [start.probability for start in starts if _outcome(start, verdict) is not None]:
        page.say(
            "With probability {chance}, the first steps have settled it already.",
            chance=total(settled),
        )
    walk.write_start(page, (start for start in starts if _outcome(start, verdict) is None))
