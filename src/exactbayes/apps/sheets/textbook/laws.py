"""A distribution in words, where books differ on what its sign means."""

from exactbayes.apps.sheets.textbook.calls import in_order, named_arguments
from exactbayes.apps.sheets.textbook.expressions import Typesetter
from exactbayes.language.syntax import nodes
from exactbayes.model.derivation import Remark, sentence


def law_in_words(call: nodes.Call, setter: Typesetter) -> Remark | None:
    """A noun phrase for a distribution, or None if its sign says enough."""
    call = in_order(call)
    named = {name: setter.form(node).remark for name, node in named_arguments(call).items()}
    arguments = [setter.form(argument).remark for argument in call.arguments]
    match call.function.text, sorted(named), arguments:
        case "normal", ["mean", "sd"], _:
            return sentence(
                "the normal distribution with mean {mean} and standard deviation {sd}",
                mean=named["mean"],
                sd=named["sd"],
            )
        case "normal", ["mean", "variance"], _:
            return sentence(
                "the normal distribution with mean {mean} and variance {variance}",
                mean=named["mean"],
                variance=named["variance"],
            )
        case "normal", ["corr", "mean", "sd"], _:
            return sentence(
                "the normal distribution with means {mean}, standard deviations {sd} and "
                "correlation {corr}",
                mean=named["mean"],
                sd=named["sd"],
                corr=named["corr"],
            )
        case "exponential", ["rate"], _:
            return sentence("the exponential distribution with rate {rate}", rate=named["rate"])
        case "exponential", ["mean"], _:
            return sentence("the exponential distribution with mean {mean}", mean=named["mean"])
        case "gamma", ["rate", "shape"], _:
            return sentence(
                "the gamma distribution with shape {shape} and rate {rate}",
                shape=named["shape"],
                rate=named["rate"],
            )
        case "gamma", ["scale", "shape"], _:
            return sentence(
                "the gamma distribution with shape {shape} and scale {scale}",
                shape=named["shape"],
                scale=named["scale"],
            )
        case nodes.INTERVAL, _, [low, high]:
            return sentence("the uniform density from {low} to {high}", low=low, high=high)
        case "uniform", _, [values]:
            return sentence("the uniform distribution on {set}", set=values)
        case "geometric", _, [p]:
            return sentence(
                "the geometric distribution of the number of trials up to and including the first "
                "success, with success probability {p}",
                p=p,
            )
        case "negative_binomial", _, [r, p]:
            return sentence(
                "the negative binomial distribution of the number of trials up to and including "
                "success number {r}, with success probability {p}",
                r=r,
                p=p,
            )
        case "density", _, _:
            return setter.form(call).remark
    return None
