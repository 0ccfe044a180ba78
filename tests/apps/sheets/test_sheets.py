import html
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import exactbayes

EXAMPLE = sorted((Path(__file__).parents[3] / "examples/sheet").glob("*.nb"))
DIE = "param k = 3 vary 1..5\nparam p = 12.5%\nvariable X ~ uniform(1..8)\n"
MARKUP = r"<script>alert(1)</script> \input{/etc/hosts} 5% $x$ a&b #1 [a](b) ~^_"
HOSTILE = f"""
variable "<script>", "\\\\input{{x}} % $ &" in {{"<b>", "$&%"}}
P("<script>"="<b>") = 0.5
P("\\\\input{{x}} % $ &"="<b>" | "<script>") = {{"<b>": 0.2, "$&%": 0.9}}
## # {MARKUP}
## {MARKUP} `"<script>" = 1 & $ \\input %`

## - {MARKUP}
P("\\\\input{{x}} % $ &"="<b>")
P("<script>" | "\\\\input{{x}} % $ &"="<b>")
"""
needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "lualatex", "pdftotext"])), reason="needs LaTeX"
)


@pytest.fixture
def sheet(cli):
    def made(text, *options, ending="md"):
        Path("p.nb").write_text(text, encoding="utf-8")
        done = cli("sheet", "p.nb", "-o", f"out.{ending}", *options)
        if done.exit_code:
            return done.stderr
        return pdf_text("out.pdf") if ending == "pdf" else Path(f"out.{ending}").read_text("utf-8")

    return made


def pdf_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize(
    ("prose", "shown"),
    [
        ("{p} and {k}", "12.5% and 3"),
        ("{P(X=1)}, {P(X=1):%}, {P(X=1):.2}, {1/2:.3}", "1/8, 12.5%, 0.13, 0.500"),
        ("{2/3:%} {2/3:.2%} {1/3000:%} {-1/8:.2}", "66.7% 66.67% 0.033% -0.13"),
        ("{P(X in {1, 2})}", "1/4"),
        ("*not {k}* 2*3*4 and a * b", r"*not* 3 2\*3\*4 and a \* b"),
        ("the set {H, T}, {{k}} and {1, 2}", "the set {H, T}, {k} and {1, 2}"),
        ("`P(X >= {k})`", "`P(X ≥ 3)`"),
        ("- a {6} e^{-k}\n## - b {p:.2f}", "\\- a {6} e^{-k}\n\n\\- b 0.13 (exactly 0.125)"),
        ("`2{k} + {k}`", "`2(3) + 3`"),
        ("one\n## two\n##\n## three", "one two\n\nthree"),
    ],
)
def test_prose(sheet, prose, shown):
    assert f"\n{shown}\n" in sheet(f"{DIE}## {prose}\n\nP(X=1)")


def test_what_is_a_part(sheet):
    text = sheet(
        f"{DIE}## # Title\n## Up to 8.\n\n## Asked?\n# a comment\nP(X=1)\nP(X > k + 1)\n"
        "## Said.\ncheck P(X=1) = 1/8\nrequire k > 0\n########\nexplain E(X)",
        *("--show", "answers"),
    )
    assert text.split("\n\n")[1:-1] == [
        *("## 1\\. Title", "Up to 8.", "**(a)** Asked?", "**Answer:** 1/8 = 0.125"),
        *("**(b)** Find `P(X > 4)`.", "**Answer:** 1/2 = 0.5", "Said."),
        *("**(c)** Find `E(X)`.", "**Answer:** 9/2 = 4.5"),
    ]


def test_a_problem_with_no_prose_is_stated_by_its_model(sheet, root):
    text = sheet((root / "examples/screening.nb").read_text("utf-8"), "--show", "questions")
    assert "The counts are:" in text
    assert "check" not in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## {kk}\nP(X=1)", r"p.nb:4:4: error: .*kk"),
        ("## {P(X=}\nP(X=1)", r"p.nb:4:4: error"),
        ("## `P(X[1)`\nP(X=1)", "no partner"),
        ("## {decide(X):%}\nP(X=1)", "needs a number"),
        ("check P(X=1) = 1/2\nP(X=1)", "p.nb:4:1: error: this does not hold"),
        ("param q vary 1..3\nP(X=1)", "needs a value too"),
        ("param q = 1 vary {a, b}\nP(X=1)", "must be a number"),
        ("", "asks nothing"),
    ],
)
def test_a_fault_is_placed_and_nothing_is_written(sheet, text, message):
    assert re.search(message, sheet(DIE + text))
    assert not Path("out.md").exists()


def test_an_edited_sheet_is_not_replaced(sheet):
    assert sheet(DIE + "P(X=1)") != sheet(DIE + "P(X=2)")
    Path("out.md").write_text("my own notes")
    assert "--force" in sheet(DIE + "P(X=1)")


def test_require_is_a_silent_check_and_no_word_is_reserved(cli):
    Path("m.nb").write_text("param require, vary = 2\nrequire vary > 1\nrequire * vary\n")
    assert cli("run", "m.nb").stdout == "require * vary = 4\n"
    assert cli("query", "m.nb", "require vary > 2").exit_code == 1
    assert exactbayes.loads(DIE).query("k") == 3


@pytest.mark.parametrize("ending", ["html", "md", "tex"])
def test_questions_hold_no_answer(cli, ending):
    assert cli("sheet", *EXAMPLE, "-o", f"q.{ending}", "--show", "questions").exit_code == 0
    text = Path(f"q.{ending}").read_text("utf-8")
    assert not re.search("0585|1538|117|2162|4593|<script|<form", text)


def test_text_stays_text_in_html_and_markdown(sheet):
    page = sheet(HOSTILE, ending="html")
    assert page.count("<script") == 1
    assert "<b><" not in page
    assert html.unescape(re.sub("</?span>", "", page)).count(MARKUP) == 3
    prose = [line for line in sheet(HOSTILE).splitlines() if "alert" in line]
    assert [re.sub(r"\\(.)", r"\1", line).count(MARKUP) for line in prose] == [1, 1, 1]
    assert all(r"\<script\>alert" in line and r"\$x\$" in line for line in prose)


@needs_latex
def test_text_stays_text_in_a_pdf(sheet):
    text = " ".join(sheet(HOSTILE, ending="pdf").split())
    assert text.count(r"<script>alert(1)</script> \input{/etc/hosts} 5% $x$ a&b #1") == 3


@needs_latex
def test_the_full_key_fits_four_pages(cli):
    assert cli("sheet", *EXAMPLE[:6], "-o", "key.tex").exit_code == 0
    log = subprocess.run(["pdflatex", "-halt-on-error", "key"], capture_output=True, check=True)
    assert re.search(rb"key.pdf \([1-4] pages", log.stdout)
    assert b"Overfull" not in log.stdout
    assert "tikzpicture" in Path("key.tex").read_text("utf-8")


@pytest.mark.long
@needs_latex
def test_japanese_names_its_engine_and_compiles(cli, root):
    model = root / "examples/health-japanese.nb"
    done = cli("query", model, "explain P(喫煙)", "--standalone")
    assert "compile this with lualatex" in done.stderr
    assert cli("sheet", model, "-o", "key.pdf").exit_code == 0
    assert "健康" in pdf_text("key.pdf")


@pytest.mark.long
@needs_latex
def test_a_normal_tail_compiles_beside_another_script(sheet):
    text = sheet("variable H ~ normal(mean=170, sd=8)\n## 身長 A ∩ B\n\nP(H > 180)", ending="pdf")
    assert "0.1056" in text
    assert "erf" not in text


def test_a_value_that_varies_unseen_is_refused(sheet):
    assert "k varies and changes an answer" in sheet(
        DIE + "## At most 3?\nP(X <= k)", "--variants", 1
    )


def test_the_working_gives_a_parameter_that_it_names_and_repeats_no_table(sheet, root):
    assert "Here `t = 0.55`." in sheet("param t = 0.55\nevent A\nP(A) = t\n## Not A?\nP(not A)")
    text = sheet(EXAMPLE[0].read_text("utf-8") + "P(Ill=no | Test=pos)")
    assert text.count("| prior |") == text.count("See the table in (b).") == 1


def test_a_question_that_touches_no_query_gets_a_note(cli):
    Path("p.nb").write_text(DIE + "## How likely?\n\nP(X=1)")
    assert "p.nb:4:1: note: no query is right below" in cli("sheet", "p.nb", "-o", "s.md").stderr


def test_sheets_of_an_earlier_run_are_named_and_an_input_is_never_replaced(cli):
    Path("p.nb").write_text(DIE + "## At most {k}?\nP(X <= k)\n")
    assert "earlier" not in cli("sheet", "p.nb", "-o", "z.md", "--variants", 3).stderr
    assert "not cover z-3.md," in cli("sheet", "p.nb", "-o", "z.md", "--variants", 2).stderr
    Path("link.md").symlink_to("p.nb")
    assert cli("sheet", "p.nb", "-o", "link.md", "--force").exit_code == 1
    assert Path("p.nb").read_text().startswith(DIE)


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        ("variable A\ndata columns A {\n y\n y\n n\n}", ["A", "y", "y", "n"]),
        ("variable A, B\ndata {\nA\tB\ny\tu\n\tv\nn\t\n}", ["A|B", "y|u", "|v", "n|"]),
        (
            'variable A, B\ndata {\nA; B\ny; "u, v" # a comment\nn; 1,5\n}',
            ["A|B", "y|u, v", "n|1,5"],
        ),
        (
            "param a = 10\nvariable A in {y, n}\ncounts {\n A=y A=n\n a (40 - a)\n}",
            ["|A=y|A=n", "|10|30"],
        ),
    ],
)
def test_a_table_is_printed_with_the_values_that_the_model_reads(sheet, model, rows):
    text = sheet(f"{model}\n## {{{'data' if 'data' in model else 'counts'}}}\n\nP(A=y)")
    lines = [line for line in text.partition("(a)")[0].splitlines() if line.startswith("|")]
    assert [re.sub(r" *\| *", "|", line)[1:-1] for line in lines if "---" not in line] == rows


@pytest.mark.parametrize(
    ("model", "prose", "is_printed"),
    [
        ("variable X ~ bernoulli(1/3)", "What is the chance of 1?", True),
        ("variable X ~ bernoulli(1/3)", "Answer every part.\n\n## What is the chance of 1?", True),
        ("variable X ~ uniform(1..8)", "How likely is a 1?", True),
        ("variable X ~ bernoulli(1/3)", "If a miss has chance 1/3, how likely is one?", False),
        ("param p = 0.3\nvariable X ~ bernoulli(p)", "A hit has chance {1 - p}. A miss?", False),
        ("variable X ~ bernoulli(0.3)", "It rains on 30% of days. Will it today?", False),
        ("variable X ~ uniform(1..6)", "A fair die is thrown. How likely is a one?", False),
        ("variable X ~ bernoulli(0.3)", "It rains on 30 per cent of days. Today?", False),
        ("variable X ~ binomial(10, 1/6)", "Ten fair dice are rolled. One six?", False),
        ("variable X ~ binomial(3, 0.25)", "It is red a quarter of three times. Once?", False),
        ("variable X ~ bernoulli(0.05)", "One in twenty is ill. Is she?", False),
        ("variable X ~ poisson(3)", "Calls reach a desk. How likely is one?", True),
        ("variable X ~ binomial(8, 0.3)", "Each of them has chance 0.3. One?", True),
        ("# prose only\nvariable X ~ bernoulli(2/3)", "It is odds on. Will it?", False),
    ],
)
def test_prose_that_leaves_out_the_givens_gets_the_model(sheet, model, prose, is_printed):
    assert (
        "`X` has the" in sheet(f"{model}\n## {prose}\nP(X=1)", "--show", "questions")
    ) == is_printed


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "text",
    [
        "param p = 1/2 vary {1/2, 2/3}\nparam n = 1 vary {1, 3}\nvariable W ~ binomial(n, p)\n"
        "## A game is won with chance {p}. Most?\nP(W > n/2)",
        "param a = 1 vary 1..2\nparam b = 1 vary 1..2\ndraw X from {r: a, s: b}\n"
        "## An urn holds {a + b} balls. Red?\nP(X=r)",
    ],
)
def test_one_wording_with_two_answers_is_refused(sheet, text, seed):
    assert "reads the same for" in sheet(text, "--variants", 2, "--seed", seed)
    assert not list(Path().glob("*.md"))


@needs_latex
def test_a_wide_table_fits_a_pdf(sheet):
    names, words = [f"Measurement{n}" for n in range(14)], "word " * 30 + "end"
    model = f"class K\nfeature *\nassume naive\ndata {{\nK, {', '.join(names)}\n"
    model += f"a, {'x, ' * 13}{words}\n}}\n## {{data}}\n\nP(K=a)"
    assert {*names, "end"} <= set(sheet(model, "--show", "questions", ending="pdf").split())


def test_what_a_table_leaves_out_is_printed_beside_it(sheet):
    model = "class G in {1, 0}\nfeature S in {1, 0}\nsmooth features by 1\nP(G=1) = 1/100\n"
    model += "counts {\n total S=1\n G=1: 40 30\n G=0: 20 10\n}\n"
    text = sheet(model + "## A survey found this. {counts}\n\nP(G=1 | S=1)", "--show", "questions")
    assert "Add `1` to each count of each feature." in text
    assert "P(G=1) = 1/100" in text
    assert text.count("| 40 |") == 1


def test_a_slot_that_where_contradicts_is_refused(sheet):
    model = "param p = 0.3\nvariable X ~ bernoulli(p)\n## %s\nP(X=1) where p = 0.6"
    assert "gives it another value" in sheet(model % "With chance {p}, a hit?")
    assert "0.6, not 0.3" in sheet(model % "With chance 0.6, not {p}, a hit?")


@pytest.mark.parametrize("path", EXAMPLE, ids=lambda path: path.stem)
def test_the_gallery_shows_all_its_givens(cli, path):
    assert cli("sheet", path, "-o", "s.md").stderr == "note: wrote s.md\n"
