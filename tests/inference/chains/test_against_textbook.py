"""Queries on random chains, against dense linear algebra on their matrices."""

import random
from itertools import product

import pytest
from sympy import Rational, nan, oo, sympify
from textbook_chains import FORMS, SHAPES, looked_up, random_chain

import exactbayes

SEEDS = range(1)
VALUES = {0, 1, 2, 3}


class Case:
    """A random chain, with two different sets of values, `a` and `b`."""

    def __init__(self, *key):
        self.text, self.book = random_chain(*key)
        # A definition may lack one of the values, and only a number can be compared with that.
        self.suffix = "" if "transitions" in key else " + 0"
        self.model, self.chance = exactbayes.loads(self.text), random.Random(str(key))
        self.a, self.b = ({value} for value in self.chance.sample(range(4), 2))
        self.a |= {self.chance.choice([*VALUES - self.b])}

    def check(self, query, expected):
        """`A[` and `B[` begin the events that X is in `a` and `b`. nan stands for an error."""
        for name, values in (("A", self.a), ("B", self.b)):
            for step in ("t", "t-1", "t+1", "t+2", "1", "5", "9", "14"):
                query = query.replace(f"{name}[{step}]", f"X[{step}]{self.suffix} in {values}")
        try:
            answer = sympify(self.model.query(query))
        except exactbayes.QueryError as error:
            assert expected is nan, f"{self.text}\n{query}\n{error}"
        else:
            assert answer == expected, f"{self.text}\n{query}"

    def rewards(self, choices):
        """A random number for each value, and the expression for it."""
        numbers = self.chance.choices(choices, k=4)
        return numbers, looked_up("X[t]", numbers)


@pytest.fixture(scope="module", params=list(product(SEEDS, FORMS, SHAPES)), ids=str)
def case(request):
    return Case(*request.param)


def over(top, bottom):
    return top / bottom if bottom else nan


@pytest.mark.long
@pytest.mark.parametrize("start", [0, 3])
def test_whether_and_when_it_happens(case, start):
    book, loop = case.book.after(start), f"for t in {start}.."
    ever, mean, square = (book.wait_moment(case.b, power) for power in range(3))
    first, happens = f"first(B[t] {loop})", f"any(B[t] {loop})"
    case.check(f"P({happens})", ever)
    case.check(f"P(all(A[t] {loop}))", 1 - book.wait_moment(VALUES - case.a, 0))
    case.check(f"E({first})", start + mean if ever == 1 else oo)
    case.check(f"Var({first})", square - mean**2 if ever == 1 else nan)
    case.check(f"E({first} | {happens})", start + over(mean, ever))
    case.check(f"Var({first} | {happens})", over(square, ever) - over(mean, ever) ** 2)


def test_an_earlier_step_given_what_ever_happens(case):
    book = case.book.after(1)
    both = book.start * book.only(case.a) * book.entrance(case.b) * book.ones
    case.check("P(A[1] | any(B[t] for t in 1..))", over(both[0], book.wait_moment(case.b, 0)))


def test_a_first_is_compared_with_numbers(case):
    book, first = case.book, "first(B[t] for t in 0..)"
    at_least = [sum(book.avoiding(case.b, steps)) for steps in range(7)]
    case.check(f"P({first} = 4)", at_least[4] - at_least[5])
    case.check(f"P({first} != 4)", 1 - at_least[4] + at_least[5])
    case.check(f"P({first} > 4.5)", at_least[5])
    case.check(f"P(2 * {first} < 7)", 1 - at_least[4])
    case.check(f"P({first} in {{1, 5}})", at_least[1] - at_least[2] + at_least[5] - at_least[6])
    case.check(f"P({first} >= 6 | {first} > 2)", over(at_least[6], at_least[3]))
    case.check(f"E(min({first}, 6))", sum(at_least[1:]))


def test_two_firsts_are_compared(case):
    book, one, other = case.book, "first(A[t] for t in 0..)", "first(B[t] for t in 0..)"
    entrance = book.start * book.entrance(case.a | case.b)
    wins = entrance * book.only(case.a)
    case.check(f"P({one} < {other})", sum(wins))
    case.check(f"P({one} = {other})", 1 - sum(entrance))
    avoids = (book.identity - book.only(case.b)) * book.matrix
    case.check(f"P({one} + 2 < {other})", sum(wins * avoids**3))
    mean = book.wait_moment(case.a | case.b, 1) if sum(entrance) == 1 else oo
    case.check(f"E(min({one}, {other}))", mean)
    case.check(f"P(min({one}, {other}, 4) = 4)", sum(book.avoiding(case.a | case.b, 4)))


def test_visits(case):
    book, count = case.book, "count(A[t] for t in 0..)"
    mean = book.total([int(value in case.a) for value in range(4)], 1)
    case.check(f"E({count})", mean)
    case.check(f"P({count} >= 4)", book.visits_at_least(case.a, 4))
    exactly = book.visits_at_least(case.a, 2) - book.visits_at_least(case.a, 3)
    case.check(f"P({count} = 2)", exactly)
    if mean == oo:
        case.check(f"Var({count})", nan)
    else:
        entrance = book.entrance(case.a)
        returns = book.reached() * book.matrix * entrance
        series = (book.identity + returns) * (book.identity - returns).inv() ** 2
        case.check(f"Var({count})", sum(book.start * entrance * series) - mean**2)


@pytest.mark.long
@pytest.mark.parametrize("discount", ["1", "9/10", "0", "-1/2", "11/10", "3", "-1", "-3/2"])
def test_totals(case, discount):
    for choices in ([0, 0, 1, 2], [0, 0, -3, 1]):
        rewards, written = case.rewards(choices)
        expected = case.book.total(rewards, Rational(discount))
        case.check(f"E(sum(({discount})^t * {written} for t in 0..))", expected)


def test_the_covariance_of_totals(case):
    (r, first), (s, second) = case.rewards([0, -1, 2]), case.rewards([0, 1, 5])
    book, one, other = case.book, (r, Rational(-1, 2)), (s, Rational(2, 3))
    x, y = f"sum((-1/2)^t * {first} for t in 0..)", f"sum({second} * (2/3)^t for t in 0..)"
    case.check(f"Var({x})", book.product_of_totals(one, one) - book.total(*one) ** 2)
    expected = book.product_of_totals(one, other) - book.total(*one) * book.total(*other)
    case.check(f"Cov({x}, {y})", expected)


def test_far_steps(case):
    book, step = case.book, case.book.matrix
    a, b = book.only(case.a), book.only(case.b)
    case.check("E(X[300])", sum(p * v for p, v in zip(book.after(300).start, book.values)))
    before = book.after(1).start * a * step**8
    expected = over(sum(before * b * step**5 * a), sum(before * step**5 * a))
    case.check("P(B[9] | A[1], A[14])", expected)


def test_the_long_run(case):
    book, a, b = case.book, case.a, case.b
    case.check("long_run P(A[t])", book.long_run(a))
    case.check("long_run E(X[t])", sum(value * book.long_run({value}) for value in VALUES))
    case.check("long_run P(B[t] | A[t-1])", over(book.long_run(a, b), book.long_run(a)))
    case.check("long_run P(A[t-1] and B[t+2])", book.long_run(a, VALUES, VALUES, b))
    given = book.after(5).start * book.only(a)
    expected = over(sum(given * book.average * book.only(b)), sum(given))
    case.check("long_run P(B[t] | A[5])", expected)
    given = book.start * book.entrance(b)
    expected = over(sum(given * book.average * book.only(a)), sum(given))
    case.check(f"long_run P(A[t] | any(X[s] in {b} for s in 0..))", expected)
