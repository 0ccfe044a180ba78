"""Models whose joint table could never be built."""

from fractions import Fraction
from math import comb

import pytest

import exactbayes


def coins(count):
    names = [f"C{i}" for i in range(count)]
    listing = ", ".join(names)
    return names, f"variable {listing} in 0..1\nP({listing}) = uniform\n"


@pytest.mark.long
def test_a_long_chain():
    n = 1500
    lines = [f"variable {', '.join(f'X{i}' for i in range(n + 1))} in 0..1", "P(X0=1) = 1"]
    for i in range(n):
        lines += [f"P(X{i + 1}=1 | X{i}=1) = 3/4", f"P(X{i + 1}=1 | X{i}=0) = 1/4"]
    model = exactbayes.loads("\n".join(lines))
    assert model.query(f"P(X{n}=1)") == (1 + Fraction(1, 2**n)) / 2
    assert list(model.query(f"map(* | X{n}=1)")) == [("1",) * n]


@pytest.mark.long
def test_many_observed_features_joined_by_and():
    names = [f"F{i}" for i in range(1500)]
    model = exactbayes.loads(
        f"class C in {{a, b}}\nfeature {', '.join(names)} in 0..1\nassume naive\nP(C) = uniform\n"
        f"probabilities {{\n{' '.join(f'{f}=1' for f in names)}\n"
        f"C=a: {'2/3 ' * len(names)}\nC=b: {'1/3 ' * len(names)}\n}}"
    )
    assert model.query(f"odds(C=a | {' and '.join(f'{f}=1' for f in names)})") == 2**1500


def test_long_sums_and_disjunctions_are_chains():
    names, text = coins(120)
    model = exactbayes.loads(f"{text}define Heads = {' + '.join(names)}")
    assert model.query("P(Heads=60)") == Fraction(comb(120, 60), 2**120)
    assert model.query(f"P({' or '.join(f'{c}=1' for c in names)})") == 1 - Fraction(1, 2**120)


def test_wide_data_with_no_assumption_stays_as_small_as_its_rows():
    rows = [[(row * row + column * row) % 5 for column in range(30)] for row in range(40)]
    lines = [",".join(f"X{column}" for column in range(30)), *(",".join(map(str, r)) for r in rows)]
    model = exactbayes.loads("feature *\ndata {\n" + "\n".join(lines) + "\n}")
    matching = [row for row in rows if row[29] == rows[1][29]]
    expected = Fraction(sum(row[3] == rows[1][3] for row in matching), len(matching))
    assert model.query(f"P(X3={rows[1][3]} | X29={rows[1][29]})") == expected


def test_a_hopeless_query_is_refused_from_its_plan():
    names, text = coins(60)
    clauses = ", ".join(f"({a}=1 or {b}=1)" for a in names[:30] for b in names[30:])
    # All the clauses hold only if one half of the coins all show 1. A diagram finds that.
    assert exactbayes.loads(text).query(f"P({clauses})") == Fraction(2**31 - 1, 2**60)
    joined = "".join(
        f"variable {a}{b} in 0..1\nP({a}{b}=1 | {a}, {b}) = (1 + {a} + {b}) / 4\n"
        for a in names[:30]
        for b in names[30:]
    )
    seen = ", ".join(f"{a}{b}=1" for a in names[:30] for b in names[30:])
    with pytest.raises(exactbayes.LimitError, match=r"(?s)largest table.*--max-work"):
        exactbayes.loads(text + joined).query(f"P({seen})")
    with pytest.raises(exactbayes.LimitError, match="1,073,741,824 rows"):
        exactbayes.loads(text).query(f"P({', '.join(names[:30])})")


def test_the_limit_can_be_raised():
    names, text = coins(6)
    query = f"P({', '.join(names)})"
    with pytest.raises(exactbayes.LimitError):
        exactbayes.loads(text, max_work=1000).query(query)
    assert len(exactbayes.loads(text, max_work=100_000).query(query)) == 64
