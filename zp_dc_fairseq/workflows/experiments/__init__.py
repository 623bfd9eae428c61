"""`trial/`, `reproduce/` and `tune.py` plan them, and `runner.py` runs them."""
