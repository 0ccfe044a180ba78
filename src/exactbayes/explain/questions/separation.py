"""The words for separated."""

from collections.abc import Sequence
from itertools import combinations, islice, pairwise

from exactbayes.explain.questions.summaries import pairs_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.derivation import Page, Remark, sentence, words
from exactbayes.model.network.variable import Variable
from exactbayes.queries.separation import DSeparation

_MOST_PATHS = 12
_MOST_SHOWN = 12


class DSeparationWriter(Writer[DSeparation]):
    def write(self, page: Page) -> None:
        question = self.question
        opened = question.ancestors(question.known)
        for start, end in page.first(combinations(question.variables, 2), left_out=pairs_left_out):
            page.heading(words("Paths between {start} and {end}", start=start, end=end))
            paths = list(islice(question.paths(start, end), _MOST_PATHS + 1))
            for path in filter(None, paths[:_MOST_PATHS]):
                page.add(self._verdict(path, opened))
            if not paths:
                page.say("No path joins {start} and {end}.", start=str(start), end=str(end))
            elif len(paths) > _MOST_PATHS or None in paths:
                page.say("This is a summary: there may be more paths than are shown.")
        page.heading(words("Verdict"))
        if found := question.open_path:
            page.say(
                "A path between {start} and {end} is open.", start=str(found[0]), end=str(found[-1])
            )
        else:
            page.say("No path is open.")

    def _drawn(self, path: Sequence[Variable]) -> str:
        parents = self.question.parents
        steps = [f"{'←' if b in parents[a] else '→'} {b}" for a, b in pairwise(path)]
        if len(steps) > _MOST_SHOWN:
            steps = [*steps[:4], "…", *steps[-4:]]
        return " ".join([str(path[0]), *steps])

    def _verdict(self, path: Sequence[Variable], opened: dict[Variable, Variable]) -> Remark:
        """Why a path is blocked or open. `opened` is the given variables and their ancestors."""
        known, drawn = self.question.known, self._drawn(path)
        colliders = []
        for before, node, after in zip(path, path[1:], path[2:]):
            is_collider = {before, after} <= set(self.question.parents[node])
            if not is_collider:
                if node in known:
                    return sentence(
                        "{path}: blocked at {node}, which is given.", path=drawn, node=str(node)
                    )
            elif node not in opened:
                return sentence(
                    "{path}: blocked at the collider {node}, "
                    "since neither it nor a descendant is given.",
                    path=drawn,
                    node=str(node),
                )
            else:
                colliders.append(node)
        if not colliders:
            return sentence("{path}: open.", path=drawn)
        collider = colliders[0]
        if collider in known:
            return sentence(
                "{path}: open, since the collider {node} is given.", path=drawn, node=str(collider)
            )
        return sentence(
            "{path}: open, since the collider {node} has a descendant that is given.",
            path=drawn,
            node=str(collider),
        )
