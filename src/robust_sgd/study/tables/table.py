"""What a table function returns."""

from typing import NamedTuple

import pandas as pd

from robust_sgd.study.tables.typesetting import Sheet


class Table(NamedTuple):
    tidy: pd.DataFrame
    sheet: Sheet | None = None
    """The same numbers laid out for reading."""

    def csv(self) -> str:
        return str(self.tidy.to_csv(index=False, lineterminator="\n"))
