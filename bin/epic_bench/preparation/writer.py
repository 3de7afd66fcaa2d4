"""Writes the files of a new challenge, in EPIC's layout.

The test part has two *halves*: the leaderboard is scored on the first, and the final on the second.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from epic_bench.challenge.folder import SETTINGS_VERSION, TARGET, Challenge, Part, Settings
from epic_bench.challenge.template import CHUNK_BASES, Template
from epic_bench.preparation.secrecy import NeighbourCheck, PublicFiles
from epic_bench.storage.outputs import write_gzip, write_lines, write_text
from epic_bench.vectors.counts import Counts, write_counts

# The halves alternate over this many equal sections, so that both are spread over the test part.
HALF_SECTIONS = 8


def _bed3(template: Template) -> Iterator[str]:
    for contig, start, end in template.rows():
        yield f"{contig}\t{start}\t{end}"


def _bed6_of_both_strands(template: Template) -> Iterator[str]:
    for strand in "+-":
        for row in _bed3(template):
            yield f"{row}\t.\t0.0\t{strand}"


def _write_repeated(stream: IO[bytes], line: bytes, times: int) -> None:
    for done in range(0, times, CHUNK_BASES):
        stream.write(line * min(CHUNK_BASES, times - done))


class Draft:
    """Writes a challenge into its temporary `public` and `secret` folders, which may be the same folder.

    `root` is the folder of challenges that the public folder will be moved into, and `neighbours` checks the
    draft against the challenges there. After `write_templates`, `metrics` is the challenge's entry for
    `genome_metrics.json`.
    """

    def __init__(self, public: Challenge, secret: Challenge, root: Path) -> None:
        self.public = public
        self.secret = secret
        self.neighbours = NeighbourCheck(PublicFiles(public, is_secret=secret != public), root)
        self.metrics: dict[str, Any] = {}

    def write_settings(self, settings: Settings) -> None:
        stored = {"version": SETTINGS_VERSION, "id": self.public.id} | asdict(settings)
        write_text(self.public.settings_file, json.dumps(stored, indent=1) + "\n")

    def write_templates(self, templates: Mapping[Part, Template], contig_lengths: Mapping[str, int]) -> None:
        """Writes each part's template and whitelist, and the halves of the test part."""
        for part, template in templates.items():
            write_lines(self.public.whitelist_file(part), _bed3(template))
            write_lines(self.public.template_file(part), _bed6_of_both_strands(template))
        self._write_halves(templates["test"])
        self.metrics = {
            "genome": {"size_bp": sum(contig_lengths.values()), "contig_count": len(contig_lengths)},
            "template": {part: {"length": template.length} for part, template in templates.items()},
            "whitelist": {
                part: {"size_bp": template.strand_length, "contig_count": len(template.contigs)}
                for part, template in templates.items()
            },
        }

    def write_counts(self, part: Part, pieces: Iterable[Counts], track: str = TARGET) -> None:
        """Writes a part's vector of counts: the train part's to `public`, and the test part's to `secret`."""
        folder = self.public if part == "train" else self.secret
        write_counts(folder.counts_file(part, track), pieces)

    def _write_halves(self, test: Template) -> None:
        """Writes each half's intervals as BED, and its mask: a line of 1 or 0 for each test position.

        One strand's positions are cut into `HALF_SECTIONS` equal sections, which go to the halves 1, 2, 1, 2
        and so on. Both strands of a base are in the same half.
        """
        edges = [number * test.strand_length // HALF_SECTIONS for number in range(HALF_SECTIONS + 1)]
        sections = list(pairwise(edges))
        for half in (1, 2):
            own_sections = [section for index, section in enumerate(sections) if index % 2 + 1 == half]
            rows = (row for start, stop in own_sections for row in _bed3(test.between(start, stop)))
            write_lines(self.secret.half_file(half), rows)
            with write_gzip(self.secret.mask_file(half)) as stream:
                for _strand in "+-":
                    for start, stop in sections:
                        line = b"1\n" if (start, stop) in own_sections else b"0\n"
                        _write_repeated(stream, line, stop - start)
