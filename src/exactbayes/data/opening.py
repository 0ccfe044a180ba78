"""Opens a data file of any format as a table."""

import re
import shutil
import tempfile
import weakref
from itertools import islice
from pathlib import Path

from exactbayes import limits
from exactbayes.data import sql
from exactbayes.data.arff import read_arff
from exactbayes.data.delimited import Dialect, TextFile
from exactbayes.data.duck import DuckTable, connect, translating
from exactbayes.data.options import ReadOptions
from exactbayes.data.rowtable import RowTable
from exactbayes.data.table import clean
from exactbayes.errors import DataError, FileError, Note
from exactbayes.files import format_suffix, open_binary, reading

_DECIMAL_LINES = 100_000
_OTHER_FORMATS = (".xls", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".nb")


def open_table(path: Path, options: ReadOptions, name: str | None = None) -> DuckTable:
    """Errors call the file `name`, if that is given."""
    name, suffix = name or str(path), format_suffix(path)
    if suffix in _OTHER_FORMATS:
        hint = "data can be CSV, TSV, xlsx, Parquet or ARFF"
        raise FileError(f"{name} is not in a format that is read as data", help=hint)
    scratch = Path(tempfile.mkdtemp(prefix="exactbayes-"))
    try:
        with reading(path):
            table = _open(_local(path, scratch), name, suffix, _checked(options), scratch)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(table, shutil.rmtree, scratch, ignore_errors=True)
    return table


def _checked(options: ReadOptions) -> ReadOptions:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(
        options.separator or "", options.separator
    )
    if separator is not None and (len(separator.encode()) != 1 or separator in "\"'\r\n\0"):
        raise DataError("a separator is one plain character, or `tab`")
    if options.decimal not in (None, ".", ","):
        raise DataError('the decimal mark is "." or ","')
    if not all(map(clean, options.columns)):
        raise DataError("one of the names of the columns is empty", help="name every column")
    return options._replace(separator=separator)


def _local(path: Path, scratch: Path) -> Path:
    """The content as a plain file that can be read twice."""
    if path.is_file() and path.suffix.lower() != ".gz":
        return path.resolve()
    copy = scratch / f"unpacked{format_suffix(path)}"
    most = limits.most_unpacked(path.stat().st_size)
    # Python's gzip, unlike DuckDB's, is sure to notice a file that is cut short.
    with open_binary(path) as packed, copy.open("wb") as unpacked:
        while block := packed.read(1 << 22):
            unpacked.write(block)
            if path.is_file():
                limits.require(unpacked.tell(), most, f"{path} unpacks to {{}} bytes or more", None)
    return copy


def _open(path: Path, name: str, suffix: str, options: ReadOptions, scratch: Path) -> DuckTable:
    if suffix in (".parquet", ".pq"):
        return _parquet(path, name, scratch)
    if suffix in (".xlsx", ".xlsm"):
        from exactbayes.data.workbook import read_workbook

        records, notes = read_workbook(path, name, options.sheet)
        table = RowTable([records], options, scratch)
        table.notes += notes
        return table
    file = TextFile(path, name, options.encoding)
    if suffix == ".arff":
        records, declared = read_arff(file)
        table = RowTable([records], ReadOptions(skip=0), scratch)
        table.declared = declared
        return table
    dialects = file.dialects(options.separator)
    table = RowTable(
        [file.records(dialect) for dialect in dialects], options, scratch, (file, dialects[0])
    )
    if options.decimal or dialects[0].separator == ",":
        table.decimal_comma = options.decimal == ","
    elif _has_decimal_commas(file, dialects[0]):
        table.decimal_comma = True
        table.notes.append(
            Note(f"{name} is read with decimal commas; `--decimal .` says otherwise")
        )
    return table


def _has_decimal_commas(file: TextFile, dialect: Dialect) -> bool:
    """Between semicolons any such number tells. Between tabs, 1,234 alone may be thousands."""
    edge = re.escape(dialect.separator)
    places = "[0-9]+" if dialect.separator == ";" else "([0-9]{1,2}|[0-9]{4,})"
    number = re.compile(rf'(^|{edge})[ "]*-?[0-9][0-9.]*,{places}[ "%]*({edge}|$)')
    return any("," in line and number.search(line) for line in islice(file.lines(), _DECIMAL_LINES))


def _parquet(path: Path, name: str, scratch: Path) -> DuckTable:
    file = f"read_parquet({sql.file_arguments(path)})"
    with translating(name), connect(scratch) as connection:
        headings = [clean(row[0]) for row in connection.execute(f"DESCRIBE FROM {file}").fetchall()]
    cells = (f"replace(#{i + 1}::VARCHAR, chr(0), '') AS c{i}" for i in range(len(headings)))
    positions = {heading: index for index, heading in enumerate(headings)}
    if len(positions) < len(headings):
        raise DataError(f"two columns of {name} have the same heading", help="rename one")
    return DuckTable(name, positions, f"(SELECT {', '.join(cells)} FROM {file})", scratch)
