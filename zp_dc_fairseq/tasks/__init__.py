"""Adapters from fairseq's calls to the pipeline and the datasets. Importing this registers them."""

from zp_dc_fairseq.hooks import extend_commands
from zp_dc_fairseq.tasks import clause_reorder, zp_augmented_translation  # noqa: F401

extend_commands()
