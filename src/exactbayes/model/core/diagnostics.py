"""What is found wrong with a model, or is still to be checked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from exactbayes.base.errors import Error, IncompleteError, Note
from exactbayes.base.text import family_of
from exactbayes.model.network.parameters import DeferredNumber, defer
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number


class Diagnostics:
    """A pass that meets a fault records it here and goes on.

    A statement that failed makes its names `suspects`: what then seems to be missing about them is
    probably in that statement, and so is not reported as well. `defaults` are the parameters'.
    """

    def __init__(self) -> None:
        self.errors: list[Error] = []
        self.notes: list[Note] = []
        self.faulty: dict[Variable, list[Error]] = {}
        self.suspects: set[str] = set()
        self.suspects_all = False
        self.defaults: dict[str, Number] = {}
        self.requirements: list[DeferredNumber] = []

    def is_suspect(self, name: str) -> bool:
        return self.suspects_all or name in self.suspects or family_of(name)[0] in self.suspects

    def is_spoilt(self, variable: Variable) -> bool:
        return variable in self.faulty or self.is_suspect(variable.name)

    @contextmanager
    def building(self, *variables: Variable) -> Iterator[None]:
        """Record a fault that leaves these variables without a table."""
        try:
            yield
        except Error as error:
            self.spoil(variables, error)

    def spoil(self, variables: Sequence[Variable], error: Error) -> None:
        suspect = any(self.is_suspect(variable.name) for variable in variables)
        errors = [e for e in error.errors if not (suspect and isinstance(e, IncompleteError))]
        self.errors += errors
        for variable in variables:
            # With nothing of its own to report, it points to the faults found so far.
            self.faulty.setdefault(variable, []).extend(errors or self.errors[:1])

    def require(self, check: Callable[..., None], *numbers: Number) -> None:
        """Run `check(*numbers)` now or, where they mention parameters, for each set of values."""
        if DeferredNumber not in map(type, numbers):
            check(*numbers)
        elif isinstance(later := defer(partial(_checked, check), *numbers), DeferredNumber):
            if later.waits_for <= self.defaults.keys():
                later.evaluate(self.defaults)
            self.requirements.append(later)


def _checked(check: Callable[..., None], *numbers: Number) -> Number:
    check(*numbers)
    return 0
