"""Chooses, for each part of a weight, which variable to remove next and by which method.

A variable waits in its part until some method keeps the result elementary. Only when nothing else
is left to multiply are the methods tried that bring in tails, and then proved digits.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.text import listed
from exactbayes.inference.integration.bounding import between_bounds
from exactbayes.inference.integration.digits import by_digits
from exactbayes.inference.integration.integrals import integral
from exactbayes.inference.integration.long_polynomials import of_long_polynomial
from exactbayes.inference.integration.polar import circles_in, in_polar
from exactbayes.inference.integration.rewriting import (
    FEW_VALUES,
    along,
    by_offsets,
    by_remainders,
    from_zero,
    oblique_sums,
    sheared,
    with_counts_bounded,
)
from exactbayes.inference.integration.series import series
from exactbayes.inference.integration.substitution import by_tie, parts_at, split_off, ties_on
from exactbayes.model.densities.symbols import ExtremeSymbol
from exactbayes.numbers.arithmetic import Number, UndefinedError, symbols_of
from exactbayes.numbers.piecewise.piecewise import (
    Part,
    has_formulas,
    parts_in,
    piecewise,
    simplified,
)
from exactbayes.numbers.piecewise.regions import Region, Tie
from exactbayes.numbers.piecewise.slabs import linear_part
from exactbayes.numbers.symbolic.closed import ClosedForm, terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.functions import Logarithm
from exactbayes.numbers.symbolic.incomplete import BetaHead, GammaTail
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    NoClosedFormError,
    VariableSymbol,
    atoms_in,
)

Method: TypeAlias = Callable[[], Iterator[Part]]

# With fewer comparisons than this, a change of variable does as well.
_FEWEST_AROUND_A_HUB = 3


def integrated(weight: Number, waiting: Collection[VariableSymbol]) -> Number:
    """A weight without as many of the `waiting` variables as leave it elementary."""
    return _without(weight, variables_in(weight).intersection(waiting), False)


def fully_integrated(weight: Number, kept: Collection[VariableSymbol]) -> Number:
    """A weight without any variable but those that are `kept`."""
    return _without(weight, variables_in(weight).difference(kept), True)


def variables_in(weight: Number) -> frozenset[VariableSymbol]:
    """The variables that a weight is still a density in."""
    return frozenset().union(*(region.variables for region, _ in parts_in(weight)))


def require_few_pieces(pieces: int) -> None:
    what = "this would integrate {} pieces or more"
    hint = "compare fewer variables with each other, or fix some of them"
    limits.require(pieces, limits.INTEGRATED_PIECES, what, None, hint)


def _without(weight: Number, symbols: frozenset[VariableSymbol], is_last: bool) -> Number:
    if not symbols:
        return weight
    # A formula's sign depends on what is assumed of its parameters at the time.
    return (_removed.__wrapped__ if has_formulas(weight) else _removed)(weight, symbols, is_last)


@lru_cache(1_000)
def _removed(weight: Number, removable: frozenset[VariableSymbol], is_last: bool) -> Number:
    """The eliminations of one query share most of their steps, so these are remembered."""
    kept = variables_in(weight) - removable
    finished: list[Part] = []
    pending = parts_in(weight)
    steps = -len(pending)
    while pending:
        require_few_pieces(steps := steps + len(pending))
        smaller: list[Part] = []
        for part in pending:
            symbols = sorted(part[0].variables - kept, key=partial(_cost, part[0]))
            try:
                result = _one_step(part, symbols, is_last) if symbols else None
            except UndefinedError:
                if is_last:
                    raise
                result = None  # A factor still to come may rule out where it is undefined.
            if result is not None:
                smaller += result
            elif symbols and is_last:
                raise _refusal(part, symbols)
            else:
                finished.append(part)
        pending = parts_in(simplified(piecewise(smaller)))
    return simplified(piecewise(finished))


def _cost(region: Region, symbol: VariableSymbol) -> tuple[bool, int, int]:
    """Which variable to try first: one with straight sides, and few of them."""
    slabs, _ = split_off(region, symbol)
    is_curved = any(linear_part(slab.direction) is None for slab in slabs)
    bounds = sum(bound is not None for slab in slabs for bound in (slab.low, slab.high))
    return is_curved, bounds, -symbol.serial


def _one_step(part: Part, symbols: Sequence[VariableSymbol], is_last: bool) -> list[Part] | None:
    """Some parts that add up to this one, and are nearer to having none of these variables."""
    with_tails, is_long = None, False
    for method in _closed_methods(part, symbols):
        if (result := _attempt(method)) is not None:
            varying = symbols if is_last else None
            if not _brings_tails(part, result, varying):
                return result
            with_tails = result if with_tails is None else with_tails
            is_long = is_long or _is_long(result, symbols)
    if with_tails is not None and _meet_only_an_extreme(part[0], symbols):
        return with_tails
    if not is_last:
        return None
    if with_tails is not None and (is_long or _has_hub(part[0], symbols)):
        return with_tails
    long_ways = _as_long_polynomial(part, symbols) if with_tails is None else ()
    for method in chain(long_ways, _changes_of_variable(part, symbols)):
        if (result := _attempt(method)) is not None:
            return result
    if with_tails is not None or len(symbols) > 1 or ties_on(part[0], symbols[0]):
        return with_tails
    return list(between_bounds(part, symbols[0], by_digits))


def _has_hub(region: Region, symbols: Sequence[VariableSymbol]) -> bool:
    """Whether several variables are each compared with just one other, as with their maximum.

    Their tails then leave one integral, over that one.
    """
    held = (symbols_of(slab.direction).intersection(symbols) for slab in region.slabs)
    compared = {each for each in held if len(each) > 1}
    if region.ties or len(compared) < _FEWEST_AROUND_A_HUB or max(map(len, compared)) > 2:
        return False
    return bool(frozenset.intersection(*compared))


def _meet_only_an_extreme(region: Region, symbols: Sequence[VariableSymbol]) -> bool:
    """Whether each variable is compared with a maximum or a minimum, and with nothing else.

    Their tails leave one integral, over that, so nothing is gained if they wait.
    """
    for symbol in symbols:
        slabs, _ = split_off(region, symbol)
        others = {other for slab in slabs for other in symbols_of(slab.direction)} - {symbol}
        if [type(other) for other in others] != [ExtremeSymbol] or ties_on(region, symbol):
            return False
    return True


def _is_long(parts: Sequence[Part], symbols: Sequence[VariableSymbol]) -> bool:
    """Whether a tail's shapes are so large that a change of variable gives too many terms.

    That is still tried if another variable is kept, since digits cannot be proved then.
    """
    if not all(region.variables.issubset(symbols) for region, _ in parts):
        return False
    atoms = atoms_in(*(terms_of(weight) for _, weight in parts))
    return any(isinstance(a, BetaHead | GammaTail) and a.symbols and a.is_long for a in atoms)


def _attempt(method: Method) -> list[Part] | None:
    try:
        return list(method())
    except NoClosedFormError:
        return None


def _closed_methods(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Method]:
    region = part[0]
    for symbol in symbols:
        if len(_values_of(region, symbol) or range(limits.LISTED_COUNTS)) <= FEW_VALUES:
            yield partial(_listed, part, symbol)
    for tie, symbol in _pivots(region, symbols):
        if _is_linear(tie, symbol):
            yield partial(by_tie, part, tie, symbol)
    for circles in circles_in(part, symbols):
        yield partial(in_polar, part, circles)
    for symbol in symbols:
        if not ties_on(region, symbol):
            if symbol.is_whole:
                yield partial(between_bounds, from_zero(part, symbol), symbol, series)
            else:
                yield partial(between_bounds, part, symbol, integral)
    for symbol in symbols:
        if _values_of(region, symbol):
            yield partial(_listed, part, symbol)


def _as_long_polynomial(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Method]:
    for symbol in symbols:
        if not (symbol.is_whole or ties_on(part[0], symbol)):
            yield partial(between_bounds, part, symbol, of_long_polynomial)


def _changes_of_variable(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Method]:
    for tie, symbol in _pivots(part[0], symbols):
        yield partial(by_tie, part, tie, symbol)
    yield partial(sheared, part, symbols)
    for direction, symbol, slope in oblique_sums(part, symbols):
        yield partial(_across, part, symbols, direction, symbol, slope)
    for rewrite in (by_offsets, by_remainders, with_counts_bounded):
        yield partial(rewrite, part, symbols)


def _across(
    part: Part,
    symbols: Sequence[VariableSymbol],
    direction: Number,
    replaced: VariableSymbol,
    slope: Number,
) -> Iterator[Part]:
    """A part with a sum as a variable, and without another variable of that sum: a convolution."""
    others = [s for s in symbols if s is not replaced and s in symbols_of(direction)]
    for moved in along(part, direction, replaced, slope):
        results = (_attempt(method) for method in _closed_methods(moved, others))
        plain = (r for r in results if r is not None and not _brings_tails(moved, r, None))
        if (result := next(plain, None)) is None:
            raise NoClosedFormError
        yield from result


def _pivots(region: Region, symbols: Sequence[VariableSymbol]) -> list[tuple[Tie, VariableSymbol]]:
    """The ties that may be solved for each real variable, with the plainest first.

    A definition goes before a measurement, which may turn out to have landed on a mass.
    """
    pivots = []
    for symbol in symbols:
        ties = [] if symbol.is_whole else ties_on(region, symbol)
        pivots += [(tie, symbol) for tie in [t for t in ties if not t.window] or ties]
    return sorted(pivots, key=lambda pivot: _plainness(*pivot))


def _plainness(tie: Tie, symbol: VariableSymbol) -> tuple[Any, ...]:
    serials = sorted(other.serial for other in symbols_of(tie.function))
    return (
        not _is_linear(tie, symbol),
        len(serials),
        serials,
        tie.window.serial if tie.window else 0,
    )


def _is_linear(tie: Tie, symbol: VariableSymbol) -> bool:
    """Whether a tie has a constant slope in a variable."""
    coefficients = coefficients_of(tie.function, symbol) or ()
    return len(coefficients) == 2 and not symbols_of(coefficients[1])


def _values_of(region: Region, symbol: VariableSymbol) -> range | None:
    """The values of a count, if its own slab has two ends."""
    for slab in region.slabs if symbol.is_whole else ():
        if slab.low and slab.high and linear_part(slab.direction) == {symbol: 1}:
            ends: list[Any] = [slab.low.value, slab.high.value]
            return range(int(ends[0]), int(ends[1]) + 1)
    return None


def _listed(part: Part, symbol: VariableSymbol) -> Iterator[Part]:
    """The sum over a count, value by value."""
    values = _values_of(part[0], symbol) or range(0)
    what = f"this sum over {symbol.name} has {{}} terms"
    limits.require(values.stop - values.start - 1, limits.LISTED_COUNTS, what, None)
    for value in values:
        yield from parts_at(part, symbol, value)


def _brings_tails(part: Part, result: list[Part], symbols: Sequence[VariableSymbol] | None) -> bool:
    """Whether a result has a tail or a factorial of one of `symbols`, or of any, that is new.

    No rule integrates those further, so the other ways are tried first.
    """

    def tails(weight: Number) -> set[Atom]:
        atoms = weight.atoms if isinstance(weight, ClosedForm) else set()
        return {
            a for a in atoms if a.symbols and not isinstance(a, VariableSymbol | Base | Logarithm)
        }

    before = {type(atom) for atom in tails(part[1])}
    new = (atom for _, weight in result for atom in tails(weight) if type(atom) not in before)
    return any(symbols is None or not atom.symbols.isdisjoint(symbols) for atom in new)


def _refusal(part: Part, symbols: Sequence[VariableSymbol]) -> NoClosedFormError:
    names = listed(dict.fromkeys(symbol.name for symbol in sorted(symbols, key=lambda s: s.serial)))
    if len(symbols) == 1 or any(tie.window for tie in part[0].ties):
        return NoClosedFormError(
            f"what is measured or defined here cannot be solved for {names}",
            "ask about a range of values, with `<` and `>`",
        )
    return NoClosedFormError(
        f"this leaves {len(symbols)} integrals or sums with no closed form, over {names}, "
        "and digits can be proved for only one",
        "fix some of them, or compare sums and multiples of the variables",
    )
