# The environment that `make` builds, for conda users:
#   conda env create -f environment.yml && conda activate robust-sgd && snakemake -c all
name: robust-sgd
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
