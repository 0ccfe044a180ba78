"""The words for decide, error, risk and MEU."""

from collections.abc import Sequence

from exactbayes.base.text import state_text
from exactbayes.explain.answers import AnswerColumn
from exactbayes.explain.questions import write_posterior
from exactbayes.explain.questions.summaries import actions_left_out
from exactbayes.explain.questions.writer import Writer, write_undefined
from exactbayes.model.derivation import (
    MOST_TERMS,
    Grid,
    Page,
    Remark,
    Step,
    and_list,
    function_name,
    sentence,
    words,
)
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import Actions, CompoundTerm, Part, State, Term, probability
from exactbayes.queries.decisions import Decision, Policy

# More than this would bury the decision itself.
_MOST_COLUMNS = 6
_MOST_ACTIONS = 30
_LONGEST_CONDITION = 15


class DecisionWriter(Writer[Decision]):
    def columns(self) -> Sequence[AnswerColumn]:
        question = self.question
        if not (question.decides and question.table.variables):
            return ()
        decision = AnswerColumn(words("decision"), question.table)
        if len(question.policy.actions) > _MOST_COLUMNS:
            return [decision]
        given = question.given.terms if len(str(question.given)) <= _LONGEST_CONDITION else ["…"]
        actions = question.policy.actions
        headings: list[Term]
        if question.policy.costs and question.policy.is_utility:
            headings = [
                words("expected utility of {action}", action=state_text(a)) for a in actions
            ]
        elif question.policy.costs:
            headings = [words("risk of {action}", action=state_text(a)) for a in actions]
        else:
            headings = [
                probability([question.variable.fixed(s)], given) for s in range(len(actions))
            ]
        scores = zip(*map(question.scores, question.table.cells))
        tables = (
            question.table._replace(cells=dict(zip(question.table.cells, column)))
            for column in scores
        )
        return [*map(AnswerColumn, headings, tables), decision]

    def details(self) -> Sequence[Step]:
        question = self.question
        if (
            not question.decides
            or question.table.variables
            or len(question.policy.actions) > _MOST_ACTIONS
        ):
            return ()
        headings = (
            (words("action"), measure_of(question.policy))
            if question.policy.costs
            else (question.variable.term, words("probability"))
        )
        return [
            Grid(headings, tuple(zip(map(State, question.policy.actions), question.scores(()))), 1)
        ]

    def write(self, page: Page) -> None:
        question = self.question
        states = [([question.variable.fixed(s)], [(s,)]) for s in range(question.variable.size)]
        for row, value in page.first(question.table.cells.items()):
            given = question.given.at(row)
            if write_undefined(page, given, [value]):
                continue
            write_posterior(page, question.inferred, question.given, row, states)
            if question.policy.is_utility:
                page.heading(self.in_row(words("Expected utility of each action"), row))
            else:
                page.heading(self.in_row(words("Risk of each action"), row))
            risks = write_risks(page, question.policy, question.probabilities(row), given.terms)
            page.heading(self.in_row(words("Verdict"), row))
            if isinstance(value, Actions):
                verdict = _utility_verdict if question.policy.is_utility else _risk_verdict
                page.add(verdict(value, str(given)))
            else:
                name = probability([question.variable.term], given.terms, question.call.function)
                pick = "max" if question.policy.is_utility else "min"
                lowest = [CompoundTerm(pick, tuple(risks))] if 1 < len(risks) <= MOST_TERMS else []
                page.equation(name, *lowest, value, result=True)


def measure_of(policy: Policy) -> str:
    """The heading of a column of what the policy scores its actions by."""
    # Translators: The expected loss of an action.
    return words("expected utility") if policy.is_utility else words("risk")


def write_risks(
    page: Page, policy: Policy, probabilities: Sequence[Number], given: Sequence[Part]
) -> list[Number]:
    """Write each action's risk or expected utility, and return those."""
    risks = list(map(policy.shown, policy.risks(probabilities)))
    if not policy.costs:
        page.say("Every mistake costs 1, so a choice risks the chance that it is wrong.")
    for index, action in page.first(enumerate(policy.actions), MOST_TERMS, actions_left_out):
        if policy.costs:
            payoffs = map(policy.shown, policy.costs[action])
            terms = [CompoundTerm("*", factors) for factors in zip(payoffs, probabilities)]
        else:
            terms = [CompoundTerm("-", (1, probabilities[index]))]
        name = probability(
            [State(action)], given, function_name("EU") if policy.is_utility else "R"
        )
        page.sum(name, terms, risks[index], result=True)
    return risks


def _risk_verdict(best: Actions, given: str) -> Remark:
    names, are_tied = and_list(map(State, best.names)), len(best.names) > 1
    if given and are_tied:
        return sentence(
            "Given {given}, the actions {names} tie for the least risk.", given=given, names=names
        )
    if given:
        return sentence(
            "Given {given}, the action {name} has the least risk.", given=given, name=names
        )
    if are_tied:
        return sentence("Given nothing, the actions {names} tie for the least risk.", names=names)
    return sentence("Given nothing, the action {name} has the least risk.", name=names)


def _utility_verdict(best: Actions, given: str) -> Remark:
    names, are_tied = and_list(map(State, best.names)), len(best.names) > 1
    if given and are_tied:
        return sentence(
            "Given {given}, the actions {names} tie for the greatest expected utility.",
            given=given,
            names=names,
        )
    if given:
        return sentence(
            "Given {given}, the action {name} has the greatest expected utility.",
            given=given,
            name=names,
        )
    if are_tied:
        return sentence(
            "Given nothing, the actions {names} tie for the greatest expected utility.", names=names
        )
    return sentence(
        "Given nothing, the action {name} has the greatest expected utility.", name=names
    )
