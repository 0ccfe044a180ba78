"""What `evaluate` prints, for one model or for several side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from exactbayes.base.errors import QueryError
from exactbayes.base.text import counted, name_text
from exactbayes.explain.answers import Answer, AnswerColumn
from exactbayes.learning.evaluation import Evaluation
from exactbayes.learning.reading import ABSENT
from exactbayes.learning.scores import BANDS, NONE, ONE, TIE, Scored, ScoreDifference, scored_by_all
from exactbayes.model.derivation import remark
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import INFINITY, number_text
from exactbayes.numbers.terms import DecimalTerm, Phrase, Undefined, Value
from exactbayes.queries.answers import AnswerTable, single

# With more classes than this, a page lists only the mistakes.
_MOST_ACROSS = 6
_MOST_MISTAKES = 30


def figures(evaluation: Evaluation, scored: Scored, is_whole: bool) -> Iterator[Answer]:
    """One model's accuracy, confusion matrix and other scores.

    With `is_whole`, as a program wants it, the confusion matrix has every 0 in it.
    """
    target, rows = evaluation.target, scored.cases
    states, outcomes = range(target.size), scored.confusion()
    actual, decided = Counter(scored.by(scored.actual)), Counter(scored.by(scored.decided))
    right, commonest = sum(outcomes[s, s] for s in states), scored.commonest_first()[0]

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
        single(scored.accuracy()),
        f"{score} right{weighted}, by {evaluation.method}.",
    )
    yield _figure("baseline", single(Fraction(actual[commonest], rows)), guess)
    about_ties = "A tie is not counted as right." if decided[TIE] else ""
    yield _figure("ties", single(decided[TIE]), about_ties)
    yield _confusion(target, outcomes, is_whole or target.size <= _MOST_ACROSS)
    yield _figure("precision", share(decided, "that class is never predicted"))
    yield _figure("recall", share(actual, "no row has that class"))
    if (known := scored.only(scored.has_chances)).cases:
        yield from _of_chances(known, rows - known.cases)


def _of_chances(scored: Scored, unscored: Any) -> Iterator[Answer]:
    for place, (name, value) in enumerate(_scores(scored).items()):
        words = _left_out("This and what follows", unscored) if place == 0 else ""
        yield _figure(name, single(value), words)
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
    noun = "case" if count == 1 else "cases"
    return f"{number_text(count)} {noun}"


def _left_out(scores: str, cases: Any) -> str:
    return f"{scores} leave out {_cases(cases)} with no probabilities." if cases else ""


def _scores(scored: Scored) -> dict[str, Value]:
    loss, auc = scored.log_loss(), scored.auc()
    return {
        "log loss": INFINITY if loss is None else _score(loss),
        "AUC": _undefined("only one class occurs") if auc is None else _score(auc),
        "Brier score": _score(scored.brier()),
    }


def _confusion(target: Variable, outcomes: Counter[tuple[int, int]], is_whole: bool) -> Answer:
    states = range(target.size)
    unseen = [ABSENT] if any(state == ABSENT for state, _ in outcomes) else []
    apart = {
        code: word
        for code, word in ((TIE, "(tie)"), (NONE, "(none)"))
        if any(code == decision for _, decision in outcomes)
    }
    predicted = Variable("predicted", [*target.states, *apart.values()])
    actual = Variable("actual", [*target.states, *["(unseen)"] * len(unseen)])
    cells: dict[Key, Any] = {
        (i, j): outcomes[s, d]
        for j, s in enumerate([*states, *unseen])
        for i, d in enumerate([*states, *apart])
    }
    if is_whole:
        matrix = AnswerTable((predicted, actual), cells, 1)
        return _figure("confusion", matrix)._replace(heading="rows")
    wrong = [key for key, cases in cells.items() if cases and not key[0] == key[1] < target.size]
    wrong.sort(key=lambda key: -cells[key])
    if not wrong:
        return _figure("confusion", single("none"))
    mistakes = AnswerTable(
        (actual, predicted), {key[::-1]: cells[key] for key in wrong[:_MOST_MISTAKES]}
    )
    words = "Only the mistakes, the commonest first."
    if len(wrong) > _MOST_MISTAKES:
        words += f" `--format json` has {len(wrong) - _MOST_MISTAKES:,} more."
    return _figure("confusion", mistakes, words)._replace(heading="rows")


def comparison(models: Mapping[str, Scored], method: str) -> Iterator[Answer]:
    """The scores of several models side by side, and how each differs from the first.

    The rows of each model are the same cases, in the same order.
    """
    shared = scored_by_all(models.values())
    (name, first), *others = models.items()

    def figures_of(scored: Scored) -> tuple[Value, ...]:
        accuracy = _score(scored.accuracy())
        if shared.any():
            return accuracy, *_scores(scored.only(shared)).values()
        return accuracy, *[_undefined("no row has probabilities")] * 3

    rows = {(place,): figures_of(scored) for place, scored in enumerate(models.values())}
    headings = "accuracy", "log loss", "AUC", "Brier score"
    left_out = _left_out("The last three", first.only(~shared).cases)
    yield _columns(
        "models",
        Variable("model", models, "label"),
        headings,
        rows,
        f"On the same {_cases(first.cases)}, by {method}. {left_out}".strip(),
    )
    for other, scored in others:
        model, reference = scored.only(shared), first.only(shared)
        differences = {"accuracy": ScoreDifference.in_accuracy(scored, first)}
        if shared.any():
            losses = [model.losses(), reference.losses()]
            if None not in np.concatenate(losses):
                differences["log loss"] = ScoreDifference.of(model, losses[0], losses[1], ONE)
            differences["Brier score"] = ScoreDifference.in_brier_score(model, reference)
        yield _columns(
            f"{other} less {name}",
            Variable("score", differences, "label"),
            ("difference", "from", "to", "clear"),
            {(place,): _interval(*row) for place, row in enumerate(differences.values())},
            "A 95% interval, from the differences case by case. It is clear if it leaves out 0.",
        )


def _interval(mean: Fraction, margin: Fraction, is_clear: bool) -> tuple[Value, ...]:
    return _score(mean), _score(mean - margin), _score(mean + margin), is_clear


def _score(value: Fraction) -> DecimalTerm:
    return DecimalTerm(value, is_score=True)


def _undefined(why: str) -> Undefined:
    return Undefined(lambda: QueryError(why))


def _figure(name: str, table: AnswerTable, words: str = "") -> Answer:
    title = Phrase((name,), name)
    return Answer(title, title, table, name, details=[remark(words)] if words else [])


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
        AnswerColumn(
            heading, AnswerTable((variable,), {key: row[place] for key, row in rows.items()})
        )
        for place, heading in enumerate(headings)
    ]
    table = AnswerTable((variable, Variable("figure", headings)), cells)
    return _figure(name, table, words)._replace(columns=columns)
