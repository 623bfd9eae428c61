"""Divide-and-conquer translation (Kano, Sudoh and Nakamura): train and run model 2."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from fairseq.tasks import register_task

from zp_dc_fairseq.clauses.dataset import Model2Pairs, SourcesWithDrafts
from zp_dc_fairseq.clauses.merging.base import no_model2
from zp_dc_fairseq.clauses.settings import FORMAT_1, PREFIX, TASK, Settings
from zp_dc_fairseq.clauses.warm_start import grow_vocabulary, start_from_model1
from zp_dc_fairseq.decoding.settings import EngineSettings, Search
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.host.checkpoints import Checkpoint, before_loading, split_paths
from zp_dc_fairseq.host.datasets import Part
from zp_dc_fairseq.host.types import FairseqDataset, FairseqModel
from zp_dc_fairseq.settings import Values, declared
from zp_dc_fairseq.tasks.config import task_config
from zp_dc_fairseq.tasks.plugin_task import PluginTask

SETTINGS = declared(Settings, EngineSettings)
ClauseReorderConfig = task_config("ClauseReorderConfig", __name__, PREFIX, SETTINGS)


@register_task(TASK, dataclass=ClauseReorderConfig)
class ClauseReorderTask(PluginTask):
    """Model 1 translates each clause; this task's model reorders and edits the drafts."""

    NAME, PREFIX, SETTINGS = TASK, PREFIX, SETTINGS

    def starting_point(self) -> str | None:
        """Model 2 has model 1's language tokens."""
        model1 = self.setup.clauses.model1
        return split_paths(model1)[0] if model1 else super().starting_point()

    def prepare_dictionaries(self, from_checkpoint: bool) -> None:
        if self.setup.has_model2:
            self.setup.drafter.layout.extend(self.src_dict, self.tgt_dict)
        elif not from_checkpoint:
            raise no_model2(self.setup.clauses.merge, "train. Use it in fairseq-generate")

    def prepare_for_training(self, model: FairseqModel) -> None:
        init, layout = self.setup.clauses.init, self.setup.drafter.layout
        model1 = self.setup.drafter.model1
        _ = model1.digests  # now, in case the file is overwritten before model 2 is saved
        if init != "random":
            start_from_model1(model, model1.first_model(), layout, required=init == "model1")
        # For --finetune-from-model M1.pt
        before_loading(model, lambda weights: grow_vocabulary(weights, model, layout))

    def check_starting_point(
        self, checkpoint: Checkpoint, model: FairseqModel, resumes: bool
    ) -> None:
        super().check_starting_point(checkpoint, model, resumes)
        trained_with, model1 = list(checkpoint.record.model1_digests), self.setup.drafter.model1
        if resumes and trained_with and trained_with != model1.digests:
            raise UserError(
                f"{model1.paths[0]} is not the model 1 that {checkpoint.path} was trained with, so "
                "the run cannot go on where it stopped. Give that model 1, or add "
                "--reset-dataloader to go on with the new drafts."
            )
        if checkpoint.record.model1:
            self._go_on_as_trained({**FORMAT_1, **checkpoint.record.settings})

    def _go_on_as_trained(self, recorded: Values) -> None:
        """Defaults that have changed since that model 2 was trained do not change for it."""
        setup = self.setup
        unset = (name for name in FORMAT_1 if setup.given.get(name) is None)
        kept = {
            name: recorded[name] for name in unset if recorded[name] != getattr(setup.clauses, name)
        }
        if kept:
            self.setup = replace(setup, given={**setup.given, **kept})

    def training_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        return self._model2_pairs(stock, parts, self.setup.clauses.nbest, self.setup.clauses.hide)

    def scoring_set(self, stock: FairseqDataset, parts: Sequence[Part]) -> FairseqDataset:
        return self._model2_pairs(stock, parts, ranks=1, hide=0)

    def decoding_set(self, stock: FairseqDataset, part: Part) -> FairseqDataset:
        settings = self.setup.clauses
        drafts = self.setup.drafter.drafts(part, settings.kbest if self.setup.has_model2 else 0)
        return SourcesWithDrafts(stock, drafts.table(settings.require_cache))

    def check_search(self, search: Search) -> None:
        for flag in ("print_alignment", "replace_unk", "match_source_len"):
            if flag in search.fairseq_flags:
                raise UserError(
                    f"--{flag.replace('_', '-')} does not work with {TASK}: the model does not "
                    "read the source as it stands."
                )

    def _model2_pairs(
        self, stock: FairseqDataset, parts: Sequence[Part], ranks: int, hide: float
    ) -> FairseqDataset:
        setup, drafter = self.setup, self.setup.drafter
        if not setup.has_model2:
            raise no_model2(setup.clauses.merge, "score a reference")
        tables = [drafter.drafts(part, ranks).table(setup.clauses.require_cache) for part in parts]
        drafter.release()
        layout, marks = drafter.layout, setup.data.marks
        return Model2Pairs(stock, parts, tables, ranks, layout, setup.max_source, hide, marks)
