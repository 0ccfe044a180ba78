"""An undefined value, and the error that carries its reason."""

import pickle

from exactbayes.base.errors import NOWHERE, QueryError
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Undefined


def test_the_reason_is_found_only_when_it_is_wanted():
    spans = []

    def find_reason(span):
        spans.append(span)
        return QueryError("in full")

    value = Undefined.from_error(UndefinedError("in brief").because(find_reason), NOWHERE)
    assert not spans
    assert value.why().message == "in full"


def test_an_error_with_no_further_reason_is_the_reason():
    error = UndefinedError("division by zero")
    assert Undefined.from_error(error, NOWHERE).why() is error


def test_the_error_can_go_to_another_process():
    error = UndefinedError("in brief").because(lambda _: QueryError("in full"))
    assert pickle.loads(pickle.dumps(error)).message == "in brief"
