"""The thresholds that the statistical checks of reads share, and the advice on overruling those checks."""

from epic_bench.errors import option

# A pattern in the counts of at most this many bases may be chance, so it is not judged.
FEW_BASES = 20

# A shift or another read end must raise the share of initiators by more than this to indicate a fault.
CLEAR_GAIN = 0.15
# A quarter of all bases are initiators, so a share below this one is no evidence of true starts.
REAL_SHARE = 0.4


def how_to_overrule() -> str:
    """The sentence about `as_given` that ends the error message of every statistical check."""
    return f"If the reads are right as they are, give `{option('as_given', True)}`."
