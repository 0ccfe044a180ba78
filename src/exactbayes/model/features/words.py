"""Features that are texts: each word counted (multinomial), or just present (Bernoulli)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple, Self, TypeAlias

from exactbayes.base.errors import IncompleteError, ModelError, Span
from exactbayes.base.text import counted, listed, quoted
from exactbayes.model import derivation
from exactbayes.model.derivation import Grid, Page, plural
from exactbayes.model.features.kind import CellCounts, FeatureKind, FeatureStatement, Observation
from exactbayes.model.network.conditionals import Cell, CountedTable, check_cell, share_of
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, assignment, combinations, events, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Symbolic,
    Values,
    divide,
    is_negative,
    is_zero,
    over_common_denominator,
    product,
    ratio,
    short_text,
    total,
)
from exactbayes.numbers.long_numbers import long_product
from exactbayes.numbers.terms import Identifier, Phrase, Term, probability

WordCounts: TypeAlias = Mapping[str, Number]
# For each row, a likelihood's numerator and denominator.
Quotients: TypeAlias = dict[Key, tuple[Number, Number]]

_MOST_WORDS = 10
# Stands among a row's words for its `?`. No word is empty.
_MISSING = ""
_WORD = re.compile(r"\w+")
# A run of kana, Chinese characters or Thai that is longer than any one word would be.
_UNSPACED = "[\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff]{9}"
UNSPACED_NOTE = (
    "this text seems to have no spaces between its words, as in Japanese, so whole phrases count "
    "as one word; split it with spaces first"
)


def is_unspaced(text: str) -> bool:
    """Whether a text seems to be in a script that puts no spaces between words."""
    return bool(re.search(_UNSPACED, text))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class _ScaledRow(NamedTuple):
    """One row's counts, smoothing and denominator, all scaled by one factor to be whole."""

    counts: WordCounts
    smoothing: Number
    cases: Number


class BagOfWords(FeatureKind):
    """A text feature whose words are independent draws from a vocabulary (multinomial).

    `counts` holds how often each word occurs in each row, and `documents` each row's number of
    texts.
    """

    is_text = True
    row_function = "N"
    row_hint = "{word: ..., ...}"
    row_example = "{word: 3, ...}"
    weight_name = "likelihood"

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        counts: Mapping[Key, WordCounts],
        documents: Mapping[Key, Number],
        smoothing: Number,
    ) -> None:
        super().__init__(variable, parents, span)
        self.counts = counts
        self.documents = documents
        self.smoothing = smoothing
        self.vocabulary = frozenset[str]().union(*counts.values())

    @classmethod
    def cells_of(
        cls, call: str, entries: Sequence[tuple[str | None, Span, Cell]]
    ) -> dict[str, Cell] | None:
        if call:
            return None
        cells: dict[str, Cell] = {}
        for word, span, cell in entries:
            key = _MISSING if word is None else word
            if key in cells or (word is not None and words_of(word) != [word]):
                fault = "is listed twice" if key in cells else "is not one word in small letters"
                spelling = quoted("?" if word is None else word)
                raise ModelError(f"{spelling} {fault}", span, "mend or remove it")
            cells[key] = cell
        return cells or None

    @classmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        variable, parents, span, rows, smoothing, _, require, _ = statement
        for cells in rows.values():
            for cell in cells.values():
                require(partial(check_cell, True, cell), cell.value)
        counts = {key: {w: cell.value for w, cell in row.items() if w} for key, row in rows.items()}
        return cls(variable, parents, span, counts, cls._stated_documents(statement), smoothing)

    @staticmethod
    def _stated_documents(statement: FeatureStatement) -> dict[Key, Number]:
        return {}

    @classmethod
    def fitted(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        cell_counts: CellCounts,
        smoothing: Number,
    ) -> Self:
        by_weight = defaultdict[tuple[Key, int | Fraction], list[str]](list)
        documents: dict[Key, Number] = {}
        for key, text, count in cell_counts:
            by_weight[key, count].append(text)
            documents[key] = documents.get(key, 0) + count
        counts: dict[Key, dict[str, Number]] = {}
        for (key, weight), texts in by_weight.items():
            row = counts.setdefault(key, {})
            if weight:
                words = chain.from_iterable(map(cls._counting, map(words_of, texts)))
                for word, times in Counter(words).items():
                    row[word] = row.get(word, 0) + times * weight
        return cls(variable, parents, span, counts, documents, smoothing)

    def without(self, key: Key, cell: str) -> Self:
        row = dict(self.counts[key])
        for word in self._counting(words_of(cell)):
            row[word] -= 1
            if row[word] == 0:
                del row[word]
        counts = {**self.counts, key: row}
        documents = {**self.documents, key: self.documents[key] - 1}
        return type(self)(self.variable, self.parents, self.span, counts, documents, self.smoothing)

    @staticmethod
    def _counting(words: list[str]) -> list[str]:
        """The words as this model counts them: with their repeats, or once each."""
        return words

    @property
    def free_parameters(self) -> int:
        return combinations(self.parents) * (len(self.vocabulary) - 1)

    def unsmoothed(self) -> Self:
        if self.smoothing == 0:
            return self
        return type(self)(self.variable, self.parents, self.span, self.counts, self.documents, 0)

    def bind(self, values: Values) -> Self:
        counts = {
            key: {w: resolve(n, values) for w, n in row.items()} for key, row in self.counts.items()
        }
        documents = {key: resolve(count, values) for key, count in self.documents.items()}
        smoothing = resolve(self.smoothing, values)
        return type(self)(self.variable, self.parents, self.span, counts, documents, smoothing)

    def cases(self, key: Key) -> tuple[Number, int]:
        """What a row's counts are out of, and the number of outcomes that share its smoothing."""
        return total(self.counts.get(key, {}).values()), len(self.vocabulary)

    @cached_property
    def empty_rows(self) -> Sequence[Key]:
        sizes = {key: self.cases(key) for key in keys(self.parents)}
        return [key for key, (n, k) in sizes.items() if is_zero(n + self.smoothing * k)]

    @cached_property
    def _whole(self) -> dict[Key, _ScaledRow]:
        rows = {}
        for key in keys(self.parents):
            counts, (cases, outcomes) = self.counts.get(key, {}), self.cases(key)
            numbers = [self.smoothing, cases + self.smoothing * outcomes, *counts.values()]
            if set(map(type, numbers)) != {int}:
                numbers, _ = over_common_denominator(numbers)
                counts = dict(zip(counts, numbers[2:]))
            if key in self.empty_rows:
                rows[key] = _ScaledRow({}, 1, 2)
            else:
                rows[key] = _ScaledRow(counts, *numbers[:2])
        return rows

    def known(self, text: str) -> list[str]:
        """The words of a text that count."""
        return self._counting([word for word in words_of(text) if word in self.vocabulary])

    @cached_property
    def empty_text(self) -> Quotients:
        """The part of every text's likelihood that its words do not affect."""
        return dict.fromkeys(self._whole, (1, 1))

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        """What `empty_text` is multiplied by, for a text with these known words."""
        length = len(words)
        return {
            key: (
                long_product([counts.get(word, 0) + smoothing for word in words]),
                cases**length if isinstance(cases, int) else long_product([cases] * length),
            )
            for key, (counts, smoothing, cases) in self._whole.items()
        }

    @property
    def _empty_factors(self) -> tuple[Factor, ...]:
        return ()

    def observe(self, value: str) -> Observation:
        notes = []
        if unknown := list(dict.fromkeys(w for w in words_of(value) if w not in self.vocabulary)):
            message = f"skipped {counted(len(unknown), 'word')} that the model has never seen"
            notes.append(f"{message}: {listed(map(quoted, unknown), most=8)}")
        words = self.known(value)
        factors = (*self._empty_factors, _factor(self.parents, self.beyond_empty(words)))
        if is_unspaced(value):
            notes.append(UNSPACED_NOTE)
        return Observation(self, words, factors, notes)

    def describe(self, page: Page) -> None:
        page.add(
            plural(
                "{variable} has a vocabulary of {count} word.",
                "{variable} has a vocabulary of {count} words.",
                len(self.vocabulary),
                variable=str(self.variable),
            )
        )

    def derive(self, page: Page, observation: Observation, rivals: Sequence[Key]) -> None:
        rows = [key for key in dict.fromkeys([*rivals, *self._whole]) if key not in self.empty_rows]
        if len(rows) > 1:
            self._compare(page, observation.value, rows[:2])

    def probability(self, key: Key, word: str) -> Number:
        row = self._whole[key]
        return divide(row.counts.get(word, 0) + row.smoothing, row.cases)

    def _compare(self, page: Page, words: Sequence[str], rows: Sequence[Key]) -> None:
        """Tabulate each word's likelihood ratio between two rows, the strongest first."""
        times = Counter(words)
        pairs = {word: [self.probability(key, word) for key in rows] for word in times}
        ratios = {word: ratio(*pair) for word, pair in pairs.items() if pair != [0, 0]}

        def strength(word: str) -> tuple[bool, Fraction]:
            word_ratio = ratios[word]
            if isinstance(word_ratio, Symbolic) or not word_ratio:
                return isinstance(word_ratio, Infinity) or word_ratio == 0, Fraction(0)
            return False, max(Fraction(word_ratio), 1 / Fraction(word_ratio)) ** times[word]

        def share(key: Key, word: str) -> Term:
            cases, outcomes = self.cases(key)
            return share_of(self.counts.get(key, {}).get(word, 0), cases, self.smoothing, outcomes)

        first, second = (assignment(self.parents, key) for key in rows)
        page.heading(
            derivation.words(
                "Words of {variable} that moved the answer most", variable=self.variable
            )
        )
        page.say(
            "A ratio above 1 favours {first} over {second}.", first=str(first), second=str(second)
        )
        body = tuple(
            (
                Phrase((Identifier(w),), quoted(w)),
                times[w],
                *(share(key, w) for key in rows),
                ratios[w],
            )
            for w in sorted(ratios, key=strength, reverse=True)[:_MOST_WORDS]
        )
        chances = (
            # Translators: A word of a text, as a column's heading and in P(word | Kind=spam).
            probability([Identifier(derivation.words("word"))], events(self.parents, key))
            for key in rows
        )
        headings: tuple[Term, ...] = (
            derivation.words("word"),
            derivation.words_as("how often a word occurs", "times"),
            *chances,
            # Translators: A column's heading: a word's likelihood ratio.
            derivation.words("ratio"),
        )
        page.add(Grid(headings, body, 2))
        if len(ratios) > len(body):
            page.add(
                plural(
                    "This is a summary: it leaves out {count} word.",
                    "This is a summary: it leaves out {count} words.",
                    len(ratios) - len(body),
                )
            )


class WordSet(BagOfWords):
    """A text feature in which each word of the vocabulary is present or absent (Bernoulli).

    A count is of the documents that have the word. Absent words are evidence too.
    """

    @staticmethod
    def _stated_documents(statement: FeatureStatement) -> dict[Key, Number]:
        parents = statement.parents
        prior = statement.tables.get(parents[0]) if len(parents) == 1 else None
        if not isinstance(prior, CountedTable) or prior.parents:
            raise IncompleteError(
                f"the counts of {statement.variable} are documents out of a total, "
                "which is not given",
                statement.span,
                "give the class's own counts, as in N(C) = {spam: 40, ham: 60}, or use `data`",
            )
        documents: dict[Key, Number] = {(s,): n for s, n in enumerate(prior.counts.get((), ()))}
        for key, cells in statement.rows.items():
            if missing := cells.get(_MISSING):
                documents[key] -= missing.value
            for word, cell in cells.items():
                if word != _MISSING:
                    check = partial(_check_documents, cell.span)
                    statement.require(check, cell.value, documents[key])
        return documents

    @staticmethod
    def _counting(words: list[str]) -> list[str]:
        return list(dict.fromkeys(words))

    @property
    def free_parameters(self) -> int:
        return combinations(self.parents) * len(self.vocabulary)

    def cases(self, key: Key) -> tuple[Number, int]:
        return self.documents.get(key, 0), 2

    @cached_property
    def _absent_weights(self) -> dict[Key, list[Number]]:
        """For each row, the numerator of P(absent) of each word for which that is not 0."""
        absences: dict[Key, list[Number]] = {key: [] for key in self._whole}
        for key, (counts, smoothing, cases) in self._whole.items():
            seen = Counter(counts.values())
            seen[0] += len(self.vocabulary) - len(counts)
            for count, words in seen.items():
                if not is_zero(weight := cases - smoothing - count):
                    absences[key] += [weight] * words
        return absences

    @cached_property
    def empty_text(self) -> Quotients:
        return {
            key: (
                long_product(weights),
                long_product([self._whole[key].cases] * len(self.vocabulary)),
            )
            for key, weights in self._absent_weights.items()
        }

    def beyond_empty(self, words: Sequence[str]) -> Quotients:
        quotients: Quotients = {}
        for key, (counts, smoothing, cases) in self._whole.items():
            present = [counts.get(word, 0) + smoothing for word in words]
            absent = [weight for presence in present if not is_zero(weight := cases - presence)]
            sure_words = len(self.vocabulary) - len(self._absent_weights[key])
            lacks_one = len(present) - len(absent) < sure_words
            top = 0 if lacks_one else long_product(present)
            quotients[key] = top, long_product(absent)
        return quotients

    @cached_property
    def _empty_factors(self) -> tuple[Factor, ...]:
        return (_factor(self.parents, self.empty_text),)

    def _compare(self, page: Page, words: Sequence[str], rows: Sequence[Key]) -> None:
        super()._compare(page, words, rows)
        if absences := self.absences(words, rows):
            page.add(
                plural(
                    "The absence of the other {count} word counts too.",
                    "The absence of the other {count} words counts too.",
                    len(self.vocabulary) - len(words),
                )
            )
            page.equation(derivation.words("ratio of all the absences"), absences, result=True)

    def absences(self, words: Sequence[str], rows: Sequence[Key]) -> Number | None:
        """The likelihood ratio, between two rows, of all the words that a text lacks."""
        beyond, pair = self.beyond_empty(words), tuple(rows)
        if any(beyond[key][0] == 0 for key in rows):
            return None
        # This one is long, and is the same for every text.
        if pair not in self._empty_ratios:
            self._empty_ratios[pair] = divide(*(divide(*self.empty_text[key]) for key in rows))
        present = (product(self.probability(key, word) for word in words) for key in rows)
        absent = map(divide, (divide(*beyond[key]) for key in rows), present)
        return self._empty_ratios[pair] * divide(*absent)

    @cached_property
    def _empty_ratios(self) -> dict[tuple[Key, ...], Number]:
        return {}


def _check_documents(span: Span, count: Number, documents: Number) -> None:
    if is_negative(documents - count):
        have, whole = short_text(count), short_text(documents)
        message = f"{have} documents have this word, but there are only {whole}"
        raise ModelError(message, span, "for `word_set`, count each document once")


def _factor(scope: tuple[Variable, ...], quotients: Quotients) -> Factor:
    """A factor of quotients, cross-multiplied since a gcd of such long numbers is far slower."""
    bottoms = list(dict.fromkeys(bottom for _, bottom in quotients.values()))
    weights = {
        key: long_product([top, *(other for other in bottoms if other != bottom)])
        for key, (top, bottom) in quotients.items()
        if top != 0
    }
    return Factor(scope, weights, long_product(bottoms))
