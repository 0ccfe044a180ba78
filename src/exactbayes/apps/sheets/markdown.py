"""A sheet in Markdown."""

from collections.abc import Iterator

from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.model.derivation import Grid, Heading, Prose, Remark
from exactbayes.output.render.markdown import block, literal
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style


def as_markdown(sheet: Sheet, style: Style) -> str:
    printer = TextPrinter(style)
    blocks = [f"# {literal(sheet.title)}", literal(sheet.subtitle)]
    level = "###" if isinstance(sheet.entries[0], Version) else "##"
    for entry in sheet.entries:
        match entry:
            case Version(title):
                blocks.append(f"## {title}")
            case Title(number, words):
                blocks.append(f"{level} {number}\\. {block(words, printer)}".rstrip())
            case SheetQuestion():
                blocks += _question(entry, printer)
            case _:
                blocks.append(block(entry, printer))
    return "\n\n".join(filter(None, blocks)) + "\n\n"


def _question(question: SheetQuestion, printer: TextPrinter) -> Iterator[str]:
    label, prose, part, shows, steps = question
    opening = ""
    if prose and isinstance(prose[0], Remark):
        opening, prose = block(prose[0], printer), prose[1:]
    yield f"**{label}** {opening}".rstrip()
    yield from (block(step, printer) for step in prose)
    if shows == "questions":
        return
    if shows == "working" and part.picture:
        from exactbayes.apps.pictures.plots.formats import as_markdown as image

        yield image(part.picture)
    for step in steps:
        if isinstance(step, Heading):
            yield block(Remark((Prose(step.text, True),)), printer)
        else:
            yield block(step, printer)
    if isinstance(part.result, Grid):
        yield from ("**Answer**", block(part.result, printer))
    else:
        yield f"**Answer:** {literal(printer.value(part.result))}"
