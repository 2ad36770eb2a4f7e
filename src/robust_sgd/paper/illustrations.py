"""The sources' figures that explain rather than measure. They need no records."""

import numpy as np
import pandas as pd

from robust_sgd.analysis import style
from robust_sgd.analysis.results import Result
from robust_sgd.analysis.style import Drawing
from robust_sgd.analysis.tables import Table, line_table
from robust_sgd.convex import Surrogate, pick_probabilities, solve, step
from robust_sgd.convex.definitions import loss_and_gradient, model_function
from robust_sgd.convex.models import MODELS
from robust_sgd.study.convex_methods import ConvexMethod


def surface_table() -> Table:
    """The surrogate loss for k = 3, of three samples whose losses all vanish at the origin."""
    surrogate = Surrogate([[1, 0], [0, 1], [1, 1]], [0, 0, 0], k=3)
    axis = np.arange(-32, 33) / 32
    rows = [(w1, w2, round(surrogate.value([w1, w2]), 6)) for w1 in axis for w2 in axis]
    return Table(pd.DataFrame(rows, columns=["w1", "w2", "surrogate"]))


def draw_surface(table: pd.DataFrame) -> Drawing:
    figure, [[left, middle, right]] = style.panels(1, 3, 3.7, 3.2)
    heights = table.pivot(index="w2", columns="w1", values="surrogate")
    w1, w2 = np.meshgrid(heights.columns, heights.index)
    left.remove()
    left = figure.add_subplot(left.get_subplotspec(), projection="3d")
    left.plot_surface(w1, w2, heights, cmap="cividis", rstride=2, cstride=2, rasterized=True)
    ticks = {"xticks": [-1, 0, 1], "yticks": [-1, 0, 1], "xlabel": "w₁", "ylabel": "w₂"}
    left.set(title="The surrogate loss", **ticks)
    left.view_init(30, -30)
    left.set_box_aspect(None, zoom=0.85)
    levels = middle.contour(w1, w2, heights, [0.02, 0.06, 0.12, 0.21, 0.33, 0.5], colors=style.BLUE)
    places = [(w, -w / 8) for w in (-0.2, -0.5, -0.85)]
    middle.clabel(levels, fontsize="x-small", manual=places)
    cut = table[(table.w1 + table.w2 == 1)]
    middle.plot(cut.w1, cut.w2, color=style.RED)
    middle.set(title="Its level sets", aspect="equal", **ticks | {"xticks": [-0.5, 0, 0.5]})
    right.plot(cut.w1, cut.surrogate, color=style.RED)
    right.set(title="Along the red line", xlabel="w₁, with w₂ = 1 − w₁", ylabel="Surrogate loss")
    return Drawing(figure)


CONDITION_1 = 1 / (1 + 1.5**1.5)
"""The largest chance of an outlier that the paper's Condition 1 allows at κ = 1.5."""


def landscapes_table() -> Table:
    """The surrogate of ten losses l·(w − c)², with clean samples at c = 0 and outliers at c = 1."""
    parts: list[dict[str, object]] = []
    w = np.linspace(-0.2, 1.2, 281)
    for outliers in (1, 4):
        centres = np.arange(10) >= 10 - outliers
        curvatures = np.where(centres, 1.5, 1)
        surrogate = Surrogate.bowls(centres, k=2, weights=curvatures)
        most = pick_probabilities(10, 2)[:outliers].sum()
        case = {"outliers": outliers, "p_max": round(most, 6), "bound": round(CONDITION_1, 6)}
        for centre, curvature in sorted(set(zip(centres, curvatures, strict=True))):
            series = {"series": "outlier" if centre else "clean", "curvature": curvature}
            parts.append(case | series | {"x": w, "y": curvature * (w - centre) ** 2})
        a = np.sqrt(2 * curvatures)  # the solver's squared loss has a factor ½
        slow = {"stepsize": 1e-4, "decay": 0, "steps": 400_000, "start": [1]}
        run = solve(a[:, None], a * centres, "squared", "linear", k=2, **slow)
        points = {
            "surrogate": w,
            "minimum": surrogate.stationary_points()[:, 0],
            "mkl": run.moving_average,
            "sgd": Surrogate.bowls(centres, k=1, weights=curvatures).stationary_points()[:, 0],
        }
        for name, x in points.items():
            parts.append(case | {"series": name, "x": x, "y": [surrogate.value([v]) for v in x]})
    return line_table(*parts)


def draw_landscapes(table: pd.DataFrame) -> Drawing:
    figure, [grid] = style.panels(1, 2, 4.8, 3.4, sharey=True)
    hollow = {"linestyle": "", "fillstyle": "none", "markeredgewidth": 1.6, "markersize": 11}
    looks = {
        "clean": {"label": "A clean loss", "color": style.GREEN, "linewidth": 0.9},
        "outlier": {"label": "An outlier's loss", "color": style.PURPLE, "linewidth": 0.9},
        "surrogate": {"label": "Surrogate loss", "color": style.BLACK},
        "minimum": {"label": "Its local minima", "color": style.BLACK, "marker": "o", "ls": ""},
        "mkl": {"label": "MKL-SGD from w = 1", "color": style.BLUE, "marker": "o", **hollow},
        "sgd": {"label": "SGD", "color": style.RED, "marker": "s", **hollow},
    }
    cases = table.groupby(["outliers", "p_max", "bound"])
    for axes, ((outliers, most, bound), rows) in zip(grid, cases, strict=True):
        outcome = "< {:.2f}:\nCondition 1 holds" if most < bound else "> {:.2f}:\nCondition 1 fails"
        title = f"{outliers} of 10 samples at w = 1\nLargest chance of an outlier {most:.2f} "
        axes.set(title=title + outcome.format(bound), xlabel="w", ylim=(0, 0.62))
        for series, line in rows.groupby("series", sort=False):
            axes.plot(line.x, line.y, **looks[series])
    grid[0].set_ylabel("Loss")
    return Drawing(figure)


CURVE_NAMES = {"quartic": "x⁴/4", "phase": "|x² − 1|"}


def models_table() -> Table:
    """Tabulate each aProx model of a loss around x = 1.5, and the step that the model takes.

    The loss is x⁴/4. Prox-linear uses |x² − 1|, on which it differs from the proximal model.
    """
    parts: list[dict[str, object]] = []
    x, a, grid = np.array([1.5]), np.ones(1), np.linspace(-2.2, 2.2, 221)
    for model in MODELS:
        loss, b = ("phase", 1.0) if model == "prox_linear" else ("quartic", 0.0)
        where = {"model": model, "loss": loss}
        modelled = model_function(x, a, b, 1, loss, model)
        heights = list(map(modelled, grid[:, None]))
        parts.append(where | {"series": "model", "x": grid, "y": heights})
        on_the_loss = {"loss": grid, "start": x, "next": step(x, a, b, 1, loss, model)}
        for name, points in on_the_loss.items():
            values = [loss_and_gradient(y, a, b, loss)[0] for y in points[:, None]]
            parts.append(where | {"series": name, "x": points, "y": values})
    return line_table(*parts)


def draw_models(table: pd.DataFrame) -> Drawing:
    groups = table.groupby(["model", "loss"], sort=False)
    figure, grid = style.wrapped_panels(len(groups), sharey=True, height=2.5)
    for axes, ((model, loss), rows) in zip(grid, groups, strict=True):
        series = {name: (line.x, line.y) for name, line in rows.groupby("series")}
        color = style.convex_look(model)["color"]
        name = "Linear (SGD)" if model == "linear" else ConvexMethod(model).label
        axes.set_title(f"{name} model of {CURVE_NAMES[loss]}")
        axes.set(xlabel="x", ylabel="Loss", ylim=(-2, 4))
        axes.plot(*series["loss"], color="#BBBBBB", linewidth=4, label="The loss")
        axes.plot(*series["model"], color=color)
        axes.plot(*series["start"], "o", color=style.BLACK, label="The iterate")
        axes.plot(*series["next"], "o", color=style.BLACK, fillstyle="none", label="The next one")
    return Drawing(figure, "Each thin line is a model, taken at x = 1.5. The step size is 1.")


def divergence_table() -> Table:
    """The iterates of three models on x⁴/4, from x = 2 and with step sizes t^−0.6."""
    parts: list[dict[str, object]] = []
    for model, steps in {"linear": 4, "truncated": 10, "proximal": 10}.items():
        every = range(1, steps + 1)
        run = solve([[1]], [0], "quartic", model, steps=steps, start=[2], record=every)
        iterates = [float(f"{x:.6g}") for x in (2, *run.path[:, 0])]
        parts.append({"model": model, "status": run.status, "x": range(steps + 1), "y": iterates})
    return Table(line_table(*parts).tidy.rename(columns={"x": "step", "y": "iterate"}))


def draw_divergence(table: pd.DataFrame) -> Drawing:
    figure, [[left, right]] = style.panels(1, 2, 4.2, 3.1)
    x = np.linspace(-6.3, 6.3, 200)
    left.plot(x, x**4 / 4, color="#BBBBBB", linewidth=4, label="x⁴/4")
    left.set(xlabel="x", ylabel="Loss", xlim=(-7, 7), ylim=(-20, 400))
    right.set(xlabel="Step", ylabel="|x|", yscale="log")
    for (model, status), run in table.groupby(["model", "status"], sort=False):
        label = ConvexMethod(model).label
        if status == "diverged":
            label += " (diverged)"
        look = style.convex_look(model) | {"label": label, "fillstyle": "none"}
        near = run.iterate.head(3)
        left.plot(near, near**4 / 4, **look)
        right.plot(run.step, run.iterate.abs(), **look)
    return Drawing(figure, "From x = 2, with step sizes t^−0.6. Left: the first two steps.")


def moreau_table() -> Table:
    """Tabulate the Moreau envelope of |x| and its slope, using the solver's proximal step."""
    parts: list[dict[str, object]] = []
    x = np.linspace(-2, 2, 161)
    for lam in (1, 2):
        near = np.array([step([each], [1], 0, 1 / lam, "absolute", "proximal")[0] for each in x])
        curves = {"envelope": abs(near) + lam / 2 * (near - x) ** 2, "slope": lam * (x - near)}
        parts += [{"lam": lam, "series": name, "x": x, "y": y} for name, y in curves.items()]
    return line_table(*parts)


def draw_moreau(table: pd.DataFrame) -> Drawing:
    figure, [[left, right]] = style.panels(1, 2, 4.2, 3.0)
    x = table.x.drop_duplicates()
    left.plot(x, x.abs(), color="#BBBBBB", linewidth=4, label="|x|")
    left.set(xlabel="x", ylabel="Envelope")
    right.set(xlabel="x", ylabel="Its slope", ylim=(-2.2, 2.2))
    for (lam, rows), color in zip(table.groupby("lam"), (style.SKY, style.BLUE), strict=True):
        for axes, series in ((left, "envelope"), (right, "slope")):
            line = rows[rows.series == series]
            axes.plot(line.x, line.y, color=color, label=f"λ = {lam}")
        right.plot(x, lam * x, ":", color=style.GREY, zorder=1, label="λx, as in the talk")
    return Drawing(figure, "Computed from the solver's proximal step.")


RESULTS = [
    Result("mkl-fig1", surface_table, draw_surface),
    Result("mkl-fig2", landscapes_table, draw_landscapes),
    Result("aprox-models", models_table, draw_models),
    Result("aprox-divergence", divergence_table, draw_divergence),
    Result("aprox-moreau", moreau_table, draw_moreau),
]
