"""The report as one HTML file, which needs no network and holds no row of the data."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from exactbayes.apps.report import drivers, mistakes, omissions
from exactbayes.apps.report.groups import GroupedColumn, grouped_columns
from exactbayes.apps.report.markup import Markup, bullets, cases_text, short, tag
from exactbayes.apps.report.quality import ModelQuality
from exactbayes.apps.report.study import ModelStudy
from exactbayes.base.text import listed
from exactbayes.output.render.web_page import web_page


def as_html(study: ModelStudy) -> str:
    title = f"Predicting {short(study.target.name)}"
    columns, quality = grouped_columns(study), ModelQuality(study)
    sections = {
        "conclusion": _conclusion(study, quality, columns),
        "drivers": drivers.section(study, columns),
        "quality": quality.section(),
        "mistakes": mistakes.section(study),
        "omissions": omissions.section(study),
    }
    main = [
        "<main>",
        tag("header", tag("h1", title), tag("p", _source(study))),
        *(tag("section", *blocks, id=name) for name, blocks in sections.items()),
        "</main>",
    ]
    style = _asset("sheets/sheet.css") + _asset("report/report.css")
    return web_page(title, style, main, _asset("report/report.js"))


def _asset(path: str) -> str:
    return files("exactbayes.apps").joinpath(path).read_text(encoding="utf-8")


def _source(study: ModelStudy) -> str:
    weight = study.evaluation.weight
    weighted = f", counted by the column {short(weight)}" if weight else ""
    cases = cases_text(study.scored.cases)
    return f"{listed(study.names.values())}, on {cases} of {study.table_name}{weighted}"


def _conclusion(
    study: ModelStudy, quality: ModelQuality, columns: Sequence[GroupedColumn]
) -> Iterator[Markup]:
    yield tag("p", quality.verdict(), class_="verdict")
    verdict, *rest = study.testing()
    look = "box" if study.is_held_out else "box warning"
    blocks = [
        bullets(quality.findings()),
        tag("p", tag("b", verdict), " ", " ".join(rest), class_=look),
    ]
    # A warning comes before the numbers that it is about.
    yield from blocks if study.is_held_out else reversed(blocks)
    yield from drivers.findings(study, columns)
