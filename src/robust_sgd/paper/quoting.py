"""Look up the numbers of the tracked tables, and put them into words."""

from collections.abc import Callable

from robust_sgd.paper.step_sizes import NO_RANGE, good_decades

Row = dict[str, str]
Rows = Callable[[str], list[Row]]
"""Reads a result's CSV file, by its name."""


class NoSuchRow(LookupError):
    """A table lacks what a sentence would quote."""


def where(rows: list[Row], **values: str) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def one(rows: list[Row], **values: str) -> Row:
    """The first row with these values."""
    if found := where(rows, **values):
        return found[0]
    raise NoSuchRow(values)


def with_results(cells: list[Row]) -> list[Row]:
    """The cells that were run."""
    return [cell for cell in cells if cell["mean"]]


def signed(value: str | float) -> str:
    return f"{float(value):+z.1f}".replace("-", "−")


def gain_words(row: Row) -> str:
    """A paired gain in points, with its 95% interval if there are seeds for one."""
    interval = "one seed"
    if row["gain_low"]:
        interval = f"{signed(row['gain_low'])} to {signed(row['gain_high'])}"
    return f"{signed(row['gain'])} ({interval}){' ‡' if row['outdated'] == 'True' else ''}"


def spread_words(row: Row) -> str:
    """A median over seeds, with the range of the middle 90% of them."""
    return "{:.2f} ({:.2f} to {:.2f})".format(*(float(row[k]) for k in ("median", "low", "high")))


def decades_words(rows: list[Row], method: str) -> str:
    """Over how many decades of step size most of a method's trials succeed."""
    shares = (
        (float(row["stepsize"]), float(row["success_rate"])) for row in where(rows, method=method)
    )
    decades = good_decades(shares)
    return "none" if decades == NO_RANGE else f"{round(decades, 1):g}"
