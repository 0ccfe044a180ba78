"""Quizzes for Moodle and Canvas, read back and answered as a student would."""

import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from itertools import product
from pathlib import Path
from statistics import NormalDist
from xml.etree import ElementTree

import pytest
from platform_readers import read_canvas, read_moodle, shown, tags

from exactbayes.apps.sheets.platforms.mathjax import for_mathjax

EXAMPLE = sorted((Path(__file__).parents[3] / "examples/sheet").glob("*.nb"))
READERS = {".xml": read_moodle, ".zip": read_canvas}
COIN = "variable C in {h, t}\nP(C=h) = 1/4\n"
HEIGHTS = """\
variable X ~ normal(mean=175, sd=7)
## Heights have mean 175 and standard deviation 7.

## More than 180?
P(X > 180)
"""
UMBRELLA = """\
param p = 1/2 vary {1/4, 1/2, 3/4}
variable W in {rain, sun}
P(W=rain) = p
loss {
  W=rain W=sun
  take: 0 1
  leave: 1 0
  stay: 2 2
}
## Rain has probability {p}.
##
## {loss}

## What is best?
decide(W)
"""


@pytest.fixture(params=READERS)
def ending(request):
    return request.param


@pytest.fixture
def export(cli, ending):
    """The quiz of some models or files, and the command's notes."""

    def run(*models, options=()):
        paths = []
        for number, model in enumerate(models):
            paths.append(model if isinstance(model, Path) else Path(f"{number}.nb"))
            if isinstance(model, str):
                paths[-1].write_text(model, encoding="utf-8")
        result = cli("sheet", *paths, "-o", f"quiz{ending}", *options)
        assert result.exit_code == 0, result.stderr
        return READERS[ending](f"quiz{ending}"), result.stderr

    return run


def boxes(quiz):
    return [box for question in quiz.questions for box in question.boxes]


def to_places(number, places):
    exact = Decimal(number.numerator) / number.denominator
    return f"{exact.quantize(Decimal(10) ** -places, ROUND_HALF_UP):f}"


def screening(text):
    rate, hit, alarm = (Fraction(n) / 100 for n in re.findall(r"([\d.]+)%", text))
    positive = rate * hit + (1 - rate) * alarm
    return [positive, rate * hit / positive]


def dice(text):
    pattern = r"1 to (\d+).*total is (\d+).*shows (\d+)"
    sides, total, face = map(int, re.search(pattern, text, re.DOTALL).groups())
    throws = list(product(range(1, sides + 1), repeat=2))
    reds = [red for red, blue in throws if red + blue == total]
    mean = Fraction(sum(map(sum, throws)), len(throws))
    return [Fraction(len(reds), len(throws)), Fraction(reds.count(face), len(reds)), mean]


@pytest.mark.long
def test_thirty_variants_match_their_wording(export):
    quiz, _ = export(*EXAMPLE[:2], options=["--variants", 30])
    assert [len({question.text for question in pool}) for pool in quiz.pools] == [30, 30]
    for pool, solve in zip(quiz.pools, [screening, dice]):
        for question in pool:
            stated = re.findall(r"rounded to (\d+) place|Give a whole number", question.text)
            asked = (int(places or 1) for places in stated)
            for box, answer, places in zip(
                question.boxes, solve(question.text), asked, strict=True
            ):
                assert box(to_places(answer, places))[0]
                assert box(to_places(answer, places + 1))[0]
                for step in 2, -2:
                    assert not box(to_places(answer + Fraction(step, 10**places), places))[0]
            assert shown(question.feedback).count("Answer:") == len(question.boxes)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("0.9", "swapped"), ("0.009", "still to be divided"), ("0.8462", "complement")],
)
def test_a_slip_is_wrong_and_has_its_feedback(export, ending, typed, advice):
    ill = boxes(export(EXAMPLE[0])[0])[1]
    assert ill("0.154") == (True, "")
    is_right, said = ill(typed)
    assert not is_right
    if ending == ".zip":
        [said] = [line for line in said.splitlines() if f"get {typed}?" in line]
    assert advice in said


def test_a_printed_normal_table_is_allowed_and_the_plot_is_a_file(export):
    quiz, _ = export(HEIGHTS)
    [box], question = boxes(quiz), quiz.questions[-1]
    assert "±0.0005" in question.text
    assert "normal table" in question.text
    # A table has Φ(0.71) = 0.7611.
    for typed in f"{1 - NormalDist(175, 7).cdf(180):.3f}", "0.2389", "0.239":
        assert box(typed)[0]
    assert not any(box(typed)[0] for typed in ("0.24", "0.236", "0.762"))
    [(name, picture)] = quiz.pictures.items()
    assert ElementTree.fromstring(picture).tag == "{http://www.w3.org/2000/svg}svg"
    assert name in question.feedback
    assert "svg" not in tags(question.feedback)


def test_places_are_added_to_keep_a_slip_out(export):
    quiz, notes = export("variable C in {h, t}\nP(C=h) = 0.502\n## Heads?\n#: 2 places\nP(C=h)")
    [box] = boxes(quiz)
    assert box("0.502")[0]
    assert not box("0.498")[0]
    assert not box("0.50")[0]
    assert "problem 1 (a) asks for more than 2 places" in notes


def test_a_slip_that_no_rounding_would_show_gets_a_note(export):
    _, notes = export("variable C in {h, t}\nP(C=h) = 0.500000000001\nP(C=h)")
    assert "a slip is too near the answer" in notes


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [("1/81000", "0.0000123", "0"), ("0.99996", "0.99996", "1"), ("1/16", "0.0625", "0.06")],
)
def test_an_answer_is_told_from_its_neighbours(export, value, right, wrong):
    [box] = boxes(export(f"variable C in {{h, t}}\nP(C=h) = {value}\nP(C=h)")[0])
    assert box(right)[0]
    assert not box(wrong)[0]


@pytest.mark.parametrize("more", ["", "## And if it rains?\ndecide(W | W=rain)\n"])
def test_a_decision_is_a_choice_and_each_of_a_tie_is_right(export, more):
    [pool] = export(UMBRELLA + more, options=["--variants", 3])[0].pools
    best = {"1/4": ["leave"], "1/2": ["take", "leave"], "3/4": ["take"]}
    for question in pool:
        assert question.options[0] == ["take", "leave", "stay"]
        right = [option for option in question.options[0] if question.boxes[0](option)[0]]
        assert right == best.pop(re.search(r"probability (\S+)\.", question.text)[1])
    assert not best


def test_a_choice_and_a_number_share_one_question(export):
    [pool] = export(UMBRELLA + "## Sun?\nP(W=sun)\n", options=["--variants", 3])[0].pools
    [question] = [question for question in pool if "probability 3/4" in question.text]
    choice, number = question.boxes
    assert [choice("take")[0], choice("leave")[0], number("0.25")[0]] == [True, False, True]


def test_parts_that_no_box_can_mark_are_essays(export):
    more = (
        "## Why is {p} enough?\n#: in words, 3 marks\n#: solution\n## It just is.\n\n"
        "## Give a formula.\nformula P(W=sun)\n"
    )
    quiz, notes = export(UMBRELLA + more, options=["--variants", 3])
    versions, [why], [formula] = quiz.pools
    assert "no box can mark problem 1 (c)" in notes
    assert [why.kind[:5], why.marks, formula.kind[:5], formula.marks] == ["essay", 3, "essay", 1]
    # What varies is asked where the student's own version is.
    assert "enough" not in why.text
    assert "Give a formula" in formula.text
    assert "It just is." in why.feedback
    for question in versions:
        chance = re.search(r"probability (\S+)\.", question.text)[1]
        assert f"Why is {chance} enough?" in question.text
        assert question.marks == 1


@pytest.mark.parametrize(
    "model",
    [
        "variable D ~ uniform(1..20)\nP(D)",
        "variable C in {h, t}\nP(C=h) = 1/10^40\nP(C=h)",
        "variable X ~ exponential(rate=1)\npdf(X)",
    ],
)
def test_a_problem_with_no_box_is_an_essay(export, model):
    quiz, notes = export(model)
    assert quiz.questions[-1].kind.startswith("essay")
    assert "Answer:" in shown(quiz.questions[-1].feedback)
    assert "no box can mark problem 1 (a)" in notes


def test_marks_are_kept(export):
    quiz, _ = export(COIN + "## Heads?\n#: 3 marks\nP(C=h)\n## Each?\n#: 4 marks\nP(C)\n")
    assert sum(question.marks for question in quiz.questions) == 7


def test_users_text_stays_text(export, ending):
    text = (
        r"""{1:SA:=x} {#1} ~ # / \ " ' \(x\) $$y$$ [box1] ]]> <b> <i> &amp; (y) @@PLUGINFILE@@/a"""
    )
    prose = text.replace("{", "{{").replace("}", "}}")
    states = ["a}~#=b{", r"%50% $$ <u> &"]
    model = (
        f'variable S in {{"{states[0]}", "{states[1]}"}}\nP(S="{states[0]}") = 0.7\n# prose only\n'
        f"## # {prose}\n## Bell \a, \uffff and {prose}\n\n## Which?\nmap(S)\n"
    )
    quiz, _ = export(model, options=["--title", "a/b ]]> \x01/"])
    first, [choice, _] = quiz.questions[0], boxes(quiz)
    assert len(quiz.pools) == (1 if ending == ".xml" else 3)
    assert first.name == f"1. {text}"
    assert first.text.count(text) == 2
    assert not any({"b", "i", "u"} & tags(q.html + q.feedback) for q in quiz.questions)
    assert [options for q in quiz.questions for options in q.options] == [states]
    assert [choice(state)[0] for state in states] == [True, False]
    if ending == ".xml":
        assert not re.search(r"\\\(x|\$\$|\(y\)|@@", first.html)
    else:
        assert first.html.startswith('<div class="mathjax_ignore')


def test_a_teachers_picture_is_a_file(export):
    content = b"\x89PNG\r\n\x1a\nthe rest"
    Path("urn.png").write_bytes(content)
    quiz, _ = export(COIN + '## Heads?\n#: picture "urn.png", "{1:SA:=x}"\nP(C=h)\n')
    assert list(quiz.pictures.values()) == [content]
    assert len(boxes(quiz)) == 1


@pytest.mark.parametrize(("show", "count"), [("questions", 0), ("answers", 2)])
def test_show_says_how_much_the_feedback_has(export, show, count):
    feedback = "".join(
        q.feedback for q in export(EXAMPLE[0], options=["--show", show])[0].questions
    )
    assert shown(feedback).count("Answer:") == count
    assert "table" not in tags(feedback)


@pytest.mark.long
def test_output_is_reproducible_and_spares_an_edited_file(cli, process, ending, monkeypatch):
    path = Path(f"quiz{ending}")
    command = "sheet", EXAMPLE[0], "-o", path, "--variants", 2
    assert cli(*command).exit_code == 0
    first = path.read_bytes()
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert process(*command).returncode == 0
    assert path.read_bytes() == first
    path.write_bytes(first.replace(b"Screening", b"Screaming"))
    assert "may hold someone's work" in cli(*command).stderr


def test_a_quiz_has_no_key(cli, ending):
    result = cli("sheet", EXAMPLE[0], "-o", f"q{ending}", "--variants", 2, "--key", "answers")
    assert "has no key" in result.stderr


def test_a_question_that_canvas_would_drop_is_refused(cli):
    Path("long.nb").write_text(COIN + f"## {'Words. ' * 2500}\nP(C=h)")
    result = cli("sheet", "long.nb", "-o", "quiz.zip")
    assert "Canvas would drop" in result.stderr
    assert not Path("quiz.zip").exists()


def test_mathjax_gets_no_command_within_text():
    latex = r"\text{a\_b\{\ensuremath{\alpha}\textbackslash{}-\kern0pt{}-} + \frac{1}{x}"
    assert (
        for_mathjax(latex) == r"{\text{a}\_\text{b}\{{\alpha}\backslash{}\text{--}} + \frac{1}{x}"
    )


def test_space_is_the_lines_under_each_part(cli):
    def lines(*options):
        cli("sheet", EXAMPLE[0], "-o", "paper.html", "--show", "questions", *options)
        return Path("paper.html").read_text(encoding="utf-8").count("<hr>")

    assert lines("--space", 9) - lines() == 2 * (9 - 4)
    assert lines("--space", 0) == 0


def test_the_decimal_mark_follows_the_language(export, ending):
    quiz, _ = export(EXAMPLE[0], options=["--variants", 2, "--language", "de"])
    for question in quiz.questions:
        assert re.search(
            r"0,0+5" if ending == ".xml" else r"0,\d", question.text + question.boxes[0]("7")[1]
        )
        answer = screening(
            question.text.replace(",5", ".5").replace("\u00a0", "").replace(" %", "%")
        )[0]
        # Moodle reads the mark of the student's language for itself.
        typed = to_places(answer, 5).replace(".", "." if ending == ".xml" else ",")
        assert question.boxes[0](typed)[0]
