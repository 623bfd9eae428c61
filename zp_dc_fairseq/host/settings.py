"""What a user's fairseq setup says about itself. fairseq's commands have these flags already."""

from __future__ import annotations

from dataclasses import dataclass

from zp_dc_fairseq.settings import setting

SUBWORD_KINDS = {"sentencepiece": "a SentencePiece model", "subword_nmt": "learn-bpe's codes"}


@dataclass(frozen=True)
class HostSettings:
    source_lang: str | None = setting(
        None, "the source's code (default: the checkpoint's)", metavar="LANG"
    )
    target_lang: str | None = setting(
        None, "the target's code (default: the checkpoint's)", metavar="LANG"
    )
    bpe: str | None = setting(
        None, "the kind of subword model, if DATA has none", choices=SUBWORD_KINDS
    )
    sentencepiece_model: str | None = setting(
        None, "the SentencePiece model, if DATA has none", metavar="FILE"
    )
    bpe_codes: str | None = setting(None, "subword-nmt's codes, if DATA has none", metavar="FILE")
    bpe_separator: str = setting(
        "@@", "the mark on a split word, for --bpe subword_nmt", metavar="TEXT"
    )
    target_subword_model: str | None = setting(
        None, "the target's SentencePiece model or BPE codes, if it has its own", metavar="FILE"
    )
    tokenizer: str | None = setting(
        None, "one of fairseq's word tokenisers, such as moses", metavar="NAME"
    )
    fixed_dictionary: str | None = setting(
        None, "a multilingual model's own dictionary, if it is not beside it", metavar="FILE"
    )
    lang_dict: str | None = setting(
        None, "a multilingual model's list of languages, if it is not beside it", metavar="FILE"
    )
    langs: str | None = setting(None, "that list itself, in the order of training", metavar="A,B")
    user_dir: str | None = setting(
        None, "your own package, if the architecture is in one", metavar="FOLDER"
    )
    dataset_impl: str | None = setting(None, "as in fairseq-train", metavar="NAME")
    max_tokens: int = setting(4000, "the most source tokens in a batch", minimum=1)
    cpu: bool = setting(False, "do not use a GPU")
    fp16: bool = setting(False, "half precision, on a GPU")
    left_pad_source: bool = True
    max_source_positions: int | None = None
    """None: as the checkpoint has it."""
