"""The notes test the product: a planted bug must stop them."""

import csv
import shutil

import matplotlib
import pytest

from robust_sgd.common.files import HOME
from robust_sgd.workflow.jobs.notes import executed


def with_note(project, name):
    (project.root / "notes").mkdir()
    shutil.copy(HOME / "notes" / name, project.root / "notes")


@pytest.mark.thorough
def test_a_note_reaches_the_claims_and_the_report(built):
    with_note(built, "1_selection.py")
    built.cli("reproduce")
    verdicts = {row["id"]: row["verdict"] for row in built.table("claims")}
    assert (verdicts["mkl-eq3"], verdicts["mkl-eq29"]) == ("holds", "holds with conditions")
    assert 'id="heading-mkl-eq3"' in built.read("results/report.html")
    page = built.read("results/notes/1_selection.html")
    assert all(part in page for part in ("mkl-eq3: holds", "<math", "data:image/png"))


@pytest.mark.thorough
def test_a_bug_in_the_probabilities_stops_their_note(built):
    with_note(built, "1_selection.py")
    built.edit("src/robust_sgd/convex/surrogate.py", "n - 1 - i, k - rank", "i, k - rank")
    assert "mkl-eq3 should hold" in built.cli("reproduce", "note-selection", status=1)


@pytest.mark.parametrize("bug", [False, True])
@pytest.mark.thorough
def test_a_bug_in_the_truncated_step_stops_its_note(built, bug):
    """Up to its first verdict, and for one loss, since each takes seconds to compile."""
    note = (
        (HOME / "notes/5_aprox_stability.py").read_text().partition("# ## The proximal method")[0]
    )
    only_squared = "from robust_sgd.convex.losses import LOSSES\n"
    built.write(
        "note.py",
        note.replace(only_squared, only_squared + "LOSSES = {'squared': LOSSES['squared']}\n"),
    )
    if bug:
        built.edit(
            "src/robust_sgd/convex/models.py",
            "scale(g, best_weight(f,",
            "scale(g, best_weight(2 * f,",
        )
    output = built.python("note.py", status=int(bug), MPLBACKEND="agg")
    assert ("aprox-model-conditions should hold" in output) == bug


NOTES = [
    pytest.param(note, id=note.stem, marks=[pytest.mark.thorough] if "aprox" in note.stem else [])
    for note in sorted(HOME.glob("notes/*.py"))
]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("note", NOTES)
def test_each_note_reaches_the_tracked_verdicts(note):
    with matplotlib.rc_context():
        cells = list(executed(note))
    shown = [each for cell in cells for each in cell.get("verdicts", [])]
    assert any(cell.get("figures") for cell in cells)
    assert not any("$" in cell.get("words", "") for cell in cells)
    claims = csv.DictReader((HOME / "results/tables/claims.csv").read_text().splitlines())
    tracked = {each["id"]: each["verdict"] for each in claims if each["note"].endswith(note.name)}
    assert tracked
    assert {each["id"]: each["verdict"] for each in shown} == tracked


@pytest.mark.thorough
def test_the_audit_executes_an_edited_note_and_minds_only_its_verdicts(built):
    with_note(built, "1_selection.py")
    built.cli("reproduce")
    built.write("notes/1_selection.py", built.read("notes/1_selection.py") + "# A comment.\n")
    assert built.json("audit")["problems"] == []
    built.edit("notes/1_selection.py", '"mkl-eq3"', '"mkl-eq4"')
    first = built.json("audit", status=1)["problems"][0]
    assert first["what"] == "its id is mkl-eq3, but a rebuild gives mkl-eq4"


def test_a_notes_cells_share_their_names_and_an_error_names_its_line(tmp_path):
    text = "# %% [markdown]\n# ## Sum $a_1 < b_2$\n\n# %%\nx = 1\n\n# %%\nprint(x + 1)"
    (script := tmp_path / "note.py").write_text(text, newline="\r\n")
    words, _, last = executed(script)
    assert "<math" in words["words"]
    assert last["printed"] == "2\n"
    script.write_text(text + " / 0")
    with pytest.raises(TypeError) as raised:
        list(executed(script))
    assert raised.traceback[-1].lineno + 1 == 8
