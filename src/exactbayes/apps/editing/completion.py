"""What could come next at the cursor."""

import re
from collections.abc import Sequence

from exactbayes.base.keywords import OPENING_WORDS, RESERVED
from exactbayes.base.text import family_of, name_text, state_text
from exactbayes.model.chains.folding import folded
from exactbayes.model.core.functions import DENSITIES, FUNCTIONS, PI
from exactbayes.model.features import INNER_WORDS
from exactbayes.model.network.distributions import DISTRIBUTIONS, INTERVAL
from exactbayes.model.network.network import Network

_NAME = r'(?:"(?P<quoted>[^"]*)"|(?P<plain>\w+))(?P<index>\[[^\]]*\])?'
_AFTER_VARIABLE = re.compile(_NAME + r"\s*(?:!?=|\bin\s*\{(?:[^{}]*,)?)\s*$")
_IN_TABLE = re.compile(r"[PN]\(\s*" + _NAME + r"[^()]*\)\s*=\s*\{(?:[^{}]*,)?\s*$")
_IN_INDEX = re.compile(r"(\w+)\[([-\w, ]*)$")
_WORD = re.compile(r'(?:^|(?<=[\s=({,|~]))(?:"[^"]*|-?[\w.]*)$|\w*$')


def completions(network: Network, line: str, is_asked: bool) -> tuple[str, list[tuple[str, str]]]:
    """The end of `line` that is to be replaced, and each choice with what it is."""
    if "#" not in line and (index := _IN_INDEX.search(line)):
        members = [m for m in _members(network, index[1]) if m.startswith(index[0])]
        if members:
            return index[0], [(member, "member") for member in members]
    last_word = _WORD.search(line)
    word = last_word[0] if last_word else ""
    before = line[: len(line) - len(word)]
    states, start = _states(network, before), word.lstrip('"').casefold()
    if "#" in before or not (word or states or before.endswith("~ ") or is_asked):
        return word, []
    return word, [
        (choice, kind)
        for choice, kind in states or _words(network, before)
        if choice != word and choice.strip('"').casefold().startswith(start)
    ]


def _members(network: Network, family: str) -> Sequence[str]:
    """A family's members. An endless one has its start, and then X[t-1] and X[t]."""
    if network.shape.timeline and family in network.shape.timeline.axes:
        return [name for name in folded(network).variables if family_of(name)[0] == family]
    return network.shape.families.get(family, ())


def rest_of_word(word: str, after: str) -> int:
    """How much of the text `after` the cursor a choice replaces too, as part of the same word."""
    if word.startswith('"'):
        rest = re.match(r'[^"\n]*"|\w*', after)
    elif "[" in word:
        rest = re.match(r"[-\w, ]*\]|\w*", after)
    else:
        rest = re.match(r"\w*(?:(?<=[0-9])\.[0-9]+)?" if word else r'"[^"\n]*"|\w*', after)
    return rest.end() if rest else 0


def _states(network: Network, before: str) -> list[tuple[str, str]]:
    named = _AFTER_VARIABLE.search(before) or _IN_TABLE.search(before)
    if not named:
        return []
    name = named["quoted"] or named["plain"]
    # An index that is still arithmetic takes the states of the first member, or of the rule.
    is_endless = network.shape.timeline and name in network.shape.timeline.axes
    typical = (_members(network, name) or [name])[-1 if is_endless else 0]
    written = f"{name}{named['index'] or ''}"
    variable = network.variables.get(written) or folded(network).variables.get(typical)
    return [(state_text(s), f"state of {variable}") for s in variable.states] if variable else []


def _words(network: Network, before: str) -> list[tuple[str, str]]:
    calls = [(f"{name}(", function.help) for name, function in FUNCTIONS.items()]
    if before.rstrip().endswith("~"):
        laws = DENSITIES if before.startswith("param") else (*DISTRIBUTIONS, *DENSITIES)
        return [
            ("uniform[", "[0, 60]") if name == INTERVAL else (f"{name}(", FUNCTIONS[name].example)
            for name in laws
        ]
    if before.strip() in ("", "explain"):
        calls += [(keyword, "keyword") for keyword in OPENING_WORDS]
    families = network.shape.families
    names = [(name_text(name), "family") for name in families]
    names += [
        (str(variable), variable.role)
        for name, variable in network.variables.items()
        if family_of(name)[0] not in families
    ]
    names += [(name_text(name), "parameter") for name in network.parameters]
    if timeline := network.shape.timeline:
        names += [(name_text(name), "define") for name in timeline.definitions]
    if not any(name == PI for name, _ in names):
        calls.append((PI, "the number π"))
    if not before:
        return calls + names
    return names + calls + [(keyword, "keyword") for keyword in (*INNER_WORDS, *sorted(RESERVED))]
