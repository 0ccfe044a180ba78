"""The pipeline from text to answers, which the commands and the Python API both run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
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
from exactbayes.inference.engine import Progress, prepare_arrays, unwatched
from exactbayes.language.compiler.compile import compile_model
from exactbayes.language.resolve.data import Opener, open_data
from exactbayes.language.resolve.model import (
    DependencyRecord,
    Include,
    Statement,
    expand,
    read_statements,
    resolve_model,
    suggest_check,
)
from exactbayes.language.resolve.queries import (
    LoopIteration,
    QueryStatement,
    load_grammar,
    resolve_query,
)
from exactbayes.language.resolve.reader import NOTHING_INCLUDED, IncludedFile, Includer
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import NO_UNROLLING, Unrolling
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import Values
from exactbayes.output.network_files import format_of, network_text, read_network
from exactbayes.queries.context import Context, LastBound, Setting

DATA_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".arff")


class Program(NamedTuple):
    """A compiled file: its network, its queries, and a function that gives it as .nb text."""

    network: Network
    queries: Sequence[QueryStatement]
    text: Callable[[], str]
    recompiler: Recompiler = Recompiler()

    def setting(self, max_work: int = limits.WORK, progress: Progress = unwatched) -> Setting:
        """What a query of this program is asked against."""
        return _setting(self.network, max_work, {}, progress, self.recompiler)


class CompiledModel(NamedTuple):
    """A network and the errors found in compiling it.

    Whatever the `errors` spoilt is an `UnfinishedTable` in the network, or is among `unusable`.
    `files` holds the file of each `include`, even of those in included files.
    """

    network: Network
    errors: list[Error]
    unusable: Mapping[str, Error]
    recompiler: Recompiler
    dependencies: DependencyRecord
    files: Mapping[Include, IncludedFile]

    def setting(self, max_work: int = limits.WORK, progress: Progress = unwatched) -> Setting:
        """What a query of this model is asked against."""
        return _setting(self.network, max_work, self.unusable, progress, self.recompiler)

    def resolve(self, query: QueryStatement) -> LoopIteration:
        """A query's first iteration, resolved against this model."""
        return next(resolve_query(query, self.network, self.recompiler, self.unusable))


def _setting(
    network: Network,
    max_work: int,
    unusable: Mapping[str, Error],
    progress: Progress,
    recompiler: Recompiler,
) -> Setting:
    return Setting(
        network, max_work, unusable, progress, recompiler=recompiler, last_bound=LastBound()
    )


def load_program(
    path: Path,
    encoding: str | None = None,
    roots: Sequence[Path] = (),
    name: str | None = None,
    with_arrays: bool = False,
) -> Program:
    """Read and compile a .nb file or a network file.

    The files that the model names may lie under its own folder or the `roots`. Errors call the
    file `name`, if that is given.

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
        prepare_arrays(network)
        load_grammar()
    return Program(network, (), partial(_as_text, network))


def _as_text(network: Network) -> str:
    return network_text(network, ".nb", limits.WORK)[0]


def open_include(statement: Include) -> IncludedFile:
    """The model or the network in the file that an `include` names."""
    from exactbayes.language.resolve.include_files import read_included

    return read_included(statement, _included_network)


@lru_cache(4)  # An editor compiles a model at each keystroke, and a sheet for each variant.
def _included_network(
    path: Path, content: bytes, encoding: str | None, name: str
) -> Network | None:
    if format_suffix(path) in DATA_ENDINGS:
        raise FileError(f"{name} is data, where a model is needed", help="read it with `data`")
    module = format_of(path, content)
    return read_network(module, Path(name), content, encoding) if module else None


class _Inputs(NamedTuple):
    """What a model is compiled from: its statements, and the ways to the files that they name."""

    statements: Sequence[Statement]
    opener: Opener
    files: Mapping[Include, IncludedFile]


def compile_statements(
    statements: Iterable[Statement],
    opener: Opener = open_data,
    values: Values | None = None,
    unrolling: Unrolling = NO_UNROLLING,
    includer: Includer = open_include,
) -> CompiledModel:
    """Compile statements to a network.

    Errors in the model are returned. Those in a file that it includes are raised, since every
    name from that file would then seem to be a fault too.
    """
    statements, values = list(statements), values or {}
    if Include in map(type, statements):
        from exactbayes.language.compiler.joining import compile_included
        from exactbayes.language.resolve.include_files import IncludeTree

        tree = IncludeTree(statements, includer)
        expanded, included = compile_included(statements, tree, opener, values, unrolling)
        files = tree.files
    else:
        expanded, included, files = expand(statements, values, unrolling), NOTHING_INCLUDED, {}
    model, record = resolve_model(expanded, opener, values, included)
    network, errors = compile_model(model, included), model.diagnostics.errors
    given, has_draws = _Inputs(statements, opener, files), model.has_draws or included.has_draws
    recompiler = Recompiler(
        partial(_with_values, given) if model.shape.parameters else None,
        partial(_with_replacement, given, values) if has_draws else None,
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

        unrollers = Unrollers(network, partial(_with_values, given))
        recompiler = recompiler._replace(unroller=unrollers)
    if network.has_densities and not (errors or unrolling.loose_members):
        errors = _faults_of_densities(network)
    errors = list(grouped(errors).errors)
    return CompiledModel(network, errors, model.unusable, recompiler, record, files)


def _faults_of_densities(network: Network) -> list[Error]:
    """What is wrong with a network for some values of its variables, unless a query may mend it."""
    faults: list[Error] = []
    if all(p.value is not None or p.may_normalise for p in network.parameters.values()):
        with collecting(faults):
            Context(Setting(network), network.defaults)
    return faults


def _recompiled(
    given: _Inputs, values: Values, unrolling: Unrolling = NO_UNROLLING
) -> CompiledModel:
    """Compile statements for one query. Errors in the model are raised."""
    statements, opener, files = given
    compiled = compile_statements(statements, opener, values, unrolling, files.__getitem__)
    # What is only unfinished, as in the REPL, matters if the query needs it.
    if faults := [error for error in compiled.errors if not isinstance(error, IncompleteError)]:
        raise grouped(faults)
    return compiled


def _with_values(given: _Inputs, values: Values, unrolling: Unrolling = NO_UNROLLING) -> Network:
    """The network compiled again with these values for its parameters."""
    return _recompiled(given, values, unrolling).network


def _with_replacement(given: _Inputs, values: Values) -> tuple[Network, Recompiler]:
    """The network compiled again with every draw made with replacement, and its recompiler."""
    from exactbayes.language.resolve.replacement import with_replacement

    files = {
        include: file._replace(statements=list(map(with_replacement, file.statements)))
        for include, file in given.files.items()
    }
    statements = list(map(with_replacement, given.statements))
    compiled = _recompiled(_Inputs(statements, given.opener, files), values)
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
