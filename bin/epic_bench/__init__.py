"""EPIC Bench. The functions meant for import are in `epic_bench.api`."""

import os

__version__ = "0.4.0"

# ONNX Runtime sends telemetry unless this is set before its import. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
