"""The working of a query that is too large to write as products: each elimination step."""

from collections.abc import Sequence
from typing import NamedTuple

from exactbayes.base.languages import count_text
from exactbayes.explain.cases import write_stand_in
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.kernel import picker
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import Page, Remark, and_list, plural, words
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, combinations, events, keys, terms_of
from exactbayes.numbers.arithmetic import divide, product
from exactbayes.numbers.terms import Part, Term, compound, probability

_MOST_CELLS = 8
_MOST_TERMS = 4


class _NamedFactor(NamedTuple):
    """A factor, and what the working calls it."""

    name: Term
    factor: Factor


def write_elimination(page: Page, inferred: Posterior, elimination: Elimination) -> None:
    if not page.is_new(elimination):
        return
    # Translators: A heading: the variables that cannot affect the answer are dropped.
    page.heading(words("Pruning"))
    network = inferred.engine.network
    used = {owner.variable for owner, _ in elimination.sourced_factors if owner} | {
        *inferred.evidence.forced
    }
    pruned = [v for v in network.variables.values() if v not in used]
    if pruned:
        page.say(
            "Dropped, since nothing asked or observed depends on them: {variables}.",
            variables=and_list(pruned, most=30),
        )
    else:
        page.say("No variable can be dropped: something asked or observed depends on each.")
    for table, rows in inferred.empty_rows.reached_rows.items():
        write_stand_in(page, table, rows[0])
    if elimination.diagram_nodes:
        _write_diagram(page, elimination.diagram_nodes)
        return
    # Translators: A heading: variable elimination in a Bayesian network.
    page.heading(words("Elimination"))
    variables = (variable for _, factor in elimination.sourced_factors for variable in factor.scope)
    if any(variable.role == "link" for variable in variables):
        # The steps would be about links, which are ours and not the reader's.
        summed = (v for step in elimination.plan.steps for v in step.removed if v.role != "link")
        if order := and_list(summed, most=30):
            page.say(
                "This is a summary: the tables are multiplied, summing out {variables} in turn.",
                variables=order,
            )
        else:
            page.say("This is a summary: the tables are multiplied.")
    else:
        _write_steps(page, elimination)


def _write_diagram(page: Page, nodes: int) -> None:
    # Translators: A heading: a binary decision diagram (BDD), as used for fault trees.
    page.heading(words("Decision diagram"))
    page.say(
        "This is a summary: the definitions are combined into a binary decision diagram, "
        "whose number of nodes is {count}.",
        count=count_text(nodes),
    )
    page.say(
        "Its paths are mutually exclusive cases. The probabilities along each path are multiplied, "
        "and the paths on which the event happens are added."
    )


def _write_steps(page: Page, elimination: Elimination) -> None:
    # A step that removes nothing is only part of the next one that does.
    parts = [
        [_initial_factor(elimination, index)] for index in range(len(elimination.sourced_factors))
    ]
    for step, result in elimination.opening():
        inputs = [part for index in step.inputs for part in parts[index]]
        if step.removed:
            function = f"f{next(page.numbers)}"
            result = result._replace(scale=product(part.factor.scale for part in inputs))
            name = probability(terms_of(result.scope), function=function)
            sources = and_list((part.name for part in inputs), most=8)
            page.say(
                "Sum {variables} out of {factors}, to get {result}.",
                variables=and_list(step.removed),
                factors=sources,
                result=str(name),
            )
            _write_cells(page, function, result, inputs, step.removed)
            inputs = [_NamedFactor(name, result)]
        parts.append(inputs)
    if rest := elimination.plan.steps[len(parts) - len(elimination.sourced_factors) :]:
        page.add(_steps_left_out(len(rest), sum(len(step.removed) for step in rest)))
    elif len(parts[-1]) > 1:
        page.say(
            "Multiply what is left: {factors}.", factors=and_list(part.name for part in parts[-1])
        )


def _steps_left_out(multiplications: int, variables: int) -> Remark:
    if multiplications == 1:
        return plural(
            "This is a summary: 1 more multiplication of tables follows, "
            "which sums out {count} more variable.",
            "This is a summary: 1 more multiplication of tables follows, "
            "which sums out {count} more variables.",
            variables,
        )
    return plural(
        "This is a summary: {multiplications} more multiplications of tables follow, "
        "which sum out {count} more variable.",
        "This is a summary: {multiplications} more multiplications of tables follow, "
        "which sum out {count} more variables.",
        variables,
        multiplications=count_text(multiplications),
    )


def _initial_factor(elimination: Elimination, index: int) -> _NamedFactor:
    def shown(variable: Variable) -> Part:
        states = elimination.evidence.allowed.get(variable, ())
        return variable.fixed(min(states)) if len(states) == 1 else variable.term

    (owner, _), factor = elimination.sourced_factors[index], elimination.factors[index]
    if owner:
        return _NamedFactor(probability([shown(owner.variable)], map(shown, owner.parents)), factor)
    if factor.scope:
        # Translators: An item at {factors}, in a list of the tables that are multiplied. So is "a
        # condition".
        name = words("the condition on {variables}", variables=and_list(factor.scope))
        return _NamedFactor(name, factor)
    return _NamedFactor(words("a condition"), factor)


def _write_cells(
    page: Page,
    function: str,
    result: Factor,
    inputs: Sequence[_NamedFactor],
    removed: tuple[Variable, ...],
) -> None:
    if len(result.weights) > _MOST_CELLS:
        page.say("Its {count} cells are not shown.", count=count_text(len(result.weights)))
        return
    picks = [(part.factor, picker(result.scope + removed, part.factor.scope)) for part in inputs]
    has_few_terms = max(combinations(removed), len(inputs)) <= _MOST_TERMS

    def term(key: Key) -> Term | None:
        if any(pick(key) not in factor.weights for factor, pick in picks):
            return None
        return compound("*", *(divide(f.weights[pick(key)], f.scale) for f, pick in picks))

    for key in sorted(result.weights):
        sides = []
        if has_few_terms:
            products = (term(key + removed_key) for removed_key in keys(removed))
            if terms := [written for written in products if written is not None]:
                sides.append(compound("+", *terms))
        page.equation(
            probability(events(result.scope, key), function=function),
            *sides,
            divide(result.weights[key], result.scale),
        )
