"""The sentence for each kind of `Finding`."""

import logging
from collections.abc import Iterable
from typing import Any

from epic_bench.errors import option
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.spans import STRAND_NAMES

_ASCENDING = "Write them ascending, as on the plus strand."
_SPREAD = "convert the unrounded scores with the default map, which goes by their order alone."
_SENTENCES = {
    # Where a metric has EPIC's fallback value.
    "no_positions": "there are no positions to score, so rocauc is undefined and the other metrics are 0.",
    "no_positives": "there are no positives, so rocauc is undefined and the other metrics are 0.",
    "no_negatives": "there are no negatives, so rocauc is undefined and prauc is 1.",
    "one_positive": "there is only one positive, so pearson and spearman are 0.",
    "constant_scores": "the predictions are constant on the positives, so pearson and spearman are 0.",
    "constant_counts": "the counts are constant on the positives, so pearson and spearman are 0.",
    # Intervals.
    "few_blocks": "the positives lie in only {occupied} of the {blocks} blocks, so the intervals may be too "
    "narrow.",
    "empty_group": "it has no positives.",
    "small_group": "its positives lie in only {occupied} of the {blocks} blocks, and an interval needs "
    "{needed}.",
    # Right scores, written wrongly.
    "upside_down": "the scores look upside down. Give the likeliest bases the highest scores.",
    "swapped": "the strands look swapped. Write the plus strand first, then the minus strand.",
    "sorted_by_name": "the contigs look sorted by name. Write them in the template's order.",
    "sorted_by_number": "the contigs look sorted by number. Write them in the template's order.",
    "one_late": "the values look shifted. Move every value one line earlier.",
    "one_early": "the values look shifted. Move every value one line later.",
    "two_late": "the values look shifted. Move every value two lines earlier.",
    "two_early": "the values look shifted. Move every value two lines later.",
    "reversed": f"the values look reversed as a whole. {_ASCENDING}",
    "reversed_contigs": f"the values look reversed within each contig. {_ASCENDING}",
    "reversed_rows": f"the values look reversed within each row. {_ASCENDING}",
    "reversed_in_genome": "the values look reversed along each whole contig. Turn each contig's array round, "
    "so that it ascends as on the plus strand, and convert again.",
    "strand_at_chance": "on the {strand} strand, the scores look little better than chance, unlike those of "
    "the {other} strand. Check how that strand's values were turned and placed: in every tile and contig, "
    "both strands must ascend with the position.",
    "high_on_n": "N bases hold {share:.0%} of the top {top} scores, though they rarely have reads. Give them "
    "the lowest score, as `{zero_n}` does.",
    "constant": "every position has the same value, which scores as chance does. Are these the right scores?",
    "at_chance": "the scores do no better than chance. Check that the contigs are in the template's order, "
    "that the scores are for this challenge and assembly, and that the model's trained weights were loaded.",
    "outliers": "outlying scores take up most of the range, and have merged the others into {distinct} "
    f"distinct values. Ties cost both prauc and spearman. To keep them apart, {_SPREAD}",
    "few_values": "there are only {distinct} distinct values, and ties cost both prauc and spearman. If "
    f"rounding or an outlier did that, {_SPREAD}",
    # Notes.
    "distinct_values": "{distinct} distinct values among {positions} positions",
    "no_genome": "there is no genome, so the values' places are not checked",
    "n_bases": "{count} positions are on N bases",
    "n_scores": "{count} positions are on N bases, with a mean score of {mean:.3g} against {other:.3g} "
    "elsewhere",
    "initiators": "{strand} strand: {share:.0%} of the top {top} scores are on initiators (a purine after a "
    "pyrimidine), against {chance:.0%} of all bases",
}
# A pyrimidine-purine step reads the same on the other strand, one base along.
_SWAP_DOUBT = "Values one base upstream on both strands look the same; only a truth can tell."
# A prauc that grows by no more than this factor is shown with three digits, not two, so that the gain shows.
_LARGE_GAIN = 1.2


def _mistake_sentences(by_strand: dict[int, str]) -> str:
    """One sentence for a mistake that both strands share, or else one for each strand that has a mistake."""
    if by_strand.get(0) == by_strand.get(1):
        return _SENTENCES[by_strand[0]]
    return " ".join(
        f"On the {STRAND_NAMES[strand]} strand, {_SENTENCES[mistake]}"
        for strand, mistake in by_strand.items()
    )


def _initiator_gain_sentence(now: float, repaired: float, mistakes: dict[int, str]) -> str:
    """Returns the sentence on the share of top scores on initiators, `now` and once `repaired`.

    `mistakes` maps each faulty strand to its mistake. Swapped strands get a caveat in a second sentence.
    """
    whose = "its" if len(mistakes) == 1 else "the"
    sentence = f"Then {repaired:.0%} of {whose} top scores would be on initiators instead of {now:.0%}."
    if "swapped" in mistakes.values():
        return f"{sentence} {_SWAP_DOUBT}"
    return sentence


def _gain_sentence(numbers: dict[str, Any]) -> str:
    """The sentence on what a repair would bring, from a finding's `measure`, `now` and `repaired`."""
    now = numbers["now"]
    repaired = numbers["repaired"]
    mistakes = numbers.get("mistakes", {})
    if numbers["measure"] == "initiators":
        return _initiator_gain_sentence(now, repaired, mistakes)
    if numbers["measure"] == "whole_prauc":
        what = "prauc over both halves"
    elif len(mistakes) == 1:
        what = "its prauc"
    else:
        what = "prauc"
    digits = 2 if repaired > _LARGE_GAIN * now else 3
    return f"Then {what} would be about {repaired:.{digits}g} instead of {now:.{digits}g}."


def describe(finding: Finding) -> str:
    """Returns a finding in words, followed by what a repair would gain, if the finding has a `measure`.

    A finding about one `part` of the data begins with "In ...". Otherwise a warning begins with a capital,
    and a note does not.
    """
    numbers: dict[str, Any] = {"zero_n": option("zero_n")} | finding.numbers
    pattern = (
        _mistake_sentences(numbers["mistakes"]) if finding.kind == "mistakes" else _SENTENCES[finding.kind]
    )
    text = pattern.format(**numbers)
    if "measure" in numbers:
        text = f"{text} {_gain_sentence(numbers)}"
    if "part" in numbers:
        where = f"the part '{numbers['part']}'" if numbers["part"] else "these data"
        return f"In {where}, {text}"
    if finding.severity == "note":
        return text
    return text[0].upper() + text[1:]


def sentences(findings: Iterable[Finding], severity: str = "warning") -> list[str]:
    """The words for those findings that are of this severity, `warning` or `note`."""
    return [describe(finding) for finding in findings if finding.severity == severity]


def warn(findings: Iterable[Finding]) -> None:
    """Logs those findings that are warnings."""
    for sentence in sentences(findings):
        logging.getLogger(__name__).warning("%s", sentence)
