"""What the workflow's rules run: `python -m robust_sgd.jobs JSON`, a process a job."""
