"""Runs the examples in the README and under docs/, page by page, in a copy of examples/.

`nb` and `csv` blocks are saved under their `title`. An `nb` block is run, after the one before it
if it is `continued`, and a `text` block that follows holds its output. `console` blocks hold
commands and their output, and `pycon` blocks are doctests. In output, `...` stands for anything.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(.*)\n((?s:.*?))^```$", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def assert_shows(expected, found):
    assert doctest.OutputChecker().check_output(expected, found, FLAGS), found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli):
    shutil.copytree(ROOT / "examples", "examples")
    model, output, names = "", "", {}
    for language, options, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        title = re.search(r'title="(.*)"', options)
        path = Path(title[1] if title else "model.nb")
        if language == "csv":
            path.write_text(body, encoding="utf-8")
        elif language == "nb":
            earlier = output if "continued" in options else ""
            model = model + body if "continued" in options else body
            path.write_text(model, encoding="utf-8")
            done = cli("run", path)
            assert done.exit_code == ("refused" in options), done.output
            output = done.stderr if done.exit_code else done.stdout
            shown = output.removeprefix(earlier).lstrip("\n")
        elif language == "text":
            assert_shows(body, shown)
        elif language == "console":
            for command, expected in re.findall(
                r"^\$ exactbayes (.*)\n((?:(?!\$ ).*\n)*)", body, re.M
            ):
                assert_shows(expected, cli(*shlex.split(command)).output)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


def test_the_contents_list_every_page():
    contents = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES if f"{page.name})" not in contents] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for name, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)", page.read_text(encoding="utf-8")):
        text = (page.parent / name if name else page).read_text(encoding="utf-8").lower()
        headings = re.findall("^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
