"""What the names of a declaration mean inside its `density(...)`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from exactbayes.base.errors import ModelError
from exactbayes.base.text import listed, name_text
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax.nodes import Call, Name

# The variables that share one distribution, each after its name as written, less any index.
Sharers: TypeAlias = Sequence[tuple[str, Name]]


def densities(
    density: Call, groups: Sequence[Sharers], substitution: Substitution
) -> Iterator[Any]:
    """The density of each group, in that group's variables."""
    named = substitution.variables_named(density[1:4])
    declared = dict.fromkeys(
        text for group in groups for family, member in group for text in (family, member.text)
    )
    used = [text for text in declared if text in named]
    if len(groups) > 1 and len(used) > 1:
        names = [name_text(text) for text in used]
        raise ModelError(
            f"these are independent copies, but this density names {listed(names, most=4)}",
            density.span,
            f"for a joint density, put the variables in brackets, as in `variable ({names[0]}, "
            f"{names[1]}) ~ density(...)`; for copies, write it in {names[0]} alone",
        )
    for group in groups:
        aliases = dict.fromkeys(used, group[0][1].text) if len(group) == 1 else _sole_members(group)
        aliases = {text: name for text, name in aliases.items() if text != name and text in named}
        inner = substitution.with_aliases(aliases, density.span.source) if aliases else substitution
        yield inner.value(density)


def _sole_members(group: Sharers) -> dict[str, str]:
    """The member of each family that has just one in the group."""
    sizes = Counter(family for family, _ in group)
    return {family: member.text for family, member in group if sizes[family] == 1}
