"""The kinds of variable that have no list of states."""

from importlib import import_module

from exactbayes.base.keywords import keywords
from exactbayes.model.features.kind import FeatureKind

# Each one's module and class, by the word that follows `as`.
DECLARED_KINDS = {
    "normal": "normal.Normal",
    "normal(mle)": "normal.NormalByLikelihood",
    "words": "words.BagOfWords",
    "word_set": "words.WordSet",
}


class _Kinds(dict[str, type[FeatureKind]]):
    """The class of each kind, imported on first use. `unbounded` comes from a table, not `as`."""

    def __missing__(self, word: str) -> type[FeatureKind]:
        path = "unbounded.Unbounded" if word == "unbounded" else DECLARED_KINDS[word]
        module, _, name = path.partition(".")
        return self.setdefault(word, getattr(import_module(f"{__name__}.{module}"), name))


KINDS = _Kinds()
INNER_WORDS = (*keywords("inner", "option"), *filter(str.isidentifier, DECLARED_KINDS))
