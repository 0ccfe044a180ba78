"""Random mixed models agree with samples drawn from them."""

import pytest
from random_models import RandomModel

import exactbayes


@pytest.mark.long
@pytest.mark.parametrize("first_seed", range(0, 60, 10))
def test_an_answer_agrees_with_simulation(first_seed):
    answered = 0
    for seed in range(first_seed, first_seed + 10):
        model = RandomModel(seed, samples=60_000)
        question = model.question()
        try:
            report = exactbayes.loads(model.text).report(question.text)
        except (exactbayes.QueryError, exactbayes.LimitError) as refusal:
            assert "closed form" in refusal.message, (model.text, question.text)
            continue
        digits = report.render("text", digits=6, exact=False).split()[-1]
        assert question.agrees_with(float(digits.rstrip("…"))), (model.text, question.text)
        answered += 1
    assert answered >= 7
