"""What the tests of advice share."""

from epic_bench.advice.inspection import Inspector


def inspect(challenge, pieces):
    """The findings on these pieces of levels, by the genome alone."""
    inspector = Inspector(challenge)
    for piece in pieces:
        inspector.add(piece)
    return list(inspector.findings())
