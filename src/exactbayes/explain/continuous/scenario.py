"""A model as it reads once some of its variables are supposed to have given values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, TypeVar

from exactbayes.base.errors import Error
from exactbayes.explain.cases import Case
from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.explain.continuous.laws import NamedLaw
from exactbayes.inference.conditions import Condition, Conditions, conditions_of
from exactbayes.inference.engine import Engine, owners_of
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.means import weighted_sums
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    NumericVariableValue,
    ParameterValue,
    QuotedExpression,
    VariableValue,
    evaluate,
    parameters_in,
    plain_variable,
    variables_in,
)
from exactbayes.model.core.operators import OPERATIONS, SETTLING_VALUES
from exactbayes.model.core.queries import (
    EventClause,
    FeatureObservation,
    FixedState,
    ForcedValue,
    Measurement,
)
from exactbayes.model.densities.families import FAMILIES
from exactbayes.model.densities.laws import JOINT_NORMAL
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.densities.tables import DensityTable, JointMember
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, UndefinedError, divide, symbols_of
from exactbayes.numbers.piecewise.branching import Outcome, joined_outcomes, outcomes
from exactbayes.numbers.piecewise.piecewise import Piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.terms import FunctionTerm, Part, all_of, probability

T = TypeVar("T")

_MOST_DEFINITIONS = 12
_MOST_BRANCHES = 100


class Fixing(NamedTuple):
    """What a condition holds one variable to: a state's position, or a number."""

    variable: Variable
    value: Any


@dataclass(frozen=True)
class Scenario:
    """A model under the conditions that are `given`.

    All that they do is to fix the finite variables of `case` and the numeric ones that are `known`,
    and to give some variables `posteriors` in place of their priors.
    """

    engine: Engine
    given: Conditions = field(default_factory=Conditions)
    case: Case = field(default_factory=dict)
    known: Mapping[VariableSymbol, Number] = field(default_factory=dict)
    posteriors: Mapping[Variable, NamedLaw] = field(default_factory=dict)

    @property
    def network(self) -> BoundNetwork:
        return self.engine.network

    def table(self, variable: Variable) -> Conditional:
        return self.network.conditionals.get(variable) or self.network.priors[variable.name]

    def is_fixed(self, variable: Variable) -> bool:
        return variable in self.case or variable.symbol in self.known

    def name(
        self, subjects: Iterable[Part], function: str = "P", also: Iterable[Part] = ()
    ) -> FunctionTerm:
        """The term for a query under these conditions, and `also` some more."""
        shown = subjects if function == "Cov" else all_of(subjects)
        return probability(shown, all_of([*also, *self.given.clause_terms]), function)

    def fixing(self, fixings: Iterable[Fixing]) -> "Scenario":
        """This scenario with more variables fixed, and the same conditions."""
        case, known = dict(self.case), dict(self.known)
        for variable, value in fixings:
            if variable.is_numeric:
                point = {symbol_of(variable): value}
                known = {symbol: substituted(v, point) for symbol, v in known.items()} | point
            else:
                case[variable] = value
        return replace(self, case=case, known=known)

    def supposing(self, conditions: Sequence[Condition]) -> "Scenario":
        """This scenario with more conditions, and with whatever they fix."""
        fixed = self.fixing(filter(None, map(self.fixed_by, conditions)))
        return replace(fixed, given=Conditions([*self.given.members, *conditions]))

    def state_condition(self, variable: Variable, state: int) -> Condition:
        network = self.network
        return conditions_of([FixedState(variable, state)], network, network.values).members[0]

    def fixed_by(self, condition: Condition) -> Fixing | None:
        """The one variable that a condition holds to one value, if it does just that."""
        clause, evidence, _ = condition
        if isinstance(clause, FeatureObservation | ForcedValue):
            return next((Fixing(*pair) for pair in evidence.known.items()), None)
        if isinstance(clause, FixedState):
            is_defined = isinstance(self.table(clause.variable), DefinedTable) and not clause.forced
            return None if is_defined else Fixing(clause.variable, clause.state)
        mentioned = self.mentioned([condition])
        if len(mentioned) != 1 or not isinstance(self.table(mentioned[0]), _PRIMITIVE):
            return None
        [variable] = mentioned
        if self.is_fixed(variable):
            return None
        try:
            if isinstance(clause, Measurement):
                return Fixing(variable, root_of(self.value(clause.difference), symbol_of(variable)))
            match self.regions([condition]) if variable.is_count else ():
                case [Region(slabs)] if len(slabs) == 1:
                    [slab] = slabs
                    if slab.low and slab.is_point:
                        value = root_of(slab.direction - slab.low.value, symbol_of(variable))
                        return Fixing(variable, value)
        except (UnsuitedError, Error):
            pass
        return None

    def mentioned(self, conditions: Iterable[Condition]) -> list[Variable]:
        """The variables that some conditions name, with any parameters that have priors."""
        named: list[Variable] = []
        for clause, _, _ in conditions:
            if isinstance(clause, EventClause):
                named += self.named_in(clause.event)
            elif isinstance(clause, Measurement):
                named += self.named_in(clause.difference)
            else:
                named.append(clause.variable)
        return list(dict.fromkeys(named))

    def variable_of(self, expression: Expression) -> Variable | None:
        """The variable, or the parameter with a prior, that an expression is just the value of."""
        if isinstance(expression, ParameterValue):
            return next(iter(self.named_in(expression)), None)
        return plain_variable(expression)

    def named_in(self, expression: Expression) -> list[Variable]:
        names = parameters_in(expression)
        priors = [table.variable for name, table in self.network.priors.items() if name in names]
        return [*variables_in([expression]), *priors]

    def causes(self, variable: Variable) -> list[Variable]:
        """The variables that one variable's table depends on."""
        if variable in self.posteriors or variable.role == "link":
            return []
        table = self.table(variable)
        if isinstance(table, DefinedTable):
            return self.named_in(table.expression)
        if isinstance(table, JointMember):
            return [table.first]
        hidden = (v for v in self.network.hidden.get(variable, ()) if v.role == "link")
        causes = (*table.parents, *owners_of(table.symbols), *hidden)
        return [cause for cause in causes if cause is not variable]

    def ancestry(self, variables: Iterable[Variable]) -> list[Variable]:
        """These variables and all that they rest on, but for what is fixed. Parents come first."""

        def causes(variable: Variable) -> list[Variable]:
            return [] if self.is_fixed(variable) else self.causes(variable)

        places = self.network.places
        reached = (v for v in reach(variables, causes) if not self.is_fixed(v))
        return sorted(reached, key=lambda variable: places.get(variable, -1))

    def random(self, variables: Iterable[Variable]) -> list[Variable]:
        """The `ancestry` without its definitions. No draw from an urn may be in it."""
        reached = self.ancestry(variables)
        require(all(variable.role != "link" for variable in reached))
        random = [v for v in reached if not isinstance(self.table(v), DefinedTable)]
        require(len(reached) - len(random) <= _MOST_DEFINITIONS)
        return random

    def separated(
        self, conditions: Conditions, targets: Sequence[Variable]
    ) -> tuple["Scenario", list[Condition]]:
        """A scenario with each condition that only picks the targets' rows, and the other ones."""
        forced = self.supposing(conditions.only("do").members)
        others = list(conditions.only("event", "likelihood").members)
        fixings = [forced.fixed_by(condition) for condition in others]
        places = {n for n, fixing in enumerate(fixings) if not fixing or fixing[0] not in targets}
        while True:
            # A fixed variable tells of its causes, and any other condition of all that it rests on.
            scenario = forced.fixing(fixing for n in places if (fixing := fixings[n]))
            rest = [condition for n, condition in enumerate(others) if n not in places]
            linked = set(scenario.ancestry([*targets, *forced.mentioned(rest)]))
            informative = set()
            for n in places:
                fixing = fixings[n]
                sources = forced.causes(fixing[0]) if fixing else forced.mentioned([others[n]])
                if not linked.isdisjoint(scenario.ancestry(sources)):
                    informative.add(n)
            if not informative:
                return forced.supposing([others[n] for n in sorted(places)]), rest
            places -= informative

    def row(self, table: Conditional) -> Key:
        """The row of a table whose parents are all fixed, or are defined by what is."""
        return tuple(map(self.state, table.parents))

    def state(self, variable: Variable) -> int:
        if variable in self.case:
            return self.case[variable]
        table = self.table(variable)
        if not isinstance(table, DefinedTable):
            raise UnsuitedError
        value = self.value(table.expression)
        if isinstance(value, bool):
            return 0 if value else 1
        require(value in variable.labels)
        return variable.labels.index(value)

    def law(self, variable: Variable) -> NamedLaw | None:
        """A variable's named distribution, whose arguments may vary with its numeric parents."""
        if variable in self.posteriors:
            return self.posteriors[variable]
        table = self.table(variable)
        holder = self.table(table.first) if isinstance(table, JointMember) else table
        if self.is_fixed(variable) or not self.case.keys() >= set(holder.parents):
            return None
        if named := holder.distribution(self.row(holder)):
            name, arguments = named.name, dict(zip(DISTRIBUTIONS[named.name].arguments, named[1]))
        elif isinstance(holder, DensityTable):
            name, written, *_ = holder.law(self.row(holder))
            if name == JOINT_NORMAL and not any(map(self.is_fixed, holder.members)):
                name, place = "normal", holder.members.index(variable)
                written = {k[1]: v for k, v in written.items() if k != "corr" and k[0] == place}
            if name not in FAMILIES:
                return None
            arguments = {word: resolve(number, holder.values) for word, number in written.items()}
        else:
            return None
        if any(isinstance(number, Piecewise) for number in arguments.values()):
            return None
        return NamedLaw(name, {word: substituted(n, self.known) for word, n in arguments.items()})

    def constant_law(self, variable: Variable) -> NamedLaw | None:
        """A variable's named distribution, if no other variable is in its arguments."""
        law = self.law(variable)
        return None if not law or any(map(symbols_of, law.arguments.values())) else law

    def value(self, expression: Expression) -> Any:
        """An expression in the random variables. It may compare, under `branches`."""
        return evaluate(
            expression,
            self._leaf,
            lambda operation, operands: OPERATIONS[operation.operator](*operands),
            lambda value: value,
            SETTLING_VALUES,
        )

    def _leaf(self, leaf: Any) -> Any:
        match leaf:
            case QuotedExpression(expression):
                return self.value(expression)
            case Aggregate(monoid, items):
                return monoid.of(map(self.value, items))
            case VariableValue(variable, values):
                return values[self.state(variable)]
            case ParameterValue(name):
                return substituted(self.network.values[name], self.known)
            case NumericVariableValue(variable, number):
                table = self.table(variable)
                if isinstance(table, DefinedTable) and not self.is_fixed(variable):
                    return self.value(table.expression)
                return substituted(number, self.known)
            case Constant(value):
                return value
        raise UnsuitedError

    def holds(self, conditions: Iterable[Condition]) -> bool:
        """Whether some events all hold. It may compare, under `branches`."""
        for clause, _, _ in conditions:
            if isinstance(clause, FixedState):
                if self.state(clause.variable) != clause.state:
                    return False
            elif not isinstance(clause, EventClause):
                raise UnsuitedError
            elif not self.value(clause.event):
                return False
        return True

    def regions(self, conditions: Sequence[Condition], truth: bool = True) -> list[Region]:
        """Regions that do not overlap, and on which some events all hold, or else do not."""
        found = branches(lambda: self.holds(conditions))
        require(not any(isinstance(result, Error) for _, result in found))
        return [region for region, result in found if result is truth]

    def probability(self, conditions: Sequence[Condition]) -> Number:
        """The engine's probability of some events."""
        event = Conditions(conditions).evidence
        return Posterior(self.engine, (), (), self.given.evidence, event).probability((), ())

    def mean(self, number: Number, also: Sequence[Condition] = ()) -> Number:
        """The engine's mean of a function of numeric variables, `also` under more conditions."""
        evidence = self.given.evidence.joined(Conditions(also).evidence)
        targets = Evidence(dict.fromkeys(owners_of(symbols_of(number)), frozenset()))
        inferred = Posterior(self.engine, (), (), evidence, definitions=targets)
        weighted = weighted_sums(inferred, lambda _: number).get((), 0)
        return divide(weighted * inferred.denominator.scale, inferred.denominator.weights[()])

    def covariance(self, one: Number, other: Number, also: Sequence[Condition] = ()) -> Number:
        return self.mean(one * other, also) - self.mean(one, also) * self.mean(other, also)


_PRIMITIVE = DensityTable | JointMember


def branches(compute: Callable[[], T], within: Region = EVERYWHERE) -> list[Outcome[T | Error]]:
    """What `compute` gives on each of a few regions, or the error where it has no value."""
    runs = count(1)

    def counted() -> T:
        require(next(runs) <= _MOST_BRANCHES)
        return compute()

    found = joined_outcomes(outcomes(counted, within, is_soft=True, caught=(UndefinedError,)))
    require(all(region.variables <= within.variables for region, _ in found))
    return found


def unbranched(compute: Callable[[], T], within: Region = EVERYWHERE) -> T:
    """What `compute` gives, which must be one formula all over a region."""
    results = {result for _, result in branches(compute, within)}
    result = results.pop()
    if results or isinstance(result, Error):
        raise UnsuitedError
    return result


def line_of(number: Number, symbol: VariableSymbol) -> tuple[Number, Number]:
    """The intercept and the constant slope of a number that is linear in a variable."""
    coefficients = coefficients_of(number, symbol) or []
    require(len(coefficients) == 2 and not symbols_of(coefficients[1]))
    return coefficients[0], coefficients[1]


def root_of(number: Number, symbol: VariableSymbol) -> Number:
    intercept, slope = line_of(number, symbol)
    return divide(0 - intercept, slope)


def is_measurement(condition: Condition) -> bool:
    """Whether a condition gives a real quantity one value, and so is weighed by a density."""
    is_observed = isinstance(condition.clause, FeatureObservation) and condition.evidence.known
    return bool(is_observed) or isinstance(condition.clause, Measurement)
