"""What a query is conditioned on."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Key, Variable


class Evidence(NamedTuple):
    """The states still `allowed`, further `factors` to weigh by, and variables `forced` by `do`.

    The factors give some weight to each case of the `undefined_cases`.
    """

    allowed: Mapping[Variable, frozenset[int]] = {}
    factors: tuple[Factor | Fold, ...] = ()
    forced: tuple[Variable, ...] = ()
    undefined_cases: tuple[UndefinedCases, ...] = ()

    def variables(self) -> list[Variable]:
        return [*self.allowed, *self.forced, *[v for factor in self.factors for v in factor.scope]]

    def joined(self, *others: "Evidence") -> "Evidence":
        """The conjunction of this evidence and some more."""
        allowed, factors = {**self.allowed}, [*self.factors]
        forced, undefined_cases = [*self.forced], [*self.undefined_cases]
        for more_allowed, more_factors, more_forced, more_undefined in others:
            for variable, states in more_allowed.items():
                allowed[variable] = allowed[variable] & states if variable in allowed else states
            factors += more_factors
            forced += more_forced
            undefined_cases += more_undefined
        return Evidence(allowed, tuple(factors), tuple(forced), tuple(undefined_cases))


def observing(variables: Iterable[Variable], key: Key) -> Evidence:
    """The evidence that each variable has its state in `key`."""
    return Evidence({variable: frozenset([state]) for variable, state in zip(variables, key)})


def unconstrained(variables: Iterable[Variable]) -> Evidence:
    """Evidence that rules nothing out, but keeps these variables from being pruned."""
    return Evidence({variable: frozenset(range(variable.size)) for variable in variables})
