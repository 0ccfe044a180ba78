"""The playground's archives, which web/build.py packs and the page fetches if they are missed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exactbayes.base.languages import decimal_mark, in_language, languages

# The engine's modules that the first answer does without, and the file that lists them.
EXTRAS = "engine-extras"
EXTRAS_LIST = "extras.txt"
# Each library that is fetched when its import fails, with those that it imports.
LIBRARIES = {
    "sympy": ["mpmath", "sympy"],
    "mpmath": ["mpmath"],
    "flint": ["flint"],
}


class MissingArchives(BaseException):
    """Its arguments name them. It is not an `Exception`, so that no fallback swallows it."""


class _ExtrasFinder:
    """Python asks this last, so it is reached only while a module is not unpacked."""

    def __init__(self, modules: list[str]) -> None:
        self._modules = frozenset(modules)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in self._modules:
            raise MissingArchives(EXTRAS)


def watch_for_extras() -> None:
    """Tell a module that is still to be fetched from one that does not exist."""
    sys.meta_path.append(_ExtrasFinder(Path(EXTRAS_LIST).read_text(encoding="utf-8").split()))


def catalogue_archive(code: str) -> str:
    return f"catalogue-{code}"


@contextmanager
def in_fetched_language(code: str) -> Iterator[None]:
    """`in_language`, for a catalogue that may not have been fetched."""
    if code not in languages():
        raise MissingArchives("polib", catalogue_archive(code))
    with in_language(code):
        # This reads the catalogue now, so that the reading counts against no query's deadline.
        decimal_mark()
        yield
