"""A named distribution with its arguments, and the book's formulas for it."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from exactbayes.explain.continuous.drafts import require
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Remark, sentence
from exactbayes.model.network.distributions import DISTRIBUTIONS, INTERVAL, NamedDistribution
from exactbayes.numbers.arithmetic import Number, Symbolic, divide
from exactbayes.numbers.symbolic.closed import exp, square_root
from exactbayes.numbers.symbolic.functions import PI, gamma
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term, compound


def over(top: Term, bottom: Term) -> Term:
    return CompoundTerm("/", (top, bottom))


def less(left: Term, right: Term) -> Term:
    return CompoundTerm("-", (left, right))


def squared(base: Term) -> Term:
    return CompoundTerm("^", (base, 2))


def times(*factors: Term) -> Term:
    """A product without its factors of 1. A product among them is opened up."""
    opened: list[Term] = []
    for factor in factors:
        is_product = isinstance(factor, CompoundTerm) and factor.operator == "*"
        opened += factor.terms if isinstance(factor, CompoundTerm) and is_product else [factor]
    return compound("*", *(factor for factor in opened if factor != 1))


def to_the(base: Term, exponent: Number) -> Term:
    """A power, or 1 or the base where it plainly is that."""
    if exponent == 0:
        return 1
    return base if exponent == 1 else CompoundTerm("^", (base, exponent))


def value_of_term(term: Term) -> Number:
    """The value of some arithmetic."""
    if not isinstance(term, CompoundTerm):
        return cast(Number, term)
    operator = "negative" if term.operator == "minus" else term.operator
    return cast(Number, worked_out(CompoundTerm(operator, tuple(map(value_of_term, term.terms)))))


class NamedLaw(NamedTuple):
    """A distribution of real numbers or of whole ones, with its arguments by name."""

    name: str
    arguments: Mapping[str, Number]

    @property
    def discrete(self) -> NamedDistribution | None:
        if self.name not in DISTRIBUTIONS:
            return None
        return NamedDistribution(self.name, tuple(self.arguments.values()))

    @property
    def term(self) -> Term:
        """The distribution as it is written in a model, unless it is `uniform[a, b]`."""
        return self.discrete.term if self.discrete else call_term(self.name, self.arguments)

    def statement(self, quantity: Term) -> Remark:
        """The sentence that says that a quantity has this distribution."""
        if self.name == INTERVAL:
            low, high = self.arguments.values()
            return sentence(
                "{quantity} is uniform from {low} to {high}.", quantity=quantity, low=low, high=high
            )
        # Translators: As in "X is binomial(10, 1/2)": it has that distribution.
        return sentence("{quantity} is {distribution}.", quantity=quantity, distribution=self.term)

    @property
    def rate(self) -> Number:
        """The rate of an exponential or a gamma, however it was written."""
        if "rate" in self.arguments:
            return self.arguments["rate"]
        return divide(1, self.arguments["scale" if self.name == "gamma" else "mean"])

    @property
    def variance(self) -> Number:
        """The variance of a normal, however it was written."""
        sd = self.arguments.get("sd")
        return self.arguments["variance"] if sd is None else sd * sd

    def moments(self) -> tuple[Term, Term]:
        """Its mean and its variance, by the book's formulas with the numbers put in."""
        if self.discrete:
            return self.discrete.moments()
        match self.name, self.arguments:
            case "normal", {"mean": mean, "sd": sd}:
                return mean, squared(sd)
            case "normal", {"mean": mean}:
                return mean, self.variance
            case "beta", {"a": a, "b": b}:
                bottom = compound("*", squared(a + b), a + b + 1)
                return over(a, compound("+", a, b)), over(compound("*", a, b), bottom)
            case name, {"a": a, "b": b} if name == INTERVAL:
                return over(compound("+", a, b), 2), over(squared(less(b, a)), 12)
        require(self.name in ("exponential", "gamma"))
        shape = self.arguments.get("shape", 1)
        if "rate" in self.arguments:
            return over(shape, self.rate), over(shape, squared(self.rate))
        scale = divide(1, self.rate)
        return times(shape, scale), times(shape, squared(scale))

    def formula(self, value: Number) -> Term | None:
        """Its density or its mass at a value, where a book has it otherwise than multiplied out."""
        match self.name, [*self.arguments.values()]:
            case "beta", [a, b]:
                scale = divide(gamma(a + b), gamma(a) * gamma(b))
                return times(scale, to_the(value, a - 1), to_the(less(1, value), b - 1))
            case "normal", [mean, _]:
                distance = value if mean == 0 else less(value, mean)
                exponent = CompoundTerm("minus", (over(squared(distance), 2 * self.variance),))
                return over(CompoundTerm("exp", (exponent,)), _root(2 * PI * self.variance))
            case "poisson", [mean]:
                top = times(exp(0 - mean), CompoundTerm("^", (mean, value)))
                return over(top, CompoundTerm("factorial", (value,)))
            case "geometric", [p]:
                return times(p, to_the(1 - p, value - 1))
            case "binomial", [n, p]:
                ways = CompoundTerm("choose", (n, value))
                return times(ways, to_the(p, value), to_the(1 - p, n - value))
            case "negative_binomial", [r, p]:
                ways = CompoundTerm("choose", (value - 1, r - 1))
                return times(ways, to_the(p, r), to_the(1 - p, value - r))
            case "exponential", _ if not isinstance(value, Symbolic):
                exponent = CompoundTerm("minus", (compound("*", self.rate, value),))
                return times(self.rate, CompoundTerm("exp", (exponent,)))
        return None


def _root(number: Number) -> Term:
    root = square_root(number)
    return CompoundTerm("sqrt", (number,)) if isinstance(root, Symbolic) else root


def call_term(name: str, arguments: Mapping[str, Term]) -> Term:
    """A family of densities applied to its arguments, which go by name unless it is the beta."""
    if name == "beta":
        return CompoundTerm(name, tuple(arguments.values()))
    named = (CompoundTerm("=", (Identifier(word), value)) for word, value in arguments.items())
    return CompoundTerm(name, tuple(named))
