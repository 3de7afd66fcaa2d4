"""A paragraph for the methods section of a paper, which says how a comparison was made.

An origin has the version, settings and checksums of the comparison on one challenge.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from epic_bench.evaluation.origins import ComparisonOrigin
from epic_bench.leaderboard.methods import TOO_FEW_RUNS
from epic_bench.report.text import escaped
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.intervals import REPLICATES
from epic_bench.wording.score_table import PARTS

# Enough to tell files apart, and few enough to print. The page lists the whole checksums too.
_CHECKSUM_DIGITS = 12

_OriginsByChallenge = Mapping[str, ComparisonOrigin]


def _joined_with_and(items: Sequence[str]) -> str:
    """The items as in `a, b and c`."""
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def _scoring_sentences(origins: _OriginsByChallenge) -> Iterator[str]:
    """Yields the sentences on the version, the positions and the metrics."""
    origin = next(iter(origins.values()))
    part = PARTS[origin.phase] + ("" if origin.phase == "whole" else " of the test part")
    yield (
        f"Predictions were scored with EPIC Bench {origin.epic_bench_version} on {part} "
        f'of {_joined_with_and(list(origins))} (phase "{origin.phase}"), base by base on both strands.'
    )
    if origin.noise_threshold:
        yield f"Positions with reads, but no more than {origin.noise_threshold:g}, were left out."
    yield (
        "The metrics are those of the EPIC challenge: average precision at finding the positions with reads "
        "(prauc), and Pearson's correlation between the dense ranks of score and read count at those "
        "positions (spearman)."
    )


def _map_in_words(mapping: Mapping[str, Any] | None) -> str:
    """What was done to an entry's scores, as the end of a sentence that begins "The scores were"."""
    if not mapping:
        return "taken as they were submitted, with five decimals"
    if mapping["map"] == "rank-power":
        words = f"mapped to rank^-{mapping['alpha']:g} and rounded to five decimals"
    elif mapping["map"] == "divide":
        words = "scaled to the range from 0 to 1 and rounded to five decimals"
    else:
        words = "rounded to five decimals"
    return f"{words}, with N bases set to 0" if mapping.get("zero_n") else words


def _map_sentences(origins: _OriginsByChallenge) -> Iterator[str]:
    """Yields a sentence for each distinct map from raw scores to five decimals.

    If there are several maps, each sentence names its entries, and their challenges unless it holds on all.
    """
    challenges_by_map: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for challenge, origin in origins.items():
        for name, entry in origin.entries.items():
            challenges_by_map[_map_in_words(entry.mapping)][escaped(name)].append(challenge)
    for words, challenges_by_entry in challenges_by_map.items():
        if len(challenges_by_map) == 1:
            yield f"The scores were {words}."
            continue
        entries = [
            name if len(challenges) == len(origins) else f"{name} (on {_joined_with_and(challenges)})"
            for name, challenges in challenges_by_entry.items()
        ]
        yield f"The scores of {_joined_with_and(entries)} were {words}."


def _interval_sentences(runs_by_method: Mapping[str, Sequence[str]], challenge_count: int) -> Iterator[str]:
    """Yields the sentences on how the intervals were made: for methods if any, or else for single entries."""
    bootstrap = f"a Bayesian bootstrap over {BLOCKS} blocks of the genome, with {REPLICATES:,} replicates"
    if not runs_by_method:
        yield f"The 95% intervals come from {bootstrap}, which were paired for differences."
        yield "They describe these checkpoints, and leave out the variation between training runs."
        return
    run_counts = [f"{len(runs)} of {escaped(method)}" for method, runs in runs_by_method.items()]
    yield f"A method's score is the mean over its training runs ({_joined_with_and(run_counts)})."
    if challenge_count > 1:
        yield "A run's overall score is its mean over the species."
    yield (
        f"The 95% intervals add the variance of that mean between runs to its variance under {bootstrap}, "
        "and use Student's t with Satterthwaite's degrees of freedom."
    )
    if any(len(runs) == TOO_FEW_RUNS for runs in runs_by_method.values()):
        yield "A method of two runs got no interval, and no verdict."
    yield (
        "Two methods were called different if the interval of their difference excluded zero, "
        "with no correction for the number of comparisons."
    )


def checksum_rows(origins: _OriginsByChallenge) -> Iterator[tuple[str, str, str]]:
    """Yields a challenge, what was checksummed there, and its SHA-256."""
    for challenge, origin in origins.items():
        yield challenge, "the truth", origin.truth_sha256
        if origin.mask_sha256:
            yield challenge, "the mask", origin.mask_sha256
        for name, entry in origin.entries.items():
            if entry.sha256:
                yield challenge, escaped(name), entry.sha256
            if entry.weights_sha256:
                yield challenge, f"the weights of {escaped(name)}", entry.weights_sha256


def _checksum_sentences(origins: _OriginsByChallenge) -> Iterator[str]:
    """Yields a sentence for each challenge, with the first digits of its checksums."""
    items_by_challenge = defaultdict(list)
    for challenge, what, sha256 in checksum_rows(origins):
        items_by_challenge[challenge].append(f"{sha256[:_CHECKSUM_DIGITS]} for {what}")
    for challenge, items in items_by_challenge.items():
        yield f"On {challenge}, the SHA-256 checksums begin {_joined_with_and(items)}."


def methods_paragraph(origins: _OriginsByChallenge, runs_by_method: Mapping[str, Sequence[str]]) -> str:
    """The paragraph on a comparison, given its origin on each challenge and the runs of any named methods."""
    sentences = [
        *_scoring_sentences(origins),
        *_map_sentences(origins),
        *_interval_sentences(runs_by_method, len(origins)),
        *_checksum_sentences(origins),
    ]
    return " ".join(sentences)
