"""The working of the best decision rule on real variables and endless counts."""

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.questions.summaries import regions_left_out
from exactbayes.model.derivation import MOST_TERMS, Equation, Page, words
from exactbayes.model.network.variable import labels, terms_of
from exactbayes.numbers.piecewise.slabs import Edge, Slab
from exactbayes.numbers.terms import Actions, Identifier, Solution, Term
from exactbayes.queries.decision_rule import DecisionRule, DecisionStretch

_MOST_STATES = 6


def write_rule(page: Page, rule: DecisionRule, heading: str) -> list[Term]:
    """Write where each action is best. The result is what each region adds to the answer."""
    page.heading(words("Assumptions"))
    write_assumed(page, rule.inferred.engine.network, rule.inferred.tables)
    page.heading(heading)
    page.say(
        "The weight of a state is its probability times its density. In each region the best "
        "action is taken, and its loss or gain under those weights is added up over the region."
    )
    last_densities = None
    for stretch in page.first(rule.stretches, MOST_TERMS, regions_left_out):
        _write_stretch(page, rule, stretch, stretch.densities != last_densities)
        last_densities = stretch.densities
    return [rule.policy.shown(stretch.lost) for stretch in rule.stretches]


def _write_stretch(
    page: Page, rule: DecisionRule, stretch: DecisionStretch, with_densities: bool
) -> None:
    """Regions repeat each other's lines, so these go straight onto the page."""
    policy = rule.policy
    steps = [*map(Equation, zip(terms_of(rule.finite), labels(rule.finite, stretch.states)))]
    steps += [Equation((Identifier(s.name), value)) for s, value in stretch.determined.items()]
    if stretch.interval:
        where = Solution(stretch.free[0].name, (stretch.interval,))
        # Translators: A set of outcomes: a part of a Venn diagram, or a range of observed values.
        steps.append(Equation((words("region"), where), ":", True))
    else:
        steps += [side for slab in sorted(stretch.region.slabs, key=str) for side in _sides(slab)]
    if with_densities and rule.variable.size <= _MOST_STATES:
        steps += [
            Equation((words("weight of {state}", state=rule.variable.fixed(state)), density), ":")
            for state, density in enumerate(stretch.densities)
        ]
    steps.append(Equation((words("decision"), Actions((policy.actions[stretch.action],))), ":"))
    if stretch.free and stretch.risk != 0:
        is_sum = all(symbol.is_whole for symbol in stretch.free)
        # Translators: A label before a formula: the summand, or the integrand.
        label = words("to be summed") if is_sum else words("to be integrated")
        steps.append(Equation((label, policy.shown(stretch.risk)), ":"))
    # Translators: Labels: the part of the expected loss that one case adds. Of a utility it is
    # "gained".
    outcome = words("gained") if policy.is_utility else words("lost")
    steps.append(Equation((outcome, policy.shown(stretch.lost)), result=True))
    page.steps += steps


def _sides(slab: Slab) -> list[Equation]:
    """The inequalities that bound a slab."""
    return [
        Equation(
            (slab.direction, bound.value), relation + ("=" if bound.edge is Edge.CLOSED else "")
        )
        for bound, relation in ((slab.low, ">"), (slab.high, "<"))
        if bound
    ]
