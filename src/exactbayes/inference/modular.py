"""Carries out products modulo many small primes, and rebuilds the results by their remainders.

This puts long numbers within reach of BLAS. Every double here holds a whole number below 2**53,
so none of its arithmetic rounds. Two quotients are rounded: in `_reduced`, where any whole quotient
leaves a true remainder, and in `_digits`, which has a margin of a quarter.
"""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from itertools import pairwise, starmap
from math import isqrt, prod
from typing import Any, TypeAlias

import numpy as np

from exactbayes.inference.array_tables import Array, Cells, Table, arranged, decoded, support
from exactbayes.inference.costs import PRIME_BITS
from exactbayes.inference.matrix_products import Operand, Product
from exactbayes.numbers.long_numbers import quickest_integer

try:
    from threadpoolctl import ThreadpoolController
except ImportError:  # Then BLAS's own threads are left to share the cores.
    _MOST_THREADS = 1
else:
    _MOST_THREADS, _blas = min(os.cpu_count() or 1, 4), cache(ThreadpoolController)

# Gives a table's remainders by the primes at these places, in a layer for each.
Remainders: TypeAlias = Callable[[slice], Array]


def _sieve(start: int, length: int) -> list[int]:
    is_prime = np.ones(length, bool)
    for divisor in range(2, isqrt(start + length) + 1):
        is_prime[-start % divisor :: divisor] = False
    return [start + offset for offset in np.flatnonzero(is_prime).tolist()]


# The primes lie just below 2**23, so a remainder nearest 0 is at most 2**22.
PRIMES = _sieve(2**23 - 40_000, 40_000)
_MODULI = np.array(PRIMES, np.float64)[:, None]
_INVERSES = 1 / _MODULI
# A sum of this many products of two remainders is below 2**53. So is one over a number's limbs,
# of which so few primes allow fewer than 2**12.
_LONGEST_SUM = 500
_LIMB_BITS = 16
# In a batch of primes, the mean table should have more cells than the first of these, and the
# largest about the second, and never the third.
_FEW_CELLS, _CELLS_AT_ONCE, _MOST_CELLS = 100_000, 400_000, 2_000_000
_BUFFER_CELLS, _FEWEST_GATHERED = 256, 100
# Once glibc has freed a block this large, it reuses smaller ones instead of mapping fresh pages,
# which makes a query on a large network about a quarter slower.
np.empty(30_000_000, np.uint8)


def primes_for(bits: float) -> int:
    """How many primes multiply to more than four times a number of this length."""
    return int((bits + 2) / PRIME_BITS) + 1


def results(
    products: Mapping[int, Product],
    counts: Mapping[int, int],
    tables: Mapping[int, Table],
    outputs: Collection[int],
    advance: Callable[[int, float], None],
) -> dict[int, Array]:
    """The `outputs`, which `products` make from the whole `tables`.

    Each is done modulo its count of primes, which is enough for it and no less than its inputs'.
    """
    remainders: dict[int, Array] = {}

    def remainders_of(count: int, operand: Operand) -> Remainders:
        # A table's axes are put in order once, rather than for each prime.
        index, order, shape, _ = operand
        if index in remainders:
            return _extended(remainders[index].transpose(order).reshape(shape), count)
        return _of_whole_numbers(arranged(tables[index][1], order, shape), tables[index][2], count)

    cells = sum(prod(product.shape[1:]) * counts[index] for index, product in products.items())
    threads = _MOST_THREADS if cells > _FEW_CELLS * (5 + len(counts) / 5) else 1
    with _cores(threads) as parallel_map:
        for count in sorted(set(counts.values())):
            stage = {
                index: product for index, product in products.items() if counts[index] == count
            }
            parts = {
                part
                for product in stage.values()
                for part in product[:2]
                if part.table not in stage
            }
            # Extending is NumPy's work, which threads can share. Converting is mostly Python's.
            known = [part for part in parts if part.table in remainders]
            inputs = dict(zip(known, parallel_map(partial(remainders_of, count), known)))
            inputs |= {part: remainders_of(count, part) for part in parts - inputs.keys()}
            needed_later = {
                o.table for i, product in products.items() if counts[i] > count for o in product[:2]
            }
            needed_later.update(outputs)
            remainders = {
                index: layers for index, layers in remainders.items() if index in needed_later
            }
            remainders |= {
                i: np.empty((count, *stage[i].shape[1:])) for i in needed_later & stage.keys()
            }
            batch_count = _batch_count(stage.values(), count, threads)
            batches = starmap(
                slice, pairwise(count * batch // batch_count for batch in range(batch_count + 1))
            )
            carry_out = partial(_carry_out, stage, inputs, _gathers(stage), remainders)
            for _ in parallel_map(carry_out, batches):
                advance(count, 1 / batch_count)
    return {index: _rebuilt(remainders[index]) for index in outputs}


def _batch_count(products: Collection[Product], count: int, threads: int) -> int:
    """Into how many batches to split the primes.

    Small batches stay in the cache, but each goes through every product.
    """
    sizes = [
        max(prod(part.shape[1:]) for part in (product, *product[:2])) * count
        for product in products
    ]
    batches = min(max(sizes) // _CELLS_AT_ONCE, sum(sizes) // len(sizes) // _FEW_CELLS)
    batches = max(batches, max(sizes) // _MOST_CELLS) + 1
    return min(count, batches + -batches % threads)


@contextmanager
def _cores(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map`. NumPy lets go of the interpreter while it works, so its calls can share cores."""
    with ExitStack() as stack:
        if threads > 1:
            # BLAS's own threads would only compete with these.
            stack.enter_context(_blas().limit(limits=1, user_api="blas"))
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield pool.map
        else:
            yield map


@contextmanager
def _short_buffers() -> Iterator[None]:
    """NumPy copies rows that are shorter than its buffers, which costs more than it saves."""
    previous = np.setbufsize(_BUFFER_CELLS)
    try:
        yield
    finally:
        np.setbufsize(previous)


def _gathers(products: Mapping[int, Product]) -> dict[Operand, Array]:
    """Where each cell of an operand comes from, if that is quicker than to transpose its table."""
    gathers, room = {}, _MOST_CELLS
    for product in products.values():
        for operand in product[:2]:
            if operand.is_scattered and operand.table in products:
                sizes = products[operand.table].shape[1:]
                if _FEWEST_GATHERED <= (cells := prod(sizes)) <= room:
                    places = np.arange(cells).reshape(1, *sizes)
                    gathers[operand] = places.transpose(operand.order).ravel()
                    room -= cells
    return gathers


def _as_operand(layers: Array, operand: Operand, gathers: Mapping[Operand, Array]) -> Array:
    if operand not in gathers:
        return layers.transpose(operand.order).reshape(operand.shape)
    # No place is out of range, and this is the mode that checks them fastest.
    gathered = layers.reshape(len(layers), -1).take(gathers[operand], 1, mode="wrap")
    return gathered.reshape(operand.shape)


@_short_buffers()
def _carry_out(
    products: Mapping[int, Product],
    inputs: Mapping[Operand, Remainders],
    gathers: Mapping[Operand, Array],
    wanted: Mapping[int, Array],
    batch: slice,
) -> None:
    """Fill in these layers of the tables that are `wanted`."""
    last_use = {
        operand.table: index for index, product in products.items() for operand in product[:2]
    }
    computed: dict[int, Array] = {}
    for index, product in products.items():
        left, right = (
            inputs[operand](batch)
            if operand in inputs
            else _as_operand(computed[operand.table], operand, gathers)
            for operand in product[:2]
        )
        computed[index] = _times(left, right, batch, product.is_wide).reshape(product.shape)
        if index in wanted:
            wanted[index][batch] = computed[index]
        for table, *_ in product[:2]:
            if last_use[table] == index:
                computed.pop(table, None)


def _of_whole_numbers(table: Cells, bits: float, count: int) -> Remainders:
    """The remainders of a table of whole numbers."""
    if bits < PRIME_BITS - 1:
        return partial(lambda cells, _: cells, decoded(table).astype(np.float64))
    places = np.flatnonzero(support(table))
    is_sparse = 0 < 2 * len(places) < table.size
    limbs = _limbs(decoded(table.take(places) if is_sparse else table).ravel(), bits)
    worth = _worth(len(limbs), 0, count)

    def remainders(batch: slice) -> Array:
        layers = _reduced(worth[batch] @ limbs, batch)
        if is_sparse:
            nonzero = layers
            layers = np.zeros((len(nonzero), table.size))
            layers[:, places] = nonzero
        return layers.reshape(-1, *table.shape[1:])

    return remainders


def _extended(known: Array, count: int) -> Remainders:
    """The remainders of numbers whose remainders by the first few primes are `known`."""
    digits, worth = _digits(known), _places_modulo(len(known), count)

    def remainders(batch: slice) -> Array:
        if batch.stop <= len(known):
            return known[batch]
        new = slice(max(batch.start, len(known)), batch.stop)
        layers = _times(worth[new.start - len(known) : new.stop - len(known)], digits, new)
        layers = layers.reshape(-1, *known.shape[1:])
        return layers if new == batch else np.concatenate([known[batch], layers])

    return remainders


def _rebuilt(known: Array) -> Array:
    """The whole numbers that have these remainders, by the Chinese remainder theorem."""
    whole: Array = _places(len(known))[0] @ _digits(known).astype(np.int64).astype(object)
    return whole.reshape(1, *known.shape[1:])


def _digits(known: Array) -> Array:
    """For each number, a column whose product with `_places` is that number.

    Without the last digit, it is out by a multiple of the modulus. The others, each over its prime,
    sum to that multiple plus at most 1/4, and rounding errs by less than 2**-20.
    """
    count = len(known)
    primes = slice(count)
    digits = _reduced(known.reshape(count, -1) * _places(count)[1], primes)
    return np.concatenate([digits, -np.rint(_INVERSES[primes].T @ digits)])


@lru_cache(48)
def _places(count: int) -> tuple[Array, Array]:
    """The modulus over each prime, and last the modulus; and their inverses by their own primes."""
    primes = PRIMES[:count]
    modulus = prod(primes, start=quickest_integer()(1))
    rests = [modulus // prime for prime in primes]
    inverses = [[pow(rest, -1, prime)] for rest, prime in zip(rests, primes)]
    return np.array([*rests, modulus], object), np.array(inverses, np.float64)


@lru_cache(48)
def _places_modulo(known: int, count: int) -> Array:
    places, new = _places(known)[0], slice(known, count)
    limbs = _limbs(places, places[-1].bit_length())
    return _reduced(_worth(len(limbs), known, count) @ limbs, new)


def _limbs(cells: Array, bits: float) -> Array:
    """Each cell's digits in base 2**16, as a column, the lowest first."""
    count = int(bits // _LIMB_BITS) + 1
    if cells.dtype == object:
        packed = b"".join([cell.to_bytes(2 * count, "little") for cell in cells.tolist()])
    else:
        packed = cells.astype("<i8").tobytes()
    return np.frombuffer(packed, "<u2").reshape(len(cells), -1)[:, :count].astype(np.float64).T


@lru_cache(48)
def _worth(limbs: int, start: int, stop: int) -> Array:
    """What each limb's place is worth, modulo each prime."""
    powers, primes = np.array([[1.0, 2**_LIMB_BITS]] * (stop - start)), slice(start, stop)
    while powers.shape[1] < limbs:
        powers = np.concatenate([powers, _reduced(powers[:, 1:] * powers[:, -1:], primes)], axis=1)
    return powers[:, :limbs]


def _times(left: Array, right: Array, primes: slice, is_wide: bool = False) -> Array:
    """`left @ right`, reduced by each prime along the first axis, and flat along the rest."""
    if is_wide:
        return _reduced(np.einsum("pris,pics->prcs", left, right), primes)
    if (inner := left.shape[-1]) <= _LONGEST_SUM:
        return _reduced(left * right if inner == 1 else left @ right, primes)
    half = inner // 2
    first = _times(left[..., :half], right[..., :half, :], primes)
    return _reduced(first + _times(left[..., half:], right[..., half:, :], primes), primes)


def _reduced(numbers: Array, primes: slice) -> Array:
    """Each layer's remainders by its prime, taken near 0."""
    flat = numbers.reshape(len(numbers), -1)
    multiples: Array = flat * _INVERSES[primes]
    np.rint(multiples, out=multiples)
    multiples *= _MODULI[primes]
    return np.subtract(flat, multiples, out=multiples)
