"""The section on what was left out: rows, columns and cells, and why."""

import re
from collections import defaultdict
from collections.abc import Iterator

from exactbayes.apps.report.markup import Markup, bullets, cases_text, short, tag
from exactbayes.apps.report.study import ModelStudy
from exactbayes.base.errors import Note
from exactbayes.base.text import counted, listed, name_text, printable
from exactbayes.learning.evaluation import Evaluation
from exactbayes.learning.reading import ABSENT
from exactbayes.learning.scores import NONE, TIE, Scored

_MOST_LINES, _MOST_NAMES = 30, 20


def section(study: ModelStudy) -> Iterator[Markup]:
    yield tag("h2", "What was left out")
    each = study.evaluations.items()
    parts = {
        "In reading the file": ({n: list(_file(study, e)) for n, e in each}, ""),
        "Rows": (
            {n: list(_rows(e, study.scores[n])) for n, e in each},
            "Every row that was read was scored.",
        ),
        "Columns": ({n: list(_columns(e)) for n, e in each}, "Every column was used."),
        "Cells": ({n: list(_cells(study, e)) for n, e in each}, "No cell was passed over."),
    }
    for title, (by_model, nothing) in parts.items():
        owners = defaultdict[str, list[str]](list)
        for name, lines in by_model.items():
            for line in lines:
                owners[line].append(study.names[name])
        lines = [
            line if len(names) == len(by_model) else f"{line} (Only for {listed(names)}.)"
            for line, names in owners.items()
        ]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES:,} more of the kind."]
        if lines or nothing:
            yield tag("h3", title)
            yield bullets(lines or [nothing])


def _file(study: ModelStudy, evaluation: Evaluation) -> Iterator[str]:
    """What was skipped or merged before there were rows to score."""
    return (_worded(study, evaluation, note) for note in evaluation.reader.table.notes)


def _worded(study: ModelStudy, evaluation: Evaluation, note: Note) -> str:
    return f"{note.message.replace(evaluation.reader.table.name, study.table_name)}."


def _rows(evaluation: Evaluation, scored: Scored) -> Iterator[str]:
    reader, target = evaluation.reader, short(evaluation.target.name)
    if reader.unlabelled:
        yield f"{counted(reader.unlabelled, 'row')} with no {target}: left out of everything."
    if weightless := int((evaluation.read_rows()[0].weights == 0).sum()) - reader.unlabelled:
        yield f"{counted(weightless, 'row')} with a weight of 0: left out of everything."
    is_known = scored.actual != ABSENT
    fate = "counted as wrong, and left out of the curves and the thresholds"
    if cases := scored.only(~is_known).cases:
        yield f"{cases_text(cases)} of a class that the model has never seen: {fate}."
    if cases := scored.only(is_known & (scored.decided == NONE)).cases:
        yield (
            f"{cases_text(cases)} with no chance given, since a number could not be read, or the "
            f"model allows for no such case: {fate}."
        )
    if cases := scored.only(is_known & (scored.decided == TIE)).cases:
        yield f"{cases_text(cases)} in which the model could not choose: counted as wrong."


def _columns(evaluation: Evaluation) -> Iterator[str]:
    """The unused columns, with the reasons that `learn` wrote in the model's comments."""
    if absent := [short(variable.name) for variable in evaluation.reader.absent]:
        yield f"{listed(absent, most=_MOST_NAMES)}: in the model, but not in this table."
    # A long comment is wrapped, and goes on in a line that gives no reason of its own.
    comments = re.sub(r"(?<![.\n])\n# ", " ", evaluation.text)
    stated = dict(
        re.findall(r"^# (.+?) is left out(?::|,) ([^;\n]*[^;.\n])", comments, re.MULTILINE)
    )
    by_reason = defaultdict[str, list[str]](list)
    for column in evaluation.reader.unused:
        if column != evaluation.weight:
            reason = stated.get(printable(name_text(column)), "it is not in the model")
            by_reason[reason.replace("as asked", "the analyst chose so")].append(short(column))
    for reason, columns in by_reason.items():
        each = " (each)" if len(columns) > 1 else ""
        yield f"{listed(columns, most=_MOST_NAMES)}{each}: {reason}."


def _cells(study: ModelStudy, evaluation: Evaluation) -> Iterator[str]:
    reader, (cases, unread) = evaluation.reader, evaluation.read_rows()
    scored = (cases.weights != 0) & ~unread
    coded = [variable for variable in reader.observed if not variable.kind]
    others = [variable for variable in reader.observed if variable.kind]
    gaps = [
        *(cases.codes == ABSENT)[scored, :-1].sum(axis=0),
        *(cases.raw == "")[scored].sum(axis=0),
    ]
    by_size = sorted(zip([*coded, *others], gaps), key=lambda pair: -pair[1])
    if columns := [f"{short(v.name)} ({counted(int(n), 'row')})" for v, n in by_size if n]:
        yield (
            f"Blank, or unknown to the model: {listed(columns, most=_MOST_NAMES)}. It goes by the "
            "other columns of those rows."
        )
    for note in evaluation.reading_notes():
        if note not in reader.notes_on_table():
            yield _worded(study, evaluation, note)
