"""The sources' empirical claims, and ours, each with a verdict computed from the records."""
