"""What a table function returns."""

from typing import NamedTuple

import pandas as pd

from robust_sgd.study.cells import Cell
from robust_sgd.study.tables.typesetting import Sheet, latex, markdown


class Table(NamedTuple):
    tidy: pd.DataFrame
    sheet: Sheet | None = None
    """The same numbers laid out for reading."""
    cells: list[Cell] | None = None

    def texts(self, title: str) -> list[str]:
        """As CSV and, if it has a sheet, as Markdown and LaTeX."""
        typeset = [markdown(title, self.sheet), latex(title, self.sheet)] if self.sheet else []
        return [self.csv(), *typeset]

    def csv(self) -> str:
        return str(self.tidy.to_csv(index=False, lineterminator="\n"))


def significant(tidy: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Rounded to four digits, which processors agree on."""
    return tidy.assign(**{name: tidy[name].map("{:.4g}".format).astype(float) for name in columns})
