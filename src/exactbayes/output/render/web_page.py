"""A whole HTML page that is one file. It may fetch nothing, and run no script but its own."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape

from exactbayes.base.languages import current_language
from exactbayes.base.text import printable


def web_page(title: str, style: str, body: Iterable[str], script: str) -> str:
    """`title` is text, and `body` is HTML."""
    allowed = f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {allowed}"
    return "\n".join(
        [
            f'<!DOCTYPE html>\n<html lang="{current_language()}">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            f"<title>{escape(printable(title))}</title>",
            f"<style>\n{style}</style>\n</head>\n<body>",
            *body,
            *([f'<script type="module">{script}</script>'] if script else []),
            "</body>\n</html>\n",
        ]
    )
