"""A sheet as a LaTeX document, and as the PDF of one."""

import re
import shutil
from collections.abc import Sequence

from exactbayes.apps.sheets.sheet import Sheet, SheetQuestion, Title, Version
from exactbayes.base.errors import FileError
from exactbayes.base.processes import Job, run_all
from exactbayes.model.derivation import Grid, Remark
from exactbayes.output.render.documents import document, engine_for
from exactbayes.output.render.latex import Latex, escaped, runs, typeset_steps
from exactbayes.output.render.style import Style

_PREAMBLE = r"""% A heading starts a new page unless this much is left of the old one.
\newcommand{\room}[1]{\par\vspace{0pt plus #1}\penalty-100\vspace{0pt plus -#1}}
\newcommand{\problem}[2]{\room{6em}\bigskip{\large\bfseries #1.\enspace #2\par}\nopagebreak}
\newenvironment{question}[1]{\room{3em}\begin{list}{}{\leftmargin=2em\labelwidth=1.5em
  \labelsep=.5em\topsep=.3ex\partopsep=0pt\parsep=\parskip}\item[#1]}{\end{list}}
\newenvironment{working}{\par\small\closedisplays}{\par}
% An answer stays on the page of the line that leads to it.
\newenvironment{together}{\begin{minipage}[t]{\linewidth}\raggedright\parskip=.5ex}%
  {\strut\end{minipage}\par}
\setlength{\jot}{3pt}\setlength{\mathindent}{1em}\raggedbottom
"""
_HEADING = r"\textit{%s}\nopagebreak"


def as_latex(sheet: Sheet, style: Style) -> str:
    style = style._replace(is_whole=True)
    heading = rf"{{\LARGE\bfseries {escaped(sheet.title)}}}\hfill {escaped(sheet.subtitle)}"
    blocks = [heading + r"\par\smallskip\hrule"]
    has_working = any(
        isinstance(entry, SheetQuestion) and entry.shows == "working" for entry in sheet.entries
    )
    for place, entry in enumerate(sheet.entries):
        match entry:
            case Version(title):
                page_break = r"\clearpage" if place > 0 and has_working else ""
                blocks.append(page_break + rf"\section*{{{title}}}")
            case Title(number, words):
                blocks.append(rf"\problem{{{number}}}{{\boldmath {runs(words, style)}}}")
            case SheetQuestion():
                blocks.append(_question(entry, style))
            case _:
                blocks += typeset_steps([entry], style)
    return document("\n\n".join(blocks), 10 if has_working else 11, "2cm", _PREAMBLE)


def _question(question: SheetQuestion, style: Style) -> str:
    label, prose, part, shows, steps = question
    blocks = typeset_steps(prose, style)
    if prose and not isinstance(prose[0], Remark):
        blocks.insert(0, r"\mbox{}")
    if shows == "working" and part.picture:
        from exactbayes.apps.pictures.plots.formats import as_tikz

        blocks.append(as_tikz(part.picture))
    *earlier, last = typeset_steps(steps, style, _HEADING) or [""]
    if earlier:
        blocks.append(_within("working", earlier))
    if shows != "questions":
        name = r"\textbf{Answer:}" if prose else ""
        ending = [_within("working", [last])] if last else []
        if isinstance(part.result, Grid):
            blocks += [*ending, name + r"\mbox{}\nopagebreak", *typeset_steps([part.result], style)]
        else:
            answer = f"{name} ${Latex(style, stacked=False).value(part.result)}$"
            blocks.append(
                _within("together", [*ending, answer]) if ending else rf"\nopagebreak{answer}"
            )
    return f"\\begin{{question}}{{{label}}}\n" + "\n\n".join(blocks) + "\n\\end{question}"


def _within(environment: str, blocks: list[str]) -> str:
    return "\n".join([rf"\begin{{{environment}}}", "\n\n".join(blocks), rf"\end{{{environment}}}"])


def as_pdfs(texts: Sequence[str]) -> list[bytes]:
    instead, engines = "write .html, which prints well, or .tex", list(map(engine_for, texts))
    if absent := [engine for engine in dict.fromkeys(engines) if not shutil.which(engine)]:
        message = f"this PDF needs {absent[0]}, which is not installed"
        raise FileError(message, help=f"install LaTeX; or {instead}")
    options = "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "sheet"
    jobs = [Job([e, *options], "sheet.tex", text, "sheet.pdf") for e, text in zip(engines, texts)]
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
