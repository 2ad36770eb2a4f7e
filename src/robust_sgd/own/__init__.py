"""A user's data and code: the references to them in a config, and their hashing and reading."""
