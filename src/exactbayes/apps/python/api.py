"""`Model`, the public face of a compiled network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from fractions import Fraction
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, Unpack

from exactbayes.apps.python.results import Report, Table, report_in, result
from exactbayes.base import limits
from exactbayes.base.errors import DataError, ModelError, Note, QueryError, Source
from exactbayes.base.languages import ENGLISH
from exactbayes.base.text import listed, name_text, suggestion
from exactbayes.data.access import allowed_roots
from exactbayes.data.options import ReadOptions, Wanted
from exactbayes.data.table import cell_text
from exactbayes.explain.ask import answer
from exactbayes.explain.overview import overview
from exactbayes.explain.posteriors import posterior_answers
from exactbayes.language.resolve.queries import read_query, resolve_query
from exactbayes.language.resolve.values import clauses_of, conditions_from
from exactbayes.model.chains.folding import EarlierMember, folded
from exactbayes.model.core.queries import probability_call, query_of
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import label_value
from exactbayes.program import Program, ask, compile_program, load_program
from exactbayes.queries.context import Context
from exactbayes.queries.posteriors import require_few_posteriors

if TYPE_CHECKING:
    from exactbayes.data.cases import CaseTable
    from exactbayes.learning.held_out import HeldOut

Columns: TypeAlias = Iterable[str] | str
Probability: TypeAlias = float | Fraction | str
Folders: TypeAlias = Iterable[str | PathLike[str]] | str | PathLike[str] | None


class ReadingOptions(TypedDict, total=False):
    """How to read a data file. These are the command line's options of the same names."""

    columns: Sequence[str]
    no_header: bool
    encoding: str | None
    separator: str | None
    decimal: str | None
    sheet: str | None
    header_rows: int | None
    ragged: str | None
    keep_case: Columns
    ignore_case: Columns
    skip: int | None
    skip_last: int | None
    dates: Iterable[str | int] | str | None
    missing: Iterable[str | float] | str | float | None


class Variable(NamedTuple):
    """A variable of a model. `role` is `class`, `feature`, `variable` or `define`.

    One with no list of states, such as a real number, has no `states`.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    role: str


class Model:
    """A compiled model, which never changes. `load`, `loads` and `learn` make one."""

    def __init__(
        self,
        program: Program,
        max_work: int = limits.WORK,
        notes: Iterable[Note] = (),
        labels: Mapping[str, object] | None = None,
        held_out: "HeldOut | None" = None,
    ) -> None:
        # How good `learn` found this model to be.
        self.held_out = held_out
        # The classes as the frame held them, so that predictions can be of the same type.
        self._labels = labels or {}
        self._program = program
        self.setting = program.setting(max_work)
        # What the command line would print as notes on making this model.
        self.notes = tuple(map(str, [*notes, *program.network.notes]))

    @property
    def text(self) -> str:
        """The model as .nb text."""
        return self._program.text()

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """Each variable by name. An endless family has its start, and X[t] for all the rest."""
        network = folded(self.setting.network)
        return {
            v.name: Variable(v.name, v.states, tuple(parent.name for parent in parents), v.role)
            for v, parents in network.parents.items()
            if not isinstance(network.conditionals[v], EarlierMember)
        }

    def query(self, text: str) -> Any:
        """The answer to one query: a `Fraction`, a `Table`, a list of actions, a `bool`, ...."""
        return self.report(text).value

    def report(self, text: str, *, language: str = ENGLISH) -> Report:
        """The answer to one query as it is shown, in any format, in the `language` of that code."""
        return report_in(language, partial(ask, self.setting, read_query(text)))

    def explain(self, text: str, *, language: str = ENGLISH) -> Report:
        """Like `report`, with the working."""
        query = read_query(text)._replace(explain=True)
        return report_in(language, partial(ask, self.setting, query))

    def probability(
        self,
        of: Mapping[str, object] | Iterable[str] | str,
        given: Mapping[str, object] | Iterable[str] | str = (),
    ) -> Any:
        """P(of | given). Each side maps variables to states, or lists variables for a `Table`."""
        of, given = _side(of), _side(given)
        network = self._network_with([*_names(of), *_names(given)])
        asked, conditions = clauses_of(network, of), conditions_from(network, given)
        query = query_of(probability_call(asked, conditions), network.defaults)
        return result(answer(self.setting._replace(network=network), query))

    def _network_with(self, names: Sequence[str]) -> Network:
        """The network, with any members of endless families that these names need."""
        network, recompiler = self.setting.network, self.setting.recompiler
        if not (timeline := network.shape.timeline):
            return network
        for name in names:
            if name in timeline.axes or name in timeline.definitions:
                hint = "name single steps, or use `query`"
                raise QueryError(f"{name_text(name)} is about steps with no end", help=hint)
        if not (members := dict.fromkeys(filter(timeline.place_of, names))):
            return network
        asked = read_query(" + ".join(f"P({name_text(m)} = {name_text(m)})" for m in members))
        return next(resolve_query(asked, network, recompiler, {})).network

    def posteriors(self, given: Mapping[str, object] | None = None) -> dict[str, Table]:
        """Every variable's posterior, with the work shared among them."""
        network = self.setting.network
        require_few_posteriors(network)
        context = Context(self.setting, network.defaults)
        _, answers = posterior_answers(context, conditions_from(network, _side(given)))
        return {posterior.table.variables[0].name: Table(posterior) for posterior in answers}

    def classify(
        self,
        data: Any,
        *,
        digits: int = 6,
        exact: bool = False,
        reasons: bool = False,
        threshold: Mapping[Any, Probability] | Probability | None = None,
        **options: Unpack[ReadingOptions],
    ) -> Any:
        """The rows of `data`, each with `predicted` and a `P(STATE)` for every class.

        A pandas or Polars frame gives a frame of its own kind, and a path gives a list of dicts.
        What the command would print as notes comes as warnings. With a `threshold` such as
        `{"yes": 0.3}`, that class is predicted if its probability is at least so much.
        """
        from exactbayes.learning.python_results import classified
        from exactbayes.learning.reading import wanted_by
        from exactbayes.learning.thresholds import with_threshold

        setting = with_threshold(self.setting, _threshold_text(threshold))
        table = _table(data, options, wanted_by(setting.network, labelled=False))
        return classified(setting, table, digits, exact, self._labels, reasons)

    def _overview(self) -> Report:
        return Report(overview(Context(self.setting, self.setting.network.defaults).network))

    def _repr_html_(self) -> str:
        return self._overview().render("html")

    def _repr_latex_(self) -> str:
        return self._overview().render("latex")

    def __repr__(self) -> str:
        return f"<exactbayes.Model of {listed(self.variables) or 'no variables'}>"


def load(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    max_work: int = limits.WORK,
    root: Folders = (),
) -> Model:
    """The model in a file. The file's own queries are not run.

    Its `data` may lie under its own folder, the working folder, or any that `root` names.
    """
    return Model(load_program(Path(path), encoding, _roots(root), with_arrays=True), max_work)


def loads(text: str, *, max_work: int = limits.WORK, root: Folders = ()) -> Model:
    """The model in .nb text."""
    source = Source("<text>", text.removeprefix("\ufeff"), roots=_roots(root))
    return Model(compile_program(source), max_work)


def _roots(root: Folders) -> tuple[Path, ...]:
    if isinstance(root, str | PathLike):
        return allowed_roots([Path(root)])
    return allowed_roots(map(Path, root or ()))


def learn(
    data: Any,
    target: str,
    *,
    structure: str = "naive",
    cuts: Mapping[str, Iterable[float | Fraction | str | date]] | None = None,
    smooth: float | Fraction | str = 1,
    features: Columns | None = None,
    ignore: Columns = (),
    categorical: Columns = (),
    normal: Columns = (),
    words: Columns = (),
    word_set: Columns = (),
    weight: str | None = None,
    score: bool = True,
    **options: Unpack[ReadingOptions],
) -> Model:
    """A model of a file, or of a pandas, Polars, DuckDB or PySpark frame.

    Unless `score` is false, its `held_out` says how good it is.
    """
    from exactbayes.learning.held_out import held_out
    from exactbayes.learning.learn import LearntModel, rising
    from exactbayes.learning.structures import STRUCTURES

    if (smoothing := label_value(cell_text(smooth))) is None or smoothing < 0:
        raise ModelError(f"`smooth` is a number that is 0 or more, not {smooth!r}")
    if structure not in STRUCTURES:
        raise ModelError(
            f"there is no `structure` {structure}",
            help=suggestion(str(structure), STRUCTURES, "structures"),
        )
    if not isinstance(cuts or {}, Mapping):
        raise ModelError(
            "`cuts` maps columns to numbers", help='write one such as {"Age": [18, 65]}'
        )
    if not isinstance(target, str | int):
        raise DataError("`target` is the name of the class column", help="keep it in the frame")
    lists = {
        "features": features,
        "ignore": ignore,
        "categorical": categorical,
        "normal": normal,
        "words": words,
        "word_set": word_set,
    }
    roles = {role: texts_of(names) for role, names in lists.items()}
    if features is not None and not roles["features"]:
        raise DataError("`features` names no column", help="name some, or leave it out for all")
    table = _table(data, options, Wanted(str(target)))
    weight_column = None if weight is None else str(weight)
    stated_cuts = {
        str(name): rising(str(name), texts_of(points)) for name, points in (cuts or {}).items()
    }
    learnt = LearntModel(
        table, str(target), smoothing, roles, weight_column, structure, stated_cuts
    )
    findings = learnt.findings.items()
    left_out = [Note(f"{name} is {why}") for name, why in findings if why.startswith("left out:")]
    labels = table.labels(str(target)) if hasattr(table, "labels") else None
    program = compile_program(Source("<learnt>", learnt.text))
    scores, notes = held_out(learnt) if score else (None, [])
    return Model(program, notes=left_out + learnt.notes + notes, labels=labels, held_out=scores)


def _threshold_text(threshold: object) -> str | None:
    """A threshold as the command line has it."""
    if not isinstance(threshold, Mapping):
        return None if threshold is None else cell_text(threshold)
    if len(threshold) != 1:
        raise QueryError("`threshold` names one class", help='write one such as {"yes": 0.3}')
    return "=".join(map(cell_text, *threshold.items()))


def _side(side: Any) -> Any:
    """One side of `P(of | given)`. A row of a pandas frame has items, though it is no `Mapping`."""
    if hasattr(side, "items"):
        return dict(side.items())
    if isinstance(side, Iterator):
        return list(side)
    return () if side is None else side


def _names(side: Any) -> list[str]:
    return [side] if isinstance(side, str) else list(map(str, side))


def texts_of(values: Any) -> list[str]:
    """The texts of a list of values, or of one value. None gives none."""
    if values is None:
        return []
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [cell_text(values)]
    return list(map(cell_text, values))


def _table(data: Any, options: ReadingOptions, wanted: Wanted) -> "CaseTable":
    stated: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name, value in stated.items():
        if name not in ReadOptions._fields:
            hint = suggestion(name, ReadOptions._fields, "options")
            raise DataError(f"there is no option `{name}`", help=hint)
        if name in ("columns", "missing", "keep_case", "ignore_case"):
            stated[name] = texts_of(value)
        elif name == "dates":
            stated[name] = [word.strip() for text in texts_of(value) for word in text.split(",")]
        elif name in ("encoding", "separator", "sheet"):
            stated[name] = str(value)
    if isinstance(data, str | PathLike):
        from exactbayes.data.opening import open_table

        return open_table(Path(data), ReadOptions(**stated), wanted=wanted)
    for_frames = {"missing", "dates", "decimal", "header_rows", "keep_case", "ignore_case"}
    if extra := sorted(stated.keys() - for_frames):
        raise DataError(f"only a file takes `{extra[0]}`", help="leave it out for a frame")
    from exactbayes.data.cases import CaseTable
    from exactbayes.data.survey_frames import frame_table

    checked = ReadOptions(**stated).checked()
    table = data if isinstance(data, CaseTable) else frame_table(data, checked.header_rows)
    table.state_case(checked.keep_case, checked.ignore_case)
    table.missing, table.dates, table.decimal = checked.missing, checked.dates, checked.decimal
    return table
