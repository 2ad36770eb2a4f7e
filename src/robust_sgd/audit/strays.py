"""Files among the results that no job made."""

from robust_sgd.audit.remarks import Audit
from robust_sgd.paper.catalogue import Catalogue
from robust_sgd.reporting.origins import name_of, read_origin
from robust_sgd.study.records import read_lines


def check_strays(audit: Audit, catalogue: Catalogue) -> None:
    """Several studies may share a folder, so a file is known if any origin names it."""
    workspace = audit.workspace
    origins = filter(None, map(read_origin, workspace.origins.glob("*.json")))
    known = {name for origin in origins for name in origin.inputs | origin.outputs}
    shown = [*workspace.tables.glob("[!.]*"), *workspace.figures.glob("[!.]*")]
    # Outside a checkout, figures/ may well hold the user's own.
    for file in sorted(shown) if workspace.is_checkout else []:
        tracked = file.with_suffix(".png") if file.suffix == ".pdf" else file
        if (
            name_of(workspace, tracked) not in known
            and file.name.split(".")[0] not in catalogue.results
        ):
            audit.report(file, "", "no result has this file", audit.remove(file))
    for file in sorted(workspace.published.glob("*.jsonl")):
        if file.stem not in catalogue.experiments:
            bad_lines = list(read_lines(file).bad_lines.values())
            if bad_lines or name_of(workspace, file) not in known:
                what = bad_lines[0] if bad_lines else "no experiment has these records"
                audit.report(file, "", what, audit.remove(file))
