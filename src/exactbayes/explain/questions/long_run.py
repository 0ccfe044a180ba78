"""The words for long_run, where the start is not known."""

from exactbayes.base.text import listed
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.derivation import Page
from exactbayes.queries.long_run import LongRun


class LongRunWriter(Writer[LongRun]):
    def write(self, page: Page) -> None:
        starts = listed(map(str, self.question.starts))
        page.say("The answer is the same for every state of {starts}.", starts=starts)
