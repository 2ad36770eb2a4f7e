"""The list of suspect rows, and the summary that says how far it can be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from robust_sgd.common.files import as_text
from robust_sgd.common.messages import by_count, counted, listed
from robust_sgd.inputs.features import Integers
from robust_sgd.inputs.tables import CATEGORIES, DATES, NUMBERS, UserTable
from robust_sgd.suspects.judging import Judgement

MOST_PAIRS = 5
MOSTLY_MISSED = 2 / 3
"""This is over a half, since the noise model counts about four of five of people's mistakes."""


def ranked(
    verdict: Judgement, written: NDArray[Any], names: NDArray[Any], table: UserTable | None
) -> pd.DataFrame:
    """List the rows, the most suspect first. `written` has their labels, by row."""
    lines = pd.DataFrame({"row": range(len(written)), "label": written})
    lines["suggested"] = names[verdict.suggested]
    lines["suspicion"], lines["flagged"] = verdict.suspicion, verdict.flagged
    if table:
        shown = [n for n, kind in table.kinds.items() if kind not in (NUMBERS, DATES, CATEGORIES)]
        taken = {name: f"{name} (in the file)" for name in lines}
        lines = lines.join(table.cells.frame[shown].rename(columns=taken).reset_index(drop=True))
    return lines.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)


def as_csv(lines: pd.DataFrame) -> str:
    safe = lines.assign(suspicion=lines.suspicion.map("{:.10g}".format))
    texts = safe.select_dtypes(exclude=["number", "bool"]).astype(object)
    safe[texts.columns] = texts.map(lambda cell: as_text(str(cell)), na_action="ignore")
    return str(safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n"))


def findings(verdict: Judgement, labels: Integers, names: NDArray[Any], advice: str) -> list[str]:
    """The summary's lines on what was found. `advice` says how to get better features."""
    guessing = np.bincount(labels).max() / len(labels)
    lines = [
        f"Out-of-fold predictions agree with {verdict.agreement:.0%} of the labels. Always "
        f"guessing the commonest class gives {guessing:.0%}."
    ]
    if not verdict.can_tell:
        depth = max(verdict.expected_wrong, len(labels) // 20, 1)
        return [
            *lines,
            "The check cannot tell which labels are wrong. Either they are predicted too poorly, "
            "or so many are wrong in the same way that the classes seem to overlap. No row is "
            f"flagged, so any wrong label is missed. Look at the first {depth:,} rows of the list. "
            f"{advice}",
        ]
    flagged = verdict.flagged
    count, verb = int(flagged.sum()), by_count(int(flagged.sum()), "is", "are")
    lines.append(f"{count:,} of {counted(len(labels), 'row')} {verb} flagged as probably wrong.")
    pairs = pd.DataFrame(np.c_[labels, verdict.suggested][flagged]).value_counts()
    for (given, likely), size in pairs.head(MOST_PAIRS).items():
        lines.append(f"  {size:,} labelled {names[given]}, likely {names[likely]}")
    lines += [f"  {others:,} in other pairs"] if (others := pairs.iloc[MOST_PAIRS:].sum()) else []
    if verdict.classes_overlap:
        lines.append("The classes overlap, so only clear contradictions are flagged.")
    if verdict.classes_overlap and (depth := verdict.expected_wrong) > count:
        missed = "most" if count < MOSTLY_MISSED * depth else "some"
        lines.append(
            f"About {depth:,} labels may be wrong, and then {missed} of them are missed. Look at "
            f"the first {depth:,} rows of the list."
        )
    shares = np.bincount(labels, flagged) / np.bincount(labels).clip(1)
    if rare := list(map(str, names[np.flatnonzero(shares > max(0.25, 4 * flagged.mean()))])):
        lines.append(
            f"Over a quarter of the rows labelled {listed(rare)} are flagged, far more than of the "
            f"rest. They may be right, and have a cause that the features do not show."
        )
    if small := list(map(str, names[verdict.unjudged])):
        lines.append(f"These classes have too few rows to be judged: {listed(small)}.")
    return lines
