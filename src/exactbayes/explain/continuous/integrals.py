"""An integral or a sum with its limits, and then its value."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cmp_to_key, partial

from exactbayes.base.errors import Error
from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.explain.continuous.integrands import IteratedIntegral, JointWeight, with_values
from exactbayes.explain.continuous.laws import less, times
from exactbayes.explain.continuous.scenario import Scenario, unbranched
from exactbayes.inference.integration.integrals import DivergenceError, integral
from exactbayes.inference.integration.isolating import Limits
from exactbayes.inference.integration.series import series
from exactbayes.inference.integration.strategy import fully_integrated
from exactbayes.model.derivation import Page, words
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    compare,
    divide,
    is_formula,
    known_sign,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.piecewise import Piecewise, piecewise
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Edge
from exactbayes.numbers.symbolic.closed import ClosedForm, exp, number_of, quotient, substituted
from exactbayes.numbers.symbolic.collecting import collected
from exactbayes.numbers.symbolic.functions import Logarithm
from exactbayes.numbers.symbolic.monomials import CONSTANT, Base, Monomial, VariableSymbol
from exactbayes.numbers.terms import (
    BETWEEN,
    INTEGRAL,
    SERIES,
    CompoundTerm,
    Identifier,
    Term,
    compound,
)

# In characters. A longer step on the way is left out, and a longer integrand is not attempted.
_LONGEST_STEP, _LONGEST_INTEGRAND = 70, 160


class DummyVariables:
    """The names that variables have under an integral: in lower case, where that name is free."""

    def __init__(self, scenario: Scenario, symbols: Iterable[VariableSymbol]) -> None:
        taken = {*scenario.network.variables, *scenario.network.parameters, "d", "e", "pi"}
        self._names: dict[VariableSymbol, str] = {}
        for symbol in symbols:
            lower = symbol.name.lower()
            self._names[symbol] = symbol.name if lower in taken else lower
            taken.add(lower)
        self._values = {
            symbol: _dummy(name, symbol.is_whole) for symbol, name in self._names.items()
        }

    def name(self, symbol: VariableSymbol) -> Term:
        return Identifier(self._names[symbol])

    def shown(self, term: Term) -> Term:
        """A term in these names."""
        return with_values(term, lambda number: _with_powers(substituted(number, self._values)))

    def over_range(self, operator: str, body: Term, symbol: VariableSymbol, limits: Limits) -> Term:
        return CompoundTerm(
            operator, (self.shown(body), self.name(symbol), *map(self.shown, limits))
        )

    def iterated(self, body: Term, cell: IteratedIntegral, start: int = 0) -> Term:
        """The integrals and sums of a cell, without the innermost `start` of them."""
        for symbol, limits in zip(cell.symbols[start:], cell.limits[start:]):
            body = self.over_range(SERIES if symbol.is_whole else INTEGRAL, body, symbol, limits)
        return self.shown(body)


@cache
def _dummy(name: str, is_whole: bool) -> Number:
    """One symbol to a name, so that a line that is written twice is seen to be the same."""
    return number_of(VariableSymbol(name, is_whole))


def _with_powers(number: Number) -> Term:
    """A function of a count as a book has it: with (5/6)^k, and not exp(k log(5/6))."""
    counts = [symbol for symbol in symbols_of(number) if symbol.is_whole]
    if len(counts) != 1:
        return number
    [count] = counts
    terms: list[Term] = []
    for (exponent, powers), coefficient in collected(number, count).items():
        base = exp(divide(exponent, number_of(count)))
        if isinstance(base, ClosedForm):
            return number
        side = known_sign(coefficient) or 1
        factor = side * coefficient * quotient({Monomial(0, powers): 1})
        term = times(factor, CompoundTerm("^", (base, number_of(count))) if base != 1 else 1)
        terms = [term, *terms] if side > 0 else [*terms, CompoundTerm("minus", (term,))]
    has_powers = any(monomial.exponent != 0 for monomial in collected(number, count))
    return compound("+", *terms) if has_powers else number


def by_integral(page: Page, chance: Chance) -> Number:
    """Integrate the joint density over the event, or over its complement if that is plainer."""
    integrand = JointWeight(chance.scenario, chance.events)
    cells, is_complement = plainer_side(integrand)
    page.heading(heading_of(integrand.symbols))
    if not chance.is_part:
        write_laws(page, chance.scenario, chance.variables)
    value, sides = write_cells(page, chance.scenario, cells)
    if not is_complement:
        return chance.conclude(page, value, *sides)
    if len(cells) == 1:
        page.equation(less(1, chance.name), *sides, value)
        sides = [value]
    return chance.conclude(page, 1 - value, *(less(1, side) for side in sides))


def plainer_side(integrand: JointWeight) -> tuple[list[IteratedIntegral], bool]:
    """The cells of the events, or of their complement if those are plainer; and which they are."""

    def effort(choice: tuple[list[IteratedIntegral], bool]) -> tuple[int, int]:
        ranges = (pair for cell in choice[0] for pair in zip(cell.symbols, cell.limits))
        return len(choice[0]), any(s.is_whole and high is INFINITY for s, (_, high) in ranges)

    choices = []
    for truth in (True, False):
        with suppress(UnsuitedError):
            choices.append((integrand.cells(truth=truth), not truth))
        if choices and effort(choices[0]) <= (1, 0):
            break
    require(choices)
    return min(choices, key=effort)


def heading_of(symbols: Sequence[VariableSymbol]) -> str:
    if not symbols:
        return words("Multiplication rule")
    # Translators: A heading over the step in which terms are added up.
    return words("Sum") if all(symbol.is_whole for symbol in symbols) else words("Integral")


def write_laws(page: Page, scenario: Scenario, variables: Iterable[Variable]) -> None:
    """Say what each variable's distribution is, where it has a name."""
    for variable in scenario.ancestry(variables):
        is_joint = any(variable in scenario.causes(cause) for cause in scenario.causes(variable))
        if variable not in scenario.posteriors and not is_joint and (law := scenario.law(variable)):
            page.add(law.statement(variable.term))


def write_cells(
    page: Page, scenario: Scenario, cells: Sequence[IteratedIntegral]
) -> tuple[Number, list[Term]]:
    """The total of some cells, and the sides that lead to it. Several get a line each."""
    if not cells:
        return 0, []
    dummies = DummyVariables(scenario, dict.fromkeys(s for cell in cells for s in cell.symbols))
    cells = in_order(cells)
    require(all(len(str(cell.weight.number)) <= _LONGEST_INTEGRAND for cell in cells))
    values = list(map(value_of_cell, cells))
    if len(cells) == 1:
        return values[0], _sides(cells[0], dummies)
    if any(cell.symbols for cell in cells):
        page.say("This is taken in {count} pieces.", count=str(len(cells)))
    for cell, value in zip(cells, values):
        page.equation(*_sides(cell, dummies), value)
    return total(values), [compound("+", *values)]


def in_order(cells: Sequence[IteratedIntegral]) -> list[IteratedIntegral]:
    """Some cells from left to right, by the lower limit of the outermost variable."""
    cells = sorted(cells, key=lambda cell: [str(end) for ends in cell.limits[::-1] for end in ends])
    starts = [cell.limits[-1].low if cell.limits else 0 for cell in cells]
    if any(map(is_formula, starts)):
        return list(cells)
    rank = cmp_to_key(compare)
    return [cell for _, cell in sorted(zip(starts, cells), key=lambda pair: rank(pair[0]))]


def value_of_cell(cell: IteratedIntegral, number: Number | None = None) -> Number:
    """The integral of a cell's integrand, or of another `number`, by the engine's integrator."""
    region: Region | None = Region().over(*cell.symbols)
    for symbol, limits in zip(cell.symbols, cell.limits):
        region = region and _within(region, symbol, limits)
    number = cell.weight.number if number is None else number
    value = fully_integrated(piecewise([(region, number)]), ()) if region else 0
    if isinstance(value, Piecewise):
        require(all(region.is_infinite for region in value.parts))
        return INFINITY
    return value


def _within(region: Region, symbol: VariableSymbol, limits: Limits) -> Region | None:
    edge, value = Edge.CLOSED if symbol.is_whole else Edge.SOFT, number_of(symbol)
    ends = [(end, side) for end, side in zip(limits, (1, -1)) if not isinstance(end, Infinity)]
    return region.where(*((side * (value - end), edge) for end, side in ends))


def _sides(cell: IteratedIntegral, dummies: DummyVariables) -> list[Term]:
    """A cell's iterated integral, then with each inner one done, then the last antiderivative."""
    sides, function = [dummies.iterated(cell.weight.term, cell)], cell.weight.number
    with suppress(UnsuitedError, DivergenceError, Error):
        for place, (symbol, limits) in enumerate(zip(cell.symbols[:-1], cell.limits)):
            rule = series if symbol.is_whole else integral
            function = unbranched(partial(rule, function, symbol, limits), cell.regions[place])
            require(_is_plain(function))
            sides.append(dummies.iterated(function, cell, place + 1))
        require(cell.symbols and not cell.symbols[-1].is_whole)
        symbol, limits = cell.symbols[-1], cell.limits[-1]
        antiderivative = _antiderivative(function, symbol, limits)
        require(_is_plain(antiderivative))
        sides.append(dummies.over_range(BETWEEN, antiderivative, symbol, limits))
    return sides


def _antiderivative(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The antiderivative that has no constant term."""
    end = VariableSymbol(symbol.name)
    region = _within(Region(), end, limits)
    assert region
    upto = Limits(limits.low, number_of(end))
    area = unbranched(partial(integral, function, symbol, upto), region)
    return substituted(area - collected(area, end).get(CONSTANT, 0), {end: number_of(symbol)})


def _is_plain(function: Number) -> bool:
    """Whether a function is short, and is made of powers, exponentials and logarithms."""
    atoms = function.atoms if isinstance(function, ClosedForm) else ()
    is_elementary = all(
        isinstance(atom, VariableSymbol | Base | Logarithm) for atom in atoms if atom.symbols
    )
    return function is not INFINITY and is_elementary and len(str(function)) <= _LONGEST_STEP
