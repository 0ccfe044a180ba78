"""The named distributions on whole numbers."""

from collections.abc import Callable
from fractions import Fraction
from math import comb, factorial
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import ModelError
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, is_negative, is_zero, short_text
from exactbayes.numbers.terms import CompoundTerm, Term, compound, phrase, raised

# Gives what an argument must be, if its value is out of range, and else nothing.
ArgumentRange: TypeAlias = Callable[[Number], str | None]


class Distribution(NamedTuple):
    """A family of distributions on whole numbers, such as the binomial.

    It is all that the rest of the package knows of one. Each function of it takes the arguments,
    after a state or a power where it says so. An argument may be a formula, unless it is whole.
    """

    # The name of each argument, and its range.
    arguments: tuple[str, ...]
    ranges: tuple[ArgumentRange, ...]
    # How many of the first arguments must be whole numbers. `states` takes just those.
    sizes: int
    states: Callable[..., range]
    # Of a state: its probability.
    mass: Callable[..., Number]
    # The book's formulas for the mean and the variance, with the numbers put in.
    moments: Callable[..., tuple[Term, Term]]
    # Of a state: the book's formula for its probability, with the numbers put in.
    worked: Callable[..., list[Term]] = lambda *_: []
    # Only for one with no upper end, whose `states` then hold just the least. Of a power k: the
    # mean of choose(X - least, k). It raises an `UndefinedError` if that is infinite.
    binomial_moment: Callable[..., Number] | None = None
    # Only for one with no upper end: q, if `mass` leaves out a factor exp(q), which is no fraction.
    exponent: Callable[..., Number] | None = None
    # For speed, of a state: its mass over that of the one before.
    ratio: Callable[..., Number] | None = None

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


def _power(base: Number, times: int) -> Number:
    return base.power(times) if isinstance(base, Symbolic) else base**times


def _binomial(k: int, n: int, p: Number) -> Number:
    return comb(n, k) * _power(p, k) * _power(1 - p, n - k)


def _uniform_states(a: int, b: int) -> range:
    if a > b:
        raise ModelError(f"uniform({a}..{b}) has no states", help="put the lower end first")
    return range(a, b + 1)


def _hypergeometric_states(good: int, bad: int, draws: int) -> range:
    if draws > good + bad:
        raise ModelError(f"this draws {draws}, but there are only {good + bad} in all")
    return range(max(0, draws - bad), min(good, draws) + 1)


def _hypergeometric(k: int, good: int, bad: int, draws: int) -> Number:
    """The hypergeometric mass, by whichever symmetric form has the shortest numbers."""
    if good > bad:
        k, good, bad = draws - k, bad, good
    if 2 * draws > good + bad:
        k, draws = good - k, good + bad - draws
    if draws > good:
        good, bad, draws = draws, good + bad - draws, good
    return Fraction(comb(good, k) * comb(bad, draws - k), comb(good + bad, draws))


def _negative_binomial(k: int, r: int, p: Number) -> Number:
    return comb(k - 1, r - 1) * _power(p, r) * _power(1 - p, k - r)


def _failures_moment(k: int, r: int, p: Number) -> Number:
    """The mean of choose(F, k), where F counts the failures before the r-th success."""
    return comb(r + k - 1, k) * _power(divide(1 - p, p), k)


def _poisson(k: int, mean: Any) -> Number:
    return divide(_power(mean, k), factorial(k))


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
    "bernoulli": Distribution(
        arguments=("p",),
        ranges=(_probability,),
        sizes=0,
        states=lambda: range(2),
        mass=lambda k, p: p if k else 1 - p,
        moments=lambda p: (p, compound("*", p, 1 - p)),
    ),
    "binomial": Distribution(
        arguments=("n", "p"),
        ranges=(_not_negative, _probability),
        sizes=1,
        states=lambda n: range(n + 1),
        mass=_binomial,
        moments=lambda n, p: (compound("*", n, p), compound("*", n, p, 1 - p)),
        worked=lambda k, n, p: _worked_trials((n, k), p, k, n - k),
        ratio=lambda k, n, p: divide((n - k + 1) * p, k * (1 - p)),
    ),
    "uniform": Distribution(
        arguments=("the lower end", "the upper end"),
        ranges=(_any_number, _any_number),
        sizes=2,
        states=_uniform_states,
        mass=lambda _, a, b: Fraction(1, b - a + 1),
        moments=_uniform_moments,
    ),
    "hypergeometric": Distribution(
        arguments=("good", "bad", "draws"),
        ranges=(_not_negative, _not_negative, _not_negative),
        sizes=3,
        states=_hypergeometric_states,
        mass=_hypergeometric,
        moments=_hypergeometric_moments,
        worked=_worked_hypergeometric,
        ratio=lambda k, good, bad, n: Fraction((good - k + 1) * (n - k + 1), k * (bad - n + k)),
    ),
    "geometric": Distribution(
        arguments=("p",),
        ranges=(_chance_of_success,),
        sizes=0,
        states=lambda: range(1, 2),
        mass=lambda k, p: _negative_binomial(k, 1, p),
        moments=lambda p: (_over(1, p), _over(1 - p, CompoundTerm("^", (p, 2)))),
        worked=lambda k, p: _worked_trials((0, 0), p, 1, k - 1),
        binomial_moment=lambda k, p: _failures_moment(k, 1, p),
    ),
    "negative_binomial": Distribution(
        arguments=("r", "p"),
        ranges=(_at_least_one, _chance_of_success),
        sizes=1,
        states=lambda r: range(r, r + 1),
        mass=_negative_binomial,
        moments=lambda r, p: (
            _over(r, p),
            _over(compound("*", r, 1 - p), CompoundTerm("^", (p, 2))),
        ),
        worked=lambda k, r, p: _worked_trials((k - 1, r - 1), p, r, k - r),
        binomial_moment=_failures_moment,
    ),
    "poisson": Distribution(
        arguments=("mean",),
        ranges=(_not_negative,),
        sizes=0,
        states=lambda: range(1),
        mass=_poisson,
        moments=lambda mean: (mean, mean),
        worked=_worked_poisson,
        binomial_moment=_poisson,
        exponent=lambda mean: 0 - mean,
    ),
}


class NamedDistribution(NamedTuple):
    """A row that is a named distribution with these arguments."""

    name: str
    arguments: tuple[Number, ...]

    @property
    def states(self) -> range:
        distribution = DISTRIBUTIONS[self.name]
        return distribution.states(*self.arguments[: distribution.sizes])

    @property
    def is_unbounded(self) -> bool:
        return DISTRIBUTIONS[self.name].binomial_moment is not None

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
    def title(self) -> str:
        is_surname = self.name in ("bernoulli", "poisson")
        return self.name.title() if is_surname else self.name.replace("_", " ")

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

    def worked(self, state: Fraction | None) -> list[Term]:
        """The formula for a state's probability with the numbers put in, if there is one."""
        if state is None or state.denominator != 1 or int(state) not in self.states:
            return []
        return DISTRIBUTIONS[self.name].worked(int(state), *self.arguments)


def mass(name: str, state: int, *arguments: Number) -> Number:
    """The probability of a state under a named distribution.

    It goes by name so that a table that waits for a parameter can be pickled.
    """
    return DISTRIBUTIONS[name].mass(state, *arguments)
