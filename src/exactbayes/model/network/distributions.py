"""The named distributions on whole numbers.

A mass may be asked for at a count that is a symbol, and with arguments that vary.
"""

from collections.abc import Callable
from fractions import Fraction
from math import comb, factorial
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import ModelError
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Number,
    Symbolic,
    compare,
    divide,
    is_negative,
    is_zero,
    product,
    short_text,
    symbols_of,
    whole_power,
)
from exactbayes.numbers.long_numbers import choose
from exactbayes.numbers.terms import CompoundTerm, Term, compound, phrase, raised

# The name of `uniform[a, b]`, which no one can write as a call.
INTERVAL = "uniform[]"
# Gives what an argument must be, if its value is out of range, and else nothing.
ArgumentRange: TypeAlias = Callable[[Number], str | None]


class DiscreteFamily(NamedTuple):
    """A family of distributions on whole numbers, such as the binomial.

    Each function of it takes the arguments, after a state where it says so. An argument may be a
    formula in parameters, unless it must be whole.
    """

    # The name of each argument, and its range.
    arguments: tuple[str, ...]
    ranges: tuple[ArgumentRange, ...]
    # How many of the first arguments must be whole numbers. `ends` takes just those, and
    # gives the least value and the greatest, which may be infinite.
    sizes: int
    ends: Callable[..., tuple[Any, Any]]
    # Of a state: its probability.
    mass: Callable[..., Number]
    # The book's formulas for the mean and the variance, with the numbers put in.
    moments: Callable[..., tuple[Term, Term]]
    # Of a state: the book's formula for its probability, with the numbers put in.
    worked: Callable[..., list[Term]] = lambda *_: []
    # For speed, of a state and fractions: its mass over that of the one before.
    ratio: Callable[..., Number] | None = None
    # Whether its functions also take, as a whole argument, the symbol of a count with no upper end.
    takes_endless_sizes: bool = False

    def check(self, name: str, *values: Number) -> None:
        """Raise an error if an argument is out of its range."""
        for argument, allowed, value in zip(self.arguments, self.ranges, values):
            if wanted := allowed(value):
                raise ModelError(
                    f"in {name}, {argument} must be {wanted}, and is {short_text(value)}"
                )


def _any_number(_: Number) -> None:
    return None


def _not_negative(value: Number) -> str | None:
    return "0 or more" if is_negative(value) else None


def _at_least_one(value: Number) -> str | None:
    return "1 or more" if value == 0 else _not_negative(value)


def _probability(value: Number) -> str | None:
    return "a probability, from 0 to 1" if is_negative(value) or is_negative(1 - value) else None


def _chance_of_success(value: Number) -> str | None:
    if wanted := _probability(value):
        return wanted
    return "more than 0, or no success ever comes" if is_zero(value) else None


def _power(base: Number, times: Number) -> Number:
    if not (symbols_of(base) or isinstance(times, Symbolic)):
        return whole_power(base, int(times), limits.TABLE_DIGITS)
    result: Number = _symbolic().held_power(base, times)
    return result


def _symbolic() -> Any:
    """The functions of symbols, which a model of plain numbers never loads."""
    from exactbayes.numbers.symbolic import held

    return held


def _factorial(n: Any) -> Any:
    return _symbolic().gamma(n + 1) if isinstance(n, Symbolic) else factorial(int(n))


def _choose(n: Any, k: Any) -> Number:
    if isinstance(k, Symbolic):
        return divide(_factorial(n), _factorial(k) * _factorial(n - k))
    if isinstance(n, Symbolic):
        return divide(product(n - taken for taken in range(int(k))), _factorial(k))
    return choose(int(n), int(k))


def _binomial(k: Number, n: Number, p: Number) -> Number:
    return _choose(n, k) * _power(p, k) * _power(1 - p, n - k)


def _uniform_ends(a: Number, b: Number) -> tuple[Number, Number]:
    if compare(a, b) > 0:
        raise ModelError(f"uniform({a}..{b}) has no states", help="put the lower end first")
    return a, b


def _hypergeometric_ends(good: int, bad: int, draws: int) -> tuple[int, int]:
    if draws > good + bad:
        raise ModelError(f"this draws {draws}, but there are only {good + bad} in all")
    return max(0, draws - bad), min(good, draws)


def _hypergeometric(k: int, good: int, bad: int, draws: int) -> Number:
    """The hypergeometric mass, by whichever symmetric form has the shortest numbers."""
    if good > bad:
        k, good, bad = draws - k, bad, good
    if 2 * draws > good + bad:
        k, draws = good - k, good + bad - draws
    if draws > good:
        good, bad, draws = draws, good + bad - draws, good
    return Fraction(comb(good, k) * comb(bad, draws - k), comb(good + bad, draws))


def _negative_binomial(k: Number, r: Number, p: Number) -> Number:
    return _choose(k - 1, r - 1) * _power(p, r) * _power(1 - p, k - r)


def _poisson(k: Number, mean: Number) -> Number:
    return divide(_power(mean, k) * _symbolic().exp(0 - mean), _factorial(k))


def _worked_trials(ways: tuple[int, int], p: Number, successes: int, failures: int) -> list[Term]:
    choices = [CompoundTerm("choose", ways)] if comb(*ways) > 1 else []
    return [compound("*", *choices, *raised(p, successes), *raised(1 - p, failures))]


def _worked_hypergeometric(k: int, good: int, bad: int, draws: int) -> list[Term]:
    ways = (CompoundTerm("choose", pair) for pair in ((good, k), (bad, draws - k)))
    return [CompoundTerm("/", (compound("*", *ways), CompoundTerm("choose", (good + bad, draws))))]


def _worked_poisson(k: int, mean: Number) -> list[Term]:
    top = compound("*", CompoundTerm("exp", (0 - mean,)), CompoundTerm("^", (mean, k)))
    return [CompoundTerm("/", (top, CompoundTerm("factorial", (k,))))]


def _over(top: Term, *bottom: Term) -> Term:
    return CompoundTerm("/", (top, compound("*", *bottom)))


def _hypergeometric_moments(good: int, bad: int, draws: int) -> tuple[Term, Term]:
    whole = good + bad
    if whole < 2:
        return good * draws, 0
    shares = _over(good, whole), _over(bad, whole), _over(whole - draws, whole - 1)
    return compound("*", draws, shares[0]), compound("*", draws, *shares)


def _uniform_moments(a: int, b: int) -> tuple[Term, Term]:
    square = CompoundTerm("^", (b - a + 1, 2))
    return _over(CompoundTerm("+", (a, b)), 2), _over(CompoundTerm("-", (square, 1)), 12)


DISTRIBUTIONS = {
    "bernoulli": DiscreteFamily(
        arguments=("p",),
        ranges=(_probability,),
        sizes=0,
        ends=lambda: (0, 1),
        mass=lambda k, p: p if k else 1 - p,
        moments=lambda p: (p, compound("*", p, 1 - p)),
    ),
    "binomial": DiscreteFamily(
        arguments=("n", "p"),
        ranges=(_not_negative, _probability),
        sizes=1,
        ends=lambda n: (0, n),
        mass=_binomial,
        takes_endless_sizes=True,
        moments=lambda n, p: (compound("*", n, p), compound("*", n, p, 1 - p)),
        worked=lambda k, n, p: _worked_trials((n, k), p, k, n - k),
        ratio=lambda k, n, p: Fraction(
            (n - k + 1) * p.numerator, k * (p.denominator - p.numerator)
        ),
    ),
    "uniform": DiscreteFamily(
        arguments=("the lower end", "the upper end"),
        ranges=(_any_number, _any_number),
        sizes=2,
        ends=_uniform_ends,
        mass=lambda _, a, b: divide(1, b - a + 1),
        moments=_uniform_moments,
        takes_endless_sizes=True,
    ),
    "hypergeometric": DiscreteFamily(
        arguments=("good", "bad", "draws"),
        ranges=(_not_negative, _not_negative, _not_negative),
        sizes=3,
        ends=_hypergeometric_ends,
        mass=_hypergeometric,
        moments=_hypergeometric_moments,
        worked=_worked_hypergeometric,
        ratio=lambda k, good, bad, n: Fraction((good - k + 1) * (n - k + 1), k * (bad - n + k)),
    ),
    "geometric": DiscreteFamily(
        arguments=("p",),
        ranges=(_chance_of_success,),
        sizes=0,
        ends=lambda: (1, INFINITY),
        mass=lambda k, p: _negative_binomial(k, 1, p),
        moments=lambda p: (_over(1, p), _over(1 - p, CompoundTerm("^", (p, 2)))),
        worked=lambda k, p: _worked_trials((0, 0), p, 1, k - 1),
    ),
    "negative_binomial": DiscreteFamily(
        arguments=("r", "p"),
        ranges=(_at_least_one, _chance_of_success),
        sizes=1,
        ends=lambda r: (r, INFINITY),
        mass=_negative_binomial,
        takes_endless_sizes=True,
        moments=lambda r, p: (
            _over(r, p),
            _over(compound("*", r, 1 - p), CompoundTerm("^", (p, 2))),
        ),
        worked=lambda k, r, p: _worked_trials((k - 1, r - 1), p, r, k - r),
    ),
    "poisson": DiscreteFamily(
        arguments=("mean",),
        ranges=(_not_negative,),
        sizes=0,
        ends=lambda: (0, INFINITY),
        mass=_poisson,
        moments=lambda mean: (mean, mean),
        worked=_worked_poisson,
    ),
}


class NamedDistribution(NamedTuple):
    """A row that is a named distribution with these arguments."""

    name: str
    arguments: tuple[Number, ...]

    @property
    def _sizes(self) -> tuple[Number, ...]:
        return self.arguments[: DISTRIBUTIONS[self.name].sizes]

    @property
    def states(self) -> range:
        """Its values, unless it `is_unbounded`."""
        low, high = DISTRIBUTIONS[self.name].ends(*self._sizes)
        return range(low, high + 1)

    @property
    def is_unbounded(self) -> bool:
        """Whether it has no upper end, or has a size that is itself such a count."""
        if any(isinstance(size, Symbolic) for size in self._sizes):
            return True
        return DISTRIBUTIONS[self.name].ends(*self._sizes)[1] is INFINITY

    @property
    def digits(self) -> int:
        """About how long the denominator of one of its probabilities is."""
        match self.name, self.arguments:
            case "binomial", (int(trials), Fraction() as p):
                return trials * (p.denominator.bit_length() - 1) * 3 // 10
            case "hypergeometric", (int(good), int(bad), int(draws)):
                few = min(good, bad, draws, good + bad - draws)
                return few * ((good + bad) // max(few, 1)).bit_length() * 3 // 10
        return 0

    @property
    def term(self) -> Term:
        """The distribution as it is written in a model."""
        if self.name == "uniform":
            low, high = map(short_text, self.arguments)
            return CompoundTerm(self.name, (phrase(low, "..", high),))
        return CompoundTerm(self.name, self.arguments)

    def moments(self) -> tuple[Term, Term]:
        """Its mean and its variance, by the book's formulas with the numbers put in."""
        return DISTRIBUTIONS[self.name].moments(*self.arguments)

    def _can_give(self, state: Fraction) -> bool:
        low, high = DISTRIBUTIONS[self.name].ends(*self._sizes)
        return compare(low, state) <= 0 <= compare(high, state)

    def worked(self, state: Fraction | None) -> list[Term]:
        """The formula for a state's probability with the numbers put in, if there is one."""
        if state is None or state.denominator != 1 or not self._can_give(state):
            return []
        return DISTRIBUTIONS[self.name].worked(int(state), *self.arguments)


def mass(name: str, state: int, *arguments: Number) -> Number:
    """The probability of a state under a named distribution.

    It goes by name so that a table that waits for a parameter can be pickled.
    """
    return DISTRIBUTIONS[name].mass(state, *arguments)
