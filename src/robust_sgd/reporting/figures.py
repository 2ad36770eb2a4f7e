"""Draw a figure from its tidy table."""

import io
import logging
import re
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import STYLE, finish
from robust_sgd.common.files import as_typed
from robust_sgd.common.messages import UserError
from robust_sgd.reporting.files import ResultFiles

STYLES: list[Any] = ["default", STYLE]  # "default" keeps a user's matplotlibrc from tracked files
REDUCED = "Reduced scale"
UNDATED = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
"""By format, the metadata to leave out, so that equal figures have equal bytes."""
TEXT_COLUMNS = ["column", "noise", "keep", "variant", "scale", "note", "method", "base", "panel"]
TEXT_COLUMNS += ["by_seed", "class_accuracy", "run_seeds"]


def read_tidy(files: ResultFiles) -> pd.DataFrame:
    # Only an empty field is missing: a user's variant may well be called "None".
    text = dict.fromkeys(TEXT_COLUMNS, str)
    tidy = pd.read_csv(files.csv, dtype=text, keep_default_na=False, na_values="")
    texts = [name for name in TEXT_COLUMNS if name in tidy]
    return tidy.assign(**{name: tidy[name].fillna("").map(as_typed) for name in texts})


def saved(figure: Figure, kind: str) -> bytes:
    """Return a figure's file. Its layout is computed once, and then frozen for other formats."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    matplotlib.rcParams["figure.constrained_layout.use"] = False
    figure.set_layout_engine(None)
    for axes in figure.axes:  # the layout's last bits vary from run to run, and would show in a PDF
        axes.set_position(Bbox(axes.get_position(original=True).get_points().astype("float32")))
    figure.savefig(image := io.BytesIO(), format=kind, metadata=UNDATED[kind])
    return image.getvalue()


def check_style(file: Path) -> None:
    """Raise UserError unless Matplotlib can draw in this style. It would only log most faults."""
    logger, faults = logging.getLogger("matplotlib"), BufferingHandler(1000)
    logger.addHandler(faults)
    try:
        with matplotlib.style.context([*STYLES, style_in(file)]):
            (figure := Figure()).add_subplot(title="Test")
            saved(figure, "png")
        problems = [each.getMessage() for each in faults.buffer if each.levelno >= logging.WARNING]
    except (RuntimeError, ValueError) as error:
        problems = [str(error)]
    finally:
        logger.removeHandler(faults)
    for problem in problems:
        cause = re.sub(r" in file .*?\)?, ", " in ", problem.strip().splitlines()[0])
        raise UserError(f"{file} is no style that can be drawn: {cause}")


def style_in(file: Path) -> Any:
    with TemporaryDirectory() as folder:  # Matplotlib would read a BOM as part of the first key
        (copy := Path(folder, file.name)).write_text(file.read_text("utf-8-sig"), "utf-8")
        return matplotlib.rc_params_from_file(copy, use_default_template=False)


def figure_files(
    files: ResultFiles, result: Result, style: Path | None = None, bare: bool = False
) -> dict[Path, bytes]:
    assert result.draw is not None
    with matplotlib.style.context([*STYLES, style_in(style)] if style else STYLES):
        figure, marks = result.draw(read_tidy(files))
        if bare:  # a reduced scale stays marked
            is_marked = any(REDUCED in axes.get_title() for axes in figure.axes)
            finish(figure, "", REDUCED * (REDUCED in marks and not is_marked))
        else:
            finish(figure, result.title, f"{marks} {result.caption}")
        return {file: saved(figure, file.suffix[1:]) for file in files.figures}


def bare_figure(files: ResultFiles, result: Result) -> tuple[bytes, str]:
    """Return a result's figure as SVG without title or caption, and a text explaining its marks.

    SVG rounds its coordinates, so different CPUs produce the same bytes.
    """
    assert result.draw is not None
    with matplotlib.style.context(STYLES):
        figure, marks = result.draw(read_tidy(files))
        finish(figure, "", "")
        return saved(figure, "svg"), " ".join(marks.split())
