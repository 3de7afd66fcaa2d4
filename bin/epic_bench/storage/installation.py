"""`WORKFLOW_DIR`, the Nextflow workflow's folder: inside the package in a wheel, or a checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_A_WHEEL = _PACKAGE / "workflow"
_IN_A_CHECKOUT = _PACKAGE.parents[1]
WORKFLOW_DIR = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CHECKOUT
