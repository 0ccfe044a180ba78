import gc
import random
import re
import weakref
from pathlib import Path

import pytest

from exactbayes.editing import names
from exactbayes.editing.analysis import Analysis
from exactbayes.editing.sliders import sliders
from exactbayes.errors import Error, Source

EXAMPLES = Path(__file__).parents[2] / "examples"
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


def test_a_broken_line_spoils_only_what_depends_on_it():
    assert briefs(CHAIN) == [["1/2"], ["1/2"], ["2/3"]]
    for broken in ("{y: 1/3, n: }", "{y: 1/3, n: 7}", "{y: 1/3, m: 1}"):
        assert briefs(CHAIN.replace("{y: 1/3, n: 1}", broken)) == [["1/2"], ["1/2"], ""]


@pytest.mark.parametrize(
    "typed",
    [
        "P(",
        "P(A | B=",
        "check P(A=y) =",
        "expl",
        "P(A | Z=1)",
        "chek P(A=y) = 1",
        "varaible D in {y}",
    ],
)
def test_a_half_written_query_spoils_nothing(typed):
    assert briefs(CHAIN + typed)[:3] == briefs(CHAIN)


@pytest.mark.parametrize(
    "line", ["smooth features by", "smoth features by 1", "assume nai", "data {", "assume A indep"]
)
def test_no_answer_is_given_without_a_line_that_could_change_it(line):
    assert briefs(CHAIN + line) == ["", "", ""]


def test_an_edit_changes_only_the_keys_of_what_it_touches():
    before, after = read(CHAIN), read("# Moved.\n" + CHAIN.replace("1/4", "1/5"))
    same = [one.key == other.key for one, other in zip(before.questions, after.questions)]
    assert same == [True, False, False]


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.nb")), ids=lambda path: path.stem)
def test_the_same_key_always_has_the_same_answer(path):
    text, chance, known = path.read_text(encoding="utf-8"), random.Random(1), {}
    lines, digits = text.split("\n"), [own.start() for own in re.finditer(r"\d", text)]
    edits = [text]
    for _ in range(6):
        line, at = chance.randrange(len(lines)), chance.choice(digits)
        edits.append("\n".join(lines[:line] + lines[line + 1 :]))
        edits.append(text[:at] + chance.choice("123") + text[at + 1 :])
        edits.append(text[:at] + text[at:].partition("\n")[1] + text[at:].partition("\n")[2])
    for edit in edits:
        analysis = read(edit)
        assert all(0 <= own.start <= own.end <= len(edit) + 1 for own in analysis.findings)
        for asked, key in analysis.questions[:4]:
            if key and (reply := analysis.reply(asked)).lasts:
                assert known.setdefault(key, reply.text) == reply.text
    assert known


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


@pytest.mark.parametrize(("old", "new"), [("A", "B"), ("A", "y"), ("A", "for"), ("y,", "z")])
def test_a_rename_that_could_change_the_meaning_is_refused(old, new):
    with pytest.raises(Error):
        renamed(CHAIN, old, new)


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        ("9.6%", ("0%", "100%")),
        ("0.25", ("0", "1")),
        ("1/6", ("0", "1")),
        ("8", ("1", "16")),
        ("2 vary {2, 3, 5}", ("2", "5")),
    ],
)
def test_a_slider_keeps_the_form_of_its_value(value, ends):
    [slider] = sliders(read(f"param p = {value}"))
    assert (slider.choices[0], slider.choices[-1]) == ends
    assert slider.span.text in slider.choices


def test_a_faulty_model_is_forgotten_with_its_text():
    sources = weakref.WeakSet()
    for edit in range(40):
        text = f"variable A in 1..0\nvariable B ~ bernoulli(A)\nP(B | A) = {edit}\nP(A=1)"
        sources.add(source := Source("model", text))
        analysis = Analysis(source)
        analysis.reply(analysis.questions[0].asked)
    gc.collect()
    assert len(sources) < 5
