"""What `:help` says."""

from exactbayes.apps.editing.reference import STATEMENTS, usage
from exactbayes.base.errors import QueryError
from exactbayes.base.keywords import keywords
from exactbayes.base.text import nearest, wrapped
from exactbayes.model.core.functions import DENSITIES, FUNCTIONS, OTHER_NAMES, QUERIES
from exactbayes.model.network.distributions import DISTRIBUTIONS, INTERVAL

_NAMES = {
    "Queries": list(dict.fromkeys([*QUERIES, *keywords("prefix")])),
    "Arithmetic": [
        n for n, f in FUNCTIONS.items() if f.argument_kind in ("numbers", "list", "ranking")
    ],
    "Distributions": list(DISTRIBUTIONS),
    "Densities": ["uniform[a, b]" if name == INTERVAL else name for name in DENSITIES],
}
_LISTS = "\n".join(
    line for title, names in _NAMES.items() for line in wrapped(f"{title}: {', '.join(names)}.", 90)
)
_OVERVIEW = f"""\
Type any statement. For example:
  variable Rain, Wet in {{yes, no}}
  P(Rain=yes) = 20%
  P(Wet=yes | Rain=yes) = 9/10
  P(Wet=yes | Rain=no) = 1/10
  P(Rain | Wet=yes)
  explain P(Rain=yes | Wet=yes)
  check P(Rain=yes | Wet=yes) = 9/13
  variable D[1..3] ~ uniform(1..6)
  P(sum(D) = k) for k in 3..5
  draw First, Second from {{red: 4, blue: 3}}
  param theta ~ beta(1, 1)
  variable Wait ~ exponential(mean=5)
  variable Toss[1..] ~ bernoulli(1/2)
  E(first(Toss[t]=1 for t in 1..))
A statement replaces what was said before of the same thing.
{_LISTS}

Commands:
  :help NAME    how a function, a distribution or a statement is written
  :show         the model's statements, numbered, and what is still to be given
  :undo         take back the last change
  :drop WHAT    remove a statement, by its number, or a variable or a family, by name
  :decimals     write rounded numbers without their fractions, or go back; takes `on` or `off` too
  :load FILE    replace the model with a file's
  :reload       load the same file again
  :save [FILE]  write the model; `:save!` also replaces a file that holds something else
  :quit         leave, as Ctrl-D does
An open bracket continues an entry. Ctrl-C stops a query and keeps the model."""


def help_on(topic: str) -> str:
    if not topic:
        return _OVERVIEW
    known = [*STATEMENTS, *FUNCTIONS]
    if topic in known:
        return usage(topic)
    name = OTHER_NAMES.get(topic.casefold()) or nearest(topic, known, 0.8)
    if name is None:
        raise QueryError(f"there is no help on {topic}", help="`:help` alone lists what there is")
    return usage(name)
