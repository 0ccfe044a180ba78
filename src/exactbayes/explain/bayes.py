"""Bayes' theorem as a table, for a cause that has a prior of its own."""

from collections.abc import Callable, Sequence
from functools import partial

from exactbayes.explain.cases import SummedCases, TableEntry, joint_name, label, unweighted
from exactbayes.explain.hands import hands_of
from exactbayes.explain.problem import ProbabilityProblem, has_one_target
from exactbayes.explain.rows import write_sum
from exactbayes.inference.evidence import observing
from exactbayes.model.derivation import MOST_TERMS, Grid, Page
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
    formed,
    joined,
    probability,
)

_LONGEST_EVIDENCE = 40

# Writes the likelihood of each state of the cause, and gives their values.
_Likelihoods = Callable[[Page], Sequence[Term]]


def write_bayes_table(page: Page, sought: ProbabilityProblem) -> bool:
    cause = has_one_target(sought)
    owners = {table.variable: table for table, _ in sought.inferred.top_source.owned if table}
    if not (cause and sought.divides and cause.size <= MOST_TERMS) or sought.has_priors:
        return False
    table = owners.get(cause) or sought.network.conditionals.get(cause)
    if not isinstance(table, Tabular) or table.parents or not table.row(()):
        return False
    if cause in sought.given.evidence.allowed or not (likelihoods := _likelihoods(sought, cause)):
        return False
    sought.write_assumptions(page)
    page.heading(f"Likelihoods{sought.suffix}")
    values, priors = (
        likelihoods(page),
        [TableEntry(table, (), state) for state in range(cause.size)],
    )
    page.heading(f"Bayes' theorem{sought.suffix}")
    for prior in priors:
        prior.write(page)
    rows: list[tuple[Term, ...]] = [
        (
            label(cause, state),
            prior.shown,
            value,
            (mass := sought.mass((state,))),
            divide(mass, sought.bottom),
        )
        for state, (prior, value) in enumerate(zip(priors, values))
    ]
    headings = cause.term, "prior", "likelihood", "product", "posterior"
    page.add(Grid(headings, (*rows, ("total", "", "", sought.bottom, 1)), 4))
    if not sought.wanted[1:]:
        [wanted] = sought.wanted
        sides: list[Term] = []
        if not (wanted.keys[1:] or sought.given.weighings):
            [(state,)] = wanted.keys
            both = joint_name([cause.fixed(state)], sought.given), _name(sought, cause.fixed(state))
            sides = [CompoundTerm("/", (CompoundTerm("*", both), _name(sought)))]
        top = formed("+", *map(sought.mass, wanted.keys))
        name = probability(all_of(wanted.terms), [*_seen(sought), *sought.given.only("do").terms])
        sides.append(CompoundTerm("/", (top, sought.bottom)))
        page.equation(name, *sides, sought.value(wanted), result=True)
    return True


def _seen(sought: ProbabilityProblem) -> list[Part]:
    """Where it is typeset, a long list is one word."""
    terms = sought.given.only("event", "likelihood").terms
    is_long = terms[1:] and len(text := str(joined(terms))) > _LONGEST_EVIDENCE
    return [Phrase((Identifier("evidence"),), text)] if is_long else terms


def _write_evidence(page: Page, sought: ProbabilityProblem) -> None:
    if _seen(sought) != (terms := sought.given.only("event", "likelihood").terms):
        page.remark("The evidence is ", joined(terms), ".")


def _name(sought: ProbabilityProblem, *hypothesis: Part) -> FunctionTerm:
    given, function = sought.given, "weight" if sought.given.weighings else "P"
    return probability(_seen(sought), [*hypothesis, *given.only("do").terms], function)


def _likelihoods(sought: ProbabilityProblem, cause: Variable) -> _Likelihoods | None:
    given, states = sought.given, range(cause.size)
    names = [_name(sought, cause.fixed(state)) for state in states]
    match [table for table in sought.tables if table.variable is not cause]:
        case [Tabular(parents=[parent]) as table] if (
            sought.is_plain
            and parent is cause
            and sought.gives_only({table.variable: 0})
            and not table.has_gaps
        ):
            return partial(_from_rows, names, table, given.evidence.allowed[table.variable])
    cases = SummedCases(sought.network, sought.inferred.top_source, given, unweighted(given))
    if cases.each is not None:
        return partial(_from_cases, sought, cause, cases)
    if not sought.is_plain or sought.supposed:
        return None
    shares = []
    for state in states:
        hands = hands_of(sought, {cause: state})
        if not (hands and (share := hands.share(sought, given.evidence))):
            return None
        shares.append(share)

    def write(page: Page) -> Sequence[Term]:
        _write_evidence(page, sought)
        for name, share in zip(names, shares):
            page.equation(name, share.term, share.value)
        return [share.value for share in shares]

    return write


def _from_rows(
    names: list[FunctionTerm], table: Tabular, seen: frozenset[int], page: Page
) -> Sequence[Term]:
    """A likelihood that was simply stated needs no line of its own."""
    for state, name in enumerate(names):
        if len(seen) > 1 or (seen and table.worked((state,), min(seen))):
            write_sum(page, name, table, (state,), seen, False)
    return [
        total(TableEntry(table, (state,), own).value for own in seen) for state in range(len(names))
    ]


def _from_cases(
    sought: ProbabilityProblem, cause: Variable, cases: SummedCases, page: Page
) -> Sequence[Term]:
    each = [cases.where(observing([cause], (state,))) for state in range(cause.size)]
    free = [t.variable for t in cases.tables if len({c[t.variable] for c in cases.each or ()}) > 1]
    formula, prior = cases.formula(cause), next(t for t in cases.tables if t.variable is cause)
    page.heading("Numbers from the tables")
    cases.write_entries(page)
    page.heading(f"Likelihoods{sought.suffix}")
    _write_evidence(page, sought)
    if summed := [variable.term for variable in free if variable is not cause]:
        for product in formula:
            page.remark(
                "Each likelihood is the sum, over ",
                *summed[:1],
                *(p for v in summed[1:] for p in (", ", v)),
                ", of ",
                product,
                ", in the cases that meet the condition.",
            )
    elif all(each) and len(cases.tables) + len(sought.given.weighings) > 2:
        page.equation(_name(sought, cause.term), *formula)
    values: list[Term] = []
    for state, own in enumerate(each):
        # What cannot happen may have no rows, or have had its cases left out.
        if TableEntry(prior, (), state).value == 0:
            values.append("—")
            continue
        values.append(total(cases.value(case, cause) for case in own))
        products = [cases.numbers(page, case, cause) for case in own]
        page.sum(_name(sought, cause.fixed(state)), products, values[-1])
    return values
