"""Prints the tables of docs/performance.md. Usage: run.py [BENCHMARK...]"""

import importlib
import sys
import tempfile
from pathlib import Path

BENCHMARKS = (
    "scoring",
    "arrays",
    "prediction",
    "networks",
    "conversion",
    "reads",
    "windows",
    "consolidation",
    "analysis",
    "whole_run",
    "further_entry",
)

for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        print(
            f"## {name}", "", *importlib.import_module(name).measure(Path(scratch)), "", sep="\n", flush=True
        )
