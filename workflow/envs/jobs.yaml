# Only for `snakemake --sdm conda --config python=python`, in the checkout. The script beside this
# file then installs the package with its pins. Otherwise the jobs run in Snakemake's environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
