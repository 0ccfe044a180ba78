import gzip
import json
import pickle
from fractions import Fraction as F
from pathlib import Path

import pytest

import exactbayes
from exactbayes.apps.editing import names
from exactbayes.apps.editing.analysis import Analysis
from exactbayes.base.errors import Error, Source
from exactbayes.program import open_include

HIVE = """variable Mites in {yes, no}
variable Honey in {low, high}
P(Mites=yes) = 1/5
P(Honey=low | Mites) = {yes: 3/4, no: 1/4}
check P(Mites=yes) = 1
"""
SOLD = "variable Sold in {yes, no}\nP(Sold=yes | Honey) = {low: 1/4, high: 3/4}\n"
LOSS = "loss {\n Mites=yes Mites=no\n treat: 1 1\n wait: 4 0\n}\n"
CASES = "data {\nC,A,B\ny,1,1\ny,0,0\ny,1,1\nn,0,1\nn,1,0\nn,0,0\n}\n"
NAIVE = "class C\nfeature A, B\nassume naive\n" + CASES
NEW_CASES = "data {\nC,A,D,E\ny,1,1,1\ny,0,0,0\nn,1,0,1\nn,0,1,0\n}\n"
SKY = """variable Sky[0..] in {rain, dry}
P(Sky[0]=rain) = 1
transitions Sky {
        rain dry
  rain: 1/2 1/2
  dry:  1/4 3/4
}
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def load(text, **files):
    for name, content in {"main": text, **files}.items():
        write(f"{name}.nb", content)
    return exactbayes.load("main.nb")


def refusal(text, **files):
    with pytest.raises(Error) as raised:
        load(text, **files)
    return str(raised.value)


@pytest.mark.parametrize("ending", ["nb", "bif", "bif.gz", "net", "xdsl", "xml"])
def test_a_file_gains_a_class_a_loss_a_child_and_a_definition(cli, ending):
    write("source.nb", HIVE)
    cli("convert", "source.nb", f"hive.{ending.removesuffix('.gz')}")
    if ending.endswith("gz"):
        Path("hive.bif.gz").write_bytes(gzip.compress(Path("hive.bif").read_bytes()))
    line = f'include "hive.{ending}"\n'
    model = load(f"{line}class Mites\ndefine Poor = Honey=low\n{SOLD}{LOSS}")
    assert model.query("P(Mites=yes | Sold=no)") == F(5, 17)
    assert model.query("decide(Mites | Poor=true)") == ["treat"]
    assert model.query("decide(Mites)") == ["wait"]
    assert model.variables["Mites"].role == "class"
    assert load(line).variables["Mites"].role == "variable"


def test_classify_and_evaluate_use_the_included_class(cli):
    load('include "hive.nb"\nclass Mites\n' + LOSS, hive=HIVE)
    write("cases.csv", "Honey,Mites\nlow,yes\nhigh,no\n")
    rows = cli("classify", "main.nb", "cases.csv").stdout.splitlines()
    assert ["treat" in rows[1], "wait" in rows[2]] == [True, True]
    assert cli("evaluate", "main.nb", "cases.csv").exit_code == 0
    assert "also an input" in cli("convert", "main.nb", "hive.nb", "--force").output


@pytest.mark.parametrize(
    ("inner", "outer", "query", "value"),
    [
        ("param n = 2\nvariable D[1..n] ~ uniform(1..6)", "", "E(sum(D)) where n = 4", 14),
        ("variable D[1..2] ~ uniform(1..6)", "feature D\ndefine S = sum(D)", "P(S=7)", F(1, 6)),
        ("variable D[1..2] ~ uniform(1..6)", "feature D[1..2]", "E(sum(D))", 7),
        (
            "param p = 1/2\nvariable A ~ bernoulli(p)",
            "variable B ~ bernoulli(p)",
            "E(A*B)",
            F(1, 4),
        ),
        (
            "param p ~ beta(1, 1)\nvariable A ~ bernoulli(p)",
            "variable B in 0..1\nP(B) = P(A)",
            "P(B=1 | A=1)",
            F(2, 3),
        ),
        (
            "param p ~ beta(1, 1)\nvariable A ~ bernoulli(p)",
            "variable B in 0..1\nP(B) = P(A)",
            "separated(A, B)",
            False,
        ),
        (
            "variable X ~ uniform[0, 1]\nvariable Y ~ uniform[0, X]",
            "variable B ~ bernoulli(Y)",
            "P(B=1)",
            F(1, 4),
        ),
        ("param c\nvariable X ~ density(c * X, 0 < X < 1)", "", "E(X)", F(2, 3)),
        ("event A, B\nP(A) = 1/2\nP(B) = 1/2", "P(A or B) = 3/4", "P(A | B)", F(1, 2)),
        ("draw A, B from {r: 2, b: 2}", "", "P(B=r | A=r)", F(1, 3)),
        (SKY, "", "long_run P(Sky[t]=rain)", F(1, 3)),
        (SKY, "define Wet[t] = Sky[t]=rain for t in 0..", "P(Wet[2]=true)", F(3, 8)),
        (SKY, "define Late = Sky[3]=rain", "P(Late=true)", F(11, 32)),
        ("variable A in {y, n}", "P(A=y) = 1/3", "P(A=n)", F(2, 3)),
        (
            "class C in {y, n}\nfeature A, B in 0..1\nassume naive",
            CASES,
            "P(A=1, B=1 | C=y)",
            F(4, 9),
        ),
        ("variable X ~ {a: 1/3, b: 2/3}", "param a = b vary {b, c}", 'P(X="a")', F(1, 3)),
        ("param w = b vary {a, b}", "variable X ~ {a: 1/3, b: 2/3}", "P(X=w)", F(2, 3)),
        ("", "param include = 2", "include * 2", 4),
        ("variable include ~ bernoulli(1/3)", "", "P(include=1)", F(1, 3)),
    ],
)
def test_every_kind_of_model_can_be_included(inner, outer, query, value):
    assert load(f'include "inner.nb"\n{outer}', inner=inner).query(query) == value


def test_an_included_assumption_stays_in_its_file():
    outer = 'include "inner.nb"\nfeature D, E\n' + NEW_CASES
    model = load(outer, inner=NAIVE + "smooth all by 1")
    assert model.variables["B"].parents == ("C",)
    assert model.variables["E"].parents == ("C", "A", "D")
    assert model.query("P(A=1 | C=y)") == F(3, 5)
    assert model.query("P(D=1 | C=y, A=1)") == 1


def test_the_including_model_changes_no_included_table():
    outer = 'include "inner.nb"\nclass B\nfeature D\nassume naive\nsmooth all by 1\n'
    model = load(outer + "data {\nB,D\n1,1\n0,0\n}", inner="variable C, A, B\n" + CASES)
    assert model.variables["B"].parents == ("C", "A")
    assert model.query("P(C=y, A=1, B=1)") == F(2, 6)
    assert model.query("P(D=1 | B=1)") == F(2, 3)
    assert "does not smooth the included tables" in model.notes[0]


def test_another_class_leaves_naive_tables_alone():
    model = load('include "inner.nb"\nfeature C\nclass A', inner=NAIVE)
    assert model.variables["B"].parents == ("C",)
    assert model.query("P(A=1, B=1 | C=y)") == F(4, 9)


def test_the_working_is_that_of_the_file_alone():
    model, query = load('include "inner.nb"', inner=NAIVE), "explain P(C=y | A=1, B=1)"
    assert str(model.report(query)) == str(exactbayes.load("inner.nb").report(query))


def test_a_diamond_and_a_repeat_count_once():
    left, right = (
        'include "hive.nb"\n' + SOLD + LOSS,
        'include "./hive.nb"\ndefine Poor = Honey=low',
    )
    text = 'include "left.nb"\ninclude "right.nb"\ninclude "left.nb"'
    model = load(text, left=left, right=right, hive=HIVE)
    assert model.query("P(Sold=yes | Poor=true)") == F(1, 4)
    assert list(model.variables) == ["Mites", "Honey", "Sold", "Poor"]


@pytest.mark.parametrize(
    ("outer", "inner", "message"),
    [
        ("variable Mites in {a, b}", HIVE, "Mites is declared twice"),
        ("class Mites in {yes, no}", HIVE, "write just `class Mites`"),
        ("class Mites ~ {yes: 1, no: 0}", HIVE, "Mites is declared twice"),
        ("param Mites = a vary {a, b}", HIVE, "Mites is declared twice"),
        ("class Mite", HIVE, "Mite has no states"),
        ('include "hive.nb"', HIVE, "Mites is declared twice"),
        ('include "hive.nb"', "define Honey = 1", "Honey is declared twice"),
        ("P(Mites=yes) = 1/2", HIVE, "has a table already"),
        ("P(C=y) = 1/2", NAIVE, "has a table already"),
        ("P(X) = normal(mean=1, sd=1)", "variable X ~ normal(mean=0, sd=1)", "has a table already"),
        ("smooth A by 1", NAIVE, "cannot be smoothed here"),
        ("class A", NAIVE, "add `feature C`"),
        ("class Two", "define Two = 2", "cannot be a class"),
        ("class X", "variable X ~ uniform[0, 1]", "a class needs a list"),
        ("assume Honey depends on nothing", HIVE, "assumed to depend on nothing"),
        ("class C in {y, n}\nP(C=y) = 1", "define D = C=y", "inner.nb:1:12: error: there is no"),
        ("P(Mites=yes)", HIVE.replace("1/5", "2"), "main.nb:1:1: note: the file is included here"),
        ("", "variable A in", "inner.nb:1:"),
        ("", "variable A in {y, n}", "A"),
        ("", 'include "main.nb"', "main.nb includes inner.nb, which includes main.nb"),
        ("", 'include "inner.nb"', "make a circle"),
        ('include "hiev.nb"', "", "did you mean hive.nb?"),
        ("include hive.nb", "", "in double quotes"),
        ('include "hive.nb" skip 1', "", "the one option"),
        ('include "hive.nb" encoding nonsense', "", "no text encoding"),
        ('include "."', "", "not a regular file"),
    ],
)
def test_faults(outer, inner, message):
    assert message in refusal(f'include "inner.nb"\n{outer}', inner=inner, hive=HIVE)


def test_paths_start_from_each_file_and_reach_no_further(tmp_path, monkeypatch):
    write("secret.nb", HIVE)
    write("work/cases.csv", "A\n1\n0\n1\n")
    write("work/parts/a.nb", 'variable A\ndata "../cases.csv"')
    write("work/parts/b.nb", 'include "../../secret.nb"')
    write("work/c.nb", 'include "secret.nb"')
    (tmp_path / "link.nb").symlink_to("work/c.nb")
    monkeypatch.chdir("work")
    assert load('include "parts/a.nb"').query("P(A=1)") == F(2, 3)
    assert "leads outside" in refusal('include "parts/b.nb"')
    assert "there is no file" in refusal('include "../link.nb"')
    assert "is data" in refusal('include "cases.csv"')


def test_encodings():
    Path("old.nb").write_bytes("variable Café ~ bernoulli(1/3)\r\n".encode("cp1252"))
    assert 'include "old.nb" encoding cp1252' in refusal('include "old.nb"')
    assert load('include "old.nb" encoding cp1252').query("E(Café)") == F(1, 3)
    assert load('include "new.nb"', new="\ufeff" + HIVE).query("P(Mites=yes)") == F(1, 5)


def test_depth_has_a_limit():
    files = {f"f{n}": f'include "f{n + 1}.nb"' for n in range(101)}
    assert "`include` statements or more" in refusal('include "f0.nb"', **files)


def test_a_model_that_is_loaded_needs_its_files_no_more():
    model = load('include "inner.nb"', inner="param n = 2\nvariable D[1..n] ~ bernoulli(1/2)")
    Path("inner.nb").unlink()
    assert pickle.loads(pickle.dumps(model)).query("E(sum(D)) where n = 4") == 2


def test_the_repl_saves_and_loads(cli):
    write("hive.nb", HIVE)
    Path("out").mkdir()
    entries = f'include "hive.nb"\nclass Mites\n{SOLD}include "hive.nb"\n:save out/saved.nb\n'
    entries += ":load out/saved.nb\nP(Mites=yes | Sold=no)\n"
    done = cli("repl", "--format", "json", input=entries)
    assert json.loads(done.stdout)["rows"][0]["value"] == "5/17"
    assert Path("out/saved.nb").read_text().count('include "../hive.nb"') == 1


def test_the_repl_cannot_restate_or_drop_what_is_included(cli):
    write("hive.nb", HIVE)
    done = cli("repl", input='include "hive.nb"\nP(Mites=yes) = 1/2\n:drop Honey\n')
    assert "Mites has a table already" in done.stderr
    assert "Honey comes from an included file" in done.stderr


def analysed(text):
    return Analysis(Source("model", text), includer=open_include)


def test_an_editor_follows_the_included_file():
    text = '# Bees\ninclude "outer.nb"\nP(Mites=yes)'
    write("outer.nb", 'include "hive.nb"')
    write("hive.nb", HIVE)
    before = analysed(text)
    word = names.word_at(before, text.index("Mites"))
    assert names.included_path(before, names.declaration(before, word)) == Path("hive.nb").resolve()
    assert "1/5" in names.meaning(before, word)
    with pytest.raises(Error, match=r"declared in hive\.nb"):
        names.renamed(before, word, "Bugs")
    write("hive.nb", HIVE.replace("1/5", "2/5"))
    assert analysed(text).questions[0].key != before.questions[0].key
    write("hive.nb", HIVE.replace("1/5", "7/5"))
    [finding] = analysed(text).findings
    assert text[finding.start : finding.end] == 'include "outer.nb"'
    assert finding.message.startswith("hive.nb:3:")


def test_the_playground_has_no_files():
    [finding] = Analysis(Source("model", 'include "hive.nb"\nP(Mites=yes)')).findings
    assert "the playground cannot include files" in finding.message
