"""A result is a name, with the functions that make its table and its figure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from robust_sgd.analysis import convex_plots, convex_tables, network_plots, network_tables
from robust_sgd.analysis.claims import Part
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.study.config import SEARCH, ConvexExperiment, Experiment, NetworkExperiment
from robust_sgd.training.spec import Spec

Tabulate = Callable[..., Table]
"""A function that makes a table from the evidence of each experiment that its result reads."""
Draw = Callable[[pd.DataFrame], Drawing]


@dataclass(frozen=True)
class Result:
    name: str
    tabulate: Tabulate
    draw: Draw | None = None
    title: str = ""
    caption: str = ""
    footnotes: tuple[str, ...] = ()
    typeset: bool = False
    """Whether the result's table is also written as Markdown and LaTeX, besides CSV."""
    experiments: tuple[str, ...] = ()
    """The experiments that `--retrain` would train for this result."""
    also: tuple[str, ...] = ()
    """Further experiments whose records the result shows, but which `--retrain` leaves alone."""
    shows: Callable[[Spec], bool] = lambda spec: True
    """A function that says whether the result shows a run of its `experiments`."""
    part: Part = "extension"

    @classmethod
    def of(cls, name: str, tabulate: Tabulate, draw: Draw | None = None, **more: Any) -> Self:
        """Make a result called `name` that shows the experiment of the same name."""
        return cls(name, tabulate, draw, experiments=(name,), **more)

    @property
    def reads(self) -> tuple[str, ...]:
        return self.experiments + self.also


def default_result(name: str, experiment: Experiment) -> Result:
    """Make an experiment's result, picking table and figure by what it varies and measures."""
    if isinstance(experiment, ConvexExperiment):
        return Result.of(name, *convex_view(experiment))
    tabulate, draw = network_view(experiment)
    typeset = tabulate is network_tables.accuracy_table
    return Result.of(name, tabulate, draw, typeset=typeset)


def study_result(name: str, experiment: Experiment) -> Result:
    """Make a user's result: like `default_result`, but with gains over the first method."""
    result = default_result(name, experiment)
    if isinstance(experiment, NetworkExperiment) and result.typeset:
        return replace(result, tabulate=network_tables.accuracy_table_with_gains)
    if isinstance(experiment, ConvexExperiment) and experiment.grids[0].measure == "test_error":
        return replace(result, tabulate=convex_tables.test_error_table, typeset=True)
    return result


def search_result(name: str, experiment: str) -> Result:
    """Make the table of all that was tried for the result `name`, in the runs of `experiment`."""
    settings: Any = {"title": f"The search of {name}", "typeset": True, "part": "support"}
    return Result(name + SEARCH, network_tables.search_table, experiments=(experiment,), **settings)


def convex_view(experiment: ConvexExperiment) -> tuple[Tabulate, Draw]:
    grids = experiment.grids
    if grids[0].measure == "time":
        return convex_tables.time_table, convex_plots.draw_times
    if not grids[0].measures_the_end:
        return convex_tables.path_table, convex_plots.draw_paths
    two_axes = any(len(grid.stepsizes) > 1 and len(grid.eps or ()) > 1 for grid in grids)
    if two_axes and grids[0].measure == "distance":
        return convex_tables.distance_table, convex_plots.draw_heatmaps
    return convex_tables.distance_table, convex_plots.draw_distances


def network_view(experiment: NetworkExperiment) -> tuple[Tabulate, Draw]:
    # A variation is shown as its changed grids would be alone.
    grids = [each for each in experiment.grids if not experiment.is_original(each)]
    if all(grid.has_curves for grid in grids):
        return network_tables.curve_table, network_plots.draw_curves
    if len({grid.learning_rate for grid in grids}) > 1:
        return network_tables.learning_rate_table, network_plots.draw_learning_rates
    if all(len(grid.eps) == 1 for grid in experiment.grids):
        return network_tables.accuracy_table, network_plots.draw_by_method
    return network_tables.accuracy_table, network_plots.draw_by_noise_rate
