"""The words for classes."""

from collections.abc import Sequence

from exactbayes.explain.answers import AnswerColumn
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.derivation import Page, words
from exactbayes.queries.classes import CommunicatingClasses


class CommunicatingClassesWriter(Writer[CommunicatingClasses]):
    def columns(self) -> Sequence[AnswerColumn]:
        return [
            # Translators: A column's heading: whether no step leaves a class of a chain's states.
            AnswerColumn(words("closed"), self.question.closed),
            # Translators: A column's heading: the period of a class of a chain's states.
            AnswerColumn(words("period"), self.question.periods),
        ]

    def write(self, page: Page) -> None:
        page.heading(words("Communicating classes"))
        page.say("Two states are in one class if the chain can go from each to the other.")
        page.say(
            "A class is closed if no step leaves it. Its states are then recurrent, and the "
            "states of any other class are transient."
        )
        page.say(
            "The period is the greatest common divisor of the numbers of steps in which the chain "
            "can return to a state."
        )
