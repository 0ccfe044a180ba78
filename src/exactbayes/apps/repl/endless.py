"""What a statement about endless steps says. It stands or falls whole, for all its steps."""

from exactbayes.apps.repl.claims import DECLARATION, Claim, RowsToRemove
from exactbayes.apps.repl.remainders import names_left, relisted
from exactbayes.base.text import member_name
from exactbayes.language.expand.steps import endless_loop, is_endless
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax.nodes import Indexed, Name, parts_within
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Declare, Define, Line, Repeated, Statement


def is_about_endless_steps(statement: Statement) -> bool:
    if isinstance(statement, Repeated):
        return bool(endless_loop(statement.loops)) or is_about_endless_steps(statement.statement)
    subjects = statement.target if isinstance(statement, Line) else getattr(statement, "names", ())
    return any(map(is_endless, parts_within(tuple(subjects))))


def series_text(name: Indexed, index: str = "") -> str:
    """A name with t for its endless range, or for whatever uses the `index` of an endless loop."""

    def is_step(part: object) -> bool:
        return is_endless(part) or (isinstance(part, Name) and part.text == index)

    texts = ("t" if any(map(is_step, parts_within(i))) else i.span.text for i in name.indices)
    return member_name(name.text, list(texts))


def endless_without(
    statement: Statement, to_remove: RowsToRemove, plain: Substitution
) -> str | None:
    """The statement's text less the claims to remove, or None if it has none of them."""
    if not isinstance(statement, Declare):
        return "" if to_remove(_claim(statement)) else None
    kept: list[str] = []
    for name in statement.names:
        if isinstance(name, Indexed) and is_endless(name):
            left = [] if to_remove(Claim(DECLARATION, series_text(name))) else None
        else:
            left = names_left([name], plain, lambda text: not to_remove(Claim(DECLARATION, text)))
        kept += [name.span.text] if left is None else left
    is_whole = kept == [name.span.text for name in statement.names]
    return relisted(statement, statement.names, None if is_whole else kept)


def _claim(statement: Statement) -> Claim:
    """One claim, which is restated by the same left side under the same filters."""
    body, loops = statement[:2] if isinstance(statement, Repeated) else (statement, ())
    loop = endless_loop(loops)
    left = body.target if isinstance(body, Line) else body
    member = next((part for part in parts_within(left) if isinstance(part, Indexed)), None)
    subject = series_text(member, loop.name.text if loop else "") if member else ""
    scope = [one_line(each.span) for each in loops if each is not loop]
    scope += [f"if {one_line(loop.condition.span)}"] if loop and loop.condition else []
    is_single = isinstance(body, Define) or (isinstance(body, Declare) and len(body.names) == 1)
    if is_single and not scope:
        return Claim(DECLARATION, subject)
    text = " ".join([one_line(body.name.span if isinstance(body, Define) else left.span), *scope])
    kind = "`{}` at every step".format(text.replace("{", "{{").replace("}", "}}"))
    return Claim(kind, subject)
