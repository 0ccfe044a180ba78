"""Entries from a pipe."""

import sys
from collections.abc import Iterator

from exactbayes.language.syntax.scanner import is_unfinished


def piped_entries() -> Iterator[str]:
    entry = ""
    for line in sys.stdin:
        entry += line
        # Only a line with a bracket can open or close one.
        is_open = is_unfinished(entry) if any(b in line for b in "(){}（）｛｝") else entry != line
        if entry.lstrip().startswith(":") or not is_open:
            yield entry
            entry = ""
    if entry:
        yield entry
