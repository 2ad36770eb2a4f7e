"""The origin that each output would have if it were made now."""

from pathlib import Path

from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.results import Result
from robust_sgd.common.digests import code_digest, text_digest
from robust_sgd.experiments.versions import convex_digest, current_digests, parts_of
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.paper.printed import PAPER_FILE
from robust_sgd.paper.topics import CLAIMS_RESULT
from robust_sgd.reporting import figures, files
from robust_sgd.reporting.origins import Digests, Origin, file_digests

COMPUTING = [
    f"robust_sgd.{name}"
    for name in ("experiments", "records", "networks", "convex", "estimators", "datasets", "common")
]
"""These packages reach a table through its records, which name their code themselves."""


def table_origin(catalogue: Catalogue, result: Result) -> Origin:
    evidence = [catalogue.evidence[name] for name in result.reads]
    settings = {each.name: settings_digest(each) for each in evidence}
    if result.typeset:
        settings["its title"] = text_digest(result.title)
    code = {"table": code_digest(files.__name__, result.tabulate.__module__, without=COMPUTING)}
    for each in evidence:
        code |= computing_code(each)
    if not evidence:  # an illustration calls the solver itself
        code["solver"] = code_digest("robust_sgd.convex", "robust_sgd.convex.definitions")
    inputs = published_files(evidence)
    if any(each.runs for each in evidence):
        inputs.append(PAPER_FILE)
    if result.name == CLAIMS_RESULT.name:
        inputs += [note.source for note in catalogue.notes]
    return Origin(settings=settings, code=code, inputs=file_digests(catalogue.workspace, inputs))


def figure_origin(result: Result) -> Origin:
    """Without its table, which may not be made yet."""
    assert result.draw is not None
    return Origin(
        settings={"its title and caption": text_digest(result.title, result.caption)},
        code={"figure": code_digest(figures.__name__, result.draw.__module__, without=COMPUTING)},
    )


def settings_digest(evidence: Evidence) -> str:
    grids = evidence.experiment.grids
    return text_digest(
        *(g.model_dump_json(exclude_defaults=True, exclude={"files"}) for g in grids)
    )


def computing_code(evidence: Evidence) -> Digests:
    """That of cheap records, which a clone does not have."""
    if evidence.experiment.costly:
        return {}
    parts = sorted({part for run in evidence.runs for part in parts_of(run.spec, run.engine)})
    training = {part: current_digests(part)[0] for part in parts}
    return training or {"solver": convex_digest()}


def published_files(evidence: list[Evidence]) -> list[Path]:
    """Whether or not local records take their place, which may change while the workflow runs."""
    return sorted({file for each in evidence for file in each.published_files})
