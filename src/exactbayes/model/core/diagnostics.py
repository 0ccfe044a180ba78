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
    """The errors, notes and deferred checks of a model, collected so that a pass can go on.

    A statement that failed makes its names `suspects`: what then seems to be missing about them is
    probably in that statement, and so is not reported as well. `defaults` holds the parameters'
    declared values.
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
        """Whether a statement that failed may have been about this name."""
        return self.suspects_all or name in self.suspects or family_of(name)[0] in self.suspects

    def is_faulty(self, variable: Variable) -> bool:
        """Whether a variable's table is faulty, or may be in a statement that failed."""
        return variable in self.faulty or self.is_suspect(variable.name)

    @contextmanager
    def building(self, *variables: Variable) -> Iterator[None]:
        """Catch any error in the block, and record that it leaves these variables with no table."""
        try:
            yield
        except Error as error:
            self.record_fault(variables, error)

    def record_fault(self, variables: Sequence[Variable], error: Error) -> None:
        """Record an error that leaves these variables with no table."""
        suspect = any(self.is_suspect(variable.name) for variable in variables)
        errors = list(error.errors)
        if suspect:
            errors = [fault for fault in errors if not isinstance(fault, IncompleteError)]
        self.errors += errors
        for variable in variables:
            # With nothing of its own to report, it points to the faults found so far.
            self.faulty.setdefault(variable, []).extend(errors or self.errors[:1])

    def require(self, check: Callable[..., None], *numbers: Number) -> None:
        """Run `check(*numbers)` now or, where they mention parameters, for each set of values."""
        if DeferredNumber not in map(type, numbers):
            check(*numbers)
            return
        requirement = defer(partial(_checked, check), *numbers)
        if isinstance(requirement, DeferredNumber):
            if requirement.parameter_names <= self.defaults.keys() and not requirement.variables:
                requirement.evaluate(self.defaults)
            self.requirements.append(requirement)


def _checked(check: Callable[..., None], *numbers: Number) -> Number:
    check(*numbers)
    return 0
