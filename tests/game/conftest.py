"""Mock and real Predictors on loopback, and clients of them."""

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
    """A function that starts a `MockPredictor`, which ends with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(MockPredictor(*arguments, **options))


@pytest.fixture
def connect(monkeypatch):
    """A function that gives a connected client, which does not pause between attempts."""
    monkeypatch.setattr(client_module, "_FIRST_BACKOFF_SECONDS", 0)

    def connected(url, **options):
        timeouts = {"startup_timeout": 30, "request_timeout": 30}
        client = Client(url, **(timeouts | options))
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
            announcement = next(line for line in process.stderr if "listens on" in line)
            process.url = announcement.split()[-1]
            return process

        yield start


@pytest.fixture(scope="session")
def seeded_predictor(launch):
    """The Test Predictor with a seed and a small limit, started with arguments that it must ignore."""
    ignored = ["matcher", "8000", "--nv"]
    return launch("--seed", "7", "--max-body-bytes", "100000", "127.0.0.1", "0", *ignored)


@pytest.fixture(scope="session")
def recordings(shared):
    """Exchanges with GAME's own Predictors, by name, with their bodies as bytes."""
    folder = shared / "game-wire"
    exchanges = json.loads((folder / "index.json").read_bytes())
    for exchange in exchanges:
        for key in ("request_body", "response_body"):
            if exchange[key]:
                exchange[key] = (folder / exchange[key]).read_bytes()
    return {exchange["name"]: exchange for exchange in exchanges}
