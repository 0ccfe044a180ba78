"""The words for parameters and factorization."""

from collections.abc import Sequence

from exactbayes.base.languages import count_text
from exactbayes.explain.questions.summaries import tables_cut_short
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.derivation import Page, Remark, Step, and_list, sentence, words
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable, combinations, terms_of
from exactbayes.numbers.terms import compound, probability
from exactbayes.queries.factorization import Factorization, ParameterCount, factor_term

_MOST_VARIABLES = 12
_MOST_COUNTED = 40


class ParameterCountWriter(Writer[ParameterCount]):
    def details(self) -> Sequence[Step]:
        question = self.question
        joint = combinations(table.variable for table in question.free)
        if any(isinstance(table, DrawnTable) for table in question.free):
            return [sentence("A draw counts as none, since its urn settles all its probabilities.")]
        if not joint:
            return []
        # Translators: The count is of free numbers, or parameters.
        return [sentence("The full joint distribution would need {count}.", count=joint - 1)]

    def write(self, page: Page) -> None:
        question = self.question
        page.heading(words("Free numbers in each table"))
        page.say("A row sums to 1, so it has one free number fewer than it has states.")
        network = question.context.network
        if any(table.variable.is_numeric for table in question.free):
            page.say("A named distribution has one for each argument, and a written density none.")
        sizes = [
            (
                factor_term(network, t) if t.variable.is_numeric else t.term,
                t.free_parameters,
                combinations(t.parents),
            )
            for t in question.free
        ]
        rows = [(term, free // count, count, free) for term, free, count in sizes]
        # Translators: Columns: a conditional table, its free numbers in each row, its rows, and all
        # its free numbers.
        headings = [words("table"), words("in each row"), words("rows"), words("parameters")]
        page.table(headings, rows, tables_cut_short, 1, _MOST_COUNTED)
        page.heading(words("Sum"))
        page.sum(
            probability((), (), "parameters"), [row[-1] for row in rows], question.table.cells[()]
        )


class FactorizationWriter(Writer[Factorization]):
    def write(self, page: Page) -> None:
        question = self.question
        if any(question.context.network.hidden.values()):
            page.heading(words("The factors"))
            page.say(
                "There is one for each table, given its parents, and one for each draw or prior."
            )
            return
        network = question.context.network
        if any(network.parents[t.variable] != t.parents for t in question.tables):
            page.heading(words("The factors"))
            page.say("There is one for each table or density, given the variables that it uses.")
            return
        tables = question.tables[:_MOST_VARIABLES]
        order = [table.variable for table in tables]
        joint = probability(terms_of(order))
        full = [probability([v.term], terms_of(order[:index])) for index, v in enumerate(order)]
        page.heading(words("The chain rule, which always holds"))
        if len(question.tables) > len(tables):
            page.say(
                "This is a summary: it covers the first {shown} of {total} variables.",
                shown=str(len(tables)),
                total=count_text(len(question.tables)),
            )
        page.equation(joint, compound("*", *full))
        page.heading(words("What the assumptions remove"))
        for index, table in enumerate(tables):
            if dropped := [variable for variable in order[:index] if variable not in table.parents]:
                page.add(_why_dropped(question.context.network, table, dropped))
                page.equation(full[index], table.term)
        if all(len(table.parents) == index for index, table in enumerate(tables)):
            page.say("Nothing: every variable keeps all those before it.")
        page.heading(words("What is left"))
        page.equation(joint, compound("*", *(table.term for table in tables)))


def _why_dropped(network: Network, table: Conditional, dropped: list[Variable]) -> Remark:
    """Why a table is not conditioned on the `dropped` variables that come before it."""
    name, others, parents = str(table.variable), and_list(dropped), and_list(table.parents)
    if isinstance(table, DefinedTable):
        if table.parents:
            return sentence(
                "{variable} does not need {dropped}: it is defined by {parents} alone.",
                parents=parents,
                variable=name,
                dropped=others,
            )
        return sentence(
            "{variable} does not need {dropped}: it is defined by a constant alone.",
            variable=name,
            dropped=others,
        )
    if (quote := _assumption(network, table.variable, dropped)) is not None:
        return sentence(
            "{variable} does not need {dropped}: {quote}.",
            quote=quote,
            variable=name,
            dropped=others,
        )
    if table.parents:
        return sentence(
            "{variable} does not need {dropped}: its table is conditioned on {parents}.",
            parents=parents,
            variable=name,
            dropped=others,
        )
    return sentence(
        "{variable} does not need {dropped}: its table is conditioned on nothing.",
        variable=name,
        dropped=others,
    )


def _assumption(network: Network, variable: Variable, dropped: list[Variable]) -> str | None:
    """The model's statement that frees a variable from the `dropped` ones, if it has one."""
    naive, independences, depends = network.assumptions
    if variable in depends:
        return depends[variable][1].text
    if naive and variable.role == "feature":
        return naive.text
    for groups, _, quote in independences:
        others = {v for group in groups if variable not in group for v in group}
        if any(variable in group for group in groups) and not others.isdisjoint(dropped):
            return quote.text
    return None
