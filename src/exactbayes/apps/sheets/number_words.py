"""The numbers that prose gives in words, as "nine in ten" or "a fair die" does.

The words are those of the sheet's language, whose catalogue lists them.
"""

import re
from collections.abc import Iterator, Sequence

from exactbayes.base.text import WIDE
from exactbayes.model.derivation import words

# Chinese and Japanese put no spaces between words.
_UNSPACED = re.compile(f"[{WIDE}]")
# In each pack: its size, a suit, the other suits, and all but the aces. Then the cards that are
# aces, court cards or red.
_CARDS = (*(52, 13, 39, 48), *(40, 10, 30, 36), *(32, 8, 24, 28), 4, 12, 26)


def _vocabulary() -> Iterator[tuple[str, Sequence[int]]]:
    """Words, parted by `/`, with the numbers that each of them stands for or implies."""
    # Translators: never shown. Words to look for in a teacher's prose, for 1 to 15 in order,
    # parted by spaces. Part the forms of one word by `/`.
    units = words(
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    )
    # Translators: never shown. As above, for 20, 30 and so on to 100.
    tens = words("twenty thirty forty fifty sixty seventy eighty ninety hundred/cent/percent")
    # Translators: never shown. As above, for 1/2 to 1/10.
    parts = words("half third quarter fifth sixth seventh eighth ninth tenth")
    yield from ((forms, [value]) for value, forms in enumerate(units.split(), 1))
    yield from ((forms, [10 * value]) for value, forms in enumerate(tens.split(), 2))
    yield from ((forms, [value]) for value, forms in enumerate(parts.split(), 2))
    # Translators: never shown. Any number of words in a teacher's prose that imply 2 or 1/2.
    yield words("twice/both/pair/coin/fair/equally"), [2]
    # Translators: never shown. Words that imply the 6 faces of a die. Here and in the other
    # lists that only `/` parts, a form may be several words.
    yield words("die/dice"), [6]
    # Translators: never shown. Words that imply a pack of 32, 40 or 52 cards.
    yield words("pack/deck/card"), _CARDS
    # Translators: never shown. Words for 1000.
    yield words("thousand"), [1000]
    # Translators: never shown. Words that imply the 365 days of a year.
    yield words("birthday"), [365]


def numbers_in_words(text: str) -> set[int]:
    text = text.casefold()

    def is_written(form: str) -> bool:
        if _UNSPACED.search(form):
            return form in text
        spelt = r"\s+".join(map(re.escape, form.split()))
        return bool(re.search(rf"\b{spelt}s?\b", text))

    return {
        value
        for forms, values in _vocabulary()
        if any(map(is_written, forms.casefold().split("/")))
        for value in values
    }


def mentions_smoothing(text: str) -> bool:
    # Translators: never shown. Parts of words by which prose says that counts are smoothed.
    stems = words("smooth/laplace/add").casefold().split("/")
    return any(stem in text.casefold() for stem in stems)
