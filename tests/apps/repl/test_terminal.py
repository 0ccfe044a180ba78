import os
import sys

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from pygments.token import Comment, Keyword, Name

from exactbayes.apps.repl.completion import ModelCompleter
from exactbayes.apps.repl.session import Files, Session
from exactbayes.base.files import read_source
from exactbayes.output.render.lexer import NbLexer


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("P(Play | Outlook=", ["overcast", "rain", "sunny"]),
        ("P(Play | Outlook in {rain, s", ["sunny"]),
        ("P(Wind) = {", ["strong", "weak"]),
        ("P(Play | hu", ["Humidity"]),
        ("ass", ["assume"]),
        ("explain bayes", ["bayes_error(", "bayes_risk("]),
        (":s", [":show"]),
    ],
)
def test_completion(root, typed, expected):
    session = Session()
    session.load(read_source(root / "examples/play-tennis.nb"), Files())
    found = ModelCompleter(session, ["show"]).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in found] == expected


def test_highlighting():
    kinds = {text: kind for kind, text in NbLexer().get_tokens("check P(class=1) # why")}
    assert [kinds[text] for text in ("check", "P", "class", "# why")] == [
        Keyword,
        Name.Builtin,
        Name,
        Comment.Single,
    ]


def test_a_real_terminal_takes_blocks_and_survives_ctrl_c(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path), "HOME": str(tmp_path)}
    environment |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(
        sys.executable, ["-m", "exactbayes", "repl"], env=environment, encoding="utf-8"
    )
    child.expect("nb>")
    child.send("variable X in 1..2\rcounts {\rX=1 X=2\r1 3\r}\rP(X=1)\r")
    child.expect("= 1/4")
    names = ", ".join(f"Y{i}" for i in range(20))
    child.send(f"variable {names} in 0..1\rP({names}) = uniform\r40 + 2\rP({names})\r")
    child.expect("= 42")
    # This is how the prompt hands the terminal back, as the long query starts.
    child.expect_exact("\x1b[?2004l")
    child.delaybeforesend = 0.5
    child.send("\x03")
    child.expect("Stopped")
    child.send("P(X=2)\r")
    child.expect("= 3/4")
    child.send("\x04")
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    assert "+counts {" in next(tmp_path.rglob("history")).read_text()
