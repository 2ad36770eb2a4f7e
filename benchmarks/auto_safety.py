"""Set `auto` against SGD on data where it could do harm: classes that overlap or are rare.

It writes each data set and a study into a folder, runs that, and prints auto's paired gain.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn import datasets

from robust_sgd import load_records

ROWS, TRAINING_ROWS = 6000, 2000


def grades(rng, cuts):
    x = rng.normal(size=(ROWS, 10))
    score = x[:, 0] + 1.2 * rng.normal(size=ROWS)
    return x, np.searchsorted(np.quantile(score, cuts), score)


def gaussians(rng, shares, distance):
    y = rng.choice(len(shares), ROWS, p=shares)
    return rng.normal(size=(ROWS, 10)) + distance / np.sqrt(2) * np.eye(10)[y], y


def mixtures(classes, weights=None):
    options = {"n_informative": 8, "n_classes": classes, "weights": weights, "flip_y": 0}
    return datasets.make_classification(ROWS, 20, random_state=0, **options)


def thirds(x, quantity):
    return x, np.searchsorted(np.quantile(quantity, [1 / 3, 2 / 3]), quantity)


def data_sets():
    """The first five are of the kinds that `auto` was developed on, and the rest are not."""
    rng = np.random.default_rng(0)
    return {
        "unequal-grades": grades(rng, [0.01, 0.04, 0.47, 0.87, 0.99]),
        "two-gaussians": gaussians(rng, [0.5, 0.5], 1.5),
        "rare-gaussian": gaussians(rng, [0.7, 0.28, 0.02], 2.8),
        "rare-mixture": mixtures(4, [0.6, 0.25, 0.12, 0.03]),
        "ten-mixtures": mixtures(10),
        "moons": datasets.make_moons(ROWS, noise=0.35, random_state=0),
        "nested-shells": datasets.make_gaussian_quantiles(
            n_samples=ROWS, n_features=5, random_state=0
        ),
        "friedman-thirds": thirds(*datasets.make_friedman1(ROWS, noise=2, random_state=0)),
        "breast-cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes-thirds": thirds(*datasets.load_diabetes(return_X_y=True)),
    }


def write_study(folder, seeds):
    study = {}
    for name, (x, y) in data_sets().items():
        order = np.random.default_rng(0).permutation(len(y))
        train, test = np.split(order, [min(TRAINING_ROWS, len(y) * 2 // 3)])
        arrays = {"x_train": x[train], "y_train": y[train], "x_test": x[test], "y_test": y[test]}
        np.savez(folder / f"{name}.npz", **arrays)
        study[name] = {"dataset": f"{name}.npz", "noise": "random", "eps": [0, 0.2, 0.4]}
        study[name] |= {"columns": ["sgd", "auto"], "epochs": 20, "seeds": seeds}
    (folder / "study.yaml").write_text(json.dumps(study))
    return list(study)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    with TemporaryDirectory() as name:
        folder, config = Path(name), Path(name, "study.yaml")
        names = write_study(folder, parser.parse_args().seeds)
        command = ["reproduce", "--config-file", config, "--directory", folder]
        subprocess.run(
            [sys.executable, "-m", "robust_sgd", *command], check=True, stdout=sys.stderr
        )
        print("Data: at ε = 0, 0.2 and 0.4, SGD's accuracy and auto's gain")
        for name in names:
            means = load_records(name, config, folder).pivot_table("test_accuracy", "eps", "name")
            cells = (f"{row.sgd:7.1f} {row.auto - row.sgd:+5.1f}" for row in means.itertuples())
            print(f"{name:18}", *cells)


if __name__ == "__main__":
    main()
