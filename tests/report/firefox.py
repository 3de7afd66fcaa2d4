"""Drives an installed Firefox over WebDriver BiDi. Playwright can drive only a Firefox of its own build."""

import itertools
import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

PATIENCE = 120  # Seconds for each answer.


class FirefoxTab:
    """The one tab of a running Firefox. `errors` gathers what its pages log as errors."""

    def __init__(self, socket):
        self._socket = socket
        self._command_ids = itertools.count()
        self.errors = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **parameters):
        """Sends one command of the protocol, and returns its result."""
        command_id = next(self._command_ids)
        self._socket.send(json.dumps({"id": command_id, "method": method, "params": parameters}))
        while True:
            message = json.loads(self._socket.recv(PATIENCE))
            if message.get("id") == command_id:
                assert message["type"] == "success", message
                return message["result"]
            if message["method"] == "log.entryAdded" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])

    def open(self, url, width):
        """Loads the address anew, in a window of that width."""
        viewport = {"width": width, "height": 800}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)
        for address in ("about:blank", url):
            self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def evaluate(self, expression):
        """The value of a JavaScript expression, which must be one that JSON can hold."""
        as_json = f"JSON.stringify(({expression}) ?? null)"
        outcome = self.send(
            "script.evaluate", expression=as_json, target={"context": self.context}, awaitPromise=False
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    def each(self, selector, expression="it.innerText.trim()"):
        """The value of a JavaScript expression for each element, `it`, that the selector matches."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})"
        )

    def click(self, selector):
        """Scrolls to the first match, and clicks its middle with the mouse."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect()")
        actions = [
            {
                "type": "pointerMove",
                "x": int(box["x"] + box["width"] / 2),
                "y": int(box["y"] + box["height"] / 2),
            },
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._perform({"type": "pointer", "id": "mouse", "actions": actions})

    def type(self, text):
        """Presses a key for each character."""
        actions = [{"type": step, "value": key} for key in text for step in ("keyDown", "keyUp")]
        self._perform({"type": "key", "id": "keyboard", "actions": actions})

    def _perform(self, source):
        self.send("input.performActions", context=self.context, actions=[source])


@contextmanager
def running_firefox(program, profile_folder):
    """A tab of a headless Firefox, which is ended afterwards. It listens on a free port of this machine."""
    command = [program, "--headless", "--no-remote", "--profile", profile_folder, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            with connect(f"{_announced_address(process)}/session", max_size=None, proxy=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()


def _announced_address(process):
    for line in process.stderr:
        announcement = re.search(r"listening on (ws://\S+)", line)
        if announcement:
            return announcement[1]
    raise RuntimeError("Firefox ended before it took commands.")
