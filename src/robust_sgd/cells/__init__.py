"""`show` and `cell`: finding, tracing and rerunning one number."""
