"""Checking one submission."""

import os

from epic_bench.challenge.folder import Challenge
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.uploads import validation
from epic_bench.uploads.validation import Validation


def validate(submission: PathLike, challenge: PathLike | int) -> Validation:
    """Checks a submission against a challenge, or against a bare number of lines.

    It does not raise for a bad file. Its result is false unless EPIC's upload would take the file.

    Args:
        submission: The file to check.
        challenge: The challenge's folder, or the number of lines that the file must have.

    Example:
        >>> found = validate("toyFly.txt.gz", "test_data/toyFly")
        >>> assert found, found.errors + found.warnings
    """
    file = str(as_path(submission))
    if isinstance(challenge, str | os.PathLike):
        return validation.validate_upload(file, Challenge.at(challenge))
    return validation.validate(file, challenge)
