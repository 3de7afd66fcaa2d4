"""The entries of a run that scores the standing files of an earlier `outdir`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

from epic_bench.consolidation.history import merge
from epic_bench.errors import InputError
from epic_bench.oeb.names import folder_names


def standing_entries(
    earlier: Path, challenges: Collection[str], are_chosen: bool, withdrawn: Collection[str]
) -> list[dict[str, Any]]:
    """Each participant's name, key and `files` by challenge, with None where no file was recorded.

    Unless the `challenges` `are_chosen` by name, they must be all that have participants.
    """
    files: dict[str, dict[str, Any]] = defaultdict(dict)
    for challenge, history in merge(earlier, [], withdrawn).items():
        if history.participants and challenge not in challenges and not are_chosen:
            raise InputError(
                f"--rescore has scores on {challenge}, which is not in --public_ref_dir. Add it there, or "
                "name the others in --challenges_ids."
            )
        for name in history.participants if challenge in challenges else ():
            files[name][challenge] = asdict(history.files[name]) if name in history.files else None
    if not files:
        raise InputError(
            f"--rescore has no participant on {', '.join(challenges)}. Give the outdir of the last run."
        )
    keys = folder_names(files)
    return [{"participant_id": name, "key": keys[name], "files": files[name]} for name in sorted(files)]
