"""The task that shows whether the truth behind a challenge's earlier scores has changed.

A *fingerprint* identifies the test counts, the mask and the settings that a score was computed with.
"""

from epic_bench.challenge.truth import read_truth
from epic_bench.tasks.task import Task, write


class TakeFingerprint(Task, kw_only=True):
    """Writes `fingerprint.json`, which maps the challenge's id to the fingerprint of the staged truth.

    Consolidation compares this fingerprint with the fingerprint of the challenge's earlier scores.
    """

    phase: str
    noise_threshold: float

    def run(self) -> None:
        """Reads the staged truth as scoring in `phase` would, and writes the truth's fingerprint."""
        from epic_bench.evaluation.context import ScoringContext

        challenge = self.challenge()
        truth = read_truth(challenge, challenge, self.phase)
        context = ScoringContext(truth, self.noise_threshold)
        write("fingerprint.json", {self.challenge_id: context.fingerprint})
