"""Check that everything shown follows from the records. It trains no network."""
