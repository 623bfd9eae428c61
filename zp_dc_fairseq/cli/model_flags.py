"""Flags that a command hands on to fairseq and the tasks, which check them."""

from __future__ import annotations

import argparse
from typing import Any, Sequence

from zp_dc_fairseq.cli.arguments import positive

_SWITCH = {"action": "store_const", "const": ""}

# Each flag: its name for fairseq, and how argparse takes it.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "-s --source-lang": ("--source-lang", {"help": "default: the checkpoint's"}),
    "-t --target-lang": ("--target-lang", {"help": "default: the checkpoint's"}),
    "--bpe": ("--bpe", {"help": "sentencepiece or subword_nmt, if DATA has no subword model"}),
    "--sentencepiece-model": ("--sentencepiece-model", {"help": "with --bpe sentencepiece"}),
    "--bpe-codes": ("--bpe-codes", {"help": "with --bpe subword_nmt"}),
    "--bpe-separator": ("--bpe-separator", {"help": "with --bpe subword_nmt (default: @@)"}),
    "--target-subword-model": ("--target-subword-model", {"help": "if the target has its own"}),
    "--tokenizer": ("--tokenizer", {"help": "fairseq's, such as moses"}),
    "--user-dir": ("--user-dir", {"help": "your own package, if the architecture is in one"}),
    "--dataset-impl": ("--dataset-impl", {"help": "as in fairseq-train"}),
    "--max-tokens": ("--max-tokens", {"type": positive, "help": "in a batch (default: 4000)"}),
    "--cpu": ("--cpu", {**_SWITCH, "help": "do not use a GPU"}),
    "--fp16": ("--fp16", {**_SWITCH, "help": "half precision, on a GPU"}),
    "--beam": ("--beam", {"type": positive, "help": "default: 5"}),
    "--lenpen": ("--lenpen", {"type": float, "help": "length penalty (default: 1)"}),
    "--max-len-a": ("--max-len-a", {"type": float, "help": "as in fairseq-generate"}),
    "--max-len-b": ("--max-len-b", {"type": int, "help": "as in fairseq-generate"}),
    "--no-repeat-ngram-size": ("--no-repeat-ngram-size", {"type": int, "help": "default: off"}),
    "--context": (
        "--zp-context",
        {"type": int, "help": "earlier sentences that a 2to1 model reads"},
    ),
    "--model1": ("--dc-model1", {"help": "model 1's checkpoint"}),
    "--preset": ("--dc-preset", {"help": "paper"}),
    "--parser": ("--dc-parser", {"help": "stanza, spacy, rules or trees"}),
    "--parser-model": ("--dc-parser-model", {"help": "Stanza's folder, or spaCy's model"}),
    "--workers": ("--dc-workers", {"type": positive, "help": "processes that parse"}),
    "--split": ("--dc-split", {"help": "merged, paper or none"}),
    "--min-words": ("--dc-min-words", {"type": positive, "help": "of a merged segment"}),
    "--draft-beam": ("--dc-beam", {"type": positive, "help": "model 1's beam"}),
    "--engine": ("--dc-engine", {"help": "fairseq or ctranslate2"}),
    "--precision": ("--dc-precision", {"help": "float or, on ctranslate2, int8"}),
    "--cache-dir": ("--dc-cache-dir", {"help": "default: ~/.cache/zp_dc_fairseq"}),
    "--kbest": ("--dc-kbest", {"type": positive, "help": "ranks of drafts to decode from"}),
    "--nbest": ("--dc-nbest", {"type": positive, "help": "ranks of drafts to train on"}),
    "--merge": ("--dc-merge", {"help": "concat: join the drafts of the model at --path"}),
    "--min-length": ("--dc-min-length", {"type": int, "help": "shorter sources skip model 2"}),
}

SETUP = [
    "-s --source-lang",
    "-t --target-lang",
    *"--bpe --sentencepiece-model --bpe-codes --bpe-separator --target-subword-model".split(),
    *"--tokenizer --user-dir --max-tokens --cpu --fp16".split(),
]
SEARCH = ("--beam --lenpen --max-len-a --max-len-b --no-repeat-ngram-size").split()
DRAFTING = (
    "--model1 --preset --parser --parser-model --workers --split --min-words --draft-beam "
    "--engine --precision --cache-dir"
).split()


def add_flags(parser: argparse.ArgumentParser, title: str, names: Sequence[str]) -> None:
    group = parser.add_argument_group(title)
    for name in names:
        forwarded, how = _FLAGS[name]
        shown: dict[str, Any] = {} if "const" in how else {"metavar": name.split("-")[-1].upper()}
        group.add_argument(*name.split(), dest=forwarded, **shown, **how)


def forwarded(args: argparse.Namespace) -> list[str]:
    given = {name: v for name, v in vars(args).items() if name.startswith("--") and v is not None}
    # A subword model's flag says which kind it is.
    for flag, kind in (("--sentencepiece-model", "sentencepiece"), ("--bpe-codes", "subword_nmt")):
        if flag in given:
            given.setdefault("--bpe", kind)
    return [name if value == "" else f"{name}={value}" for name, value in given.items()]
