"""`evaluate -o report.html`, against scikit-learn and pandas."""

import json
import random
import re
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.naive_bayes import CategoricalNB

from exactbayes.learning.scores import ONE, Scored

FEATURES = ["Plan", "Region", "Noise"]
STATED = "class C in {a, b}\nfeature X in {u, v}\nP(C=b) = 1/2\n"
STATED += "P(X=u | C=a) = 1/2\nP(X=u | C=b) = %s\n"


def customers(seed, rows=400):
    draw, records = random.Random(seed), []
    for row in range(rows):
        plan, region, noise = (draw.choice(labels) for labels in ("mmy", "nsew", "pqr"))
        chance = {"m": 0.4, "y": 0.05}[plan] + {"n": 0.2}.get(region, 0)
        left = "Yes" if draw.random() < chance else "No"
        records.append([f"person{row}", plan, region, noise, draw.randint(1, 3), left])
    return pandas.DataFrame(records, columns=["Id", *FEATURES, "w", "Left"])


class Report:
    def __init__(self, cli, *arguments):
        self.done = cli("evaluate", *arguments, "-o", "r.html")
        assert self.done.exit_code == 0, self.done.output
        self.html = Path("r.html").read_text(encoding="utf-8")
        main = re.search("<main>.*</main>", self.html, re.DOTALL)[0]
        self.main = ElementTree.fromstring(re.sub("(<input[^>]*)>", r"\1/>", main))
        self.text = "".join(self.main.itertext())

    def table(self, caption):
        """The rows of the table with this caption or first heading, by their names."""
        for table in self.main.iter("table"):
            if (table.findtext("caption") or table.findtext("thead/tr/th")) == caption:
                rows = (["".join(cell.itertext()) for cell in row] for row in table.find("tbody"))
                return {name: cells for name, *cells in rows}
        raise LookupError(caption)

    def thresholds(self):
        return json.loads(unescape(re.search('data-texts="(.*?)"', self.html)[1]))


def number(text):
    return float(text.replace(",", "").rstrip("%?"))


@pytest.fixture
def new_rows(cli):
    """New rows for a learnt model, with scikit-learn's probabilities."""
    old, new = customers(1), customers(2)
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    cli("learn", "old.csv", "--class", "Left", "--ignore", "w", "-o", "m.nb")
    old_codes, new_codes = (f[FEATURES].apply(lambda c: c.factorize(True)[0]) for f in (old, new))
    return new.assign(p=CategoricalNB().fit(old_codes, old.Left).predict_proba(new_codes)[:, 1])


@pytest.mark.long
@pytest.mark.parametrize("weight", ["", "w"])
def test_the_figures_are_those_of_scikit_learn_and_pandas(cli, new_rows, weight):
    report = Report(cli, "m.nb", "new.csv", "--held-out", "--weight", weight)
    y, p, w = new_rows.Left == "Yes", new_rows.p, new_rows.w if weight else new_rows.w * 0 + 1
    for threshold, texts in enumerate(report.thresholds()[0], 1):
        matrix = metrics.confusion_matrix(y, p >= threshold / 100, sample_weight=w)
        (passed, alarms), (missed, found) = matrix
        assert list(map(number, texts[2:7])) == [found + alarms, found, alarms, missed, passed]
    usual = np.average(y, weights=w)
    for name, chances in {"m.nb": p, "baseline": p * 0 + usual}.items():
        accuracy, *others = map(number, report.table("")[name])
        right = metrics.accuracy_score(y, chances > 0.5, sample_weight=w)
        assert accuracy == pytest.approx(100 * right, abs=0.0501)
        scores = metrics.roc_auc_score, metrics.brier_score_loss, metrics.log_loss
        assert others == pytest.approx([f(y, chances, sample_weight=w) for f in scores], abs=5e-4)
    for column in FEATURES:
        shown, cases = report.table(column), w.groupby(new_rows[column]).sum()
        assert shown.keys() == set(cases.index)
        for label, rate in ((w * y).groupby(new_rows[column]).sum() / cases).items():
            assert number(shown[label][0]) == cases[label]
            assert number(shown[label][1]) == pytest.approx(100 * rate, abs=0.0501)
            assert number(shown[label][2]) == pytest.approx(rate / usual, abs=0.00501)
    alarms, hits, _ = metrics.roc_curve(y, p, sample_weight=w)
    found = np.interp(0.2, alarms * (1 - usual) + hits * usual, hits)
    assert number(report.table("cases")["top 20%"][0]) == pytest.approx(100 * found, abs=0.0501)
    assert "?" not in report.table("Plan")["y"][2]
    assert all("?" in lift for _, _, lift in report.table("Noise").values())
    assert "person" not in report.html
    assert not re.search(r"\d/\d", report.text)


def test_a_class_is_calibrated_in_tenths():
    draw = np.random.default_rng(0)
    units = draw.integers(1, ONE, 500)
    actual = (draw.random(500) < units / ONE) * 1
    scored = Scored.blank(actual, np.ones(500, int), 2)._replace(units=np.c_[ONE - units, units])
    _, claimed, right = np.array(list(scored.calibration(1).values()), float).T
    assert np.allclose([right, claimed], calibration_curve(actual, units / ONE, n_bins=10))


@pytest.mark.parametrize(("chance", "flagged"), [("1/2", "2"), ("0.4999999999999", "0")])
def test_a_chance_is_on_its_true_side_of_a_threshold(cli, chance, flagged):
    Path("m.nb").write_text(STATED % chance)
    Path("d.csv").write_text("C,X\na,u\nb,u\n")
    texts = Report(cli, "m.nb", "d.csv", "--outcome", "b").thresholds()[0]
    assert [row[2] for row in texts[48:51]] == ["2", flagged, "0"]


def test_its_own_rows_are_scored_in_folds_by_default(cli, new_rows):
    report = Report(cli, "m.nb", "old.csv")
    assert report.done.stdout == cli("evaluate", "m.nb", "old.csv", "--folds", 10).stdout
    assert "Tested on held-out cases, unseen" in report.text
    assert "Id: it seems to identify rows." in report.text
    assert "w: the analyst chose so." in report.text


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("new.csv", "Not known to be tested on held-out cases"),
        ("new.csv --held-out", "by the analyst's word"),
        ("old.csv --held-out", "these scores flatter"),
        ("old.csv --leave-one-out", "rebuilt without that case"),
    ],
)
def test_it_says_whether_rows_were_held_out(cli, new_rows, arguments, words):
    assert words in Report(cli, "m.nb", *arguments.split()).text


def test_weights_that_cannot_be_dealt_get_a_warning(cli):
    Path("d.csv").write_text("C,X,w\na,u,1.5\na,v,0.25\nb,u,1\nb,v,2\nb,v,0\n")
    cli("learn", "d.csv", "--class", "C", "--weight", "w", "-o", "m.nb")
    report = Report(cli, "m.nb", "d.csv")
    assert "these scores flatter" in report.text
    assert "1 row with a weight of 0" in report.text
    assert report.table("X")["v"][:2] == ["2.25", "11.1%"]


def test_a_stated_model_is_compared_with_a_learnt_one(cli):
    Path("d.csv").write_text("C,X\n" + "a,u\na,u\na,v\nb,v\n" * 10)
    Path("stated.nb").write_text(STATED % "9/10")
    cli("learn", "d.csv", "--class", "C", "-o", "m.nb")
    report = Report(cli, "m.nb", "stated.nb", "d.csv")
    assert report.table("")["stated.nb"][0] == "25.0%"
    assert "The exception is stated.nb" in report.text
    assert "no counts" in cli("evaluate", "stated.nb", "d.csv", "--folds", 2).stderr


def test_a_loss_sets_the_threshold(cli):
    Path("d.csv").write_text("C,X\na,u\na,u\na,v\nb,u\n")
    Path("m.nb").write_text(STATED % "9/10" + "loss {\n C=a C=b\n a: 0 3\n b: 1 0\n}")
    report = Report(cli, "m.nb", "d.csv")
    assert "C = b is 25% or more" in report.text
    # The three rows with u are flagged, and two of them cost 1.
    assert report.thresholds()[0][24][-1] == "0.500"
    assert "Its loss is 0.500 a case, against 0.750" in report.text


def test_what_was_left_out_is_counted(cli):
    Path("m.nb").write_text(STATED % "9/10")
    Path("d.csv").write_text("C,X,Spare\na,u,k\nb,v,k\n,u,k\nc,u,k\na,new,k\nb,,k\n")
    text = Report(cli, "m.nb", "d.csv").text
    for words in (
        "1 row with no C",
        "1 case of a class that the model has never seen",
        "2 cases in which the model could not choose",
        "Spare: it is not in the model",
        "X (2 rows)",
        '"new"',
    ):
        assert words in text


def test_many_classes_with_normal_and_text_features(cli):
    frame = pandas.DataFrame({"C": list("aabc") * 40, "Z": [i * 7 % 20 for i in range(160)]})
    frame["T"] = [f"{'red' if c == 'b' else 'blue'} secret{i}" for i, c in enumerate(frame.C)]
    frame.to_csv("d.csv", index=False)
    cli("learn", "d.csv", "--class", "C", "--normal", "Z", "--words", "T", "-o", "m.nb")
    report = Report(cli, "m.nb", "d.csv")
    assert report.table("T")["red"] == ["40", "100.0%", "4.00"]
    assert len(report.thresholds()) == 3
    assert "secret" not in report.html
    ranges = Report(cli, "m.nb", "d.csv", "--outcome", "c").table("Z")
    cuts = [float(label.split()[-1]) for label in list(ranges)[:-1]]
    groups = (frame.C == "c").groupby(np.searchsorted(cuts, frame.Z, "right"))
    assert [number(cells[0]) for cells in ranges.values()] == groups.size().tolist()
    rates = [number(cells[1]) for cells in ranges.values()]
    assert rates == pytest.approx((100 * groups.mean()).tolist(), abs=0.0501)


def test_labels_that_name_rows_are_pooled(cli):
    customers(1, 60).to_csv("d.csv", index=False)
    cli("learn", "d.csv", "--class", "Left", "--categorical", "Id", "-o", "m.nb")
    report = Report(cli, "m.nb", "d.csv")
    assert list(report.table("Id")) == ["(60 rarer labels)"]
    assert "person" not in report.html


def test_labels_stay_text(cli):
    name, label = "<b>R&D</b>", "</script><i>'$"
    pandas.DataFrame({name: [label, "x", "x"] * 9, "<X>": [label, "y", "y"] * 9}).to_csv(
        "d.csv", index=False
    )
    cli("learn", "d.csv", "--class", name, "-o", "m.nb")
    report = Report(cli, "m.nb", "d.csv")
    assert report.table("<X>")[label][0] == "9"
    assert f"{name} = {label}" in report.text
    assert report.html.count("</script>") == 1
    assert "Check that <X> would be known in time" in report.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o r.pdf", "ends in .html"),
        ("-o r.html --outcome Yse", "did you mean Yes?"),
        ("-o r.html --held-out --folds 3", "takes no --folds"),
        ("-o mine.html", "someone's work"),
    ],
)
def test_slips_are_refused(cli, new_rows, arguments, words):
    Path("mine.html").write_text("mine")
    done = cli("evaluate", "m.nb", "new.csv", *arguments.split())
    assert done.exit_code
    assert words in done.stderr
    assert not Path("r.html").exists()


@pytest.mark.browser
def test_the_slider_moves_the_counts(cli, new_rows, browser):
    Report(cli, "m.nb", "new.csv")
    page, faults, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("console", faults.append)
    page.on("pageerror", faults.append)
    page.on("request", requests.append)
    page.goto(Path("r.html").resolve().as_uri())
    for threshold in (1, 23, 40, 99):
        page.get_by_role("slider").fill(str(threshold))
        matrix = metrics.confusion_matrix(new_rows.Left == "Yes", new_rows.p >= threshold / 100)
        (passed, alarms), (missed, found) = matrix
        shown = page.locator("#threshold td").all_inner_texts()[1:5]
        assert list(map(number, shown)) == [found, alarms, missed, passed]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (faults, len(requests)) == ([], 1)


@pytest.mark.browser
def test_the_reader_chooses_among_many_classes(cli, browser):
    Path("d.csv").write_text("C,X\n" + "a,u\na,u\na,u\nb,v\nb,v\nc,w\n" * 10)
    cli("learn", "d.csv", "--class", "C", "-o", "m.nb")
    Report(cli, "m.nb", "d.csv")
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    page.get_by_role("combobox").select_option("C = b")
    assert "finds 20 of the 20" in page.locator("#threshold").inner_text()


def test_ranges_keep_their_units_and_the_file_says_what_it_lacks(cli):
    rows = [
        f'"${1000 + 25 * n:,}",{n % 40}%,2020-{n % 12 + 1:02}-15,{"ab"[n % 2]}x,'
        + ("yes" if n > 60 and n % 40 > 9 and n % 12 > 2 else "no")
        for n in range(240)
    ]
    Path("t.csv").write_text("\n".join(["Pay,Off,Hired,Team,Left", *rows, "too,short\n"]))
    assert cli("learn", "t.csv", "--class", "Left", "--ragged", "skip", "-o", "m.nb").exit_code == 0
    assert cli("evaluate", "m.nb", "t.csv", "--ragged", "skip", "-o", "r.html").exit_code == 0
    text = unescape(re.sub("<[^>]*>", "", Path("r.html").read_text("utf-8")))
    for words in (r"under \$2\d\d\d", r"under \d+%", r"2020-\d\d-\d\d or later"):
        assert re.search(words, text)
    assert re.search(r"In reading the file\s*1 ragged row skipped", text)
    pandas.read_csv("t.csv").dropna().drop(columns="Team").to_csv("few.csv", index=False)
    assert cli("evaluate", "m.nb", "few.csv", "-o", "few.html").exit_code == 0
    assert "Team: in the model, but not in this table." in Path("few.html").read_text("utf-8")


def graded(cases_a_grade, is_right):
    """A model that gives each of nine grades its own chance, and rows that bear it out or not."""
    model = "class C in {No, Yes}\nfeature G in 1..9\nP(C=Yes) = 1/2\n"
    for label, weights in (("Yes", range(1, 10)), ("No", range(9, 0, -1))):
        cells = ", ".join(f"{grade}: {weight}/45" for grade, weight in enumerate(weights, 1))
        model += f"P(G | C={label}) = {{{cells}}}\n"
    Path("m.nb").write_text(model)
    rows = [
        f"{grade},{'Yes' if is_right and case * 10 < grade * cases_a_grade else 'No'}\n"
        for grade in range(1, 10)
        for case in range(cases_a_grade)
    ]
    Path("d.csv").write_text("G,C\n1,Yes\n" + "".join(rows))


@pytest.mark.parametrize(
    ("cases_a_grade", "is_right", "sentence"),
    [
        (10, False, "Do not take its probabilities at face value"),
        (10, True, "too few cases to tell"),
        (100, True, "not clearly off by more than 5"),
    ],
)
def test_chances_that_are_off_over_several_small_bands(cli, cases_a_grade, is_right, sentence):
    graded(cases_a_grade, is_right)
    assert sentence in Report(cli, "m.nb", "d.csv").text


def test_a_threshold_is_not_called_a_loss(cli):
    graded(10, True)
    report = Report(cli, "m.nb", "d.csv", "--threshold", "0.3")
    assert "“Yes” if that has a chance of 30.0% or more" in report.text
    assert "stated loss" not in report.text
    assert "predicts C=Yes if its probability is at least 0.3" in report.done.stderr


def test_a_row_with_an_unreadable_number_is_not_said_to_go_by_its_other_columns(cli):
    graded(10, True)
    Path("d.csv").write_text(Path("d.csv").read_text() + "tbc,No\ntbc,No\n,No\n")
    report = Report(cli, "m.nb", "d.csv")
    assert "2 cases with no chance given" in report.text
    assert "unknown to the model: G (1 row)" in report.text
