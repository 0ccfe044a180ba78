"""Reads the rows of real variables and of counts with no upper end."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from exactbayes.base.errors import Error, ModelError, Span
from exactbayes.base.text import listed, name_text
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import (
    VaryingCells,
    advice_for,
    arguments_of,
    density_in,
    named_rows,
    within_limits,
)
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Comparison, Entries, Group, Name, names_in
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Define
from exactbayes.model.core.expressions import Expression, is_event, parameters_in, variables_in
from exactbayes.model.core.model import Condition
from exactbayes.model.densities.definitions import ContinuousDefinition
from exactbayes.model.densities.families import FAMILIES, check_arguments, check_correlation
from exactbayes.model.densities.laws import JOINT_NORMAL, LISTED, WRITTEN, Law
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.network.conditionals import check_cell
from exactbayes.model.network.distributions import DISTRIBUTIONS, INTERVAL
from exactbayes.model.network.named_tables import masses
from exactbayes.model.network.variable import COUNT, REAL, Variable
from exactbayes.numbers.arithmetic import (
    Number,
    is_zero,
    label_value,
    short_text,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.slabs import is_whole

Laws = Iterator[tuple[Condition, Law]]


def read_laws(
    value: nodes.Expression, members: Sequence[Name], condition: Condition, reader: ModelReader
) -> Laws:
    """The distribution that the right side of a line gives, under each narrower condition."""
    name = value.function.text if isinstance(value, Call) else LISTED
    try:
        if isinstance(value, Entries) and len(members) == 1:
            laws = _listed(value, condition, reader)
        elif not isinstance(value, Call) or (len(members) > 1 and name not in (WRITTEN, "normal")):
            raise _no_law(value, members)
        elif name == WRITTEN:
            laws = _written(value, members, condition, reader)
        elif len(members) > 1:
            laws = _joint_normal(value, len(members), condition, reader)
        elif name in FAMILIES:
            laws = _of_family(value, condition, reader)
        elif name in DISTRIBUTIONS:
            laws = _of_counts(value, condition, reader)
        else:
            raise _no_law(value, members)
        text = one_line(value.span)
        return iter([(narrower, law._replace(text=text)) for narrower, law in laws])
    except Error as error:
        raise error.at(value.span) from None


def _no_law(value: nodes.Expression, members: Sequence[Name]) -> Error:
    names = [name_text(member.text) for member in members]
    if len(members) > 1:
        hint = "write normal(mean=(0, 0), sd=(1, 1), corr=1/2), or density(FORMULA, REGION); "
        hint += "for independent copies, leave out the brackets"
        return ModelError(f"this is no joint distribution for {listed(names)}", value.span, hint)
    hint = "write a distribution, such as poisson(2), uniform[0, 1] or normal(mean=0, sd=1)"
    return ModelError(
        f"{names[0]} has no list of states, and this is no row for it", value.span, hint
    )


def _listed(entries: Entries, condition: Condition, reader: ModelReader) -> Laws:
    values = [label_value(state.text) for state, _ in entries.entries]
    if None in values or len(set(values)) < len(values):
        raise ModelError("this row must list different numbers, since the others give numbers")
    varying = VaryingCells([node for _, node in entries.entries], reader)
    for narrower, cells in varying.cases(condition, entries.span):
        for cell in cells:
            reader.diagnostics.require(partial(check_cell, False, cell), cell.value)
        whole = total(cell.value for cell in cells)
        reader.diagnostics.require(partial(_check_sums_to_one, entries.span), whole)
        yield narrower, Law(LISTED, {v: cell.value for v, cell in zip(values, cells)}, entries.span)


def _check_sums_to_one(span: Span, row_sum: Number) -> None:
    if not is_zero(row_sum - 1):
        raise ModelError(f"this row adds up to {short_text(row_sum)}, not 1", span, "mend a number")


def _of_counts(call: Call, condition: Condition, reader: ModelReader) -> Laws:
    rows = named_rows(call, condition, reader, joins_cases=True)
    for narrower, named, span in within_limits(rows, call.span):
        if named.is_unbounded:
            words = DISTRIBUTIONS[named.name].arguments
            yield narrower, Law(named.name, dict(zip(words, named.arguments)), span)
        else:
            yield narrower, Law(LISTED, dict(zip(named.states, masses(named))), span)


def _of_family(call: Call, condition: Condition, reader: ModelReader) -> Laws:
    name, written = call.function.text, _named_arguments(call)
    varying = VaryingCells(list(written.values()), reader)
    for narrower, cells in varying.joined_cases(condition, call.span):
        arguments = {word: cell.value for word, cell in zip(written, cells)}
        span = cells[-1].span if name == "normal" and [*written][-1] != "mean" else call.span
        reader.diagnostics.require(partial(_check, name, list(written), span), *arguments.values())
        yield narrower, Law(name, arguments, call.span)


def _check(name: str, words: Sequence[str], span: Span, *numbers: Number) -> None:
    try:
        check_arguments(name, dict(zip(words, numbers)))
    except Error as error:
        raise error.at(span) from None


def _named_arguments(call: Call, extra: Sequence[str] = ()) -> dict[str, nodes.Expression]:
    """A family's arguments under the names that they are given by. `extra` ones may follow."""
    name = call.function.text
    family = FAMILIES[name]
    if name == INTERVAL:
        return dict(zip("ab", call.arguments))
    if not family.needs_names:
        words = [word for [word] in family.arguments]
        return dict(zip(words, arguments_of(call, words)))
    given = {
        argument.left.text: argument.right
        for argument in call.arguments
        if isinstance(argument, Comparison)
        and argument.operator == "="
        and type(argument.left) is Name
    }
    chosen = [word for words in family.arguments for word in words if word in given]
    is_complete = all(len(given.keys() & set(words)) == 1 for words in family.arguments)
    chosen += [word for word in extra if word in given]
    if call.given or len(chosen) != len(call.arguments) or not is_complete:
        raise _needs_names(call)
    return {word: given[word] for word in chosen}


def _needs_names(call: Call) -> Error:
    name = call.function.text
    arguments = FAMILIES[name].arguments
    takes = ", and ".join(" or ".join(f"`{word}`" for word in words) for words in arguments)
    hint = advice_for(call)
    if any(isinstance(a, Comparison) and a.left.span.text == "corr" for a in call.arguments):
        hint = "`corr` joins two variables: `variable (X, Y) ~ normal(mean=(0, 0), sd=(1, 1), ...)`"
    return ModelError(f"{name} takes {takes}, by name", call.span, hint)


def _joint_normal(call: Call, size: int, condition: Condition, reader: ModelReader) -> Laws:
    named = _named_arguments(call, ["corr"])
    written: dict[object, nodes.Expression] = {}
    for word, node in named.items():
        if word == "corr":
            if size > 2:
                hint = "give each further one its own line, with the others in its mean"
                raise ModelError("`corr` joins just two variables", node.span, hint)
            written[word] = node
        elif isinstance(node, Group) and len(node.items) == size:
            written |= {(place, word): item for place, item in enumerate(node.items)}
        else:
            hint = f"write {word}=({', '.join(['...'] * size)})"
            raise ModelError(
                f"`{word}` needs a number for each of the {size} variables", node.span, hint
            )
    for narrower, cells in VaryingCells(list(written.values()), reader).cases(condition, call.span):
        for key, cell in zip(written, cells):
            if key == "corr":
                reader.diagnostics.require(partial(_check_corr, cell.span), cell.value)
            elif isinstance(key, tuple):
                reader.diagnostics.require(
                    partial(_check, "normal", key[1:], cell.span), cell.value
                )
        yield narrower, Law(JOINT_NORMAL, {k: c.value for k, c in zip(written, cells)}, call.span)


def _check_corr(span: Span, corr: Number) -> None:
    try:
        check_correlation(corr)
    except Error as error:
        raise error.at(span) from None


def _written(
    call: Call, members: Sequence[Name], condition: Condition, reader: ModelReader
) -> Laws:
    name = name_text(members[0].text)
    if call.given or not call.arguments:
        hint = f"write one such as density(2 * {name}, 0 < {name} < 1)"
        raise ModelError(
            "density takes a formula, and the region on which it holds", call.span, hint
        )
    formula, *sides = call.arguments
    if len(sides) == 2 and not any(names_in(sides[0])) and not isinstance(sides[0], Comparison):
        hint = f"write {one_line(sides[0].span)} < {name} < {one_line(sides[1].span)}"
        raise ModelError("a density's region is an event", sides[0].span.to(sides[1].span), hint)
    region = Group(tuple(sides), sides[0].span.to(sides[-1].span)) if sides else None
    everywhere = nodes.Literal(Fraction(1), "1", call.span)
    varying = VaryingCells(
        [formula, region or everywhere], reader, events=[region] if region else []
    )
    for narrower, (density, inside) in varying.cases(condition, call.span):
        arguments = {"density": density.value, "region": inside.value if region else 1}
        yield narrower, Law(WRITTEN, arguments, call.span)


def prior_table(reader: ModelReader, name: Name, prior: nodes.Expression) -> DensityTable:
    """The table of a parameter that has a prior. Its variable is no part of the network."""
    if not density_in(prior):
        hint = "beta(1, 1) is flat from 0 to 1; for a few values, declare a `variable`"
        if isinstance(prior, Call) and prior.function.text not in DISTRIBUTIONS:
            hint = advice_for(prior, name.text) or hint
        raise ModelError("a parameter's prior must be a continuous distribution", prior.span, hint)
    if used := [n for n in names_in(prior) if n.text in reader.variables]:
        hint = f"declare {name_text(name.text)} with `variable`"
        raise ModelError("a parameter's prior cannot depend on a variable", used[0].span, hint)
    [(_, law)] = read_laws(prior, [name], {}, reader)
    variable = Variable(name.text, (), "param", name.span, kind=REAL)
    return DensityTable(variable, (), prior.span, {(): law})


def continuous_definition(
    reader: ModelReader, statement: Define, expression: Expression, text: str
) -> ContinuousDefinition | None:
    """The table of a definition on numeric variables, or None if its values can be listed."""
    name, span = statement.name.text, statement.name.span
    parameters, defaults = parameters_in(expression), reader.diagnostics.defaults
    if is_event(expression):
        variable = Variable(name, ("true", "false"), "define", span)
    elif parameters <= defaults.keys():
        values = ContinuousQuantities(defaults).quantity(expression).values.values()
        if not any(map(symbols_of, values)):
            return None
        # Another value of a parameter may make it fractional.
        is_count = not parameters and all(is_whole(0 + value) for value in values)
        variable = Variable(name, (), "define", span, kind=COUNT if is_count else REAL)
    else:
        variable = Variable(name, (), "define", span, kind=REAL)
    return ContinuousDefinition(
        variable, variables_in([expression]), statement.span, text, expression
    )
