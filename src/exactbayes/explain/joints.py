"""Facts, and the joint tables that agree with them, as the working shows them."""

from exactbayes.base.languages import count_text
from exactbayes.inference.facts.joints import Form, Joint, value_of
from exactbayes.inference.facts.knowledge import FactModel
from exactbayes.model.derivation import MOST_TERMS, Page, Remark, plural, sentence, words
from exactbayes.model.network.variable import labels, terms_of
from exactbayes.numbers.terms import CompoundTerm, Term, compound

_MOST_COLUMNS = 12


def write_facts(page: Page, world: FactModel) -> None:
    page.heading(words("What is assumed"))
    if not any(variable.role == "event" for variable in world.cells.variables):
        page.say("Only that each row of each table holds. No independence is assumed.")
        page.say("Any definition, and any draw's joint distribution, holds too.")
    elif not world.statements:
        page.say("Nothing: no fact is about these events.")
    for statement in page.first(world.statements, MOST_TERMS, _facts_left_out):
        page.quote(statement.quote.text)
    if any(variable.role == "link" for variable in world.cells.variables):
        page.say(
            "Several observations are taken as one. By Fréchet's bounds, they all hold at most as "
            "often as the rarest, and fail at most as often as their failures add up to."
        )


def write_joint(
    page: Page,
    world: FactModel,
    joint: Joint,
    ratio: tuple[Form, Form] | None = None,
    name: str = "",
) -> None:
    """Write a joint table's nonzero cells, and then the value of any `ratio` under it."""
    variables = world.cells.variables
    cell_keys = list(world.cells.keys(variables))
    if len(variables) <= _MOST_COLUMNS:
        rows: list[tuple[Term, ...]] = [
            (*labels(variables, cell_keys[cell]), p) for cell, p in joint.items()
        ]
        page.table(
            [*terms_of(variables), words("probability")], rows, _cells_cut_short, len(variables)
        )
    else:
        page.say(
            "This is a summary: it leaves out a table of {count} variables.",
            count=str(len(variables)),
        )
    if ratio:
        top, bottom = (value_of(form, joint) for form in ratio)
        sides: list[Term] = []
        if len(joint) <= MOST_TERMS:
            sums = tuple(_written_sum(form, joint) for form in ratio)
            is_unconditional = ratio[1] == world.joints.everything
            sides.append(sums[0] if is_unconditional else CompoundTerm("/", sums))
        page.equation(name, *sides, top / bottom, result=True)


def _written_sum(form: Form, joint: Joint) -> Term:
    """A linear form with the probabilities of the cells put in."""
    terms: list[Term] = []
    for cell, p in joint.items():
        if coefficient := form.get(cell):
            terms.append(p if coefficient == 1 else compound("*", coefficient, p))
    return compound("+", *terms)


def _facts_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more fact.",
        "This is a summary: it leaves out {count} more facts.",
        count,
    )


def _cells_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} cells that are not 0.",
        shown=str(shown),
        total=count_text(total),
    )
