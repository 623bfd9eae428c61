"""A `--user-dir` of ideas beyond the zero-pronoun paper, for `zp_screening.py` to try.

An idea moves into the package only when it wins.
"""

from . import criterion, task  # noqa: F401
