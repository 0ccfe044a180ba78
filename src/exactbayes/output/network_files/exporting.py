"""A network as nothing but full tables of numbers, which is all that most formats can hold."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import lcm

from exactbayes.base import limits
from exactbayes.base.errors import ModelError, Note
from exactbayes.base.text import counted, listed
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.conditionals import Conditional, CountedTable, Row, StatedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.named_tables import require_few_built
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import COUNT, REAL, Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import Symbolic, divide, fixed_point, short_text
from exactbayes.numbers.long_numbers import whole_text
from exactbayes.output.network_files.respelling import Fits, comments, plain_names

# A definition or a noisy-max node with more rows than this is written as its chain of steps.
_MOST_EXPANDED_ROWS = 4_096
_DIGITS = 17
_LONGEST_DENOMINATOR = 300
_MOST_PLACES = 3_000


class Export:
    """The full tables of a network, ready to write. `changes` say what is lost or changed."""

    def __init__(self, network: Network, max_work: int) -> None:
        network.require_finite("a network file needs")
        self.changes: list[str] = []
        self._rounded = self._inexact = 0
        self._decimals = cache(_decimals)
        self._taken = set(network.variables)
        for variable in network.conditionals:
            _require_states(variable)
        network.require_defaults("a network file needs")
        if network.losses:
            loss = next(iter(network.losses.values()))
            kind = "utility" if loss.is_utility else "loss"
            self.changes.append(f"the {kind} is left out, as network files have none")
        if network.by_order:
            self.changes.append(
                f"the chain rule gave {listed(map(str, network.by_order))} parents that are no"
                " causes; the new file cannot say so, so use no `do` on it"
            )
        self._engine = Engine(network.bind(network.defaults), max_work)
        tables = self._engine.network.conditionals.values()
        require_few_built(tables, {})
        self.tables = [stated for table in tables for stated in self._full_tables(table)]
        for table in self.tables:
            _require_fractions(table)

    def _full_tables(self, table: Conditional) -> Iterator[StatedTable]:
        variable = table.variable
        if isinstance(table, StatedTable):
            yield table
        elif isinstance(table, DrawnTable):
            yield self._drawn_table(table)
        elif isinstance(table, CountedTable):
            if table.has_gaps:
                self._require_unreached_gaps(table)
            yield _as_table(table.filled, {})
        elif combinations(table.parents) <= _MOST_EXPANDED_ROWS:
            factors = [(table, factor) for factor in table.factors]
            yield _as_table(Elimination(factors, Evidence(), (*table.parents, variable)).run(), {})
        else:
            steps = {
                f.scope[-1]: self._step_variable(variable, f.scope[-1]) for f in table.factors[:-1]
            }
            message = f"{variable} has too many parents for one table, so it is written as a chain"
            self.changes.append(f"{message}, with {counted(len(steps), 'new variable')}")
            yield from (_as_table(factor, steps) for factor in table.factors)

    def _drawn_table(self, table: DrawnTable) -> StatedTable:
        """The table of one member of a draw, by the chain rule.

        A row that cannot occur is written as uniform.
        """
        variable, draw = table.variable, table.draw
        earlier = (
            ()
            if draw.replaces and draw.is_ordered
            else draw.members[: draw.members.index(variable)]
        )
        parents, states = (*draw.parents, *earlier), range(variable.size)
        what = (
            f"a network file needs a table for {variable} given "
            f"all that is drawn before it, with {{}} rows"
        )
        limits.require(combinations(parents), 25 * _MOST_EXPANDED_ROWS, what, table.span)
        weights = self._engine.joint((*parents, variable), Evidence(forced=draw.parents)).weights
        counts = {
            key: tuple(weights.get((*key, state), 0) for state in states) for key in keys(parents)
        }
        if earlier and earlier[-1] is draw.members[0]:
            self.changes.append(
                f"`{draw.text}` is written as tables by the chain rule; use no `do` on them"
            )
        return _as_table(CountedTable(variable, parents, None, counts, 0).filled, {})

    def _require_unreached_gaps(self, table: CountedTable) -> None:
        """A file has no way to leave a row undefined, and any numbers in it would be invented."""
        for key, weight in sorted(self._engine.joint(table.parents, Evidence()).weights.items()):
            if weight != 0 and table.row(key) is None:
                raise ModelError(
                    f"the row {table.row_term(key)} has no cases, so it has no numbers to write",
                    table.span,
                    f"add cases for that row, or add `smooth {table.variable} by 1`",
                )
        message = f"the rows of {table} that have no cases cannot occur, and are written as uniform"
        self.changes.append(f"{message}; use no `do` that leads to them")

    def _step_variable(self, variable: Variable, link: Variable) -> Variable:
        names = (f"{variable.name}_step{number}" for number in range(1, len(self._taken) + 2))
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return Variable(name, link.states)

    def respell(self, fits_name: Fits, fits_state: Fits, comment: str) -> list[str]:
        """Give `tables` names that fit. The result is comments of this form, which undo that."""
        variables = [table.variable for table in self.tables]
        names = plain_names([variable.name for variable in variables], fits_name, "V")
        plain = {
            variable: Variable(name, plain_names(variable.states, fits_state, "S"))
            for variable, name in zip(variables, names)
        }
        self.tables = [
            StatedTable(
                plain[table.variable], map(plain.__getitem__, table.parents), None, table.rows
            )
            for table in self.tables
        ]
        lines = [comment.format(text) for pair in plain.items() for text in comments(*pair)]
        if lines:
            self.changes.append(
                f"{counted(len(lines), 'name')} had to be made plain for other tools; comments keep"
                " the originals, which exactbayes reads back"
            )
        return lines

    def decimals(self, row: Row) -> Sequence[str]:
        """A row's numbers as decimals. Any rounding is counted, for `notes`."""
        texts, is_rounded, is_recoverable = self._decimals(row)
        if is_rounded:
            self._rounded += 1
        if not is_recoverable:
            self._inexact += 1
        return texts

    def flat(self, table: StatedTable) -> str:
        """Every number of a table, with the child changing fastest and then the last parent."""
        return " ".join(text for row in table.rows.values() for text in self.decimals(row))

    def notes(self) -> list[Note]:
        notes = list(map(Note, self.changes))
        if not self._rounded:
            return notes
        rows = counted(self._rounded, "row")
        rounding = f"{rows} had to be rounded, to {_DIGITS} significant digits or more"
        if not self._inexact:
            rounding += (
                "; each keeps its exact proportions, so exactbayes reads the same fractions back"
            )
        return [*notes, Note(rounding)]


def _require_states(variable: Variable) -> None:
    if variable.kind:
        natures = {REAL: "is continuous", COUNT: "has no upper end"}
        nature = natures.get(variable.kind, f"is a feature `as {variable.kind}`")
        raise ModelError(
            f"{variable} {nature}, which a network file cannot hold",
            variable.span,
            "those formats need a list of states for every variable",
        )


def _require_fractions(table: StatedTable) -> None:
    for cell in (cell for row in table.rows.values() for cell in row):
        if isinstance(cell, Symbolic):
            raise ModelError(
                f"{table} holds {short_text(cell)}, and a network file holds only fractions",
                table.span or table.variable.span,
                "write a decimal in its place",
            )


def _as_table(factor: Factor, renamed: dict[Variable, Variable]) -> StatedTable:
    """A factor as a table, whose child is the factor's last variable.

    A row that it leaves out cannot occur, and is written as uniform.
    """
    *parents, child = (renamed.get(variable, variable) for variable in factor.scope)
    cells = combinations([*parents, child])
    limits.require(cells, limits.TABLE_CELLS, f"the table of {child} has {{}} cells", child.span)

    def row(key: Key) -> Row:
        weights = [factor.weights.get((*key, state), 0) for state in range(child.size)]
        if all(weight == 0 for weight in weights):
            return (divide(1, child.size),) * child.size
        return tuple(divide(weight, factor.scale) for weight in weights)

    return StatedTable(child, parents, None, {key: row(key) for key in keys(parents)})


def _decimals(row: Row) -> tuple[list[str], bool, bool]:
    """A row's decimals, whether they are rounded, and whether rescaling them gives the row back.

    With a common denominator D, each number is written as its numerator times one rounded 1/D.
    """
    cells = [Fraction(cell) for cell in row if not isinstance(cell, Symbolic)]
    common = lcm(*(cell.denominator for cell in cells))
    digits = len(whole_text(common))
    if digits > _LONGEST_DENOMINATOR:
        return list(map(_significant, cells)), True, False
    # No factor of 2 or 5 comes more than four times a digit.
    is_finite = 10 ** (4 * digits) % common == 0
    shift = 4 * digits if is_finite else digits + _DIGITS
    unit = round(Fraction(10**shift, common))
    return [_trimmed(int(cell * common) * unit, shift) for cell in cells], not is_finite, True


def _significant(cell: Fraction) -> str:
    """A cell as a decimal, rounded apart from the rest of its row, and never to 0."""
    zeros = len(whole_text(cell.denominator // (cell.numerator or 1)))
    places = min(_DIGITS + zeros, _MOST_PLACES)
    least = 1 if cell > 0 else 0
    return _trimmed(max(round(cell * 10**places), least), places)


def _trimmed(units: int, places: int) -> str:
    text = fixed_point(units, places).rstrip("0")
    return text + "0" if text.endswith(".") else text
