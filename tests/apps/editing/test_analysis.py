import gc
import random
import re
import weakref
from pathlib import Path

import pytest

from exactbayes.apps.editing import names
from exactbayes.apps.editing.analysis import Analysis
from exactbayes.apps.editing.completion import rest_of_word
from exactbayes.apps.editing.reference import STATEMENTS
from exactbayes.apps.editing.sliders import sliders
from exactbayes.base.errors import Error, Source
from exactbayes.base.keywords import OPENING_WORDS
from exactbayes.program import open_include

EXAMPLES = Path(__file__).parents[3] / "examples"
ASIA = """network asia {}
variable lung { type discrete [2] { yes, no }; }
variable xray { type discrete [2] { yes, no }; }
probability (lung) { table 0.05, 0.95; }
probability (xray | lung) { (yes) 0.98, 0.02; (no) 0.06, 0.94; }
"""
CHAIN = """variable A, B, C in {y, n}
assume B depends on A
assume C depends on B
P(A=y) = 1/2
P(B=y | A) = {y: 1/4, n: 3/4}
P(C=y | B) = {y: 1/3, n: 1}
P(A=y)
P(B=y)
P(C=y)
"""


def read(text):
    return Analysis(Source("model", text))


def briefs(text):
    analysis = read(text)
    return [key and analysis.reply(asked).brief.split()[1:2] for asked, key in analysis.questions]


def test_an_unfinished_table_spoils_only_what_depends_on_it():
    assert briefs(CHAIN) == [["1/2"], ["1/2"], ["2/3"]]
    assert briefs(CHAIN.replace("{y: 1/3, n: 1}", "{y: 1/3}")) == [["1/2"], ["1/2"], []]


@pytest.mark.parametrize(
    "typed",
    [
        "P(",
        "P(A | B=",
        "check P(A=y) =",
        "expl",
        "P(A | Z=1)",
        "P(A=y | B=n, C",
        "P(A=y) / P(B",
        "P(A || B)",
        "P(A=y) where n =",
    ],
)
def test_a_half_written_query_spoils_nothing(typed):
    assert briefs(CHAIN + typed)[:3] == briefs(CHAIN)


@pytest.mark.parametrize(
    "line",
    [
        *("smooth features by", "smoth features by 1", "assume nai", "data {", "assume A indep"),
        *("P(a=y) = 2%", "p(A=y) = 2%", "Pr(A=y) = 2%", "P(A=y) 2%", "P(A=y) == 2%", "P(A=y): 2%"),
        *("P(A=y = 2%", "P(A = {y: 1, n: 0}", "P(A=y) =", "PA=y) = 2%", "A ~ uniform", "rate = 2%"),
    ],
)
def test_no_answer_is_given_without_a_line_that_could_change_it(line):
    assert briefs(CHAIN + line)[:3] == ["", "", ""]


def test_only_an_edit_of_the_model_changes_the_keys():
    before = [query.key for query in read(CHAIN).questions]
    assert [query.key for query in read(f"# Moved.\n{CHAIN}P(A)").questions[:3]] == before
    after = [query.key for query in read(CHAIN.replace("1/4", "1/5")).questions]
    assert [key in before for key in after] == [True, False, False]


def generated(chance):
    """Each number reaches an answer by another road: a size, a smoothing, a loss, a fact, ...."""
    pieces = [
        "param n = #\nvariable D[1..n] ~ uniform(1..#)\nE(sum(D))\nP(D[1]=1)",
        "class C in {a, b}\nparam k = #\nsmooth all by k\nN(C) = {a: #, b: #}\nP(C=a)",
        "param m = #\nvariable B ~ binomial(#, 1/(m + #))\ndefine H = B > 0\nP(H)",
        "variable U in {u, v}\nP(U=u) = #/7\nloss {\n U=u U=v\n go: # 0\n stay: 0 #\n}\nrisk(U)",
        "param r = #\ndraw F, G from {red: r, blue: #}\nP(G=red | F=blue)",
        "param t ~ beta(#, #)\nvariable T[1..2] ~ bernoulli(t)\nP(T[2]=1 | T[1]=1)",
        "variable V, W\ndata weight w {\n V, W, w\n a, c, #\n b, c, #\n b, d, #\n}\nP(V | W=c)",
    ]
    chosen = chance.choice([chance.sample(pieces, 3), ["event A, Z\nP(A) = #/7\nP(not A)"]])
    return re.sub("#", lambda _: chance.choice("123"), "\n".join(chosen))


def edited(text, chance):
    lines, kind = text.split("\n"), chance.randrange(6)
    one, other, at = *(chance.randrange(len(lines)) for _ in "ab"), chance.randrange(len(text))
    if kind == 0:
        del lines[one]
    elif kind == 1:
        lines.insert(other, lines.pop(one))
    elif kind == 2:
        return text[:at] + chance.choice(["", "x", " ", "#"]) + text[at + 1 :]
    else:
        at = chance.choice([digit.start() for digit in re.finditer(r"\d", text)])
        return text[:at] + chance.choice("1234") + text[at + 1 :]
    return "\n".join(lines)


@pytest.mark.long
@pytest.mark.parametrize("source", [*range(30), *sorted(EXAMPLES.rglob("*.nb"))], ids=str)
def test_after_any_edit_kept_answers_equal_fresh_ones(source):
    chance, kept = random.Random(getattr(source, "stem", source)), {}
    text = generated(chance) if isinstance(source, int) else source.read_text(encoding="utf-8")
    for edit in [text, *(edited(text, chance) for _ in range(15))]:
        analysis = read(edit)
        assert all(
            0 <= finding.start <= finding.end <= len(edit) + 1 for finding in analysis.findings
        )
        for asked, key in analysis.questions[:5]:
            if key and (reply := analysis.reply(asked)).is_lasting:
                assert kept.setdefault(key, reply) == reply
    assert kept


@pytest.mark.long
def test_a_query_is_given_up_after_its_time_and_can_still_be_answered():
    analysis = read("variable D[1..1000] ~ uniform(1..1000)\nP(sum(D) = 500000)\nP(D[1] = 1)")
    huge, small = (query.statement for query in analysis.questions)
    assert analysis.reply_within(0.05, huge) is None
    assert analysis.reply_within(60, small).brief == "= 1/1000 = 0.001"


def test_a_long_answer_keeps_its_decimal():
    analysis = read("variable X ~ poisson(3)\nvariable Y ~ poisson(5/7)\nP(X < 9) + P(Y < 50) / 3")
    assert re.fullmatch(
        r"= .*….* ≈ 1\.329530", analysis.reply(analysis.questions[0].statement).brief
    )


@pytest.mark.parametrize("keyword", STATEMENTS)
def test_each_example_of_the_reference_runs_as_typed(keyword, tmp_path):
    (tmp_path / "asia.bif").write_text(ASIA)
    analysis = Analysis(Source("model", STATEMENTS[keyword], tmp_path), includer=open_include)
    replies = [analysis.reply(query.statement) for query in analysis.questions]
    assert analysis.findings == []
    assert replies
    assert all(reply.brief and not reply.findings for reply in replies)
    assert keyword in STATEMENTS[keyword]


def test_the_reference_has_every_statement():
    assert {*OPENING_WORDS} <= STATEMENTS.keys()


@pytest.mark.parametrize(
    ("word", "after", "rest"),
    [
        ("gre", "en)", "en"),
        ('"light g', 'reen", B', 'reen"'),
        ("D[", "12] + 1", "12]"),
        ("", ")", ""),
    ],
)
def test_a_completion_replaces_the_rest_of_its_word(word, after, rest):
    assert after[: rest_of_word(word, after)] == rest


def renamed(text, old, new):
    analysis = read(text)
    for span, name in reversed(
        names.renamed(analysis, names.word_at(analysis, text.index(old)), new)
    ):
        text = text[: span.start] + name + text[span.end :]
    return text


def test_rename_reaches_prose_slots_and_inline_data_but_not_comments():
    text = "class K\nfeature X\ndata {\n K, X\n a, u\n}\n# X\n## X is {P(X=u)}.\nP(K | X=u)"
    assert renamed(text, "X", "Hair colour") == (
        'class K\nfeature "Hair colour"\ndata {\n K, "Hair colour"\n a, u\n}\n# X\n'
        '## X is {P("Hair colour"=u)}.\nP(K | "Hair colour"=u)'
    )


def test_rename_reaches_notation_but_no_set_of_outcomes():
    text = "variable T in {y, n} ~ uniform\n"
    text += "## T shows {H, T} or `{H, T}`. Find\n## `P(T=y)`: { P(T=y):%}."
    assert renamed(text, "T", "Test") == text.replace("P(T", "P(Test").replace("e T", "e Test")


@pytest.mark.parametrize(("old", "new"), [("A", "B"), ("A", "y"), ("A", "for"), ("y,", "z")])
def test_a_rename_that_could_change_the_meaning_is_refused(old, new):
    with pytest.raises(Error):
        renamed(CHAIN, old, new)


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        ("9.6%", ("0%", "100%")),
        ("0.25", ("0.0", "1.0")),
        ("1.0", ("0.0", "1.0")),
        ("1/6", ("0/1", "1/1")),
        ("0/1", ("0/1", "1/1")),
        ("0.001", ("0.00001", "1.0")),
        ("0.1%", ("0.001%", "100%")),
        ("1/1000", ("1/100000", "1/1")),
        ("8", ("1", "16")),
        ("2 vary {2, 3, 5}", ("2", "5")),
    ],
)
def test_a_slider_keeps_the_form_of_its_value(value, ends):
    [slider] = sliders(read(f"param p = {value}"))
    assert (slider.choices[0], slider.choices[-1]) == ends
    assert slider.span.text in slider.choices


@pytest.mark.long
def test_a_faulty_model_is_forgotten_with_its_text():
    sources = weakref.WeakSet()
    for edit in range(40):
        text = f"variable A in 1..0\nvariable B ~ bernoulli(A)\nP(B | A) = {edit}\nP(A=1)"
        sources.add(source := Source("model", text))
        analysis = Analysis(source)
        analysis.reply(analysis.questions[0].statement)
    gc.collect()
    assert len(sources) < 5


@pytest.mark.parametrize(
    ("table", "last"), [("bernoulli(p)", "1"), ("poisson(p)", "10"), ("uniform(0..p)", "10")]
)
def test_a_slider_at_1_stays_within_what_the_model_allows(table, last):
    [slider] = sliders(read(f"param p = 1\nvariable X ~ {table}"))
    assert slider.choices[-1] == last
