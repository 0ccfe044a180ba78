"""The words for solve."""

from exactbayes.explain.questions.writer import in_cell
from exactbayes.explain.working import page_for, write_questions
from exactbayes.model.derivation import Grid, Step, words
from exactbayes.numbers.terms import Identifier, Solution
from exactbayes.queries.solving import RangeVerdict, SolvedComparison


def working_of_solution(solved: SolvedComparison) -> list[Step]:
    """The working of what is compared, and then the outcome on each range of the parameter."""
    page = page_for(solved.query, solved.setting.network)
    if formulas := solved.formulas():
        write_questions(page, formulas)
    outcomes = {
        RangeVerdict.HOLDS: words("it holds"),
        RangeVerdict.FAILS: words("it fails"),
        RangeVerdict.UNDEFINED: words("the query is undefined"),
        RangeVerdict.INVALID_MODEL: words("the model is not valid"),
    }
    for key in page.first(solved.table.cells):
        page.heading(in_cell(words("Range by range"), solved.table, key))
        page.say(
            "The outcome can change only at a root of something that the model or the query "
            "compares. Each root, and each range between two, is tested exactly."
        )
        rows = tuple(
            (Solution(solved.name, (interval,)), outcomes[finding])
            for finding, interval in solved.findings(key)
        )
        page.add(Grid((Identifier(solved.name), words("outcome")), rows, 1, False))
    return page.steps
