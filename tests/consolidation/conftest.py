import pytest

from consolidation.made_up import DATE, run, sent
from epic_bench.consolidation.records import Verdict


@pytest.fixture(scope="session")
def week(tmp_path_factory):
    """A first week's outdir. `ann` entered fly, `Team Bob` fly and worm, and `Careless Cy` was refused."""
    folder = tmp_path_factory.mktemp("week")
    scores = [
        sent("ann", "fly", "1", warnings=["Odd."]),
        sent("Team Bob", "fly", "2", prauc=0.3),
        sent("Team Bob", "worm", "3"),
    ]
    refused = [Verdict("Careless Cy", "corrupted", ["fly"], DATE, ["/uploads/cy.zip is cut short."])]
    run(folder, scores, refused, notes=["/secret/regions.bed is empty."], entry_folders=True)
    return folder
