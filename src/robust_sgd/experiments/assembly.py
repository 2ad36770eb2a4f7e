"""Build a run's method from its spec."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robust_sgd.common.errors import UserError
from robust_sgd.datasets.noise import is_simulated, nominal_rate
from robust_sgd.networks.engine import Rule
from robust_sgd.networks.method import Method, Task, overrides
from robust_sgd.networks.own_code import CheckedHook, class_named
from robust_sgd.networks.training import cosine_decay, step_decay
from robust_sgd.own.loading import place_of

if TYPE_CHECKING:
    from robust_sgd.experiments.labelling import Data
    from robust_sgd.records.specs import Spec


def method_class(spec: Spec) -> type[Method]:
    recipe = spec.method
    return class_named(recipe.own_class) if recipe.own_class else recipe.kind


def learning_rates(spec: Spec) -> list[float]:
    if spec.schedule == "cosine":
        return cosine_decay(spec.learning_rate, spec.epochs, spec.decay_power)
    steps = spec.decay_factor, spec.decay_every
    return step_decay(spec.learning_rate, *steps, spec.epochs, spec.decay_power)


def task_for(spec: Spec, data: Data, trained: slice, device: str) -> Task:
    """A method gets the truth about the labels only if it says that it is told it."""
    task = Task(data.training.labels[trained], data.classes, learning_rates(spec), device)
    told = method_class(spec).told
    if told == "nothing":
        return task
    if data.wrong is None:
        raise UserError(f"{spec.method.label} must be told {told}, which is unknown here")
    wrong = data.wrong[trained]
    if told == "which labels are wrong":
        return task._replace(wrong=wrong)
    rate = nominal = float(wrong.mean())
    if is_simulated(spec.noise):
        nominal = nominal_rate(spec.noise, spec.eps, data.classes)
    return task._replace(noise_rate=rate, nominal_rate=nominal)


def method_for(spec: Spec, task: Task) -> Method:
    share = spec.method.kept_share
    parameters = dict(spec.parameters) | ({"keep": share} if share else {})
    method = method_class(spec)(task, **parameters)
    if not hasattr(method, "learning_rates"):
        raise UserError(f"{place_of(spec.column)} must call super().__init__(task)")
    return method


def rule_for(spec: Spec, method: Method) -> Rule:
    """A column's `loss` and `select` take the place of the method's own hooks."""
    recipe, task = spec.method, method.task
    loss_from, select_from = method, method if overrides(type(method), "select") else None
    if name := recipe.own_class:
        loss_from = CheckedHook(task, place_of(name, "loss"), method.loss)
        select_from = select_from and CheckedHook(task, place_of(name, "select"), method.select)
    if recipe.loss_kind:
        loss_from = recipe.loss_kind(task)
    if recipe.own_loss:
        loss_from = CheckedHook.of_function(task, recipe.own_loss)
    if recipe.own_select:
        select_from = CheckedHook.of_function(task, recipe.own_select)
    step = spec.model, spec.momentum, spec.weight_decay, spec.one_pass
    return Rule(loss_from, select_from, 0, *step)
