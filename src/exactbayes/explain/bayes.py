"""Bayes' theorem as a table, for a cause that has a prior of its own."""

from collections.abc import Callable, Sequence
from functools import partial

from exactbayes.base.languages import notation_text
from exactbayes.explain.cases import SummedCases, TableEntry, joint_name, label, unweighted
from exactbayes.explain.hands import hands_of
from exactbayes.explain.problem import ProbabilityProblem, sole_target
from exactbayes.explain.rows import write_sum
from exactbayes.inference.evidence import observing
from exactbayes.model.core.queries import Measurement
from exactbayes.model.derivation import MOST_TERMS, Grid, Page, function_name, series, words
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import divide, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Part,
    Phrase,
    Term,
    all_of,
    compound,
    joined,
    probability,
)

_LONGEST_EVIDENCE = 40

# Writes the likelihood of each state of the cause, and gives their values.
_Likelihoods = Callable[[Page], Sequence[Term]]


def write_bayes_table(
    page: Page,
    problem: ProbabilityProblem,
    likelihoods_of: Callable[[ProbabilityProblem, Variable], _Likelihoods] | None = None,
) -> bool:
    """Tabulate prior, likelihood, product and posterior. Return whether that suits.

    `likelihoods_of` gives the writer of a cause's likelihoods, where finite tables do not.
    """
    cause = sole_target(problem)
    owners = {
        table.variable: table
        for table, _ in problem.inferred.numerator_source.sourced_factors
        if table
    }
    if not (cause and problem.divides and cause.size <= MOST_TERMS):
        return False
    table = owners.get(cause) or problem.network.conditionals.get(cause)
    if not isinstance(table, Tabular) or table.parents or not table.row(()):
        return False
    if cause in problem.given.evidence.allowed:
        return False
    write_likelihoods = (likelihoods_of or _likelihoods)(problem, cause)
    if not write_likelihoods:
        return False
    if not likelihoods_of:
        problem.write_assumptions(page)
    problem.write_heading(page, words("Likelihoods"))
    likelihoods = write_likelihoods(page)
    priors = [TableEntry(table, (), state) for state in range(cause.size)]
    problem.write_heading(page, words("Bayes' theorem"))
    for prior in priors:
        prior.write(page)
    rows: list[tuple[Term, ...]] = []
    for state, (prior, likelihood) in enumerate(zip(priors, likelihoods)):
        mass = problem.mass((state,))
        posterior = divide(mass, problem.denominator)
        rows.append((label(cause, state), prior.shown, likelihood, mass, posterior))
    # Translators: The columns of a table of Bayes' rule. The product is the prior times the
    # likelihood.
    headings = cause.term, words("prior"), words("likelihood"), words("product"), words("posterior")
    # Translators: The label of a table's last row, which adds up the rows above.
    page.add(Grid(headings, (*rows, (words("total"), "", "", problem.denominator, 1)), 4))
    if len(problem.wanted) == 1:
        [wanted] = problem.wanted
        sides: list[Term] = []
        if len(wanted.keys) <= 1 and not problem.given.likelihood_conditions:
            [(state,)] = wanted.keys
            both = (
                joint_name([cause.fixed(state)], problem.given),
                likelihood_name(problem, cause.fixed(state)),
            )
            sides = [CompoundTerm("/", (CompoundTerm("*", both), likelihood_name(problem)))]
        top = compound("+", *map(problem.mass, wanted.keys))
        name = probability(
            all_of(wanted.terms), [*_evidence_terms(problem), *problem.given.only("do").terms]
        )
        sides.append(CompoundTerm("/", (top, problem.denominator)))
        page.equation(name, *sides, problem.value(wanted), result=True)
    return True


def _evidence_terms(problem: ProbabilityProblem) -> list[Part]:
    """The terms of the evidence. Where it is typeset, a long list is the one word "evidence"."""
    terms = problem.given.only("event", "likelihood").terms
    if len(terms) > 1:
        text = str(joined(terms))
        if len(text) > _LONGEST_EVIDENCE:
            # Translators: One word for all that was observed, as in P(evidence | Ill=yes).
            return [Phrase((Identifier(words("evidence")),), notation_text(text))]
    return terms


def _write_evidence(page: Page, problem: ProbabilityProblem) -> None:
    terms = problem.given.only("event", "likelihood").terms
    if _evidence_terms(problem) != terms:
        page.say("The evidence is {evidence}.", evidence=joined(terms))


def likelihood_name(problem: ProbabilityProblem, *hypothesis: Part) -> FunctionTerm:
    """The term for the probability of the evidence, given any `hypothesis`."""
    given, function = problem.given, "P"
    if given.likelihood_conditions:
        function = "weight"
    elif any(isinstance(condition.clause, Measurement) for condition in given.members):
        function = "density"
    return probability(
        _evidence_terms(problem), [*hypothesis, *given.only("do").terms], function_name(function)
    )


def _likelihoods(problem: ProbabilityProblem, cause: Variable) -> _Likelihoods | None:
    """A writer of the likelihoods, from table rows, cases or hands, if one of those suits."""
    given, states = problem.given, range(cause.size)
    names = [likelihood_name(problem, cause.fixed(state)) for state in states]
    match [table for table in problem.tables if table.variable is not cause]:
        case [Tabular(parents=[parent]) as table] if (
            problem.is_plain
            and parent is cause
            and problem.gives_only({table.variable: 0})
            and not table.has_gaps
        ):
            return partial(_from_rows, names, table, given.evidence.allowed[table.variable])
    cases = SummedCases(
        problem.network, problem.inferred.numerator_source, given, unweighted(given)
    )
    if cases.listed is not None:
        return partial(_from_cases, problem, cause, cases)
    if not problem.is_plain or problem.supposed:
        return None
    shares = []
    for state in states:
        hands = hands_of(problem, {cause: state})
        share = hands.share(problem, given.evidence) if hands else None
        if not share:
            return None
        shares.append(share)

    def write(page: Page) -> Sequence[Term]:
        _write_evidence(page, problem)
        for name, share in zip(names, shares):
            page.equation(name, share.term, share.value)
        return [share.value for share in shares]

    return write


def _from_rows(
    names: list[FunctionTerm], table: Tabular, seen: frozenset[int], page: Page
) -> Sequence[Term]:
    """Likelihoods from the rows of one table. One that was simply stated needs no line."""
    for state, name in enumerate(names):
        if len(seen) > 1 or (seen and table.worked((state,), min(seen))):
            write_sum(page, name, table, (state,), seen, False)
    return [
        total(TableEntry(table, (state,), observed).value for observed in seen)
        for state in range(len(names))
    ]


def _from_cases(
    problem: ProbabilityProblem, cause: Variable, cases: SummedCases, page: Page
) -> Sequence[Term]:
    """Likelihoods as sums of products over the cases."""
    cases_by_state = [cases.where(observing([cause], (state,))) for state in range(cause.size)]
    varying = [
        t.variable for t in cases.tables if len({c[t.variable] for c in cases.listed or ()}) > 1
    ]
    formula, prior = cases.formula(cause), next(t for t in cases.tables if t.variable is cause)
    page.heading(words("Numbers from the tables"))
    cases.write_entries(page)
    problem.write_heading(page, words("Likelihoods"))
    _write_evidence(page, problem)
    if summed := [variable.term for variable in varying if variable is not cause]:
        for product in formula:
            page.say(
                "Each likelihood is the sum, over {variables}, of {product}, "
                "in the cases that meet the condition.",
                variables=series(summed),
                product=product,
            )
    elif all(cases_by_state) and len(cases.tables) + len(problem.given.likelihood_conditions) > 2:
        page.equation(likelihood_name(problem, cause.term), *formula)
    values: list[Term] = []
    for state, state_cases in enumerate(cases_by_state):
        # What cannot happen may have no rows, or have had its cases left out.
        if TableEntry(prior, (), state).value == 0:
            values.append("—")
            continue
        values.append(total(cases.value(case, cause) for case in state_cases))
        products = [cases.numbers(page, case, cause) for case in state_cases]
        page.sum(likelihood_name(problem, cause.fixed(state)), products, values[-1])
    return values
