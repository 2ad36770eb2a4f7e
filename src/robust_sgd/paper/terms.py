"""What a reader who knows neither source needs, each shown wherever its sign appears."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    sign: str
    """A pattern that finds it in a text."""
    meaning: str


TERMS = [
    Term("ε", "ε", "The share of training labels or targets that we corrupt."),
    Term(
        "MKL-SGD 0.6",
        r"MKL-SGD 0\.|[Kk]eep(ing)? 0\.|kept fraction",
        "It steps on the 60% of each batch with the lowest loss. The number is the kept fraction.",
    ),
    Term("k", r"\bk\b", "Each step draws k samples, and uses the one with the lowest loss."),
    Term("Oracle", "[Oo]racle", "SGD that is told which labels are wrong, and leaves them out."),
    Term(
        "Auto",
        r"\b[Aa]uto\b",
        "Our own selection, which needs no kept fraction. It clusters the network's averaged "
        "predictions, and leaves out the labels that disagree with their cluster.",
    ),
    Term(
        "GCE, ITLM and co-teaching",
        "GCE|ITLM|[Cc]o-teaching",
        "Other authors' methods: a loss that discounts unlikely labels, retraining on the lowest "
        "losses in rounds, and two networks that select for each other.",
    ),
    Term("ELR", "ELR", "Other authors' loss, which holds each sample to its earlier predictions."),
    Term(
        "Self",
        r"\bSelf\b",
        "Auto without its clustering: a label stays if it is the best guess.",
    ),
    Term("By label", "by[ -]label", "MKL-SGD with each loss ranked among those of its own label."),
    Term("Directed noise", "[Dd]irected", "A wrong label is always the class after the next."),
    Term("Random noise", r"[Rr]andom (label )?noise|random, ", "A wrong label is any other class."),
    Term("Pair noise", r"\bpair\b", "A wrong label is always the next class."),
    Term(
        "One-way noise", "one-way", "Five classes are mistaken for one other each, such as 2 for 7."
    ),
    Term(
        "Starving a class",
        "[Ss]tarv",
        "A hard class has high losses, so it is rarely kept, and ends with under 5% accuracy.",
    ),
    Term(
        "Early stopping",
        "Early stopping|stopped (early|on)",
        "SGD that holds out some of the noisy labels, and is tested at its best epoch on them.",
    ),
    Term(
        "Truncated and proximal",
        "[Tt]runcat|[Pp]roximal",
        "The two main aProx steps. One stops where the loss's tangent reaches zero, and the other "
        "minimises the sample's loss itself.",
    ),
    Term("α₀", "α₀", "The first step size. Step t has the size α₀·t^−0.6."),
    Term("κ", "κ", "The condition number: how unequal the problem's curvatures are."),
    Term("w*", r"w\*", "The true weights, which made the clean targets."),
    Term(
        "The ball",
        r"\bball\b",
        "The points at which every clean sample has a lower loss than every outlier.",
    ),
    Term(
        "Tuned",
        r"\b(un)?tuned\b|after seeing",
        "We chose the setting after seeing results, so it is weaker evidence than an untuned one.",
    ),
    Term("Seed", "paired", "One random draw of data and start. Paired methods share their seeds."),
    Term(
        "A cell's verdict",
        r"\b(reproduced|differs?)\b",
        "A cell differs if our mean and the paper's are further apart than 1 point and than 95% of "
        "seed noise. Otherwise it is reproduced, or inconclusive if that noise exceeds 3 points. "
        "It is not comparable under other settings. This rule was fixed before any run.",
    ),
]


def terms_in(*texts: str) -> list[Term]:
    return [term for term in TERMS if re.search(term.sign, " ".join(texts))]
