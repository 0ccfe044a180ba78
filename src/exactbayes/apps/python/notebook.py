"""The `%%nb` cell magic, which `%load_ext exactbayes` registers."""

import sys
from typing import Any

from exactbayes.apps.python.api import Model
from exactbayes.apps.python.results import Report
from exactbayes.base.errors import Error, QueryError, Source, collecting, grouped
from exactbayes.program import ask, compile_program


def register(shell: Any) -> None:
    from IPython.display import display

    def nb(line: str, cell: str) -> None:
        """Run the cell as a .nb file. `%%nb NAME` also keeps its model in that Python variable."""
        name = line.strip()
        if name and not name.isidentifier():
            raise QueryError(f"{name} is not a Python name", help="write `%%nb`, or `%%nb model`")
        program = compile_program(Source("<cell>", cell, first_line=2))
        if name:
            shell.user_ns[name] = Model(program)
        notes, errors = list(program.network.notes), list[Error]()
        for query in program.queries:
            with collecting(errors):
                answer = ask(program.setting(), query)
                display(Report(answer))  # type: ignore[no-untyped-call, unused-ignore]
                notes += answer.notes
        for note in notes:
            print(note, file=sys.stderr)
        if errors:
            raise grouped(errors)

    shell.register_magic_function(nb, "cell", "nb")
