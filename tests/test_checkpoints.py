import io
from pathlib import Path

import numpy as np
import pytest
import torch

from robust_sgd.datasets.corruption import corrupt
from robust_sgd.jobs import training
from robust_sgd.networks.architectures import resnet18
from robust_sgd.networks.checkpoints import Checkpoint
from robust_sgd.networks.training import Examples
from robust_sgd.study.dependencies import training_digest
from robust_sgd.study.records import read_record
from robust_sgd.study.specs import Spec
from robust_sgd.study.store import log_file

SMALL = {"train_size": 40, "epochs": 4, "decay_every": 2, "evaluate_every_epoch": True}
RESNET = Spec(dataset="cifar10", noise="random", eps=0.2, column=0.5, seed=0, width=2, **SMALL)
WITH_DROPOUT = Spec(dataset="digits", noise="random", eps=0.2, column=0.5, seed=0, **SMALL)


class Killed(BaseException):
    pass


def train(spec, name, monkeypatch):
    shape = (40, 3, 32, 32) if spec.dataset == "cifar10" else (40, 1, 28, 28)
    examples = Examples(np.random.default_rng(0).random(shape, np.float32), np.arange(40) % 10)
    monkeypatch.setattr(training, "load_examples", lambda *_: (examples, examples))
    corrupt(examples.labels, 40, "random", 0.2, 0).save(labels := Path("labels.npz"))
    output = Path(f"results/runs/{name}/digest/run.json")
    training.train_network(spec, "torch", "cpu", training_digest("torch"), labels, output)
    return output


def kill_while_saving(spec, monkeypatch, epoch):
    write_bytes, saves = Path.write_bytes, []

    def write_half(path, content):
        saves.extend([path] * (".pt" in path.name))
        write_bytes(path, content[: len(content) // 2] if len(saves) == epoch else content)
        if len(saves) == epoch:
            raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        with pytest.raises(Killed):
            train(spec, "killed", monkeypatch)


@pytest.mark.parametrize("spec", [RESNET, WITH_DROPOUT], ids=["resnet", "dropout"])
def test_a_run_killed_while_saving_resumes_and_ends_identical(workspace, monkeypatch, spec):
    weights, start_engine = [], training.start_engine
    monkeypatch.setattr(
        training, "start_engine", lambda *a: weights.append(start_engine(*a)) or weights[-1]
    )
    whole = train(spec, "whole", monkeypatch)
    kill_while_saving(spec, monkeypatch, epoch=3)
    resumed = train(spec, "killed", monkeypatch)

    assert log_file(resumed).read_text().startswith("resuming after epoch 2\nepoch 3 ")
    assert read_record(resumed).metrics == read_record(whole).metrics
    np.testing.assert_equal(weights[-1].weights(), weights[0].weights())
    assert list(resumed.parent.iterdir()) == [resumed]


def test_a_checkpoint_of_other_settings_is_not_used(workspace, monkeypatch):
    kill_while_saving(RESNET, monkeypatch, epoch=2)
    other = train(RESNET.model_copy(update={"learning_rate": 0.01}), "killed", monkeypatch)
    assert log_file(other).read_text().startswith("epoch 1 ")


class NotWeights:
    pass


def test_only_a_whole_checkpoint_of_this_code_and_plain_data_is_used(tmp_path):
    file, model = tmp_path / "run.pt", resnet18(2, seed=0)
    ours = Checkpoint(file, "run digest", model)
    ours.save({"epoch": 1})
    assert ours.restore() == {"epoch": 1}
    assert Checkpoint(file, "run other-digest", model).restore() == {}

    state = torch.load(file, weights_only=True)
    torch.save(state | {"history": {"epoch": NotWeights()}}, with_object := io.BytesIO())
    for content in (file.read_bytes()[:999], b"", with_object.getvalue()):
        file.write_bytes(content)
        assert ours.restore() == {}
