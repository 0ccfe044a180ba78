"""Our LaTeX as MathJax reads it, which takes no command within `\\text`."""

import re

_TOKEN = re.compile(r"\\(?:[A-Za-z]+|.)|[{}]|[^\\{}]+", re.DOTALL)
_OPENS_TEXT = {r"\text": "", r"\textsubscript": "{}_"}
_IN_MATHEMATICS = {
    r"\ensuremath": "",
    r"\textbackslash": r"\backslash",
    r"\textasciicircum": r"\text{^}",
    r"\textasciitilde": r"\text{~}",
    r"\textasciigrave": r"\text{`}",
    r"\textbar": r"\text{|}",
    r"\textless": r"\text{<}",
    r"\textgreater": r"\text{>}",
}


def for_mathjax(latex: str) -> str:
    """The same formula, with only plain characters in each `\\text`, and the rest between them."""
    is_text, last, written = [False], "", []
    for token in _TOKEN.findall(re.sub(r"\\kern0pt\{\}|\\hspace\{0pt\}", "", latex)):
        if token == "{":
            is_text.append(last in _OPENS_TEXT or (is_text[-1] and last != r"\ensuremath"))
        elif token == "}":
            is_text.pop()
        if token[0] in "\\{}":
            written.append((_OPENS_TEXT | _IN_MATHEMATICS).get(token, token))
        else:
            written.append(rf"\text{{{token}}}" if is_text[-1] else token)
        last = token
    return "".join(written)
