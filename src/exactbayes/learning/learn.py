"""A model of counts, as .nb text that a person can read and edit."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from exactbayes.base import limits
from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted, listed, name_text, quoted, state_text
from exactbayes.data.cases import MANY_ROWS, CaseTable
from exactbayes.data.notations import choices, remarks
from exactbayes.data.scales import cut_value, scale_of
from exactbayes.data.states import marker_or_label, refuse_padding, require_numbers, states_of
from exactbayes.data.table import Tally
from exactbayes.learning import model_text
from exactbayes.learning.column_kinds import LEFT_OUT, ColumnKind, kind_of, kind_of_tally
from exactbayes.learning.column_values import are_quantities, require_cuts_in_unit, with_values
from exactbayes.learning.columns import SAMPLE_ROWS, read_rows
from exactbayes.learning.counting import TalliedCounts
from exactbayes.learning.features import Feature
from exactbayes.learning.fitting import fit
from exactbayes.learning.identifiers import may_be_codes
from exactbayes.learning.leaks import gives_away
from exactbayes.learning.percentages import extent
from exactbayes.learning.recipe import Recipe, shape_of
from exactbayes.learning.structures import Design, design_of, information
from exactbayes.learning.weights import refuse_counts
from exactbayes.model.features.words import UNSPACED_NOTE, is_unspaced
from exactbayes.model.network.conditionals import CountedTable
from exactbayes.model.network.variable import Variable
from exactbayes.output.network_files.nb import comment_text

_TEXTS = {"words": "text, as words", "word_set": "text, as a set of words"}
_METHODS = {
    "tan": "Each feature depends on the class and, but for one, on the feature most related to it.",
    "best": "Features were added one at a time, each alone or under one or two of those before it, "
    "by how much it lowered the leave-one-out log loss. One that stands alone is kept "
    "unless it does clear harm.",
}


class StatedCuts(NamedTuple):
    """The cuts that a user has given a column: numbers, or seconds on a `scale`."""

    values: tuple[Fraction, ...]
    scale: str


class LearntModel:
    """A model learnt from a table: its `network`, that network's `text`, and a report.

    `roles` maps a kind of feature, or `ignore`, to the columns that the user gave it. If it has
    `features`, all other columns are left out.
    A `weight` of "" says that each row is one case, whatever the table looks like. `findings` say
    what became of each column. Of those in the model, `missing` counts the missing cells, and
    `tells` holds the share of the entropy of the class that each removes by itself.
    """

    def __init__(
        self,
        table: CaseTable,
        target: str,
        smoothing: Fraction,
        roles: Mapping[str, Sequence[str]],
        weight: str | None,
        structure: str = "naive",
        cuts: Mapping[str, StatedCuts] | None = None,
    ) -> None:
        self._table, target, self._structure = table, table.column(target), structure
        self._weight = weight and table.column(weight)
        if self._weight == target:
            raise DataError(f"{name_text(target)} cannot be both the class and the weight")
        self._as_text = {target, *map(table.column, roles.get("categorical", ()))}
        stated = {table.column(name): edges for name, edges in (cuts or {}).items()}
        self._cuts = {column: edges.values for column, edges in stated.items()}
        self._scales = {column: edges.scale for column, edges in stated.items()}
        self.findings = dict.fromkeys(table.columns, "weight")
        self.missing: dict[str, int] = {}
        self.tells: dict[str, float] = {}
        # The rising numbers of each column that may be cut, as far as its sample shows them.
        self._numbers: dict[str, Sequence[Any]] = {}
        self._kinds = self._kinds_of(target, {**roles, "bins": list(self._cuts)})
        table = self._table
        self.notes: list[Note] = []
        self._target = Variable(target, self._states(target, table.distinct(target)), "class")
        _require_few_classes(target, self._target.size)
        if not self._target.size:
            raise DataError(f"no row of {table.name} has a value for {self._target}")
        design = self._design()
        by_case, by_row = self._tallies(design.features)
        features = list(map(self._with_blank, design.features, by_row))
        counts = TalliedCounts(table, self._target, by_case)
        prior = CountedTable(self._target, (), None, {}, 0)
        variables = {feature.variable(): feature for feature in features}
        self.network = fit(prior, variables, dict.fromkeys(by_case, smoothing), counts)
        self._report(features, by_row, counts, design.reasons)
        self.notes[:0] = table.notes
        self.text = "\n\n".join(filter(None, self._sections(counts, design, smoothing))) + "\n"

    @property
    def table(self) -> CaseTable:
        """The table, with its money, dates and times read as the model reads them."""
        return self._table

    @property
    def weight(self) -> str | None:
        return self._weight

    @property
    def columns(self) -> list[str]:
        """The class, every column that could have become a feature, and the weight."""
        usable = [name for name, kind in self._kinds.items() if kind.name != LEFT_OUT]
        return [self._target.name, *usable, *filter(None, [self._weight])]

    def _kinds_of(self, target: str, roles: Mapping[str, Sequence[str]]) -> dict[str, ColumnKind]:
        table, kinds = self._table, dict[str, ColumnKind]()
        others = [column for column in table.columns if column not in (target, self._weight)]
        roles = _with_others_ignored(table, roles, others)
        for role, columns in roles.items():
            for column in map(table.column, columns):
                if column not in others or kinds.setdefault(column, ColumnKind(role)).name != role:
                    message = f"the column {name_text(column)} is given two roles"
                    raise DataError(message, help="keep one")
        undecided = [column for column in others if column not in kinds]
        profiles = table.profiles([target, *undecided]) if table.rows >= MANY_ROWS else {}
        if target in profiles:
            _require_few_classes(target, profiles.pop(target).distinct)
        narrow = [column for column in undecided if column not in profiles]
        unused = {column for column, kind in kinds.items() if kind.name == LEFT_OUT}
        unused |= {column for column, profile in profiles.items() if profile.stray}
        used = [column for column in others if column not in unused]
        table.prepare([target, *used, *filter(None, [self._weight])])
        # One pass over the rows serves both to judge these columns and to count them.
        classes, *pairs = table.tally([(target,), *((target, column) for column in narrow)])
        table.require_headings(target, {cell for (cell,) in classes})
        if self._weight is None:
            refuse_counts(table, narrow)
        stated = {c: self._scales.get(c, "") for c in kinds if kinds[c].name in ("bins", "normal")}
        table, unfit = with_values(table, stated, dict(zip(narrow, pairs)), profiles)
        self._table = table
        require_cuts_in_unit(table, self._cuts)
        for column in undecided:
            if column in unfit:
                why = f"left out: {unfit[column]}; `--categorical {name_text(column)}` keeps it"
                kinds[column] = ColumnKind(LEFT_OUT, why)
            elif table.scale(column) or (
                column in profiles and column in {*table.notations, *table.units}
            ):
                kinds[column] = ColumnKind("bins")
        narrow = [column for column in narrow if column not in kinds]
        pairs = table.tally([(target, column) for column in narrow])
        labels = {cell for (cell,) in classes if not table.is_missing(cell, target)}
        for column, tally in zip(narrow, pairs):
            # With no class at all there is a better thing to say, which comes next.
            kinds[column] = kind_of_tally(
                table, column, _with_class(tally, labels) if labels else tally
            )
        return {c: kinds.get(c) or kind_of(table, c, profiles[c]) for c in others}

    def _states(self, column: str, cells: Collection[str]) -> Sequence[str]:
        table = self._table
        states = table.declared.get(column) or states_of(table, column, cells)
        if column not in self._as_text and column not in table.declared:
            refuse_padding(table, column, states)
        # R writes NA for the blanks of a column that is ticked or left empty.
        if len(states) == 1 and table.missing is None:
            for cell in cells:
                if cell not in ("", "?") and table.is_missing(cell, column):
                    raise marker_or_label(table, column, cell)
        return states

    def _classes(self) -> set[str]:
        """The cells of the class column that are not missing."""
        table, target = self._table, self._target
        cells = table.distinct(target.name)
        return {c for c in cells if c in target.states or not table.is_missing(c, target.name)}

    def _cells(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """The distinct cells of each column, in the rows that have a class."""
        table, target = self._table, self._target.name
        tallies = table.tally([(target, column) for column in columns])
        classes = self._classes()
        distinct = {
            column: sorted({cell for label, cell in tally if label in classes})
            for column, tally in zip(columns, tallies)
        }
        for name, cells in distinct.items():
            if all(table.is_missing(cell, name) for cell in cells):
                raise DataError(f"the column {name_text(name)} has no values", help="leave it out")
        return distinct

    def _design(self) -> Design:
        """Choose the features.

        Cuts and structure are chosen on rows in memory. States are those of the whole table.
        """
        table = self._table
        kinds = {name: kind.name for name, kind in self._kinds.items() if kind.name != LEFT_OUT}
        cells = self._cells([name for name, kind in kinds.items() if kind != "bins"])
        states = {
            n: Variable(n, self._states(n, distinct))
            for n, distinct in cells.items()
            if kinds[n] == "categorical"
        }
        for name in (name for name in cells if name not in states):
            if kinds[name] == "normal":
                require_numbers(table, name, cells[name])
            elif any(map(is_unspaced, cells[name])):
                self.notes.append(Note(f"in {name_text(name)}, {UNSPACED_NOTE}"))
        features = {
            n: Feature(n, kind, states[n].states if n in states else ())
            for n, kind in kinds.items()
        }
        to_choose = {
            n: k
            for n, k in kinds.items()
            if k == "bins" or (n in states and self._structure != "naive")
        }
        if not to_choose:
            return Design(tuple(features.values()))
        rows = read_rows(
            table, self._target, to_choose, states, self._cuts, self._weight, SAMPLE_ROWS
        )
        self._numbers = {c.name: c.values for c in rows.columns if c.kind == "bins" and not c.scale}
        kept = [
            column._replace(is_stated=column.is_stated or column.name in states)
            for column in rows.columns
        ]
        chosen, reasons = design_of(rows._replace(columns=kept), self._structure)
        features |= {feature.name: feature for feature in chosen}
        dropped = to_choose.keys() - {feature.name for feature in chosen}
        return Design(
            tuple(feature for name, feature in features.items() if name not in dropped), reasons
        )

    def _tallies(self, features: Sequence[Feature]) -> tuple[dict[str, Tally], list[Tally]]:
        """Each variable's cases with its parents, and each feature's rows with the class."""
        table, target = self._table, self._target.name
        columns = {feature.name: table.binned(feature.name, feature.cuts) for feature in features}
        pairs = [(target, columns[feature.name]) for feature in features]
        families = [
            (target, *map(columns.__getitem__, (*feature.parents, feature.name)))
            for feature in features
        ]
        if self._weight:
            by_case = table.tally(families, self._weight)
        else:
            # With no weight, one pass over the rows serves for both.
            by_case = table.tally([*families, *pairs], None)
        classes = self._classes()
        tallies = {f.name: _with_class(tally, classes) for f, tally in zip(features, by_case)}
        by_row = table.tally(pairs)
        [tallies[target]] = table.tally([(target,)], self._weight or None)
        return tallies, by_row

    def _report(
        self,
        features: Sequence[Feature],
        by_row: Sequence[Tally],
        counts: TalliedCounts,
        reasons: Mapping[str, str],
    ) -> None:
        """Fill in the findings and the notes."""
        target, variables = self._target, self.network.variables
        [classes] = self._table.tally([(target.name,)])
        self._record(target, f"class, {counted(target.size, 'state')}", classes)
        for feature, rows in zip(features, by_row):
            variable = variables[feature.name]
            notation = self._table.notations.get(feature.name)
            finding = [_description(feature), *(remarks(notation) if notation else ())]
            self._record(feature, ", ".join(finding), rows)
            if not variable.kind:
                self._assess(variable, counts)
            self._note_codes(feature.name)
            self._note_idle_cuts(feature.name)
        if unlabelled := self.missing[target.name]:
            self.notes.append(Note(f"{counted(unlabelled, 'row')} with no {target} left out"))
        if not features:
            self.notes.append(Note("no column became a feature, so the model holds only the prior"))
        for name, kind in self._kinds.items():
            if name not in variables:
                self.findings[name] = reasons.get(name, kind.why)

    def _sections(
        self, counts: TalliedCounts, design: Design, smoothing: Fraction
    ) -> Iterator[str]:
        """The paragraphs of the model's text."""
        network = self.network
        omitted = {n: kind.name for n, kind in self._kinds.items() if n not in network.variables}
        yield self._heading()
        yield "\n".join(self._declaration(v, design.reasons) for v in network.conditionals)
        yield "\n".join(comment_text(f"{name_text(n)} is {self.findings[n]}.") for n in omitted)
        yield self._reading()
        yield "\n".join(model_text.assumptions(network, smoothing))
        yield from model_text.table_texts(network, counts.missing)
        unchosen = {n: self._table.scale(n) or k for n, k in omitted.items() if k != LEFT_OUT}
        yield Recipe(self._structure, list(self._cuts), unchosen, shape_of(network)).comment()

    def _declaration(self, variable: Variable, reasons: Mapping[str, str]) -> str:
        """A variable's declaration, with a comment on what was found of a feature."""
        declaration, missing = model_text.declaration(variable), self.missing[variable.name]
        if variable is self._target:
            return declaration
        comments = (
            self.findings[variable.name],
            f"{missing:,} missing" if missing else "",
            reasons.get(variable.name),
        )
        return f"{declaration}  # {'; '.join(filter(None, comments))}"

    def _with_blank(self, feature: Feature, rows: Tally) -> Feature:
        """The feature with a state for its missing cells, if it has any and is not naive."""
        if not feature.size or self._structure == "naive":
            return feature
        has_blank = "" not in feature.states and self._missing(feature, rows) > 0
        return feature._replace(has_blank=has_blank)

    def _heading(self) -> str:
        source = f"{counted(self._table.rows, 'row')} of {PurePath(self._table.name).name}"
        weighted = f", weighted by {name_text(self._weight)}" if self._weight else ""
        lines = [f"Learnt from {source}{weighted}."]
        if method := _METHODS.get(self._structure):
            sample = ""
            if self._table.rows > SAMPLE_ROWS:
                sample = f" That was judged on about {SAMPLE_ROWS:,} of the rows."
            lines.append(f'{method}{sample} A missing cell is the state "".')
        return "\n".join(map(comment_text, lines))

    def _assess(self, variable: Variable, counts: TalliedCounts) -> None:
        """Record how much a feature tells of the class, and note any sign of a leak."""
        present, missing = counts.by_class(variable)
        whole = present.sum(axis=0) + missing
        if not whole.any():
            self.tells[variable.name] = 0
            return
        # As the model sees it: the shares within each class, of the cells that are not missing.
        shares = (present + 1e-9) / (present + 1e-9).sum(axis=0)
        expected = shares * whole * present.sum() / whole.sum()
        share_present = present.sum() / whole.sum()
        self.tells[variable.name] = information(expected) * share_present
        if gives_away(np.vstack([present, missing]) if missing.any() else present):
            self.notes.append(
                Note(
                    f"{variable} alone gives {self._target} away; if it would not be known in "
                    f"time, give `--ignore {variable}`"
                )
            )
        if missing.any() and information(np.vstack([present.sum(axis=0), missing])) > 0.1:
            message = f"whether {variable} is missing tells much about {self._target}"
            self.notes.append(Note(f"{message}, which only `--structure tan` or `best` uses"))

    def _note_codes(self, column: str) -> None:
        is_guess = column in self._numbers and column not in (*self._cuts, *self._table.units)
        if is_guess and may_be_codes(column, self._numbers[column]):
            name = name_text(column)
            self.notes.append(
                Note(
                    f"{name} is cut into bins as a quantity, but its numbers look like postal or "
                    f"other codes; if they are, give `--categorical {name}` or `--ignore {name}`"
                )
            )

    def _note_idle_cuts(self, column: str) -> None:
        """`--cuts Income=52,500` is two cuts, though one may have been meant."""
        cuts, numbers = self._cuts.get(column, ()), self._numbers.get(column, ())
        if len(cuts) > 1 and len(numbers) and cuts[-1] < numbers[0]:
            message = f"the values of {name_text(column)} lie above all its cuts"
            self.notes.append(Note(f"{message}; a comma parts two cuts, and never the thousands"))

    def _may_seem_percentages(self, column: str) -> bool:
        """Whether some of a column's own bare numbers would be doubted in the next table."""
        variable = self.network.variables.get(column)
        if not (variable and (numbers := self._numbers[column])):
            return False
        return bool(numbers[-1] > extent(self.network.conditionals[variable]).limit)

    def _missing(self, feature: Feature | Variable, rows: Tally) -> int:
        cells = {key[-1] for key in rows} - {*feature.states}
        missing = {cell for cell in cells if self._table.is_missing(cell)}
        return int(sum(count for key, count in rows.items() if key[-1] in missing))

    def _record(self, variable: Feature | Variable, finding: str, rows: Tally) -> None:
        """Record what became of a column, and its number of missing cells."""
        self.findings[variable.name] = finding
        self.missing[variable.name] = self._missing(variable, rows)

    def _reading(self) -> str:
        """What `classify` and `evaluate` need, to read a table as this one was read."""
        options = "" if self._weight is None else f" weight {name_text(self._weight)}"
        # That ARFF needs no markers says nothing about the next table.
        markers = self._table.missing
        if markers or (markers is not None and not self._table.declared):
            options += f" missing {', '.join(map(quoted, markers or ['']))}"
        used = [name for name, kind in self._kinds.items() if kind.name != LEFT_OUT]
        nearest = [
            name
            for name, variable in self.network.variables.items()
            if name not in (*self._as_text, *self._table.declared)
            and are_quantities(name, variable.states)
        ]
        kept = dict(choices(self._table, used), nearest=nearest)
        if not kept["percent"] and any(map(self._may_seem_percentages, self._numbers)):
            kept["percent"] = [""]
        for option, words in kept.items():
            if words:
                options += f" {option} {', '.join(map(state_text, words))}"
        for option, keeps in (("keep_case", True), ("ignore_case", False)):
            if columns := [c for c, kept in self._table.keeps_case.items() if kept == keeps]:
                options += f" {option} {', '.join(map(name_text, columns))}"
        return f"data *{options}" if options else ""


def _with_others_ignored(
    table: CaseTable, roles: Mapping[str, Sequence[str]], others: Sequence[str]
) -> Mapping[str, Sequence[str]]:
    """The roles, with any list of `features` turned into the `others` that it leaves out."""
    roles = dict(roles)
    if not (features := [table.column(name) for name in roles.pop("features", ())]):
        return roles
    ignored = [table.column(name) for name in roles.get("ignore", ())]
    for column in features:
        if column not in others or column in ignored:
            role = "ignored" if column in ignored else "the class or the weight"
            message = f"{name_text(column)} is {role}, so it cannot be among `--features`"
            raise DataError(message, help="take it out of that list")
    for column in (table.column(name) for names in roles.values() for name in names):
        if column in others and column not in (*features, *ignored):
            message = f"{name_text(column)} is given a role, but is not among `--features`"
            raise DataError(message, help="add it to that list")
    return {**roles, "ignore": [*ignored, *(c for c in others if c not in features)]}


def _with_class(tally: Tally, classes: Container[str]) -> Tally:
    """The tally without the rows that have no class, whatever their other cells hold."""
    return {cells: count for cells, count in tally.items() if cells[0] in classes}


def rising(column: str, texts: Sequence[str]) -> StatedCuts:
    """The cuts that a user has stated, which must be numbers, dates or times that rise."""
    scale = scale_of(texts[0].strip()) if texts else ""
    cuts = [value for text in texts if (value := cut_value(text.strip(), scale)) is not None]
    if not texts or len(cuts) < len(texts) or cuts != sorted(set(cuts)):
        hint = f"write them as in `--cuts {name_text(column)}=18,65`, or a date as 2018-06-01"
        message = f"the cuts of {name_text(column)} must be {scale or 'number'}s that rise"
        raise DataError(message, help=hint)
    return StatedCuts(tuple(cuts), scale)


def _require_few_classes(column: str, count: int) -> None:
    what = f"the class {name_text(column)} has {{}} different values"
    limits.require(count, limits.CLASSES, what, None, "choose a column of labels")


def _description(feature: Feature) -> str:
    if feature.kind not in ("bins", "categorical"):
        return _TEXTS.get(feature.kind, feature.kind)
    under = f", under {listed(map(name_text, feature.parents))}" if feature.parents else ""
    if feature.cuts:
        kind = f"{feature.scale}s" if feature.scale else "numeric"
        return f"{kind}, in {len(feature.cuts) + 1} bins{under}"
    return f"categorical, {counted(len(feature.states), 'state')}{under}"
