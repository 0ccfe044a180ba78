"""Different sheets from one seed. How they are drawn is a promise: see docs/sheets.md."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import islice, product
from math import prod

from exactbayes.apps.sheets.parts import PosedProblem
from exactbayes.apps.sheets.problems import ParameterDraw, Problem
from exactbayes.base import limits
from exactbayes.base.errors import ModelError
from exactbayes.base.text import counted, listed, name_text
from exactbayes.language.resolve.choices import Choice

_FEWEST_COMPARED = 8


def shuffled(size: int, key: str) -> Iterator[int]:
    """The numbers below `size`, by Fisher and Yates. `random` does not promise its sequences."""
    moved: dict[int, int] = {}
    for place in range(size):
        digest = sha256(f"{key}/{place}".encode()).digest()
        pick = place + int.from_bytes(digest) % (size - place)
        yield moved.get(pick, pick)
        moved[pick] = moved.get(place, place)


def draws(choices: Mapping[str, Mapping[Choice, str]], key: str) -> Iterator[ParameterDraw]:
    lists = {name: list(values.items()) for name, values in choices.items()}
    for number in shuffled(prod(map(len, lists.values())), key):
        drawn = {}
        for name, values in lists.items():
            number, place = divmod(number, len(values))
            drawn[name] = values[place]
        yield drawn


class _Wordings:
    """Refuses a problem that reads the same for two draws with different answers."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._first: dict[object, tuple[ParameterDraw, PosedProblem]] = {}
        self._searched: set[object] = set()

    def add(self, drawn: ParameterDraw, posed: PosedProblem) -> None:
        other, twin = self._first.setdefault(posed.wording, (drawn, posed))
        if twin is not posed and twin.answers != posed.answers:
            names = [name for name in drawn if drawn[name][0] != other[name][0]]
            one, two = (
                listed(f"{name_text(n)} = {draw[n][1]}" for n in names) for draw in (other, drawn)
            )
            verbs = "vary and change" if len(names) > 1 else "varies and changes"
            raise ModelError(
                f"{listed(map(name_text, names))} {verbs} an answer, "
                f"but the problem reads the same for {one} as for {two}",
                self._problem.parameters[names[0]].names[0].span,
                f"write {{{names[0]}}} in the prose, or take away its `vary`",
            )

    def search_near(self, drawn: ParameterDraw, most: int) -> None:
        """Only a draw that agrees with this one in what is plainly shown can read as it does."""
        problem = self._problem
        hidden = {
            name: values for name, values in problem.choices.items() if name not in problem.shown
        }
        shown = tuple(value for name, value in drawn.items() if name not in hidden)
        if not hidden or shown in self._searched:
            return
        self._searched.add(shown)
        for values in islice(draws(hidden, repr(shown)), most):
            if posed := problem.drawn({**drawn, **values}):
                self.add({**drawn, **values}, posed)


def _versions(problem: Problem, key: str, wanted: int) -> list[PosedProblem]:
    """Up to `wanted` versions of the problem that are valid and read differently."""
    versions: dict[object, PosedProblem] = {}
    wordings, thrown = _Wordings(problem), 0
    for drawn in draws(problem.choices, key):
        if posed := problem.drawn(drawn):
            wordings.add(drawn, posed)
        if posed and posed.wording not in versions:
            wordings.search_near(drawn, max(limits.COMPARED_DRAWS // wanted, _FEWEST_COMPARED))
            versions[posed.wording], thrown = posed, 0
        else:
            thrown += 1
        if len(versions) == wanted or thrown == limits.THROWN_DRAWS:
            break
    return list(versions.values())


def _search_limit(problem: Problem) -> str:
    """What a message must add, if the search may have stopped before every draw was tried."""
    if prod(map(len, problem.choices.values())) <= limits.THROWN_DRAWS:
        return ""
    return f", in a search that stops once {limits.THROWN_DRAWS:,} draws in a row are thrown away"


def variants(problems: Sequence[Problem], wanted: int, seed: int) -> list[list[PosedProblem]]:
    """The problems of each sheet. A problem uses all its versions before repeating one."""
    every = []
    for place, problem in enumerate(problems, 1):
        problem.stated(["check"])
        every.append(_versions(problem, f"{seed}/{place}", wanted))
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
    others = product(*(range(len(versions)) for versions in every))
    for number in range(wanted):
        picks = tuple(number % len(versions) for versions in every)
        if picks in sheets:
            picks = next(other for other in others if other not in sheets)
        sheets[picks] = None
    return [[versions[pick] for versions, pick in zip(every, picks)] for picks in sheets]
