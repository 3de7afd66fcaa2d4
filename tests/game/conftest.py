import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from epic_bench.game.client import connection as client_module
from epic_bench.game.client.connection import Client
from mock_predictor import MockPredictor
from places import ROOT


@pytest.fixture
def mock():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(MockPredictor(*arguments, **options))


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setattr(client_module, "_FIRST_BACKOFF_SECONDS", 0)

    def connected(url, **options):
        client = Client(url, **{"startup_timeout": 30, "request_timeout": 30} | options)
        client.connect()
        return client

    return connected


@pytest.fixture(scope="session")
def launch():
    """Starts a Predictor's process, and returns it with the `url` that it announces."""
    with ExitStack() as stack:

        def start(*arguments, program=(ROOT / "bin" / "epic-bench", "serve"), **options):
            command = [sys.executable, *program, *arguments]
            process = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
            )
            stack.callback(process.kill)
            process.url = next(line for line in process.stderr if "listens on" in line).split()[-1]
            return process

        yield start


@pytest.fixture(scope="session")
def seeded_predictor(launch):
    return launch("--seed", "7", "--max-body-bytes", "100000", "127.0.0.1", "0", "matcher", "8000", "--nv")


@pytest.fixture(scope="session")
def recordings(shared):
    """Exchanges with GAME's own Predictors, by name, with their bodies as bytes."""
    folder = shared / "game-wire"
    exchanges = json.loads((folder / "index.json").read_bytes())
    for exchange in exchanges:
        for key in ("request_body", "response_body"):
            exchange[key] = exchange[key] and (folder / exchange[key]).read_bytes()
    return {exchange["name"]: exchange for exchange in exchanges}
