"""Carries out products modulo many small primes, and rebuilds the results by their remainders.

This puts long numbers within reach of BLAS. Every double here holds a whole number below 2**53,
so none of its arithmetic rounds. The one rounded value is the quotient in `_reduced`, and any whole
quotient leaves a true remainder.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
from gmpy2 import mpz, next_prime
from threadpoolctl import ThreadpoolController

from exactbayes.inference.costs import PRIME_BITS, Advance
from exactbayes.inference.products import Array, Product, Schedule

# The primes lie between 1.5 * 2**22 and 2**23, so a remainder nearest 0 is at most about 2**22.
MOST_PRIMES = 2_500
_FIRST_PRIME = 3 << (PRIME_BITS - 1)
# A sum of this many products of two remainders is below 2**53. So is one over a number's limbs,
# of which MOST_PRIMES allows fewer than 2**12.
_LONGEST_SUM = 500
_LIMB_BITS = 16
_CELLS_AT_ONCE = 300_000

_blas = cache(ThreadpoolController)


def results(
    schedule: Schedule,
    steps: Sequence[int],
    tables: Mapping[int, Array],
    outputs: Sequence[int],
    advance: Advance,
) -> list[Array]:
    """The tables at `outputs`. `steps` are the tables to make, from the whole ones in `tables`."""
    products = {index: schedule.products[index - schedule.given] for index in steps}
    primes, modulus = _primes(max(schedule.bits[output] for output in outputs))
    parts = {part for product in products.values() for part in product[:2]}
    limbs = {part: _limbs(tables[part], schedule.bits[part]) for part in parts - products.keys()}
    powers = _powers(np.array(primes), max(len(own) for own in limbs.values()))
    last = schedule.last_uses()

    def remainders(batch: slice) -> list[Array]:
        moduli = np.array(primes[batch], np.float64)[:, None]
        made: dict[int, Array] = {}

        def operand(part: int, user: int) -> Array:
            if part in limbs:
                own = _reduced(powers[batch, : len(limbs[part])] @ limbs[part], moduli)
                return own.reshape(-1, *tables[part].shape)
            return made.pop(part) if last[part] == user and part not in outputs else made[part]

        for index, product in products.items():
            made[index] = _multiplied(
                product, operand(product.left, index), operand(product.right, index), moduli
            )
        return [made[output] for output in outputs]

    largest = max(product.cells for product in products.values())
    threads = min(os.cpu_count() or 1, 4) if largest * len(primes) > _CELLS_AT_ONCE else 1
    size = max(1, min(_CELLS_AT_ONCE // largest, -(-len(primes) // threads)))
    batches, found = [slice(start, start + size) for start in range(0, len(primes), size)], []
    with _mapping(threads) as mapped:
        for own in mapped(remainders, batches):
            found.append(own)
            advance(1 / len(batches))
    # Each of these is 1 modulo its own prime, and 0 modulo every other.
    basis = np.array([(rest := modulus // p) * pow(rest % p, -1, p) for p in primes], object)
    stacks = (np.concatenate(own) for own in zip(*found))
    return [
        (basis @ stack.reshape(len(primes), -1).astype(np.int64).astype(object) % modulus).reshape(
            stack.shape[1:]
        )
        for stack in stacks
    ]


@contextmanager
def _mapping(threads: int) -> Iterator[Callable[..., Iterator[list[Array]]]]:
    """NumPy lets go of the interpreter while it works, so batches of primes can share the cores."""
    if threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    try:
        # BLAS's own threads would only compete with these.
        with _blas().limit(limits=1, user_api="blas"):
            yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _primes(bits: int) -> tuple[list[int], mpz]:
    """Enough primes for their product to have more than `bits` bits, and that product."""
    primes, modulus = [_FIRST_PRIME], mpz(1)
    while modulus.bit_length() <= bits:
        primes.append(int(next_prime(primes[-1])))
        modulus *= primes[-1]
    return primes[1:], modulus


def _limbs(table: Array, bits: int) -> Array:
    """Each cell's digits in base 2**16, as a column, the lowest first."""
    count = bits // _LIMB_BITS + 1
    if table.dtype != object:
        digits = np.ascontiguousarray(table, "<i8").reshape(-1, 1).view("<u2")[:, :count]
    else:
        packed = b"".join([cell.to_bytes(2 * count, "little") for cell in table.ravel().tolist()])
        digits = np.frombuffer(packed, "<u2").reshape(-1, count)
    return digits.T.astype(np.float64)


def _powers(primes: Array, count: int) -> Array:
    """What each limb's place is worth, modulo each prime."""
    powers = np.ones((len(primes), count), np.int64)
    for place in range(1, count):
        powers[:, place] = (powers[:, place - 1] << _LIMB_BITS) % primes
    return powers.astype(np.float64)


def _multiplied(product: Product, one: Array, other: Array, moduli: Array) -> Array:
    _, _, left_order, right_order, depth, rows, inner, columns, shape = product
    left = one.transpose(0, *(place + 1 for place in left_order)).reshape(-1, depth, rows, inner)
    right = other.transpose(0, *(place + 1 for place in right_order)).reshape(
        -1, depth, inner, columns
    )
    return _times(left, right, moduli).reshape(-1, *shape)


def _times(left: Array, right: Array, moduli: Array) -> Array:
    """`left @ right`, reduced by each modulus along the first axis, and flat along the rest."""
    inner = left.shape[-1]
    if inner <= _LONGEST_SUM:
        return _reduced(left * right if inner == 1 else left @ right, moduli)
    half = inner // 2
    halves = (
        _times(left[..., :half], right[..., :half, :], moduli),
        _times(left[..., half:], right[..., half:, :], moduli),
    )
    return _reduced(halves[0] + halves[1], moduli)


def _reduced(numbers: Array, moduli: Array) -> Array:
    flat = numbers.reshape(len(moduli), -1)
    quotients = flat * (1 / moduli)
    np.rint(quotients, out=quotients)
    quotients *= moduli
    flat -= quotients
    return flat
