"""A sheet as one HTML file, which needs no network."""

import json
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from exactbayes.apps.sheets.blanks import Blank, blanks
from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.marker import marker_wording
from exactbayes.apps.sheets.parts import Part
from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.base.text import printable
from exactbayes.model.derivation import Grid, words
from exactbayes.output.render.breaking import page_wide_parts
from exactbayes.output.render.html import literal
from exactbayes.output.render.mathml import TypesetHtml
from exactbayes.output.render.style import Style
from exactbayes.output.render.web_page import web_page


class _SheetHtml(TypesetHtml):
    """HTML in which a wide table is split into parts that fit the page."""

    def table(self, grid: Grid) -> str:
        return "\n".join(map(super().table, page_wide_parts(grid, self.printer.style)))

    def step(self, step: SheetStep) -> str:
        return step.as_html() if isinstance(step, Figure) else self.block(step)


def as_html(sheet: Sheet, style: Style) -> str:
    html = _SheetHtml(style)
    header = [f"<header><h1>{literal(sheet.title)}</h1><p>{literal(sheet.subtitle)}</p></header>"]
    if sheet.total:
        name, total = literal(words("Name:")), literal(words("Total: {marks}", marks=sheet.total))
        header.append(f'<p class="name">{name} <span class="rule"></span> {total}</p>')
    # Each run of pages has its own running head, so in a key each version starts a run.
    runs = {sheet.subtitle: header}
    blocks, level = header, 3 if sheet.is_key else 2
    for entry in sheet.entries:
        match entry:
            case Version(version):
                blocks = [f'<h2 class="version">{literal(version)}</h2>']
                runs[f"{sheet.subtitle}, {version}"] = blocks
            case Title(number, heading, marks):
                text = f"{number}. {html.runs(heading)}{_marks(marks)}"
                blocks.append(f'<h{level} class="problem">{text}</h{level}>')
            case SheetQuestion():
                blocks.append(_question(entry, html, sheet.is_for_practice))
            case _:
                blocks.append(html.step(entry))
    script = _asset("numbers.js") + _asset("sheet.js") if sheet.is_for_practice else ""
    marker = f' data-marker="{escape(json.dumps(marker_wording()))}"' if script else ""
    pages = (_pages(sheet.title, name, blocks) for name, blocks in runs.items())
    title = ", ".join(filter(None, [sheet.title, sheet.subtitle]))
    return web_page(title, _asset("sheet.css"), [f"<main{marker}>", *pages, "</main>"], script)


def _asset(name: str) -> str:
    """A file of this package, less its imports, since the scripts are joined into one."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r"^import .*\n", "", text, flags=re.MULTILINE)


def _pages(title: str, name: str, blocks: list[str]) -> str:
    """Blocks under a head that browsers print on each page, as they do a table's."""
    head = f"<p><span>{literal(title)}</span> <span>{literal(name)}</span></p>"
    return "\n".join(
        [f'<div class="pages"><div aria-hidden="true">{head}</div><div>', *blocks, "</div></div>"]
    )


def _marks(marks: str) -> str:
    return f' <span class="marks">[{literal(marks)}]</span>' if marks else ""


def _question(question: SheetQuestion, html: _SheetHtml, is_for_practice: bool) -> str:
    blocks, solution = list(map(html.step, question.prose)), _solution(question, html)
    if question.space:
        blocks.append(_space(question))
    if is_for_practice and isinstance(question.part, Part):
        blocks += [_form(blank, html) for blank in blanks(question.part)]
    if is_for_practice:
        summary = words("Show the working") if question.working else words("Show the answer")
        solution = [f"<details><summary>{literal(summary)}</summary>", *solution, "</details>"]
    opening = f'<section class="part"><span>{question.label}</span><div>{_marks(question.marks)}'
    return "\n".join([opening, *blocks, *solution, "</div></section>"])


def _solution(question: SheetQuestion, html: _SheetHtml) -> list[str]:
    def working(steps: Sequence[SheetStep], style: Style) -> list[str]:
        text = "".join(map(_SheetHtml(style).step, steps))
        return [f'<div class="working">{text}</div>'] if steps else []

    style = html.printer.style
    blocks = working(question.solution, style)
    if picture := question.picture(style):
        from exactbayes.apps.pictures.plots.formats import as_svg

        blocks.append(as_svg(picture))
    blocks += working(question.working, question.working_style(style))
    answer = f"<b>{literal(words('Answer:'))}</b>"
    if isinstance(question.result, Grid):
        blocks += [f'<p class="answer">{answer}</p>', html.block(question.result)]
    elif question.result is not None:
        value = html.math(html.printer.value(question.result))
        blocks.append(f'<p class="answer">{answer} {value}</p>')
    return blocks


def _space(question: SheetQuestion) -> str:
    """Dotted lines to write on. For a query, the last is for the answer."""
    lines = ["<hr>"] * question.space
    if isinstance(question.part, Part):
        lines[-1] = f'<p>{literal(words("Answer:"))} <span class="rule"></span></p>'
    return f'<div class="space">{"".join(lines)}</div>'


def _form(blank: Blank, html: TypesetHtml) -> str:
    return (
        f'<form data-expects="{escape(json.dumps(blank.expects))}">'
        f"<label><span>{html.runs(blank.label)}</span> "
        f'<input placeholder="{escape(printable(blank.placeholder))}" autocomplete="off" '
        f'autocapitalize="off"></label> <button>{literal(words("Check"))}</button> '
        "<output></output></form>"
    )
