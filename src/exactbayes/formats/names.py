"""Names that a format cannot hold. A plain one is written, and a comment keeps the original."""

import re
from collections.abc import Callable, Container, Iterable
from unicodedata import normalize
from urllib.parse import quote, unquote

from exactbayes.network.variable import Variable

# The plain name of a variable, then perhaps of its state, then the original in URL encoding.
_COMMENT = re.compile(r"exactbayes-name ([\w.%~-]+)(?: (\w+))? = ([\w.%~]*)", re.ASCII)


def is_word(name: str, keywords: Container[str]) -> bool:
    """Whether BIF and NET can hold this name bare."""
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)) and name not in keywords


def original_names(text: str) -> dict[tuple[str, ...], str]:
    return {
        (unquote(name), state) if state else (unquote(name),): unquote(original)
        for name, state, original in _COMMENT.findall(text)
    }


class Spelling:
    """`names` and `states` are what to write, and `comments` let a reader undo any changes."""

    def __init__(
        self,
        variables: Iterable[Variable],
        fits_name: Callable[[str], object],
        fits_state: Callable[[str], object],
    ) -> None:
        variables = list(variables)
        self.names = dict(zip(variables, _plain([v.name for v in variables], fits_name, "V")))
        self.states = {v: _plain(list(v.states), fits_state, "S") for v in variables}
        self.comments = []
        for variable, name in self.names.items():
            if name != variable.name:
                self.comments.append(f"exactbayes-name {name} = {_encoded(variable.name)}")
            for state, original in zip(self.states[variable], variable.states):
                if state != original:
                    self.comments.append(
                        f"exactbayes-name {_encoded(name)} {state} = {_encoded(original)}"
                    )


def _encoded(name: str) -> str:
    return quote(name, safe="").replace("-", "%2D")  # An XML comment cannot hold two hyphens.


def _plain(names: list[str], fits: Callable[[str], object], prefix: str) -> list[str]:
    taken, result = {name for name in names if fits(name)}, []
    for name in names:
        plain = name
        if not fits(name):
            letters = re.sub(
                r"[^A-Za-z0-9]+", "_", re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))
            ).strip("_")
            stem = plain = letters if fits(letters) else f"{prefix}_{letters}".rstrip("_")
            count = 1
            while plain in taken:
                count += 1
                plain = f"{stem}_{count}"
            taken.add(plain)
        result.append(plain)
    return result
