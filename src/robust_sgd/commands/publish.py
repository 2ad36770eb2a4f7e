"""`robust-sgd publish`."""

from robust_sgd.commands.reproduce import reproduce
from robust_sgd.errors import UserError
from robust_sgd.study import layout
from robust_sgd.study.locking import lock_folder
from robust_sgd.study.plan import Plan
from robust_sgd.study.publishing import publish_runs


def publish(plan: Plan) -> None:
    asked = ", ".join(result.name for result in plan.wanted)
    names = {name for result in plan.wanted for name in result.experiments}
    costly = sorted(name for name in names if plan.experiments[name].costly)
    if not costly:
        raise UserError(f"{asked} is cheap: it is always computed, and never published.")
    changed = set()
    lock = lock_folder()
    for name in costly:
        if moved := publish_runs(name, plan.evidence[name].runs):
            changed.add(name)
            print(f"Moved {len(moved)} records to {layout.PUBLISHED / name}.jsonl.")
            if unnamed := sum(record.provenance.dirty is not False for record in moved):
                print(f"Warning: {unnamed} of them come from code that no commit holds.")
    lock.release()
    if not changed:
        raise UserError(
            f"{asked} has no current local records to publish. "
            f"To train them: {plan.training_command(costly[0])}"
        )
    affected = [
        name for name, each in plan.tables.items() if changed & set(each.reads) and name != "claims"
    ]
    reproduce(Plan(affected, config_file=plan.config_file), "all")
    if not plan.config_file:
        print("To bring the claims, the report and the docs up to date too: robust-sgd reproduce")
