"""A sheet as one HTML file, which needs no network."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files

from exactbayes.derivation import Grid
from exactbayes.network.variable import Key, events
from exactbayes.numbers import as_fraction, exact_text
from exactbayes.queries.answers import NO_STATE
from exactbayes.render.html import literal
from exactbayes.render.mathml import TypesetHtml
from exactbayes.render.style import Style
from exactbayes.sheets.parts import Part
from exactbayes.sheets.sheet import Question, Sheet, Title, Version
from exactbayes.terms import Actions, Value, joined
from exactbayes.text import printable

_MOST_BLANKS = 12


def as_html(sheet: Sheet, style: Style) -> str:
    html, blocks = TypesetHtml(style), []
    level = 3 if isinstance(sheet.entries[0], Version) else 2
    for entry in sheet.entries:
        match entry:
            case Version(title):
                blocks.append(f'<h2 class="version">{title}</h2>')
            case Title(number, words):
                blocks.append(f'<h{level} class="problem">{number}. {html.runs(words)}</h{level}>')
            case Question():
                blocks.append(_question(entry, html, sheet.is_for_practice))
            case _:
                blocks.append(html.block(entry))
    script = _asset("sheet.js") * sheet.is_for_practice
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
            *[f'<script type="module">{script}</script>'] * bool(script),
            "</body>\n</html>\n",
        ]
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _question(question: Question, html: TypesetHtml, is_for_practice: bool) -> str:
    label, prose, part, shows, steps = question
    blocks = list(map(html.block, prose))
    if shows != "questions":
        shown = [f'<div class="working">{"".join(map(html.block, steps))}</div>'] * bool(steps)
        if isinstance(part.result, Grid):
            shown += ['<p class="answer"><b>Answer</b></p>', html.block(part.result)]
        else:
            value = html.math(html.printer.value(part.result))
            shown.append(f'<p class="answer"><b>Answer:</b> {value}</p>')
        if is_for_practice:
            shown = [
                *_blanks(part, html),
                "<details><summary>Show the working</summary>",
                *shown,
                "</details>",
            ]
        blocks += shown
    return (
        f'<section class="part"><span>{label}</span><div>\n'
        + "\n".join(blocks)
        + "\n</div></section>"
    )


def _blanks(part: Part, html: TypesetHtml) -> Iterator[str]:
    """A form for each value. `sheet.js` reads what it `expects`."""
    variables, cells, _ = part.answer.table
    for key, value in cells.items() if len(cells) <= _MOST_BLANKS else ():
        if NO_STATE not in key and (expects := _expects(part, key, value)):
            name = html.inline(joined(events(variables, key))) if key else "Your answer"
            example = (
                "such as 3/8 or 0.375"
                if "value" in expects
                else "yes or no"
                if isinstance(value, bool)
                else "the best choice"
            )
            yield (
                f'<form data-expects="{escape(json.dumps(expects))}"><label><span>{name}</span> '
                f'<input placeholder="{example}" autocomplete="off" autocapitalize="off"></label> '
                "<button>Check</button> <output></output></form>"
            )


def _expects(part: Part, key: Key, value: Value) -> dict[str, object]:
    if isinstance(value, Actions | bool):
        words = (
            value.names
            if isinstance(value, Actions)
            else ("true", "yes")
            if value
            else ("false", "no")
        )
        return {"words": words}
    if (number := as_fraction(value)) is None:
        return {}
    wrong = ((as_fraction(own.table.cells[key]), own.advice) for own in part.slips)
    slips = [
        [exact_text(own), advice]
        for own, advice in wrong
        if own not in (None, number) and own is not None
    ]
    return {"value": exact_text(number), "slips": slips}
