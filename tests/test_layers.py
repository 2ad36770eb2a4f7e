"""Imports point down."""

import ast
import subprocess
import sys

import pytest

from robust_sgd.digests import PACKAGE

BASE = {"__init__", "checks", "compiling", "digests", "errors", "files", "names", "streams"}
LAYERS = [BASE, {"convex", "networks", "datasets"}, {"study", "plots"}, {"jobs"}, {"commands"}]
LAYERS += [{"cli"}, {"train", "__main__"}]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = [node.module] if isinstance(node, ast.ImportFrom) else []
            yield from (".".join([*parent, alias.name]).split(".") for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted({path.stem for path in PACKAGE.iterdir()} - {"__pycache__"})
)
def test_imports_point_down(part):
    for file in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for package, *inside in imported(file):
            assert (part, package) != ("convex", "torch")
            assert package != "snakemake"
            if package == "robust_sgd" and inside[0] not in (part, *BASE):
                assert HEIGHT[inside[0]] < HEIGHT[part], f"{file} imports {inside[0]}"


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "robust_sgd", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert not {"numpy", "pydantic", "snakemake", "torch"} & set(imports)
