"""The words for long_run, where the start is not known."""

from exactbayes.explain.questions.writer import Writer
from exactbayes.explain.working import write_questions
from exactbayes.model.derivation import Page, and_list, words
from exactbayes.queries.long_run import LongRun


class LongRunWriter(Writer[LongRun]):
    def write(self, page: Page) -> None:
        write_questions(page, self.question.evaluator)
        page.heading(words("Every start"))
        starts = and_list(map(str, self.question.starts))
        page.say("The answer is the same for every state of {starts}.", starts=starts)
