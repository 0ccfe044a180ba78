"""`Model`, the public face of a compiled network."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from exactbayes import limits
from exactbayes.errors import Source
from exactbayes.network.network import Network
from exactbayes.program import answer, compile_program, load_program, read_query
from exactbayes.queries.context import Setting
from exactbayes.queries.direct import direct_probability
from exactbayes.results import Report, result, state_index
from exactbayes.text import listed


class Variable(NamedTuple):
    """`role` is `class`, `feature`, `variable` or `define`."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    role: str


class Model:
    """A compiled model, which never changes. `load` and `loads` make one."""

    def __init__(self, network: Network, max_work: int = limits.WORK) -> None:
        self._setting = Setting(network, max_work)

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        return {
            v.name: Variable(v.name, v.states, tuple(parent.name for parent in parents), v.role)
            for v, parents in self._setting.network.parents.items()
        }

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command line would print as notes on loading this model."""
        return tuple(map(str, self._setting.network.notes))

    def query(self, text: str) -> Any:
        """The answer to one query: a `Fraction`, a `Table`, a list of actions, a `bool`, ...."""
        return self.report(text).value

    def report(self, text: str) -> Report:
        """The answer to one query as it is shown, in any format."""
        return Report(answer(self._setting, read_query(text)))

    def explain(self, text: str) -> Report:
        """Like `report`, with the working."""
        return Report(answer(self._setting, read_query(text)._replace(explain=True)))

    def probability(
        self,
        of: Mapping[str, object] | Iterable[str] | str,
        given: Mapping[str, object] | Iterable[str] | str = (),
    ) -> Any:
        """P(of | given). Each side maps variables to states, or lists variables for a `Table`."""
        return result(direct_probability(self._setting, of, given, state_index))

    def __repr__(self) -> str:
        return f"<exactbayes.Model of {listed(self.variables) or 'no variables'}>"


def load(
    path: str | PathLike[str], *, encoding: str | None = None, max_work: int = limits.WORK
) -> Model:
    """The model in a file. The file's own queries are not run."""
    return Model(load_program(Path(path), encoding).network, max_work)


def loads(text: str, *, max_work: int = limits.WORK) -> Model:
    """The model in .nb text."""
    return Model(compile_program(Source("<text>", text)).network, max_work)
