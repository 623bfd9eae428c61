"""Checks for any run that has the plugin loaded, under fairseq's own `translation` task too.

`hooks.py` wraps one of fairseq's methods in each; `original` is that method.
"""

from __future__ import annotations

import argparse
import sys
from typing import Callable, Sequence

from fairseq.file_io import PathManager
from fairseq.tasks.translation import TranslationTask

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import read_checkpoint
from zp_dc_fairseq.host.data_folder import DataFolder
from zp_dc_fairseq.host.foreign import check_on_validation_pairs
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.subword_flags import PATH_FLAGS
from zp_dc_fairseq.host.types import FairseqArgument, FairseqState, FairseqTask, FairseqTrainer
from zp_dc_fairseq.tasks.plugin_task import PluginTask
from zp_dc_fairseq.text.subwords import WORD_START
from zp_dc_fairseq.zero_pronoun import settings as zp

Original = Callable[..., FairseqArgument]


def record_dictionaries(task: FairseqTask, original: Original) -> FairseqState:
    """A stock checkpoint keeps its dictionaries, so that no other can pass for them."""
    if type(task) is not TranslationTask:
        return original(task)
    data = DataFolder.of_task(task)
    return {**original(task), **Record(languages=data.languages, symbols=data.symbols).pack()}


def check_dictionaries(task: FairseqTask, original: Original, state: FairseqState) -> None:
    record = Record.unpack(state)
    if type(task) is TranslationTask and record.marks:
        raise UserError(f"The checkpoint has language tokens. Add --task {record.task or zp.TASK}.")
    # A checkpoint that needs one of our tasks is refused for that, by its mark.
    if type(task) is TranslationTask and not record.model1:
        DataFolder.of_task(task).check_symbols(record.symbols, "the checkpoint")
    original(task, state)


def refuse_raw_text(
    task: FairseqTask, original: Original, lines: list[str], encode: Callable[[str], str]
) -> FairseqArgument:
    """fairseq-interactive would read a whole sentence as `<unk>`."""
    encoded, dictionary = [encode(line) for line in lines], task.source_dictionary
    for line in encoded:
        unknown = sum(len(word) for word in line.split() if word not in dictionary)
        is_raw = WORD_START not in line and 2 * unknown > len("".join(line.split()))
        if is_raw and any(symbol.startswith(WORD_START) for symbol in dictionary.symbols):
            raise UserError(
                f"The model reads SentencePiece's pieces, and {line[:40]!r} is plain text. Add "
                "--task zp_augmented_translation, which finds the subword model of any checkpoint, "
                "or --bpe sentencepiece --sentencepiece-model FILE."
            )
    return original(task, encoded, str)


def infer_bpe(
    original: Original,
    parser: argparse.ArgumentParser,
    input_args: Sequence[str] | None = None,
    *args: FairseqArgument,
    **kwargs: FairseqArgument,
) -> FairseqArgument:
    """Under our tasks, as in `zp-dc`, a subword model's flag says which `--bpe` it is."""
    given = sys.argv[1:] if input_args is None else input_args
    words = {part for word in given for part in word.split("=")}
    if words & {zp.TASK, dc.TASK}:
        for kind, name in PATH_FLAGS.items():
            if "--" + name.replace("_", "-") in words:
                parser.set_defaults(bpe=kind)
    return original(parser, input_args, *args, **kwargs)


def score_empty_outputs(
    task: FairseqTask, original: Original, logs: list[FairseqState], criterion: FairseqArgument
) -> None:
    """fairseq logs no BLEU for translations that are all empty, and then stops for lack of it."""
    if logs and all(log.get("_bleu_totals_0") == 0 for log in logs):
        logs = [{**logs[0], "_bleu_totals_0": 1}, *logs[1:]]
    original(task, logs, criterion)


def check_starting_point(
    trainer: FairseqTrainer,
    original: Original,
    path: str,
    *args: FairseqArgument,
    **kwargs: FairseqArgument,
) -> FairseqArgument:
    """Before a resume or `--finetune-from-model`: the checkpoint must mean here what it meant."""
    task = trainer.task
    is_ours = isinstance(task, PluginTask)
    has_checks = is_ours or type(task) is TranslationTask
    if has_checks and PathManager.isfile(path):
        checkpoint = read_checkpoint(path)
        data = task.setup.data if is_ours else DataFolder.of_task(task)
        data.check_symbols(checkpoint.record.symbols, path)
        if is_ours:
            # Only a resume goes on from a place among the batches.
            resumes = not kwargs.get("reset_meters") and not trainer.cfg.checkpoint.reset_dataloader
            task.check_starting_point(checkpoint, trainer.get_model(), resumes)
        # A model of other languages is a parent for transfer, and need not know these pairs.
        has_our_languages = checkpoint.languages(data.path) in (None, data.languages)
        if has_our_languages and not checkpoint.record.symbols:
            check_on_validation_pairs(path, checkpoint.build(data.stock_task()), data)
        del checkpoint
    if is_ours:
        task.start_training(validates=not trainer.cfg.dataset.disable_validation)
    return original(trainer, path, *args, **kwargs)
