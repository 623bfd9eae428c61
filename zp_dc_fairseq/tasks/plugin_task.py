"""What both tasks add to fairseq's `translation`: a `Setup`, their datasets, and the pipeline."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Callable, ClassVar, Sequence

import torch
from fairseq import utils
from fairseq.data import encoders
from fairseq.tasks.translation import TranslationTask

from zp_dc_fairseq.decoding.fairseq_engine import MarkedSearch
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host import checkpoints
from zp_dc_fairseq.host.architecture import silent_difference
from zp_dc_fairseq.host.bleu import DevBleu
from zp_dc_fairseq.host.data_folder import CHECK_SPLIT, NO_VALIDATION, DataFolder, load_split
from zp_dc_fairseq.host.datasets import EveryLine, Part
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.foreign import check_on_validation_pairs
from zp_dc_fairseq.host.language_tokens import PLAIN, LanguageTokens, check_no_token_flags
from zp_dc_fairseq.host.record import Record
from zp_dc_fairseq.host.subword_flags import FairseqBpe
from zp_dc_fairseq.host.types import (
    FairseqArgument,
    FairseqConfig,
    FairseqDataset,
    FairseqDictionary,
    FairseqGenerator,
    FairseqModel,
    FairseqSample,
    FairseqState,
    FairseqTask,
    FairseqTokenizer,
)
from zp_dc_fairseq.settings import Setting
from zp_dc_fairseq.tasks.config import read_setup
from zp_dc_fairseq.tasks.generator import Generator, TypedLines
from zp_dc_fairseq.text.language import check_language
from zp_dc_fairseq.translation.pipeline import Pipeline


class PluginTask(TranslationTask):
    NAME: ClassVar[str]
    PREFIX: ClassVar[str]
    SETTINGS: ClassVar[Sequence[Setting]]

    def __init__(
        self, cfg: FairseqConfig, src_dict: FairseqDictionary, tgt_dict: FairseqDictionary
    ) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        data = DataFolder.of_task(self)
        self.setup = read_setup(cfg, self.NAME, self.PREFIX, self.SETTINGS, data)
        self._typed, self._has_model = TypedLines(), False
        self._postponed: dict[str, bool] | None = None
        """The validation splits that wait for `start_training`, each with its `combine`."""

    @classmethod
    def setup_task(cls, cfg: FairseqConfig, **kwargs: FairseqArgument) -> FairseqTask:
        first, *others = map(Path, utils.split_paths(cfg.data))
        # fairseq takes -s and -t together, or neither.
        given = cfg.source_lang and cfg.target_lang
        data = DataFolder.open(first, given and cfg.source_lang, given and cfg.target_lang)
        for folder in others:
            if not folder.is_dir():
                raise UserError(f"Cannot find the data folder {folder}. Check the path.")
        for name in ("load_alignments", "num_batch_buckets"):
            if getattr(cfg, name):
                raise UserError(f"--{name.replace('_', '-')} does not work with {cls.NAME}.")
        cfg.source_lang, cfg.target_lang = data.languages
        return cls(cfg, *data.dictionaries)

    # Checkpoints

    def state_dict(self) -> FairseqState:
        return self.setup.make_record().pack()

    def load_state_dict(self, state_dict: FairseqState) -> None:
        """fairseq calls it for each checkpoint, before it builds that one's model."""
        record = Record.unpack(state_dict)
        if record.marks:
            self._take_tokens(
                LanguageTokens("The checkpoint", Namespace(), record, self.setup.host)
            )
        self.setup = self.setup.with_checkpoint(record)

    def build_model(self, cfg: FairseqConfig, from_checkpoint: bool = False) -> FairseqModel:
        host = self.setup.host
        if from_checkpoint:
            checkpoints.check_kind("The checkpoint", cfg)
            record = self.setup.records[-1] if self.setup.records else Record()
            name = (self.cfg.loaded_checkpoints or "The checkpoint").split(os.pathsep)[0]
            self._take_tokens(LanguageTokens.of(name, [cfg], record, host))
            saved = [getattr(cfg, name, None) for name in ("source_lang", "target_lang")]
            checkpoints.check_direction(
                "The checkpoint", record.languages or saved, self.setup.data
            )
        elif path := self.starting_point():
            self._take_tokens(checkpoints.read_checkpoint(path).language_tokens(host))
        else:
            check_no_token_flags(host, "Only a model to start from can bring language tokens")
        data = self.setup.data
        self.prepare_dictionaries(from_checkpoint)
        # Not the stock task's own: it would build our generator for --eval-bleu.
        model = super(TranslationTask, self).build_model(cfg, from_checkpoint)
        self._has_model = True
        if not from_checkpoint:
            self._fit_positions(model)
            self.prepare_for_training(model)
            self._postponed = {}
        elif not record.symbols:
            model.register_load_state_dict_post_hook(
                lambda *_: check_on_validation_pairs("the checkpoint", model, data)
            )
        if self.setup.needs_its_task:
            checkpoints.require_task(model, self.NAME)
        checkpoints.before_loading(model, lambda weights: checkpoints.check_sizes(weights, self))
        if self.cfg.eval_bleu:
            self._prepare_eval_bleu(model)
        return model

    def starting_point(self) -> str | None:
        """The checkpoint that fairseq-train is going to load, if any."""
        cfg = self.cfg
        paths = [cfg.restored_checkpoint]
        if cfg.restored_checkpoint == "checkpoint_last.pt":
            paths = [os.path.join(cfg.checkpoint_folder, paths[0]), cfg.first_checkpoint]
        return next((path for path in paths if path and os.path.isfile(path)), None)

    def _take_tokens(self, tokens: LanguageTokens | None) -> None:
        """fairseq set the task up before it read a checkpoint, so with the data's dictionaries."""
        known = self.setup.data
        data = DataFolder.open(known.path, *known.languages, tokens) if tokens else None
        if self._has_model:
            known.check_marks(data.marks if data else PLAIN, "The ensemble's checkpoint")
        elif data:
            data.fill(self)
            self.setup = replace(self.setup, data=data)

    def prepare_dictionaries(self, from_checkpoint: bool) -> None:
        """The settings are final, and no model is built yet."""

    def prepare_for_training(self, model: FairseqModel) -> None:
        """The model is new, and no checkpoint's weights are in it yet."""

    def check_starting_point(
        self, checkpoint: checkpoints.Checkpoint, model: FairseqModel, resumes: bool
    ) -> None:
        """Refuse to train on from weights that `model` would misread."""
        config = checkpoint.config
        checkpoints.check_kind(checkpoint.path, config.model, config.task, translates=False)
        if checkpoint.needs_its_task and checkpoint.record.task != self.NAME:
            return  # its mark refuses it
        task = self.setup.data.stock_task()
        if checkpoint.record.model1:
            task.src_dict, task.tgt_dict = self.src_dict, self.tgt_dict
        difference = silent_difference(checkpoint.build(task), model)
        if difference:
            raise UserError(
                f"{checkpoint.path} and this run differ in {difference}, so its weights would be "
                "misread. Give the architecture flags that it was trained with."
            )

    def _fit_positions(self, model: FairseqModel) -> None:
        """A Hydra config may give the model fewer positions than the task."""
        positions = Ensemble([model], self).positions(0)
        if positions - self.setup.data.marks.in_source < self.setup.max_source:
            host = replace(self.setup.host, max_source_positions=positions)
            self.setup = replace(self.setup, host=host)

    # Data

    def load_dataset(
        self, split: str, epoch: int | None = None, combine: bool = False, **kwargs: FairseqArgument
    ) -> None:
        # Only fairseq-generate and fairseq-validate pass `task_cfg`, and only the second an epoch.
        evaluates, generates = "task_cfg" in kwargs, "task_cfg" in kwargs and epoch is None
        folders, is_train = utils.split_paths(self.cfg.data), split == self.cfg.train_subset
        if self._postponed is not None and not (is_train or evaluates):
            self._postponed[split] = combine
            return
        folder = folders[((epoch or 1) - 1) % len(folders) if is_train else 0]
        advice = CHECK_SPLIT if is_train or evaluates else NO_VALIDATION
        stock, parts = load_split(self, Path(folder), split, combine, advice)
        if is_train and not evaluates:
            dataset = self.training_set(stock, parts)
        elif generates and not self.cfg.score_reference:
            dataset = self.decoding_set(stock, parts[0])
        else:
            dataset = self.scoring_set(stock, parts)
        if generates:
            dataset.shard = self._shard(len(stock))
        self.datasets[split] = dataset

    def start_training(self, validates: bool) -> None:
        """Load the validation splits, now that any checkpoint has had its say in the settings.

        fairseq asks for them before it reads the checkpoint, and 0.12.2 even if it never validates.
        """
        postponed, self._postponed = self._postponed or {}, None
        if validates:
            for split, combine in postponed.items():
                self.load_dataset(split, epoch=1, combine=combine)

    def dataset(self, split: str) -> FairseqDataset:
        if split in (self._postponed or {}):  # a caller other than fairseq-train
            self.start_training(validates=True)
        return super().dataset(split)

    def training_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        raise NotImplementedError

    def scoring_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        """Its sources are what the model itself reads."""
        raise NotImplementedError

    def decoding_set(self, stock: FairseqDataset, part: Part) -> FairseqDataset:
        """Its sources are what fairseq-generate prints, and it filters none."""
        raise NotImplementedError

    def _shard(self, lines: int) -> tuple[int, int]:
        """fairseq-generate takes --num-shards and ignores it: each shard would print every line."""
        shard, shards = self.cfg.generation_shard or 0, self.cfg.generation_shards or 1
        if not 0 <= shard < shards <= max(lines, 1):
            raise UserError(
                f"There is no shard {shard} of {shards}. --shard-id counts from 0, and "
                f"--num-shards can be at most the split's {lines} lines."
            )
        return shard, shards

    def filter_indices_by_size(
        self,
        indices: FairseqArgument,
        dataset: FairseqDataset,
        *args: FairseqArgument,
        **kwargs: FairseqArgument,
    ) -> FairseqArgument:
        shard, shards = getattr(dataset, "shard", (0, 1))
        return super().filter_indices_by_size(
            indices[indices % shards == shard], dataset, *args, **kwargs
        )

    # Decoding

    def build_tokenizer(self, args: FairseqConfig) -> FairseqTokenizer:
        return super().build_tokenizer(args) if args else self.setup.codec.tokenizer

    def build_bpe(self, args: FairseqConfig) -> FairseqBpe | None:
        source, target = self.setup.codec.subwords
        if not source.splits_words:
            return None
        self.setup.codec.check()
        return FairseqBpe(source, target, implied=not args, remove_bpe=self.cfg.post_process)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        setup, source = self.setup, self.setup.codec.source
        check_language(lines, setup.data.languages[0], "The input", whole=False)
        sentences = [source.lookup(encode_fn(line).split()) for line in lines]
        tokens = [torch.tensor([*ids, source.eos]) for ids in self._typed.tokens(sentences, setup)]
        return tokens, [len(row) for row in tokens]

    def build_dataset_for_inference(
        self,
        src_tokens: FairseqArgument,
        src_lengths: FairseqArgument,
        constraints: FairseqArgument = None,
    ) -> FairseqDataset:
        stock = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        return EveryLine(stock, stock.src, None)

    def build_generator(
        self, models: Sequence[FairseqModel], args: FairseqConfig, **kwargs: FairseqArgument
    ) -> FairseqGenerator:
        if getattr(args, "score_reference", False):
            scorer = super().build_generator(models, args, **kwargs)
            scorer.symbols_to_strip_from_output |= set(self.setup.data.marks.target([]))
            return scorer
        search = Search.from_fairseq(args, **kwargs)
        self.check_search(search)
        for model in models:
            model.eval()  # as fairseq's generator does
        ensemble = Ensemble(models, self, self.setup.data.marks)
        return Generator(Pipeline(self.setup, ensemble), search, self._typed)

    def check_search(self, search: Search) -> None:
        """Refuse the flags that this task cannot serve."""

    def _prepare_eval_bleu(self, model: FairseqModel) -> None:
        """fairseq's own search, on batches of what the model itself reads."""
        detokeniser = json.loads(self.cfg.eval_bleu_detok_args)
        self.tokenizer = encoders.build_tokenizer(
            Namespace(tokenizer=self.cfg.eval_bleu_detok, **detokeniser)
        )
        search = Namespace(**json.loads(self.cfg.eval_bleu_args))
        self.sequence_generator = MarkedSearch(self, [model], self.setup.data.marks, search)

    def _inference_with_bleu(
        self, generator: FairseqGenerator, sample: FairseqSample, model: FairseqModel
    ) -> FairseqArgument:
        """On text, not pieces. A user's own way to get text holds, unless the text is Japanese."""
        codec, cfg, marks = self.setup.codec, self.cfg, self.setup.data.marks
        if marks != PLAIN:
            targets = [
                marks.text(row[row != codec.target.pad].tolist()[:-1]) for row in sample["target"]
            ]
            sample = {**sample, "target": Ensemble([model], self).padded(targets)}
        own_way = cfg.eval_bleu_remove_bpe or cfg.eval_bleu_detok != "space"
        if cfg.eval_tokenized_bleu or (own_way and not codec.japanese_target):
            return super()._inference_with_bleu(generator, sample, model)
        best = [first["tokens"] for first, *_ in self.inference_step(generator, [model], sample)]
        bleu = DevBleu(codec.target, codec.japanese_target, cfg.eval_bleu_print_samples)
        return bleu.score(best, sample["target"])
