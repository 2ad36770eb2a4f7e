import json

import pytest

from robust_sgd.common.files import HOME, Workspace
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.documentation import costs


def test_a_cost_is_processor_time_where_a_record_has_it():
    lines = (HOME / "results/published/table4-medium.jsonl").read_text("utf-8").splitlines()
    runs = [json.loads(line)["provenance"] for line in lines]
    timed = [run["cpu_seconds"] for run in runs if "cpu_seconds" in run]
    older = [run["seconds"] for run in runs if "cpu_seconds" not in run]
    assert timed
    assert older
    minutes = {name: minutes for name, _, minutes, _ in costs(Catalogue(Workspace(HOME)))}
    assert minutes["table4-medium"] == pytest.approx(sum(timed + older) / 60)
