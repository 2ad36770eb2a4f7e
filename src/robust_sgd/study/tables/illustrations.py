"""The numbers of the figures that explain rather than measure. They need no records."""

import numpy as np
import pandas as pd

from robust_sgd.convex import Surrogate, pick_probabilities, solve, step
from robust_sgd.convex.definitions import loss_and_gradient, model_function
from robust_sgd.convex.models import MODELS
from robust_sgd.study.tables.table import Table


def long_form(*parts: dict[str, object]) -> Table:
    frames = (pd.DataFrame({**part, "x": np.atleast_1d(np.asarray(part["x"]))}) for part in parts)
    tidy = pd.concat(frames)
    tidy[["x", "y"]] = tidy[["x", "y"]].astype(float).round(6) + 0.0
    return Table(tidy)


def surface() -> Table:
    """Three noiseless samples that all vanish at the origin, and k = 3."""
    surrogate = Surrogate([[1, 0], [0, 1], [1, 1]], [0, 0, 0], k=3)
    axis = np.arange(-32, 33) / 32
    rows = [(w1, w2, round(surrogate.value([w1, w2]), 6)) for w1 in axis for w2 in axis]
    return Table(pd.DataFrame(rows, columns=["w1", "w2", "surrogate"]))


def landscapes() -> Table:
    """Ten scalar losses l·(w − c)² with l = 1 or 1.5: clean at c = 0, outliers at c = 1. k = 2."""
    parts: list[dict[str, object]] = []
    w = np.linspace(-0.2, 1.2, 281)
    for outliers in (1, 4):
        centres, curvatures = np.arange(10) >= 10 - outliers, np.resize([1, 1.5], 10)
        surrogate = Surrogate.bowls(centres, k=2, weights=curvatures)
        most = pick_probabilities(10, 2)[:outliers].sum()
        case = {
            "outliers": outliers,
            "p_max": round(most, 6),
            "bound": round(1 / (1 + 1.5**1.5), 6),
        }
        for centre, curvature in sorted(set(zip(centres, curvatures, strict=True))):
            series = {"series": "outlier" if centre else "clean", "curvature": curvature}
            parts.append(case | series | {"x": w, "y": curvature * (w - centre) ** 2})
        a = np.sqrt(2 * curvatures)  # the solver's squared loss has a factor ½
        slow = {"stepsize": 1e-4, "decay": 0, "steps": 400_000, "start": [1]}
        run = solve(a[:, None], a * centres, "squared", "linear", k=2, **slow)  # type: ignore[arg-type]
        points = {
            "surrogate": w,
            "minimum": surrogate.stationary_points()[:, 0],
            "mkl": run.moving_average,
            "sgd": Surrogate.bowls(centres, k=1, weights=curvatures).stationary_points()[:, 0],
        }
        for name, x in points.items():
            parts.append(case | {"series": name, "x": x, "y": [surrogate.value([v]) for v in x]})
    return long_form(*parts)


def models() -> Table:
    """Each model at x = 1.5 with α = 1. Prox-linear gets a loss on which it is not proximal."""
    parts: list[dict[str, object]] = []
    x, a, grid = np.array([1.5]), np.ones(1), np.linspace(-2.2, 2.2, 221)
    for model in MODELS:
        loss, b = ("phase", 1.0) if model == "prox_linear" else ("quartic", 0.0)
        where = {"model": model, "loss": loss}
        modelled = model_function(x, a, b, 1, loss, model)
        parts.append(
            where | {"series": "model", "x": grid, "y": [modelled(y) for y in grid[:, None]]}
        )
        for name, points in {
            "loss": grid,
            "start": x,
            "next": step(x, a, b, 1, loss, model),
        }.items():
            values = [loss_and_gradient(y, a, b, loss)[0] for y in points[:, None]]
            parts.append(where | {"series": name, "x": points, "y": values})
    return long_form(*parts)


def divergence() -> Table:
    """x⁴/4 from x = 2, with steps t^−0.6."""
    parts: list[dict[str, object]] = []
    for model, steps in {"linear": 4, "truncated": 10, "proximal": 10}.items():
        run = solve(
            [[1]], [0], "quartic", model, steps=steps, start=[2], record=range(1, steps + 1)
        )
        iterates = [float(f"{x:.6g}") for x in (2, *run.path[:, 0])]
        parts.append({"model": model, "status": run.status, "x": range(steps + 1), "y": iterates})
    return Table(long_form(*parts).tidy.rename(columns={"x": "step", "y": "iterate"}))


def moreau() -> Table:
    """The envelope of |x| and its slope, from the solver's proximal step."""
    parts: list[dict[str, object]] = []
    x = np.linspace(-2, 2, 161)
    for lam in (1, 2):
        near = np.array([step([each], [1], 0, 1 / lam, "absolute", "proximal")[0] for each in x])
        curves = {"envelope": abs(near) + lam / 2 * (near - x) ** 2, "slope": lam * (x - near)}
        parts += [{"lam": lam, "series": name, "x": x, "y": y} for name, y in curves.items()]
    return long_form(*parts)
