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
    """Every text that it is shown is one of those that `table` counted under the key `own`."""

    def __init__(self, table: BagOfWords, own: Key) -> None:
        super().__init__(
            table.variable,
            table.parents,
            table.span,
            table.counts,
            table.documents,
            table.smoothing,
        )
        self._own, self._all = own, table.counts
        self._totals = Counter[str]()
        for row in table.counts.values():
            self._totals.update(row)
        self._sizes: dict[Key, Any] = {key: table.cases(key)[0] for key in keys(table.parents)}
        self._added, self._scale = Fraction(table.smoothing).as_integer_ratio()  # type: ignore[arg-type]

    def _present(self, key: Key, words: Sequence[str]) -> list[Any]:
        """The top of the fraction of each word that some other text has too."""
        times, counts = Counter(words), self._all.get(key, {})
        return [
            (counts.get(word, 0) - times[word] * (key == self._own)) * self._scale + self._added
            for word in words
            if self._totals[word] > times[word]
        ]

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        lost = sum(self._totals[word] == times for word, times in Counter(words).items())
        added, found = self._added * (len(self.vocabulary) - lost), dict[Key, Any]()
        for key, size in self._sizes.items():
            tops = self._present(key, words)
            cases = (size - len(words) * (key == self._own)) * self._scale + added
            found[key] = long_product(tops), long_product([cases] * len(tops))
        return found


class LeftOutSet(LeftOutWords, WordSet):
    def __init__(self, table: BagOfWords, own: Key) -> None:
        super().__init__(table, own)
        # These serve for the words that a text lacks. It has any word that all its class have.
        fewer: Any = table.documents.get(own, 1) - 1
        self.documents = {**table.documents, own: fewer}
        self.counts = {
            **table.counts,
            own: {w: least([n, fewer]) for w, n in table.counts.get(own, {}).items()},
        }

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        found: Quotients = {}
        for key, (counts, smoothing, cases) in self._whole.items():
            tops = self._present(key, words)
            absent = [cases - smoothing - counts.get(word, 0) for word in words]
            found[key] = (
                long_product([*tops, *[cases] * (len(words) - len(tops))]),
                long_product(absent),
            )
        return found


def without_any_of(table: BagOfWords, key: Key) -> BagOfWords | None:
    """A table that takes what it is shown for one of its own cases with this key, left out."""
    if table.smoothing == 0:
        return None
    return LeftOutSet(table, key) if isinstance(table, WordSet) else LeftOutWords(table, key)
