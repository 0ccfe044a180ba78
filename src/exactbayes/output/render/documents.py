"""Whole LaTeX documents, each for an engine that has its script."""

import re
import unicodedata
from textwrap import wrap

from exactbayes.base.text import listed

# What pdfLaTeX has with T1 and TS1: Latin-1, most of Latin Extended-A, and some punctuation.
_BEYOND_PDFLATEX = re.compile(r"[^\0-\xff\u0100-\u017e–—‘’‚“”„†‡•‰‹›€™ȘșȚț]|[ĦħĸĿŀŉŦŧ]")
# The first of these that has a character sets it: those of TeX Live, Linux, macOS and Windows.
_FONTS = (
    *("Noto Serif", "DejaVu Serif", "Times New Roman"),
    *("HaranoAjiMincho", "IPAexMincho", "Hiragino Mincho ProN", "Yu Mincho"),
    *("Noto Serif CJK JP", "Noto Sans CJK JP", "Songti SC", "SimSun", "AppleMyungjo", "Batang"),
    *("DejaVu Sans", "Segoe UI Symbol"),
)

_ANY_ENGINE = r"""\ifPDFTeX
  \usepackage[T1]{fontenc}\usepackage{lmodern}
\else
  \usepackage[no-math]{fontspec}
\fi
"""
_LUALATEX = r"""\RequireLuaTeX
\usepackage[no-math]{fontspec}
% Letters that the main font lacks come from whichever of these are installed.
% Each font takes seconds to load, so it is used only if it has one of the letters that are
% still lacking. If you add text in another script, add one letter's Unicode number here.
% Most have no bold and no italic, so their letters are thickened for both.
\directlua{fonts_found, fonts_thickened, lacking = {}, {}, {}
  for _, letter in ipairs({
    LETTERS}) do lacking[letter] = true end
  function take_letters(id)
    local glyphs, has_any = font.getfont(id).characters, false
    for letter in pairs(lacking) do
      if glyphs[letter] then lacking[letter], has_any = nil, true end
    end
    return has_any
  end}
\font\trialfont="Latin Modern Roman"\relax
\directlua{take_letters(font.id("trialfont"))}
\newcommand{\tryfont}[1]{\ifnum\directlua{tex.sprint(next(lacking) and "1" or "0")}=1
  \IfFontExistsTF{#1}{\font\trialfont="#1"\relax
    \directlua{if take_letters(font.id("trialfont")) then
      table.insert(fonts_found, "#1:mode=node;")
      table.insert(fonts_thickened, "#1:mode=node;embolden=3;") end}}{}\fi}
FONTS
\directlua{luaotfload.add_fallback("others", fonts_found)
  luaotfload.add_fallback("thickened", fonts_thickened)}
\setmainfont{Latin Modern Roman}[Ligatures=TeXOff,
  UprightFeatures={RawFeature={fallback=others}},
  BoldFeatures={RawFeature={fallback=thickened}},
  ItalicFeatures={RawFeature={fallback=thickened}},
  BoldItalicFeatures={RawFeature={fallback=thickened}}]
% A letter that none of them has is an error, and is not left out.
\tracinglostchars=3
"""
_LAYOUT = r"""\usepackage[fleqn]{amsmath}
\usepackage{booktabs,graphicx}
% A table that is wider than the page is scaled down to fit.
\newsavebox{\tablebox}
\let\plaintabular\tabular\let\endplaintabular\endtabular
\renewenvironment{tabular}[1]{\begin{lrbox}{\tablebox}\plaintabular{#1}}{%
  \endplaintabular\end{lrbox}%
  \ifdim\wd\tablebox>.96\linewidth\resizebox{.96\linewidth}{!}{\usebox{\tablebox}}%
  \else\usebox{\tablebox}\fi}
\raggedright
\allowdisplaybreaks
\setlength{\jot}{5pt}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5ex}
\setlength{\mathindent}{1.5em}
\newcommand{\closedisplays}{%
  \setlength{\abovedisplayshortskip}{0pt}\setlength{\abovedisplayskip}{0.5ex}%
  \setlength{\belowdisplayshortskip}{0.5ex}\setlength{\belowdisplayskip}{0.5ex}}
\AtBeginDocument{\closedisplays}
"""


def engine_for(text: str) -> str:
    return "lualatex" if _BEYOND_PDFLATEX.search(text) else "pdflatex"


def engine_advice(text: str) -> list[str]:
    """What to tell the user, if pdflatex will not do."""
    lacking = list(dict.fromkeys(_BEYOND_PDFLATEX.findall(text)))
    if not lacking:
        return []
    advice = f"compile this with lualatex, since pdflatex has no {listed(lacking[:3], 'or')}"
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in lacking):
        advice += (
            "; a script that runs from right to left also needs babel, so HTML may serve better"
        )
    return [advice]


def _with_fonts_for(body: str) -> str:
    """The part of LuaLaTeX's preamble that finds a font for each letter."""
    # As numbers, so that none is read as a command or a line's end.
    letters = "\n    ".join(
        wrap(", ".join(str(ord(c)) for c in sorted(set(body)) if not c.isascii()), 90)
    )
    fonts = "\n".join(rf"\tryfont{{{name}}}" for name in _FONTS)
    return _LUALATEX.replace("FONTS", fonts).replace("LETTERS", letters)


def document(body: str, points: int = 11, margin: str = "2.5cm", preamble: str = "") -> str:
    """A whole LaTeX document, with the preamble that its body needs."""
    engine = engine_for(body)
    tikz = "\\usepackage{tikz}\n" if "\\begin{tikzpicture}" in body else ""
    return "".join(
        [
            f"% !TeX program = {engine}\n",
            rf"\documentclass[a4paper,{points}pt]{{article}}" "\n",
            rf"\usepackage[margin={margin}]{{geometry}}" "\n\\usepackage{iftex}\n",
            _ANY_ENGINE if engine == "pdflatex" else _with_fonts_for(body),
            tikz,
            _LAYOUT,
            preamble,
            f"\\begin{{document}}\n\n{body.rstrip()}\n\n\\end{{document}}\n",
        ]
    )
