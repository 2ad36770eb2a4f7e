"""Show an audit, to a person or to a script."""

import json
from dataclasses import asdict

from robust_sgd.audit.remarks import Audit
from robust_sgd.reporting.terminal import print_columns


def print_json(audit: Audit) -> None:
    found = {
        "ok": not audit.faults,
        "problems": list(map(asdict, audit.faults)),
        "notes": audit.remarks,
        "not_computed": audit.not_computed,
        "checked": dict.fromkeys(("records", "tables", "figures", "documents"), 0) | audit.checked,
        "provenance": audit.provenance,
        "recomputed": audit.recomputed,
    }
    print(json.dumps(found, indent=2))


def origin_row(origin: dict[str, object]) -> list[object]:
    commit = str(origin["commit"] or "none")[:12]
    return [
        *(origin[key] for key in ("experiment", "records", "engine")),
        f"{commit} with edits" if origin["dirty"] else commit,
        "changed since" if origin["training_code_changed"] else "matches today's",
    ]


def print_text(audit: Audit) -> None:
    if audit.provenance:
        header = ("PUBLISHED", "RECORDS", "ENGINE", "COMMIT", "TRAINING CODE")
        print_columns(header, map(origin_row, audit.provenance))
    for each in audit.recomputed:
        print("Recomputed {experiment} {run}: {new} against {published}, {rerun}.".format(**each))
    for remark in audit.remarks:
        print(remark)
    if audit.not_computed:
        names = ", ".join(audit.not_computed)
        print(f"Results that are not computed here, which is no failure: {names}.")
    for fault in audit.faults:
        place = ", ".join(filter(None, [fault.file, fault.where]))
        print(f"PROBLEM {place}: {fault.what}\n  To mend: {fault.mend}")
    checked = ", ".join(f"{count} {kind}" for kind, count in audit.checked.items()) or "nothing"
    print(f"Checked {checked}. Problems: {len(audit.faults) or 'none'}.")
