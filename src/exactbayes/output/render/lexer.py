"""Syntax highlighting, for the REPL and for anything else that uses Pygments."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text

from exactbayes.base.keywords import OPENING_WORDS, RESERVED
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.features import INNER_WORDS


class NbLexer(RegexLexer):
    """The Pygments lexer for .nb text."""

    name = "exactbayes"
    # Pygments gives the name `nb`, and that ending, to Mathematica.
    aliases = ("exactbayes",)

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"#.*", Comment.Single),
            (r"^(:\w+!?)(.*)", bygroups(Keyword.Pseudo, Text)),  # type: ignore[no-untyped-call]
            (r'"(?:[^"\\\n]|\\.)*"?|“[^”\n]*”', String),
            (words(OPENING_WORDS, prefix=r"(?:^|(?<=^explain ))", suffix=r"\b"), Keyword),
            (words(list(FUNCTIONS), suffix=r"(?=\s*[(（])"), Name.Builtin),
            (r"uniform(?=\[)", Name.Builtin),
            (words(sorted(RESERVED), suffix=r"\b"), Operator.Word),
            (words(INNER_WORDS, suffix=r"\b(?!\s*=)"), Keyword),
            (r"\.\.", Operator),
            (r"(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?%?", Number),
            (r"\w+", Name),
            (r"[-+*/^=!<>|~]", Operator),
            (r"\s+", Text.Whitespace),
            (r".", Punctuation),
        ]
    }
