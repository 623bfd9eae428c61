"""Zero-pronoun data augmentation for Japanese to English (Ri, Nakazawa and Tsuruoka)."""

from __future__ import annotations

from typing import Sequence

from fairseq.tasks import register_task

from zp_dc_fairseq.host.datasets import EveryLine, Pairs, Part, joined, stop_workers
from zp_dc_fairseq.host.types import FairseqArgument, FairseqDataset, FairseqIterator, FairseqModel
from zp_dc_fairseq.tasks.config import task_config
from zp_dc_fairseq.tasks.plugin_task import PluginTask
from zp_dc_fairseq.zero_pronoun.context import in_context
from zp_dc_fairseq.zero_pronoun.dropouts import parse_dropouts, set_dropouts
from zp_dc_fairseq.zero_pronoun.dropping.dataset import AugmentedPairs
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons
from zp_dc_fairseq.zero_pronoun.settings import PREFIX, TASK, Settings

ZeroPronounConfig = task_config("ZeroPronounConfig", __name__, PREFIX, Settings)


@register_task(TASK, dataclass=ZeroPronounConfig)
class ZeroPronounTask(PluginTask):
    """Translation whose training sources lose their pronouns as they are batched."""

    NAME, PREFIX, SETTINGS = TASK, PREFIX, Settings
    _last_epoch: FairseqIterator = None

    def prepare_for_training(self, model: FairseqModel) -> None:
        if self.setup.zero_pronoun.dropouts:
            set_dropouts(model, parse_dropouts(self.setup.zero_pronoun.dropouts))

    def training_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        setup, settings = self.setup, self.setup.zero_pronoun
        setup.codec.check()
        dropper = Dropper(settings.rules, parse_persons(settings.persons), settings.lexicon)
        layout, cache = setup.context_layout, setup.runtime.cache
        return AugmentedPairs(stock, parts, layout, dropper, settings, self.cfg.seed, cache)

    def scoring_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        if not self.setup.context:
            return stock
        layout = self.setup.context_layout
        sources = [in_context(part, layout)[0] for part in parts for _ in range(part.repeats)]
        return Pairs(stock, joined(sources), stock.tgt)

    def decoding_set(self, stock: FairseqDataset, part: Part) -> FairseqDataset:
        return EveryLine(stock, in_context(part, self.setup.context_layout)[0], stock.tgt)

    def get_batch_iterator(
        self, dataset: FairseqDataset, *args: FairseqArgument, **kwargs: FairseqArgument
    ) -> FairseqIterator:
        iterator = super().get_batch_iterator(dataset, *args, **kwargs)
        if not self.can_reuse_epoch_itr(dataset):
            stop_workers(self._last_epoch)
            self._last_epoch = iterator
        return iterator
