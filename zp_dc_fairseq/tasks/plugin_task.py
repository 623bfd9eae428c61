"""What both tasks add to fairseq's `translation`: subwords, a checkpoint's record, decoding."""

import copy
import dataclasses
import functools
from argparse import Namespace
from pathlib import Path
from typing import Any, ClassVar, Dict, List, Sequence, Tuple

import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.tasks.translation import TranslationTask

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host import checkpoints, engine, fixes, subword_flags
from zp_dc_fairseq.host.bleu import DevBleu
from zp_dc_fairseq.host.datasets import EveryLine, Part, parts_of
from zp_dc_fairseq.host.generator import SentenceGenerator
from zp_dc_fairseq.host.vocabulary import Ids, Vocabulary, check_subwords, load_dictionary
from zp_dc_fairseq.tasks.config import PluginConfig, resolve_settings
from zp_dc_fairseq.text import subwords
from zp_dc_fairseq.text.script import language_of


class PluginTask(TranslationTask):
    NAME: ClassVar[str]
    PREFIX: ClassVar[str]
    SETTINGS: ClassVar[Any]
    PAPER: ClassVar[Dict[str, Any]]
    SHARED_BY_ENSEMBLE: ClassVar[Tuple[str, ...]]
    """The settings that shape the model's input."""

    def __init__(self, cfg: Any, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.data = Path(utils.split_paths(cfg.data)[0])
        self.languages = cfg.source_lang, cfg.target_lang
        self.japanese_target = language_of(cfg.target_lang) == "ja"
        self.max_source = cfg.max_source_positions - 1
        # fairseq adds to `tgt_dict` as it runs, and clause_reorder to both.
        self.plain_dictionaries = copy.deepcopy((src_dict, tgt_dict))
        self.record: Dict[str, Any] = {}
        self.settings = self._resolve_settings()
        self._incoming: Dict[str, Any] = {}
        self._loaded = 0
        self._has_criterion = self._building = False
        self._shard = 0, 1

    @classmethod
    def setup_task(cls, cfg: Any, **kwargs: Any) -> Any:
        for folder in utils.split_paths(cfg.data):
            if not Path(folder).is_dir():
                raise UserError(f"Cannot find the data folder {folder}. Check the path.")
        first = utils.split_paths(cfg.data)[0]
        if not (cfg.source_lang and cfg.target_lang) and not all(
            data_utils.infer_language_pair(first)
        ):
            raise UserError(f"{first} has no binarised split to tell the languages. Add -s and -t.")
        for name in ("load_alignments", "num_batch_buckets"):
            if getattr(cfg, name):
                raise UserError(f"--{name.replace('_', '-')} does not work with {cls.NAME}.")
        return super().setup_task(cfg, **kwargs)

    @classmethod
    def load_dictionary(cls, filename: str) -> Any:
        return load_dictionary(filename)

    def dictionary_path(self, side: int) -> Path:
        return self.data / f"dict.{self.languages[side]}.txt"

    # Settings and vocabulary, and their record in a checkpoint

    def _resolve_settings(self) -> Any:
        inherited = self.record["settings"] if self.is_own(self.record) else {}
        return resolve_settings(self.SETTINGS, self.cfg, self.PREFIX, self.PAPER, inherited)

    def is_own(self, record: Dict[str, Any]) -> bool:
        return record.get("task") == self.NAME

    @functools.cached_property
    def subword_models(self) -> Tuple[subwords.Words, subwords.Words]:
        flags, target_file = self.cfg.subword_flags, self.cfg.target_subword_model
        if not self.record:
            return subword_flags.find_subwords(flags, target_file, self.data, self.languages[1])
        models = [subwords.from_state(state) for state in self.record["subwords"]]
        # A path that is gone is only the training run's, which fairseq-validate passes on.
        for path, model in zip((subword_flags.named_model(flags), target_file), models):
            if path and Path(path).is_file() and not subword_flags.holds(path, model):
                raise UserError(
                    f"{path} is not the subword model that the checkpoint was trained with. "
                    "Leave the flag out: the checkpoint carries its own."
                )
        return models[0], models[1]

    @functools.cached_property
    def vocabularies(self) -> Tuple[Vocabulary, Vocabulary]:
        source, target = map(Vocabulary, self.plain_dictionaries, self.subword_models)
        return source, target

    def check_vocabularies(self) -> None:
        """Call it before turning text into ids."""
        for side, dictionary in enumerate(self.plain_dictionaries):
            check_subwords(dictionary, self.subword_models, self.dictionary_path(side))

    def make_record(self) -> Dict[str, Any]:
        tokenizer = self.cfg.tokenizer_flags
        return {
            "task": self.NAME,
            "settings": dataclasses.asdict(self.settings),
            "languages": self.languages,
            "max_source": self.max_source,
            "symbols": [vocabulary.symbols for vocabulary in self.vocabularies],
            "subwords": [model.state() for model in self.subword_models],
            "tokenizer": dict(tokenizer) if tokenizer else self.record.get("tokenizer"),
        }

    def state_dict(self) -> Dict[str, Any]:
        return {**super().state_dict(), **checkpoints.pack_record(self.make_record())}

    def load_state_dict(self, state_dict: Dict[str, Any]) -> None:
        self._incoming = checkpoints.unpack_record(state_dict)

    def inherit(self, record: Dict[str, Any]) -> None:
        """Take over the record of a checkpoint that is being loaded; a stock one's is empty."""
        for side, symbols in enumerate(record.get("symbols", [])):
            found = self.plain_dictionaries[side].symbols
            checkpoints.check_symbols(self.dictionary_path(side), found, symbols)
        for name in self.SHARED_BY_ENSEMBLE if self._loaded else ():
            default = getattr(self.SETTINGS, name)
            if len({r.get("settings", {}).get(name, default) for r in (record, self.record)}) > 1:
                raise UserError(
                    f"The ensemble's checkpoints differ in --{self.PREFIX}-{name}, so they cannot "
                    "read the same input. Use checkpoints that agree."
                )
        self._loaded += 1
        if record and not self.record:
            self.record = record
            self.settings = self._resolve_settings()
            for cached in ("subword_models", "vocabularies"):
                self.__dict__.pop(cached, None)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if from_checkpoint:
            self.inherit(self._incoming)
            self._incoming = {}
        self.before_model(from_checkpoint)
        self._building = True
        model = super().build_model(cfg, from_checkpoint)
        self._building = False
        if from_checkpoint and self.cfg.max_source_positions == PluginConfig.max_source_positions:
            self.max_source = self.record.get("max_source", engine.max_source([model]))
        self.max_source = min(self.max_source, engine.max_source([model]))
        self.after_model(model, from_checkpoint)
        sizes = [len(self.src_dict), len(self.tgt_dict)]
        check = functools.partial(checkpoints.check_sizes, sizes=sizes, data=self.data)
        checkpoints.before_loading(model, check)
        return model

    def before_model(self, from_checkpoint: bool) -> None:
        """The settings are final, and the dictionaries may still grow."""

    def after_model(self, model: Any, from_checkpoint: bool) -> None:
        """The model is built, and no checkpoint's weights are in it yet."""

    # Data

    def build_criterion(self, *args: Any, **kwargs: Any) -> Any:
        self._has_criterion = True
        return super().build_criterion(*args, **kwargs)

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        folders, is_train = utils.split_paths(self.cfg.data), split == self.cfg.train_subset
        folder = Path(folders[(epoch - 1) % len(folders) if is_train else 0])
        stock, parts = self.load_parts(folder, split, combine)
        # Only fairseq-generate and fairseq-validate pass `task_cfg`, and only one has a criterion.
        generates = "task_cfg" in kwargs and not self._has_criterion
        if generates:
            self._choose_shard(len(stock))
        if "task_cfg" not in kwargs and is_train:
            self.datasets[split] = self.training_set(stock, parts)
        elif generates and not self.cfg.score_reference:
            self.datasets[split] = self.decoding_set(stock, parts[0])
        else:
            self.datasets[split] = self.scoring_set(stock, parts)

    def _choose_shard(self, lines: int) -> None:
        """fairseq-generate takes --num-shards and ignores it: each shard would print every line."""
        self._shard = shard, shards = (
            self.cfg.generation_shard or 0,
            self.cfg.generation_shards or 1,
        )
        if not 0 <= shard < shards <= max(lines, 1):
            raise UserError(
                f"There is no shard {shard} of {shards}. --shard-id counts from 0, and "
                f"--num-shards can be at most the split's {lines} lines."
            )

    def filter_indices_by_size(self, indices: Any, *args: Any, **kwargs: Any) -> Any:
        shard, shards = self._shard
        own = indices[indices % shards == shard] if shards > 1 else indices
        return super().filter_indices_by_size(own, *args, **kwargs)

    def load_parts(self, folder: Path, split: str, combine: bool) -> Tuple[Any, List[Part]]:
        """The split as the stock task loads it, and its parts."""
        config = copy.deepcopy(self.cfg)
        config.data = str(folder)
        # fairseq's default, -1, fails as soon as there is a train1.
        config.upsample_primary = max(config.upsample_primary, 1)
        task = TranslationTask(config, self.src_dict, self.tgt_dict)
        try:
            task.load_dataset(split, combine=combine)
        except FileNotFoundError as error:
            raise UserError(f"{error}. Check the split's name, and -s and -t.") from None
        return task.datasets[split], parts_of(task.datasets[split], folder, split, config)

    def training_set(self, stock: Any, parts: List[Part]) -> Any:
        raise NotImplementedError

    def scoring_set(self, stock: Any, parts: List[Part]) -> Any:
        """Its sources are what the model itself reads."""
        raise NotImplementedError

    def decoding_set(self, stock: Any, part: Part) -> Any:
        """Its sources are what `sentence_generator` reads."""
        raise NotImplementedError

    def model_inputs(self, sources: Sequence[Ids], contexts: Sequence[Sequence[Ids]]) -> List[Ids]:
        """What the model itself reads for each source."""
        raise NotImplementedError

    # Decoding

    @property
    def device(self) -> torch.device:
        use_cuda = torch.cuda.is_available() and not self.cfg.cpu
        return (
            torch.device("cuda", torch.cuda.current_device()) if use_cuda else torch.device("cpu")
        )

    @property
    def batch_tokens(self) -> int:
        return self.cfg.max_tokens or engine.DEFAULT_MAX_TOKENS

    def build_tokenizer(self, args: Any) -> Any:
        inherited = self.record.get("tokenizer")
        if inherited and not args:
            args = Namespace(tokenizer=inherited["_name"], **inherited)
        return super().build_tokenizer(args)

    def build_bpe(self, args: Any) -> Any:
        source, target = self.subword_models
        if not source.splits_words:
            return None
        self.check_vocabularies()
        return subword_flags.Codec(source, target, not args, bool(self.cfg.post_process))

    def get_interactive_tokens_and_lengths(self, lines: List[str], encode_fn: Any) -> Any:
        source = self.vocabularies[0]
        sources = [source.lookup(encode_fn(line).split()) for line in lines]
        tokens = [torch.tensor([*ids, source.eos]) for ids in self.follow(sources)]
        return tokens, [len(row) for row in tokens]

    def follow(self, sources: List[Ids]) -> List[Ids]:
        """What `sentence_generator` reads for the next lines of running text."""
        return sources

    def new_document(self) -> None:
        """Forget the lines that `follow` has seen."""

    def build_dataset_for_inference(
        self, src_tokens: Any, src_lengths: Any, constraints: Any = None
    ) -> Any:
        stock = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        return EveryLine(stock, stock.src, None)

    def build_generator(self, models: Any, args: Any, *more: Any, **kwargs: Any) -> Any:
        # --eval-bleu and --score-reference get batches of what the model itself reads.
        if self._building or getattr(args, "score_reference", False):
            return super().build_generator(models, args, *more, **kwargs)
        fixes.mend_interactive_input()
        generator = self.sentence_generator(models, args, **kwargs)
        generator.nbest = getattr(args, "nbest", 1)
        return generator

    def sentence_generator(self, models: Any, search: Any, **kwargs: Any) -> SentenceGenerator:
        found = self.fairseq_engine(self, models, search, engine.output_limit(search), **kwargs)
        found.max_source = min(found.max_source, self.max_source)
        return SentenceGenerator(found, *self.vocabularies, self.japanese_target)

    def fairseq_engine(
        self, owner: Any, models: Any, search: Any, limit: Any, **kwargs: Any
    ) -> engine.Engine:
        """`owner` is the task with whose dictionaries the models were built."""
        generator = TranslationTask.build_generator(owner, models, search, **kwargs)
        return engine.FairseqEngine(
            models,
            generator,
            self.vocabularies[0],
            limit,
            self.cfg.left_pad_source,
            self.batch_tokens,
        )

    def _inference_with_bleu(self, generator: Any, sample: Any, model: Any) -> Any:
        """On text, not pieces. A user's own way to get text holds, unless the text is Japanese."""
        own_way = self.cfg.eval_bleu_remove_bpe or self.cfg.eval_bleu_detok != "space"
        if self.cfg.eval_tokenized_bleu or (own_way and not self.japanese_target):
            return super()._inference_with_bleu(generator, sample, model)
        found = self.inference_step(generator, [model], sample)
        hypotheses = [best[0]["tokens"] for best in found]
        bleu = DevBleu(self.vocabularies[1], self.japanese_target, self.cfg.eval_bleu_print_samples)
        return bleu.score(hypotheses, sample["target"])
