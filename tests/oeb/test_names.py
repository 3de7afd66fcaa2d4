import re

import pytest

from consolidation.made_up import AWKWARD_NAMES
from epic_bench.consolidation.stored import ChallengeDocument, Inventory
from epic_bench.oeb.names import RESERVED_IDS, folder_names, merged_by_viewer, slug


@pytest.mark.parametrize("name", ["toolA", "007", "my_model-v1.2", "x"])
def test_a_plain_name_is_its_own_slug(name):
    assert slug(name) == name


def test_no_challenges_plots_can_have_the_name_of_a_file_that_is_stored_beside_them():
    for kind in (Inventory, *ChallengeDocument.__subclasses__()):
        assert kind.FILE_NAME.removesuffix(".json") in RESERVED_IDS


def test_slugs_are_safe_short_and_distinct():
    names = [*AWKWARD_NAMES, "..", "a.", "a b", "a_b", "a/b", "-rf", "a\n", "\udce9", "x" * 300, "x" * 301]
    posing_as_a_slug = slug("a b")
    names.append(posing_as_a_slug)
    slugs = [slug(name) for name in names]
    assert len(set(slugs)) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}(?<!\.)", each, re.ASCII) for each in slugs)


def test_folders_stay_apart_on_a_case_insensitive_disk():
    folders = folder_names(["Tool", "tool", "Other"])
    assert len({folder.lower() for folder in folders.values()}) == 3
    assert folders["Other"] == "Other"


def test_only_names_alike_for_22_characters_are_merged_by_the_viewer():
    alike = ["a" * 22 + "1", "a" * 22 + "2"]
    unlike = ["b" * 21 + "1", "b" * 21 + "2"]
    assert merged_by_viewer(alike + unlike) == alike
