"""A user's `Method`, a column's own settings, and code that remembers or draws."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from robust_sgd import load_records
from robust_sgd.analysis.network_tables import accuracy_table
from robust_sgd.common.errors import UserError
from robust_sgd.common.workspace import HOME
from robust_sgd.experiments.resuming import Checkpoints
from robust_sgd.experiments.run_data import load_data
from robust_sgd.networks.autograd import modules
from robust_sgd.records.formats import read_record
from robust_sgd.workflow.jobs.training import train_network
from robust_sgd.workflow.options import Options
from robust_sgd.workflow.plan import Plan

CODE = """
import random

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from robust_sgd.networks import LabelFilter, Method

CALLS = 0


class Mine(Method):
    def __init__(self, task, strength=1.0):
        super().__init__(task)
        self.strength = strength
        self.seen = torch.rand(len(task.labels), device=task.device)
        self.sizes, self.filter = [np.float32(1)], LabelFilter(task.labels)

    def loss(self, logits, batch):
        self.seen[batch.indices] += batch.stepping
        weights = 1 + self.strength * self.sizes[-1] / self.seen[batch.indices].clamp(min=1)
        return weights * super().loss(logits, batch)

    def select(self, losses, batch):
        return losses.argsort()[: 9 - batch.epoch]

    def end_epoch(self, network):
        self.sizes.append(self.sizes[-1] * np.random.rand())
        self.filter.update(network.logits)
        self.suspicion = torch.as_tensor(self.filter.suspicion)
        self.kept = self.suspicion < self.suspicion.quantile(0.8)


class WithAGenerator(Method):
    def __init__(self, task):
        super().__init__(task)
        self.rng = np.random.default_rng(0)

    def loss(self, logits, batch):
        return self.rng.random() * super().loss(logits, batch)


def counting(logits, labels):
    global CALLS
    CALLS += 1
    return cross_entropy(logits, labels, reduction="none") * (1 + CALLS % 7)


def remembering(logits, labels, calls=[]):
    calls.append(1)
    return cross_entropy(logits, labels, reduction="none") * (1 + len(calls) % 7)


class Annealed(torch.nn.Linear):
    passes = 0

    def forward(self, x):
        self.passes += self.training
        return super().forward(x) * (1 + self.passes / 10)


def annealed(shape, classes):
    return Annealed(shape[0], classes)


def drawing(shape, classes):
    network = torch.nn.Linear(shape[0], classes)
    network.weight.data[:] = torch.tensor([[np.random.rand()], [random.random()]])
    return network


def mask(losses, labels):
    return (losses < losses.mean()).int()


def nothing(losses, labels):
    return []
"""


class Killed(BaseException):
    pass


@pytest.fixture
def study(workspace):
    """Writes an entry with these columns, and returns its evidence."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    true, names = (x[:, 0] > 0).astype(int), np.array(["=a", "b"])
    given = true ^ (rng.random(200) < 0.2)
    np.savez(
        workspace.root / "known.npz", x_train=x, y_train=names[given], y_train_true=names[true]
    )
    np.savez(workspace.root / "unknown.npz", x_train=x, y_train=given)
    table = pd.DataFrame(x).assign(label=names[given], truth=names[true], note="text")
    table.to_csv(workspace.root / "known.csv", index=False)
    (workspace.root / "mine.py").write_text(CODE)

    def write(columns, dataset="known.npz", more="seeds: 1"):
        entry = f"dataset: {dataset}, noise: given, epochs: 4, {more}, columns: [{columns}]"
        (file := workspace.root / "mine.yaml").write_text(f"study: {{{entry}}}")
        return Plan(workspace, Options(experiments=file)).evidence["study"]

    return write


def trained(workspace, run):
    path = run.path_in(workspace.runs)
    train_network(workspace, run.spec, run.engine, "cpu", path, run.own_files)
    return read_record(path)


@pytest.mark.parametrize(
    ("column", "resumes"),
    [
        ("method: mine.py:Mine, validation: 0.1, momentum: 0.5", True),
        ("method: mine.py:WithAGenerator", False),
        ("loss: mine.py:counting", False),
        ("loss: mine.py:remembering", False),
        ("architecture: mine.py:annealed", False),
    ],
)
def test_a_killed_run_ends_with_the_same_numbers(study, workspace, monkeypatch, column, resumes):
    [run] = study(f"{{name: mine, {column}}}").runs
    whole = trained(workspace, run)

    def die_in_the_third_epoch(training):
        if training.history.epochs == 2:
            raise Killed
        return ""

    with monkeypatch.context() as patch:
        patch.setattr("robust_sgd.experiments.resuming.epoch_line", die_in_the_third_epoch)
        with pytest.raises(Killed):
            trained(workspace, run)
    assert bool(Checkpoints(run.path_in(workspace.runs), run.spec).found()) == resumes
    assert trained(workspace, run).metrics == whole.metrics
    assert ("resuming" in workspace.log_of(run.path_in(workspace.runs)).read_text()) == resumes


def test_lists_in_a_column_make_a_column_for_each_value(study, workspace):
    column = "{name: mine, method: mine.py:Mine, parameters: {strength: [1, 3]}, epochs: [1, 2]}"
    runs = study(
        f"sgd, {column}, {{name: elr, learning_rate: 0.1, parameters: {{beta: 0.7}}}}"
    ).runs
    swept = [
        f"mine strength={strength} epochs={epochs}" for strength in (1, 3) for epochs in (1, 2)
    ]
    assert [run.label for run in runs] == ["SGD", *swept, "ELR"]
    assert [run.spec.learning_rate for run in runs] == [0.05] * 5 + [0.1]
    assert runs[-1].spec.parameters == ()  # which is ELR's default
    records = [trained(workspace, run) for run in runs]
    assert [record.spec for record in records] == [run.spec for run in runs]
    assert len({record.metrics.test_loss for record in records}) == 6


def test_the_manuals_method_trains(study, workspace):
    page = (HOME / "docs/own-experiments.md").read_text("utf-8")
    (workspace.root / "mine.py").write_text(page.split("```python\n")[1].split("```")[0])
    [run] = study("{method: mine.py:Mine, epochs: 20}").runs
    assert trained(workspace, run).metrics.auc > 0.9


def test_global_generators_differ_by_seed_and_repeat(study, workspace):
    column = "{name: mine, architecture: mine.py:drawing, learning_rate: 1e-30, save_weights: true}"
    runs, weights = study(column, more="seeds: 2").runs, []
    for run in (*runs, runs[0]):
        trained(workspace, run)
        weights.append(torch.load(run.path_in(workspace.runs).with_suffix(".weights.pt"))["weight"])
    assert (weights[0] != weights[1]).all()
    assert torch.equal(weights[0], weights[2])


def test_saved_weights_are_a_plain_state_dict_of_the_tested_epoch(study, workspace):
    [run] = study("{name: coteaching, momentum: 0.5, validation: 0.2, save_weights: true}").runs
    record, network = trained(workspace, run), modules.mlp((3,), 2, 64, 0.5).eval()
    network.load_state_dict(torch.load(run.path_in(workspace.runs).with_suffix(".weights.pt")))
    inputs, labels = map(torch.tensor, load_data(run.spec, workspace.downloads).test)
    loss = torch.nn.functional.cross_entropy(network(inputs), labels).item()
    assert loss == pytest.approx(record.metrics.test_loss, abs=1e-5)


@pytest.mark.parametrize(
    "data", ["known.npz", "known.csv, target: label, true_target: Truth, ignore: note"]
)
def test_true_labels_score_a_method_and_stand_beside_its_suspicion(study, workspace, data):
    mine, oracle = study("{method: mine.py:Mine}, oracle", data).runs
    assert trained(workspace, oracle).metrics.test_accuracy > 90  # so the test labels are true
    metrics = trained(workspace, mine).metrics
    samples = pd.read_csv(mine.path_in(workspace.runs).with_suffix(".samples.csv"))
    assert list(samples) == ["row", "label", "true_label", "suspicion", "kept", "margin"]
    assert set(samples.label) == {"'=a", "b"}
    wrong = samples.label != samples.true_label
    assert metrics.noise_rate == pytest.approx(wrong.mean())
    assert metrics.precision == pytest.approx(wrong[~samples.kept].mean())
    runs = load_records("study", workspace.root / "mine.yaml", workspace.root)
    assert runs.auc[0] == metrics.auc == pytest.approx(roc_auc_score(wrong, samples.suspicion))
    assert runs.margin_auc[0] == pytest.approx(roc_auc_score(wrong, -samples.margin))
    assert np.isnan(runs.auc[1])


def test_given_labels_have_no_rate(study, workspace):
    trained(workspace, *study("sgd", "unknown.npz").runs)
    evidence = study("sgd", "unknown.npz")
    assert evidence.frame[["noise_rate", "clean_share"]].isna().all(axis=None)
    sheet = accuracy_table(evidence).sheet
    assert (sheet.header[0], sheet.blocks[0][0][0]) == ("Labels", "given")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("select: mine.py:mask", "not a mask of 0 and 1"),
        ("select: mine.py:nothing", "never took a step"),
        ("method: mine.py:mask", "must be a subclass of robust_sgd.networks.Method"),
        ("method: mine.py:Mine, parameters: {power: 2}", "unexpected keyword argument 'power'"),
        ("method: elr, parameters: {power: 2}", "ELR has only strength and beta, and no power"),
        ("method: elr, parameters: {beta: 2}", "0 ≤ beta < 1"),
        ("method: elr, keep: elr", "two spellings"),
        ("learning_rate: -1", "columns: mine: learning_rate: .* greater than 0"),
        ("learning_rate: true", "true or false is no value"),
        ("learning_rat: 1", "learning_rat"),
        ("noise: pair", "all columns of a row share it"),
        ("model: truncated, momentum: 0.9", "truncated steps have none"),
        ("selection: by_label", "it needs a kept fraction"),
        ("validation: 0.99", "leaves less than a batch"),
    ],
)
def test_a_fault_is_named(study, workspace, column, message):
    with pytest.raises(UserError, match=message):
        trained(workspace, *study(f"{{name: mine, {column}}}").runs)
