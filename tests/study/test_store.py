import codecs

import pytest
from planted import TEMPLATE, evidence_of

from robust_sgd.analysis.network_tables import accuracy_table
from robust_sgd.common.files import HOME, write_atomically
from robust_sgd.common.messages import UserError
from robust_sgd.study.records import read_lines
from robust_sgd.study.runs import Store, publish_records
from robust_sgd.study.versions import training_digest

FIRST_CELL = {"dataset": "mnist", "noise": "directed", "eps": 0.1, "columns": "sgd", "seeds": 1}


def put_local(workspace, experiment, engine="fused", digest=None):
    digest = digest or training_digest(TEMPLATE.spec, engine)
    origin = TEMPLATE.provenance.model_copy(update={"engine": engine, "source_digest": digest})
    path = workspace.runs / experiment / digest / f"{TEMPLATE.spec.id}.json"
    write_atomically(path, TEMPLATE.model_copy(update={"provenance": origin}).line())
    return path


def sources(workspace, **changes):
    return [run.source for run in evidence_of(workspace, FIRST_CELL | changes).runs]


def test_a_published_record_serves_any_experiment_with_its_spec(workspace):
    assert sources(workspace, seeds=8) == ["published"] * 5 + [None] * 3
    assert sources(workspace, epochs=79) == [None]


def test_a_tables_own_local_record_comes_first_and_no_other_study_changes_it(workspace):
    def source_for(name):
        [run] = evidence_of(workspace, FIRST_CELL, name).runs
        return run.source, run.stored.experiment

    put_local(workspace, "other")
    assert source_for("other") == ("local", "other")
    assert source_for("table2") == ("published", "table2")
    lender = source_for("mine")[1]
    put_local(workspace, lender)
    assert source_for("mine") == ("local", lender)


def test_a_run_that_nobody_published_is_borrowed_from_the_same_engine_only(workspace, monkeypatch):
    monkeypatch.setattr(Store, "published_for", lambda *_: [])
    put_local(workspace, "mine--engine-torch", engine="torch")
    assert sources(workspace) == [None]
    put_local(workspace, "other")
    assert sources(workspace) == ["local"]


def test_a_deleted_seed_is_not_replaced_by_the_other_engines_and_leaves_no_verdict(workspace):
    published = read_lines(HOME / "results/published/table2.jsonl").records
    place = {"eps": 0.4, "columns": 0.5, "seeds": 20}
    kept = (record.line() for spec, record in published.items() if spec.seed not in (1, 2))
    write_atomically(workspace.published / "table2.jsonl", "".join(kept))
    evidence = evidence_of(workspace, FIRST_CELL | place, "table2")
    assert [run.spec.seed for run in evidence.runs if not run.stored] == [1, 2]
    assert evidence.cells[0].agreement == "not comparable"


def test_a_record_of_other_code_is_stale_and_passed_over(workspace):
    stale = put_local(workspace, "mine", digest="0123456789ab")
    assert sources(workspace) == ["published"]
    assert evidence_of(workspace, FIRST_CELL).stale_records == [stale]


def test_the_engines_records_are_not_mixed_up(workspace):
    assert sources(workspace, engine="torch") == [None]
    put_local(workspace, "other", engine="torch")
    assert sources(workspace, engine="torch") == ["local"]
    assert sources(workspace) == ["published"]


def test_a_record_in_the_wrong_place_is_refused(workspace):
    path = put_local(workspace, "mine")
    path.rename(path.with_name(path.name.replace("seed0", "seed1")))
    with pytest.raises(UserError, match="holds another run than its path says"):
        sources(workspace, seeds=2)


def test_publishing_does_not_copy_records_that_are_published_elsewhere(workspace):
    path = put_local(workspace, "mine")
    evidence = evidence_of(workspace, FIRST_CELL | {"seeds": 3})
    publish_records(evidence.store, "mine", [run.stored for run in evidence.runs])
    assert list(read_lines(workspace.published / "mine.jsonl").records) == [TEMPLATE.spec]
    assert not path.exists()


def test_published_records_survive_an_editor_but_not_a_repeat(tmp_path):
    file = tmp_path / "saved.jsonl"
    file.write_bytes(codecs.BOM_UTF8 + TEMPLATE.line().replace("\n", "\r\n\r\n").encode())
    assert read_lines(file) == ({TEMPLATE.spec: TEMPLATE}, {})
    file.write_text(TEMPLATE.line() * 2)
    assert "line 2, repeats" in read_lines(file).bad_lines[2]


def test_a_published_record_of_an_earlier_definition_is_shown_as_such(workspace):
    spec = TEMPLATE.spec.model_copy(update={"column": "auto", "epochs": 79})
    write_atomically(
        workspace.published / "mine.jsonl", TEMPLATE.model_copy(update={"spec": spec}).line()
    )
    evidence = evidence_of(workspace, FIRST_CELL | {"columns": "auto", "epochs": 79})
    tidy, sheet, *_ = accuracy_table(evidence)
    assert list(tidy.outdated) == [True]
    assert sheet.blocks[0][0][2].endswith("‡")
    assert "an earlier definition of Auto" in sheet.footnotes[-1]
    assert not evidence_of(workspace, FIRST_CELL).runs[0].is_outdated
