from robust_sgd.cli.shared import ConfigFile, Directory
from robust_sgd.workflow.opening import open_plan

COSTLY = "Read from published records, unless you pass --retrain:"
CHEAP = "Computed on this machine:"
PAGES = "Notes and pages:"


def list_results(directory: Directory = None, config_file: ConfigFile = None) -> None:
    """Show every name, its cost and the state of its records."""
    plan = open_plan(directory, config_file)
    from robust_sgd.reporting.terminal import print_columns
    from robust_sgd.workflow.states import advice, state

    groups: dict[str, list[tuple[str, ...]]] = {heading: [] for heading in (COSTLY, CHEAP, PAGES)}
    for name, target in plan.targets.items():
        is_costly = plan.catalogue.is_costly(target.experiments)
        group = COSTLY if is_costly else CHEAP if name in plan.catalogue.results else PAGES
        cost = "costly" if is_costly else "cheap"
        groups[group].append((name, cost, state(plan, target), target.title))
    for heading, rows in groups.items():
        if rows:
            print(heading)
            print_columns(("NAME", "COST", "RECORDS", "TITLE"), rows)
            print()
    print(f"To make one of them: {plan.command('reproduce', next(iter(plan.targets)))}")
    for line in advice(plan):
        print(line)
