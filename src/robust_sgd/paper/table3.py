"""Readings of the paper's Table 3, which does not replicate as printed."""

from dataclasses import replace

import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.agreement import Printed
from robust_sgd.analysis.claims import Case
from robust_sgd.analysis.comparisons import agreement_of
from robust_sgd.analysis.evidence import Cell, Evidence
from robust_sgd.analysis.network_tables import accuracy_sheet, caveats, tidy_cells
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table
from robust_sgd.paper.printed import printed_table

PRINTED_RATES = (0.1, 0.2, 0.3, 0.4)
HIGHER_RATES = (0.1, 0.3, 0.5, 0.7)
SHOWN_COLUMNS = ("sgd", "0.7", "oracle")
AS_PRINTED, EXPLAINED = "As printed", "Higher rates, any of ten classes"
NO_DROPOUT, DIRECTED = "No dropout", "Directed noise"
NINE_CLASSES = "Higher rates, nine other classes"
LOOKS = {
    EXPLAINED: style.look(style.BLUE, "-", "o") | {"linewidth": 2.6},
    AS_PRINTED: style.look(style.RED, "--", "s"),
    NO_DROPOUT: style.look(style.ORANGE, "-.", "^"),
    NINE_CLASSES: style.look(style.GREEN, ":", "v"),
    DIRECTED: style.look(style.PURPLE, "--", "x"),
}


def read_as(cells: list[Cell], rates: tuple[float, ...]) -> list[Cell]:
    """Return the cells at the noise `rates`, each compared with a reinterpreted Table 3.

    The paper's four rows are assumed to have used `rates`, and the cell's noise type and dropout.
    """
    table3, shown = printed_table("table3"), [cell for cell in cells if cell.spec.eps in rates]
    rows = dict(zip(rates, table3.rows.values(), strict=True))

    def printed(cell: Cell) -> Printed:
        read = {"noise": cell.spec.noise, "dropout": cell.spec.dropout}
        return table3.model_copy(update={"rows": rows, "settings": table3.settings | read})

    return [replace(cell, printed=printed(cell)) for cell in shown]


def with_printed_rates(cells: list[Cell], rates: tuple[float, ...]) -> pd.DataFrame:
    tidy = tidy_cells(cells)
    return tidy.assign(printed_eps=tidy.eps.map(dict(zip(rates, PRINTED_RATES, strict=True))))


def explained_table(evidence: Evidence) -> Table:
    cells = read_as(evidence.cells, HIGHER_RATES)
    sheet = accuracy_sheet(cells, caveats(evidence))
    return Table(with_printed_rates(cells, HIGHER_RATES), sheet, cells)


def readings_table(others: Evidence, *tables: Evidence) -> Table:
    cells = {table.name: table.cells for table in tables}
    readings = {
        EXPLAINED: (cells.get("table3-explained", []), HIGHER_RATES),
        AS_PRINTED: (cells.get("table3", []), PRINTED_RATES),
        NO_DROPOUT: ([cell for cell in others.cells if not cell.spec.dropout], PRINTED_RATES),
        NINE_CLASSES: ([cell for cell in others.cells if cell.spec.dropout], HIGHER_RATES),
        DIRECTED: (cells.get("table2", []), PRINTED_RATES),
    }
    frames = []
    for name, (its_cells, rates) in readings.items():
        if shown := [cell for cell in its_cells if cell.spec.column in SHOWN_COLUMNS]:
            frames.append(with_printed_rates(read_as(shown, rates), rates).assign(reading=name))
    return Table(pd.concat(frames))


def draw_readings(table: pd.DataFrame) -> Drawing:
    panels = table.groupby("method", sort=False)
    figure, [grid] = style.panels(1, len(panels), 3.7, 3.5)
    gaps = (table["mean"] - table.paper).abs().groupby(table.reading).mean()
    for axes, (method, cells) in zip(grid, panels, strict=True):
        axes.set(title=method, xlabel="The row of Table 3, by its printed ε", xticks=PRINTED_RATES)
        paper = cells.drop_duplicates("printed_eps")
        hollow = {"color": style.BLACK, "fillstyle": "none", "markersize": 11, "zorder": 3}
        axes.plot(paper.printed_eps, paper.paper, "D", label="The paper", **hollow)
        for reading, line in cells.groupby("reading", sort=False):
            gap = f"{gaps[reading]:.1f}" if line.n.any() else "not run"
            look = LOOKS[reading] | {"label": f"{reading} ({gap})", "markersize": 4}
            axes.plot(line.printed_eps, line["mean"], **look)
            style.band(axes, line.printed_eps, line.ci_low, line.ci_high, look["color"])
    grid[0].set_ylabel("Test accuracy (%)")
    return Drawing(
        figure,
        "In brackets, each reading's mean gap to the paper over the cells shown, in points. The "
        "higher rates are 0.1, 0.3, 0.5 and 0.7. Bands are 95% t intervals of our means. All "
        "readings but the printed one were formed after seeing the table.",
    )


def explained(evidence: Evidence) -> list[Case]:
    return agreement_of(read_as(evidence.cells, HIGHER_RATES))


OTHER_TABLES = ("table3-explained", "table3", "table2")
RESULTS = [
    Result.of("table3-explained", explained_table, typeset=True),
    Result.of("table3-readings", readings_table, draw_readings, also=OTHER_TABLES),
]
