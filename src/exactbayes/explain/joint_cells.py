"""A probability that is read from a `joint` block, by adding its cells."""

from exactbayes.explain.assumptions import write_definitions
from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.inference.evidence import Evidence
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.joint_tables import JointTable
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import FunctionTerm


def write_added_cells(page: Page, problem: ProbabilityProblem) -> bool:
    """Add the cells in which the event holds, and those of the conditions. Return if that suits."""
    tables = [table for table in problem.tables if isinstance(table, JointTable)]
    given = problem.given.evidence
    if not (problem.is_plain and tables and tables == problem.tables) or given.forced:
        return False
    variables, joint = tables[0].variables, tables[0].joint
    if any(table.variables is not variables for table in tables):
        return False

    def write_sum(name: FunctionTerm, evidence: Evidence, result: bool = False) -> None:
        cells: list[Number] = [
            cell
            for key, cell in joint.items()
            if problem.holds(dict(zip(variables, key)), evidence)
        ]
        page.sum(name, cells, total(cells), result)

    problem.write_heading(page, words("Adding cells of the joint table"))
    write_definitions(page, problem.inferred.tables)
    for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
        both = problem.event(wanted).joined(given)
        write_sum(problem.joint_name(wanted.terms), both, not problem.divides)
    if problem.divides:
        write_sum(problem.joint_name(), given)
        problem.write_quotients(page, has_bottom=True)
    return True
