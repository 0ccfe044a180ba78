"""map: the jointly most probable assignments."""

from exactbayes.base import limits
from exactbayes.base.text import listed
from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.cases import SummedCases, joint_name, unweighted
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.evidence import Evidence, observing, unconstrained
from exactbayes.inference.maximum import most_probable
from exactbayes.inference.posterior import Posterior, reachable_gaps, same_value
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Page, Step, remark
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, events, keys
from exactbayes.numbers.arithmetic import Number, compare, divide, greatest
from exactbayes.numbers.terms import CompoundTerm, Undefined, Value, all_of, joined, probability
from exactbayes.queries.answers import NO_STATE, AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question


class MostProbableStates(Question):
    """`map`: the assignments of greatest posterior probability, for each row of the conditions."""

    heading = "probability"

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variables = self._variables()
        self.require_rows(self.given.bare)
        # For each row: what was maximised, its winners, and the probability of the conditions.
        self._maxima: dict[Key, tuple[Elimination, Factor, Number]] = {}
        self._remarks: list[Step] = []
        self._unlisted = 0
        cells: dict[Key, Value] = {}
        for row in keys(self.given.bare):
            cells |= {key + row: value for key, value in self._best(row).items()}
        self.table = AnswerTable(self.variables + self.given.bare, cells)
        self.chosen = len(self.variables)
        self.ties = len(cells) + self._unlisted if self._unlisted else None

    def _variables(self) -> tuple[Variable, ...]:
        """The variables to maximise over: those named, or else all that are left open."""
        bare, allowed = self.given.bare, self.given.evidence.allowed
        variables = tuple(self.call.subjects) or tuple(
            variable
            for variable in self.context.network.variables.values()
            if variable.states and variable not in bare and len(allowed.get(variable, ())) != 1
        )
        if not variables:
            raise self.misuse("`map` needs variables, with no states, whose states it can choose")
        self.require_one_side(variables)
        return variables

    def _best(self, row: Key) -> dict[Key, Value]:
        engine, evidence = self.context.engine, self.given.at(row).evidence
        # Only the whole table tells whether an undefined row matters, or can be integrated.
        needs_whole_table = self._meets_a_gap(evidence) or bool(engine.network.priors)
        inferred = Posterior(engine, self.variables if needs_whole_table else (), (), evidence)
        failure = self.attempt(inferred, row, lambda: bool(inferred.row(())))
        if isinstance(failure, Undefined):
            return {(NO_STATE,) * len(self.variables): failure}
        if needs_whole_table:
            source, weights = inferred.numerator_source, inferred.row(())
            top = greatest(weights.values())
            tied = {key: weight for key, weight in weights.items() if not compare(weight, top)}
            best = Factor(self.variables, tied, inferred.top.scale)
        else:
            source = engine.elimination(self.variables, evidence)
            best, ties = most_probable(engine, source)
            if ties > len(best.weights):
                self._unlisted += ties - len(best.weights)
                count = f"{ties:,}" if ties < 10**60 else limits.rough(ties)
                message = f"{count} assignments tie{self.suffix(row)}"
                self._remarks.append(remark(f"{message}; these are {len(best.weights)} of them."))
        mass = divide(inferred.bottom.weights[()], inferred.bottom.scale)
        self._maxima[row] = source, best, mass
        value = divide(divide(next(iter(best.weights.values())), best.scale), mass)
        return dict.fromkeys(best.weights, value)

    def details(self) -> list[Step]:
        return self._remarks

    def _meets_a_gap(self, evidence: Evidence) -> bool:
        """Whether some assignment that can occur rests on an undefined row of a table."""
        engine = self.context.engine
        if not (gaps := reachable_gaps(engine, self.variables, evidence)):
            return False
        whole = evidence.joined(unconstrained(self.variables))
        return not same_value(engine.joint((), whole, gaps), (), engine.joint((), whole), ())

    def derive(self, page: Page) -> None:
        for row in page.first(keys(self.given.bare)):
            if row in self._maxima:
                self._derive_row(page, row, *self._maxima[row])

    def _derive_row(
        self, page: Page, row: Key, source: Elimination, best: Factor, mass: Number
    ) -> None:
        variables, given = self.variables, self.given.at(row)
        page.heading("Assumptions")
        tables = self.context.engine.relevant(variables, given.evidence)
        write_assumed(page, self.context.network, tables)
        page.heading("Method")
        used = [table.variable for table in tables]
        if hidden := [v for v in used if v not in variables and v not in given.evidence.allowed]:
            page.remark(f"Sum out {listed(hidden)}.")
        page.remark(
            f"Remove {listed(variables)} in turn, keeping the greatest product in place of a sum; "
            "then trace back which states gave it."
        )
        for key, weight in page.first(best.weights.items(), noun="tied assignment"):
            states, joint = events(variables, key), divide(weight, best.scale)
            within = unweighted(given).joined(observing(variables, key))
            cases = SummedCases(self.context.network, source, given, within)
            page.heading(f"The assignment {joined(all_of(states))}")
            name = joint_name([*states, *given.only("event").clause_terms], given)
            if cases.each is None:
                page.equation(name, joint)
            else:
                cases.write(page)
                cases.write_sum(page, name, within, joint)
            if given.only("event", "likelihood").each:
                page.equation(joint_name(given.only("event").terms, given), mass)
                name, value = probability(all_of(states), given.terms), self.table.cells[key + row]
                page.equation(name, CompoundTerm("/", (joint, mass)), value, result=True)
