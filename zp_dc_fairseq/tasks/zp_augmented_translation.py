"""Zero-pronoun data augmentation for Japanese to English (Ri, Nakazawa and Tsuruoka)."""

from __future__ import annotations

import logging
from typing import Sequence

from fairseq.tasks import register_task

from zp_dc_fairseq.decoding.settings import EngineSettings
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.datasets import Pairs, Part, ids_of, joined, stop_workers
from zp_dc_fairseq.host.language_tokens import PLAIN
from zp_dc_fairseq.host.types import FairseqArgument, FairseqDataset, FairseqIterator, FairseqModel
from zp_dc_fairseq.host.vocabulary import Ids
from zp_dc_fairseq.settings import declared
from zp_dc_fairseq.tasks.config import task_config
from zp_dc_fairseq.tasks.plugin_task import PluginTask
from zp_dc_fairseq.text.language import names_another_language
from zp_dc_fairseq.translation.settings import TextSettings
from zp_dc_fairseq.zero_pronoun.context import SourcesInDocuments, in_context
from zp_dc_fairseq.zero_pronoun.dropouts import parse_dropouts, set_dropouts
from zp_dc_fairseq.zero_pronoun.dropping.dataset import AugmentedPairs
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.outlook import outlook
from zp_dc_fairseq.zero_pronoun.settings import PREFIX, TASK, Settings

logger = logging.getLogger(__name__)

SETTINGS = [x for x in declared(Settings, EngineSettings, TextSettings) if x.name != "whole_lines"]
ZeroPronounConfig = task_config("ZeroPronounConfig", __name__, PREFIX, SETTINGS)


@register_task(TASK, dataclass=ZeroPronounConfig)
class ZeroPronounTask(PluginTask):
    """Translation whose training sources lose their pronouns as they are batched."""

    NAME, PREFIX, SETTINGS = TASK, PREFIX, SETTINGS
    _last_epoch: FairseqIterator = None

    def prepare_for_training(self, model: FairseqModel) -> None:
        if self.setup.zero_pronoun.dropouts:
            set_dropouts(model, parse_dropouts(self.setup.zero_pronoun.dropouts))

    def training_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        setup, settings = self.setup, self.setup.zero_pronoun
        setup.codec.check()
        dropper = Dropper.of(settings)
        layout, cache = setup.context_layout, setup.runtime.cache
        seed, marks = self.cfg.seed, setup.data.marks
        pairs = AugmentedPairs(stock, parts, layout, dropper, settings, seed, cache, marks)
        if settings.probability and not names_another_language(setup.data.languages[1]):

            def pair_at(row: int) -> tuple[Ids, Ids]:
                return ids_of(stock.src[row]), ids_of(stock.tgt[row])

            logger.info(outlook(pair_at, len(stock), setup.codec, dropper))
        return pairs

    def scoring_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        if self.setup.given["resolver"]:
            raise UserError(
                "--zp-resolver is for translating. To score with it, use contrastive_zp --resolver."
            )
        marks = self.setup.data.marks
        if not self.setup.context:
            return stock if marks == PLAIN else Pairs(stock, stock.src, stock.tgt, marks)
        layout = self.setup.context_layout
        sources = [in_context(part, layout)[0] for part in parts for _ in range(part.repeats)]
        return Pairs(stock, joined(sources), stock.tgt, marks)

    def decoding_set(self, stock: FairseqDataset, part: Part) -> FairseqDataset:
        # A 2to1 model cannot do without documents; a resolver reads them if there are any.
        has_documents = self.setup.context or part.file("docids").exists()
        return SourcesInDocuments(stock, part, self.setup.context_size if has_documents else 0)

    def get_batch_iterator(
        self, dataset: FairseqDataset, *args: FairseqArgument, **kwargs: FairseqArgument
    ) -> FairseqIterator:
        iterator = super().get_batch_iterator(dataset, *args, **kwargs)
        if not self.can_reuse_epoch_itr(dataset):
            stop_workers(self._last_epoch)
            self._last_epoch = iterator
        return iterator
