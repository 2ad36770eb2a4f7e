"""Download, read and corrupt the data sets."""
