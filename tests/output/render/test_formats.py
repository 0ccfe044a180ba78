import html
import json
import re
import shutil
import subprocess

import pytest
from wcwidth import wcswidth

import exactbayes
from exactbayes.output.render.documents import document

NAME = json.dumps(r"a_b % & $ \input{x} # ^ ~ | <b> `*")
HOSTILE = f"""
class {NAME} in {{"[x]", "\\u001b[31m"}}
feature Größe in {{"50%", "_"}}
param "p_%" = 1/3
P({NAME}="[x]") = "p_%"
counts {{
  Größe="50%" Größe="_"
  {NAME}="[x]": 1 2
  {NAME}="\\u001b[31m": 3 1
}}
"""
QUERIES = [
    f"decide({NAME} | Größe)",
    f'formula P({NAME} | Größe="50%")',
    f'solve P({NAME}="[x]" | Größe="_") > 50% for "p_%"',
    f"bayes_error({NAME} | Größe)^2",
    "factorization()",
    f'sensitivity(P({NAME}="[x]" | Größe="_"))',
    f'sensitivity(decide({NAME} | Größe="_"))',
    f'solve P({NAME}="[x]" | Größe="_") > 50% for P({NAME}="[x]")',
]


def test_json(health):
    record = json.loads(health.report("P(G | S=0, T=1)").render("json", digits=3))
    assert record == {
        "query": "P(G | S=0, T=1)",
        "rows": [
            {"at": {"G": "1"}, "value": "48/49", "decimal": "0.980"},
            {"at": {"G": "0"}, "value": "1/49", "decimal": "0.020"},
        ],
    }


def test_markdown(health):
    assert health.report("P(G | S=1)").render("markdown").splitlines() == [
        "`P(G | S=1)`",
        "",
        "| G | probability |",
        "| --- | --- |",
        "| 1 | 2/3 ≈ 0.666667 |",
        "| 0 | 1/3 ≈ 0.333333 |",
    ]


def test_long_fractions_are_abridged_only_in_text(health):
    report = health.report("(1/3)^10000")
    assert "(4,772 digits) ≈ 6.12989e-4772" in report.render()
    assert len(report.render(exact=True)) > 4772
    assert len(json.loads(report.render("json"))["rows"][0]["value"]) == 4774


def test_columns_stay_aligned_with_japanese_names(root):
    model = exactbayes.load(root / "examples/health-japanese.nb")
    _, *lines = str(model.report("decide(健康 | 喫煙, 飲酒)")).splitlines()
    assert len({wcswidth(line.rpartition(" ")[0]) for line in lines}) == 1


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "json"])
@pytest.mark.parametrize("query", QUERIES)
def test_names_stay_text(format, query):
    output = exactbayes.loads(HOSTILE).explain(query).render(format)
    assert "\x1b" not in output
    if format == "latex":
        assert r"\input" not in output
    if format == "markdown":
        prose = [line for line in output.splitlines() if not line.lstrip("# ").startswith("`")]
        assert "<b>" not in re.sub("`` .*? ``", "", "".join(prose))


def typeset(model, queries, folder):
    body = "\n\n".join(model.explain(query).render("latex") for query in queries)
    (folder / "key.tex").write_text(document(body), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "key.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    assert "Output written" in typeset(exactbayes.loads(HOSTILE), QUERIES, tmp_path)


LONG_NAMES = """
class Condition_Of_The_Patient in {present, absent}
feature Result_Of_The_First_Screening, Result_Of_The_Second_Screening in {positive, negative}
assume naive
smooth all by 1
data {
  Condition_Of_The_Patient, Result_Of_The_First_Screening, Result_Of_The_Second_Screening
  present, positive, negative
}
"""
FIRST, SECOND = "Result_Of_The_First_Screening", "Result_Of_The_Second_Screening"
LONG_QUERY = f"P(Condition_Of_The_Patient=present | {FIRST}=positive, {SECOND}=positive)"


def test_no_equals_sign_follows_the_last_part_of_a_broken_product():
    lines = exactbayes.loads(LONG_NAMES).explain(LONG_QUERY).render("latex").splitlines()
    continued = [line for line in lines if line.startswith(r"&\qquad{}\qquad{}")]
    assert continued
    assert not any(" = " in line for line in continued)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_long_names_stay_on_the_page(tmp_path):
    model = exactbayes.loads(LONG_NAMES)
    queries = [
        LONG_QUERY,
        f"bayes_error(Condition_Of_The_Patient | {FIRST}, {SECOND})",
        "factorization()",
    ]
    log = typeset(model, queries, tmp_path)
    assert "Output written" in log
    assert "Overfull" not in log


AWKWARD = """
class "x=1" in {"a, b", "c | d"}
feature "x=2", "p (q)" in {"u or v", "1^2"}
assume naive
smooth features by 1
P("x=1") = uniform
N("x=2" | "x=1"="a, b") = {"u or v": 1, "1^2": 2}
N("p (q)" | "x=1"="c | d") = {"u or v": 3, "1^2": 1}
"""


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "json", "html"])
def test_names_that_look_like_notation_come_through_the_working_intact(format):
    report = exactbayes.loads(AWKWARD).explain('P("x=1" | "x=2"="u or v", "p (q)"="1^2")')
    output = html.unescape(report.render(format)).replace('\\"', '"')
    joint = 'P("x=2"="u or v", "p (q)"="1^2" | "x=1"="a, b")'
    if format == "latex":
        joint = (
            r"P( \text{x=2} {=} \text{u or v} , \text{p (q)} {=} \text{1\textasciicircum{}2} "
            r"\mid \text{x=1} {=} \text{a, b} )"
        )
    assert joint in output


INDEXED = """
variable D[1..3] ~ uniform(1..6)
variable X[1..2, {a, long_b}] ~ bernoulli(1/2)
variable Word in {"a[1]", b} ~ uniform
variable Z ~ normal(mean=100, sd=15)
variable Calls ~ poisson(2)
param θ ~ beta(1, 1)
variable Heads, Again ~ binomial(10, θ)
draw Hat[1..4] from 1..4
"""


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        *((name, "D[3]") for name in ("text", "json")),
        *((name, "D<sub>3</sub>") for name in ("html", "markdown")),
        ("latex", "D_{3}"),
    ],
)
def test_an_index_is_a_subscript_but_a_state_stays_text(format, expected):
    model = exactbayes.loads(INDEXED)
    assert expected in model.explain("P(D[3] | D[1]=1)").render(format)
    output = model.explain('P(Word="a[1]")').render(format)
    assert not any(mark in output for mark in ("<sub>", "_{", "textsubscript"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_indices_loops_and_closed_forms_compile_and_fit(tmp_path):
    queries = [
        "P(any(D[i] = D[j] for i in 1..3 for j in 1..3 if i < j) | X[1, long_b]=1, X[2, a]=0)",
        "E(D[1]^2 + if(D[2] > 3, 1, 0))",
        "P(Z > 125)",
        "P(Calls = 3)",
        "P(Again=1 | Heads=7)",
        "P(all(Hat[i] != i for i in 1..4))",
        "separated(Heads, Again | θ)",
        "1 - product((365 - i)/365 for i in 0..22)",
        "choose(5, 2) * factorial(3)",
    ]
    log = typeset(exactbayes.loads(INDEXED), queries, tmp_path)
    assert "Output written" in log
    assert "Overfull" not in log
    source = (tmp_path / "key.tex").read_text(encoding="utf-8")
    for wanted in (
        r"\binom{5}{2} \times 3!",
        r"\Phi",
        r"\leftarrow",
        r"\text{ if }",
        "{posterior}",
    ):
        assert wanted in source
