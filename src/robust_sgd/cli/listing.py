from robust_sgd.cli.shared import ConfigFile, Directory
from robust_sgd.workflow.opening import open_plan


def list_results(directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Show every name, its cost and the state of its records."""
    plan, rows = open_plan(directory, config_file), []
    from robust_sgd.reporting.terminal import print_columns
    from robust_sgd.workflow.states import advice, state

    for name, target in plan.targets.items():
        cost = "costly" if plan.catalogue.is_costly(target.experiments) else "cheap"
        rows.append((name, cost, state(plan, target), target.title))
    print_columns(("NAME", "COST", "RECORDS", "TITLE"), rows)
    for line in advice(plan):
        print(line)
