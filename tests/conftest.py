import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import exactbayes
from exactbayes.apps.cli.main import commands

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=HealthCheck
)
settings.register_profile(
    "long", deadline=None, max_examples=2000, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def cache_with_parser(tmp_path_factory):
    """A cache folder that holds only the parser, which each process would otherwise build again."""
    folder = tmp_path_factory.mktemp("cache")
    command = [sys.executable, "-m", "exactbayes", "run", ROOT / "examples/health.nb"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder)}
    subprocess.run(command, env=environment, capture_output=True, check=True)
    return folder


@pytest.fixture(autouse=True)
def own_cache(cache_with_parser, monkeypatch):
    """So that no test knows a file from another, or from the user's own work."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(cache_with_parser, folder, dirs_exist_ok=True)
        monkeypatch.setenv("XDG_CACHE_HOME", folder)
        yield


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def health():
    return exactbayes.load(ROOT / "examples/health.nb")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input=None):
        return CliRunner().invoke(
            commands, list(map(str, arguments)), input, catch_exceptions=False
        )

    return run


@pytest.fixture
def process():
    """Runs a command as a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "exactbayes", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(command, encoding="utf-8", check=False, **options)

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        with driver.chromium.launch(executable_path=path, args=quiet) as launched:
            yield launched
