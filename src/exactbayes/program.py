"""The pipeline from text to answers, which the commands and the Python API both run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import (
    Error,
    FileError,
    IncompleteError,
    Source,
    UnknownNameError,
    collecting,
    grouped,
)
from exactbayes.base.files import decoded, format_suffix, inputs, read_bytes
from exactbayes.explain.answers import Answer
from exactbayes.explain.repeated import answer_each
from exactbayes.inference.engine import Progress, arrays_of, unwatched
from exactbayes.language.compiler.compile import compile_model
from exactbayes.language.resolve.data import Opener, open_data
from exactbayes.language.resolve.model import (
    DependencyRecord,
    Statement,
    read_statements,
    resolve_model,
    suggest_check,
)
from exactbayes.language.resolve.queries import LoopIteration, QueryStatement, resolve_query
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import NO_UNROLLING, Unrolling
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import Values
from exactbayes.output.network_files import format_of, network_text, read_network
from exactbayes.queries.context import Context, Setting

DATA_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".arff")


class Program(NamedTuple):
    """A compiled file: its network, its queries, and a function that gives it as .nb text."""

    network: Network
    queries: Sequence[QueryStatement]
    text: Callable[[], str]
    recompiler: Recompiler = Recompiler()

    def setting(self, max_work: int = limits.WORK, progress: Progress = unwatched) -> Setting:
        """What a query of this program is asked against."""
        return Setting(self.network, max_work, progress=progress, recompiler=self.recompiler)


class CompiledModel(NamedTuple):
    """A network and the errors found in compiling it.

    Whatever the `errors` spoilt is an `UnfinishedTable` in the network, or is among `unusable`.
    """

    network: Network
    errors: list[Error]
    unusable: Mapping[str, Error]
    recompiler: Recompiler
    dependencies: DependencyRecord

    def setting(self, max_work: int = limits.WORK, progress: Progress = unwatched) -> Setting:
        """What a query of this model is asked against."""
        return Setting(self.network, max_work, self.unusable, progress, recompiler=self.recompiler)

    def resolve(self, query: QueryStatement) -> LoopIteration:
        """A query's first iteration, resolved against this model."""
        return next(resolve_query(query, self.network, self.recompiler, self.unusable))


def load_program(
    path: Path,
    encoding: str | None = None,
    roots: Sequence[Path] = (),
    name: str | None = None,
    with_arrays: bool = False,
) -> Program:
    """Read and compile a .nb file or a network file.

    The model's `data` may lie under its own folder or the `roots`. Errors call the file `name`,
    if that is given.

    `with_arrays` does at once, for a network file that will be asked much, what queries would.
    """
    if format_suffix(path) in DATA_ENDINGS:
        hint = f"make a model of it with `exactbayes learn {path} --class COLUMN -o MODEL.nb`"
        raise FileError(f"{path} is data, where a model is needed", help=hint)
    inputs.add(path)
    content = read_bytes(path)
    if not (module := format_of(path, content)):
        return compile_program(decoded(content, path, encoding, name or str(path), roots))
    network = read_network(module, path, content, encoding)
    if with_arrays:
        tables = network.conditionals.values()
        arrays_of((table, factor) for table in tables for factor in table.factors)
    return Program(network, (), partial(_as_text, network))


def _as_text(network: Network) -> str:
    return network_text(network, ".nb", limits.WORK)[0]


def compile_statements(
    statements: Iterable[Statement],
    opener: Opener = open_data,
    values: Values | None = None,
    unrolling: Unrolling = NO_UNROLLING,
) -> CompiledModel:
    """Compile statements to a network. Errors in the model are returned, not raised."""
    statements = list(statements)
    model, record = resolve_model(statements, opener, values or {}, unrolling)
    network, errors = compile_model(model), model.diagnostics.errors
    recompiler = Recompiler(
        partial(_with_values, statements, opener) if model.shape.parameters else None,
        partial(_with_replacement, statements, opener, values or {}) if model.has_draws else None,
    )
    suggest_check(statements, errors, model, record)
    if any(variable.role == "event" for variable in model.variables):
        from exactbayes.inference.facts.knowledge import Knowledge

        knowledge = Knowledge(network, model.facts)
        network, faults = network.with_knowledge(knowledge), list(knowledge.faults())
        if errors:
            # A fact that could not be read may be what seems to be missing.
            faults = [fault for fault in faults if not isinstance(fault, IncompleteError)]
        errors = errors + faults
    if model.shape.timeline:
        from exactbayes.unrolling import Unrollers

        unrollers = Unrollers(network, partial(_with_values, statements, opener))
        recompiler = recompiler._replace(unroller=unrollers)
    if network.has_densities and not (errors or unrolling.loose_members):
        errors = _faults_of_densities(network)
    return CompiledModel(network, list(grouped(errors).errors), model.unusable, recompiler, record)


def _faults_of_densities(network: Network) -> list[Error]:
    """What is wrong with a network for some values of its variables, unless a query may mend it."""
    faults: list[Error] = []
    if all(p.value is not None or p.may_normalise for p in network.parameters.values()):
        with collecting(faults):
            Context(Setting(network), network.defaults)
    return faults


def _recompiled(
    statements: Sequence[Statement],
    opener: Opener,
    values: Values,
    unrolling: Unrolling = NO_UNROLLING,
) -> CompiledModel:
    """Compile statements for one query. Errors in the model are raised."""
    compiled = compile_statements(statements, opener, values, unrolling)
    # What is only unfinished, as in the REPL, matters if the query needs it.
    if faults := [error for error in compiled.errors if not isinstance(error, IncompleteError)]:
        raise grouped(faults)
    return compiled


def _with_values(
    statements: Sequence[Statement],
    opener: Opener,
    values: Values,
    unrolling: Unrolling = NO_UNROLLING,
) -> Network:
    """The network compiled again with these values for its parameters."""
    return _recompiled(statements, opener, values, unrolling).network


def _with_replacement(
    statements: Sequence[Statement], opener: Opener, values: Values
) -> tuple[Network, Recompiler]:
    """The network compiled again with every draw made with replacement, and its recompiler."""
    from exactbayes.language.resolve.replacement import with_replacement

    compiled = _recompiled(list(map(with_replacement, statements)), opener, values)
    return compiled.network, compiled.recompiler


def compile_program(source: Source) -> Program:
    """Parse and compile .nb text. All the errors in the model are raised together."""
    statements = read_statements(source)
    compiled = compile_statements(statements)
    network, errors = compiled.network, compiled.errors
    queries = [statement for statement in statements if type(statement) is QueryStatement]
    if not errors:
        return Program(network, queries, partial(str, source.text), compiled.recompiler)
    # The queries' unknown names are faults whatever is wrong with the model.
    others: list[Error] = []
    for query in queries:
        # A query that compiles the model again would meet the same faults.
        if network.shape.timeline or (query.bindings and network.shape.parameters):
            continue
        with collecting(others):
            compiled.resolve(query)
    raise grouped([*errors, *(error for error in others if isinstance(error, UnknownNameError))])


def ask(setting: Setting, asked: QueryStatement) -> Answer:
    """Answer a query statement, with a diagnosis if it is a `check` that fails and has no loops."""
    iterations = resolve_query(asked, setting.network, setting.recompiler, setting.unusable)
    answer = answer_each(
        (iteration.indices, setting._replace(network=iteration.network), iteration.query)
        for iteration in iterations
    )
    if answer.failed and asked.mode == "check" and not asked.loops:
        from exactbayes.explain.slips import advice_on_check

        return answer._replace(details=[*answer.details, *advice_on_check(setting, asked)])
    return answer
