"""Where the workflow's files are: a wheel carries them inside the package, a checkout around it."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW_DIR = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
