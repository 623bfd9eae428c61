"""Zero-pronoun data augmentation for Japanese to English (Ri, Nakazawa and Tsuruoka)."""

import functools
from dataclasses import dataclass
from typing import Any, Dict, List, Optional, Sequence

from fairseq.tasks import register_task

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import require_task
from zp_dc_fairseq.host.datasets import EveryLine, Pairs, Part, joined, stop_workers
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.storage.cache import cache_folder
from zp_dc_fairseq.tasks.config import PluginConfig, setting
from zp_dc_fairseq.tasks.plugin_task import PluginTask
from zp_dc_fairseq.zero_pronoun import settings
from zp_dc_fairseq.zero_pronoun.context import ContextLayout, in_context
from zp_dc_fairseq.zero_pronoun.dropouts import parse_dropouts, set_dropouts
from zp_dc_fairseq.zero_pronoun.dropping.dataset import AugmentedPairs
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons

NAME = "zp_augmented_translation"


@dataclass
class ZeroPronounConfig(PluginConfig):
    zp_preset: Optional[str] = setting("paper: the paper's rules, all persons, append")
    zp_mode: Optional[str] = setting(
        "append (default): the original and a dropped copy; replace: one of the two each epoch"
    )
    zp_drop_prob: Optional[float] = setting(
        "how often a sentence's dropped copy is used (default: 1 for append, 0.5 for replace)"
    )
    zp_rules: Optional[str] = setting("safe (default): checked with MeCab; paper: string match")
    zp_persons: Optional[str] = setting(f"which to drop (default: {settings.Settings.persons})")
    zp_lexicon: Optional[str] = setting("a file of pronouns, each with a tab and its person")
    zp_context: Optional[int] = setting("earlier sentences that the model reads (default: 0)")
    zp_dropouts: Optional[str] = setting(
        "source embedding, target embedding, encoder and decoder dropout, in place of --dropout"
    )


@register_task(NAME, dataclass=ZeroPronounConfig)
class ZeroPronounTask(PluginTask):
    """Translation whose training sources lose their pronouns as they are batched."""

    NAME, PREFIX = NAME, "zp"
    SETTINGS, PAPER = settings.Settings, settings.PAPER
    SHARED_BY_ENSEMBLE = ("context",)
    settings: Any
    _last_epoch: Any = None

    def inherit(self, record: Dict[str, Any]) -> None:
        if record and not self.is_own(record):
            raise UserError(f"This checkpoint needs --task {record['task']}.")
        super().inherit(record)
        if self.settings.context > self._trained_context:
            raise UserError(
                f"--zp-context is {self.settings.context}, but the checkpoint was trained with "
                f"{self._trained_context}. Leave the flag out."
            )

    @property
    def _trained_context(self) -> int:
        return self.record.get("settings", {}).get("context", 0)

    def after_model(self, model: Any, from_checkpoint: bool) -> None:
        if self._trained_context if from_checkpoint else self.settings.context:
            require_task(model, NAME)
        if self.cfg.zp_dropouts and not from_checkpoint:
            set_dropouts(model, parse_dropouts(self.cfg.zp_dropouts))

    @functools.cached_property
    def layout(self) -> ContextLayout:
        return ContextLayout(self.vocabularies[0], self.settings.context, self.max_source)

    def training_set(self, stock: Any, parts: List[Part]) -> Any:
        self.check_vocabularies()
        persons = parse_persons(self.settings.persons)
        dropper = Dropper(self.settings.rules, persons, self.cfg.zp_lexicon)
        return AugmentedPairs(
            stock, parts, self.layout, dropper, self.settings, self.cfg.seed, cache_folder()
        )

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        iterator = super().get_batch_iterator(dataset, *args, **kwargs)
        if not self.can_reuse_epoch_itr(dataset):
            stop_workers(self._last_epoch)
            self._last_epoch = iterator
        return iterator

    def scoring_set(self, stock: Any, parts: List[Part]) -> Any:
        if not self.settings.context:
            return stock
        sources = [in_context(part, self.layout)[0] for part in parts for _ in range(part.repeats)]
        return Pairs(stock, joined(sources), stock.tgt)

    def decoding_set(self, stock: Any, part: Part) -> Any:
        return EveryLine(stock, in_context(part, self.layout)[0], stock.tgt)

    def follow(self, sources: List[Ids]) -> List[Ids]:
        return self.layout.follow(sources)

    def new_document(self) -> None:
        self.layout.new_document()

    def model_inputs(self, sources: Sequence[Ids], contexts: Sequence[Sequence[Ids]]) -> List[Ids]:
        return list(map(self.layout.lay_out, contexts, sources))
