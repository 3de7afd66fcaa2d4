import os
import shutil
import subprocess
import sys

import pytest

from places import ROOT, SHARED

# Each worker has a core to itself, and further threads that wait by spinning would take it from another.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def pytest_collection_modifyitems(items):
    """The slow tests go first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session")
def shared():
    """Real data with expected results, which the project may not carry itself."""
    if not SHARED.parent.exists():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture(scope="module")
def chromium():
    # Imported here, since the numerical tests also run where Playwright is not installed.
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def cli():
    """Runs `bin/epic-bench` as a process and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, ROOT / "bin" / "epic-bench", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
