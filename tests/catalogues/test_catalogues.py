"""The catalogues are whole, and the command that keeps them finds each kind of fault."""

import polib
import pytest
from click.testing import CliRunner

from exactbayes.base import languages
from exactbayes.catalogues import __main__ as command
from exactbayes.catalogues.messages import uses
from exactbayes.catalogues.updating import faults, started, template, updated


@pytest.fixture(scope="module")
def messages():
    return template()


@pytest.mark.parametrize("code", languages.languages()[1:])
def test_a_catalogue_translates_every_message(code, messages):
    found = list(faults(polib.pofile(languages.CATALOGUES / f"{code}.po"), messages))
    assert not found, f"see `python -m exactbayes.catalogues {code}`"


@pytest.mark.long
def test_every_template_is_a_literal_with_one_plural():
    found, plurals = list(uses()), {}
    assert [(use.path, use.line) for use in found if use.key is None] == []
    for key, *_ in found:
        plural = key.get("msgid_plural")
        assert plurals.setdefault((key.get("msgctxt"), key["msgid"]), plural) == plural, key


def test_only_calls_that_translate_are_found(tmp_path):
    source = """
from exactbayes.model.derivation import plural, words, words_as
# Translators: A heading,
# in two lines.
words("Sum")
printer.words("not ours")
page.say(f"{made} up")
plural("a row", "{count} rows", 2), words_as("a range's end", "to")
"""
    (tmp_path / "writer.py").write_text(source)
    assert [(use.key, use.comment) for use in uses(tmp_path)] == [
        ({"msgid": "Sum"}, "A heading, in two lines."),
        (None, ""),
        ({"msgid": "a row", "msgid_plural": "{count} rows"}, ""),
        ({"msgctxt": "a range's end", "msgid": "to"}, ""),
    ]


ROW = 'msgid "{count} row of {a}"\nmsgid_plural "{count} rows of {a}"\n'
ONE = ROW + 'msgstr[0] "{count} Zeile {a}"\n'


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (ONE + 'msgstr[1] "{a}: {count} Zeilen"', []),
        ("", ["untranslated"]),
        (ONE + 'msgstr[1] ""', ["untranslated"]),
        (ONE, ["wrong number of plural forms"]),
        (ONE + 'msgstr[1] "{count} Zeilen"', ["lost {a}"]),
        (ONE + 'msgstr[1] "{count} {a} {a.text}"', ["invented {a.text}"]),
        (ONE + 'msgstr[1] "{count} {a"', ["unmatched brace"]),
        ("#, fuzzy\n" + ONE + 'msgstr[1] "{count} {a}"', ["fuzzy"]),
        ('msgid "Sum"\nmsgstr "Summe"', ["obsolete", "untranslated"]),
    ],
)
def test_each_fault_is_found_before_and_after_an_update(entry, expected):
    wanted = polib.pofile(ROW + 'msgstr[0] ""')
    catalogue = polib.pofile(f"{started('de')}\n{entry}")
    for each in (catalogue, polib.pofile(str(updated(catalogue, wanted)))):
        assert sorted(fault.partition(":")[0] for fault in faults(each, wanted)) == expected


def test_one_new_file_adds_a_language(tmp_path, monkeypatch, health, messages):
    monkeypatch.setattr(languages, "CATALOGUES", tmp_path)
    monkeypatch.setattr(command, "CATALOGUES", tmp_path)
    monkeypatch.setattr(command, "template", lambda: messages)
    assert CliRunner().invoke(command.main, ["pl"]).exit_code == 1
    catalogue = polib.pofile(path := tmp_path / "pl.po")
    assert catalogue.metadata["X-Decimal-Mark"] == ","
    assert {len(entry.msgstr_plural) for entry in catalogue} == {0, 3}
    catalogue.find("Assumptions").msgstr = "Założenia"
    catalogue.save()
    CliRunner().invoke(command.main, [])
    once = path.read_bytes()
    CliRunner().invoke(command.main, [])
    assert path.read_bytes() == once
    assert "Założenia" in str(health.explain("P(G | S=0, T=1)", language="pl"))
    for code in ("en", "zz", "../fr"):
        assert CliRunner().invoke(command.main, [code]).exit_code == 2
    assert list(tmp_path.iterdir()) == [path]
