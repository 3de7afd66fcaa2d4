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
    "scaffolds",
    "reads",
    "windows",
    "consolidation",
    "analysis",
    "whole_run",
    "further_entry",
)

for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        lines = importlib.import_module(name).measure(Path(scratch))
        print(f"## {name}", "", *lines, "", sep="\n", flush=True)
