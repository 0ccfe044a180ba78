"""The kinds of variable that have no list of states."""

from importlib import import_module

from exactbayes.base.keywords import keywords
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.network.variable import COUNT, REAL

# Each one's module and class, by the word that follows `as`.
DECLARED_KINDS = {
    "normal": "normal.Normal",
    "normal(mle)": "normal.NormalByLikelihood",
    "words": "words.BagOfWords",
    "word_set": "words.WordSet",
}
# These come from a table, and not from `as`.
_KINDS_OF_TABLES = {REAL: "densities.tables.DensityTable", COUNT: "densities.tables.CountTable"}


class _Kinds(dict[str, type[FeatureKind]]):
    """The class of each kind, imported on first use."""

    def __missing__(self, word: str) -> type[FeatureKind]:
        path = _KINDS_OF_TABLES.get(word) or f"features.{DECLARED_KINDS[word]}"
        module, _, name = path.rpartition(".")
        return self.setdefault(word, getattr(import_module(f"exactbayes.model.{module}"), name))


KINDS = _Kinds()
INNER_WORDS = (*keywords("inner", "option"), *filter(str.isidentifier, DECLARED_KINDS))
