"""The job that draws a figure from its tidy table."""

import io
from pkgutil import resolve_name

import matplotlib.style
import pandas as pd

from robust_sgd.files import write_atomically
from robust_sgd.plots.style import STYLE, finish
from robust_sgd.study.catalogue import Result, figure_signature
from robust_sgd.study.stamps import write_stamp

TEXT_COLUMNS = ("column", "keep", "variant", "scale", "note")


def draw_figure(result: Result) -> None:
    # Only an empty field is missing: a user's variant may well be called "None".
    text = dict.fromkeys(TEXT_COLUMNS, str)
    tidy = pd.read_csv(result.csv, dtype=text, keep_default_na=False, na_values="")
    tidy = tidy.fillna(dict.fromkeys(TEXT_COLUMNS, ""))
    formats: dict[str, dict[str, str | None]] = {
        "png": {"Software": None, "Description": figure_signature(result.csv)},
        "pdf": {"CreationDate": None},
    }
    # "default" first, so that the user's matplotlibrc does not reach a tracked figure.
    with matplotlib.style.context(["default", STYLE]):
        figure, marks = resolve_name(f"robust_sgd.plots.{result.figure}")(tidy)
        finish(figure, result.title, f"{marks} {result.caption}")
        for kind, metadata in formats.items():
            figure.savefig(image := io.BytesIO(), format=kind, metadata=metadata)
            write_atomically(result.png.with_suffix(f".{kind}"), image.getvalue())
    write_stamp(result.figure_stamp, [result.png])
