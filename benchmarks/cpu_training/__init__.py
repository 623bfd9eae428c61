"""A `--user-dir` that trains a small Transformer on one CPU core in minutes.

It has the plugin's tasks, `--optimizer muon` and `--criterion chunked_cross_entropy`.
"""

import zp_dc_fairseq.tasks  # noqa: F401

from . import criterion, muon  # noqa: F401
