"""Whether a file is a submission: of the right length, and with values that EPIC would take."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from epic_bench.advice.inspection import Inspector
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.submission import read_submission
from epic_bench.vectors.vector import Length
from epic_bench.wording.findings import sentences

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Validation:
    """What `validate` found. It is true only of a file that EPIC's upload would take.

    `errors` keep the file from being scored. `refusals` are forms that score the same here but that EPIC
    would refuse. `warnings` repeat each refusal, and then give the advice on the values. `notes` are figures.

        found = api.validate("toyFly.txt.gz", "test_data/toyFly")
        assert found, found.errors + found.warnings
    """

    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def is_ok(self, strict: bool = False) -> bool:
        """Whether the file can be scored here; with `strict`, whether EPIC would take it too."""
        return not self.errors and not (strict and self.refusals)

    def __bool__(self) -> bool:
        return self.is_ok(strict=True)


def submission_levels(path: str | Path, template: Template) -> Iterator[Array]:
    for chunk in read_submission(path, Length(template.length), findings := FaultLog(template.locate)):
        yield chunk.dense()
    for warning in findings.warnings:
        log.warning("%s", warning)


def validate(
    path: str | Path,
    expected: int | Template,
    name: str | None = None,
    keep: Callable[[Array], None] | None = None,
) -> Validation:
    """`keep` is given the levels as they pass. They are sound only if no error is found."""
    findings = FaultLog(expected.locate) if isinstance(expected, Template) else FaultLog()
    length = Length(expected.length if isinstance(expected, Template) else expected)
    errors: dict[str, None] = {}
    try:
        for chunk in read_submission(path, length, findings, name):
            if keep:
                keep(chunk.dense())
    except InputError as fault:
        # A file that breaks off may have had faults before that.
        errors = dict.fromkeys([*findings.errors, *str(fault).splitlines()])
    return Validation([*errors], findings.warnings, findings.warnings)


def validate_upload(path: str | Path, challenge: Challenge) -> Validation:
    """Also looks at the values, against the genome."""
    inspector = Inspector(challenge)
    if (found := validate(path, challenge.template, keep=inspector.add)).errors:
        return found
    advice = list(inspector.findings())
    return Validation([], found.refusals, found.refusals + sentences(advice), sentences(advice, "note"))
