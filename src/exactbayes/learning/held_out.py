"""How good a model that was just learnt is: `evaluate`'s folds, on a bounded sample."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from exactbayes.base import limits
from exactbayes.base.errors import DataError, LimitError, Note
from exactbayes.data.cases import sampled
from exactbayes.data.coded import sample_of
from exactbayes.learning.evaluation import Evaluation, Weights, dealt
from exactbayes.learning.learn import LearntModel
from exactbayes.learning.scores import SMALL, Scored
from exactbayes.queries.context import Setting

_FOLDS = 5
# The trial of `best` learns from no more rows times features times classes than this, in all.
_TRIAL_CELLS = 250_000
_FEWEST_TRIAL_ROWS = 200
# A gain is clear if it is so many standard errors, and this share of the baseline's log loss.
_CLEAR_ERRORS, _CLEAR_SHARE = 2.5, 0.03


class Score(NamedTuple):
    """The share of held-out cases predicted rightly, and their mean log loss in nats."""

    accuracy: float
    log_loss: float


class HeldOut(NamedTuple):
    """The scores on some `cases` of models that were learnt without them, from so many `rows`.

    The `baseline` always guesses by the classes' shares, of which `commonest` has the greatest.
    `best` is the score of that structure, if it was tried and did clearly better.
    """

    model: Score
    baseline: Score
    best: Score | None
    commonest: str
    cases: float
    rows: int

    def notes(self) -> Iterator[Note]:
        model, baseline = self.model, self.baseline
        faults = []
        if model.accuracy < baseline.accuracy:
            faults.append(f"it is right less often than always guessing {self.commonest}")
        if baseline.log_loss < model.log_loss < np.inf:
            faults.append("its probabilities are worse than the classes' shares")
        if faults:
            yield Note(f"this model does WORSE than guessing: {', and '.join(faults)}")
        if model.log_loss == np.inf:
            yield Note(
                "the log loss is infinite, since a case's own class got probability 0; "
                "a class with one case, or `--smooth 0`, can cause that"
            )
        if best := self.best:
            yield Note(
                "`--structure best` does clearly better on the same cases: "
                f"accuracy {best.accuracy:.1%}, log loss {best.log_loss:.3f}"
            )


class _Trial(Evaluation):
    """An evaluation whose folds can hold any weights."""

    def _require_whole(self, weights: Weights) -> None:
        """A row whose weight is no count stays in one fold."""

    def folds(self) -> list[Weights]:
        """As many of the folds as it takes to score enough rows."""
        self._read()
        weights, labels = self._cases.weights, self._cases.codes[:, -1]
        if self.weight and any(weight.denominator > 1 for weight in weights):
            folds = [weights * held for held in dealt(weights > 0, labels, _FOLDS, 0)()]
        else:
            # Only the remainders are dealt, so that a count of billions costs no more.
            folds = [
                weights // _FOLDS + held for held in dealt(weights % _FOLDS, labels, _FOLDS, 0)()
            ]
        if sum(fold.any() for fold in folds) < 2:
            raise DataError("it takes two cases to hold one out")
        enough = min(limits.SCORED_ROWS, limits.SCORED_CELLS // len(self.reader.table.columns))
        scored = np.cumsum([np.count_nonzero(fold) for fold in folds])
        return folds[: np.searchsorted(scored, enough * 0.9) + 1]

    def with_best(self, folds: Sequence[Weights]) -> Scored | None:
        """The scores of the structure `best`. It learns from fewer rows if it must, to be quick."""
        features = sum(not variable.kind for variable in self.reader.observed)
        if not (features and self._relearner) or self._relearner.structure == "best":
            return None
        most = _TRIAL_CELLS // (features * self.target.size * len(folds))
        rows = len(self._usable)
        if most < min(rows, _FEWEST_TRIAL_ROWS):
            return None
        kept = np.zeros(rows, np.int64)
        kept[sampled(rows, most)] = 1
        self._relearner.structure, self._usable = "best", self._usable * kept
        return self.in_folds(folds, "")


def held_out(learnt: LearntModel) -> tuple[HeldOut | None, list[Note]]:
    """A model's scores, and what there is to say of them. One that has none gets the reason."""
    try:
        figures = _scores(learnt)
    except (DataError, LimitError) as error:
        return None, [Note(f"the model was not scored: {error.message}")]
    return figures, list(figures.notes())


def _scores(learnt: LearntModel) -> HeldOut:
    sample = sample_of(learnt.table, learnt.columns, _FOLDS * limits.SCORED_ROWS)
    setting = Setting(learnt.network, limits.WORK)
    trial = _Trial(setting, learnt.text, sample, learnt.weight or "")
    folds = trial.folds()
    scored = trial.in_folds(folds, "")
    if not scored.has_chances.any():
        raise DataError("it has too few cases")
    shares = {state: Fraction(n, scored.cases) for state, n in scored.by(scored.actual).items()}
    commonest = max(shares, key=shares.__getitem__)
    entropy = sum(float(share) * log(1 / share) for share in shares.values())
    other = trial.with_best(folds)
    return HeldOut(
        _score(scored),
        Score(float(shares[commonest]), entropy),
        _score(other) if other and _is_clearly_better(other, scored, entropy) else None,
        str(trial.target.fixed(commonest)),
        float(scored.cases),
        sample.rows,
    )


def _score(scored: Scored) -> Score:
    loss = scored.only(scored.has_chances).log_loss()
    return Score(float(scored.mean(scored.is_right)), np.inf if loss is None else float(loss))


def _is_clearly_better(one: Scored, other: Scored, entropy: float) -> bool:
    """Whether `one` lowers the log loss by more than chance would, and is not clearly less right.

    A probability counts as at least 0.00001, so that no single case decides.
    """
    both = one.has_chances & other.has_chances
    if not both.any():
        return False
    one, other = one.only(both), other.only(both)
    weights = np.minimum(one.weights, 10**15).astype(float)
    # Fractional weights are not counts, so they do not say how much evidence there is.
    cases = weights.sum() if (weights % 1 == 0).all() else len(weights)

    def mean_and_error(gains: Weights) -> tuple[float, float]:
        mean = np.average(gains, weights=weights)
        return mean, sqrt(np.average((gains - mean) ** 2, weights=weights) / cases)

    gain, error = mean_and_error(np.log(one.chances.clip(SMALL) / other.chances.clip(SMALL)))
    more_right, its_error = mean_and_error(one.is_right * 1 - other.is_right)
    return bool(
        gain > max(_CLEAR_ERRORS * error, _CLEAR_SHARE * entropy) and more_right >= -its_error
    )
