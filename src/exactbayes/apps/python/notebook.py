"""The `%%nb` cell magic, which `%load_ext exactbayes` registers."""

import re
import sys
from functools import partial
from typing import Any

from exactbayes.apps.python.api import Model
from exactbayes.apps.python.results import notes_of, report_in, require_language
from exactbayes.base.errors import Error, QueryError, Source, collecting, grouped
from exactbayes.base.languages import ENGLISH
from exactbayes.program import ask, compile_program

_USAGE = "write `%%nb`, `%%nb model` or `%%nb model --language de`"


def register(shell: Any) -> None:
    from IPython.display import display

    def nb(line: str, cell: str) -> None:
        """Run the cell as a .nb file. `%%nb NAME` also keeps its model in that Python variable.

        `--language CODE` chooses the language of the answers.
        """
        option = re.search(r"--language[ =]+(\S+)", line)
        language, name = (option[1], line.replace(option[0], "")) if option else (ENGLISH, line)
        name = name.strip()
        require_language(language)
        if name and not name.isidentifier():
            raise QueryError(f"{name} is not a Python name", help=_USAGE)
        program = compile_program(Source("<cell>", cell, first_line=2))
        if name:
            shell.user_ns[name] = Model(program)
        notes, errors = list(program.network.notes), list[Error]()
        setting = program.setting()
        for query in program.queries:
            with collecting(errors):
                report = report_in(language, partial(ask, setting, query))
                display(report)  # type: ignore[no-untyped-call, unused-ignore]
                notes += notes_of(report)
        for note in notes:
            print(note, file=sys.stderr)
        if errors:
            raise grouped(errors)

    shell.register_magic_function(nb, "cell", "nb")
