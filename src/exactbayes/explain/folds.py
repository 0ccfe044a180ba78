"""The working of a query with draws or folds, whose steps of elimination would say nothing."""

from exactbayes.explain.questions.summaries import tables_left_out, values_cut_short
from exactbayes.explain.shortcuts import write_shortcuts
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import Page, Remark, and_list, plural, words
from exactbayes.model.network.conditionals import Conditional, DefinedTable, Tabular
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.graph import reach
from exactbayes.model.network.named_tables import NamedTable
from exactbayes.model.network.variable import Variable, keys, labels
from exactbayes.numbers.arithmetic import divide

_MOST_TABLES = 4
_MOST_TOTALS = 2
_MOST_STATES = 200


def write_folds(page: Page, inferred: Posterior, elimination: Elimination) -> None:
    """Write the tables given, the method, and the distribution of each outermost total."""
    if not page.is_new("folds"):
        return
    page.heading(words("What is given"))
    order = inferred.engine.network.places
    alike: dict[object, list[Conditional]] = {}
    for table in sorted(inferred.tables, key=lambda table: order[table.variable]):
        if isinstance(table, DrawnTable):
            alike.setdefault(table.draw, []).append(table)
        elif isinstance(table, NamedTable):
            alike.setdefault(table.contents, []).append(table)
        elif isinstance(table, Tabular):
            alike.setdefault(frozenset(table.factors[0].weights.items()), []).append(table)
    for first, *others in page.first(alike.values(), _MOST_TABLES, tables_left_out):
        first.describe(page)
        if others and not isinstance(first, DrawnTable):
            names = and_list((other.variable for other in others), most=4)
            page.say("The same numbers hold for {variables}.", variables=names)
    page.heading(words("Method"))
    write_shortcuts(page, elimination.method.shortcuts)
    folds = elimination.method.folds
    inner = {variable for fold in folds for variable in fold.terms}
    forced = Evidence(
        {
            v: states
            for v, states in inferred.evidence.allowed.items()
            if v in inferred.evidence.forced
        },
        (),
        inferred.evidence.forced,
    )
    outermost = (fold for fold in folds if fold.link not in inner)
    for fold in page.first(outermost, _MOST_TOTALS, _totals_left_out):
        # Only a comparison gives many totals the same state.
        is_comparison = fold.monoid == SUM and fold.link.size < len(fold.results)
        if is_comparison:
            page.say(
                "In {event}, each value of one variable is compared with ranges of the other.",
                event=fold.link.term,
            )
        else:
            page.say(
                "{total} is built up one term at a time, keeping only the total so far.",
                total=fold.link.term,
            )
        if fold.link.size <= _MOST_STATES and not inferred.gaps:
            _, weights, scale = inferred.engine.joint(
                [fold.link], forced.joined(_defining(inferred, fold.link))
            )
            rows = [
                (*labels([fold.link], key), divide(weights[key], scale))
                for key in keys([fold.link])
                if key in weights
            ]
            if len(inferred.evidence.variables()) > len(forced.variables()) or inferred.conditions:
                page.say("Before any condition is known, it has this distribution:")
            page.table([fold.link.term, words("probability")], rows, values_cut_short)


def _defining(inferred: Posterior, link: Variable) -> Evidence:
    """The pieces that define `link`, and no others.

    A link is defined by the first piece that holds it, of which it is the last variable.
    """
    pieces = [
        *inferred.joint_evidence.factors,
        *(piece for t in inferred.tables if isinstance(t, DefinedTable) for piece in t.chain),
    ]
    definitions = {
        piece.scope[-1]: piece
        for piece in reversed(pieces)
        if piece.scope and piece.scope[-1].role == "link"
    }
    needed = reach([link], lambda node: definitions[node].scope if node in definitions else ())
    return Evidence(factors=tuple(definitions[node] for node in needed if node in definitions))


def _totals_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more total.",
        "This is a summary: it leaves out {count} more totals.",
        count,
    )
