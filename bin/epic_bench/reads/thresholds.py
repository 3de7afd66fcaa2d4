"""What the checks that rest on statistics share: their thresholds, and the way to overrule them."""

from epic_bench.errors import option

# So few bases may have like counts by chance.
FEW_BASES = 20

# A share of initiators must rise by this much to point at a fault.
CLEAR_GAIN = 0.15
# A quarter of all bases are initiators, so a share below this one shows nothing.
REAL_SHARE = 0.4


def how_to_overrule() -> str:
    """The last sentence of every refusal that rests on statistics."""
    return f"If the reads are right as they are, give `{option('as_given', True)}`."
