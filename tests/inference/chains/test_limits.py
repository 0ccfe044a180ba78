"""A chain that is too large is refused, with what makes it so."""

from fractions import Fraction

import pytest

import exactbayes
from exactbayes.base import limits
from exactbayes.base.errors import LimitError

NEVER = "P(any(Place[t] = -1 for t in 0..))"


def walk(rule, start=0, **options):
    text = f"""
        variable Up[1..] ~ bernoulli(1/3)
        variable Die[1..] in 1..6 ~ uniform
        define Place[0] = {start}
        define Place[t] = {rule} for t in 1..
    """
    return exactbayes.loads(text, **options)


def ruin(top, **options):
    rule = f"if(Place[t-1] in {{-1, {top}}}, Place[t-1], Place[t-1] + 2 * Up[t] - 1)"
    return walk(rule, top - 1, **options)


def test_the_limit_on_states_is_what_was_promised():
    assert limits.CHAIN_STATES > 100_000


@pytest.mark.parametrize(
    "rule",
    [
        "Place[t-1] + 2 * Up[t] - 1",
        "max(0, Place[t-1] + Die[t] - 4)",
        "if(Place[t-1] > 20, Place[t-1] + Up[t] / 2, Place[t-1] + 1)",
    ],
)
@pytest.mark.parametrize("query", [NEVER, "long_run E(Place[t])"])
def test_a_walk_with_no_wall_is_proved_to_be_endless(rule, query):
    with pytest.raises(LimitError, match=r"endless states.* values of Place"):
        walk(rule).query(query)


@pytest.mark.parametrize("rule", ["min(Place[t-1] + Up[t], 400)", "mod(Place[t-1] + Up[t], 401)"])
def test_a_far_wall_is_not_taken_for_none(rule):
    assert walk(rule).query(NEVER) == 0


@pytest.mark.parametrize("limit", ["STATES", "CASES"])
def test_a_chain_past_a_limit_names_what_grows(limit, monkeypatch):
    monkeypatch.setattr(limits, f"CHAIN_{limit}", 500)
    with pytest.raises(LimitError, match=rf"500 {limit.lower()}.* values of Place"):
        walk("min(Place[t-1] + Die[t], 1000)").query(NEVER)


def test_a_count_that_is_compared_with_too_much_is_blamed(monkeypatch):
    monkeypatch.setattr(limits, "CHAIN_STATES", 500)
    with pytest.raises(LimitError, match="counts that are compared"):
        walk("Up[t]").query("P(first(Up[t] = 1 for t in 1..) > 1000)")


@pytest.mark.long
@pytest.mark.parametrize("rule", ["2 * Place[t-1] + 1", "Place[t-1] / 2 + 1", "Place[t-1]^2 + 2"])
def test_a_value_that_grows_long_is_named(rule):
    with pytest.raises(LimitError, match="values of Place"):
        walk(rule).query(NEVER)


def test_a_walk_with_no_wall_is_followed_only_until_the_answer_is_settled():
    assert walk("Place[t-1] + Up[t]").query("E(first(Place[t] = 400 for t in 0..))") == 1200


def test_a_long_line():
    assert ruin(499).query(NEVER) == 1 - Fraction(2**499 - 1, 2**500 - 1)


@pytest.mark.parametrize("query", [NEVER, "P(Place[3000] = 0)", "long_run E(Place[t])"])
def test_work_past_the_limit_is_refused(query):
    with pytest.raises(LimitError, match="the chain's exact numbers"):
        ruin(499, max_work=10_000).query(query)


def test_a_step_whose_probability_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RESULT_DIGITS", 10_000)
    with pytest.raises(LimitError, match="digits"):
        ruin(2).query("P(Place[10^9] = 0)")
