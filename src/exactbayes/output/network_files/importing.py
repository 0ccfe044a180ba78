"""A network as a reader finds it, checked and made exact."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from math import lcm
from typing import NamedTuple
from unicodedata import normalize

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Note, ParseError, Source, Span
from exactbayes.base.files import wrong_encoding
from exactbayes.base.text import counted, listed, name_text, state_text, suggestion
from exactbayes.model.network.conditionals import Conditional, Row, StatedTable
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.network import ModelShape, Network
from exactbayes.model.network.variable import Key, Variable, assignment, combinations, keys
from exactbayes.numbers.arithmetic import ZERO, read_decimal, rounded
from exactbayes.numbers.terms import probability
from exactbayes.output.network_files.respelling import original_names

# Published files round. A row this near to 1 is divided by its sum.
_TOLERANCE = Fraction(1, 100)

Texts = tuple[str, ...]
# Gives the name of a row. It is lazy, since few rows are ever named.
Title = Callable[[], str]


class TableHeader(NamedTuple):
    """A table's child and parents, and its place in the file."""

    child: Variable
    parents: tuple[Variable, ...]
    span: Span

    def title(self, key: Key) -> str:
        return row_title(self.child, assignment(self.parents, key))

    def cut(
        self, numbers: Sequence[str], *, child_slowest: bool = False, first_fastest: bool = False
    ) -> dict[Key, Texts]:
        """A flat list as rows, by default with the child fastest and then the last parent."""
        child, parents, span = self
        rows, size = combinations(parents), child.size
        if len(numbers) != rows * size:
            message = f"the table of {child} has {counted(len(numbers), 'number')}"
            hint = "the file may be cut short, or the parents or states be wrong"
            raise ModelError(f"{message}, but needs {limits.rough(rows * size)}", span, hint)
        order = (key[::-1] for key in keys(parents[::-1])) if first_fastest else keys(parents)
        if child_slowest:
            return {key: tuple(numbers[index::rows]) for index, key in enumerate(order)}
        return {key: tuple(numbers[i * size : (i + 1) * size]) for i, key in enumerate(order)}


def row_title(child: Variable, condition: str) -> str:
    return str(probability([child.term], filter(None, [condition])))


def not_chance(name: str, kind: str, span: Span) -> ModelError:
    """The error for a decision, utility or other node that is not a discrete chance node."""
    message = f"{name} is a {kind} node, so this is no discrete Bayesian network"
    return ModelError(message, span, "only chance nodes with states can be read")


class NetworkBuilder:
    """Collects the variables and tables that a reader finds, and checks them."""

    def __init__(self, source: Source) -> None:
        self._start = Span(source, 0, 1)
        self._originals = original_names(source.text)
        self._variables: dict[str, Variable] = {}
        self._states: dict[Variable, dict[str, int]] = {}
        self._tables: dict[Variable, Conditional] = {}
        self._rows: dict[Texts, tuple[Row, Fraction]] = {}
        self._rescaled = self._cells = 0
        self._worst: tuple[Fraction, str, Span | None] = Fraction(0), "", None
        self._number = cache(read_decimal)

    def declare(self, name: str, states: Sequence[str], span: Span) -> None:
        if any("\udc80" <= character <= "\udcff" for character in name + "".join(states)):
            raise wrong_encoding(None, span)
        state_names = [
            self._originals.get((name, state), normalize("NFC", state)) if state else ""
            for state in states
        ]
        original = self._originals.get((name, ""), normalize("NFC", name))
        variable = Variable(original, state_names, span=span)
        if name in self._variables:
            raise ModelError(f"{variable} is declared twice", span, "remove or rename one")
        if not states or len(set(state_names)) < len(states):
            fault = "lists a state twice" if states else "has no states"
            raise ModelError(f"{variable} {fault}", span, "give each state a name of its own")
        limits.require(len(states), limits.STATES, "this variable has {} states", span)
        self._variables[name] = variable
        self._states[variable] = {state: index for index, state in enumerate(states)}

    def heading(self, child: str, parents: Iterable[str], span: Span) -> TableHeader:
        family = []
        for name in (child, *parents):
            if name not in self._variables:
                hint = suggestion(name, list(self._variables), "variables")
                raise ModelError(f"{name_text(name)} is not declared", span, hint)
            family.append(self._variables[name])
        if len(set(family)) < len(family):
            raise ModelError(f"the table of {family[0]} names a variable twice", span, "remove one")
        return TableHeader(family[0], tuple(family[1:]), span)

    def state(self, variable: Variable, text: str, span: Span) -> int:
        index = self._states[variable].get(text)
        return variable.state(text, span) if index is None else index

    def key(self, parents: Sequence[Variable], labels: Sequence[str], span: Span) -> Key:
        """The indices of the parents' states that a row's labels name."""
        if len(labels) != len(parents):
            counts = f"{counted(len(labels), 'state')} for {counted(len(parents), 'parent')}"
            raise ModelError(f"this row names {counts}", span, "name one state of each parent")
        return tuple(self.state(parent, label, span) for parent, label in zip(parents, labels))

    def table(
        self,
        heading: TableHeader,
        rows: Mapping[Key, Texts],
        default: Texts | None = None,
        places: Mapping[Key, Span] = {},
    ) -> None:
        """Add a full table. `places` tells where single rows are, if the format has them."""
        child, parents, span = heading
        cells = combinations(parents) * child.size
        limits.require(cells, limits.TABLE_CELLS, f"the table of {child} has {{}} cells", span)
        self._cells = total = self._cells + cells
        limits.require(total, limits.ALL_CELLS, "the tables have {} cells or more in all", span)
        exact = {}
        for key in keys(parents):
            if (texts := rows.get(key, default)) is None:
                hint = "add it; a gap is never filled with zeros"
                raise ModelError(f"the row {heading.title(key)} is missing", span, hint)
            exact[key] = self.row(child, texts, partial(heading.title, key), places.get(key, span))
        self.add(StatedTable(child, parents, span, exact))

    def row(self, child: Variable, texts: Texts, title: Title, span: Span) -> Row:
        """The exact probabilities of a row, rescaled if they sum to nearly 1."""
        if len(texts) != child.size:
            counts = f"{counted(len(texts), 'number')} for {counted(child.size, 'state')}"
            raise ModelError(f"{title()} has {counts}", span, "give one for each state")
        if (known := self._rows.get(texts)) is None:
            known = self._rows[texts] = self._normalised(texts, title, span)
            if known[1] > self._worst[0]:
                self._worst = known[1], title(), span
        row, deviation = known
        if deviation is not ZERO:
            self._rescaled += 1
        return row

    def is_distribution(self, texts: Texts) -> bool:
        return abs(sum((self._number(text) or ZERO for text in texts), ZERO) - 1) <= _TOLERANCE

    def _normalised(self, texts: Texts, title: Title, span: Span) -> tuple[Row, Fraction]:
        """The row, and how far its sum was from 1."""
        numbers = []
        for text in texts:
            try:
                number = self._number(text)
            except Error as error:
                raise error.at(span) from None
            if number is None or number.numerator < 0 or text.endswith("%"):
                shown = state_text(text[:40])
                raise ParseError(f"{title()} has {shown}, which is no probability", span)
            numbers.append(number)
        common = lcm(*(number.denominator for number in numbers))
        whole = [number.numerator * (common // number.denominator) for number in numbers]
        if (mass := sum(whole)) == common:
            return tuple(numbers), ZERO
        if (deviation := Fraction(abs(mass - common), common)) > _TOLERANCE:
            message = f"{title()} adds up to {rounded(Fraction(mass, common), 6).text}, not 1"
            hint = "a row within 1/100 of 1 is rescaled; this one is no distribution"
            raise ModelError(message, span, hint)
        return tuple(Fraction(part, mass) if part else ZERO for part in whole), deviation

    def add(self, table: Conditional) -> None:
        if self._tables.setdefault(table.variable, table) is not table:
            raise ModelError(f"{table.variable} has two tables", table.span, "remove one")

    def network(self, kind: str) -> Network:
        """The finished network. `kind` names the format, for errors."""
        if not (variables := self._variables.values()):
            raise ParseError(f"this holds no variables, so it is no {kind} network", self._start)
        bare = next((variable for variable in variables if variable not in self._tables), None)
        if bare is not None:
            raise ModelError(f"{bare} has no table", bare.span, "the file may be cut short")
        network = Network(
            map(self._tables.__getitem__, variables),
            notes=self._notes(),
            shape=ModelShape(decimals=frozenset(variables)),
        )
        if len(network.variables) < len(variables):
            raise ModelError("two variables have the same name", self._start, "rename one")
        _, cycles = parents_first(network.parents)
        if cycles:
            cycle = cycles[0]
            fault = f"the arrows among {listed(map(str, cycle))} make a cycle"
            span = self._tables[cycle[0]].span
            raise ModelError(f"{fault}, so this is no Bayesian network", span)
        return network

    def _notes(self) -> list[Note]:
        deviation, title, span = self._worst
        message = (
            f"{counted(self._rescaled, 'row')} did not sum to exactly 1, and each is divided by its"
            f" sum; the worst, off by {rounded(deviation, 2).text}, is {title}"
        )
        return [Note(message, span)] if self._rescaled else []
