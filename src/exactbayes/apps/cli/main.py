"""The `exactbayes` command. Each subcommand imports what only it needs."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from exactbayes import __version__
from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, PATH, Roots, printing
from exactbayes.base.errors import each_of
from exactbayes.base.text import listed, nearest, printable

# Commands whose modules load only when they are called, or listed.
_ELSEWHERE = {
    "sheet": "sheet",
    "learn": "learn",
    "classify": "classify",
    "evaluate": "evaluate",
    "convert": "networks",
    "graph": "pictures",
    "plot": "pictures",
    "lsp": "lsp",
    "upgrade": "upgrade",
}


class _Commands(click.Group):
    """A group that imports some commands on demand, and suggests one for a misspelt name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_ELSEWHERE]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _ELSEWHERE:
            command: click.Command = getattr(
                import_module(f"exactbayes.apps.cli.{_ELSEWHERE[cmd_name]}"), cmd_name
            )
            return command
        if cmd_name not in self.commands and (near := nearest(cmd_name, self.list_commands(ctx))):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near!r}?")
        return self.commands.get(cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="exactbayes", message="%(prog)s %(version)s")
def commands() -> None:
    """Exact probabilities for naive Bayes and discrete Bayesian networks.

    \b
    Examples:
      exactbayes run examples/health.nb
      exactbayes query examples/health.nb "explain P(G | S=0, T=1)"
      exactbayes repl examples/health.nb
      exactbayes learn examples/fruit.csv --class Fruit
    """


@commands.command()
@click.argument("files", type=INPUT, nargs=-1, required=True, metavar="FILE.nb...")
@options.answering
@options.standalone
def run(files: tuple[Path, ...], encoding: str | None, roots: Roots, **choices: Any) -> None:
    """Run the queries in model files.

    \b
    Examples:
      exactbayes run examples/health.nb
      exactbayes run examples/answer-key.nb --standalone > key.tex
    """
    from exactbayes.program import load_program

    with printing(**choices) as printer:
        for path in files:
            with printer.reporting():
                program = load_program(path, encoding, roots)
                if len(files) > 1 and printer.style.format == "text":
                    printer.say(f"==> {printable(str(path))} <==", apart=True)
                printer.run(program, program.queries)
                if not program.queries:
                    printer.note(f"{path} is a valid model, with no queries to run")


@commands.command()
@click.argument("model", type=INPUT)
@click.argument("queries", nargs=-1, metavar="QUERY...")
@click.option("--all", "every", is_flag=True, help="Give every variable's posterior.")
@click.option(
    "--given", multiple=True, metavar="EVIDENCE", help='Conditions for --all, as "S=0, T=1".'
)
@options.answering
@options.standalone
def query(
    model: Path,
    queries: tuple[str, ...],
    every: bool,
    given: tuple[str, ...],
    encoding: str | None,
    roots: Roots,
    **choices: Any,
) -> None:
    """Ask questions of a model. Quote each one for the shell.

    \b
    Examples:
      exactbayes query examples/health.nb "P(G | S=0, T=1)"
      exactbayes query examples/health.nb "decide(G | S, T)" --format json
      exactbayes query examples/burglary.nb --all --given "John=yes, Mary=yes"
    """
    from exactbayes.language.resolve.queries import read_query
    from exactbayes.program import load_program

    if given and not every:
        raise click.UsageError("--given goes with --all")
    if not (queries or every):
        raise click.UsageError("give a QUERY, or --all")
    bare = [text for text in queries if "=" in text and "(" not in text]
    if every and bare:
        raise click.UsageError(f'evidence for --all is written --given "{printable(bare[0])}"')
    with printing(**choices) as printer:
        names = ["<query>"]
        if len(queries) > 1:
            names = [f"<query {number}>" for number in range(1, len(queries) + 1)]
        parsed = each_of(lambda pair: read_query(*pair), zip(map(options.as_typed, queries), names))
        program = load_program(model, encoding, roots)
        printer.run(program, parsed)
        if every:
            conditions = options.as_typed(", ".join(filter(None, given)))
            for answer in printer.posteriors(program, conditions)[1]:
                printer.show(answer)
            variables = program.network.conditionals
            if numeric := [v for v in variables if v.is_numeric and v.role != "feature"]:
                printer.note(
                    f"`--all` leaves out {listed(numeric, most=6)}, as it needs a list of states; "
                    f"ask for `cdf({numeric[0]})` or the like"
                )


@commands.command()
@click.argument("model", type=PATH, required=False)
@options.answering
def repl(model: Path | None, encoding: str | None, roots: Roots, **choices: Any) -> None:
    """Build a model and ask questions, one entry at a time.

    \b
    Examples:
      exactbayes repl examples/health.nb
      echo "P(G | S=1)" | exactbayes repl examples/health.nb
    """
    from exactbayes.apps.cli.repl import Repl

    with printing(**choices) as printer:
        Repl(printer, encoding, roots).run(model)


@commands.command()
@click.argument("paths", type=PATH, nargs=-1, required=True, metavar="PATH...")
@click.option("--update", is_flag=True, help="Write the .out files that differ or are missing.")
@options.encoding
@options.root
@options.max_work
def test(
    paths: tuple[Path, ...], update: bool, encoding: str | None, roots: Roots, max_work: int
) -> None:
    """Compare each X.nb's output with its golden file, X.out.

    \b
    Examples:
      exactbayes test examples
      exactbayes test my-model.nb --update
    """
    from exactbayes.apps.cli.golden import check_goldens

    with printing(max_work) as printer:
        check_goldens(paths, update, printer, encoding, roots)
