"""The plan of the workflow, the entry points of its rules, and the running of Snakemake."""
