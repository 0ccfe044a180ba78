"""An operator or function means the same in an index as in the core, and its row is complete."""

from fractions import Fraction
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbayes
from exactbayes.base.errors import Error, LimitError, Source
from exactbayes.language.expand.indices import Indices
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.calls import _SUBJECT_READERS
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.parser import parse
from exactbayes.model.core.expressions import number
from exactbayes.model.core.functions import FUNCTIONS, QUERIES, ArgumentKind
from exactbayes.model.core.operators import ARITHMETIC, COMPARISONS, OPERATIONS

ARITIES = {name: row.arity for name, row in FUNCTIONS.items() if row.arity is not None}
LISTS = ["sum", "product", "min", "max", "distinct"]
PARAMETERS = {"n": 4, "p": Fraction(1, 3)}
LOOPS = {"i": 2, "j": -3}
ATOMS = st.sampled_from(["0", "1", "2", "3", "7", "0.5", "25%", *PARAMETERS, *LOOPS])


def formatted(template, *parts):
    return st.builds(template.format, *parts)


def joined(items, least, most):
    return st.lists(items, min_size=least, max_size=most).map(", ".join)


def conditions(numbers):
    items = joined(st.sampled_from(["0", "2", "-3", "1/3", "n", "p", "i"]), 1, 3)
    negation = st.sampled_from(["", "not"])
    tests = st.one_of(
        formatted("{} {} {}", numbers, st.sampled_from(list(COMPARISONS)), numbers),
        formatted("{} {} in {{{}}}", numbers, negation, items),
        formatted("{} {} in {}..{}", numbers, negation, st.integers(-3, 1), st.integers(1, 4)),
    )
    connective = st.sampled_from(["and", "or", "and not", "or not"])
    return st.one_of(
        tests,
        formatted("({}, {})", tests, tests),
        formatted("{} {} {} {} {}", tests, connective, tests, connective, tests),
    )


def compounds(numbers):
    sign = st.sampled_from("+-*/")
    calls = [
        formatted(name + "({})", joined(numbers, arity, arity))
        for name, arity in ARITIES.items()
        if name not in ("if", "sqrt")  # A table's number cannot be a root.
    ]
    return st.one_of(
        formatted("{} {} {}", numbers, sign, numbers),
        formatted("({} {} {})", numbers, sign, numbers),
        formatted("({})^{}", numbers, ATOMS),
        formatted("(-{})", numbers),
        formatted("{}({})", st.sampled_from(LISTS), joined(numbers, 0, 3)),
        formatted("if({}, {}, {})", conditions(numbers), numbers, numbers),
        *calls,
    )


@st.composite
def arithmetic(draw, depth):
    """The text of a number, nested at most `depth` deep."""
    if depth == 0 or draw(st.integers(0, 3)) == 3:
        return draw(ATOMS)
    return draw(compounds(arithmetic(depth - 1)))


def parsed(text):
    (statement,) = parse(Source("model.nb", f"define X = {text}"))
    return statement.expression


def as_index(node):
    return Indices(PARAMETERS, (), lambda _: None).value(node, LOOPS)


def in_core(node):
    """The value as a table's number, where the loops' names are parameters."""
    values = PARAMETERS | LOOPS
    expanded = Substitution(Indices(values, (), lambda _: None), {}).value(node)
    return number(Arithmetic(Scope({}, values, {})).resolve(expanded), values)


def outcome(evaluate, text):
    node = parsed(text)
    try:
        return evaluate(node)
    except Error as error:
        return type(error), error.message


@pytest.mark.long
@given(arithmetic(3))
def test_indices_and_the_core_agree_on_numbers(text):
    assert outcome(as_index, text) == outcome(in_core, text)


@given(conditions(ATOMS | formatted("{} / {}", ATOMS, ATOMS)))
def test_indices_and_the_core_agree_on_conditions(condition):
    text = f"if({condition}, 1, 0)"
    assert outcome(as_index, text) == outcome(in_core, text)


@pytest.mark.parametrize(
    "text",
    ["if(i = 2, 1, 1/0)", "if(i = 2 or 1/0 = 1, 1, 0)", "if(i = 3 and 1/0 = 1, 0, 1)"],
)
def test_an_operand_that_is_not_needed_may_be_undefined(text):
    assert as_index(parsed(text)) == in_core(parsed(text)) == 1


@pytest.mark.parametrize("test", ["= 1", "in {1}", "in 1..2"])
def test_an_equality_that_cannot_be_decided_is_refused(test):
    """The left side is exactly 1, which its form does not show."""
    with pytest.raises(LimitError):
        as_index(parsed(f"sqrt(3 + 2 * sqrt(2)) - sqrt(2) {test}"))


@pytest.mark.parametrize(
    ("text", "holds"),
    [("red in {1, red}", True), ("red in 1..3", False), ("sqrt(2) in {red, 1}", False)],
)
def test_a_word_equals_only_itself(text, holds):
    assert as_index(parsed(text)) is holds


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("min()", "`min` needs one item or more"),
        ("abs(1, 2)", "`abs` takes 1 argument"),
        ("sum(1, red)", "red has no value to compute with"),
        ("count(1 < 2)", "this cannot stand in an index"),
        ("if(1, 2, 3)", "this `if` needs a comparison"),
    ],
)
def test_a_faulty_index(index, message):
    with pytest.raises(Error, match=message):
        exactbayes.loads(f"variable X[{index}] ~ uniform(1..2)")


def test_a_sum_is_an_index():
    model = exactbayes.loads("variable X[i] ~ uniform(1..i) for i in 1..sum(1, 2)")
    assert model.query("P(X[sum(1, 2)] = 1)") == Fraction(1, 3)


def test_the_functions_of_numbers_are_the_cores_and_state_their_arity():
    of_numbers = {name for name, row in FUNCTIONS.items() if row.argument_kind == "numbers"}
    assert set(ARITIES) == of_numbers <= set(OPERATIONS)
    assert {name for name in ARITHMETIC if name.isalpha()} - set(FUNCTIONS) == {"negative"}


@pytest.mark.parametrize(("name", "arity"), ARITIES.items())
def test_an_example_has_its_functions_arity(name, arity):
    assert len(parsed(name + FUNCTIONS[name].example).arguments) == arity


@pytest.mark.parametrize(("name", "arity"), ARITIES.items())
def test_an_extra_argument_is_refused(name, arity):
    arguments = ", ".join(["1"] * (arity + 1))
    with pytest.raises(Error, match=f"`{name}` takes {arity} argument"):
        exactbayes.loads(f"param x = {name}({arguments})")


def test_each_kind_of_query_has_a_reader():
    kinds = {FUNCTIONS[name].argument_kind for name in QUERIES}
    assert kinds == set(_SUBJECT_READERS) <= set(get_args(ArgumentKind))
