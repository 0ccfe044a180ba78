"""A paper says all that its key rests on, says it truly, and gives no answer away."""

import re
from pathlib import Path

import pytest
from platform_readers import read_canvas, read_moodle

SHOTS = (
    "param p = 0.3\nvariable X ~ binomial(8, p)\n## She takes 8 shots, each with chance {p}.\n\n"
)
COINS = "variable X ~ binomial(4, 1/2)\n## Toss a fair coin 4 times.\n\n## Two heads?\nP(X=2)\n"
IQ = "variable H ~ normal(mean=100, sd=15)\n## IQ has mean 100 and deviation 15.\n\n## Find it.\n"
TEST = "variable I, T in {y, n}\nP(I=y) = 5%\nP(T=y | I) = {y: 0.9, n: 0.1}\n## 5% are ill. "


@pytest.fixture
def sheet(cli):
    def made(text, *options, ending="md", shows="questions"):
        """The sheet, and the command's notes but the last."""
        Path("p.nb").write_text(text + "\n", encoding="utf-8")
        done = cli("sheet", "p.nb", "-o", f"out.{ending}", "--show", shows, *options)
        path = Path(f"out.{ending}")
        written = path.read_text("utf-8", "replace") if path.exists() else ""
        return written, done.stderr.partition("note: wrote")[0]

    return made


@pytest.mark.parametrize(
    ("notation", "typeset"),
    [
        ("P(X > 2 1/2)", r"P( X > 2 \text{ } 1 / 2 )"),
        ("1 000", r"1 \text{ } 000"),
        ("A n B", r"A \text{ } n \text{ } B"),
        ("1,000", "1,000"),
        ("|X-3|<2", r"\vert X - 3 \vert < 2"),
        ("P(A | |X| < 2)", r"A \mid \vert X \vert < 2"),
        ("P(A|B)P(B|C)", r"B \mid C"),
        ("a/b/c", r"\frac{a / b}{c}"),
        ("{1-p}^2", "( 7 / 10 )"),
        ("{1-p:.1}^2", "0.7"),
        ("X in {10*p}", r"\{ 3 \}"),
        ("X in {1, 2}", r"\{ 1 , 2 \}"),
    ],
)
def test_notation_keeps_its_meaning(sheet, notation, typeset):
    paper, _ = sheet(f"{SHOTS}## Use `{notation}`.\nP(X=1)", ending="tex")
    [line] = re.findall("Use .*", paper.replace(r"\allowbreak", ""))
    assert re.sub(r"(?<!\{) ", "", typeset) in re.sub(r"(?<!\{) ", "", line)


def test_a_mixed_number_keeps_its_space_in_html(sheet):
    paper, _ = sheet(f"{SHOTS}## Use `2 1/2`.\nP(X=1)", ending="html")
    assert "<mn>2</mn><mtext>\u00a0</mtext><mn>1</mn>" in paper


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        (f"{SHOTS}## She improves. Three hits?\nP(X=3) where p = 0.5", "Take `p = 0.5`"),
        (f"{SHOTS}## She improves. Three hits?\nP(X=3) where p = 0.7", "`Bin(8, p)`"),
        (f"param k = 5\n{SHOTS}## Does she hit her target?\nP(X=k)", "Find `P(X=5)`"),
        (f"param t = 5\n{SHOTS}define W = X >= t\n## Does she win?\nP(W)", "Let `t = 5`"),
        (f"{TEST}It finds 90% of cases.\n\n## Ill?\nP(I=y | T=y)", "I=n) = 0.1"),
        ("variable X ~ bernoulli(1/3)\n## Its chance is 33.3%.\n\n## Will it?\nP(X=1)", "1/3"),
        (SHOTS.replace("0.3", "1/3").replace("{p}", "{p:%}") + "E(X)", "33.3% (exactly 1/3)"),
        (SHOTS.replace("0.3", "1/8").replace("{p}", "{p:.0%}") + "E(X)", "13% (exactly 12.5%)"),
        (SHOTS.replace("0.3", "1/3").replace("{p}", "`{p:.2}`") + "E(X)", "`(1/3)`"),
        ("variable X ~ bernoulli(1/3)\n## It has {P(X=1):.2}.\n\nE(X)", "0.33 (exactly 1/3)"),
    ],
)
def test_what_the_prose_lacks_is_printed_with_a_note(sheet, text, printed):
    paper, notes = sheet(text)
    assert printed in paper
    assert "note:" in notes


@pytest.mark.parametrize(
    "text",
    [
        f"{SHOTS}## And if she hits half of them?\nP(X=3) where p = 0.5",
        f"{SHOTS}## Now it is 0.6.\n\n## Three hits?\nP(X=3) where p = 0.6",
        f"param k = 5\n{SHOTS}## More than `{{k-1}}` hits?\nP(X>=k)",
        f"param t = 5\n{SHOTS}define Unused = X >= t\n## Three hits?\nP(X=3)",
        f"{TEST}It finds 90% of cases, and clears 90% of others.\n\n## Ill?\nP(I=y | T=y)",
        "variable C in {a, b}\nP(C=a) = 0.9\nP(C=b) = 0.1\n## 90% are a.\n\n## And b?\nP(C=b)",
        f"{SHOTS}## None has about {{P(X=0):.2}}, and one about {{8*p*(1-p)^7:.2}}. Two?\nP(X=2)",
        f"param n = 8 vary 7..8\n{SHOTS}## Do {{n}} go in?\nP(X=n)",
        f"{COINS}#: solution\n## Answer: {{P(X=2)}}.\n\n#: 2 marks\n## None?\nP(X=0)",
        f"# solution\n## Salt is in it.\n\n{COINS}",
    ],
)
def test_a_whole_paper_gets_no_note(sheet, text):
    paper, notes = sheet(text)
    assert (bool(paper), notes, "exactly" in paper) == (True, "", False)


def test_a_rounded_slot_of_one_variant_is_noted(sheet):
    text = SHOTS.replace("0.3", "0.5 vary {0.5, 0.125}").replace("{p}", "{p:.0%}") + "E(X)"
    assert sheet(text, "--variants", 2)[1].count("this rounds") == 1


@pytest.mark.parametrize(
    "opening",
    ["# solution", "##: solution", "# : Solution", "#: answer", "#: model answer", "#: key"],
)
def test_a_solution_stays_off_the_paper(sheet, opening):
    text = f"{COINS}{opening}\n## SECRET"
    assert "SECRET" in sheet(text, shows="working")[0]
    assert "SECRET" not in sheet(text)[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{COINS}#: solution\n\n## SECRET", "error: this solution is empty"),
        (f"{COINS}#: anwser\n## SECRET", "error: this direction is not understood"),
        (f"{COINS}# solution\n\n## SECRET", "note: the prose below this comment is printed"),
        (f"{COINS}## Solution: 6/16", "note: this is printed"),
        (f"{COINS}#: solution\n## Count.\n\n## So {{P(X = 2)}}.", "note: this answer to a part"),
        (f"{COINS}#: solution\n## Count.\n\n## So 6/16.", "note: this prose after the last"),
        (f"{COINS}#: 4 marks\n## None?\nP(X=0)", "note: this goes with the next part"),
        (f"{COINS}#: 0 places\nP(X=0)", "note: this answer is not 0"),
        (f"{COINS}\n#: percent\ndecide(X)", "error: this answer is no number"),
        (
            "param n = 9 vary 9..10\nvariable X ~ binomial(n, 0.3)\n## Take 9 shots at 0.3.\n\n"
            "## Do all {n} go in?\nP(X=n)",
            "note: n varies, but the prose has 9",
        ),
    ],
)
def test_the_teacher_is_told_of_a_slip(sheet, text, message):
    assert message in sheet(text)[1]


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        # From a table: Φ(0.62) = 0.7324, Φ(0.63) = 0.7357, and z = 1.64, 1.645 or 1.65.
        ("P(H > 109.375)", "0.2643 or 0.2676"),
        ("#: 2 places\nquantile(H, 0.95)", "124.60 or 124.68 or 124.75"),
    ],
)
def test_a_key_has_what_a_table_gives(sheet, query, listed):
    assert f"table gives {listed}." in sheet(IQ + query, shows="answers")[0]
    sheet(IQ + query, "--variants", 1)
    assert f"(table: {listed})" in Path("out-key.md").read_text("utf-8")


def test_a_normal_quantile_is_worked_out_from_z(sheet):
    working, _ = sheet(IQ + "quantile(H, 0.975)", shows="working")
    assert "`Φ(z) = 0.975`\n\n`z ≈ 1.9600`\n\n`x = 100 + z × 15`" in working


@pytest.mark.parametrize("query", ["P(X=0)", "100 * P(X=0)"])
@pytest.mark.parametrize(("places", "answer"), [("", "6.25%"), (", 1 place", "6.3%")])
def test_a_part_asks_for_a_percentage(sheet, query, places, answer):
    key, _ = sheet(f"{COINS}\n#: percent{places}\n{query}", shows="answers")
    assert "Give the answer as a percentage." in key
    assert f"**Answer:** {answer}\n" in key


@pytest.mark.parametrize(("ending", "read"), [("xml", read_moodle), ("zip", read_canvas)])
@pytest.mark.parametrize(
    ("part", "asks", "right", "wrong"),
    [
        ("#: 2 places\nquantile(H, 0.95)", "2 places", "124.67 124.68 124.6 124.75", "124.7"),
        ("#: 2 places\nquantile(H, 0.995)", "2 places", "138.64 138.55 138.7 138.63", "138.4"),
        ("#: 2 places\nquantile(H, 0.1)", "2 places", "80.78 80.77 80.8", "80.65"),
        ("#: percent, 1 place\nP(H < 115)", "a percentage", "84.1 84.13", "0.841 15.9"),
        ("#: percent\n2/3", "1 decimal place", "66.7", "0.667"),
        ("factorial(12)", "Give a whole number.", "479001600", "479001600.4"),
    ],
)
def test_a_platform_asks_and_marks_alike(sheet, ending, read, part, asks, right, wrong):
    sheet(IQ + part, ending=ending)
    question = read(f"out.{ending}").questions[-1]
    [box] = question.boxes
    assert asks in question.text
    assert [typed for typed in f"{right} {wrong}".split() if box(typed)[0]] == right.split()


def test_a_row_of_fractions_stays_in_fractions(sheet):
    model = (
        "param p = 1/2\nvariable S[0..] in {a, b}\ntransitions S {\na b\na: p (1 - p)\nb: 1 0\n}"
    )
    paper, _ = sheet(model + "\n## {transitions}\n\nP(S[1]=a | S[0]=a)")
    assert paper.count("1/2") == 2
