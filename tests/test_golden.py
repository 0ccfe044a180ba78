"""Our own golden files. `exactbayes test examples tests/golden --update` rewrites them."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "examples").rglob("*.nb"))
ERRORS = sorted((ROOT / "tests/golden").glob("*.nb"))


@pytest.mark.parametrize("model", EXAMPLES + ERRORS, ids=lambda path: path.stem)
def test_output_is_unchanged(cli, model):
    done = cli("test", model)
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize("model", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_own_checks_hold(cli, model):
    done = cli("run", model)
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize("model", ERRORS, ids=lambda path: path.stem)
def test_the_broken_models_fail_with_a_place(cli, model):
    done = cli("run", model)
    assert done.exit_code == 1
    assert done.stderr.startswith(f"{model}:")


def test_what_the_first_release_wrote_means_the_same(cli):
    """Version 0.1.0 wrote these files, so they are never updated."""
    folder = ROOT / "tests/released/0.1.0"
    done = cli("test", folder)
    assert done.stdout.count("only wording differs; every value is the same") == 2
    assert "1 passed, 2 failed" in done.stdout
    shutil.copytree(folder, "copy")
    assert cli("test", "copy", "--update").exit_code == cli("test", "copy").exit_code == 0
    done = cli("classify", folder / "fruit.nb", ROOT / "examples/fruit.csv", "--exact")
    assert done.stdout == (folder / "fruit-predictions.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("fruit", "apple  1344/1949", "apple  1345/1949"), ("formula", "- 2)", "- 3)")],
)
def test_a_changed_value_is_not_called_wording(cli, name, old, new):
    shutil.copytree(ROOT / "tests/released/0.1.0", "copy")
    golden = Path(f"copy/{name}.out")
    assert old in golden.read_text(encoding="utf-8")
    golden.write_text(golden.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    done = cli("test", f"copy/{name}.nb")
    assert done.exit_code == 1
    assert "only wording" not in done.stdout
