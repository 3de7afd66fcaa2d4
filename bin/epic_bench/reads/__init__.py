"""A lab's reads and counts, and the judgement of whether they are an assay's 5' ends."""
