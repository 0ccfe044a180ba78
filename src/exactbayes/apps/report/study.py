"""What a report is about: some models, their scores, and how those were come by."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath

from exactbayes.apps.pictures.scores import ScoreCurves
from exactbayes.apps.report.markup import short
from exactbayes.base.text import listed
from exactbayes.learning.evaluation import Evaluation
from exactbayes.learning.scores import Scored


class ModelStudy:
    """The evaluations of some models on one table. The report is chiefly about the first.

    With `is_vouched`, the user has stated that the models never saw these rows.
    """

    def __init__(
        self,
        evaluations: Mapping[str, Evaluation],
        scores: Mapping[str, Scored],
        curves: ScoreCurves,
        folds: int | None,
        leave_one_out: bool,
        is_vouched: bool,
    ) -> None:
        self.evaluations, self.scores, self.curves = evaluations, scores, curves
        self._folds, self._is_vouched = folds, is_vouched
        self._is_remade = bool(folds or leave_one_out)
        self.first, *self.others = evaluations
        self.evaluation, self.scored = evaluations[self.first], scores[self.first]
        self.target, self.outcome = self.evaluation.target, curves.outcome
        self.baseline = self.scored.baseline()
        # The folders of the sender's computer are no business of the reader's.
        self.table_name = PurePath(self.evaluation.reader.table.name).name
        short_names = {name: PurePath(name).name for name in evaluations}
        if len(set(short_names.values())) == len(short_names):
            curves.names = short_names
        self.names = curves.names
        self.subject = self.names[self.first] if self.others else "The model"
        self._seen = [self.names[name] for name, each in evaluations.items() if each.has_seen_rows]

    def event(self, state: str) -> str:
        return f"{short(self.target.name)} = {short(state)}"

    @property
    def is_held_out(self) -> bool:
        return self._is_remade or (self._is_vouched and not self._seen)

    def testing(self) -> Iterator[str]:
        """Sentences on whether the scores are of held-out cases. The first is the verdict."""
        model = "each model" if self.others else "the model"
        if self._is_remade:
            yield from self._remaking(model)
        elif self._seen:
            yield "Not tested on held-out cases: these scores flatter."
            yield (
                f"The counts in {listed(self._seen)} are those of the very cases that are scored "
                "here. Expect worse on new cases."
            )
        elif self._is_vouched:
            yield "Tested on held-out cases, by the analyst's word."
            yield f"Whoever made this report states that {model} was built without these cases."
        else:
            yield "Not known to be tested on held-out cases."
            yield (
                f"The scores are of {model} as it was given, and nothing shows which cases went "
                "into it. If any of these did, expect worse on new cases."
            )

    def _remaking(self, model: str) -> Iterator[str]:
        yield "Tested on held-out cases, unseen in training."
        if self._folds:
            yield (
                f"The cases were dealt into {self._folds} groups, and each group was scored by "
                f"{model} as rebuilt from the other groups alone (cross-validation)."
            )
        else:
            yield f"Each case was scored by {model} as rebuilt without that case (leave-one-out)."
        each = self.evaluations.items()
        if fixed := [self.names[name] for name, e in each if not e.estimated]:
            yield f"The exception is {listed(fixed)}, whose numbers are fixed, and may flatter."
        if kept := [self.names[name] for name, e in each if e.estimated and not e.recipe]:
            yield (
                f"Only the counts of {listed(kept)} were redone. If the rest was chosen by looking "
                "at these cases, the scores may flatter a little."
            )
