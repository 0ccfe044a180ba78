"""The working's English is made of whole sentences, which a catalogue of translations can hold."""

import ast
from pathlib import Path
from string import Formatter

import pytest

import exactbayes
from exactbayes.explain.distributions import distribution_heading
from exactbayes.model.derivation import Page, plural, plural_words, sentence, series
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.numbers.terms import Identifier

PACKAGE = Path(exactbayes.__file__).parent
# How many templates each function takes.
TEMPLATES = {"say": 1, "sentence": 1, "words": 1, "plural": 2, "plural_words": 2}


def function_name(call):
    """The name of what is called. Other objects than a page may have a method called `words`."""
    match call.func:
        case ast.Name(name) | ast.Attribute(ast.Name("derivation"), name):
            return name
        case ast.Attribute(_, "say"):
            return "say"
    return None


def template_calls(node, is_derivation=False):
    """The calls that take templates, but for those by which these functions use each other."""
    if is_derivation and isinstance(node, ast.FunctionDef) and node.name in TEMPLATES:
        return
    if isinstance(node, ast.Call) and function_name(node) in TEMPLATES:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from template_calls(child, is_derivation)


def is_sound(call):
    """Whether each template is a literal, whose placeholders are exactly the keywords."""
    count = TEMPLATES[function_name(call)]
    keywords = {keyword.arg for keyword in call.keywords}
    for template in call.args[:count]:
        if not (isinstance(template, ast.Constant) and isinstance(template.value, str)):
            return False
        fields = [field[1:] for field in Formatter().parse(template.value) if field[1] is not None]
        if any(form or conversion for _, form, conversion in fields):
            return False
        names = {name for name, _, _ in fields}
        if count == 2:
            names.discard("count")
        if names != keywords:
            return False
    return len(call.args) == (1 if count == 1 else 3)


def test_every_template_is_a_literal_with_the_placeholders_given():
    calls = [
        (path.relative_to(PACKAGE), call)
        for path in PACKAGE.rglob("*.py")
        for call in template_calls(ast.parse(path.read_bytes()), path.name == "derivation.py")
    ]
    assert len(calls) > 100
    assert [f"{path}:{call.lineno}" for path, call in calls if not is_sound(call)] == []


@pytest.mark.parametrize(
    "code",
    [
        'page.say(f"{x} holds.")',
        'page.say("It " + verb)',
        'sentence("{x} holds.")',
        'sentence("It holds.", x=1)',
        'sentence("{x:,} holds.", x=1)',
        'words("{x}", **values)',
        'derivation.words("A" if x else "B")',
        'plural("{count} row of {x}", "{count} rows", n, x=1)',
    ],
)
def test_a_faulty_template_is_found(code):
    [call] = template_calls(ast.parse(code))
    assert not is_sound(call)


def test_terms_stay_apart_from_the_prose():
    x, y = Identifier("X"), Identifier("Y")
    remark = sentence("{name} sums {terms}.", name="S", terms=series([x, y]))
    assert remark.parts == ("S sums ", x, ", ", y, ".")


def test_braces_in_a_value_are_not_placeholders():
    assert sentence("So {event}.", event="X in {a}").parts == ("So X in {a}.",)


def test_a_sentence_is_written_once_however_it_is_made():
    page = Page()
    page.say("X holds.")
    page.say("{event} holds.", event="X")
    assert len(page.steps) == 1


@pytest.mark.parametrize(("count", "text"), [(0, "0 rows"), (1, "1 row"), (1200, "1,200 rows")])
def test_the_form_suits_the_number(count, text):
    assert plural("{count} row", "{count} rows", count).parts == (text,)
    assert plural_words("{count} row", "{count} rows", count) == text


@pytest.mark.parametrize("name", [*DISTRIBUTIONS, "normal"])
def test_each_distribution_has_a_heading(name):
    assert distribution_heading(name).lower() == f"the {name.replace('_', ' ')} distribution"
