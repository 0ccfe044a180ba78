"""A sheet as a LaTeX document, and as the PDF of one."""

import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import groupby

from exactbayes.apps.sheets.figures import GREATEST_HEIGHT, Figure, SheetStep
from exactbayes.apps.sheets.parts import Part
from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.base.errors import FileError
from exactbayes.base.processes import Job, run_all
from exactbayes.model.derivation import Grid, Remark, words
from exactbayes.numbers.arithmetic import number_text
from exactbayes.output.render.documents import document, engine_for
from exactbayes.output.render.latex import Latex, escaped, runs, typeset_steps
from exactbayes.output.render.style import Style

_PREAMBLE = r"""% A heading starts a new page unless this much is left of the old one.
\newcommand{\room}[1]{\par\vspace{0pt plus #1}\penalty-100\vspace{0pt plus -#1}}
\newcommand{\problem}[3]{\room{6em}\bigskip{\large\bfseries #1.\enspace #2}#3\par\nopagebreak}
% Marks stand at the right end of a paragraph's last line, or of one more if that is full.
\newcommand{\worth}[1]{\unskip\nobreak\hfill\penalty50\hskip1em\mbox{}\nobreak\hfill\mbox{[#1]}}
\newcommand{\dottedline}{\par\nopagebreak\rule{0pt}{1.6em}\dotfill\mbox{}\par}
\newcommand{\answerline}[1]{\par\nopagebreak\rule{0pt}{1.6em}\hfill #1 \rule[-.4ex]{5cm}{.4pt}\par}
% Each page ends with its sheet's name and version, in case the pages come apart.
\makeatletter
\renewcommand{\@oddfoot}{\footnotesize\sheettitle\hfill\thepage\hfill\rightmark}
\makeatother
\newenvironment{question}[1]{\room{3em}\begin{list}{}{\leftmargin=2em\labelwidth=1.5em
  \labelsep=.5em\topsep=.3ex\partopsep=0pt\parsep=\parskip}\item[#1]}{\end{list}}
\newenvironment{working}{\par\small\closedisplays}{\par}
% An answer stays on the page of the line that leads to it.
\newenvironment{together}{\begin{minipage}[t]{\linewidth}\raggedright\parskip=.5ex}%
  {\strut\end{minipage}\par}
\setlength{\jot}{3pt}\setlength{\mathindent}{1em}\raggedbottom
"""
_LINES_TOGETHER = 10
_HEADING = r"\textit{%s}\nopagebreak"


def as_latex(sheet: Sheet, style: Style) -> str:
    """The document. It needs each of `sheet.figures` beside it, under its `file_name`."""
    style = style._replace(is_whole=True)
    title, subtitle = escaped(sheet.title), escaped(sheet.subtitle)
    blocks = [
        rf"\newcommand{{\sheettitle}}{{{title}}}\markright{{{subtitle}}}"
        "\n"
        rf"{{\LARGE\bfseries {title}}}\hfill {subtitle}\par\smallskip\hrule"
    ]
    if sheet.total:
        name, total = escaped(words("Name:")), escaped(words("Total: {marks}", marks=sheet.total))
        blocks.append(rf"\rule{{0pt}}{{2.2em}}{name} \rule[-.4ex]{{9cm}}{{.4pt}}\hfill {total}")
    for entry in sheet.entries:
        match entry:
            case Version(version):
                blocks.append(
                    _version(escaped(version), subtitle, is_first=entry is sheet.entries[0])
                )
            case Title(number, heading, marks):
                # On a paper, the first part and its space belong on the same page.
                room = r"\room{14em}" if sheet.total else ""
                name = rf"\boldmath {runs(heading, style)}"
                blocks.append(rf"{room}\problem{{{number}}}{{{name}}}{{{_worth(marks)}}}")
            case SheetQuestion():
                blocks.append(_question(entry, style))
            case _:
                blocks += _steps([entry], style)
    has_working = any(isinstance(entry, SheetQuestion) and entry.working for entry in sheet.entries)
    return document("\n\n".join(blocks), 10 if has_working else 11, "2cm", _PREAMBLE)


def _version(version: str, subtitle: str, is_first: bool) -> str:
    page_break = "" if is_first else r"\clearpage"
    return page_break + rf"\markright{{{subtitle}, {version}}}\section*{{{version}}}"


def _worth(marks: str) -> str:
    return rf"\worth{{{escaped(marks)}}}" if marks else ""


def _steps(steps: Sequence[SheetStep], style: Style) -> list[str]:
    blocks = []
    for _, group in groupby(steps, lambda step: isinstance(step, Figure)):
        run = list(group)
        blocks += [_figure(step) for step in run if isinstance(step, Figure)]
        blocks += typeset_steps([s for s in run if not isinstance(s, Figure)], style, _HEADING)
    return blocks


def _figure(figure: Figure) -> str:
    size = rf"width=\linewidth,height={GREATEST_HEIGHT}cm,keepaspectratio"
    if figure.width:
        size = rf"width={number_text(figure.width)}cm,height=.9\textheight,keepaspectratio"
    return rf"\includegraphics[{size}]{{{figure.file_name}}}"


def _question(question: SheetQuestion, style: Style) -> str:
    prose, result = question.prose, question.result
    blocks = _steps(prose, style)
    if prose and not isinstance(prose[0], Remark):
        blocks.insert(0, r"\mbox{}")
    if prose and isinstance(prose[-1], Remark):
        blocks[-1] += _worth(question.marks)
    elif prose and question.marks:
        blocks.append(r"\nopagebreak\mbox{}" + _worth(question.marks))
    if question.space:
        blocks.append(_space(question))
    if question.solution:
        blocks.append(_within("working", _steps(question.solution, style)))
    if picture := question.picture(style):
        from exactbayes.apps.pictures.plots.formats import as_tikz

        # A question stays on the page of its picture.
        blocks = ["\n\n\\nopagebreak\n".join([*blocks, as_tikz(picture)])]
    *earlier, last = _steps(question.working, question.working_style(style)) or [""]
    if earlier:
        blocks.append(_within("working", earlier))
    name = rf"\textbf{{{escaped(words('Answer:'))}}}" if prose else ""
    worth = "" if prose else _worth(question.marks)
    ending = [_within("working", [last])] if last else []
    if isinstance(result, Grid):
        blocks += [*ending, rf"{name}\mbox{{}}{worth}\nopagebreak", *_steps([result], style)]
    elif result is not None:
        answer = f"{name} ${Latex(style, stacked=False).value(result)}${worth}"
        blocks.append(
            _within("together", [*ending, answer]) if ending else rf"\nopagebreak{answer}"
        )
    elif worth:
        blocks.append(r"\nopagebreak\mbox{}" + worth)
    return _within("question", blocks, f"{{{question.label}}}")


def _space(question: SheetQuestion) -> str:
    """Dotted lines to write on. For a query, the last is for the answer."""
    lines = [r"\dottedline"] * question.space
    if isinstance(question.part, Part):
        lines[-1] = rf"\answerline{{{escaped(words('Answer:'))}}}"
    # A long space may go on over the page, but a short one stays with its question.
    return "".join(
        r"\pagebreak[1]" + line if place and place % _LINES_TOGETHER == 0 else line
        for place, line in enumerate(lines)
    )


def _within(environment: str, blocks: list[str], argument: str = "") -> str:
    return "\n".join(
        [rf"\begin{{{environment}}}{argument}", "\n\n".join(blocks), rf"\end{{{environment}}}"]
    )


def as_pdfs(texts: Sequence[str], figures: Iterable[Figure] = ()) -> list[bytes]:
    instead, engines = "write .html, which prints well, or .tex", list(map(engine_for, texts))
    if absent := [engine for engine in dict.fromkeys(engines) if not shutil.which(engine)]:
        message = f"this PDF needs {absent[0]}, which is not installed"
        raise FileError(message, help=f"install LaTeX; or {instead}")
    options = "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "sheet"
    pictures = {figure.file_name: figure.content for figure in figures}
    jobs = [
        Job([engine, *options], "sheet.tex", text, "sheet.pdf", pictures)
        for engine, text in zip(engines, texts)
    ]
    documents = []
    for engine, (content, log) in zip(engines, run_all(jobs, instead)):
        if content is None:
            reason = re.search(r"(?:^! |(?=Missing character))(?! ==>)(.*)", log, re.MULTILINE)
            raise FileError(
                f"{engine} failed: {reason[1] if reason else 'it gave no reason'}",
                help=f"install the package or the font that it lacks; or {instead}",
            )
        documents.append(content)
    return documents
