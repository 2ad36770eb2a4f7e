"""The tables of network runs."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import pandas as pd

from robust_sgd.analysis import tables
from robust_sgd.analysis.agreement import Estimate, interval, two_groups
from robust_sgd.analysis.evidence import AT_AN_END, Cell, Evidence, winner
from robust_sgd.analysis.tables import Sheet, Table
from robust_sgd.common.messages import by_count, counted, seed_words
from robust_sgd.study.columns import with_values
from robust_sgd.training.datasets import dataset_label, score_name
from robust_sgd.training.methods import ORACLE
from robust_sgd.training.noise import is_simulated, mapping_of

Curve = list[float | None]
CurveReaders = Mapping[str, Callable[[dict[str, Curve]], Curve]]
"""For each metric, the function that reads its curve from the curves of one record."""
CURVES = {name: itemgetter(name) for name in ("train_loss", "test_loss", "test_accuracy")}
WRONG_AT_RATE_EPS = ("directed", "pair", "random")
Row = dict[str, object]
Line = Callable[[Cell], str]
"""A function that formats one statistic of a cell, such as its mean accuracy, for a table."""
Gains = Callable[[Sequence[Cell]], list[Estimate]]


def accuracy_table(*evidence: Evidence) -> Table:
    cells = [cell for each in evidence for cell in each.cells]
    notes = [note for each in evidence for note in caveats(each)]
    return Table(tidy_cells(cells), accuracy_sheet(cells, notes), cells)


def accuracy_table_with_gains(evidence: Evidence) -> Table:
    """Tabulate accuracies, with each method's gain over the first method in its row.

    The paper's value is shown only for cells whose settings and seeds allow a comparison with it.
    """
    cells = evidence.cells
    shown = [cell if cell.is_judged else replace(cell, printed=None) for cell in cells]
    tidy = tidy_cells(cells)
    if any(cell.spec.validation for cell in cells):
        tidy = tidy.assign(held_out=[c.held_out_score for c in cells], pick=[c.pick for c in cells])
    sheet = accuracy_sheet(shown, caveats(evidence), gains=True)
    return Table(tidy, sheet, cells, printed_sheet(evidence))


def printed_sheet(evidence: Evidence) -> Sheet:
    """Lay out a table for a paper: a row for each noise rate, with its best mean in bold."""

    def score(cell: Cell | None) -> float:
        competes = cell and cell.spec.column != ORACLE
        return round(interval(cell.accuracies).mean, 2) if cell and competes else math.nan

    cells, rows = evidence.cells, []
    header, by_row = arranged(cells)
    for name, row in by_row.items():
        texts = [value_text(cell, lists_two=False) if cell else "" for cell in row]
        rows.append([name, *tables.with_the_best_marked(texts, list(map(score, row)))])
    apart = ", apart from the oracle," * any(cell.spec.column == ORACLE for cell in cells)
    seeds = seed_words([len(cell.rows) for cell in cells])
    notes = [*score_notes(cells), f"Means over {seeds}. The best of a row{apart} is in bold."]
    notes += [*real_shares(cells), *group_notes(cells), *caveats(evidence)]
    heading = "Noise rate" if row_heading(cells) == "ε" else row_heading(cells)
    return Sheet([heading, *header], [rows], notes, labels=1)


def search_table(evidence: Evidence, searches: Sequence[Sequence[Cell]] = ()) -> Table:
    """Tabulate every setting that `tune` tried. Test accuracy is left out, since it has no say."""
    tuned = [search for search in searches or evidence.searches if search[0].is_a_try]
    cells, winners = [cell for search in tuned for cell in search], set(map(id, map(winner, tuned)))

    def settings(cell: Cell) -> str:
        return with_values("", dict(cell.column.tried)).strip()

    def score(cell: Cell) -> str:
        arrow = " ←" * (id(cell) in winners)
        return f"{cell.held_out_score:.2f}{arrow}" if len(cell.rows) else "not run"

    tidy = pd.DataFrame(
        position(cell)
        | {"method": cell.runs[0].heading, "settings": settings(cell), "n": len(cell.rows)}
        | {"held_out": cell.held_out_score, "picked": id(cell) in winners}
        for cell in cells
    )
    has_rows = len(set(map(row_name, cells))) > 1
    columns: dict[str, Line] = {row_heading(cells): row_name} if has_rows else {}
    columns |= {"Method": lambda cell: cell.runs[0].heading, "Settings": settings}
    legend = "Mean accuracy in percent on held-out given labels. ← is the pick."
    notes = [legend, *caveats(evidence)]
    return Table(tidy, sheet_of_cells(cells, columns | {"Held-out accuracy": score}, notes))


def gains_over_the_first(cells: Sequence[Cell]) -> list[Estimate]:
    """Each cell's gain over its row's first cell, paired by seed. The first cell gets NaN."""
    firsts: dict[tuple[str, str, float], Cell] = {}
    gains = []
    for cell in cells:
        first = firsts.setdefault((cell.spec.dataset, cell.variant, cell.spec.eps), cell)
        ours, theirs = cell.by_seed, first.by_seed
        differences = [ours[seed] - theirs[seed] for seed in ours if seed in theirs]
        gains.append(interval([] if cell is first else differences))
    return gains


def curve_table(*evidence: Evidence, metrics: CurveReaders = CURVES) -> Table:
    """Tabulate each metric's mean over seeds by epoch. Means are NaN after any seed diverges."""
    rows = []
    for each in evidence:
        cells = cells_with_curves(each)
        note = figure_note(each, cells)
        for cell in cells:
            about = marks(cell, note) | method_of(cell) | {"outdated": cell.is_outdated}
            for metric, read in metrics.items():
                by_epoch = pd.DataFrame(map(pd.Series, map(read, cell.rows.curves)), dtype=float).T
                epochs = max(cell.spec.epochs, len(by_epoch))  # ITLM has more
                for epoch, values in enumerate(by_epoch.reindex(range(epochs)).to_numpy().tolist()):
                    point = {"metric": metric, "epoch": epoch + 1} | estimate(values)
                    rows.append(position(cell) | point | about | each_seed(values))
    return Table(pd.DataFrame(rows))


def learning_rate_table(*evidence: Evidence) -> Table:
    """Tabulate each cell's accuracy, with columns for its learning rate and its update rule."""
    rows = []
    for each in evidence:
        note = figure_note(each, each.cells)
        for cell in each.cells:
            spec, values = cell.spec, cell.accuracies
            rate = {"model": spec.model, "learning_rate": spec.learning_rate, "keep": spec.column}
            row = position(cell) | rate | estimate(values) | extremes(values) | marks(cell, note)
            panel = cell.runs[0].grid.label(without=("learning_rate", "model"))
            seeds = {"panel": panel} | each_seed(values)
            rows.append(row | method_of(cell) | seeds | {"outdated": cell.is_outdated})
    return Table(pd.DataFrame(rows))


def figure_note(evidence: Evidence, cells: Sequence[Cell]) -> str:
    return f"{missing_note(evidence, cells)} {outdated_note(evidence)}".strip()


def cells_with_curves(evidence: Evidence) -> list[Cell]:
    return [cell for cell in evidence.cells if cell.spec.has_curves]


def with_scale(table: Table, evidence: Evidence) -> Table:
    """Add the columns from which a figure's caption takes its scale and its missing runs."""
    note = missing_note(evidence, evidence.cells)
    return table._replace(tidy=table.tidy.assign(scale=evidence.cells[0].scale, note=note))


def missing_note(evidence: Evidence, cells: Sequence[Cell]) -> str:
    """Say how many of the runs behind these cells are missing, and what would train them."""
    runs = {id(run): run for cell in (*evidence.tried_cells, *cells) for run in cell.runs}.values()
    notes = []
    for command, group in groupby(runs, evidence.training_command):
        sources = [run.source for run in group]
        if missing := sources.count(None):
            verb, pronoun = by_count(missing, "is", "are"), by_count(missing, "it", "them")
            count = f"{missing:,} of {counted(len(sources), 'run')} of {command.split()[2]}"
            notes.append(f"{count} {verb} not run. To train {pronoun}: {command}")
    return "\n".join(notes)


def caveats(evidence: Evidence) -> list[str]:
    scales = dict.fromkeys(cell.scale for cell in evidence.cells)
    notes = [*scales, *missing_note(evidence, evidence.cells).splitlines(), outdated_note(evidence)]
    return list(filter(None, notes))


def outdated_note(evidence: Evidence) -> str:
    if not (cells := [cell for cell in evidence.cells if cell.is_outdated]):
        return ""
    labels = ", ".join(dict.fromkeys(cell.label for cell in cells))
    command = evidence.training_command(cells[-1].runs[0])
    return f"‡ marks what comes from an earlier definition of {labels}. To retrain it: {command}"


def position(cell: Cell) -> Row:
    spec = cell.spec
    return {"dataset": spec.dataset, "noise": cell.noise, "eps": spec.eps, "column": cell.name}


def estimate(values: list[float]) -> Row:
    mean, low, high = (round(value, 4) for value in interval(values))
    return {"n": len(values), "mean": mean, "ci_low": low, "ci_high": high}


def extremes(values: list[float]) -> Row:
    return {"lowest": min(values, default=None), "highest": max(values, default=None)}


def each_seed(values: list[float]) -> Row:
    return {"by_seed": " ".join(f"{value:g}" for value in values)}


def marks(cell: Cell, note: str) -> Row:
    return {"diverged": cell.diverged, "source": cell.source, "scale": cell.scale, "note": note}


def method_of(cell: Cell) -> Row:
    """The CSV columns that identify a cell's method, from which figures pick label and colour."""
    spec = cell.spec
    names = {"variant": cell.variant, "method": cell.label, "base": spec.column}
    return names | {"selection": spec.selection, "model": spec.model, "warmup": spec.warmup}


def tidy_cells(cells: list[Cell], gains: Gains = gains_over_the_first) -> pd.DataFrame:
    return pd.DataFrame(
        position(cell)
        | estimate(cell.accuracies)
        | {"paper": cell.paper, "verdict": cell.agreement, "source": cell.source}
        | method_of(cell)
        | extremes(cell.accuracies)
        | {"two_groups": two_groups(cell.accuracies) is not None}
        | tables.gain_columns(gain)
        | {"outdated": cell.is_outdated}
        | each_seed(cell.accuracies)
        | {"noise_rate": round(cell.rows.noise_rate.astype(float).mean(), 4)}
        for cell, gain in zip(cells, gains(cells), strict=True)
    )


class CellText(str):
    """A table entry's text that carries its `Cell`, so that the report can link to the runs."""

    cell: Cell


def our_value(cell: Cell) -> CellText:
    text = CellText(value_text(cell))
    text.cell = cell
    return text


def value_text(cell: Cell, lists_two: bool = True) -> str:
    if cell.rows.empty:
        return "not run"
    mean, _, high = interval(cell.accuracies)
    if lists_two and len(cell.rows) == 2:  # the interval of two values says little
        text = "{:.2f} ({:.2f}, {:.2f})".format(mean, *cell.accuracies)
    else:
        text = f"{mean:.2f}" if math.isnan(high) else f"{mean:.2f} ± {high - mean:.2f}"
    if two_groups(cell.accuracies):
        text += " †"
    if cell.is_outdated:
        text += " ‡"
    return f"{text} ({cell.diverged} diverged)" if cell.diverged else text


def reading_notes(cells: Sequence[Cell]) -> list[str]:
    """The footnotes for cells that have only two seeds, or whose runs are bimodal (marked †)."""
    has_two = any(len(cell.rows) == 2 for cell in cells)
    return ["A mean of two seeds is followed by their two values."] * has_two + group_notes(cells)


def group_notes(cells: Sequence[Cell]) -> list[str]:
    notes = []
    for cell in cells:
        if groups := two_groups(cell.accuracies):
            rate = "ε = " if is_simulated(cell.spec.noise) else ""
            lower, higher = (f"{len(each)} near {statistics.fmean(each):.0f}" for each in groups)
            place = f"{cell.label} at {rate}{row_name(cell)}"
            notes.append(f"† {place}: the runs fall into two groups, {higher} and {lower}.")
    return notes


def row_name(cell: Cell) -> str:
    """The label of a cell's table row: the noise rate or real label set, then any variant."""
    labels = f"{cell.spec.eps:g}" if is_simulated(cell.spec.noise) else cell.spec.noise
    return f"{labels}, {cell.variant}" if cell.variant else labels


def real_shares(cells: Sequence[Cell]) -> list[str]:
    """Footnotes that give the share of wrong labels in each row where that is not ε."""
    notes: dict[str, str] = {}
    for cell in cells:
        share = cell.rows.noise_rate.mean()
        if share > 0 and cell.spec.noise not in WRONG_AT_RATE_EPS:
            noise = f", with the noise {cell.noise}," if mapping_of(cell.spec.noise) else ""
            words = f"In the row {row_name(cell)}{noise} {share:.0%} of the labels are wrong."
            notes.setdefault(row_name(cell), words)
    return list(notes.values())


def row_heading(cells: Sequence[Cell]) -> str:
    return "ε" if any(is_simulated(cell.spec.noise) for cell in cells) else "Labels"


def paper_value(cell: Cell) -> str:
    return "" if cell.paper is None else f"{cell.paper:.2f}"


def basis(cell: Cell) -> str:
    """How many records a cell has and where they come from, such as "5 published"."""
    return "" if cell.rows.empty else f"{len(cell.rows)} {cell.source}"


def score_notes(cells: Sequence[Cell]) -> list[str]:
    """The footnotes that say what is measured, and at which epoch."""
    scores = dict.fromkeys(score_name(cell.spec.dataset, cell.spec.noise) for cell in cells)
    picking = [c.label for c in cells if c.spec.validation or c.spec.kind.held_out_share]
    best = "at the epoch that is best on held-out labels"
    when = best if len(picking) == len(cells) else "after the last epoch"
    legend = [f"{', or '.join(scores).capitalize()} in percent {when}."]
    if 0 < len(picking) < len(cells):
        legend.append(f"Tested {best}: {', '.join(dict.fromkeys(picking))}.")
    return legend


def accuracy_sheet(cells: list[Cell], notes: list[str], gains: bool = False) -> Sheet:
    lines: dict[str, Line] = {"ours": our_value}
    legend = score_notes(cells)
    if any(cell.paper is not None for cell in cells):
        lines["paper"] = paper_value
        lines["verdict"] = lambda cell: cell.agreement
    legend += real_shares(cells)
    gain_of = gain_line(cells)
    if gains and any(map(gain_of, cells)):
        lines["gain"] = gain_of
        legend.append(tables.GAIN_NOTE)
    if gains and any(cell.spec.validation for cell in cells):
        lines["held out"] = lambda cell: tables.unless_nan(cell.held_out_score, ".2f")
        legend.append("Compare settings by the accuracy on held-out labels, and not by the test's.")
    if any(cell.pick for cell in cells):
        lines["pick"] = lambda cell: cell.pick
    if any(AT_AN_END in cell.pick for cell in cells):
        legend.append("A pick marked (edge) lies at the end of its range. Try values beyond it.")
    bases = {basis(cell) for cell in cells} - {""}
    if len(bases) > 1:
        lines["records"] = basis
    elif bases:
        records = by_count(max(len(cell.rows) for cell in cells), "record", "records, one a seed")
        legend.append(f"Each of our values rests on {bases.pop()} {records}.")
    return sheet_of_lines(cells, lines, legend + reading_notes(cells) + notes)


def gain_line(cells: Sequence[Cell], gains: Gains = gains_over_the_first) -> Line:
    texts = dict(zip(map(id, cells), map(tables.gain_text, gains(cells)), strict=True))
    return lambda cell: texts[id(cell)]


def mean_line(measure: str, layout: str = ".2f") -> Line:
    return lambda cell: tables.unless_nan(cell.rows[measure].astype(float).mean(), layout)


def worst_class(cell: Cell) -> str:
    return tables.unless_nan(cell.worst_class, ".1f")


def cell_table(
    evidence: Evidence,
    lines: dict[str, Line],
    cells: list[Cell] | None = None,
    row_for_each: bool = False,
    gains: Gains = gains_over_the_first,
    **columns: Callable[[Cell], object],
) -> Table:
    """Show these `lines` of each cell, and add `columns` to the CSV file.

    The cells are by default the evidence's. They stand side by side, unless `row_for_each`.
    """
    cells = cells or evidence.cells
    more = {name: list(map(value, cells)) for name, value in columns.items()}
    layout = sheet_of_cells if row_for_each else sheet_of_lines
    sheet = layout(cells, lines, reading_notes(cells) + caveats(evidence))
    return Table(tidy_cells(cells, gains).assign(**more), sheet, cells)


def sheet_of_cells(cells: list[Cell], columns: dict[str, Line], notes: list[str]) -> Sheet:
    """Lay out `cells` with a row for each, and a block for each text of the first column."""
    rows = ([text(cell) for text in columns.values()] for cell in cells)
    blocks = [list(block) for _, block in groupby(rows, itemgetter(0))]
    for row in (row for block in blocks for row in block[1:]):
        row[0] = ""
    return Sheet(list(columns), blocks, notes)


def sheet_of_lines(cells: list[Cell], lines: dict[str, Line], notes: list[str]) -> Sheet:
    """Lay out `cells` as a text table, with a column per method and a block per noise rate.

    Each block has a row for each entry of `lines`, which maps the row's label to its formatter.
    """
    header, rows = arranged(cells)
    blocks = []
    for name, row in rows.items():
        block = [["", line, *(text(c) if c else "" for c in row)] for line, text in lines.items()]
        block[0][0] = name
        blocks.append(block)
    return Sheet([row_heading(cells), "", *header], blocks, notes)


def arranged(cells: list[Cell]) -> tuple[list[str], dict[str, list[Cell | None]]]:
    """The headings and the rows of cells: a column for each method, a row for each noise rate."""
    side_by_side = len({cell.spec.dataset for cell in cells if not cell.variant}) > 1
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        heading = cell.label
        if side_by_side:
            heading = f"{dataset_label(cell.spec.dataset)} {heading}"
        rows[row_name(cell)][heading] = cell
    header = list(dict.fromkeys(heading for row in rows.values() for heading in row))
    return header, {name: list(map(row.get, header)) for name, row in rows.items()}
