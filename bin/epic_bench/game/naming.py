"""GAME names a module after its image's build date, so that results from two builds are told apart."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

# Apptainer writes the first. Docker shows a container no labels, so the Dockerfiles write the second.
LABEL_FILES = (Path("/.singularity.d/labels.json"), Path("/opt/epic-bench/labels.json"))
BUILD_DATE_LABEL = "org.label-schema.build-date"


def versioned_name(base: str, label_files: Sequence[Path] = LABEL_FILES) -> str:
    """A module's name with the build date of the image that it runs in, as `<base>_<YYYYMMDD-HHMMSS>_<zone>`.

    It is `<base>_dev` outside an image, and `<base>_unknown` in an image whose labels have no date.
    """
    labels_file = next((path for path in label_files if path.is_file()), None)
    if labels_file is None:
        return f"{base}_dev"
    try:
        labels = json.loads(labels_file.read_bytes())
        # The label looks like Monday_2_March_2026_9:5:7_PST.
        moment, _, zone = labels[BUILD_DATE_LABEL].rpartition("_")
        built = datetime.strptime(moment, "%A_%d_%B_%Y_%H:%M:%S")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return f"{base}_unknown"
    return f"{base}_{built:%Y%m%d-%H%M%S}_{zone}"
