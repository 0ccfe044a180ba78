"""What the working calls each named distribution."""

from exactbayes.model.derivation import words
from exactbayes.model.network.distributions import INTERVAL


def distribution_heading(name: str) -> str:
    """The heading of a section about the distribution that a model calls `name`."""
    headings = {
        "bernoulli": words("The Bernoulli distribution"),
        "beta": words("The beta distribution"),
        "binomial": words("The binomial distribution"),
        "exponential": words("The exponential distribution"),
        "gamma": words("The gamma distribution"),
        "geometric": words("The geometric distribution"),
        "hypergeometric": words("The hypergeometric distribution"),
        "negative_binomial": words("The negative binomial distribution"),
        "normal": words("The normal distribution"),
        "poisson": words("The Poisson distribution"),
        "uniform": words("The uniform distribution"),
    }
    other = words("The distribution {name}", name=name)
    return headings.get("uniform" if name == INTERVAL else name, other)
