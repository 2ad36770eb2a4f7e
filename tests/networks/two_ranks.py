"""One of two ranks, with the targets 2 and 6. It prints each way's prediction, or its refusal."""

import json
import sys

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel

from robust_sgd.networks import Truncated


def line():
    layer = nn.Linear(1, 1)
    for each in layer.parameters():
        nn.init.zeros_(each)
    return layer


def loss_of(model):
    return (model(torch.ones(1, 1)) - [2, 6][distributed.get_rank()]).abs().mean()


def given(model, optimiser):
    (loss := loss_of(model)).backward()
    optimiser.step(loss=loss)


def closure(model, optimiser):
    def evaluate():
        (loss := loss_of(model)).backward()
        return loss

    optimiser.step(evaluate)


def watched(model, optimiser):
    with model.no_sync():
        (optimiser.watch(loss_of(model)) / 2).backward()
    (optimiser.watch(loss_of(model)) / 2).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    optimiser.step()


def outcome(model, way=given, optimiser=Truncated):
    try:
        way(model, optimiser(model.parameters(), lr=1000))
    except ValueError as error:
        return str(error)
    return model(torch.ones(1, 1)).item()


def zero(parameters, lr):
    return ZeroRedundancyOptimizer(parameters, Truncated, lr=lr)


def main(rank, meeting):
    distributed.init_process_group("gloo", "file://" + meeting, world_size=2, rank=int(rank))
    outcomes = {
        way.__name__: outcome(DistributedDataParallel(line()), way)
        for way in (given, closure, watched)
    }
    (loss := loss_of(model := DistributedDataParallel(line()))).backward()
    outcomes["built late"] = outcome(model, lambda _, optimiser: optimiser.step(loss=loss))
    outcomes["zero"] = outcome(DistributedDataParallel(line()), optimiser=zero)
    for views in (False, True):
        model = FullyShardedDataParallel(
            line(), device_id=torch.device("cpu"), use_orig_params=views
        )
        outcomes[f"FSDP {views}"] = outcome(model)
    outcomes["fully_shard"] = outcome(fully_shard(line(), mesh=init_device_mesh("cpu", (2,))))
    print(json.dumps(outcomes))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
