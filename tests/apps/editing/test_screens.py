"""The page never shows what is not so, and loses nothing, on a desktop and on a phone."""

import re
from pathlib import Path

import pytest
from playground import (
    MANY_DICE,
    SLOW_ZERO,
    answers,
    choose,
    draft_names,
    settled,
    shared,
    text_of,
    write,
)

pytestmark = [pytest.mark.browser, pytest.mark.parametrize("screen", ["desktop", "phone"])]
FAMILY = "param n = 2\nvariable D[1..n] ~ uniform(1..6)\nE(sum(D))\n"
HUGE = """variable D[1..2] ~ uniform(1..1000)
P(mod(D[1] * D[2], 7) + mod(D[1]^2 + D[2], 5) = 20)
P(D[1] = 1)
"""
STOPPED = "stopped; click to try again"
WAITING = "waits for an error to be mended"


def test_answers_follow_the_whole_model(page):
    choose(page, "Prevalence")
    assert page.inner_text("#faults") == ""
    assert "no answer" not in answers(page)
    write(page, FAMILY)
    assert answers(page) == ["= 7"]
    write(page, FAMILY.replace("2", "3"))
    assert answers(page) == ["= 21/2 = 10.5"]
    screening = text_of(choose(page, "Screening"))
    for typo in ("P(disease=yes) = 2%", "P(Disease=yes) 2%", "P(Disease=yes = 2%"):
        write(page, screening.replace("P(Disease=yes) = 2%", typo))
        assert set(answers(page)) == {WAITING}
        assert page.inner_text("#working") == "This question has no answer yet."
    write(page, text_of(choose(page, "Health")).replace("320", "321"))
    assert "48/49" not in answers(page)[0]
    assert page.inner_text("#faults") == ""
    assert answers(choose(page, "Lab value"))[-1].endswith("≈ 0.028246")


def test_a_huge_query_holds_up_nothing_and_stays_stopped_with_no_network(page):
    page.context.set_offline(True)
    write(page, HUGE)
    page.wait_for_selector(".beside >> text=1/1000")
    page.wait_for_selector("#working >> text=is slow")
    write(page, HUGE.replace("1..1000)", "1..1001)"))
    page.wait_for_selector(".beside >> text=1/1001")
    page.click("#stop")
    assert answers(page)[0] == STOPPED
    write(page, HUGE)
    assert answers(page) == [STOPPED, "= 1/1000 = 0.001"]
    page.click(".stopped")
    page.click("#stop")
    assert answers(page)[0] == STOPPED
    write(page, HUGE.replace("1000", "2"))
    assert answers(page) == ["= 0", "= 1/2 = 0.5"]
    write(page, "param p\nvariable X ~ bernoulli(p)\nP(X=0)")
    assert "Check the connection" in settled(page).inner_text("#faults")
    page.context.set_offline(False)
    page.keyboard.insert_text(" ")
    assert answers(page) == ["= 1 - p"]


def test_nothing_of_the_old_model_stays_after_a_read_is_stopped(page):
    page.context.set_offline(True)
    write(page, "variable A, B ~ uniform(1..1000)\ndefine C = mod(A * B, 7)\nP(A=1)")
    page.click("#stop")
    assert answers(page) == []
    assert page.inner_text("#working").startswith("Stopped")
    assert page.is_hidden("#picture")
    write(page, FAMILY)
    assert answers(page) == ["= 7"]


def test_a_slow_query_is_answered_by_the_second_engine(page):
    write(page, MANY_DICE + SLOW_ZERO)
    assert answers(page) == ["= 0"]


def test_no_name_is_cut(page):
    choose(page, "Health japanese")
    heights = "[...document.querySelectorAll('#working mi')].map(e => e.getClientRects()[0])"
    boxes = page.evaluate(f"{heights}.map(({{width, height}}) => [width, height])")
    names = page.locator("#working mi").all_text_contents()
    assert "いいえ" in names
    assert all(w > 40 and h < 25 for name, (w, h) in zip(names, boxes) if name == "いいえ")


def test_drafts_are_told_apart_and_no_tab_deletes_anothers_work(page, address, cli):
    for text in ("1 + 1", "2 + 2"):
        write(choose(page, "Dice"), text)
    assert draft_names(page) == ["Dice", "Dice (2)"]
    page.click("#rename")
    assert draft_names(page) == ["Dice", "Homework"]
    other = page.context.new_page()
    other.goto(address)
    write(settled(other), "3 + 3")
    page.click("#forget")
    page.wait_for_selector("#notice[open] >> text=another tab")
    page.keyboard.press("Escape")
    assert answers(page) == ["= 6"]
    page.click("#forget")
    Path("mine.nb").write_text(FAMILY)
    for _ in range(2):
        choose(page, "Burglary").set_input_files("#file", "mine.nb")
        page.wait_for_selector(".beside >> text== 7")
    assert draft_names(page) == ["Dice", "mine"]


def test_a_link_has_its_title_and_back_leaves_it(page):
    write(page, FAMILY)
    page.click("#rename")
    link = shared(page)
    page.click("#forget")
    choose(page, "Burglary")
    for ending in (".", ").", ">"):
        page.goto(link + ending)
        page.wait_for_selector(".beside >> text== 7")
        assert page.inner_text("#models option:checked") == "Homework"
        page.go_back()
        page.wait_for_selector("#network >> text=Earthquake")
    write(page, "## # Urns\n" + FAMILY)
    page.goto(re.sub("title=.*?&", "", shared(page)))
    page.wait_for_selector("#models option:checked >> text=Urns", state="attached")


def drag(page, screen, *shares):
    """From the slider's thumb to each share of its length in turn."""
    slider = page.locator("#sliders input")
    box = slider.bounding_box()
    start = slider.evaluate("own => own.value / own.max")
    first, *points = (
        {"x": box["x"] + 8 + share * (box["width"] - 16), "y": box["y"] + box["height"] / 2}
        for share in (start, *shares)
    )
    touch = page.context.new_cdp_session(page)
    if screen == "phone":
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [first]})
    else:
        page.mouse.move(**first)
        page.mouse.down()
    for point in points:
        if screen == "phone":
            touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
        else:
            page.mouse.move(**point)
        page.wait_for_timeout(50)
        settled(page)
    if screen == "phone":
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.up()
    page.evaluate("document.activeElement.blur()")
    return settled(page).locator("#sliders span").last.inner_text()


def test_a_slider_keeps_its_scale_and_an_answer_in_sight(page, screen):
    model = "param p = %s\n" + "#\n" * 60 + "2 * p\n" + "#\n" * 60
    write(page, model % "0.15")
    assert drag(settled(page), screen, 0.5, 1) == "1.0"
    assert page.locator(".beside").evaluate(
        """own => {
            const {x, y} = own.getBoundingClientRect();
            return own.contains(document.elementFromPoint(x + 5, y + 5));
        }"""
    )
    page.reload()
    assert drag(settled(page), screen, 0.5, 0) == "0.0"
    assert drag(page, screen, 0.2, 0.5) == "0.5"
    write(page, model % "10")
    assert drag(settled(page), screen, 0.7, 0.8, 0.9, 0.95, 1, 1.02) == "20"
    write(page, model % "0.001")
    settled(page).focus("#sliders input")
    page.keyboard.press("ArrowRight")
    assert settled(page).locator("#sliders span").last.inner_text() == "0.0012"


def test_completion_advice_and_notes(page, cli):
    write(page, "variable C in {green, grey} ~ uniform\nP(C=gren)")
    settled(page)
    for key in ("ArrowLeft", "ArrowLeft", "e"):
        page.keyboard.press(key)
    page.wait_for_selector(".cm-completionLabel >> text=green")
    page.wait_for_timeout(200)
    page.keyboard.press("Tab")
    assert text_of(page).endswith("P(C=green)")
    write(page, "variable X ~ uniform(1, 6)\nE(X)")
    assert "whole numbers" in settled(page).inner_text("#faults")
    assert "upgrade" not in page.inner_text("#faults")
    Path("n.bif").write_text(
        "network n {}\nvariable A { type discrete [2] { y, n }; }\n"
        "probability (A) { table 0.3333, 0.6666; }"
    )
    page.set_input_files("#file", "n.bif")
    page.wait_for_selector("#notice[open] >> text=divided by its sum")
