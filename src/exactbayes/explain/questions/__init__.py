"""The words for each question: its working, and what is shown with its answer.

The question `Odds` of `queries/probability.py` is worded by `OddsWriter` of `probability.py` here,
and so on for each. A module is loaded only when one of its questions is to be worded.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import zip_longest
from typing import Any

from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import Page
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import Part
from exactbayes.queries.question import Question


def writer_of(question: Question) -> Writer[Any]:
    """The writer that is named after the question's class, or the plain `Writer` if none is."""
    kind = type(question)
    return _writer_class(kind.__module__.rpartition(".")[2], kind.__name__)(question)


@cache
def _writer_class(module: str, question: str) -> type[Writer[Any]]:
    path = f"{__name__}.{module}"
    if not find_spec(path):
        return Writer
    return getattr(import_module(path), f"{question}Writer", Writer)


def write_for_chain(page: Page, question: Question) -> bool:
    """Write a question's working if it follows a chain on, and return whether it does."""
    if not question.context.network.shape.timeline:
        return False
    from exactbayes.explain.chains.working import write_chain_question

    return write_chain_question(page, question)


def write_posterior(
    page: Page,
    inferred: Posterior,
    given: Conditions,
    row: Key,
    events: Sequence[tuple[Sequence[Part], Sequence[Key]]],
    stated: Sequence[Conditions] = (),
) -> None:
    """Work out one row of a posterior by a book's method. The methods are loaded only now.

    Each of the `events` is its written terms, and the states of the targets that make it up. Any
    that are `stated` are the same events as conditions.
    """
    from exactbayes.explain.methods import write_probability
    from exactbayes.explain.problem import ProbabilityProblem, TargetEvent

    wanted = [TargetEvent(terms, keys, each) for (terms, keys), each in zip_longest(events, stated)]
    problem = ProbabilityProblem(inferred, given, row, wanted)
    if inferred.engine.chains:
        from exactbayes.explain.chains.working import write_chain_posterior

        if write_chain_posterior(page, problem):
            return
    write_probability(page, problem)
