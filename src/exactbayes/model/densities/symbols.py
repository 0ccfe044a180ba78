"""The symbol that stands for a variable which has no list of states."""

from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.piecewise.piecewise import piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region, Tie
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol


class ExtremeSymbol(VariableSymbol):
    """The greatest or the least of several values, each of which is compared with it alone."""


def symbol_of(variable: Variable) -> VariableSymbol:
    """A variable's symbol, which is made when it is first needed."""
    if variable.symbol is None:
        variable.symbol = VariableSymbol(variable.name, variable.is_count, owner=variable)
    symbol: VariableSymbol = variable.symbol
    return symbol


def value_of(variable: Variable) -> Number:
    """A variable as a number to compute with."""
    return number_of(symbol_of(variable))


def held_at(symbol: VariableSymbol, value: Number, within: Region = EVERYWHERE) -> Region | None:
    """The region on which a new variable is defined to equal a value."""
    return within.over(symbol).tied(Tie(number_of(symbol) - value))


def indicator(region: Region | None) -> Number:
    """The weight that is 1 on a region, and 0 elsewhere."""
    return piecewise([(region, 1)]) if region else 0
