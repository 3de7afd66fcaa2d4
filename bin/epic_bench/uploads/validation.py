"""Whether a file is a submission: of the right length, and with values that EPIC would take."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from epic_bench.advice.inspection import Inspector
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.storage.inputs import watching_inputs
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.submission import read_submission
from epic_bench.vectors.vector import Length
from epic_bench.wording.findings import sentences

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Validation:
    """The result of `validate`. As a bool, it is true only if EPIC's upload would accept the file.

    `errors` keep the file from being scored. `refusals` are faults of format that do not change the score
    here, but that EPIC would refuse. `warnings` repeat each refusal, and then give advice on likely mistakes
    in the values. `notes` are figures about the values, for information.

        found = api.validate("toyFly.txt.gz", "test_data/toyFly")
        assert found, found.errors + found.warnings
    """

    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def is_ok(self, strict: bool = False) -> bool:
        """Whether the file can be scored here; with `strict`, whether EPIC would take it too."""
        if strict and self.refusals:
            return False
        return not self.errors

    def __bool__(self) -> bool:
        return self.is_ok(strict=True)


def submission_levels(path: str | Path, template: Template) -> Iterator[Array]:
    """Yields a submission's *levels*, its values times 100,000, in pieces.

    Errors are raised, and warnings logged, only after the last piece.
    """
    fault_log = FaultLog(template.locate)
    for chunk in read_submission(path, Length(template.length), fault_log):
        yield chunk.dense()
    for warning in fault_log.warnings:
        log.warning("%s", warning)


def validate(
    path: str | Path,
    expected: int | Template,
    name: str | None = None,
    keep: Callable[[Array], None] | None = None,
    other_lengths: Mapping[str, int] | None = None,
) -> Validation:
    """Checks a file's format and length, and returns the faults found instead of raising them.

    `expected` is the template, or the number of lines. `name` is what messages call the file. `keep` is
    called with each piece of the values times 100,000, which are valid only if no error is found.
    `other_lengths` has the vector length of other challenges by id, which may explain a wrong length.
    """
    if isinstance(expected, Template):
        fault_log = FaultLog(expected.locate)
        values = expected.length
    else:
        fault_log = FaultLog()
        values = expected
    length = Length(values, of_other_challenges=other_lengths or {})

    errors = []
    try:
        for chunk in read_submission(path, length, fault_log, name):
            if keep:
                keep(chunk.dense())
    except InputError as fault:
        # Reading may have stopped early, so the errors logged until then are reported too.
        errors = fault_log.errors
        errors += [line for line in str(fault).splitlines() if line not in errors]
    return Validation(errors, refusals=fault_log.warnings, warnings=fault_log.warnings)


@watching_inputs()
def validate_upload(path: str | Path, challenge: Challenge) -> Validation:
    """Checks a file's format and length. If it has no errors, the result also has advice on its values.

    The advice is about likely mistakes that show when the values are compared with the challenge's genome.
    """
    inspector = Inspector(challenge)
    form = validate(path, challenge.template, keep=inspector.add)
    if form.errors:
        return form
    advice = list(inspector.findings())
    return Validation(
        refusals=form.refusals,
        warnings=form.refusals + sentences(advice),
        notes=sentences(advice, "note"),
    )
