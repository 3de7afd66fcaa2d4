"""The task that tells whether the truth behind a challenge's earlier scores is still the same."""

from epic_bench.challenge.truth import read_truth
from epic_bench.tasks.task import Task, write


class TakeFingerprint(Task, kw_only=True):
    """Writes `fingerprint.json`: by the challenge's id, the fingerprint that a score made now would have.

    Consolidation compares that with the fingerprint of the scores that it carries on.
    """

    phase: str
    noise_threshold: float

    def run(self) -> None:
        """Reads the staged truth as a score in this phase would, and writes its fingerprint."""
        from epic_bench.evaluation.context import ScoringContext

        challenge = self.challenge()
        truth = read_truth(challenge, challenge, self.phase)
        context = ScoringContext(truth, self.noise_threshold)
        write("fingerprint.json", {self.challenge_id: context.fingerprint})
