"""Different sheets from one seed. How they are drawn is a promise: see docs/sheets.md."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import islice, product
from math import prod

from exactbayes import limits
from exactbayes.errors import ModelError
from exactbayes.sheets.parts import Posed
from exactbayes.sheets.problems import Drawn, Problem
from exactbayes.text import counted


def shuffled(size: int, key: str) -> Iterator[int]:
    """The numbers below `size`, by Fisher and Yates. `random` does not promise its sequences."""
    moved: dict[int, int] = {}
    for place in range(size):
        digest = sha256(f"{key}/{place}".encode()).digest()
        pick = place + int.from_bytes(digest) % (size - place)
        yield moved.get(pick, pick)
        moved[pick] = moved.get(place, place)


def draws(problem: Problem, key: str) -> Iterator[Drawn]:
    lists = {name: list(own.items()) for name, own in problem.choices.items()}
    for number in shuffled(prod(map(len, lists.values())), key):
        drawn = {}
        for name, choices in lists.items():
            number, place = divmod(number, len(choices))
            drawn[name] = choices[place]
        yield drawn


def _versions(problem: Problem, key: str) -> Iterator[Posed]:
    """Those that are valid and read differently."""
    seen, thrown = set(), 0
    for drawn in draws(problem, key):
        posed = problem.drawn(drawn)
        if posed and posed.wording not in seen:
            seen.add(posed.wording)
            thrown = 0
            yield posed
        elif (thrown := thrown + 1) == limits.THROWN_DRAWS:
            return


def _search_limit(problem: Problem) -> str:
    """What a message must add, if the search may have stopped before every draw was tried."""
    if prod(map(len, problem.choices.values())) <= limits.THROWN_DRAWS:
        return ""
    return f", in a search that stops once {limits.THROWN_DRAWS:,} draws in a row are thrown away"


def variants(problems: Sequence[Problem], wanted: int, seed: int) -> list[list[Posed]]:
    """Each problem goes through all its versions before it repeats one."""
    every = []
    for place, problem in enumerate(problems, 1):
        problem.require_shown(problem.stated(["check"]))
        every.append(list(islice(_versions(problem, f"{seed}/{place}"), wanted)))
        if not every[-1]:
            raise ModelError(
                f"no draw for {problem.source.name} passes each `require` and makes a valid model"
                + _search_limit(problem),
                help="loosen a `require`, or change what `vary` lists",
            )
    if (most := prod(map(len, every))) < wanted:
        raise ModelError(
            f"these problems make only {counted(most, 'different sheet')}"
            + max(map(_search_limit, problems)),
            help="ask for fewer, or `vary` more; the prose must show each value, as in {rate}",
        )
    sheets: dict[tuple[int, ...], None] = {}
    others = product(*(range(len(own)) for own in every))
    for number in range(wanted):
        picks = tuple(number % len(own) for own in every)
        sheets[next(own for own in others if own not in sheets) if picks in sheets else picks] = (
            None
        )
    return [[own[pick] for own, pick in zip(every, picks)] for picks in sheets]
