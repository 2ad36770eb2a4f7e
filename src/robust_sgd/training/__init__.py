"""Everything that decides the result of a network run. Start with `run.py`.

A digest of this whole package is in each record, so any edit here makes records stale until
`scripts/list_training_digests.py` has shown that it changes no result.
"""
