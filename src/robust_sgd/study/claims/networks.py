"""Claims about the network experiments."""

import statistics
from collections import Counter, defaultdict

from robust_sgd.study.cells import Cell, cells_of
from robust_sgd.study.claims.judging import (
    OURS,
    PAPER,
    Finding,
    claim,
    gain,
    gain_text,
    gains,
    tally,
)
from robust_sgd.study.evidence import Evidence
from robust_sgd.study.reference import reduction
from robust_sgd.study.verdicts import count_verdicts, judge

RATES = (0.1, 0.2, 0.3, 0.4)
FRACTIONS = ("0.9", "0.8", "0.7", "0.6", "0.5")
GOOD_ACCURACY = 80
PARTS = {  # by whether a run truncates, and whether it selects
    (False, False): "plain SGD",
    (False, True): "selection alone",
    (True, False): "truncation alone",
    (True, True): "both",
}


def cells(evidence: Evidence) -> dict[tuple[float, str], Cell]:
    return {(cell.eps, cell.label): cell for cell in cells_of(evidence.runs)}


def accuracies(evidence: Evidence) -> dict[tuple[float, str], list[float]]:
    return {key: cell.accuracies for key, cell in cells(evidence).items()}


def agreement(table: Evidence) -> Finding:
    counts = Counter(cell.verdict for cell in cells_of(table.runs))
    text = count_verdicts(counts.elements()).capitalize()
    if not counts["reproduced"] + counts["differs"]:
        return Finding("not tested", f"{text}.")
    if counts["differs"] >= counts["reproduced"]:
        return Finding("fails", f"{text}.")
    return Finding("holds" if len(counts) == 1 else "holds with conditions", f"{text}.")


def over_sgd(table: Evidence) -> Finding:
    by_cell = accuracies(table)
    rates = dict.fromkeys(eps for eps, _ in by_cell)
    pairs = {f"ε = {eps}": (by_cell[eps, "0.6"], by_cell[eps, "sgd"]) for eps in rates}
    return gains(pairs, f"{reduction(table.runs[0].spec)} Points of keep 0.6 over SGD".strip())


def starved_runs(*tables: Evidence) -> Finding:
    starved: dict[bool, list[bool]] = {True: [], False: []}
    for cell in (cell for table in tables for cell in cells_of(table.runs)):
        starved[cell.column in FRACTIONS] += [
            min(r.metrics.class_accuracy) < 5 for r in cell.records
        ]
    selecting, plain = (f"{sum(runs)} of {len(runs)}" for runs in starved.values())
    return Finding(
        "holds" if any(starved[True]) and not any(starved[False]) else "fails",
        f"some class ends below 5% in {selecting} runs with selection, and in {plain} without.",
    )


@claim(
    "mkl-generalisation",
    PAPER,
    "MKL-SGD has a higher training loss and a lower test loss than SGD.",
    "mkl-fig4",
)
def generalisation(figure: Evidence) -> Finding:
    def losses(column: str, name: str) -> list[float]:
        records = cells(figure)[0.2, column].records
        return [getattr(record.metrics, name) or float("nan") for record in records]

    pairs = {
        "training loss above SGD's": (losses("0.5", "train_loss"), losses("sgd", "train_loss")),
        "test loss below SGD's": (losses("sgd", "test_loss"), losses("0.5", "test_loss")),
    }
    return gains(pairs, "On MNIST, after the last epoch")


@claim("mkl-tuning", PAPER, "Tuning the kept fraction pays.", "table2")
def tuning(table: Evidence) -> Finding:
    by_cell, pairs = accuracies(table), {}
    for eps in RATES:
        options, tuned = [by_cell[eps, keep] for keep in FRACTIONS], []
        for seed in range(len(options[0])):
            tuned.append(max(options, key=lambda values: sum(values) - values[seed])[seed])
        pairs[f"ε = {eps}"] = tuned, by_cell[eps, "0.5"]
    return gains(pairs, "Points over k = 2 of the fraction that is best on the other seeds")


@claim(
    "mkl-directed-noise",
    PAPER,
    "Directed noise does more harm than random noise.",
    "table2",
    "table3",
)
def directed_noise(directed: Evidence, random: Evidence) -> Finding:
    pairs = {
        f"ε = {eps}": (accuracies(random)[eps, "sgd"], accuracies(directed)[eps, "sgd"])
        for eps in RATES
    }
    return gains(pairs, "SGD's points under random over directed noise")


@claim(
    "cifar-reduced",
    OURS,
    "MKL-SGD beats SGD on CIFAR-10 at our reduced scale, which says little about the paper's.",
    "table4-small",
)
def reduced_cifar(table: Evidence) -> Finding:
    by_cell = accuracies(table)
    pairs = {
        f"keep {column} at ε = {eps}": (values, by_cell[eps, "sgd"])
        for (eps, column), values in by_cell.items()
        if column in FRACTIONS
    }
    verdict, text = gains(pairs, f"{reduction(table.runs[0].spec)} Points over SGD".strip())
    return Finding(verdict, f"{text} Here {starved_runs(table).evidence}")


@claim("control-clean-labels", OURS, "On clean labels, selection costs accuracy.", "controls")
def clean_labels(controls: Evidence) -> Finding:
    by_cell = accuracies(controls)
    pairs = {
        f"keep {keep}": (by_cell[0, "clean labels: sgd"], by_cell[0, f"clean labels: {keep}"])
        for keep in ("0.7", "0.5")
    }
    verdict, text = gains(pairs, "Points lost against SGD")
    half = by_cell[0, "clean labels: 0.5"]
    collapsed = sum(accuracy < 20 for accuracy in half)
    return Finding(verdict, f"{text} Keeping 0.5, {collapsed} of {len(half)} runs end below 20%.")


@claim("class-starvation", OURS, "Low-loss selection can starve a whole class.", "table2", "table3")
def starvation(*tables: Evidence) -> Finding:
    verdict, text = starved_runs(*tables)
    return Finding(verdict, f"In Tables 2 and 3, {text}")


@claim(
    "control-random-half",
    OURS,
    "The gain comes from selection, not from a smaller batch.",
    "controls",
    "table2",
)
def random_half(controls: Evidence, table: Evidence) -> Finding:
    pair = accuracies(table)[0.4, "0.5"], accuracies(controls)[0.4, "random half: 0.5"]
    return gains({"ε = 0.4": pair}, "Points of the lowest half over a random half")


@claim(
    "control-early-stopping",
    OURS,
    "MKL-SGD beats SGD that is stopped at its best epoch.",
    "controls",
)
def early_stopping(controls: Evidence) -> Finding:
    sgd, mkl = (cells(controls)[0.4, f"early stopping: {column}"] for column in ("sgd", "0.5"))
    pairs = {
        "at its last epoch": (mkl.accuracies, sgd.at_best_epoch().accuracies),
        "at its own best": (mkl.at_best_epoch().accuracies, sgd.at_best_epoch().accuracies),
    }
    return gains(pairs, "Points of keep 0.5 over SGD's best epoch on the test set, at ε = 0.4")


@claim("control-engines", OURS, "The two engines agree over whole runs.", "controls", "table2")
def engines(controls: Evidence, table: Evidence) -> Finding:
    pair = accuracies(controls)[0.4, "torch engine: 0.5"], accuracies(table)[0.4, "0.5"]
    _, low, high = gain(*pair)
    text = f"Torch minus fused, keep 0.5 at ε = 0.4 (paired 95% interval): {gain_text(*pair)}."
    if not low <= 0 <= high:
        return Finding("fails", text)
    if max(-low, high) > 1:
        return Finding("holds with conditions", f"{text} No gap shows, but seeds vary widely here.")
    return Finding("holds", text)


@claim(
    "control-dropout", OURS, "Table 3's last row was made without dropout.", "controls", "table3"
)
def dropout(controls: Evidence, table: Evidence) -> Finding:
    cases, gaps = {}, defaultdict(list)
    for column in ("sgd", *FRACTIONS, "oracle"):
        without, usual = cells(controls)[0.4, f"no dropout: {column}"], cells(table)[0.4, column]
        assert without.printed is not None
        assert without.paper is not None
        cases[column] = judge(without.accuracies, without.paper, without.printed.runs) != "differs"
        for name, cell in (("without", without), ("with", usual)):
            gaps[name].append(abs(statistics.fmean(cell.accuracies) - without.paper))
    without_gap, usual_gap = (statistics.fmean(gaps[name]) for name in ("without", "with"))
    return Finding(
        tally(cases, "").verdict,
        f"If we remove dropout, the mean gap to the last row falls from {usual_gap:.1f} to "
        f"{without_gap:.1f} points, and {sum(cases.values())} of {len(cases)} cells are within "
        f"tolerance. That is a lead, not a proof.",
    )


@claim(
    "combined-mnist",
    OURS,
    "On MNIST with wrong labels, the truncated step with selection works at more learning rates "
    "than either part alone.",
    "combined-mnist",
)
def combined(experiment: Evidence) -> Finding:
    works: Counter[str] = Counter()
    for cell in cells_of(experiment.runs):
        method = PARTS[cell.runs[0].spec.model == "truncated", cell.column != "sgd"]
        works[method] += min(cell.accuracies) >= GOOD_ACCURACY
    counts = dict(works)
    both = counts.pop("both")
    verdict = tally({method: both > count for method, count in counts.items()}, "").verdict
    rates = len({run.spec.learning_rate for run in experiment.runs})
    others = ", ".join(f"{count} for {method}" for method, count in counts.items())
    text = (
        f"With both, every seed reaches {GOOD_ACCURACY}% at {both} of {rates} learning rates, "
        f"against {others}."
    )
    return Finding(verdict, f"{reduction(experiment.runs[0].spec)} {text}".strip())


BEATS_SGD = "With {} label noise, MKL-SGD beats SGD on {}."
CLAIMS = [
    *(
        claim(f"mkl-table{n}", PAPER, f"The accuracies are those of Table {n}.", f"table{n}")(
            agreement
        )
        for n in (2, 3, 4)
    ),
    claim("mkl-mnist-directed", PAPER, BEATS_SGD.format("directed", "MNIST"), "table2")(over_sgd),
    claim("mkl-mnist-random", PAPER, BEATS_SGD.format("random", "MNIST"), "table3")(over_sgd),
    claim("mkl-cifar", PAPER, BEATS_SGD.format("directed", "CIFAR-10"), "table4")(over_sgd),
    generalisation,
    tuning,
    directed_noise,
    reduced_cifar,
    starvation,
    clean_labels,
    random_half,
    early_stopping,
    engines,
    dropout,
    combined,
]
