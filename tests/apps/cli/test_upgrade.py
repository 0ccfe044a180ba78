"""`uniform`'s spellings, and the migration of what version 0.2.0 wrote."""

import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import exactbayes
from exactbayes.base.errors import edited

RELEASED = Path(__file__).parents[2] / "released/0.2.0"


@pytest.fixture
def stored(cli):
    return Path(shutil.copytree(RELEASED, "stored"))


def refusal(text):
    with pytest.raises(exactbayes.ParseError) as caught:
        exactbayes.loads(text)
    return caught.value


def test_the_old_spelling_stops_with_both_cures():
    error = refusal(text := "variable X, Y ~ uniform(0, 60)")
    assert all(cure in str(error) for cure in ("uniform(0..60)", "uniform[0, 60]", "upgrade"))
    whole, interval = (edited(text, fix.edits) for fix in error.fixes)
    assert exactbayes.loads(whole).query("P(abs(X - Y) <= 15)") == Fraction(61**2 - 45 * 46, 61**2)
    assert interval.endswith("uniform[0, 60]")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("variable X ~ uniform[1..6]", "write uniform(1..6); for the interval, uniform[1, 6]"),
        ("variable X ~ uniform[6]", "two ends"),
        ("param p ~ uniform(0, 1)", "write uniform[0, 1]"),
        ("variable X ~ uniform(6)", "uniform(1..6)"),
        ("variable X ~ uniform(1, 2, 3)", "uniform(1..6)"),
        ("variable X ~ randint(1..6)", "write uniform(1..6)"),
        ("variable X ~ binomial(1..6)", "a range cannot stand alone"),
        ("sum(1..6)", "sum(i for i in 1..6)"),
    ],
)
def test_near_misses(text, words):
    assert words in str(refusal(text))


def test_a_family_may_still_be_called_uniform():
    model = exactbayes.loads("param uniform[1] = 1/4\nvariable X in {a, b}\nP(X=a) = uniform[1]")
    assert model.query("P(X=b)") == Fraction(3, 4)


def test_stored_models_keep_their_answers(cli, stored):
    assert cli("run", stored / "dice.nb").exit_code == 1
    done = cli("upgrade", stored)
    assert f"{stored / 'dice.nb'}:2: variable D[1..3] ~ uniform(1..6)\n" in done.stdout
    assert "changed 3 of 4 models" in done.stderr
    tested = cli("test", stored).stdout
    assert "2 passed, 2 failed" in tested
    assert tested.count("only wording differs; every value is the same") == 2
    assert "changed 0 of 4" in cli("upgrade", stored).stderr


def test_a_seed_draws_the_same_variants(cli, stored):
    cli("upgrade", stored)
    options = "-o quiz.md --variants 4 --seed 7 --key answers".split()
    cli("sheet", stored / "2-dice.nb", stored / "4-quiz.nb", *options)
    for name in ("quiz-3.md", "quiz-key.md"):
        # A paper has since gained a name field, marks and space, and a key its grid.
        lines = iter(re.sub(r" \\\[\d+ marks?\\\]", "", Path(name).read_text("utf-8")).splitlines())
        released = (stored / name).read_text("utf-8").partition("<!--")[0]
        assert [line for line in released.splitlines() if line and line not in lines] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_nothing_else_is_touched(cli, encoding, line_end):
    lines = [
        "variable A ~ uniform(1{}6)  # さい uniform(1, 6)",
        'variable "uniform(1, 2)" in {{a}} ~ uniform',
        "this line never parsed (",
        "## `uniform(0, 1)`",
        "variable B ~ uniform(1{}A)",
    ]
    old, new = (
        line_end.join(lines).format(joint, joint).encode(encoding) for joint in (", ", "..")
    )
    Path("m.nb").write_bytes(old)
    done = cli("upgrade", "m.nb", *([] if "8" in encoding else ["--encoding", encoding]))
    assert [line.split(":")[1] for line in done.stdout.splitlines()] == ["1", "5"]
    assert Path("m.nb").read_bytes() == new


def test_a_file_that_cannot_be_written_back_as_it_was_is_left(cli):
    Path("m.nb").write_bytes(old := "\ufeffvariable A ~ uniform(1, 6)".encode("utf-16-be"))
    assert "utf-16-be" in cli("upgrade", "m.nb", "--encoding", "utf-16").stderr
    assert "--encoding" in cli("upgrade", "m.nb").stderr
    assert Path("m.nb").read_bytes() == old


@pytest.mark.parametrize("spelling", ["U(0, 60)", "Uniform(0, 60)", "Unif[0, 60]"])
def test_a_books_spelling_is_told_that_a_range_means_whole_numbers(cli, spelling):
    Path("m.nb").write_text(f"variable T ~ {spelling}\nE(T)\n")
    message = cli("run", "m.nb").stderr
    assert "whole numbers" in message
    assert "uniform[0, 60]" in message
