import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from projects import Project

from robust_sgd.datasets.cifar import fetch_cifar
from robust_sgd.datasets.digits import unpack_digits
from robust_sgd.datasets.download import fetch
from robust_sgd.datasets.source import FOLDER_VARIABLE
from robust_sgd.errors import UserError
from robust_sgd.study.reference import sources

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    unpack_digits(sources()["digits"], folder)
    return folder


def supplied(name, fetch_into, tmp_path_factory):
    """The real files, if the user has them. Tests never download."""
    if not os.environ.get(FOLDER_VARIABLE):
        pytest.skip(f"{FOLDER_VARIABLE} does not name a folder with {name}")
    try:
        fetch_into(sources()[name], folder := tmp_path_factory.mktemp(name))
    except UserError as error:
        if not str(error).startswith(FOLDER_VARIABLE):
            raise
        pytest.skip(f"{FOLDER_VARIABLE} holds no {name}")
    return folder


@pytest.fixture(scope="session")
def mnist_folder(tmp_path_factory):
    def fetch_all(source, folder):
        for file in source.files:
            fetch(source, file, folder)

    return supplied("mnist", fetch_all, tmp_path_factory)


@pytest.fixture(scope="session")
def cifar_folder(tmp_path_factory):
    return supplied("cifar10", fetch_cifar, tmp_path_factory)


@pytest.fixture(scope="session")
def released(tmp_path_factory, digits_folder, worker_id):
    """A small project whose costly records are trained, published and committed."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if worker_id != "master" else shared  # built once for all workers
    with FileLock(shared / "released.lock"):
        if not (shared / "released.done").exists():
            shutil.rmtree(shared / "released", ignore_errors=True)
            project = Project.create(shared / "released", digits_folder)
            project.cli("reproduce", "table2", "--retrain")
            project.cli("publish", "table2")
            project.cli("reproduce")
            project.commit()
            (shared / "released.done").touch()
    return Project(shared / "released", digits_folder)


@pytest.fixture
def clone(released, tmp_path):
    """As a new user gets it."""
    return released.clone(tmp_path / "fresh clone é")


@pytest.fixture
def built(released, tmp_path):
    """After a first `make`."""
    return released.copy(tmp_path / "built")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder, entered."""
    monkeypatch.chdir(tmp_path)
    return Path()
