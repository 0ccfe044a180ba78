"""Our own golden files. `exactbayes test examples tests/golden --update` rewrites them."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted((ROOT / "examples").glob("*.nb"))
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
