"""The figures that explain rather than measure."""

import numpy as np
import pandas as pd

from robust_sgd.names import model_name
from robust_sgd.plots import style
from robust_sgd.plots.style import Drawing

CURVE_NAMES = {"quartic": "x⁴/4", "phase": "|x² − 1|"}


def surface(table: pd.DataFrame) -> Drawing:
    figure, [[left, middle, right]] = style.panels(1, 3, 3.7, 3.2)
    heights = table.pivot(index="w2", columns="w1", values="surrogate")
    w1, w2 = np.meshgrid(heights.columns, heights.index)
    left.remove()
    left = figure.add_subplot(left.get_subplotspec(), projection="3d")
    left.plot_surface(w1, w2, heights, cmap="cividis", rstride=2, cstride=2, rasterized=True)
    ticks = {"xticks": [-1, 0, 1], "yticks": [-1, 0, 1], "xlabel": "w₁", "ylabel": "w₂"}
    left.set(title="The surrogate loss", **ticks)
    left.view_init(30, -30)
    levels = middle.contour(w1, w2, heights, [0.02, 0.06, 0.12, 0.21, 0.33, 0.5], colors=style.BLUE)
    middle.clabel(levels, fontsize=7)
    cut = table[(table.w1 + table.w2 == 1)]
    middle.plot(cut.w1, cut.w2, color=style.RED)
    middle.set(title="Its level sets", aspect="equal", **ticks)
    right.plot(cut.w1, cut.surrogate, color=style.RED)
    right.set(title="Along the red line", xlabel="w₁, with w₂ = 1 − w₁", ylabel="Surrogate loss")
    return Drawing(
        figure,
        "The expected lowest of k = 3 draws from w₁², w₂² and (w₁ + w₂)², computed exactly. "
        "A ridge runs wherever two losses swap ranks.",
    )


def landscapes(table: pd.DataFrame) -> Drawing:
    figure, [grid] = style.panels(1, 2, 4.8, 3.4, sharey=True)
    hollow = {"linestyle": "", "fillstyle": "none", "markeredgewidth": 1.6, "markersize": 11}
    looks = {
        "clean": {"label": "Clean losses", "color": style.GREEN, "linewidth": 0.9},
        "outlier": {"label": "Outlier losses", "color": style.PURPLE, "linewidth": 0.9},
        "surrogate": {"label": "Surrogate loss", "color": style.BLACK},
        "minimum": {
            "label": "Its local minima",
            "color": style.BLACK,
            "marker": "o",
            "linestyle": "",
        },
        "mkl": {"label": "MKL-SGD from w = 1", "color": style.BLUE, "marker": "o", **hollow},
        "sgd": {"label": "SGD", "color": style.RED, "marker": "s", **hollow},
    }
    for axes, ((outliers, most, bound), rows) in zip(
        grid, table.groupby(["outliers", "p_max", "bound"]), strict=True
    ):
        outcome = "< {:.2f}: Condition 1 holds" if most < bound else "> {:.2f}: Condition 1 fails"
        title = f"{outliers} of 10 samples at w = 1\n" + r"$\hat p_{max}$" + f" = {most:.2f} "
        axes.set(title=title + outcome.format(bound), xlabel="w", ylim=(0, 0.62))
        for (series, _), line in rows.groupby(["series", "curvature"], sort=False, dropna=False):
            axes.plot(line.x, line.y, **looks[series])
    grid[0].set_ylabel("Loss")
    return Drawing(
        figure,
        "Losses l·(w − c)² with l = 1 or 1.5, so κ = 1.5; k = 2. The clean optimum is w = 0. "
        "On the right MKL-SGD, started among the outliers, ends further from it than SGD.",
    )


def models(table: pd.DataFrame) -> Drawing:
    groups = table.groupby(["model", "loss"], sort=False)
    figure, grid = style.wrapped_panels(len(groups), sharey=True, height=2.5)
    for axes, ((model, loss), rows) in zip(grid, groups, strict=True):
        series = {name: (line.x, line.y) for name, line in rows.groupby("series")}
        color = style.method_look(model)["color"]
        name = "Linear (SGD)" if model == "linear" else model_name(model)
        axes.set(
            title=f"{name} model of {CURVE_NAMES[loss]}", xlabel="x", ylabel="Loss", ylim=(-2, 4)
        )
        axes.plot(*series["loss"], color="#BBBBBB", linewidth=4, label="The loss")
        axes.plot(*series["model"], color=color)
        axes.plot(*series["start"], "o", color=style.BLACK, label="The iterate")
        axes.plot(*series["next"], "o", color=style.BLACK, fillstyle="none", label="The next one")
    return Drawing(figure, "Each thin line is a model, taken at x = 1.5. The step size is 1.")


def divergence(table: pd.DataFrame) -> Drawing:
    figure, [[left, right]] = style.panels(1, 2, 4.2, 3.1)
    x = np.linspace(-6.3, 6.3, 200)
    left.plot(x, x**4 / 4, color="#BBBBBB", linewidth=4, label="x⁴/4")
    left.set(xlabel="x", ylabel="Loss", xlim=(-7, 7), ylim=(-20, 400))
    right.set(xlabel="Step", ylabel="|x|", yscale="log")
    for (model, status), run in table.groupby(["model", "status"], sort=False):
        label = model_name(model) + " (diverged)" * (status == "diverged")
        look = style.method_look(model) | {"label": label, "fillstyle": "none"}
        near = run.iterate.head(3)
        left.plot(near, near**4 / 4, **look)
        right.plot(run.step, run.iterate.abs(), **look)
    return Drawing(figure, "From x = 2, with step sizes t^−0.6. Left: the first two steps.")


def moreau(table: pd.DataFrame) -> Drawing:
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
