"""The figures of docs/results.md. Start at `__main__.py`."""
