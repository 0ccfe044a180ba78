"""Entries from a pipe."""

import sys
from collections.abc import Iterator

from exactbayes.language.syntax.scanner import is_unfinished


def piped_entries() -> Iterator[str]:
    entry = ""
    for line in sys.stdin:
        entry += line
        # Only a line with a bracket can open or close one.
        has_bracket = any(bracket in line for bracket in "(){}（）｛｝")
        is_open = is_unfinished(entry) if has_bracket else entry != line
        if entry.lstrip().startswith(":") or not is_open:
            yield entry
            entry = ""
    if entry:
        yield entry
