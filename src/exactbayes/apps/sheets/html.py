"""A sheet as one HTML file, which needs no network."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from exactbayes.apps.sheets.blanks import Blank, blanks
from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.base.text import printable
from exactbayes.model.derivation import Grid
from exactbayes.output.render.breaking import page_wide_parts
from exactbayes.output.render.html import literal
from exactbayes.output.render.mathml import TypesetHtml
from exactbayes.output.render.style import Style


class _SheetHtml(TypesetHtml):
    """HTML in which a wide table is split into parts that fit the page."""

    def table(self, grid: Grid) -> str:
        return "\n".join(map(super().table, page_wide_parts(grid, self.printer.style)))


def as_html(sheet: Sheet, style: Style) -> str:
    html, blocks = _SheetHtml(style), []
    level = 3 if isinstance(sheet.entries[0], Version) else 2
    for entry in sheet.entries:
        match entry:
            case Version(title):
                blocks.append(f'<h2 class="version">{title}</h2>')
            case Title(number, words):
                blocks.append(f'<h{level} class="problem">{number}. {html.runs(words)}</h{level}>')
            case SheetQuestion():
                blocks.append(_question(entry, html, sheet.is_for_practice))
            case _:
                blocks.append(html.block(entry))
    script = _asset("numbers.js") + _asset("sheet.js") if sheet.is_for_practice else ""
    script_tags = [f'<script type="module">{script}</script>'] if script else []
    allowed = f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html>\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<meta http-equiv="Content-Security-Policy" '
            f"content=\"default-src 'none'; style-src 'unsafe-inline'; script-src {allowed}\">",
            f"<title>{escape(printable(', '.join(filter(None, sheet[:2]))))}</title>",
            f"<style>\n{_asset('sheet.css')}</style>\n</head>\n<body>",
            f"<header><h1>{literal(sheet.title)}</h1><p>{literal(sheet.subtitle)}</p></header>",
            "<main>",
            *blocks,
            "</main>",
            *script_tags,
            "</body>\n</html>\n",
        ]
    )


def _asset(name: str) -> str:
    """A file of this package, less its imports, since the scripts are joined into one."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r"^import .*\n", "", text, flags=re.MULTILINE)


def _question(question: SheetQuestion, html: TypesetHtml, is_for_practice: bool) -> str:
    label, prose, part, shows, steps = question
    blocks = list(map(html.block, prose))
    if shows != "questions":
        solution = []
        if shows == "working" and part.picture:
            from exactbayes.apps.pictures.plots.formats import as_svg

            solution.append(as_svg(part.picture))
        if steps:
            solution.append(f'<div class="working">{"".join(map(html.block, steps))}</div>')
        if isinstance(part.result, Grid):
            solution += ['<p class="answer"><b>Answer</b></p>', html.block(part.result)]
        else:
            value = html.math(html.printer.value(part.result))
            solution.append(f'<p class="answer"><b>Answer:</b> {value}</p>')
        if is_for_practice:
            solution = [
                *(_form(blank, html) for blank in blanks(part)),
                "<details><summary>Show the working</summary>",
                *solution,
                "</details>",
            ]
        blocks += solution
    return (
        f'<section class="part"><span>{label}</span><div>\n'
        + "\n".join(blocks)
        + "\n</div></section>"
    )


def _form(blank: Blank, html: TypesetHtml) -> str:
    label = "".join(
        escape(term) if isinstance(term, str) else html.inline(term) for term in blank.label
    )
    return (
        f'<form data-expects="{escape(json.dumps(blank.expects))}"><label><span>{label}</span> '
        f'<input placeholder="{escape(printable(blank.placeholder))}" autocomplete="off" '
        'autocapitalize="off"></label> <button>Check</button> <output></output></form>'
    )
