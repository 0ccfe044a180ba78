"""The bars in the playground's boxes, and the sliders of a table's cells."""

import pytest
from playground import answers, settled, shared, text_of, write

from exactbayes.apps.editing import analysis
from exactbayes.apps.editing.page import Playground

# P(Wet=yes) = 9/50 + 4/50, so P(Rain=yes | Wet=yes) = 9/13.
RAIN = """variable Rain, Wet in {yes, no}
P(Rain=yes) = 20%
P(Wet=yes | Rain=yes) = 9/10
P(Wet=yes | Rain=no) = 1/10
"""
SECONDS = 30


def chosen(text, place=0):
    page = Playground()
    page.read(text)
    return page, page.network(place, SECONDS)


def numbers(picture):
    return {box["name"]: [text for *_, text in box["bars"]] for box in picture["nodes"]}


@pytest.mark.parametrize(
    ("query", "rain", "mark", "caption"),
    [
        ("P(Rain | Wet=yes)", "0.692", "observed", "given Wet=yes"),
        ("sensitivity(decide(Rain | Wet=yes))", "0.692", "observed", "given Wet=yes"),
        ("P(Rain | do(Wet=yes))", "0.2", "forced", "given do(Wet=yes)"),
        ("P(Rain | Wet)", "0.2", None, "with no conditions"),
        (
            "P(Rain | Wet=yes) where P(Rain=no) = 1/2",
            "0.9",
            "observed",
            "given Wet=yes, where P(Rain=no) = 1/2 = 0.5",
        ),
    ],
)
def test_bars_follow_the_chosen_query(query, rain, mark, caption):
    _, picture = chosen(RAIN + query)
    assert numbers(picture)["Rain"][0] == rain
    assert picture["nodes"][1].get("mark") == mark
    assert picture["caption"] == f"Probabilities {caption}"


def test_with_no_query_chosen_there_are_no_conditions():
    _, picture = chosen(RAIN + "P(Rain | Wet=yes)", None)
    assert numbers(picture) == {"Rain": ["0.2", "0.8"], "Wet": ["0.26", "0.74"]}


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("P(Wet | Rain=yes) where P(Rain=yes) = 0", "probability 0"),
        ("P(Rain | Wt=yes)", "Wt"),
        ("P(Rain)\nP(Rain=yes) = 2", "error"),
        ("solve P(Wet=yes) = 1/2 for P(Rain=yes)", "unknown"),
    ],
)
def test_a_picture_with_no_numbers_says_why(query, reason):
    _, picture = chosen(RAIN + query)
    assert numbers(picture)["Wet"] == ["", ""]
    assert reason in picture["caption"]


def test_the_bar_of_the_other_states_is_rounded_from_their_exact_total():
    # It is 0.1235, which rounds to even. In floats the total is just under that.
    rows = "".join(f"P(X={state}) = 0.01235\n" for state in range(8, 18))
    rows += "".join(f"P(X={state}) = 0.8765/7\n" for state in range(1, 8))
    _, picture = chosen("variable X in 1..17\n" + rows, None)
    assert picture["nodes"][0]["bars"][-1][::2] == ("(10 others)", "0.124")


def test_a_where_may_reshape_the_picture():
    _, picture = chosen("param n = 1\nvariable D[1..n] ~ uniform(1..2)\nE(sum(D)) where n = 3")
    assert list(numbers(picture)) == ["D[1]", "D[2]", "D[3]"]


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        ("", 30, "P(Rain) where P(Rain=yes) = 0.3"),
        ("P(Wet)  # why (not)", 100, "P(Wet) where P(Rain=yes) = 1  # why (not)"),
        ("2 * (P(Wet=no) + 1)", 0, "2 * (P(Wet=no) + 1) where P(Rain=yes) = 0"),
        ("P(Wet) where P(Rain = no) = (1/2)", 7, "P(Wet) where P(Rain=yes) = 0.07"),
        ("P(Wet) where P(Rain=yes) = 1/2 # a", None, "P(Wet) # a"),
        (
            "P(Wet) where P(Wet=no | Rain=no) = 1",
            30,
            "P(Wet) where P(Wet=no | Rain=no) = 1, P(Rain=yes) = 0.3",
        ),
        (
            "P(Wet) where P(Rain=yes) = 0.3, P(Wet=no | Rain=no) = 1",
            None,
            "P(Wet) where P(Wet=no | Rain=no) = 1",
        ),
        (
            "derivative(P(Wet=no), P(Rain=yes)) where P(Rain=yes) = 0.3",
            40,
            "derivative(P(Wet=no), P(Rain=yes)) where P(Rain=yes) = 0.4",
        ),
    ],
)
def test_a_move_edits_the_query(before, step, after):
    page, _ = chosen(text := RAIN + before, 0 if before else None)
    [change] = page.move("Rain", [], 0, step)
    assert text[: change["from"]] + change["insert"] + text[change["to"] :] == RAIN + after


def test_a_table_has_the_querys_numbers_and_its_tipping_points():
    # Rain and its absence tie where 9p = 1 - p.
    page, _ = chosen(RAIN + "decide(Rain | Wet=yes) where P(Rain=yes) = 1/4")
    [row] = page.table("Rain", SECONDS)["rows"]
    assert [(cell["step"], cell["isSet"], cell["tipping"]) for cell in row["cells"]] == [
        (25, True, "tipping point: 1/10 = 0.1"),
        (75, False, "tipping point: 9/10 = 0.9"),
    ]


def test_what_cannot_move_is_shown_as_text():
    page, _ = chosen(RAIN + "define Both = Rain=yes and Wet=yes\nP(Both)")
    assert page.table("Both", SECONDS)["text"].startswith("define Both")
    assert page.table("Gone", SECONDS) is None


@pytest.mark.parametrize(
    ("query", "label"),
    [
        ("sensitivity(P(Rain=yes | Wet=yes))", "P(Rain=yes | Wet=yes) = 9/13"),
        ("sensitivity(decide(Rain | Wet=yes))", "no below 0.1"),
        ("sensitivity(P(Rain=yes | Wet=yes)) where P(Rain=yes) = 1/2", "= 9/10"),
    ],
)
def test_sensitivity_has_a_picture(query, label):
    page, _ = chosen(RAIN + query)
    assert label in page.picture(0, SECONDS)


def test_sensitivity_with_no_rows_says_why():
    page, _ = chosen(RAIN + "sensitivity(P(Wet=yes | Wet=yes))")
    assert page.reply(0)["brief"].endswith("No cell changes this answer.")
    assert page.picture(0, SECONDS) == ""


def test_sensitivity_in_long_fractions_is_shown_in_decimals():
    page, _ = chosen(RAIN.replace("20%", "0.123456789") + "sensitivity(P(Rain=yes | Wet=yes))")
    assert "/" not in str(page.reply(0)["rows"])
    assert "--exact" not in page.working(0)


def test_a_long_answer_keeps_its_rounded_form_in_any_language(monkeypatch):
    monkeypatch.setattr(analysis, "words", lambda _, values: f"（約 {values}）")
    aside = (
        " （約 0,123456 から 0,654321 まで、または 0,777777 から 0,888888 まで、または 0,9 から 1）"
    )
    assert analysis._shortened("1" * 200 + aside).endswith(aside)


@pytest.mark.browser
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_cell_moves_by_keyboard_and_is_undone_and_shared(page):
    def rain():
        return settled(page).locator(".node .probability").first.text_content()

    write(page, RAIN + "P(Rain=yes | Wet=yes)")
    assert rain() == "0.692"
    page.keyboard.press("ArrowUp")
    page.wait_for_selector("#caption >> text=no conditions")
    assert rain() == "0.2"
    page.click(".beside button")
    settled(page).click("#network .node")
    settled(page).focus("#cells input")
    for _ in range(3):
        page.keyboard.press("PageUp")
    assert (rain(), answers(page)) == ("0.9", ["9/10 = 0.9"])
    link = shared(page)
    page.focus("#cells input")
    page.keyboard.press("Control+z")
    assert rain() != "0.9"
    page.goto(link)
    page.wait_for_selector(".beside >> text=9/10")
    assert text_of(page).endswith("P(Rain=yes | Wet=yes) where P(Rain=yes) = 0.5")
