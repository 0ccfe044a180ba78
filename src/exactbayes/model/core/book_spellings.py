"""How to write the distributions that books spell otherwise, such as `N(0, 1)` or `chi2(4)`."""

import re
from collections.abc import Iterator, Sequence

from exactbayes.model.core.functions import NAMED_ARGUMENTS, OTHER_NAMES
from exactbayes.model.network.distributions import DISTRIBUTIONS

# These mean something else where no distribution stands.
_DISTRIBUTION_NAMES = {
    other: name
    for name, others in {
        "normal": "n mvn bivariate_normal",
        "binomial": "binom",
        "exponential": "exp expo expon",
        "gamma": "ga gam erlang γ",
        "beta": "be",
        "density": "pdf",
        "chi2": "chisq chisquare chisquared chi_square chi_squared χ2",
        "lognormal": "lognorm log_normal",
        "t": "student student_t studentt",
    }.items()
    for other in others.split()
}
# What books call an argument. One that they use for both of its meanings is not here.
_ARGUMENT_NAMES = {
    other: name
    for name, others in {
        "mean": "mu μ m loc",
        "sd": "sigma σ s std stdev",
        "variance": "var sigma2",
        "corr": "rho ρ cor correlation",
        "rate": "lambda lam λ",
        "shape": "alpha α",
    }.items()
    for other in others.split()
}
# What to write for a distribution that the language lacks. `{0}` is the variable.
_LACKING = {
    "lognormal": "declare `variable Log{0} ~ normal(mean=0, sd=1)`, with the mean and sd of the "
    "logarithm, and `define {0} = exp(Log{0})`",
    "weibull": "for shape k and scale s, write "
    "density(k/s * ({0}/s)^(k - 1) * exp(-({0}/s)^k), {0} > 0)",
    "pareto": "for shape k and least value m, write density(k * m^k / {0}^(k + 1), {0} > m)",
    "rayleigh": "for scale s, write density({0}/s^2 * exp(-{0}^2/(2 * s^2)), {0} > 0)",
    "laplace": "for mean m and scale s, write density(exp(-abs({0} - m)/s) / (2 * s))",
    "cauchy": "for median m and scale s, write density(s / (pi * (s^2 + ({0} - m)^2)))",
    "triangular": "write its density, such as density(min({0}, 2 - {0}), 0 < {0} < 2)",
    "t": "for n degrees of freedom, declare `param c` and write "
    "density(c / (1 + {0}^2/n)^((n + 1)/2))",
}


def _spellings(name: str, arguments: str) -> list[str]:
    """The ways to write a book's distribution: two where books differ, none if it is unknown."""
    name, items = _standard(name), list(_items(arguments))
    if name == "chi2":
        degrees = arguments.rpartition("=")[2].strip()
        return [f"gamma(shape={degrees if degrees.isalnum() else f'({degrees})'}/2, scale=2)"]
    if name in NAMED_ARGUMENTS:
        return [f"{name}({text})" for text in _by_name(NAMED_ARGUMENTS[name], items)]
    return [f"{name}({arguments})"] if name in (*DISTRIBUTIONS, "beta", "density") else []


def advice_on(name: str, arguments: str, variable: str, start: str = "") -> str | None:
    """The hint for a book's distribution of a variable. `start` is the text to put before it."""
    if spellings := _spellings(name, arguments):
        choice = " or ".join(f"`{start}{text}`" if start else text for text in spellings)
        return f"books differ, so write {choice}" if spellings[1:] else f"write {choice}"
    if hint := _LACKING.get(_standard(name)):
        hint = hint.format(variable if variable.isidentifier() else "X")
        return (
            re.sub(r"density\(.*\)$", lambda found: f"`{start}{found[0]}`", hint) if start else hint
        )
    return None


def _standard(name: str) -> str:
    name = name.casefold()
    return _DISTRIBUTION_NAMES.get(name) or OTHER_NAMES.get(name, name)


def _items(arguments: str) -> Iterator[str]:
    """The parts of a text between those of its commas that are in no bracket."""
    depth = start = 0
    for place, sign in enumerate(arguments + ","):
        depth += (sign in "([{") - (sign in ")]}")
        if sign == "," and not depth:
            if item := arguments[start:place].strip():
                yield item
            start = place + 1


def _by_name(places: Sequence[Sequence[str]], items: Sequence[str]) -> list[str]:
    """The arguments with their names, in each way that they may be meant."""
    named, unnamed = {}, []
    for item in items:
        label, value = (
            match.groups() if (match := re.match(r"(\w+) *= *(.*)", item)) else ("", item)
        )
        word = _ARGUMENT_NAMES.get(label.casefold(), label.casefold())
        if word == "corr" or any(word in words for words in places):
            named[word] = value
        else:
            unnamed.append(value)
    readings: tuple[list[str], list[str]] = ([], [])
    for words in places:
        if word := next((word for word in words if word in named), ""):
            texts = [f"{word}={named[word]}"]
        else:
            texts = _meanings(words, unnamed.pop(0) if unnamed else "...")
        readings[0].append(texts[0])
        readings[1].append(texts[-1])
    corr = [f"corr={named['corr']}"] if "corr" in named else []
    return list(dict.fromkeys(", ".join(reading + corr) for reading in readings))


def _meanings(words: Sequence[str], value: str) -> list[str]:
    """What an argument with no name may be. All readings of 1 agree, and a square is a variance."""
    if "variance" in words and value.endswith("^2"):
        return [f"variance={value}"]
    return [f"{word}={value}" for word in (words[:1] if value == "1" else words)]
