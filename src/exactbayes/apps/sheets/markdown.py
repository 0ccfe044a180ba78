"""A sheet in Markdown."""

from collections.abc import Iterator

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.model.derivation import Grid, Heading, Prose, Remark, words
from exactbayes.numbers.terms import PiecewiseFormula
from exactbayes.output.render.markdown import block, cases, literal
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

_RULE = r"\_" * 30


def as_markdown(sheet: Sheet, style: Style) -> str:
    printer = TextPrinter(style)
    blocks = [f"# {literal(sheet.title)}", literal(sheet.subtitle)]
    if sheet.total:
        total = words("Total: {marks}", marks=sheet.total)
        blocks += [f"{literal(words('Name:'))} {_RULE}", literal(total)]
    level = "###" if sheet.is_key else "##"
    for entry in sheet.entries:
        match entry:
            case Version(title):
                blocks.append(f"## {literal(title)}")
            case Title(number, heading, marks):
                blocks.append(_line(level, f"{number}\\.", block(heading, printer), _marks(marks)))
            case SheetQuestion():
                blocks += _question(entry, printer)
            case _:
                blocks.append(_step(entry, printer))
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _line(*pieces: str) -> str:
    return " ".join(filter(None, pieces))


def _marks(marks: str) -> str:
    return literal(f"[{marks}]") if marks else ""


def _step(step: SheetStep, printer: TextPrinter) -> str:
    if isinstance(step, Figure):
        return step.as_html()
    if isinstance(step, Heading):
        return block(Remark((Prose(step.text, True),)), printer)
    return block(step, printer)


def _question(question: SheetQuestion, printer: TextPrinter) -> Iterator[str]:
    prose, opening = question.prose, ""
    if prose and isinstance(prose[0], Remark):
        opening, prose = block(prose[0], printer), prose[1:]
    yield _line(f"**{question.label}**", opening, _marks(question.marks))
    yield from (_step(step, printer) for step in (*prose, *question.solution))
    if picture := question.picture(printer.style):
        from exactbayes.apps.pictures.plots.formats import as_markdown as image

        yield image(picture)
    working_printer = TextPrinter(question.working_style(printer.style))
    yield from (_step(step, working_printer) for step in question.working)
    answer = f"**{literal(words('Answer:'))}**"
    if isinstance(question.result, Grid):
        yield from (answer, block(question.result, printer))
    elif isinstance(question.result, PiecewiseFormula):
        yield from (answer, cases(question.result, printer))
    elif question.result is not None:
        yield f"{answer} {literal(printer.value(question.result))}"
    elif question.space:
        yield f"{answer} {_RULE}"
