"""The words for bounds."""

from typing import Any

from exactbayes.explain.joints import write_facts, write_joint
from exactbayes.explain.questions.summaries import tables_left_out
from exactbayes.explain.questions.writer import Writer, in_cell
from exactbayes.inference.facts.joints import Extremum
from exactbayes.inference.facts.knowledge import FactModel
from exactbayes.model.derivation import Page, Remark, and_list, or_list, sentence, words
from exactbayes.model.network.variable import Key, assignment
from exactbayes.numbers.terms import State
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.bounds import Bounds, LinearRatio


class BoundsWriter(Writer[Bounds]):
    def heading(self) -> str:
        # Translators: The headings of columns: the actions that may be best, or a least and a
        # greatest value.
        return words("possible actions") if self.question.decision else words("bounds")

    def write(self, page: Page) -> None:
        for key, (world, examples) in page.first(self.question.choices.items()):
            write_facts(page, world)
            self._write_examples(page, key, world, examples)
            self._write_verdict(page, key, examples)
        for key, ratio in page.first(self.question.ratios.items()):
            write_facts(page, ratio.world)
            write_ends(page, ratio, self.question.table, key)

    def _write_examples(
        self, page: Page, key: Key, world: FactModel, examples: dict[str, Any]
    ) -> None:
        best: dict[Any, list[State]] = {}
        for action, joint in examples.items():
            if joint:
                best.setdefault(tuple(joint.items()), []).append(State(action))
        for cells, actions in page.first(best.items(), left_out=tables_left_out):
            if len(actions) > 1:
                title = words(
                    "A table under which {actions} tie for best", actions=and_list(actions)
                )
            else:
                title = words("A table under which nothing beats {action}", action=actions[0])
            page.heading(in_cell(title, self.question.table, key))
            write_joint(page, world, dict(cells))

    def _write_verdict(self, page: Page, key: Key, examples: dict[str, Any]) -> None:
        table = self.question.table
        # Translators: A heading over the conclusion.
        page.heading(in_cell(words("Verdict"), table, key))
        case = assignment(table.variables, key)
        never = [State(action) for action, joint in examples.items() if not joint]
        actions = or_list(never)
        if never and key:
            page.say("No such table makes {actions} best, for {case}.", actions=actions, case=case)
        elif never:
            page.say("No such table makes {actions} best.", actions=actions)
        is_settled = len(examples) - len(never) == 1
        if is_settled and key:
            page.say("The verdict needs no assumption, for {case}.", case=case)
        elif is_settled:
            page.say("The verdict needs no assumption.")
        elif key:
            page.say("The verdict rests on an assumption, for {case}.", case=case)
        else:
            page.say("The verdict rests on an assumption.")


def write_ends(page: Page, ratio: LinearRatio, table: AnswerTable, key: Key) -> None:
    """Write a cell's least and greatest value, each with a joint table that gives it."""

    def write_end(end: Extremum, heading: str, name: str, if_approached: Remark) -> None:
        page.heading(in_cell(heading, table, key))
        joint = ratio.world.joints.reaching(end, ratio.top, ratio.bottom)
        if joint is None:
            page.add(if_approached)
        write_joint(page, ratio.world, joint or end.joint, (ratio.top, ratio.bottom), name)

    low, high = ratio.ends
    write_end(
        low,
        words("The least value"),
        # Translators: The lower bound of a probability.
        words("least value"),
        sentence(
            "The least value is only approached: in this limit, "
            "a fact's condition has probability 0."
        ),
    )
    write_end(
        high,
        words("The greatest value"),
        words("greatest value"),
        sentence(
            "The greatest value is only approached: in this limit, "
            "a fact's condition has probability 0."
        ),
    )
    page.say("A dual solution, checked in fractions, proves that no table goes further.")
