"""Opens a model's `data`."""

import re
from collections.abc import Callable
from typing import TypeAlias

from exactbayes.base.errors import DataError, ModelError
from exactbayes.base.text import listed
from exactbayes.data.access import named_file
from exactbayes.data.inline import InlineTable
from exactbayes.data.options import ReadOptions, Wanted
from exactbayes.data.table import DataTable
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.syntax.statements import AnyData, Data, Declare
from exactbayes.model.core.model import WeightedData

Options: TypeAlias = dict[str, tuple[str, ...]]
Opener: TypeAlias = Callable[[Data], DataTable]

_CASE = ("keep_case", "ignore_case")
_SHARED = ("weight", "missing", "dates", "decimal", "currency", "percent", "nearest", *_CASE)


def read_data(
    reader: ModelReader, opener: Opener
) -> tuple[list[tuple[Data, WeightedData]], Options]:
    """The model's data, and the options for other tables: those of `data *`, else of its data."""
    shared: Options = {}
    for every in reader.each(AnyData):
        with reader.of(every):
            if shared or every.options.keys() - _SHARED:
                options = listed(f"`{option}`" for option in _SHARED)
                raise ModelError(f"a model has one `data *`, which takes {options}")
            shared = _texts(every)
    data, inherited = [], Options()
    for statement in reader.each(Data):
        with reader.of(statement):
            table = opener(statement._replace(wanted=_wanted(reader, shared)))
            data.append((statement, _cases(table, statement, shared)))
        for option, values in _texts(statement).items():
            inherited[option] = tuple(dict.fromkeys(inherited.get(option, ()) + values))
    return data, inherited | shared


def _wanted(reader: ModelReader, shared: Options) -> Wanted:
    """The class, and the variables whose states can only come from data, and any kept mark."""
    declarations = list(reader.each(Declare))
    classes = (name.text for d in declarations if d.role == "class" for name in d.names)
    stateless = (d for d in declarations if d.domain is None and d.distribution is None)
    features = tuple(name.text for d in stateless for name in d.names)
    others = tuple(name.text for d in declarations if d.role != "class" for name in d.names)
    return Wanted(next(classes, ""), features, min(shared.get("decimal", ()), default=None), others)


def _cases(table: DataTable, statement: Data, shared: Options) -> WeightedData:
    keep, ignore = (
        [table.column(name.text, name.span) for name in statement.options.get(option, ())]
        for option in _CASE
    )
    table.state_case(keep, ignore)
    table.inherit_case(shared)
    weight = table.find(shared["weight"][0]) if "weight" in shared else None
    for column_name in statement.options.get("weight", ()):
        weight = table.column(column_name.text, column_name.span)
    stated = _texts(statement)
    table.missing = (shared | stated).get("missing")
    table.dates, table.decimal = (
        stated.get("dates", ()),
        min(stated.get("decimal", ()), default=None),
    )
    return WeightedData(table, weight, statement.path is not None, statement.span, shared | stated)


def _texts(statement: Data | AnyData) -> Options:
    """The texts of those of a statement's options that other tables can share."""
    texts = {
        option: tuple(value.text for value in statement.options[option])
        for option in _SHARED
        if option in statement.options
    }
    decimal = min(texts.get("decimal", ()), default=None)
    ReadOptions(dates=texts.get("dates", ()), decimal=decimal).checked()
    for entry in statement.options.get("currency", ()):
        if not all(map(str.strip, entry.text.rpartition(":"))):
            hint = 'write one such as "Income: $"'
            raise ModelError("`currency` takes a column and its sign", entry.span, hint)
    return texts


def open_data(statement: Data) -> DataTable:
    """The table of a `data` statement, whether it is written inline or names a file."""
    words = {option: values[0].text for option, values in statement.options.items()}
    columns = tuple(name.text for name in statement.options.get("columns", ()))

    def rows(option: str) -> int | None:
        if option not in words:
            return None
        if not re.fullmatch("[0-9]{1,9}", words[option]):
            raise DataError(f"`{option}` takes a number of rows", statement.options[option][0].span)
        return int(words[option])

    options = ReadOptions(
        columns=columns,
        encoding=words.get("encoding"),
        separator=words.get("separator"),
        decimal=words.get("decimal"),
        sheet=words.get("sheet"),
        skip=rows("skip"),
        skip_last=rows("skip_last"),
        header_rows=rows("header_rows"),
        ragged=words.get("ragged"),
    )
    if statement.path is None:
        inline = {*_SHARED, "columns", "header_rows", "ragged"} - {"decimal"}
        if extra := sorted(words.keys() - inline):
            raise DataError(f"only a file takes `{extra[0]}`", statement.span, "remove it")
        return InlineTable(statement.body, statement.body_span, options.checked())
    path = named_file(statement.path.text, statement.path.span)
    from exactbayes.data.opening import open_table

    return open_table(path, options, statement.path.text, statement.wanted)
