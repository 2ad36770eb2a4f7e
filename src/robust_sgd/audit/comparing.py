"""Say how a shown file differs from its rebuild, and whether rounding explains that."""

import math
import re
from collections.abc import Collection, Iterator
from itertools import starmap, zip_longest
from operator import eq
from pathlib import Path

import numpy as np

from robust_sgd.analysis.agreement import ROUNDING
from robust_sgd.analysis.evidence import Evidence
from robust_sgd.analysis.results import Result
from robust_sgd.reporting.files import ResultFiles, rows_in
from robust_sgd.reporting.topics import CLAIMS_RESULT, all_claims
from robust_sgd.study.convex_grids import PROBLEM_AXES
from robust_sgd.study.records import processor, read_trials
from robust_sgd.workflow.plan import Plan

LABELS = ("id", "dataset", "variant", "eps", "column", "method", "stepsize", "metric", "epoch")
ABOUT_ITS_MAKING = re.compile(r"<!-- no result -->.*?<!-- end -->", re.DOTALL)
"""Matches the report's date, commit and code listings, which may differ in a rebuild."""
SHOWN_LENGTH = 60


def text_of(file: Path) -> str:
    """The file's text, whatever line ends it was saved with."""
    return file.read_text("utf-8-sig", errors="replace")


def rows_of(file: Path) -> list[dict[str, str]]:
    return rows_in(text_of(file))


def differences(shown: Path, rebuilt: Path) -> Iterator[tuple[str, str]]:
    """Yield (location, message) for each difference between the file `shown` and its rebuild."""
    if not shown.is_file():
        yield "", "it is missing"
    elif shown.suffix in (".png", ".pdf"):
        if shown.read_bytes() != rebuilt.read_bytes():
            yield "", "it is not the file that a rebuild gives"
    elif shown.suffix == ".csv" and rows_of(shown) != rows_of(rebuilt):
        yield from differing_cells(shown, rebuilt)
    else:
        yield from differing_lines(text_of(shown), text_of(rebuilt))


def differing_lines(shown: str, rebuilt: str) -> Iterator[tuple[str, str]]:
    pairs = zip_longest(shown.splitlines(), rebuilt.splitlines(), fillvalue="")
    for number, (line, right) in enumerate(pairs, 1):
        if line != right:
            words = zip_longest(line.split(), right.split(), fillvalue="nothing")
            pair = next((pair for pair in words if pair[0] != pair[1]), (line, right))
            word, wanted = (each[:SHOWN_LENGTH] for each in pair)
            yield f"line {number}", f"it has {word} where a rebuild gives {wanted}"


def differing_cells(shown: Path, rebuilt: Path) -> Iterator[tuple[str, str]]:
    for row, right in zip_longest(rows_of(shown), rows_of(rebuilt), fillvalue=dict[str, str]()):
        if row != right:
            cell = ", ".join(f"{k} {v}" for k, v in (right or row).items() if k in LABELS and v)
            key = next(key for key in [*right, *row] if row.get(key) != right.get(key))
            value, wanted = (each.get(key) or "missing" for each in (row, right))
            yield cell, f"its {key} is {value}, but a rebuild gives {wanted}"


def reports_show_the_same(shown: Path, rebuilt: Path) -> bool:
    """Whether two reports differ only in their date, their commit and the code that they list."""
    return ABOUT_ITS_MAKING.split(text_of(shown)) == ABOUT_ITS_MAKING.split(text_of(rebuilt))


NUMBER = re.compile(r"([-−]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
SETTINGS = (*LABELS, *PROBLEM_AXES, "trials", "step", "cap", "accuracy")
NEGLIGIBLE, LEAST_POINTS, MOST_SHADES = 1e-9, 2, 2


def repeats_exactly(evidence: Evidence) -> bool:
    """Whether a rebuild reads the same records, or computes them on the processor that did."""
    if evidence.runs:
        return evidence.experiment.costly or evidence.complete
    made = (read_trials(each.path).provenance for each in evidence.trial_sets)
    return evidence.complete and all(each.processor == processor("cpu") for each in made)


def rounding_explains(plan: Plan, scratch: Plan, result: Result) -> bool:
    """Whether a result's tables differ from their rebuilds in `scratch`, but only by rounding error
    if it is convex, or by seed noise if its networks were trained again."""
    shown, rebuilt = (ResultFiles.of(result, each.workspace).tables for each in (plan, scratch))
    pairs = list(zip(shown, rebuilt, strict=True))
    if not all(map(Path.exists, shown)) or not any(differences(*pairs[0])):
        return False
    inexact = {name for name in result.reads if not repeats_exactly(plan.evidence[name])}
    if result.name == CLAIMS_RESULT.name:
        exact = {each.id for each in all_claims() if not inexact.intersection(each.needs)}
        return all(numbers_are_close(*pair, exact) for pair in pairs)
    if result.reads and not inexact:
        return False
    if not any(plan.evidence[name].runs for name in result.reads):
        places = ([[row.get(key) for key in SETTINGS] for row in rows_of(f)] for f in pairs[0])
        return eq(*places) and all(starmap(numbers_are_close, pairs))
    # A clone has no records of the cheap network runs, and training them again amplifies rounding.
    is_near = not plan.options.experiments and means_are_within_seed_noise(*pairs[0])
    return is_near and follows_from_its_seeds(plan, scratch.again(), result)


def follows_from_its_seeds(plan: Plan, rebuilt: Plan, result: Result) -> bool:
    """Whether every file of a table is what the accuracies in its CSV file's `by_seed` give."""
    files, [name] = ResultFiles.of(result, plan.workspace), result.reads
    try:
        shown = [float(each) for row in files.rows() for each in row["by_seed"].split()]
        rebuilt.evidence[name].frame["test_accuracy"] = shown
    except (KeyError, ValueError):
        return False
    texts = files.texts(rebuilt.catalogue.tabulate(result), result.title)
    return all(text_of(file) == text for file, text in texts.items())


def numbers_are_close(shown: Path, rebuilt: Path, exact: Collection[str] = ()) -> bool:
    """Whether two texts differ only in numbers, and in each by no more than rounding explains.

    A line whose first word is in `exact` may not differ at all.
    """
    texts = [text_of(file).replace("−", "-") for file in (shown, rebuilt)]
    changed = set(texts[0].splitlines()) ^ set(texts[1].splitlines())
    if any(word in exact for line in changed for word in re.findall(r"[\w-]+", line)[:1]):
        return False
    ours, theirs = map(NUMBER.split, texts)
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=ROUNDING, abs_tol=NEGLIGIBLE)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def means_are_within_seed_noise(shown: Path, rebuilt: Path) -> bool:
    """Whether two accuracy CSV files have the same cells, with means that differ by seed noise.

    A mean may differ by the range of the rebuilt cell's seeds, or by `LEAST_POINTS` if larger.
    """

    def agree(row: dict[str, str], right: dict[str, str]) -> bool:
        spread = float(right["highest"]) - float(right["lowest"])
        is_near = abs(float(row["mean"]) - float(right["mean"])) <= max(LEAST_POINTS, spread)
        return is_near and all(row.get(key) == right.get(key) for key in (*LABELS, "noise", "n"))

    try:
        return all(agree(*pair) for pair in zip(rows_of(shown), rows_of(rebuilt), strict=True))
    except (KeyError, TypeError, ValueError):  # it is damaged, or no table of accuracies
        return False


def images_look_the_same(shown: Path, rebuilt: Path) -> bool:
    """Whether two PNG files differ by invisible shades at most."""
    from matplotlib.image import imread

    try:
        ours, theirs = imread(shown), imread(rebuilt)
    except (OSError, SyntaxError, ValueError):
        return False
    return ours.shape == theirs.shape and bool(np.abs(ours - theirs).max() <= MOST_SHADES / 255)
