"""Reads a quiz, and marks answers to it, as Moodle and Canvas do. It shares no code with ours."""

import re
from base64 import b64decode
from decimal import Decimal
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile


class Question(NamedTuple):
    """Each of its `boxes` takes what is typed or chosen, and gives (is right, feedback)."""

    name: str
    kind: str
    html: str
    feedback: str
    marks: Decimal
    boxes: list
    options: list

    @property
    def text(self):
        return shown(self.html)


class Quiz(NamedTuple):
    """A student draws one question from each of its `pools`."""

    pools: list
    pictures: dict

    @property
    def questions(self):
        return [question for pool in self.pools for question in pool]


class _Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def shown(html):
    return _Page(html).text


def tags(html):
    return _Page(html).tags


def read_moodle(path):
    """A category below the quiz's own is a pool. Any other question stands alone."""
    pools, pictures, category = [], {}, []
    for entry in ElementTree.parse(path).getroot():
        if entry.get("type") == "category":
            category = re.split(r"(?<!/)/(?!/)", entry.findtext("category/text"))
            pools.append([])
            continue
        for field in entry.iterfind("*[@format]"):
            files = {file.get("name"): b64decode(file.text) for file in field.iter("file")}
            named = re.findall(r"@@PLUGINFILE@@/([^\"]*)", field.findtext("text") or "")
            assert set(named) == set(files)
            pictures |= files
        if len(category) == 2:
            pools.append([])
        pools[-1].append(_moodle_question(entry))
    return Quiz([pool for pool in pools if pool], pictures)


def _moodle_question(entry):
    html, boxes, options, weights = entry.findtext("questiontext/text"), [], [], []

    def take(match):
        weight, kind, body = match.groups()
        answers = [_cloze_answer(text) for text in body.split("~")]
        weights.append(int(weight or 1))
        if kind == "NUMERICAL":
            boxes.append(lambda typed: _first_within(answers, float(typed)))
        else:
            assert kind == "MULTICHOICE_V"
            assert len(answers) > 1
            options.append([text for text, _, _ in answers])
            boxes.append({text: (is_right, said) for text, is_right, said in answers}.get)
        return "___"

    if entry.get("type") == "cloze":
        html = re.sub(r"\{(\d*):([A-Z_]+):(.*?)(?<!\\)\}", take, html, flags=re.DOTALL)
        assert boxes
        assert not re.search(r"\{#\d+\}", html)
    marks = Decimal(sum(weights) or entry.findtext("defaultgrade"))
    name, feedback = shown(entry.findtext("name/text")), entry.findtext("generalfeedback/text")
    return Question(name, entry.get("type"), html, feedback, marks, boxes, options)


def _cloze_answer(text):
    """Entities are decoded once, and what is left is HTML."""
    credit, answer, said = re.fullmatch(r"(=|%0%)(.+?)(?:(?<![&\\])(?<!&amp;)#(.*))?", text).groups(
        ""
    )
    assert "&#" not in text, "the editing form spoils this"
    answer, said = (shown(re.sub(r"\\([#}])", r"\1", unescape(part))) for part in (answer, said))
    return answer, credit == "=", said


def _first_within(answers, typed):
    for text, is_right, said in answers:
        centre, margin = map(float, text.split(":"))
        if abs(typed - centre) <= margin + 1e-14 * max(margin, abs(centre)):
            return is_right, said
    return False, ""


def read_canvas(path):
    with ZipFile(path) as archive:
        manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
        files = {f.get("href"): archive.read(f.get("href")) for f in manifest.findall(".//{*}file")}
    quiz = files.pop(manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']").get("href"))
    root = ElementTree.fromstring(quiz)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    identifiers = [item.get("ident") for item in root.iter("item")]
    assert len(set(identifiers)) == len(identifiers)
    pools = []
    for entry in root.find("assessment/section"):
        pools.append([_canvas_question(item) for item in entry.iter("item")])
        if entry.tag == "section":
            assert entry.findtext(".//selection_number") == "1"
            assert {q.marks for q in pools[-1]} == {Decimal(entry.findtext(".//points_per_item"))}
    for text in root.iter("mattext"):
        assert set(re.findall(r'<img [^>]*src="([^"]*)"', text.text)) <= set(files)
    return Quiz(pools, files)


def _canvas_question(item):
    facts = {f[0].text: f[1].text for f in item.iter("qtimetadatafield")}
    kind, html = facts["question_type"], item.findtext("presentation/material/mattext")
    assert len(html) <= 16 * 1024
    feedback = {f.get("ident"): f.findtext(".//mattext") for f in item.iter("itemfeedback")}
    scoring = [rule for rule in item.iter("respcondition") if rule.find("setvar") is not None]
    boxes, options = [], []

    def box(accepts):
        said = shown(feedback.get("general_incorrect_fb", ""))
        return lambda typed: (True, "") if accepts(typed) else (False, said)

    if kind == "numerical_question":
        # Any answer that is listed is right, and what is typed is rounded to four places.
        ranges = [
            [Decimal(rule.findtext(f".//{end}")) for end in ("vargte", "varlte")]
            for rule in item.findall(".//respcondition/conditionvar/or")
        ]
        boxes.append(box(lambda t: any(a <= round(Decimal(t), 4) <= b for a, b in ranges)))
    for response in item.iter("response_lid"):
        texts = {o.get("ident"): o.findtext(".//mattext") for o in response.iter("response_label")}
        if kind == "multiple_choice_question":
            texts = {number: shown(text) for number, text in texts.items()}
        else:
            blank = f"[{response.get('ident').removeprefix('response_')}]"
            assert html.count(blank) == 1
            html = html.replace(blank, "___")
        if kind == "fill_in_multiple_blanks_question":
            right = {text.lower() for text in texts.values()}
            boxes.append(box(lambda typed, right=right: typed.strip().lower() in right))
        else:
            right = {texts.get(rule.findtext(".//varequal")) for rule in scoring}
            options.append(list(texts.values()))
            boxes.append(box(right.__contains__))
    general, marks = feedback.get("general_fb", ""), Decimal(facts["points_possible"])
    return Question(item.get("title"), kind, html, general, marks, boxes, options)
