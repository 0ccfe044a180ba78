"""The words for derivative."""

from exactbayes.base.text import name_text
from exactbayes.explain.questions.writer import Writer, in_cell
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.arithmetic import Symbolic, short_text
from exactbayes.numbers.terms import Undefined
from exactbayes.queries.derivative import Derivative


class DerivativeWriter(Writer[Derivative]):
    def write(self, page: Page) -> None:
        question = self.question
        name, at = name_text(question.parameter), question.context.values[question.parameter]
        for key, value in page.first(question.table.cells.items()):
            if isinstance(value, Undefined):
                continue
            page.heading(in_cell(words("As a formula in {name}", name=name), question.table, key))
            page.equation(question.query.term, question.formulas.cells[key])
            page.heading(in_cell(words("Its derivative"), question.table, key))
            page.equation(question.call.term, question.slopes.cells[key])
            if not isinstance(at, Symbolic):
                title = words("At {name} = {value}", name=name, value=short_text(at))
                page.heading(in_cell(title, question.table, key))
                page.equation(question.call.term, value, result=True)
