"""Labels that differ only in letter case: one word typed in two ways, or two codes."""

import re
from collections.abc import Collection, Mapping, Sequence

from exactbayes.base.errors import Note
from exactbayes.base.text import listed, name_text, quoted
from exactbayes.data.labels import cell_number, label
from exactbayes.data.table import DataTable

_SHORT_WORDS = ("no", "ok", "ja", "si", "sí", "sì", "da", "ne", "да", "ні", "mr", "ms", "dr", "on")
# The initials of yes and no, male and female, and true and false, in a few languages.
_INITIALS = ("yn", "jn", "sn", "on", "mf", "mw", "tf")
# Those of unknown, other and diverse, which may stand beside any of them.
_OTHER_INITIALS = "uxod"
_GENOTYPE = re.compile(r"(?:(.)\1)+")


def one_spelling_each(table: DataTable, column: str, states: Collection[str]) -> dict[str, str]:
    """For each state, the spelling that stands for it.

    Unless the user has said whether the column's case counts, the table records and notes that.
    """
    groups: dict[str, list[str]] = {}
    for state in sorted(states):
        if cell_number(state) is None:
            groups.setdefault(label(state).casefold(), []).append(state)
    twins = {key: group for key, group in groups.items() if len(group) > 1}
    spelling = {state: state for state in states}
    if not twins:
        return spelling
    codes = [group for key, group in twins.items() if _are_codes(key, group, groups)]
    is_stated, name = column in table.keeps_case, name_text(column)
    if table.keeps_case.setdefault(column, bool(codes)):
        example = listed(map(quoted, (codes or list(twins.values()))[0]))
        cure = table.advice(f"`--ignore-case {name}`", f"`ignore_case {name}`")
        message = f"{example} look like codes, so letter case counts; to merge them, {cure}"
    else:
        rows, merges = table.distinct(column), []
        for group in twins.values():
            chosen, *others = _commonest_first(group, rows)
            spelling |= dict.fromkeys(others, chosen)
            merges += [f"{quoted(other)} as {quoted(chosen)}" for other in others]
        cure = table.advice(f"`--keep-case {name}`", f"`keep_case {name}`")
        message = f"read {listed(merges, most=5)}; to keep them apart, {cure}"
    if not is_stated and (note := Note(f"in {name}, {message}")) not in table.notes:
        table.notes.append(note)
    return spelling


def _commonest_first(spellings: Sequence[str], rows: Mapping[str, int]) -> list[str]:
    """On a tie, No comes before NO, and that before no."""
    return sorted(spellings, key=lambda s: (-rows.get(s, 0), s.islower(), s.isupper(), s))


def _are_codes(folded: str, spellings: Sequence[str], labels: Collection[str]) -> bool:
    """Whether case is likely to tell these spellings apart, in a column of these folded labels."""
    letters = "".join(filter(str.isalpha, folded))
    if letters in _SHORT_WORDS:
        return False
    if len(letters) == 1:
        alone = {text for text in labels if len(text) == 1}.difference(_OTHER_INITIALS)
        initials = {text[:1] for text in labels}
        return len(folded) > 1 or not any(alone <= set(pair) <= initials for pair in _INITIALS)
    if _GENOTYPE.fullmatch(letters):
        return True
    if len(letters) == 2:
        # Co beside CO, or mW beside MW. One who is careless of case writes ny beside NY.
        return not any(map(str.islower, spellings))
    is_irregular = not all(s.islower() or s.isupper() or s.istitle() for s in spellings)
    return is_irregular and folded.isalnum() and not folded.isalpha()
