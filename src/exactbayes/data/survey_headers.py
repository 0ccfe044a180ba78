"""Headers of several rows, as SurveyMonkey and Qualtrics export them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import DataError, Note, Span
from exactbayes.base.text import counted
from exactbayes.data.table import MISSING, clean

Row: TypeAlias = Sequence[str]

# A layout is judged from so many rows.
SAMPLE_ROWS = 200
# What SurveyMonkey writes under a question that has no parts.
_OPEN_ENDED = "open-ended response"
_PLACEHOLDERS = ("response", _OPEN_ENDED, "antwort", "respuesta", "réponse", "risposta", "resposta")
_SURVEYMONKEY_IDS = ("respondentid", "collectorid")
_IMPORT_ID = re.compile(r"""\{\W*ImportId\W*:""")
# Qualtrics' own columns whose every answer has a digit, though their descriptions have none.
_QUALTRICS_NUMERIC = ("StartDate", "EndDate", "RecordedDate", "Progress", "Duration (in seconds)")
_QUESTION_NUMBER = re.compile(r"(Q|QID|V)[0-9]")


class Header(NamedTuple):
    """A header of so many `rows`, or perhaps of one if it `is_doubtful`."""

    rows: int
    is_doubtful: bool = False

    def notes(self, span: Span | None, advice: Callable[[str, str], str]) -> list[Note]:
        """What to say of a header that was not stated. `span` is that of its second row."""
        one, more = (advice(f"`--header-rows {n}`", f"`header_rows {n}`") for n in (1, self.rows))
        if self.is_doubtful:
            message = "the row below the headings may be more of the header, or the first case"
            raise DataError(message, span, f"if it is a case, {one}; if not, {more}")
        if self.rows == 1:
            return []
        taken = f"{counted(self.rows - 1, 'row')} below the headings read as a survey's header"
        return [Note(f"{taken}; to read cases from there, {one}", span)]


def header_of(rows: Sequence[Row]) -> Header:
    """The header of a table that starts with these rows, the first of which has its headings."""
    if len(rows) < 2 or sum(map(bool, map(str.strip, rows[0]))) < 2:
        return Header(1)
    for count, row in enumerate(rows[1:3], 2):
        cells = [cell.strip() for cell in row if cell.strip()]
        if sum(bool(_IMPORT_ID.match(cell)) for cell in cells) * 2 > len(cells):
            return Header(count)
    top = _Top(rows)
    return top.with_parts() or top.with_questions() or Header(1)


def joined_headings(first: Row, second: Row) -> list[str]:
    """The headings, with each part of a question called `question - part`."""
    top = _Top([first, second])
    names, question, seen = [], "", Counter[str]()
    for index, (heading, part) in enumerate(zip(top.first, top.second)):
        question = heading or question
        is_part = part and not top.is_alone(index) and part.casefold() not in _PLACEHOLDERS
        name = " - ".join(filter(None, [question, part])) if is_part else heading
        # A survey may well ask "Why?" twice.
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names


class _Top:
    """The first two rows of a table, and some rows below them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        width = max(map(len, rows[:2]))
        self.first, self.second = (
            [clean(cell).replace("\n", " ") for cell in row] + [""] * (width - len(row))
            for row in rows[:2]
        )
        self._rest = rows[2:SAMPLE_ROWS]

    def _below(self, index: int) -> list[str]:
        return [row[index].strip() for row in self._rest if index < len(row)]

    def _continues(self, index: int) -> bool:
        """Whether a column is one more part of the question to its left."""
        is_inside = 0 < index < len(self.first) and bool(self.second[index])
        return is_inside and self.first[index] in ("", self.first[index - 1])

    def is_alone(self, index: int) -> bool:
        return bool(self.first[index]) and not any(map(self._continues, (index, index + 1)))

    def with_parts(self) -> Header | None:
        """SurveyMonkey's second row: a question's parts, a placeholder, or a blank under an ID."""
        first, second = self.first, self.second
        places = range(len(first))
        held = [i for i in places if first[i] and second[i].casefold() in _PLACEHOLDERS]
        has_no_id = any(not second[i] and _letters(first[i]) in _SURVEYMONKEY_IDS for i in places)
        # In a trial of a drug, Response is an outcome, and other rows have it too.
        if not (held or has_no_id) or any(second[i] in self._below(i) for i in held):
            return None
        alone = list(filter(self.is_alone, places))
        answers = [i for i in alone if second[i] not in ("", first[i]) and i not in held]
        has_parts = any(map(self._continues, places))
        if not held:
            return Header(2) if has_parts and not answers else None
        if has_no_id or _OPEN_ENDED in map(str.casefold, second):
            return Header(2)
        if answers:
            is_case = len(held) < 2 or any(second[i] in self._below(i) for i in answers)
            return None if is_case or not self._rest else Header(2, is_doubtful=True)
        has_gap = any(i not in held and all(self._below(i)) for i in alone)
        is_sure = bool(self._rest) and (len(held) > 1 or has_parts or has_gap)
        return Header(2, is_doubtful=not is_sure)

    def with_questions(self) -> Header | None:
        """Qualtrics' second row, which describes each column. A workbook has no third."""
        pairs = {i: pair for i, pair in enumerate(zip(self.first, self.second)) if pair[0]}
        # Start Date echoes StartDate. A heading that is merged downwards is simply repeated.
        echoes = sum(n != text and _letters(n) == _letters(text) for n, text in pairs.values())
        described = {
            text
            for name, text in pairs.values()
            if (name in _QUALTRICS_NUMERIC and text.lower() not in MISSING and _is_prose(text))
            or (name, text) == ("V1", "ResponseID")
        }
        questions = [i for i, (_, text) in pairs.items() if _is_question(text)]
        if self.first == self.second or not (echoes or described or questions):
            return None
        if len(described) > 1 and (echoes or "responseid" in map(_letters, self.first)):
            return Header(2)
        if any(not _has_letter(text) or text in self._below(i) for i, (_, text) in pairs.items()):
            return None
        is_numbered = any(map(_QUESTION_NUMBER.match, self.first))
        if (echoes or described) and is_numbered:
            return Header(2)
        asked = sum(not any(map(_is_question, self._below(i))) for i in questions)
        is_likely = echoes + asked > 1 or (asked and is_numbered)
        return Header(2, is_doubtful=True) if is_likely and len(self._rest) > 1 else None


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _is_prose(text: str) -> bool:
    return _has_letter(text) and not any(map(str.isdigit, text))


def _is_question(text: str) -> bool:
    return text.endswith(("?", "\uff1f")) and _has_letter(text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
