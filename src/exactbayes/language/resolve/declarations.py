"""Reads the declarations of parameters and variables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from exactbayes.base import limits
from exactbayes.base.errors import (
    NOWHERE,
    Error,
    ErrorGroup,
    IncompleteError,
    ModelError,
    Note,
    ParseError,
    Span,
)
from exactbayes.base.text import family_of, name_text, state_text, suggestion
from exactbayes.data.states import refuse_padding, states_of
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.choices import check_choices
from exactbayes.language.resolve.derived import derive
from exactbayes.language.resolve.lines import load_laws
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import density_in, distribution_in
from exactbayes.language.resolve.scope import state_range
from exactbayes.language.syntax.nodes import (
    Call,
    Entries,
    Expression,
    Name,
    StateList,
    StateRange,
    names_in,
)
from exactbayes.language.syntax.statements import (
    As,
    Bins,
    Declare,
    DeclareRest,
    Define,
    DrawStatement,
    Line,
    Param,
    Statement,
)
from exactbayes.model.core.expressions import number
from exactbayes.model.core.functions import FUNCTIONS, PI
from exactbayes.model.core.model import WeightedData
from exactbayes.model.features import DECLARED_KINDS
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.parameters import Parameter
from exactbayes.model.network.variable import Variable, binned_variable
from exactbayes.numbers.arithmetic import Number, Values


def declare(
    reader: ModelReader, opened: Sequence[tuple[Statement, WeightedData]], values: Values
) -> list[Conditional]:
    """Fill the reader's variables and parameters. The result is the tables that come with them."""
    data = [cases for _, cases in opened]
    _give_roles(reader)
    firsts = _first_declarations(reader)
    # It is no constant, even before its declaration is read.
    if PI in firsts and not reader.scope.knows(PI):
        reader.unusable[PI] = ErrorGroup()
    _declare_parameters(reader, values)
    reader.unusable.pop(PI, None)
    declarations = list(_all_declarations(reader, data, list(firsts)))
    _count_listed_states(reader, declarations)
    open_ended = [d.names[0].text for d in declarations if d.domain is None and d.role != "event"]
    for statement, cases in opened:
        with reader.of(statement):
            columns = [(column,) for name in open_ended if (column := cases.column(name))]
            cases.table.tally(columns, cases.weight)
    lines = _whole_rows(reader, open_ended)
    waiting = []
    for declaration in declarations:
        [name] = declaration.names
        if firsts.get(name.text, name) is not name:
            continue
        row_lines = lines.get(name.text, ())
        if row_lines and _takes_states_from(row_lines, name, data):
            waiting.append(declaration)
            continue
        reader.unusable[name.text] = ErrorGroup()
        with reader.of(declaration):
            reader.variables[name.text] = _variable(reader, name, declaration, data)
            del reader.unusable[name.text]
    tables = derive(reader, waiting, lines)
    if waiting or DrawStatement in map(type, reader.statements):
        _restore_order(reader, declarations)
    _read_priors(reader)
    _refuse_second_class(reader)
    _note_lone_members(reader)
    return tables


def _give_roles(reader: ModelReader) -> None:
    """Take from the reader each bare `class X` or `feature X` that names an included variable."""
    included = reader.included.variables

    def gives_role(statement: Statement) -> bool:
        match statement:
            case Declare("class" | "feature" as role, (name,), None) if id(name) not in with_rows:
                members = reader.scope.families.get(name.text, [name.text])
                if not all(member in included for member in members):
                    return False
                with reader.of(statement):
                    for member in members:
                        _give_role(included[member], role, name.span)
                return True
        return False

    if included:
        lines = (line for line in reader.each(Line) if line.is_open)
        with_rows = {id(name) for line in lines for name in line.target.arguments}
        reader.statements = [s for s in reader.statements if not gives_role(s)]


def _give_role(variable: Variable, role: str, span: Span) -> None:
    if variable.role not in ("variable", "feature", "class"):
        message = f"{variable} is declared with `{variable.role}`, so it cannot be a {role}"
        hint = f"remove this line: a query can name {variable} as it is"
        raise ModelError(message, span, hint, [(variable.span, "it is declared here")])
    if role == "class" and variable.kind:
        raise ModelError("a class needs a list of states that ends", span, "choose another class")
    variable.role = role


def _takes_states_from(lines: Sequence[Line], name: Name, data: Sequence[WeightedData]) -> bool:
    """Whether these lines give a variable its states.

    A column of data takes precedence, unless a line names a distribution.
    """
    is_counted = any(cases.column(name.text) for cases in data)
    return not is_counted or any(distribution_in(line.value) for line in lines)


def _whole_rows(reader: ModelReader, names: Iterable[str]) -> dict[str, list[Line]]:
    """The lines that list a variable's states, by giving a whole row of probabilities."""
    wanted = set(names)
    if not wanted:
        return {}
    lines: dict[str, list[Line]] = {}
    for line in reader.each(Line):
        match line.target:
            case Call(Name("P"), (Name(text),)) if text in wanted and _gives_whole_row(line):
                lines.setdefault(text, []).append(line)
            case Call(Name("P"), members) if len(members) > 1 and (
                line.is_open or density_in(line.value)
            ):
                for member in (m for m in members if isinstance(m, Name) and m.text in wanted):
                    lines.setdefault(member.text, []).append(line)
    return lines


def _gives_whole_row(line: Line) -> bool:
    if line.is_open or isinstance(line.value, Entries):
        return True
    return isinstance(line.value, Call) and line.value.function.text != "P"


def _restore_order(reader: ModelReader, declarations: Sequence[Declare]) -> None:
    """Put the variables in the order of their statements, with definitions last."""
    place_of_span = {
        id(statement.span): n for n, statement in reversed(list(enumerate(reader.statements)))
    }
    makers: list[Declare | DrawStatement] = [*declarations, *reader.each(DrawStatement)]
    places = {name.text: place_of_span[id(maker.span)] for maker in makers for name in maker.names}
    places = dict.fromkeys(reader.included.variables, -1) | places
    rank = {name: n for n, name in enumerate(sorted(places, key=places.__getitem__))}
    ordered = sorted(reader.variables.values(), key=lambda v: rank.get(v.name, len(rank)))
    reader.variables.clear()
    reader.variables.update((variable.name, variable) for variable in ordered)


def _count_listed_states(reader: ModelReader, declarations: Sequence[Declare]) -> None:
    for _, _, domain, _, span, _ in declarations:
        size = 0
        if isinstance(domain, StateList | StateRange):
            with suppress(Error):  # A faulty range is reported where it is declared.
                size = len(domain.states if isinstance(domain, StateList) else state_range(domain))
        reader.count_states(size, span)


def _first_declarations(reader: ModelReader) -> dict[str, Name]:
    """Where each name is first declared. Any later declaration is recorded as an error."""
    included = reader.included.declared
    firsts = {text: Name(text, True, it.span or NOWHERE) for text, it in included.items()}
    repeats: set[int] = set()
    for statement in reader.statements:
        if not isinstance(statement, Declare | Param | Define | DrawStatement):
            continue
        names = [statement.name] if isinstance(statement, Define) else statement.names
        for name in names:
            if (first := firsts.setdefault(name.text, name)) is not name:
                message = f"{name_text(name.text)} is declared twice"
                earlier = [(first.span, "it is first declared here")]
                is_looped = first.span[1:] == name.span[1:] and name.span.source.cause
                hint = "in a `for`, give it the loop's index" if is_looped else "remove one"
                if name.text in included:
                    hint = _hint_on_included(statement, name_text(name.text))
                reader.record(statement, ModelError(message, name.span, hint, earlier))
                repeats.add(id(name))

    def is_from_repeat(statement: Statement) -> bool:
        return (
            isinstance(statement, Line)
            and statement.is_open
            and id(statement.target.arguments[0]) in repeats
        )

    if repeats:  # A second declaration's `~` would be reported too, as a second table.
        reader.statements = [s for s in reader.statements if not is_from_repeat(s)]
    return firsts


def _hint_on_included(statement: Statement, name: str) -> str:
    if isinstance(statement, Declare) and statement.role in ("class", "feature"):
        return f"to give the included variable that role, write just `{statement.role} {name}`"
    if isinstance(statement, Param):
        return f"rename this one; to try another value, end a query with `where {name} = ...`"
    return "the included one can be used as it is, so remove or rename this one"


def _declare_parameters(reader: ModelReader, values: Values) -> None:
    """Fill the reader's parameters. `values` replace those that are written."""
    for statement in reader.each(Param):
        [name], value = statement.names, None
        with reader.of(statement):
            if statement.value and not statement.is_prior:
                value = values.get(name.text, _constant(reader, statement.value))
                reader.diagnostics.defaults[name.text] = value
            check_choices(statement)
        reader.parameters[name.text] = Parameter(name.text, value, name.span)
        if statement.is_prior:
            reader.priors.add(name.text)


def _read_priors(reader: ModelReader) -> None:
    for statement in reader.each(Param):
        with reader.of(statement):
            if statement.value and statement.is_prior:
                parameter = reader.parameters[statement.names[0].text]
                prior = load_laws().prior_table(reader, statement.names[0], statement.value)
                reader.parameters[parameter.name] = parameter._replace(prior=prior)


def _constant(reader: ModelReader, value: Expression) -> Number:
    if isinstance(value, Call) and FUNCTIONS.get(value.function.text, ("",))[0] == "table":
        hint = "give it a prior with `~`, as in `param theta ~ beta(1, 1)`, or declare a `variable`"
        raise ModelError("a parameter's value must be a number", value.span, hint)
    if not all(map(reader.scope.is_pi, names_in(value))):
        hint = "write arithmetic on parameters in the table that needs it"
        raise ModelError("a parameter's value must be a number", value.span, hint)
    return number(Arithmetic(reader.scope).resolve(value), {})


def _all_declarations(
    reader: ModelReader, data: Sequence[WeightedData], taken: list[str]
) -> Iterator[Declare]:
    """The declarations in order, with `feature *` spelt out."""
    for statement in reader.statements:
        if isinstance(statement, Declare):
            yield statement
        elif isinstance(statement, DeclareRest):
            with reader.of(statement):
                for column in _other_columns(reader, statement, data, taken):
                    taken.append(column)
                    name = Name(column, True, statement.span)
                    yield Declare("feature", (name,), statement.domain, None, statement.span)


def _other_columns(
    reader: ModelReader, statement: DeclareRest, data: Sequence[WeightedData], taken: Sequence[str]
) -> list[str]:
    if not data:
        raise _needs_data(
            reader, "`feature *` has no columns to take", statement.span, "add `data`"
        )
    for name in statement.excepted:
        if not any(cases.table.find(name.text) for cases in data):
            data[0].table.column(name.text, name.span)
    others: dict[str, None] = {}
    for cases in data:
        named = [*taken, *(name.text for name in statement.excepted), *others]
        used = {cases.weight, *map(cases.table.find, named)}
        columns = [column for column in cases.table.columns if column not in used]
        for column, tally in zip(columns, cases.table.tally([(c,) for c in columns], cases.weight)):
            if statement.domain or not all(cases.table.is_missing(cell) for (cell,) in tally):
                others[column] = None
            else:
                message = f"the column {name_text(column)} has no values, so it is no feature"
                reader.diagnostics.notes.append(Note(message, statement.span))
    return list(others)


def _needs_data(reader: ModelReader, message: str, span: Span, help: str) -> Error:
    """An error for lack of data, or an empty one if a faulty `data` is reported already."""
    if reader.diagnostics.is_suspect("data"):
        return ErrorGroup()
    return IncompleteError(message, span, help)


def _variable(
    reader: ModelReader, name: Name, declaration: Declare, data: Sequence[WeightedData]
) -> Variable:
    role, domain = declaration.role, declaration.domain
    if role == "event":
        return Variable(name.text, ("true", "false"), role, name.span)
    if isinstance(domain, Bins):
        return _binned(name, role, domain)
    if isinstance(domain, As):
        if domain.kind not in DECLARED_KINDS:
            hint = suggestion(domain.kind, list(DECLARED_KINDS), "kinds")
            raise ParseError(f"`{domain.kind}` is not a kind of feature", domain.span, hint)
        if role != "feature":
            hint = f"declare {name_text(name.text)} with `feature`"
            raise ModelError(f"only a feature can be `as {domain.kind}`", domain.span, hint)
        return Variable(name.text, (), role, name.span, kind=domain.kind)
    if domain is not None:
        return Variable(name.text, _listed_states(domain), role, name.span)
    return _variable_from_data(reader, name, role, data)


def _variable_from_data(
    reader: ModelReader, name: Name, role: str, data: Sequence[WeightedData]
) -> Variable:
    """A variable whose states are the values in its column, over all the tables that have one."""
    holders = [(cases, column) for cases in data if (column := cases.column(name.text))]
    if holders:
        cells = {
            cell
            for cases, column in holders
            for (cell,) in cases.table.tally([(column,)], cases.weight)[0]
        }
        last_cases, last_column = holders[-1]
        if states := states_of(last_cases.table, last_column, cells):
            refuse_padding(last_cases.table, last_column, states)
            variable = Variable(name.text, states, role, name.span)
            reader.states_from_data.add(variable)
            return variable
    shown = name_text(name.text)
    hint = f"list them, as in `{role} {shown} in {{yes, no}}`, or give `data` with that column"
    if holders:
        hint = f"its column holds only missing cells: remove it, or write `{shown} in {{...}}`"
    elif data:
        hint = "the data has no such column; " + suggestion(
            name.text, data[0].table.columns, "columns"
        )
    elif twin := next((v for v in reader.variables if v.casefold() == name.text.casefold()), None):
        hint = f"did you mean {name_text(twin)}? Or else {hint}"
    elif any(_is_copy_for(line, name) for line in reader.each(Line)):
        hint = (
            f"a copy does not supply them, so list them, as in `{role} {shown} in {{yes, no}}`; a "
            f"density cannot be copied, so for one, write `{role} {shown} ~ ...` or its rows again"
        )
    if not data and reader.diagnostics.is_suspect(name.text):
        raise ErrorGroup()  # A line that could not be read may have given its states.
    reader.unusable[name.text] = _needs_data(reader, f"{shown} has no states", name.span, hint)
    raise reader.unusable[name.text]


def _is_copy_for(line: Line, name: Name) -> bool:
    match line.target, line.value:
        case Call(Name("P"), (Name(text),)), Call(Name("P")):
            return text == name.text
    return False


def _listed_states(domain: StateList | StateRange) -> list[str]:
    if isinstance(domain, StateRange):
        return [str(number) for number in state_range(domain)]
    states: dict[str, None] = {}
    for state in domain.states:
        if state.text in states:
            message = f"the state {state_text(state.text)} is listed twice"
            raise ModelError(message, state.span, "remove one")
        states[state.text] = None
    limits.require(len(states), limits.STATES, "this list has {} states", domain.span)
    return list(states)


def _binned(name: Name, role: str, bins: Bins) -> Variable:
    from exactbayes.data.scales import cut_value, noun, scale_of

    cuts: list[Fraction] = []
    scale = scale_of(bins.cuts[0].text)
    has_blank = bins.cuts[-1].text == "" and len(bins.cuts) > 1
    written = bins.cuts[:-1] if has_blank else bins.cuts
    for cut in written:
        value = cut_value(cut.text, scale)
        if value is None:
            hint = 'write one such as bins(18, 65), bins("2018-06-01") or bins("09:30")'
            raise ModelError(f"a cut must be a {noun(scale)}", cut.span, hint)
        if cuts and value <= cuts[-1]:
            raise ModelError("the cuts must rise", cut.span, "put them in order, each once")
        cuts.append(value)
    return binned_variable(name.text, [cut.text for cut in written], has_blank, role, name.span)


def _refuse_second_class(reader: ModelReader) -> None:
    classes = [variable for variable in reader.variables.values() if variable.role == "class"]
    if len(classes) < 2:
        return
    declarations = (s for s in reader.written if isinstance(s, Declare) and s.role == "class")
    places = {name.text: name.span for statement in declarations for name in statement.names}
    # A class that comes with an included file is the first.
    first, *extras = sorted(classes, key=lambda variable: variable.name in places)
    for extra in extras:
        hint = f"declare {extra} as a `feature` or a `variable`"
        if first.name not in places:
            hint = f"to make {extra} the class instead, add `feature {first}`"
        message = f"a model has one class, and {first} is that already"
        span = places.get(extra.name, extra.span)
        reader.diagnostics.errors.append(ModelError(message, span, hint))


def _note_lone_members(reader: ModelReader) -> None:
    """Note a family of one member, since in many languages `D[5]` would declare five."""
    for family, (first, *others) in reader.scope.families.items():
        variable = reader.variables.get(first)
        index, *_ = family_of(first)[1]
        is_lone = not others and first not in reader.included.variables
        if variable and is_lone and index.isdigit() and index not in ("0", "1"):
            message = f"{variable} is one variable; for {index} of them, write {family}[1..{index}]"
            reader.diagnostics.notes.append(Note(message, variable.span))
