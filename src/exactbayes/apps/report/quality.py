"""The section on how good the models are, and the conclusion's sentences about that."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from exactbayes.apps.pictures.plots.formats import as_svg
from exactbayes.apps.pictures.plots.picture import Picture
from exactbayes.apps.pictures.scores import FEW_CASES
from exactbayes.apps.report.markup import (
    NO_VALUE,
    Markup,
    amount,
    aside,
    cases_text,
    decimal,
    percent,
    score,
    short,
    table,
    tag,
)
from exactbayes.apps.report.study import ModelStudy
from exactbayes.base.text import listed
from exactbayes.learning.scores import SPREAD, Band, Scored, ScoreDifference, gain

_TOP_SHARES = tuple(Fraction(percent, 100) for percent in (5, 10, 20, 50))
# Chances that are off by less than this are good enough to quote.
_TOLERATED_GAP = Fraction(5, 100)
_USEFUL_AUC = Fraction(6, 10)


class ModelQuality:
    """The scores of a study's models beside the baseline, in words, tables and pictures."""

    def __init__(self, study: ModelStudy) -> None:
        self._study, self._curves = study, study.curves
        self._known = self._curves.models[study.first]
        self._lead = ScoreDifference.in_accuracy(study.scored, study.baseline)
        self._leads = {
            name: ScoreDifference.in_accuracy(study.scores[name], study.scored)
            for name in study.others
        }
        self._aucs = {name: scored.auc() for name, scored in self._curves.models.items()}
        self._guess = short(study.target.states[study.baseline.decided[0]])
        curves = [curve for curve in self._curves.curves if curve.model == study.first]
        self._roc = curves[0].points if curves and study.outcome is not None else None

    @cached_property
    def _ranks_well(self) -> bool:
        """Whether the AUC is useful, and beyond chance by Mann and Whitney's test."""
        if (auc := self._aucs[self._study.first]) is None or auc < _USEFUL_AUC:
            return False
        cases, rarest = self._known.cases, min(self._known.by(self._known.actual).values())
        variance = Fraction(cases + 1, 12 * rarest * (cases - rarest))
        return (auc - Fraction(1, 2)) ** 2 > SPREAD**2 * variance

    def verdict(self) -> str:
        """How the first model compares with the baseline, and which others are clearly better."""
        leads = self._leads.items()
        better = [
            self._study.names[name] for name, lead in leads if lead.is_clear and lead.mean > 0
        ]
        if not better:
            return self._against_baseline()
        verb = "are" if len(better) > 1 else "is"
        return f"{self._against_baseline()} {listed(better)} {verb} more accurate than it."

    def _against_baseline(self) -> str:
        subject, target = self._study.subject, short(self._study.target.name)
        if self._lead.is_clear and self._lead.mean > 0:
            return f"{subject} predicts {target} better than always guessing “{self._guess}”."
        if self._ranks_well:
            how = "less" if self._lead.is_clear else "not clearly more"
            return (
                f"{subject} is useful for ranking cases, but is {how} accurate than always "
                f"guessing “{self._guess}”."
            )
        return f"{subject} is not shown to be better than always guessing “{self._guess}”."

    def findings(self) -> Iterator[str]:
        study = self._study
        yield (
            f"{study.subject} is right in {percent(study.scored.accuracy())} of "
            f"{cases_text(study.scored.cases)}. Always guessing “{self._guess}” is right in "
            f"{percent(study.baseline.accuracy())}."
        )
        if self._roc and study.outcome is not None:
            members = Fraction(self._roc[-1][1], sum(self._roc[-1]))
            top = next(
                (share for share in _TOP_SHARES if 3 * share >= 2 * members), _TOP_SHARES[-1]
            )
            yield (
                f"The {100 * top}% of cases that it ranks highest hold "
                f"{percent(gain(self._roc, top))} of all those with {study.event(study.outcome)}. "
                f"A random pick would hold {100 * top}%."
            )
        if self._known.cases:
            yield self._trust()
        yield from self._losses()
        yield from map(self._compared, study.others)

    def _trust(self) -> str:
        """A sentence on the band of chances, or the run of bands, that is most clearly off."""
        bands = list(self._curves.bands[self._study.first].values())
        ends = range(1, len(bands) + 1)
        # Chances that are all too high, or all too bold, may show only over several bands.
        groups = [*bands, *(_pooled(run) for n in ends for run in (bands[:n], bands[-n:]))]
        # Three standard errors, since many groups are looked at.
        misses = [
            (cases * gap**2, cases, claimed, right)
            for cases, claimed, right in groups
            if cases >= FEW_CASES
            and (gap := abs(claimed - right)) > _TOLERATED_GAP
            and cases * gap**2 > 9 * claimed * (1 - claimed)
        ]
        if misses:
            _, cases, claimed, right = max(misses)
            return (
                f"Do not take its probabilities at face value: in {cases_text(cases)} where it "
                f"gave {percent(claimed)} on average, that came true in {percent(right)}."
            )
        if 2 * sum(cases for cases, *_ in bands if cases >= FEW_CASES) < self._known.cases:
            return "There are too few cases to tell whether its probabilities can be trusted."
        return "Its probabilities are not clearly off by more than 5 percentage points."

    def _losses(self) -> Iterator[str]:
        study = self._study
        for name, evaluation in study.evaluations.items():
            subject = study.names[name] if study.others else "It"
            if threshold := evaluation.threshold:
                yield (
                    f"{subject} calls a case “{short(threshold.state)}” if that has a chance of "
                    f"{percent(threshold.level)} or more, as the analyst chose."
                )
                continue
            loss = evaluation.mean_loss(study.scores[name])
            if loss is None or evaluation.costs is None:
                continue
            decided = study.scores[name].with_one_decision()
            least, state = min(
                (decided.mean(costs[decided.actual]), state)
                for state, costs in zip(evaluation.target.states, evaluation.costs)
                if costs[0] is not None
            )
            word, mean = evaluation.as_stated(loss)
            fixed = evaluation.as_stated(least)[1]
            yield (
                f"{subject} decides by a stated {word}, so it "
                f"does not aim to be right most often. Its {word} is {amount(mean)} a case, "
                f"against {amount(fixed)} for the best fixed decision, which is “{short(state)}”."
            )

    def _compared(self, name: str) -> str:
        study = self._study
        scored, known = study.scores[name], self._curves.models[name]
        lead = self._leads[name]
        how = "clearly more often than" if lead.mean > 0 else "clearly less often than"
        sentence = (
            f"{study.names[name]} is right in {percent(scored.accuracy())}, "
            f"{how if lead.is_clear else 'which is not clearly different from'} {study.subject}."
        )
        if known.cases and (gap := ScoreDifference.in_brier_score(known, self._known)).is_clear:
            sentence += f" Its probabilities are clearly {'better' if gap.mean < 0 else 'worse'}."
        return sentence

    def section(self) -> Iterator[Markup]:
        study = self._study
        yield tag("h2", "How good the models are" if study.others else "How good the model is")
        rows = [
            [study.names[name], *_figures(study.scores[name], known, self._aucs[name])]
            for name, known in self._curves.models.items()
        ]
        guessed = self._known.baseline() if self._known.cases else self._known
        rows.append(["baseline", *_figures(study.baseline, guessed, guessed.auc())])
        yield table(["", "accuracy", "AUC", "Brier score", "log loss"], rows)
        low, high = (decimal(100 * (self._lead.mean + s * self._lead.margin), 1) for s in (-1, 1))
        yield aside(
            f"Accuracy is the share of cases that are called right. The baseline always guesses "
            f"the commonest class, “{self._guess}”, and gives each class its overall rate as its "
            f"chance. {study.subject}'s accuracy less the baseline's is between {low} and {high} "
            "percentage points, with 95% confidence. AUC scores the ranking of cases: 0.5 is a "
            "coin toss, and 1 is perfect. The Brier score and log loss are errors in the chances, "
            "so lower is better."
        )
        if study.evaluation.weight:
            yield aside(
                "What this report says of chance and confidence takes the weights as counts of "
                "separate cases. It does not hold for survey weights."
            )
        if self._curves.curves:
            yield from self._pictures()

    def _pictures(self) -> Iterator[Markup]:
        gains = [
            tag(
                "p",
                "Put the cases in order, the highest chance first, and work down the list. The "
                "curve shows how much of the class you have found. The steeper its start, the "
                "more a short list is worth.",
            )
        ]
        if roc := self._roc:
            rows = (
                [f"top {100 * top}%", percent(gain(roc, top)), decimal(gain(roc, top) / top, 2)]
                for top in _TOP_SHARES
            )
            caption = self._study.subject if self._study.others else ""
            gains.append(table(["cases", "share found", "lift"], rows, caption))
        yield _figure("How much a short list finds", self._curves.gains(), *gains)
        reading = (
            "Each point is a threshold at which to flag cases. A lower one finds more, and raises "
            "more false alarms. The nearer the curve comes to the top left corner, the better. "
            "AUC is the area under it."
        )
        yield _figure("Finds against false alarms", self._curves.roc(), tag("p", reading))
        reading = (
            "Cases are grouped by the chance that they were given. On the dashed line, a chance of "
            "70% comes true 70% of the time. Below it the chances are too high, and above it too "
            "low."
        )
        calibration = self._curves.calibration()
        yield _figure("Whether the chances hold", calibration, tag("p", reading))


def _pooled(bands: Sequence[Band]) -> Band:
    """Some bands of chances as one."""
    cases = sum(size for size, _, _ in bands)
    claimed = sum(size * claimed for size, claimed, _ in bands)
    right = sum(size * right for size, _, right in bands)
    return cases, Fraction(claimed) / cases, Fraction(right) / cases


def _figures(scored: Scored, known: Scored, auc: Fraction | None) -> list[str]:
    """The accuracy on all cases, and the other scores on those with `known` probabilities."""
    if not known.cases:
        return [percent(scored.accuracy()), *[NO_VALUE] * 3]
    loss = known.log_loss()
    return [
        percent(scored.accuracy()),
        score(auc),
        score(known.brier()),
        "infinite" if loss is None else score(loss),
    ]


def _figure(title: str, picture: Picture, *words: Markup) -> Markup:
    return tag("figure", tag("figcaption", tag("h3", title), *words), Markup(as_svg(picture)))
