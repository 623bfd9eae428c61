"""The one pipeline from a `Request` to a `Result`. Start at `pipeline.py`."""
