"""The section on mistakes: at a threshold that the reader moves, and between many classes.

Every text that the slider can show is written here, so the page's script does no arithmetic.
"""

import json
from collections.abc import Iterator
from fractions import Fraction
from math import ceil

from exactbayes.apps.report.markup import (
    Markup,
    amount,
    aside,
    cases_text,
    share_text,
    short,
    table,
    tag,
)
from exactbayes.apps.report.study import ModelStudy
from exactbayes.base.text import printable
from exactbayes.learning.evaluation import Evaluation

_THRESHOLDS = range(1, 100)
_PRINTED = range(10, 100, 10)
_MOST_CLASSES, _MOST_MIXUPS = 20, 10
_MEASURES = (
    "flagged",
    "found: rightly flagged",
    "false alarms: wrongly flagged",
    "missed: wrongly passed",
    "rightly passed",
    "share found (recall)",
    "share of flags that are right (precision)",
)


def section(study: ModelStudy) -> Iterator[Markup]:
    yield tag("h2", "The mistakes")
    if study.target.size > 2:
        yield from _by_class(study)
    if study.curves.models[study.first].cases:
        yield from _slider(study)


def _by_class(study: ModelStudy) -> Iterator[Markup]:
    scored, states = study.scored, list(map(short, study.target.states))
    confusion, classes = scored.confusion(), scored.commonest_first()
    actual, decided = scored.by(scored.actual), scored.by(scored.decided)
    rows = (
        [
            states[s],
            amount(actual[s]),
            share_text(confusion[s, s], actual[s]),
            share_text(confusion[s, s], decided.get(s, 0)),
        ]
        for s in classes[:_MOST_CLASSES]
    )
    headings = ["class", "cases", "share found", "right when called"]
    tables = [table(headings, rows, f"{study.subject}, by class")]
    mixups = [
        (a, d, cases) for (a, d), cases in confusion.most_common() if a != d and min(a, d) >= 0
    ]
    if mixups:
        rows = ([states[a], states[d], amount(cases)] for a, d, cases in mixups[:_MOST_MIXUPS])
        tables.append(table(["was", "was called", "cases"], rows, "The commonest mistakes"))
    yield tag("div", *tables, class_="columns")
    if len(classes) > _MOST_CLASSES:
        yield aside(f"Not shown: the rarest {len(classes) - _MOST_CLASSES:,} of the classes.")


def _slider(study: ModelStudy) -> Iterator[Markup]:
    classes, start = study.curves.classes, _start(study)
    measures = list(_MEASURES)
    if _costs(study.evaluation, classes[0]):
        measures.append(f"{study.evaluation.as_stated(Fraction(0))[0]} a case")
    texts = [_texts(study, state) for state in classes]
    live = [tag("span", text, data_live="") for text in texts[0][start - 1]]
    models = len(study.scores)
    rows = (
        [measure, *live[2 + place * models : 2 + (place + 1) * models]]
        for place, measure in enumerate(measures)
    )
    controls = [
        tag(
            "input",
            type="range",
            min=str(_THRESHOLDS[0]),
            max=str(_THRESHOLDS[-1]),
            value=str(start),
            aria_label="threshold, in percent",
            autocomplete="off",
        )
    ]
    if len(classes) > 1:
        choices = (tag("option", study.event(state)) for state in classes)
        controls.insert(0, tag("select", *choices, aria_label="class", autocomplete="off"))
    yield tag("h3", "Choosing a threshold")
    yield tag(
        "p",
        "To act on a chance, choose a threshold, and flag each case that reaches it. A lower one "
        "misses fewer cases, and raises more false alarms. The right one depends on what each "
        "mistake costs you.",
    )
    headings = ["", *(study.names.values() if study.others else ["cases"])]
    panel = tag(
        "div",
        tag("div", *controls, class_="controls", hidden=""),
        tag("p", tag("b", live[0])),
        tag("p", live[1], aria_live="polite"),
        table(headings, rows),
        id="threshold",
        data_texts=json.dumps(texts, separators=(",", ":")),
    )
    fixed = (
        [f"{percent}%", *texts[0][percent - 1][2 + models : 2 + 4 * models : models]]
        for percent in _PRINTED
    )
    caption = f"{study.subject} at other thresholds, for {study.event(classes[0])}"
    others = table(["threshold", "found", "false alarms", "missed"], fixed, caption)
    yield tag("div", panel, others, class_="columns")
    if study.curves.undrawn:
        yield aside(f"Only the {len(classes)} commonest classes can be chosen.")


def _costs(evaluation: Evaluation, state: str) -> tuple[Fraction, ...]:
    """The loss of a find, a false alarm, a miss and a right pass, if two classes have them."""
    if evaluation.costs is None or evaluation.target.size != 2:
        return ()
    flag = evaluation.target.state(state)
    costs = [evaluation.costs[d, a] for d in (flag, 1 - flag) for a in (flag, 1 - flag)]
    return () if None in costs else tuple(costs)


def _start(study: ModelStudy) -> int:
    """The threshold at which the slider starts: 50, or the first at which flagging loses least."""
    if costs := _costs(study.evaluation, study.curves.classes[0]):
        find, alarm, miss, right_pass = costs
        if alarm > right_pass and miss > find:
            even = (alarm - right_pass) / (alarm - right_pass + miss - find)
            return min(ceil(100 * even), _THRESHOLDS[-1])
    return 50


def _texts(study: ModelStudy, state: str) -> list[list[str]]:
    """For each threshold: a heading, a summary, and then each measure of each model."""
    costs, texts = _costs(study.evaluation, state), []
    curves = [
        scored.reaching(study.evaluations[name].target.state(state))
        for name, scored in study.curves.models.items()
    ]
    others, members = curves[0][0]
    for percent in _THRESHOLDS:
        columns = []
        for alarms, hits in (curve[percent] for curve in curves):
            counts = hits, alarms, members - hits, others - alarms
            column = list(map(amount, (hits + alarms, *counts)))
            column += [share_text(hits, members), share_text(hits, hits + alarms)]
            if costs:
                loss = Fraction(sum(c * n for c, n in zip(costs, counts)), members + others)
                column.append(amount(study.evaluation.as_stated(loss)[1]))
            columns.append(column)
        alarms, hits = curves[0][percent]
        heading = f"Flag a case if its chance of {study.event(state)} is {percent}% or more"
        summary = (
            f"{study.subject} finds {amount(hits)} of the {amount(members)}, and wrongly flags "
            f"{cases_text(alarms)}."
        )
        cells = (text for row in zip(*columns) for text in row)
        texts.append([printable(heading), printable(summary), *cells])
    return texts
