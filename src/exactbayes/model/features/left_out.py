"""Text features for leaving one out, which take each text's own counts away as they weigh it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactbayes.model.features.words import BagOfWords, Quotients, WordSet
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import least
from exactbayes.numbers.long_numbers import long_product


class LeftOutWords(BagOfWords):
    """A bag of words that weighs each text as if that text had been left out of the counts.

    Every text that it observes must be one that `table` counted under `source_key`.
    """

    def __init__(self, table: BagOfWords, source_key: Key) -> None:
        super().__init__(
            table.variable,
            table.parents,
            table.span,
            table.counts,
            table.documents,
            table.smoothing,
        )
        self._source_key, self._full_counts = source_key, table.counts
        self._totals = Counter[str]()
        for row in table.counts.values():
            self._totals.update(row)
        self._sizes: dict[Key, Any] = {key: table.cases(key)[0] for key in keys(table.parents)}
        self._added, self._scale = Fraction(table.smoothing).as_integer_ratio()  # type: ignore[arg-type]

    def _present(self, key: Key, words: Sequence[str]) -> list[Any]:
        """The numerator of the probability of each word that some other text has too."""
        times, counts = Counter(words), self._full_counts.get(key, {})
        removed = times if key == self._source_key else {}
        return [
            (counts.get(word, 0) - removed.get(word, 0)) * self._scale + self._added
            for word in words
            if self._totals[word] > times[word]
        ]

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        lost = sum(self._totals[word] == times for word, times in Counter(words).items())
        added = self._added * (len(self.vocabulary) - lost)
        quotients: Quotients = {}
        for key, size in self._sizes.items():
            tops = self._present(key, words)
            remaining = size - len(words) if key == self._source_key else size
            cases = remaining * self._scale + added
            quotients[key] = long_product(tops), long_product([cases] * len(tops))
        return quotients


class LeftOutSet(LeftOutWords, WordSet):
    """A word set that weighs each text as if that text had been left out of the counts."""

    def __init__(self, table: BagOfWords, source_key: Key) -> None:
        super().__init__(table, source_key)
        # These serve for the words that a text lacks. It has any word that all its class have.
        fewer: Any = table.documents.get(source_key, 1) - 1
        self.documents = {**table.documents, source_key: fewer}
        self.counts = {
            **table.counts,
            source_key: {w: least([n, fewer]) for w, n in table.counts.get(source_key, {}).items()},
        }

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        quotients: Quotients = {}
        for key, (counts, smoothing, cases) in self._whole.items():
            tops = self._present(key, words)
            absent = [cases - smoothing - counts.get(word, 0) for word in words]
            quotients[key] = (
                long_product([*tops, *[cases] * (len(words) - len(tops))]),
                long_product(absent),
            )
        return quotients


def without_any_of(table: BagOfWords, key: Key) -> BagOfWords | None:
    """A table that leaves out whichever text of row `key` it observes, or None if unsmoothed."""
    if table.smoothing == 0:
        return None
    return LeftOutSet(table, key) if isinstance(table, WordSet) else LeftOutWords(table, key)
