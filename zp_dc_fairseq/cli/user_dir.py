"""Print the folder to give fairseq's --user-dir.

example:
  fairseq-train data-bin --user-dir "$(zp-dc user-dir)" --task zp_augmented_translation ...
"""

from __future__ import annotations

import argparse

from zp_dc_fairseq.hooks import PACKAGE_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(args: argparse.Namespace) -> None:
    print(PACKAGE_FOLDER)
