"""Estimates of time, in nanoseconds. They choose among ways to an answer, and never touch it.

The figures are for two cores on every machine, so that a query's work is the same everywhere.
"""

from collections.abc import Callable
from typing import TypeAlias

# A progress callback, which is told what share of the work has just been done.
Advance: TypeAlias = Callable[[float], None]

# The unit of `--max-work` is one multiplication on the plain path. Memory counts as work too.
NANOSECONDS_A_UNIT = 250
BYTES_A_UNIT = 4
WORK_PER_CELL = 50
WORK_PER_ROW = 250
# Making a node of a decision diagram is quick, so its memory is what counts.
WORK_PER_NODE = 16
# Reading one cell of a factor into each of the diagrams that are tried.
WORK_PER_GATE_CELL = 150

WORD_BITS = 63
# Each prime has more bits than this.
PRIME_BITS = 22.99
# However small it is, a product by remainders takes this long.
MODULAR_STEP = 90_000
# GMP multiplies two numbers faster than Python does, once their lengths multiply to this.
LONG_PRODUCT = 40_000


def whole_cost(products: float, cells: float, bits: float, other_bits: float) -> float:
    """The time for a product of two tables of whole numbers, which have these lengths in bits."""
    if (both := bits + other_bits) < WORD_BITS:
        return products * 5 + cells * 10
    area = bits * other_bits
    digits = area / 600 if area < LONG_PRODUCT else 50 + area / 5_000
    return products * (60 + both / 25 + digits) + cells * 40


def prime_cost(products: float, cells: float, left: float, right: float) -> float:
    """The time for a product modulo one prime, given the cells of the result and of both tables."""
    matrices = left / products * right / products * cells
    return products / 16 + min(matrices * 80, products / 2) + cells * 1.4 + left + right


def conversion_cost(cells: float, bits: float) -> float:
    """The time for a table's remainders by one more prime.

    Short numbers are their own remainders.
    """
    return cells * (1.2 + bits / 450) if bits >= PRIME_BITS - 1 else 0


def weighing_work(nodes: int, bits: int) -> int:
    """The work of weighing a decision diagram, in whole numbers of this length."""
    return nodes * (8 + bits // 700)


def sloping_work(nodes: int, bits: int) -> int:
    """The work of finding a diagram's slopes, for which every node's numbers are held at once."""
    return nodes * (100 + bits // 12)
