import sys
from pathlib import Path
from typing import Annotated

import typer

from robust_sgd.common.errors import UserError
from robust_sgd.common.files import write_atomically


def suspects(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    output: Annotated[Path, typer.Option(metavar="OUT.csv", dir_okay=False, help="The list.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The labels of a CSV file.")] = "",
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. May be repeated.")
    ] = None,
) -> None:
    """Rank the rows of a .csv or .npz file by how suspect their label is.

    For example: robust-sgd suspects birds.csv --target species --output check.csv
    """
    if output.exists() and output.samefile(file):
        raise UserError(f"--output would overwrite {file}. Name another file.")
    if file.suffix.lower() == ".npz" and (target or ignore):
        raise UserError("--target and --ignore name columns of a CSV file. An .npz has y_train.")
    if file.suffix.lower() != ".npz" and not target.strip():
        raise UserError(f"Say which column of {file} holds the labels, with --target COLUMN.")
    from tqdm import tqdm

    from robust_sgd.inputs.samples import read_samples
    from robust_sgd.suspects import ranking
    from robust_sgd.suspects.predictions import FITS

    samples = read_samples(file, target.strip(), ignore=tuple(map(str.strip, ignore or ())))
    ranking.check_size(file, samples)
    output.parent.mkdir(parents=True, exist_ok=True)  # to fail now, and not after the work
    print(samples.summary, flush=True)
    with tqdm(total=FITS, unit="model", leave=False, disable=not sys.stderr.isatty()) as bar:
        lines = ranking.ranked(samples, bar.update)
    write_atomically(output, ranking.as_csv(lines))
    print(f"{ranking.summary(lines)}\nThe list, most suspicious first: {output}")
