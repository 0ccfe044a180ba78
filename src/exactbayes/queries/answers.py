"""What an answer is made of: a table of values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactbayes.inference.kernel import picker
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.terms import Undefined, Value

# In a key of `map`'s table, stands for the assignment of a row whose condition is undefined.
NO_STATE = -1


class AnswerTable(NamedTuple):
    """A value for each state of the bare variables. A single value has none, and the key ().

    The first `subjects` variables are those whose distribution it is.
    """

    variables: tuple[Variable, ...]
    cells: Mapping[Key, Value]
    subjects: int = 0

    def at(self, variables: Sequence[Variable], key: Key) -> Value:
        """The cell that goes with a key of a table over these variables and maybe more."""
        return self.cells[picker(variables, self.variables)(key)]

    @property
    def defined(self) -> list[tuple[Key, Value]]:
        """The key and value of each cell that is not undefined."""
        return [
            (key, value) for key, value in self.cells.items() if not isinstance(value, Undefined)
        ]

    def require_defined(self) -> None:
        """Raise if the table says nothing but undefined. Among other rows, those may stand."""
        values = self.cells.values()
        # One distribution with a gap in it is undefined as a whole, though its zeros are certain.
        blank = (0,) if self.subjects == len(self.variables) else ()
        undefined = next((value for value in values if isinstance(value, Undefined)), None)
        if undefined and all(isinstance(value, Undefined) or value in blank for value in values):
            raise undefined.why()


def single(value: Value) -> AnswerTable:
    """A table of one value, over no variables."""
    return AnswerTable((), {(): value})
