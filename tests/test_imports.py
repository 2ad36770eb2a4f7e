"""The two libraries work without the workflow's packages."""

import pytest
from imports import all_behind, imported_by
from isolation import HEAVY, python_without

from robust_sgd.common.digests import PACKAGE, files_of
from robust_sgd.common.files import HOME
from robust_sgd.paper.notes import NOTE_CODE
from robust_sgd.study.versions import CONVEX_CODE


@pytest.mark.slow
def test_the_networks_library_needs_only_numpy_and_torch():
    code = "from robust_sgd.networks import *; print(LabelFilter([0, 1]).kept, Truncated.__name__)"
    assert python_without(HEAVY | {"numba"}, "-c", code) == "[0 1] Truncated\n"


def test_the_convex_library_needs_only_numpy_and_numba():
    code = "from robust_sgd.convex import *; print(step([0], [1], 4, 1, model='linear'))"
    assert python_without(HEAVY | {"torch"}, "-c", code) == "[4.]\n"


def test_the_hash_of_convex_trials_covers_all_the_code_that_computes_them():
    assert all_behind(PACKAGE / "study/trials.py") <= set(files_of(*CONVEX_CODE))


def test_the_hash_of_a_note_covers_the_code_that_it_calls():
    called = imported_by(*HOME.glob("notes/*.py")) | all_behind(PACKAGE / "convex/definitions.py")
    assert called <= set(files_of(*NOTE_CODE))


def test_the_keys_of_numbas_cache_cover_the_compiled_code():
    assert all_behind(PACKAGE / "convex/loop.py") <= set(files_of("convex", "common"))
    behind = all_behind(PACKAGE / "training/engines/fused/steps.py")
    assert behind - set(files_of("training", "common")) == {PACKAGE / "networks/arrays.py"}  # types
