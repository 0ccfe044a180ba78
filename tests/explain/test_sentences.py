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
    match call.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return None


def template_calls(tree):
    """A module's calls that take templates. Other things are called `words` and `say` too."""
    imported = {
        alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module == "exactbayes.model.derivation"
        for alias in node.names
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (name := function_name(node)) in TEMPLATES:
            called = ast.unparse(node.func)
            is_on_page = name == "say" and ("Page" in imported or called == "page.say")
            if is_on_page or called in imported or called == f"derivation.{name}":
                yield node


def calls_in(path):
    tree = ast.parse(path.read_bytes())
    if path != PACKAGE / "model" / "derivation.py":
        return template_calls(tree)
    # The functions that take templates hand them on to each other.
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    nodes = (node for f in functions if f.name not in TEMPLATES for node in ast.walk(f))
    return (n for n in nodes if isinstance(n, ast.Call) and function_name(n) in TEMPLATES)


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


@pytest.mark.long
def test_every_template_is_a_literal_with_the_placeholders_given():
    calls = [(path, call) for path in PACKAGE.rglob("*.py") for call in calls_in(path)]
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
    imports = "from exactbayes.model.derivation import plural, sentence, words"
    [call] = template_calls(ast.parse(f"{imports}\n{code}"))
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
