"""Carries out a plan on arrays of whole numbers, and hands its heaviest steps to `modular`."""

from collections.abc import Sequence
from math import inf, log

from exactbayes.inference import costs, modular
from exactbayes.inference.array_tables import Table
from exactbayes.inference.costs import MODULAR_STEP, WORD_BITS, Advance, conversion_cost
from exactbayes.inference.matrix_products import Product, product_of
from exactbayes.inference.plan import FactorShape, Plan
from exactbayes.inference.small_steps import summed

# A plan quicker than this is not worth weighing against remainders.
_QUICK = 5e5
# A plan slower than this is past any limit, and its sizes could overflow a float.
_HOPELESS = 1e20
# Steps that have the same count of primes are done together, so counts rise by this ratio.
_RUNG, _RUNG_COST = 1.18, 250_000
# From one count to the next, a table's remainders are all held at once, at some 40 bytes each.
_MOST_KEPT = 4_000_000


class ArrayPlanRun:
    """A plan made ready to run on arrays, each step in whole numbers or by remainders.

    `work` counts its time, and the memory of its largest table.
    """

    def __init__(self, plan: Plan, outputs: Sequence[int], estimate: float) -> None:
        self._plan, self._shapes, self._outputs = plan, plan.shapes, outputs
        self._steps = dict(enumerate(plan.steps, plan.given))
        # What each step costs, and for those that are done by remainders, how many primes it takes.
        self._costs: dict[int, float] = {}
        self._counts: dict[int, int] = {}
        self.cost, memory = estimate, 0.0
        if _QUICK < estimate < _HOPELESS:
            memory = self._weigh()
            self.cost = sum(self._costs.values())
        self.work = int(self.cost / costs.NANOSECONDS_A_UNIT + memory / costs.BYTES_A_UNIT)

    def _weigh(self) -> float:
        """Settle the counts and the costs. The result is the bytes of the largest table."""
        shapes, counts, rates = self._shapes, self._counts, dict[int, float]()
        for index, step in self._steps.items():
            one, other = step.inputs
            self._costs[index] = costs.whole_cost(
                step.products, step.result.cells, shapes[one].bits, shapes[other].bits
            )
        # Remainders can save nothing if each step takes less time than any step by them.
        if max(self._costs.values()) <= MODULAR_STEP:
            return max(_whole_bytes(step.result) for step in self._steps.values())
        for index, step in self._steps.items():
            one, other = step.inputs
            rates[index] = costs.prime_cost(
                step.products, step.result.cells, shapes[one].cells, shapes[other].cells
            )
        if modular.primes_for(max(shapes[i].bits for i in self._outputs)) <= len(modular.PRIMES):
            counts |= self._cheapest(rates)
        sizes = [0.0]
        for index, step in self._steps.items():
            _, cells, bits = step.result
            # Only outputs are rebuilt, so whatever is made from remainders stays so.
            one, other = step.inputs
            if count := max(counts.get(index, 0), counts.get(one, 0), counts.get(other, 0)):
                count = counts[index] = max(count, modular.primes_for(bits))
                self._costs[index] = MODULAR_STEP + count * rates[index]
                for part in step.inputs:
                    self._costs[index] += self._supply(part, counts.get(part, 0), count)
                    sizes.append(shapes[part].cells * 40 * (counts.get(part, 0) % count))
                if index in self._outputs:
                    self._costs[index] += _rebuilding_cost(cells, count)
                sizes.append(cells * 30)
            else:
                sizes.append(_whole_bytes(step.result))
        return max(sizes)

    def _supply(self, part: int, known: int, count: int) -> float:
        """The cost of a table's remainders by `count` primes, when some are `known`."""
        _, cells, bits = self._shapes[part]
        if known:
            start = 8 * known
        elif bits < WORD_BITS:
            start = 10
        else:
            start = 100
        rest = (count - known) * conversion_cost(cells, bits)
        return MODULAR_STEP / 2 + cells * start + rest if known < count else 0

    def _cheapest(self, rates: dict[int, float]) -> dict[int, int]:
        """The steps to do by remainders, each with a count of primes."""
        needs = [modular.primes_for(shape.bits) for shape in self._shapes]
        # What a table costs with all that it is made from: whole, by the primes that it needs, and
        # for each prime more.
        whole, by_primes = [0.0] * len(needs), [inf] * len(needs)
        further = [conversion_cost(cells, bits) for _, cells, bits in self._shapes]

        def best(part: int, count: int) -> tuple[float, int]:
            """The least cost of a table's remainders, and by how many primes it is then made."""
            ways = [(whole[part] + self._supply(part, 0, count), 0)]
            if part in slopes:
                rung = min(count, int(_RUNG ** (int(log(needs[part], _RUNG)) + 1)) + 1)
                is_small = self._shapes[part].cells * rung < _MOST_KEPT
                for primes in (rung, count) if is_small else (count,):
                    cost = by_primes[part] + (primes - needs[part]) * slopes[part]
                    rung_cost = _RUNG_COST if primes < count else 0
                    cost += self._supply(part, primes, count) + rung_cost
                    ways.append((cost, primes))
            return min(ways)

        slopes: dict[int, float] = {}
        for index, step in self._steps.items():
            (a, b), need = step.inputs, needs[index]
            whole[index] = self._costs[index] + whole[a] + whole[b]
            if whole[index] > MODULAR_STEP:
                by_primes[index] = (
                    MODULAR_STEP + need * rates[index] + best(a, need)[0] + best(b, need)[0]
                )
                slopes[index] = rates[index] + further[a] + further[b]
                further[index] = min(further[index] or inf, slopes[index])
        most = max(needs[index] for index in self._outputs)
        counts = {
            index: most
            for index in self._outputs
            if by_primes[index] + _rebuilding_cost(self._shapes[index].cells, most) < whole[index]
        }
        for index, step in reversed(self._steps.items()):
            if index not in counts:
                continue
            for part in step.inputs:
                if count := best(part, counts[index])[1]:
                    counts[part] = max(count, counts.get(part, 0))
        return counts

    def results(self, given: Sequence[Table], advance: Advance) -> list[Table]:
        """The output tables, computed from the `given` ones."""
        counts, spent = self._counts, self._costs
        tables, products = dict(enumerate(given)), dict[int, Product]()
        last_use = {part: i for i, step in self._steps.items() for part in step.inputs if spent}
        last_use |= dict.fromkeys(self._outputs, -1)
        last_use |= {part: -1 for index in counts for part in self._steps[index].inputs}
        for index, step in self._steps.items():
            if index in counts:
                products[index] = product_of(self._plan, index, products)
                continue
            (one, other), scope = step.inputs, step.result.scope
            tables[index] = summed((tables[one], tables[other]), scope + step.removed, scope)
            if spent:
                advance(spent[index] / self.cost)
                for part in {one, other}:
                    if last_use[part] == index:
                        del tables[part]  # A long chain would otherwise fill the memory.
        if products:
            shares = dict.fromkeys(counts.values(), 0.0)
            for index, count in counts.items():
                shares[count] += spent[index] / self.cost
            rebuilt = modular.results(
                products,
                counts,
                tables,
                counts.keys() & self._outputs,
                lambda count, done: advance(shares[count] * done),
            )
            tables |= {i: (tuple(products[i].axes), cells, 0) for i, cells in rebuilt.items()}
        return [tables[index] for index in self._outputs]


def _whole_bytes(shape: FactorShape) -> float:
    return shape.cells * (8 if shape.bits < WORD_BITS else 70 + shape.bits / 8)


def _rebuilding_cost(cells: int, primes: int) -> float:
    return _RUNG_COST + cells * primes * (100 + primes)
