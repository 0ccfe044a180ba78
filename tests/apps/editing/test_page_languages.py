"""The playground's choice of language. The expected words are the catalogues' own."""

import json

import polib
import pytest
from playground import answers, archives, settled, shared, write

from exactbayes.apps.editing.page import Playground
from exactbayes.base.languages import CATALOGUES, ENGLISH, in_language, languages
from exactbayes.model.derivation import plural_words, words

ODDS = "param p = 0.25\nvariable X ~ bernoulli(p)\nodds(X=1)\n"
LONG_TABLE = "variable D ~ uniform(1..10)\nP(D)\n"


def translation(code, template):
    with in_language(code):
        translated = words(template)
    assert translated != template
    return translated


def test_a_key_is_of_one_language_and_errors_and_sliders_of_none():
    outlines = [Playground().read(ODDS + "P(X=", code) for code in languages()]
    assert len({outline["questions"][0]["key"] for outline in outlines}) == len(outlines)
    for part in ("findings", "sliders"):
        assert outlines[0][part]
        assert all(outline[part] == outlines[0][part] for outline in outlines)


def test_a_catalogue_that_is_not_there_is_asked_for():
    outcome = json.loads(Playground().call(json.dumps(["read", ODDS, "xx"])))
    assert outcome == {"needs": ["polib", "catalogue-xx"]}


@pytest.mark.browser
def test_each_language_is_listed_under_its_own_name(page):
    names = [
        polib.pofile(CATALOGUES / f"{code}.po").metadata["X-Language-Name"]
        for code in languages()[1:]
    ]
    assert page.locator("#language option").all_text_contents() == ["English", *names]
    assert archives(page) == []


@pytest.mark.browser
def test_the_working_and_the_answers_follow_the_choice_there_and_back(page):
    write(page, ODDS + LONG_TABLE)
    english = answers(page), page.inner_text("#working")
    page.select_option("#language", "ja")
    with in_language("ja"):
        more = plural_words("and {count} more row", "and {count} more rows", 2)
    assert more in answers(page)[1]
    assert more not in english[0][1]
    assert translation("ja", "Odds") in page.inner_text("#working[lang=ja]")
    assert page.locator(".beside [lang=ja]").count() == 2
    assert archives(page) == ["catalogue-ja", "polib"]
    page.click("#sheet")
    with page.expect_download() as sheet:
        page.click("[data-shows=answers]")
    assert translation("ja", "Problem sheet") in sheet.value.path().read_text(encoding="utf-8")
    page.select_option("#language", ENGLISH)
    assert (answers(page), page.inner_text("#working[lang=en]")) == english


@pytest.mark.browser
def test_a_picture_is_in_the_language(page):
    page.select_option("#language", "es")
    write(page, "variable X, Y ~ uniform[0, 1]\nP(X < Y)\n")
    picture = settled(page).text_content("#working[lang=es] .plot")
    assert translation("es", "possible values") in picture


@pytest.mark.browser
def test_a_choice_is_remembered_and_a_link_has_its_own(page, address):
    def visit(link):
        page.goto("about:blank")
        page.goto(link)
        return settled(page).get_attribute("#working", "lang")

    page.select_option("#language", "de")
    link = shared(settled(page))
    page.select_option("#language", "ja")
    assert visit(f"{link}.") == "de"
    write(page, ODDS)
    page.reload()
    assert settled(page).input_value("#language") == "de"
    assert visit(address) == "ja"
    assert visit(link.replace("language=de", "language=xx")) == "ja"


@pytest.mark.browser
def test_a_catalogue_that_cannot_be_fetched_leaves_english(page):
    page.context.set_offline(True)
    page.select_option("#language", "de")
    assert "Check the connection" in settled(page).inner_text("#state")
    page.select_option("#language", ENGLISH)
    assert "48/49" in answers(page)[0]
