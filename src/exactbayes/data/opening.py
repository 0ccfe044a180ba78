"""Opens a data file of any format as a table."""

import os
from pathlib import Path

from exactbayes.base import limits
from exactbayes.base.errors import DataError, FileError, Note
from exactbayes.base.files import STDIN, format_suffix, open_binary, reading
from exactbayes.data.arff import read_arff
from exactbayes.data.delimited import TextFile, likeliest_reading
from exactbayes.data.duck import Database, DuckTable
from exactbayes.data.options import ReadOptions, Wanted
from exactbayes.data.parquet import parquet_table
from exactbayes.data.records import Body
from exactbayes.data.row_files import TidyCopy, delimited_table

_OTHER_FORMATS = (".xls", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".nb")
_WORKBOOKS = (".xlsx", ".xlsm")


def open_table(
    path: Path, options: ReadOptions, name: str | None = None, wanted: Wanted | None = None
) -> DuckTable:
    """The table in a file, read in the format of its suffix. Errors call it `name`, if given."""
    name, suffix = name or str(path), format_suffix(path)
    if suffix in _OTHER_FORMATS:
        hint = "data can be CSV, TSV, xlsx, Parquet or ARFF"
        raise FileError(f"{name} is not in a format that is read as data", help=hint)
    database = Database(name)
    with reading(path):
        local = _local(path, database.scratch)
        table = _open(local, suffix, options.checked(), database, wanted or Wanted())
    if options.sheet is not None and suffix not in _WORKBOOKS:
        table.notes.append(Note(f"{name} is no workbook, so naming a sheet does nothing"))
    if options.missing is not None:
        table.missing = options.missing
    table.dates, table.decimal = options.dates, options.decimal
    table.state_case(options.keep_case, options.ignore_case)
    return table


def _local(path: Path, scratch: Path) -> Path:
    """The content as a plain file that can be read twice."""
    is_file = path != STDIN and path.is_file()
    # Of the readers, only that of workbooks looks at the ending.
    plain_name = "table.xlsx" if format_suffix(path) in _WORKBOOKS else "table"
    if is_file and path.suffix.lower() != ".gz":
        if os.name != "posix":
            return path.resolve()
        # DuckDB takes a name for a pattern, in which a backslash cannot be escaped.
        (link := scratch / plain_name).symlink_to(path.resolve())
        return link
    copy = scratch / plain_name
    # Python's gzip, unlike DuckDB's, is sure to notice a file that is cut short.
    with open_binary(path) as packed, copy.open("wb") as unpacked:
        while block := packed.read(1 << 22):
            unpacked.write(block)
            if is_file:
                most = limits.most_unpacked(path.stat().st_size)
                limits.require(unpacked.tell(), most, f"{path} unpacks to {{}} bytes or more", None)
    return copy


def _open(
    path: Path, suffix: str, options: ReadOptions, database: Database, wanted: Wanted
) -> DuckTable:
    name = database.name
    if suffix in (".parquet", ".pq", ".arff") and (options.header_rows or 1) > 1:
        raise DataError(f"{name} has no rows of headings", help="leave out `--header-rows`")
    if suffix in (".parquet", ".pq"):
        if options.skip_last:
            raise DataError(f"{name} has no rows below its table", help="leave out `--skip-last`")
        return parquet_table(path, database)
    if suffix in _WORKBOOKS:
        from exactbayes.data.workbook import read_workbook

        body = read_workbook(path, name, options, database.scratch, wanted)
        return TidyCopy(body, database).table(wanted)
    file = TextFile(path, name, options.encoding)
    if suffix == ".arff":
        records, declared = read_arff(file)
        body = Body(
            records, ReadOptions(skip=0, skip_last=options.skip_last, ragged=options.ragged)
        )
        table = TidyCopy(body, database).table(wanted)
        table.declared, table.missing = declared, ()
        return table
    return delimited_table(likeliest_reading(file, options.separator), options, database, wanted)
