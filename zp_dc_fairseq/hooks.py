"""All that this package changes in the process, in the order in which it happens.

1. `await_fairseq`, on import: fairseq's `--user-dir` will load our tasks.
2. `mend_host`, before any checkpoint is read: the installed fairseq's faults are mended.
3. `extend_commands`, with the tasks: fairseq's commands check what they load, and end a user's
   mistake with one message.

Only the last two import fairseq and torch.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import importlib.machinery
import logging
import re
import sys
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Callable, Iterator, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.types import FairseqConfig, FairseqModule

PACKAGE_FOLDER = Path(__file__).resolve().parent
_EXCEPTION = re.compile(r"(?m)\A|^([\w.]+(?:Error|Exception)): ")


def await_fairseq() -> None:
    """Register the tasks, whichever of fairseq and this package is imported first.

    `--user-dir` skips a package that is already imported, and ours cannot import fairseq eagerly.
    """
    if "fairseq.utils" in sys.modules:
        _extend_user_dir(sys.modules["fairseq.utils"])
        importlib.import_module("zp_dc_fairseq.tasks")
    else:
        sys.meta_path.insert(0, _AwaitFairseq())


@functools.lru_cache(maxsize=None)
def mend_host() -> None:
    """Import fairseq, and mend each of its faults where it exists."""
    with _quiet_import():
        import torch
        from fairseq import checkpoint_utils, ngram_repeat_block
        from fairseq.data import data_utils
        from fairseq.modules import transformer_layer

        from zp_dc_fairseq.host import fixes

    if fixes.loses_last_batch():
        data_utils.batch_by_size = fixes.keeping_last_batch(data_utils.batch_by_size)
    if fixes.ignores_repeated_ngrams():
        ngram_repeat_block.NGramRepeatBlock._no_repeat_ngram = fixes.no_repeat_ngram
    if fixes.has_broken_fast_path():
        # A property outranks the attribute that each layer sets for itself.
        never = property(lambda layer: False, lambda layer, value: None)
        transformer_layer.TransformerEncoderLayerBase.can_use_fastpath = never
    if hasattr(torch.serialization, "add_safe_globals"):  # torch's protection stays on
        torch.serialization.add_safe_globals(fixes.checkpoint_types())
    checkpoint_utils._upgrade_state_dict = fixes.for_any_host(checkpoint_utils._upgrade_state_dict)


@functools.lru_cache(maxsize=None)
def extend_commands() -> None:
    """Guard fairseq's own commands, also under its own `translation` task."""
    mend_host()
    from fairseq import options
    from fairseq.tasks.translation import TranslationTask
    from fairseq.tasks.translation_from_pretrained_bart import TranslationFromPretrainedBARTTask
    from fairseq.trainer import Trainer

    from zp_dc_fairseq.host import fixes
    from zp_dc_fairseq.host.checkpoints import explain
    from zp_dc_fairseq.tasks import guards

    for owner, name, guard in (
        (TranslationTask, "state_dict", guards.record_dictionaries),
        (TranslationTask, "load_state_dict", guards.check_dictionaries),
        (TranslationTask, "get_interactive_tokens_and_lengths", guards.refuse_raw_text),
        (TranslationTask, "reduce_metrics", guards.score_empty_outputs),
        (Trainer, "load_checkpoint", guards.check_starting_point),
    ):
        setattr(owner, name, functools.partialmethod(guard, getattr(owner, name)))
    # mBART's task still reads its flags under the name that they had before Hydra.
    TranslationFromPretrainedBARTTask.args = property(lambda task: task.cfg, lambda task, _: None)
    parse = fixes.with_working_flags(options.parse_args_and_arch)
    options.parse_args_and_arch = functools.partial(guards.infer_bpe, parse)
    interactive: FairseqModule = sys.modules.get("fairseq_cli.interactive")
    if interactive:
        interactive.buffered_read = fixes.buffered_read
    sys.excepthook = functools.partial(_report, explain, sys.excepthook)


def _report(
    explain: Callable[[str], str | None],
    previous: Callable[..., object],
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType | None,
) -> None:
    """A user's mistake ends fairseq's commands with one message too, even if they wrap it."""
    for candidate in (error, error.__context__):
        text = str(candidate)
        is_users = isinstance(candidate, UserError)
        if type(candidate).__name__ == "ProcessRaisedException":  # a spawned rank's traceback
            name, text = _EXCEPTION.split(text)[-2:]
            is_users = name == f"{UserError.__module__}.{UserError.__name__}"
        message = text.strip() if is_users else explain(text.strip())
        if message:
            print(f"zp_dc_fairseq: error: {message}", file=sys.stderr)
            return
    previous(kind, error, traceback)


@contextlib.contextmanager
def _quiet_import() -> Iterator[None]:
    """Leave logging as it was: importing fairseq-fixed turns debug logging on."""
    root, collects = logging.getLogger(), gc.isenabled()
    level, placeholder = root.level, logging.NullHandler()
    root.addHandler(placeholder)  # `basicConfig` leaves a logger that has a handler alone
    gc.disable()  # it would search the new modules again and again, and find nothing
    try:
        yield
    finally:
        if collects:
            gc.enable()
        root.removeHandler(placeholder)
        root.setLevel(level)


def _extend_user_dir(utils: FairseqModule) -> None:
    original = utils.import_user_module

    def import_user_module(args: FairseqConfig) -> None:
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
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "fairseq.utils":
            return None
        spec: FairseqModule = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_extend(utils: ModuleType) -> None:
            execute(utils)
            _extend_user_dir(utils)

        spec.loader.exec_module = execute_and_extend
        return spec
