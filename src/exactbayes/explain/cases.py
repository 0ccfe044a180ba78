"""Cases, each a state for every variable that matters, and their products of table entries."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product as cartesian_product
from math import prod
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from exactbayes.base.languages import count_text
from exactbayes.explain.shortcuts import write_shortcuts
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.evidence import Evidence
from exactbayes.model.derivation import (
    MOST_TERMS,
    Branch,
    Page,
    Remark,
    Tree,
    function_name,
    plural,
    sentence,
    words,
)
from exactbayes.model.network.conditionals import DefinedTable, Tabular
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.variable import Key, Variable, combinations, events, terms_of
from exactbayes.numbers.arithmetic import Number, divide, product
from exactbayes.numbers.terms import Event, FunctionTerm, Part, Term, all_of, compound, probability

Case: TypeAlias = dict[Variable, int]

# For each variable that a piece defines, its state in each case of the others.
_OUTPUTS: "WeakKeyDictionary[Variable, dict[Key, int]]" = WeakKeyDictionary()
_MOST_SEARCHED = 2_000
_MOST_FACTORS = 12
_MOST_STAGES, _MOST_LEAVES = 3, 12


def completed(case: Case, pieces: Sequence[Factor | Fold]) -> Case | None:
    """The case with its defined variables filled in, or None if a piece rules it out.

    Each piece gives its last variable a state, or, if that has one, tests the case.
    """
    case = dict(case)
    for piece in pieces:
        if isinstance(piece, Fold):
            values = (by_state[case[variable]] for variable, by_state in piece.terms.items())
            state = piece.result(reduce(piece.monoid.add, values, piece.start))
            if state is None:
                return None
            case[piece.link] = state
        elif piece.scope and (last := piece.scope[-1]) not in case:
            key = tuple(case[variable] for variable in piece.scope[:-1])
            if last not in _OUTPUTS:
                _OUTPUTS[last] = {cell[:-1]: cell[-1] for cell in piece.weights}
            case[last] = _OUTPUTS[last][key]
        elif tuple(case[variable] for variable in piece.scope) not in piece.weights:
            return None
    return case


def holds(case: Case, evidence: Evidence, definitions: Sequence[Factor | Fold] = ()) -> bool:
    """Whether a case satisfies the evidence, once its defined variables are filled in."""
    whole = completed(case, [*definitions, *evidence.factors])
    return whole is not None and all(whole[v] in states for v, states in evidence.allowed.items())


def joint_name(terms: Sequence[Part], given: Conditions) -> FunctionTerm:
    """P(terms) under the interventions. With a likelihood in it, it is only a weight."""
    if given.likelihood_conditions:
        return probability(
            # Translators: As in weight(all cases): the total over every combination of states.
            all_of(terms or [words("all cases")]),
            given.only("do").terms,
            function_name("weight"),
        )
    return probability(all_of(terms), given.only("do").terms)


def label(variable: Variable, state: int) -> Term:
    """A state's name, or the range that it stands for if the variable is a stand-in."""
    event = variable.fixed(state)
    return event.state if isinstance(event, Event) else event


class TableEntry(NamedTuple):
    """One number of a conditional table: P(state | row)."""

    table: Tabular
    row: Key
    state: int

    @classmethod
    def of(cls, table: Tabular, case: Case) -> "TableEntry":
        return cls(table, tuple(case[parent] for parent in table.parents), case[table.variable])

    @property
    def term(self) -> FunctionTerm:
        return probability(
            [self.table.variable.fixed(self.state)], events(self.table.parents, self.row)
        )

    @property
    def value(self) -> Number:
        cell = self.table.cell(self.row, self.state)
        return divide(1, self.table.variable.size) if cell is None else cell

    @property
    def shown(self) -> Term:
        """The entry as a product shows it."""
        return self.table.shown(self.row, [self.state]) if self.table.row(self.row) else self.value

    def write(self, page: Page) -> None:
        """Derive the entry, if there is more to say than the number that a product will show."""
        if not self.table.row(self.row):
            write_stand_in(page, self.table, self.row)
        elif (worked := self.table.worked(self.row, self.state)) and worked != [self.shown]:
            for sides in self.table.steps(self.row, self.state):
                page.equation(*sides)
            page.equation(self.term, *worked, self.shown)


def write_stand_in(page: Page, table: Tabular, row: Key) -> None:
    """Say that a uniform distribution stands in for a row that has no cases."""
    page.say(
        "{row} has no cases. The answer is the same whatever that row holds, "
        "so equal shares stand in for it in the numbers on the way.",
        row=str(table.row_term(row)),
    )


class SummedCases:
    """The cases that an elimination sums over, for writing out product by product.

    `listed` holds those in which the evidence `within` holds, or is None if they are too many or
    cannot be listed.
    """

    def __init__(
        self, network: BoundNetwork, source: Elimination, given: Conditions, within: Evidence
    ) -> None:
        """`within` holds no likelihood: those of `given` weigh each case."""
        self._given, self._shortcuts = given, source.method.shortcuts
        used = {owner.variable: owner for owner, _ in source.sourced_factors if owner}
        ordered = [used[variable] for variable in network.order if variable in used]
        self.tables = [table for table in ordered if isinstance(table, Tabular)]
        self._pieces = [
            p for table in ordered if isinstance(table, DefinedTable) for p in table.chain
        ]
        self._forced = {v: min(given.evidence.allowed[v]) for v in given.evidence.forced}
        self.listed: list[Case] | None = None
        self._zeros = 0
        self._single_case_name: FunctionTerm | None = None
        is_listable = (
            source.method.is_whole
            and not source.integrates
            and all(isinstance(table, Tabular | DefinedTable) for table in ordered)
        )
        states = [within.allowed.get(t.variable, range(t.variable.size)) for t in self.tables]
        if is_listable and prod(map(len, states)) <= _MOST_SEARCHED:
            matching = self.where(within, self._every(map(sorted, states)))
            kept = matching
            if len(matching) > MOST_TERMS:
                kept = [case for case in matching if self.value(case) != 0]
            self._zeros = len(matching) - len(kept)
            if len(kept) <= MOST_TERMS:
                self.listed = kept

    def _every(self, states: Iterable[Sequence[int]]) -> list[Case]:
        variables = [table.variable for table in self.tables]
        cases = (self._forced | dict(zip(variables, key)) for key in cartesian_product(*states))
        return [whole for case in cases if (whole := completed(case, self._pieces)) is not None]

    def where(self, evidence: Evidence, among: Iterable[Case] | None = None) -> list[Case]:
        """The cases in which `evidence` holds, out of `among` or else `listed`."""
        if among is None:
            among = self.listed or ()
        return [case for case in among if holds(case, evidence)]

    def entries(self, case: Case) -> list[TableEntry]:
        """A case's table entries, up to any missing row that a 0 before it puts out of reach."""
        entries: list[TableEntry] = []
        for entry in (TableEntry.of(table, case) for table in self.tables):
            is_missing = entry.table.cell(entry.row, entry.state) is None
            if is_missing and any(earlier.value == 0 for earlier in entries):
                break
            entries.append(entry)
        return entries

    def value(self, case: Case, skipped: Variable | None = None) -> Number:
        """The product of a case's entries and weights, without the entry of `skipped`."""
        entries = (
            entry.value for entry in self.entries(case) if entry.table.variable is not skipped
        )
        return product(
            [*entries, *(_weight(weighing, case) for weighing in self._given.likelihood_conditions)]
        )

    def numbers(self, page: Page, case: Case, skipped: Variable | None = None) -> Term:
        """A case's product with the numbers put in."""
        entries = [entry for entry in self.entries(case) if entry.table.variable is not skipped]
        numbers = [entry.shown for entry in entries[:_MOST_FACTORS]]
        numbers += [_weight(weighing, case) for weighing in self._given.likelihood_conditions]
        if rest := entries[_MOST_FACTORS:]:
            page.say(
                "This is a summary: the last factor of each product stands for {count} more table "
                "entries, multiplied together.",
                count=count_text(len(rest)),
            )
            numbers.append(product(entry.value for entry in rest))
        return compound("*", *numbers)

    def _shown(self, variable: Variable) -> Part:
        """The variable's term, with its state if that is the same in every case."""
        states = {case[variable] for case in self.listed or () if variable in case}
        return variable.fixed(min(states)) if len(states) == 1 else variable.term

    def formula(self, skipped: Variable | None = None) -> list[Term]:
        """The product in symbols, unless it is too long or rests on a definition that varies."""
        tables = [table for table in self.tables if table.variable is not skipped]
        names: list[Term] = [
            probability([self._shown(t.variable)], map(self._shown, t.parents)) for t in tables
        ]
        for weighing in self._given.likelihood_conditions:
            scope = map(self._shown, weighing.evidence.factors[0].scope)
            if weighing.observation:
                table = weighing.observation.table
                names.append(
                    probability([table.variable.term], scope, function_name(table.weight_name))
                )
            else:
                names.append(probability(scope, function=function_name("weight")))
        defined = {p for t in tables for p in t.parents} - {t.variable for t in self.tables}
        are_parents_fixed = all(self._shown(parent) != parent.term for parent in defined)
        if are_parents_fixed and names and len(tables) <= _MOST_FACTORS:
            return [compound("*", *names)]
        return []

    def write_entries(self, page: Page, cases: Iterable[Case] | None = None) -> None:
        entries = [
            e
            for case in cases or self.listed or ()
            for e in self.entries(case)[: _MOST_FACTORS + 1]
        ]
        write_shortcuts(page, self._shortcuts)
        for entry in sorted(entries, key=lambda entry: self.tables.index(entry.table)):
            entry.write(page)
        if self._zeros:
            page.add(
                plural(
                    "Left out: {count} case whose product is 0.",
                    "Left out: {count} cases whose product is 0.",
                    self._zeros,
                )
            )

    def write(self, page: Page, result: bool = False) -> None:
        """Write each case's product. A lone one may be the `result`."""
        assert self.listed is not None
        self.write_entries(page)
        variables = [table.variable for table in self.tables]
        name = joint_name(list(map(self._shown, variables)), self._given)
        if len(self.listed) == 1 and variables:
            [case] = self.listed
            page.equation(
                name, *self.formula(), self.numbers(page, case), self.value(case), result=result
            )
            self._single_case_name = name
        elif len(self.listed) > 1:
            page.equation(name, *self.formula())
            free = [v for v in variables if self._shown(v) == v.term]
            rows = [
                (*(label(v, case[v]) for v in free), self.numbers(page, case), self.value(case))
                for case in self.listed
            ]
            # Translators: The headings of columns: the numbers that are multiplied, and their
            # product.
            headings = [*terms_of(free), words("factors"), words("product")]
            page.table(headings, rows, _cases_cut_short, len(free))

    def write_tree(self, page: Page, marked: Evidence | None) -> bool:
        """Draw a tree diagram, and return whether the problem is small enough for one."""
        variables = [table.variable for table in self.tables]
        if not 1 < len(variables) <= _MOST_STAGES or combinations(variables) > _MOST_LEAVES:
            return False
        leaves = self._every(range(variable.size) for variable in variables)
        if self._given.likelihood_conditions or any(
            len(self.entries(leaf)) < len(variables) for leaf in leaves
        ):
            return False
        self.write_entries(page, leaves)
        branches = (
            Branch(
                tuple(label(variable, case[variable]) for variable in variables),
                tuple(entry.shown for entry in self.entries(case)),
                self.value(case),
                bool(marked and self.where(marked, [case])),
            )
            for case in leaves
        )
        page.add(Tree(tuple(terms_of(variables)), tuple(branches)))
        return True

    def write_sum(
        self,
        page: Page,
        name: FunctionTerm,
        evidence: Evidence,
        value: Number,
        result: bool = False,
    ) -> None:
        """Add up the cases in which `evidence` holds, unless a lone case has said the same."""
        if not (
            self._single_case_name and set(self._single_case_name.subjects) == set(name.subjects)
        ):
            page.sum(name, list(map(self.value, self.where(evidence))), value, result)


def unweighted(given: Conditions) -> Evidence:
    """The conditions that keep or drop a case, without those that weigh it."""
    return Evidence().joined(
        *(
            condition.evidence
            for condition in given.members
            if condition not in given.likelihood_conditions
        )
    )


def _weight(condition: Condition, case: Case) -> Number:
    """What a likelihood, a density or a text multiplies one product by."""
    factors = [factor for factor in condition.evidence.factors if isinstance(factor, Factor)]
    key = tuple(case[variable] for variable in factors[0].scope)
    return divide(
        product(f.weights.get(key, 0) for f in factors), product(f.scale for f in factors)
    )


def _cases_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} cases.",
        shown=str(shown),
        total=count_text(total),
    )
