"""The wall time, CPU time and peak memory of a command, on Linux or macOS."""

import json
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EPIC_BENCH = (sys.executable, Path(__file__).resolve().parents[1] / "bin" / "epic-bench")


@dataclass(frozen=True)
class Cost:
    """`cpu_seconds` includes the command's children. `megabytes` is the peak of its largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(*command: object, repeats: int = 1, **options: Any) -> Cost:
    """The cost of the command's fastest run. A failure raises. `options` go to `subprocess.run`."""
    # A child's peak starts at its parent's, so a small process stands between the caller and the command.
    launcher = [sys.executable, "-S", str(Path(__file__).resolve()), *map(str, command)]
    costs = []
    for _ in range(repeats):
        report = subprocess.run(launcher, stdout=subprocess.PIPE, check=True, **options).stdout
        costs.append(Cost(*json.loads(report)))
    return min(costs, key=lambda cost: cost.seconds)


def _launch(command: list[str]) -> None:
    """Runs the command, and prints the fields of its `Cost` as JSON."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, done.stdout]))


if __name__ == "__main__":
    _launch(sys.argv[1:])
