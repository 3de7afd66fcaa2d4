"""What the command `holdout` prints."""

import random

from click.testing import CliRunner

from epic_bench import api
from epic_bench.cli import main


def test_it_prints_a_count_and_a_few_of_many_contigs(tmp_path):
    rng = random.Random(0)
    names = [f"s{number}" for number in range(40)]
    fasta = [f">{name}\n{''.join(rng.choices('ACGT', k=48))}CATG{'A' * 48}\n" for name in names]
    sites = [f"{name}\t50\t+\t{rng.randint(1, 9)}\n{name}\t51\t-\t{rng.randint(1, 9)}\n" for name in names]
    (tmp_path / "genome.fa").write_text("".join(fasta))
    (tmp_path / "reads.ctss").write_text("".join(sites))
    api.prepare(tmp_path / "genome.fa", names[30:], "x", tmp_path, both=[tmp_path / "reads.ctss"])

    held = ",".join(names[:20])
    command = [
        "holdout",
        f"--challenge={tmp_path / 'x'}",
        f"--output={tmp_path / 'held'}",
        f"--contigs={held}",
    ]
    printed = CliRunner().invoke(main, command).stdout
    assert printed.startswith(f"{tmp_path / 'held/x'} tests 4000 positions on s0, s1, ")
    assert printed.endswith(" and 15 more (20 contigs in all)\n")
