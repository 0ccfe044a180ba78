import math
import random
import re
from fractions import Fraction

import pytest
from lark import Lark

import exactbayes
from exactbayes.base.errors import Source
from exactbayes.base.keywords import KEYWORDS
from exactbayes.language.syntax import scanner
from exactbayes.language.syntax.grammar import grammar_path, lark_parser, spellings, tokens_of
from exactbayes.language.syntax.nodes import names_in
from exactbayes.language.syntax.parser import parse

MODEL = """\
class Café in {"très bon", mauvais}  # a comment with ( and "
feature S in {1, -1}
counts {
                    total  S=1
  Café="très bon":      4    1
  Café=mauvais:         2    2
}
"""


@pytest.mark.long
def test_the_grammar_has_no_conflicts():
    grammar = Lark(grammar_path().read_text(encoding="utf-8"), parser="lalr", strict=True)
    assert grammar.parse("P(G | S=0)").data == "query"


def scraps(pieces, count):
    """Short texts that are made of these pieces, and are seldom statements."""
    draw = random.Random(1)
    return ["".join(draw.choices(pieces, k=draw.randint(0, 9))) for _ in range(count)]


def test_tokens_are_those_of_larks_own_lexer():
    counts = "{" + "a: 1, " * 20 + "}"
    others = [*' \t\n\r\u3000"\\.!<>≤%#$eéx_10', '"in"', "1e5", "  ", counts, counts[:-1]]
    for text in scraps([*spellings().values(), *others * 4], 3000):
        lexed = lark_parser().parse_interactive(text, start="start").lexer_thread.lex(None)
        assert tokens_of(text) == [(t.type, t.value, t.start_pos, t.end_pos) for t in lexed], text


def test_a_plain_line_is_cut_as_any_other(monkeypatch):
    def cut(text):
        chunks = scanner.chunks(Source("", text))
        return [(c.text, c.span[1:], c.csv, c.error and c.error.message) for c in chunks]

    pieces = [*'(){}"\\#\n “”＂１a', "data ", "counts ", '"a"', '"１("', "(a)", "{a}", '("#")']
    texts = scraps(pieces, 10_000)
    found = list(map(cut, texts))
    monkeypatch.setattr(scanner, "_PLAIN_LINE", re.compile("(?!)"))
    assert found == list(map(cut, texts))


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("  ", "\u00a0\u3000"),
        lambda text: text.replace('"très bon"', "“très bon”"),
        lambda text: text.replace("é", "e\u0301").replace("è", "e\u0300"),
        lambda text: text.translate(str.maketrans("{}=:,-14S#", "｛｝＝：、−１４Ｓ＃")),
        lambda text: text.replace("{1, -1}", "{\n 1,  # one\n\n -1,\n}"),
        lambda text: text.replace("4    1", "4, (3 -\n 2)  # one"),
    ],
)
def test_a_file_as_people_type_it(retype, tmp_path):
    path = tmp_path / "model.nb"
    path.write_bytes(retype(MODEL).encode())
    assert exactbayes.load(path).query('P(Café="très bon" | S=1)') == Fraction(1, 3)


def test_other_encodings_must_be_named(tmp_path):
    path = tmp_path / "model.nb"
    path.write_bytes(MODEL.encode("cp1252"))
    with pytest.raises(exactbayes.FileError, match=r"(?s)model.nb:1:10.*--encoding"):
        exactbayes.load(path)
    assert "Café" in exactbayes.load(path, encoding="cp1252").variables


@pytest.mark.parametrize("name", ["P", "E", "N", "class", "total", "data", "by", "true", "check"])
def test_keywords_are_ordinary_names(name):
    model = exactbayes.loads(
        f"variable {name} in {{of, as}}\ncounts {{\n total {name}=of\n 4 1\n}}\nsmooth all by 1"
    )
    assert model.query(f"P({name}=of)") == Fraction(1, 3)


def test_strings_keep_what_would_be_folded_or_cut():
    model = exactbayes.loads('variable X in {"１ # (", "a\\"b", 1}\nP(X) = uniform')
    assert model.variables["X"].states == ("１ # (", 'a"b', "1")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 + 0.2 - 0.3", 0),
        ("-2^2", -4),
        ("2^-2", Fraction(1, 4)),
        ("2^3^2", 512),
        ("1 - 2 - 3", -4),
        ("12 / 2 / 3", 2),
        ("50% * min(3, 1, 2)", Fraction(1, 2)),
        ("1 < 2 <= 2", True),
    ],
)
def test_arithmetic(text, value):
    assert exactbayes.loads("").query(text) == value


@pytest.mark.parametrize(
    "text", ["(" * 500 + "1" + ")" * 500, "-" * 5000 + "1", "9^9^9^9", "1" * 5000]
)
def test_limits(text):
    with pytest.raises(exactbayes.LimitError):
        exactbayes.loads("").query(text)


def test_a_mathematica_notebook_is_named():
    with pytest.raises(exactbayes.FileError, match="Mathematica"):
        exactbayes.loads("(* Content-type: application/vnd.wolfram.mathematica *)\nNotebook[{}]")


def test_every_word_of_the_grammar_is_in_the_table_of_keywords():
    assert {text for text in spellings().values() if text.isalpha()} <= KEYWORDS.keys()


def test_a_long_list_of_one_shape_keeps_every_item_and_the_place_of_a_fault():
    names = [f"X{i}" for i in range(40)]
    rows = "".join(f"P({name}=1) = 1/{i + 1}\n" for i, name in enumerate(names))
    model = exactbayes.loads(f"variable {', '.join(names)} in {{0, 1}}\n{rows}")
    assert list(model.variables) == names
    query = ", ".join(f"{name}=1" for name in names)
    assert model.query(f"P({query})") == Fraction(1, math.factorial(40))
    with pytest.raises(exactbayes.ParseError, match=f":1:{len(query) + 5}: .*found `=`"):
        model.query(f"P({query}, =)")


def test_a_statement_of_a_known_shape_has_its_own_words_and_places():
    source = Source("", "P(A=1 | B=u) = 1/2\n  P(Long=22 | C=vv)  =  30/41")
    first, second = parse(source)
    assert (first.value.span.text, second.value.span.text) == ("1/2", "30/41")
    assert [name.text for name in names_in(second.target)] == ["Long", "C", "vv"]
