"""What `evaluate` prints, for one model or for several side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.base.errors import QueryError
from exactbayes.base.text import counted, name_text
from exactbayes.learning.evaluation import Evaluation
from exactbayes.learning.reading import ABSENT
from exactbayes.learning.scores import BANDS, NONE, ONE, TIE, Scored
from exactbayes.model.derivation import remark
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import INFINITY, number_text
from exactbayes.numbers.terms import Decimal, Phrase, Undefined, Value
from exactbayes.queries.answers import Answer, AnswerColumn, AnswerTable, single

# With more classes than this, a page lists only the mistakes.
_MOST_ACROSS = 6
_MOST_MISTAKES = 30
# A normal variable is within this many standard deviations of its mean 95% of the time.
_SPREAD = Fraction(196, 100)


def figures(evaluation: Evaluation, scored: Scored, is_whole: bool) -> Iterator[Answer]:
    """The confusion `is_whole` for a program, with every 0 in it."""
    target, rows = evaluation.target, scored.cases
    states, size = range(target.size), target.size + 2
    pairs = scored.by(scored.actual.astype(np.int64) * size + scored.decided + 2)
    outcomes = Counter({(key // size, key % size - 2): cases for key, cases in pairs.items()})
    actual, decided = Counter(scored.by(scored.actual)), Counter(scored.by(scored.decided))
    right, commonest = sum(outcomes[s, s] for s in states), max(states, key=actual.__getitem__)

    def share(of: Counter[int], lack: str) -> AnswerTable:
        shares = {s: Fraction(outcomes[s, s], of[s]) for s in states if of[s]}
        return AnswerTable((target,), {(s,): shares.get(s, _undefined(lack)) for s in states})

    score = (
        f"{right:,} of {counted(rows, 'row')}"
        if not evaluation.weight
        else f"{number_text(right)} of {number_text(rows)} cases"
    )
    weighted = f", weighted by {name_text(evaluation.weight)}" if evaluation.weight else ""
    guess = f"Always guessing the commonest class, {target.fixed(commonest)}."
    yield _figure(
        "accuracy",
        single(Fraction(right, rows)),
        f"{score} right{weighted}, by {evaluation.method}.",
    )
    yield _figure("baseline", single(Fraction(actual[commonest], rows)), guess)
    yield _figure(
        "ties", single(decided[TIE]), "A tie is not counted as right." * bool(decided[TIE])
    )
    yield _confusion(target, outcomes, is_whole or target.size <= _MOST_ACROSS)
    yield _figure("precision", share(decided, "that class is never predicted"))
    yield _figure("recall", share(actual, "no row has that class"))
    if (known := scored.only(scored.has_chances)).cases:
        yield from _of_chances(known, rows - known.cases)


def _of_chances(scored: Scored, unscored: Any) -> Iterator[Answer]:
    for place, (name, value) in enumerate(_scores(scored).items()):
        yield _figure(
            name, single(value), _left_out("This and what follows", unscored) * (not place)
        )
    bands = Variable("chance", (f"{low}% to {high}%" for low, high in pairwise(BANDS)), "label")
    rows = {
        (band,): (cases, _score(claimed), _score(right))
        for band, (cases, claimed, right) in scored.calibration().items()
    }
    yield _columns(
        "calibration",
        bands,
        ("cases", "claimed", "right"),
        rows,
        "By the chance given to the likeliest class.",
    )


def _cases(count: Any) -> str:
    return f"{number_text(count)} case" + "s" * bool(count != 1)


def _left_out(scores: str, cases: Any) -> str:
    return f"{scores} leave out {_cases(cases)} with no probabilities." * bool(cases)


def _scores(scored: Scored) -> dict[str, Value]:
    loss, auc = scored.log_loss(), scored.auc()
    return {
        "log loss": INFINITY if loss is None else _score(loss),
        "AUC": _undefined("only one class occurs") if auc is None else _score(auc),
        "Brier score": _score(scored.brier()),
    }


def _confusion(target: Variable, outcomes: Counter[tuple[int, int]], is_whole: bool) -> Answer:
    states = range(target.size)
    unseen = [ABSENT] * any(state == ABSENT for state, _ in outcomes)
    apart = {
        code: word
        for code, word in ((TIE, "(tie)"), (NONE, "(none)"))
        if any(code == own for _, own in outcomes)
    }
    predicted = Variable("predicted", [*target.states, *apart.values()])
    actual = Variable("actual", [*target.states, *["(unseen)"] * len(unseen)])
    cells: dict[Key, Any] = {
        (i, j): outcomes[s, d]
        for j, s in enumerate([*states, *unseen])
        for i, d in enumerate([*states, *apart])
    }
    if is_whole:
        return _figure("confusion", AnswerTable((predicted, actual), cells, 1))._replace(
            heading="rows"
        )
    wrong = [key for key, cases in cells.items() if cases and not key[0] == key[1] < target.size]
    wrong.sort(key=lambda key: -cells[key])
    if not wrong:
        return _figure("confusion", single("none"))
    shown = AnswerTable(
        (actual, predicted), {key[::-1]: cells[key] for key in wrong[:_MOST_MISTAKES]}
    )
    more = f" `--format json` has {len(wrong) - _MOST_MISTAKES:,} more." * bool(
        wrong[_MOST_MISTAKES:]
    )
    return _figure("confusion", shown, f"Only the mistakes, the commonest first.{more}")._replace(
        heading="rows"
    )


def comparison(models: Mapping[str, Scored], method: str) -> Iterator[Answer]:
    """The rows of each model are the same cases, in the same order."""
    every = np.logical_and.reduce([own.has_chances for own in models.values()])
    (name, first), *others = models.items()
    rows = {
        (place,): (
            _score(own.mean(own.is_right)),
            *(
                _scores(own.only(every)).values()
                if every.any()
                else [_undefined("no row has probabilities")] * 3
            ),
        )
        for place, own in enumerate(models.values())
    }
    headings = "accuracy", "log loss", "AUC", "Brier score"
    left_out = _left_out("The last three", first.only(~every).cases)
    yield _columns(
        "models",
        Variable("model", models, "label"),
        headings,
        rows,
        f"On the same {_cases(first.cases)}, by {method}. {left_out}".strip(),
    )
    for other, own in others:
        both = [part.only(every) for part in (own, first)]
        each = {"accuracy": _difference(own, own.is_right * 1, first.is_right * 1, 1)}
        if every.any():
            if None not in np.concatenate(losses := [part.losses() for part in both]):
                each["log loss"] = _difference(both[0], losses[0], losses[1], ONE)
            each["Brier score"] = _difference(
                both[0], both[0].squared_errors(), both[1].squared_errors(), ONE**2
            )
        yield _columns(
            f"{other} less {name}",
            Variable("score", each, "label"),
            ("difference", "from", "to", "clear"),
            {(place,): row for place, row in enumerate(each.values())},
            "A 95% interval, from the differences case by case. It is clear if it leaves out 0.",
        )


def _difference(
    scored: Scored, one: NDArray[Any], other: NDArray[Any], unit: int
) -> tuple[Value, ...]:
    gaps = one.astype(object) - other.astype(object)
    mean, cases = scored.mean(gaps) / unit, scored.cases
    variance = (
        (scored.mean(gaps * gaps) / unit**2 - mean**2) / (cases - 1) if cases > 1 else Fraction(0)
    )
    margin = _SPREAD * Fraction(isqrt(int(variance * ONE**4)), ONE**2)
    return (
        _score(mean),
        _score(mean - margin),
        _score(mean + margin),
        cases > 1 and abs(mean) > margin,
    )


def _score(value: Fraction) -> Decimal:
    return Decimal(value, is_score=True)


def _undefined(why: str) -> Undefined:
    return Undefined(lambda: QueryError(why))


def _figure(name: str, table: AnswerTable, words: str = "") -> Answer:
    title = Phrase((name,), name)
    return Answer(title, title, table, name, details=[remark(words)] * bool(words))


def _columns(
    name: str,
    variable: Variable,
    headings: tuple[str, ...],
    rows: Mapping[Any, tuple[Any, ...]],
    words: str,
) -> Answer:
    """A table with a column for each heading, whose cells JSON has under `figure`."""
    cells = {(*key, place): value for key, row in rows.items() for place, value in enumerate(row)}
    columns = [
        AnswerColumn(own, AnswerTable((variable,), {key: row[place] for key, row in rows.items()}))
        for place, own in enumerate(headings)
    ]
    return _figure(
        name, AnswerTable((variable, Variable("figure", headings)), cells), words
    )._replace(columns=columns)
