"""A statement that `may_expand` passes over is the same as if it had been expanded."""

import re

import exactbayes
from exactbayes.base.errors import Source
from exactbayes.language.expand import substitution
from exactbayes.language.expand.statements import expand
from exactbayes.language.syntax.parser import parse

ALWAYS = re.compile("")
MODEL = """
param n = 2
variable A, B in {1, 2, 3}
variable C in 1..n
variable Before in {"a b", "-1", "x[1]"}
P(A) = {1..2: 1/4, 3: 1/2}
P(B | A in {1, 2}) = {1: 1/2, 2: 1/2}
P(B | A=3) = uniform
P(C=1) = sum(1/5 for i in {1, 2})
P(Before="a b") = 1 - (0.2 + 30%)
P(Before="-1") = 1/2
define Low = A < B or not (C = 1, A != 2)
define Hits = count(A = i for"i"in {1, 3})
define Top = sum(highest(n, A, B, C))
define Wide = count(B = i ｆｏｒ i in {1, 3})
"""
QUERIES = [
    'P(A | Before="a b", B <= 2) * -1',
    'P(Before="x[1]" or Low)',
    "P(A in 1．．n | Hits=1)",
    "E(sum(lowest(n - 1, A, B)))",
    "E(sum(ｈｉｇｈｅｓｔ(n, A, B, C)) - Top + Wide)",
    "P(first(A = i for i in {1, 2, 3}) = 2)",
    "P(A | likelihood(B, {1..2: 1, 3: 4}))",
    "map(* | C=2)",
]


def test_statements(root, monkeypatch):
    texts = [MODEL, *(path.read_text(encoding="utf-8") for path in root.glob("examples/*.nb"))]
    models = [parse(Source("", text)) for text in texts]

    def expanded():
        """The statements of each model that has no family, since only those are passed over."""
        results = (expand(model, {}) for model in models)
        texts = (repr(result.statements) for result in results if not result.families)
        # Each turn of a loop has a new view of the source.
        return [re.sub(r"source=<.*?>", "", text) for text in texts]

    quick = expanded()
    monkeypatch.setattr(substitution, "_EXPANDS", ALWAYS)
    assert len(quick) > 10
    assert quick == expanded()


def test_queries(monkeypatch):
    quick = list(map(exactbayes.loads(MODEL).query, QUERIES))
    monkeypatch.setattr(substitution, "_EXPANDS", ALWAYS)
    assert quick == list(map(exactbayes.loads(MODEL).query, QUERIES))
