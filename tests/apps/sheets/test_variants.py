"""The example's variants, each read as a student would read it and solved by listing cases."""

import re
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import prod
from pathlib import Path

import pytest

from exactbayes.apps.sheets.variants import shuffled

EXAMPLE = sorted((Path(__file__).parents[3] / "examples/sheet").glob("*.nb"))


def chance(worlds, event, given=lambda *_: True):
    kept = [(world, weight) for world, weight in worlds if given(*world)]
    return Fraction(sum(p for world, p in kept if event(*world))) / sum(p for _, p in kept)


def of(holds, p):
    return p if holds else 1 - p


def screening(rate, hit, alarm):
    cases = product([True, False], repeat=2)
    worlds = [((i, t), of(i, rate) * of(t, hit if i else alarm)) for i, t in cases]
    return [chance(worlds, lambda i, t: t), chance(worlds, lambda i, t: i, lambda i, t: t)]


def dice(_, sides, target, face):
    worlds = [(pair, 1) for pair in product(range(1, int(sides) + 1), repeat=2)]
    return [
        chance(worlds, lambda r, b: r + b == target),
        chance(worlds, lambda r, b: r == face, lambda r, b: r + b == target),
        Fraction(sum(sum(pair) for pair, _ in worlds), len(worlds)),
    ]


def deals(good, dealt):
    """Each sequence of good and other cards."""
    for cards in product([True, False], repeat=int(dealt)):
        left = (good - sum(cards[:place]) for place in range(len(cards)))
        yield (
            cards,
            prod(of(c, Fraction(max(n, 0), 52 - i)) for i, (c, n) in enumerate(zip(cards, left))),
        )


def cards(_, few, dealt, wanted):
    return [
        chance(deals(13, few), lambda *c: any(c)),
        chance(deals(4, dealt), lambda *c: sum(c) == wanted),
    ]


def quiz(questions, p, mark):
    n = int(questions)
    rights = (right for k in range(int(mark), n + 1) for right in combinations(range(n), k))
    return [sum(prod(of(i in right, p) for i in range(n)) for right in rights)]


def tennis(_, extra):
    days = re.findall(r"(\w+), +(\w+), +(\w+), +(\w+), +(yes|no)", EXAMPLE[4].read_text("utf-8"))
    scores = {}
    for play in ("yes", "no"):
        matching = [day for day in days if day[4] == play]
        scores[play] = len(matching) * prod(
            (sum(day[i] == seen for day in matching) + extra)
            / (len(matching) + extra * len({d[i] for d in days}))
            for i, seen in enumerate(["sunny", "cool", "high", "strong"])
        )
    return [scores["yes"] / sum(scores.values())]


def umbrellas(_, stay, wet, dry, *days):
    worlds = [
        (
            sky,
            of(sky[0] == sky[1], stay)
            * of(sky[1] == sky[2], stay)
            * prod(of(seen, wet if rain else dry) for rain, seen in zip(sky, [True, True, False])),
        )
        for sky in product([True, False], repeat=3)
    ]
    return [chance(worlds, lambda *sky: sky[2])]


@cache
def solved(solver, text):
    numbers = re.findall(r"(\d*\.?\d+)(%?)", re.sub(r"\d+ marks?", "", text.partition("\n")[2]))
    return solver(*(Fraction(digits) / (100 if percent else 1) for digits, percent in numbers))


@pytest.mark.long
def test_200_variants_differ_and_every_answer_is_that_of_enumeration(cli):
    done = cli(
        "sheet", *EXAMPLE[:6], "-o", "v.md", "--variants", 200, "--key", "answers", "--digits", 30
    )
    assert done.exit_code == 0, done.output
    sheets = [
        Path(f"v-{n:03}.md").read_text("utf-8").split("<!--")[0].split("\n## ")[1:]
        for n in range(1, 201)
    ]
    assert len(set(map(tuple, sheets))) == 200
    keys = Path("v-key.md").read_text("utf-8").split("## Version ")[1:]
    assert len(keys) == 200
    for problems, key in zip(sheets, keys):
        solvers = [screening, dice, cards, quiz, tennis, umbrellas]
        expected = [answer for pair in zip(solvers, problems) for answer in solved(*pair)]
        assert list(map(Fraction, re.findall(r"Answer:\*\* (\S+)", key))) == expected
        assert expected[1] < Fraction(1, 2)


def test_a_seed_always_gives_the_same_sheets(cli):
    """These are promised for later releases, so they are never updated."""
    assert list(shuffled(6, "7/1")) == [2, 1, 4, 3, 5, 0]
    cli("sheet", *EXAMPLE[:2], "-o", "v.md", "--variants", 3, "--seed", 7)
    texts = (Path(f"v-{n}.md").read_text("utf-8").split("<!--")[0] for n in (1, 2, 3))
    assert [" ".join(re.findall(r"[\d.]+%|\d+(?=\?|\.\n)", text)) for text in texts] == [
        "2% 90% 10% 6 6 3",
        "0.5% 80% 8% 8 11 6",
        "2% 98% 8% 6 7 1",
    ]


@pytest.mark.long
def test_draws_that_fail_or_repeat_are_thrown_away(cli):
    Path("p.nb").write_text(
        "param n = 2 vary -1..6\nparam unseen = 1 vary 1..9\nvariable X ~ uniform(1..n)\n"
        "require n != 3\n## A die has {n} sides.\nP(X=1)"
    )
    assert "only 5 different sheets" in cli("sheet", "p.nb", "-o", "v.md", "--variants", 6).stderr
    assert not list(Path().glob("*.md"))
    assert cli("sheet", "p.nb", "p.nb", "-o", "v.md", "--variants", 25).exit_code == 0
    texts = [path.read_text("utf-8") for path in Path().glob("v-[0-9]*.md")]
    assert {tuple(re.findall(r"has (\d)", text)) for text in texts} == set(
        product("12456", repeat=2)
    )
