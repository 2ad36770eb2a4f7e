import os
from pathlib import Path

import pytest
from hypothesis import settings
from projects import Project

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


def supplied(name, tmp_path_factory):
    """The real files, if the user has them. Tests never download."""
    if not os.environ.get(FOLDER_VARIABLE):
        pytest.skip(f"{FOLDER_VARIABLE} does not name a folder with {name}")
    folder = tmp_path_factory.mktemp(name)
    try:
        for file in sources()[name].files:
            fetch(sources()[name], file, folder)
    except UserError as error:
        if "neither that folder" not in str(error):
            raise
        pytest.skip(f"{FOLDER_VARIABLE} holds no {name}")
    return folder


@pytest.fixture(scope="session")
def mnist_folder(tmp_path_factory):
    return supplied("mnist", tmp_path_factory)


@pytest.fixture(scope="session")
def released(tmp_path_factory, digits_folder):
    """A small project whose costly records are trained, published and committed."""
    project = Project.create(tmp_path_factory.mktemp("released") / "project", digits_folder)
    project.cli("reproduce", "--retrain")
    project.cli("publish", "table2")
    project.commit()
    return project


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
