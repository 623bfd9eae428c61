"""Register the tasks with fairseq, whichever of the two is imported first.

`--user-dir` skips a package that is already imported, and ours cannot import fairseq eagerly.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import logging
import sys
from pathlib import Path
from typing import Any

PACKAGE_FOLDER = Path(__file__).resolve().parent


def register_with_fairseq() -> None:
    if "fairseq.utils" in sys.modules:
        _extend(sys.modules["fairseq.utils"])
        importlib.import_module("zp_dc_fairseq.tasks")
    else:
        sys.meta_path.insert(0, _AwaitFairseq())


def _extend(utils: Any) -> None:
    """Make fairseq's `import_user_module` load our tasks too."""
    original = utils.import_user_module

    def import_user_module(args: Any) -> None:
        importlib.import_module("zp_dc_fairseq.tasks")
        folder = Path(getattr(args, "user_dir", None) or "")
        if folder.name != PACKAGE_FOLDER.name:
            original(args)
        elif folder.resolve() != PACKAGE_FOLDER:  # fairseq would stop: "not globally unique"
            logging.getLogger(__name__).warning(
                "using %s, which is imported already, in place of %s", PACKAGE_FOLDER, folder
            )

    utils.import_user_module = import_user_module


class _AwaitFairseq:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "fairseq.utils":
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_extend(utils: Any) -> None:
            execute(utils)
            _extend(utils)

        spec.loader.exec_module = execute_and_extend
        return spec
