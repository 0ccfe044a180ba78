"""Factors of whole numbers, as far as they are cheap to find."""

from collections import Counter
from functools import lru_cache
from itertools import combinations
from math import gcd, isqrt, lcm, prod

# Dividing by these factors any number below a million, without loading FLINT.
_SMALL_PRIMES = [n for n in range(2, 1_010) if all(n % d for d in range(2, isqrt(n) + 1))]
# Primes of up to about this many bits are searched for.
_SEARCHED_BITS = 15


@lru_cache(10_000)
def prime_powers(number: int) -> tuple[tuple[int, int], ...]:
    """The factors of a positive number, each with its power.

    A long one may not be prime, but is no power of another number.
    """
    factors: Counter[int] = Counter()
    for prime in _SMALL_PRIMES:
        if number % prime == 0 and number.bit_length() < 10_000:
            while number % prime == 0:
                number //= prime
                factors[prime] += 1
    if number >= _SMALL_PRIMES[-1] ** 2:
        from flint import fmpz

        for factor, times in fmpz(number).factor_smooth(_SEARCHED_BITS):
            factors[int(factor)] += int(times)
    elif number > 1:
        factors[number] += 1
    return tuple(factors.items())


@lru_cache(1_000)
def shared_divisor(numbers: frozenset[int]) -> int | None:
    """A divisor above 1 that two of some numbers share, if there is one."""
    if lcm(*numbers) == prod(numbers):
        return None
    divisors = (gcd(*pair) for pair in combinations(sorted(numbers), 2))
    return next(divisor for divisor in divisors if divisor > 1)
