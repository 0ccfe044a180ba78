"""Under a language that blanks out whatever it translates, no English is left."""

import re
from html import unescape
from pathlib import Path

import pytest

import exactbayes
from exactbayes.base import languages
from exactbayes.base.errors import QueryError
from exactbayes.base.languages import count_text, in_language, notation_text
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.derivation import and_list, or_list

EXAMPLES = Path(__file__).parents[2] / "examples"
MATHEMATICS = {*FUNCTIONS, "oo", "pi", "du", "dx", "prior_mean", "posterior_mean"} - {"density"}
QUOTED = r'"[^"]*"|\((?:[^()]|\([^()]*\))*\)|assume .*'


class Blanking:
    def gettext(self, template):
        return re.sub(r"(\{\w+\})|[A-Za-z]+", lambda found: found[1] or "語", template)

    def pgettext(self, _, template):
        return self.gettext(template)

    def ngettext(self, _, many, __):
        return self.gettext(many)

    def info(self):
        return {"x-decimal-mark": ","}


@pytest.fixture(autouse=True)
def blanking(monkeypatch):
    monkeypatch.setattr(languages, "_catalogue", lambda _: Blanking())


def english_in(text, source):
    """The words that are neither mathematics nor the model's own."""
    statements = re.sub("#.*", "", source).lower()
    own = set(re.findall("[a-z_]+", statements)) - {"and", "or", "given"}
    known = own | {word.lower() for word in MATHEMATICS}
    words = re.findall("[a-z_]{2,}", re.sub(QUOTED, "", text).lower())
    return set(words) - known


@pytest.mark.parametrize("name", ["health", "poker", "dice", "ruin", "spam", "waiting", "burglary"])
def test_a_working_has_no_english_and_no_decimal_point(name, cli):
    source = (EXAMPLES / f"{name}.nb").read_text(encoding="utf-8")
    queries = r"^(?=(P|E|Var|sd|decide|classes|long_run|median|map)\b(?!.*\) *= ))"
    Path("model.nb").write_text(re.sub(queries, "explain ", source, flags=re.M), encoding="utf-8")
    done = cli("run", "model.nb", "--language", "de")
    assert "語" in done.stdout
    assert "語" not in done.stderr
    assert english_in(done.stdout, source + " explain") == set()
    assert re.findall(r".*\d\.\d.*", done.stdout) == []


@pytest.mark.parametrize(
    ("command", "name", "arguments"),
    [
        ("plot", "lab-value", ["bayes_error(Ill | Level)"]),
        ("plot", "waiting", ["P(Gap[1] > 1.5)"]),
        ("plot", "waiting", ["cdf(Gap[1])"]),
        ("graph", "dice", ["--given", "D[1]=2"]),
    ],
)
def test_a_picture_has_no_english_and_no_decimal_point(command, name, arguments, cli):
    model = EXAMPLES / f"{name}.nb"
    done = cli(command, model, *arguments, "-o", "-", "--language", "de")
    labels = unescape(
        " ".join(re.findall(r"(?<=[^-]>)[^<>\n]+(?=<)|(?<=label=<)[^<>]+", done.stdout))
    )
    assert "語" in labels
    assert english_in(labels, model.read_text(encoding="utf-8")) == set()
    assert re.findall(r"\d\.\d+", labels) == []


def test_no_wording_stays_behind_in_a_model():
    for name, query in [("ruin", "classes(Purse)"), ("health", "P(G | S=0, T=1)")]:
        fresh, used = (exactbayes.load(EXAMPLES / f"{name}.nb") for _ in range(2))
        translated = used.explain(query, language="de")
        english = fresh.explain(query)
        assert str(used.explain(query)) == str(english)
        assert str(fresh.explain(query, language="de")) == str(translated) != str(english)
        assert translated.render("json") == english.render("json")
        assert translated.value.variables == english.value.variables


def test_json_and_errors_stay_in_english(cli):
    asked = "query", EXAMPLES / "health.nb", "explain P(G | S=0)", "P(G=1 | S=0 and S=1)"
    english = cli(*asked, "--format", "json")
    assert cli(*asked, "--format", "json", "--language", "de").output == english.output
    assert cli(*asked, "--language", "de").stderr == english.stderr != ""


def test_the_repl_takes_a_language(cli):
    done = cli("repl", EXAMPLES / "health.nb", "--language", "ja", input="explain P(G | S=0)\n")
    assert "語" in done.stdout


def test_an_unknown_language_is_refused(cli, health):
    assert cli("run", EXAMPLES / "health.nb", "--language", "deu").exit_code == 2
    with pytest.raises(QueryError, match="there is no language deu"):
        health.explain("P(G)", language="deu")


def test_numbers_in_text_follow_a_decimal_comma():
    assert count_text(1000) == "1,000"
    assert or_list("abcd", 3) == "a, b or 2 more"
    with in_language("de"):
        assert count_text(1000) == "1000"
        assert and_list(["p = 0.5", "q = 2", "r = .25"]) == "p = 0,5; q = 2 語 r = 0,25"
        assert (
            notation_text('A=1.5, B="2.5, or so", C in 1..6') == 'A=1,5; B="2.5, or so"; C in 1..6'
        )
        assert notation_text("A=1, B=2") == "A=1, B=2"
