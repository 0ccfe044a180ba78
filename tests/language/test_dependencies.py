import pytest

from exactbayes.base.errors import Source
from exactbayes.language.resolve.model import read_statements
from exactbayes.program import compile_statements

MODEL = "param n = 2\nvariable A, B, X[0..n] in {0, 1}\n"


def dependencies(text):
    statements = read_statements(Source("model", MODEL + text))
    return compile_statements(statements).dependencies.of(statements[-1])


@pytest.mark.parametrize(
    ("text", "declares", "tabulates", "parents", "reads"),
    [
        ("variable D[1..n] in {a}", "D[1] D[2]", "", "", "D[1] D[2] a"),
        ("variable C ~ bernoulli(A/n)", "C", "C", "", "C A n"),
        ("define S = sum(X)", "S", "S", "", "S X[0] X[1] X[2]"),
        ("draw F, G from {r: n}", "F G", "F G", "", "F G r n"),
        ("P(X[i]=1 | X[i-1]) = 1/2 for i in 1..n", "", "X[1] X[2]", "X[0] X[1]", "X[1] X[2]"),
        ("P(A) = P(B)", "", "A", "", "A B"),
        ("N(A=1 | B=0) = 3", "", "A B", "", "A B"),
        ("assume A depends on B", "", "", "", "A B"),
        ("P(A=a | B) = = n", "", "", "B", "A a n"),
        ("P(X[i]=1) = 1/2 for i in 1..0", "", "", "", ""),
    ],
)
def test_a_statement_is_recorded_as_it_expands(text, declares, tabulates, parents, reads):
    found, functions = dependencies(text), {"P", "N", "sum", "bernoulli"}
    assert found.declares == tuple(declares.split())
    assert found.tabulates - functions == set(tabulates.split())
    assert found.parents == set(parents.split())
    assert found.reads - functions == set(reads.split())
