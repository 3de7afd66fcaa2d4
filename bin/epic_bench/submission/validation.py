"""Whether a file is a submission: of the right length, and with values that EPIC would take."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.formats.findings import Findings
from epic_bench.formats.submission import read_submission, submission_file
from epic_bench.formats.vector import Length
from epic_bench.scoring.tally import Array
from epic_bench.submission.inspection import inspect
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


def submission_levels(
    path: str | Path, template: Template, findings: Findings | None = None
) -> Iterator[Array]:
    """Without `findings` to collect them, warnings are logged."""
    found = findings or Findings(template.locate)
    for chunk in read_submission(submission_file(path), Length(template.length), found):
        yield chunk.dense()
    for warning in [] if findings else found.warnings:
        log.warning("%s", warning)


def validate(
    path: str | Path,
    expected: int | Template,
    name: str | None = None,
    keep: Callable[[Array], None] | None = None,
) -> Validation:
    """`keep` is given the levels as they pass. They are sound only if no error is found."""
    findings = Findings(expected.locate) if isinstance(expected, Template) else Findings()
    length = Length(expected.length if isinstance(expected, Template) else expected)
    try:
        for chunk in read_submission(submission_file(path, name), length, findings):
            if keep:
                keep(chunk.dense())
    except InputError as fault:
        return _refused(findings, fault)
    return Validation([], findings.warnings, findings.warnings)


def validate_upload(path: str | Path, challenge: Challenge) -> Validation:
    """Also looks at the values, against the genome."""
    findings = Findings(challenge.template.locate)
    try:
        advice = inspect(challenge, submission_levels(path, challenge.template, findings))
    except InputError as fault:
        return _refused(findings, fault)
    return Validation([], findings.warnings, findings.warnings + sentences(advice), sentences(advice, "note"))


def _refused(findings: Findings, fault: InputError) -> Validation:
    """A file that breaks off may have had faults before that."""
    errors = dict.fromkeys([*findings.errors, *str(fault).splitlines()])
    return Validation(list(errors), findings.warnings, findings.warnings)
