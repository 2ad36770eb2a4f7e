"""From a config to its grids and their specs, and the records that stand for them."""
