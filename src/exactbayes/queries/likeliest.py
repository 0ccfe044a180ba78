"""map: the jointly most probable assignments."""

from exactbayes.inference.elimination import Elimination
from exactbayes.inference.empty_rows import meets_an_empty_row
from exactbayes.inference.maximum import most_probable
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, compare, divide, greatest
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import NO_STATE, AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question, impossibility


class MostProbableStates(Question):
    """`map`: the assignments of greatest posterior probability, for each row of the conditions."""

    is_probability = True

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variables = self._variables()
        self.require_rows(self.given.bare)
        # For each row: what was maximised, its winners, and the probability of the conditions.
        self.maxima: dict[Key, tuple[Elimination, Factor, Number]] = {}
        # For each row that lists only some of its winners: how many tie, and how many it lists.
        self.long_ties: dict[Key, tuple[int, int]] = {}
        cells: dict[Key, Value] = {}
        for row in keys(self.given.bare):
            cells |= {key + row: value for key, value in self._best(row).items()}
        self.table = AnswerTable(self.variables + self.given.bare, cells)
        self.chosen = len(self.variables)
        unlisted = sum(ties - shown for ties, shown in self.long_ties.values())
        self.ties = len(cells) + unlisted if unlisted else None

    def _variables(self) -> tuple[Variable, ...]:
        """The variables to maximise over: those named, or else all that are left open."""
        bare, allowed = self.given.bare, self.given.evidence.allowed
        variables = tuple(self.call.subjects.variables) or tuple(
            variable
            for variable in self.context.network.variables.values()
            if variable.states and variable not in bare and len(allowed.get(variable, ())) != 1
        )
        if not variables:
            raise self.misuse("`map` needs variables, with no states, whose states it can choose")
        self.require_one_side(variables)
        return variables

    def _best(self, row: Key) -> dict[Key, Value]:
        engine, given = self.context.engine, self.given.at(row)
        evidence = given.evidence
        # Only the whole table tells whether an undefined row matters, or can be integrated.
        needs_whole_table = meets_an_empty_row(engine, self.variables, evidence) or bool(
            engine.network.priors
        )
        inferred = Posterior(
            engine,
            self.variables if needs_whole_table else (),
            (),
            evidence,
            why_impossible=lambda _: impossibility(engine, given),
        )
        failure = self.attempt(lambda: bool(inferred.row(())))
        if isinstance(failure, Undefined):
            return {(NO_STATE,) * len(self.variables): failure}
        if needs_whole_table:
            source, weights = inferred.numerator_source, inferred.row(())
            top = greatest(weights.values())
            tied = {key: weight for key, weight in weights.items() if not compare(weight, top)}
            best = Factor(self.variables, tied, inferred.numerator.scale)
        else:
            source = engine.elimination(self.variables, evidence)
            best, ties = most_probable(engine, source)
            if ties > len(best.weights):
                self.long_ties[row] = ties, len(best.weights)
        mass = divide(inferred.denominator.weights[()], inferred.denominator.scale)
        self.maxima[row] = source, best, mass
        value = divide(divide(next(iter(best.weights.values())), best.scale), mass)
        return dict.fromkeys(best.weights, value)
