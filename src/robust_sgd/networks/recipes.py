"""From the names in a config to the methods that they stand for.

A column names an entry of `METHODS`, a user's class, or a number: the fraction of each batch that
MKL-SGD keeps.
"""

from dataclasses import dataclass

from robust_sgd.networks.engine import Model
from robust_sgd.networks.method import Method, Told, overrides
from robust_sgd.networks.methods import LOSSES, METHODS, ORACLE, ORACLES, SELECTIONS, SGD

STEP_WORDS = {"adam": "Adam", "truncated_adagrad": "truncated AdaGrad"}


@dataclass(frozen=True)
class Recipe:
    """What is known of a run's method without running any of the user's code."""

    kind: type[Method]
    """For a user's class it is `Method`, and `own_class` has the name."""
    kept_share: float | None = None
    own_class: str | None = None
    loss_kind: type[Method] | None = None
    """A built-in method whose loss replaces that of `kind`."""
    own_loss: str | None = None
    own_select: str | None = None
    warmup: int = 0
    """For how many epochs whole batches are kept."""
    model: Model = "linear"

    @property
    def label(self) -> str:
        """Its name in tables and figures."""
        title = self.own_class or self.kind.title.format(keep=self.kept_share)
        loss = self.own_loss or (self.loss_kind and self.loss_kind.title.lower())
        parts = title, self.own_select, loss, self.warmup and f"warm-up {self.warmup}"
        label = ", ".join(str(part) for part in parts if part)
        step = STEP_WORDS.get(self.model, self.model)
        return label if self.model == "linear" else f"{label} ({step})"

    @property
    def told(self) -> Told:
        return self.kind.told

    @property
    def selects(self) -> bool:
        """Whether it leaves out samples by its own judgement, which the oracle does not."""
        return bool(self.kind.judges or overrides(self.kind, "select") or self.own_select)

    @property
    def kinds(self) -> list[type[Method]]:
        """The built-in methods whose code it runs."""
        return [self.kind, self.loss_kind] if self.loss_kind else [self.kind]


def is_own(name: str | None) -> bool:
    return "@" in (name or "")


def canonical_name(value: object) -> str:
    """`SGD` and `1.0` are "sgd"; `0.60` and `6e-1` are "0.6"."""
    text = str(value).strip().lower()
    if text in METHODS:
        return text
    if text in SELECTIONS:
        raise ValueError(f"write it as {{name: mine, keep: 0.5, selection: {text}}}")
    try:
        keep = float(text)
    except ValueError:
        keep = 0
    if not 0 < keep <= 1:
        raise ValueError(f"{value!r} is not {', '.join(METHODS)} or a kept fraction in (0, 1]")
    return SGD if keep == 1 else str(keep)


def name_in_id(name: str) -> str:
    return name if name in METHODS or is_own(name) else f"keep{name}"


def recipe_for(
    name: str,
    selection: str = "lowest",
    model: Model = "linear",
    warmup: int = 0,
    loss: str | None = None,
    select: str | None = None,
    oracle: str = "clean_samples",
) -> Recipe:
    """The recipe of a canonical name, with the settings that modify it.

    `loss` names one of `LOSSES` or a user's function, and `select` a user's function.
    """
    kept_share = None if name in METHODS or is_own(name) else float(name)
    kind = SELECTIONS[selection] if kept_share else METHODS.get(name, Method)
    return Recipe(
        ORACLES[oracle] if name == ORACLE else kind,
        kept_share,
        own_class=name if is_own(name) else None,
        loss_kind=LOSSES.get(loss or ""),
        own_loss=loss if is_own(loss) else None,
        own_select=select,
        warmup=warmup if kept_share or select or is_own(name) else 0,
        model=model,
    )
