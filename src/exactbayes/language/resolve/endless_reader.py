"""Reads a query's endless loops, its `long_run` and its `classes`, and finds the steps it needs."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from exactbayes.base.errors import QueryError, Span, UnknownNameError
from exactbayes.base.text import listed, name_text, suggestion
from exactbayes.language.expand import endless_folds
from exactbayes.language.expand.steps import (
    LATE,
    StepFinder,
    Steps,
    ended,
    endless_loop,
    free_names,
    is_endless,
    is_endless_item,
    is_late,
    use_of,
    whole_family_error,
)
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve.endless_checks import is_call_of
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Comprehension, Indexed, Name, parts_within
from exactbayes.model.core.functions import FUNCTIONS, QUERIES
from exactbayes.model.core.queries import misuse
from exactbayes.model.network.timeline import Series, Timeline

FAR_HINT = "ask about an earlier step, or about the `long_run`"
# These ask about the arrows, or change a table, so each step before must be listed.
_NEED_EVERY_STEP = ("do", "separated", "bounds", "independent")


class WrittenFold(NamedTuple):
    """A fold of a `body` over an endless `loop`, whose first index is `start`.

    Each item names some `steps`. Each later one is `read`, and a sum's is multiplied by `discount`.
    """

    body: nodes.Expression
    loop: nodes.Loop
    start: int
    steps: Steps
    read: nodes.Expression
    discount: nodes.Expression | None


class EndlessReader(ABC):
    """What both passes over a query do. `index` is that of the `long_run` that is being read."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.index: str | None = None

    @abstractmethod
    def member(self, name: str) -> str:
        """The name that stands for a member of a family."""

    @abstractmethod
    def fold(self, call: Call, fold: WrittenFold, substitution: Substitution) -> nodes.Expression:
        """What an endless fold becomes."""

    def refuse_whole(self, node: Name | Indexed) -> None:
        if node.text in self.timeline.axes and (isinstance(node, Name) or is_endless(node)):
            raise whole_family_error(node)

    def call(self, call: Call, substitution: Substitution) -> nodes.Expression | None:
        """What a call becomes, or None if it is an ordinary one."""
        function = call.function.text
        if function == "long_run":
            return self._long_run(call, substitution)
        if function == "classes":
            return self._classes(call)
        if function not in FUNCTIONS:
            return call._replace(arguments=(), given=())  # Resolving it reports that.
        for item in call.arguments:
            if is_endless_item(item) and (loop := endless_loop(item.loops)):
                # A definition's loop may have the name of one in the query.
                inner = substitution.with_index(loop.name.text, None)
                return self.fold(call, self._as_fold(call, item, loop, inner), inner)
        return None

    def _long_run(self, call: Call, substitution: Substitution) -> Call:
        outer, self.index = self.index, self._free_index(call, substitution)
        late, span = substitution.with_index(self.index, LATE), substitution.apply(call.span)
        query = late.apply(call.arguments[0])._replace(span=span)
        self.index = outer
        return call._replace(arguments=(query,), span=span)

    def _classes(self, call: Call) -> Call:
        """The call, on the family's member at a late step."""
        match call:
            case Call(_, (Name(family, _, span),), ()):
                if family not in self.timeline.axes:
                    hint = suggestion(family, list(self.timeline.axes), "endless families")
                    message = f"there is no endless family {name_text(family)}"
                    raise UnknownNameError(message, span, hint)
                outer, self.index = self.index, "t"
                member = self.member(Series(family, 0).at(LATE))
                self.index = outer
                return call._replace(arguments=(Name(member, True, span),))
        raise misuse("classes", "`classes` takes the name of a family, with no index", call.span)

    def _as_fold(
        self, call: Call, item: Comprehension, loop: nodes.Loop, outer: Substitution
    ) -> WrittenFold:
        function, index = call.function.text, loop.name.text
        for inner in parts_within(item.body):
            if is_endless(inner) or is_call_of(inner, QUERIES):
                hint = "give the inner loop an upper end, or ask the inner query by itself"
                raise QueryError("this cannot stand within an endless loop", inner.span, hint)
        if function not in endless_folds.FOLDS:
            hint = f"the functions of an endless loop are {listed(endless_folds.FOLDS)}"
            if function in ("max", "min"):
                hint = f"ask what is ever passed, as in any(X[{index}] >= 5 for {index} in 0..)"
            raise QueryError(f"`{function}` needs a loop with an upper end", loop.span, hint)
        if len(call.arguments) > 1:
            hint = "join events with `and` or `or`, and numbers with `+`"
            raise QueryError("an endless loop repeats one thing, with no commas", call.span, hint)
        if len(item.loops) > 1 or loop.condition or call.given:
            hint = (
                f"write {function}(... for {index} in 0..), with any other loop or test inside it"
            )
            raise QueryError("an endless loop stands alone, with no `if`", call.span, hint)
        read, discount = endless_folds.monitored(function, item.body, index)
        hint = (
            f"{index} may count the steps of an endless family, as in X[{index}] and X[{index}-1], "
            f"or be the power of a discount in a sum, as in 0.9^{index}"
        )
        steps = self._steps(read, index, outer, hint)
        start, _ = outer.indices.ends(ended(loop.states, 0), outer.bound)
        return WrittenFold(item.body, loop, start, steps, read, discount)

    def _steps(self, body: nodes.Expression, index: str, outer: Substitution, hint: str) -> Steps:
        """The steps that a body names, which must be all that it makes of an `index`."""
        finder = StepFinder(outer.indices, self.timeline.axes)
        if use := finder.use_of_number(body, {index}):
            self._require_families(body, use, outer)
            raise QueryError(f"this uses the value of {index}, which has no upper end", use, hint)
        steps = finder.relative(body, (), index, outer.bound)
        if steps.is_irregular:
            raise QueryError(f"these steps do not move along with {index}", body.span, hint)
        return steps

    def _require_families(self, body: object, use: Span, outer: Substitution) -> None:
        """Raise an error if a `use` of an index is in a member of no endless family."""
        for part in parts_within(body):
            if not isinstance(part, Indexed) or part.text in self.timeline.axes:
                continue
            if any(name.span is use for name in free_names(part)):
                family = name_text(part.text)
                if part.text in outer.families:
                    hint = f"leave out the upper end where it is declared, as in {family}[0..]"
                    raise QueryError(f"{family} has a last member", part.span, hint)
                hint = suggestion(part.text, list(self.timeline.axes), "endless families")
                raise UnknownNameError(f"there is no family {family}", part.span, hint)

    def _free_index(self, call: Call, outer: Substitution) -> str:
        """The one index of a `long_run` that nothing gives a value."""
        axes = self.timeline.axes
        steps = (
            part.indices[axes.get(part.text, -1) :][:1] if isinstance(part, Indexed) else part
            for part in parts_within(call)
            if isinstance(part, nodes.StateRange)
            or (
                isinstance(part, Indexed) and (part.text in axes or part.text not in outer.families)
            )
        )
        counting = set(map(id, free_names(tuple(steps))))
        free = {name.text for name in free_names(call) if id(name) in counting}
        free -= {*outer.bound, *outer.indices.values}
        match call:
            case Call(_, (Call(Name(function)) as query,), ()) if (
                function in QUERIES and len(free) == 1
            ):
                [index] = free
                for part in parts_within(query):
                    if is_call_of(part, ["do"]) and (use := use_of(part, free)):
                        hint = "to force every step, change the model's rule"
                        raise QueryError("`do` needs a given step", use, hint)
                hint = (
                    f"in `long_run`, {index} only counts steps, as in X[{index}] and X[{index}-1]"
                )
                self._steps(query, index, outer, hint)
                return index
        hint = f"write one such as `long_run P({next(iter(axes))}[t])`, with no `for` for t"
        raise QueryError("`long_run` takes a query with one free index", call.span, hint)


class Needs(EndlessReader):
    """The first pass, which finds the `steps` that a query names, and its `folds`.

    `late` holds what it asks about in the long run, and `varied` the parameters of derivatives.
    """

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self.steps: dict[int, set[Series]] = {}
        self.late: set[Series] = set()
        self.folds: list[WrittenFold] = []
        self.varied: set[str] = set()
        self.needs_every_step = False

    def member(self, name: str) -> str:
        if place := self.timeline.place_of(name):
            series, step = place
            if is_late(step) and not self.index:
                raise QueryError(f"this step of {series.family} is too far", help=FAR_HINT)
            (self.late if is_late(step) else self.steps.setdefault(step, set())).add(series)
        return name

    def call(self, call: Call, substitution: Substitution) -> nodes.Expression | None:
        self.needs_every_step |= call.function.text in _NEED_EVERY_STEP
        match call:
            case Call(Name("derivative"), (_, Name(parameter))):
                self.varied.add(parameter)
        return super().call(call, substitution)

    def fold(self, call: Call, fold: WrittenFold, substitution: Substitution) -> nodes.Expression:
        self.folds.append(fold)
        return nodes.Group((), call.span)
