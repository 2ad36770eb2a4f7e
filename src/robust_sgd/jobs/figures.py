"""The job that draws a figure from its tidy table."""

import io
from pathlib import Path
from pkgutil import resolve_name

import matplotlib.style
import pandas as pd

from robust_sgd.files import write_atomically
from robust_sgd.plots.style import STYLE, finish

TEXT_COLUMNS = ("column", "keep", "variant", "scale", "note")


def draw_figure(function: str, title: str, caption: str, table: Path, output: Path) -> None:
    tidy = pd.read_csv(
        table, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=""
    )
    tidy = tidy.fillna(dict.fromkeys(TEXT_COLUMNS, ""))
    # "default" first, so that the user's matplotlibrc does not reach a tracked figure.
    with matplotlib.style.context(["default", STYLE]):
        figure, marks = resolve_name(f"robust_sgd.plots.{function}")(tidy)
        finish(figure, title, f"{marks} {caption}")
        for kind, metadata in {"png": {"Software": None}, "pdf": {"CreationDate": None}}.items():
            figure.savefig(image := io.BytesIO(), format=kind, metadata=metadata)
            write_atomically(output.with_suffix(f".{kind}"), image.getvalue())
