"""Other choices of what to drop, and of how a dropped copy looks."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, List, Optional

import numpy as np
import torch
from fairseq.data import FairseqDataset
from fairseq.tasks import register_task

from zp_dc_fairseq.host.datasets import Pairs, Part, Rows, ids_of
from zp_dc_fairseq.tasks.config import setting
from zp_dc_fairseq.tasks.zp_augmented_translation import ZeroPronounConfig, ZeroPronounTask
from zp_dc_fairseq.zero_pronoun.dropping import Drop, Dropper, delete
from zp_dc_fairseq.zero_pronoun.lexicon import COMMAS, parse_persons
from zp_dc_fairseq.zero_pronoun.omission import omitted_pronouns


class SubjectDropper(Dropper):
    def find(self, text: str) -> List[Drop]:
        return [drop for drop in super().find(text) if drop.particle in ("は", "が", "も", *COMMAS)]

    def identity(self) -> object:
        return [super().identity(), "subjects"]


class Rewritten(FairseqDataset):
    def __init__(self, rows: List[List[int]], eos: int) -> None:
        self._rows, self._eos = rows, eos
        self.sizes = np.array([len(row) + 1 for row in rows])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.tensor([*self._rows[index], self._eos])


@dataclass
class CandidateConfig(ZeroPronounConfig):
    idea: Optional[str] = setting("subjects, matched, natural, tag, context or repeat")


@register_task("zp_candidate", dataclass=CandidateConfig)
class CandidateTask(ZeroPronounTask):
    def dropper(self) -> Dropper:
        if self.cfg.idea == "subjects":
            return SubjectDropper(self.settings.rules, parse_persons(self.settings.persons))
        return super().dropper()

    def training_set(self, stock: Any, parts: List[Part]) -> Any:
        if self.cfg.idea == "repeat":
            return self._natural_omissions_twice(stock)
        pairs = super().training_set(stock, parts)
        if self.cfg.idea in ("matched", "natural"):
            pairs.probability = self._probabilities(pairs)
        elif self.cfg.idea in ("tag", "context"):
            rows = [ids_of(pairs.src[i]) for i in range(len(pairs))]
            rewrite = self._tag if self.cfg.idea == "tag" else self._drop_in_context
            rows[pairs.originals :] = map(rewrite, rows[pairs.originals :])
            Pairs.__init__(pairs, stock, Rewritten(rows, self.src_dict.eos()), pairs.tgt)
        return pairs

    def _natural_omissions_twice(self, stock: Any) -> Any:
        source, target = self.vocabularies
        natural = [
            i
            for i in range(len(stock))
            if omitted_pronouns(
                source.decode(ids_of(stock.src[i])), target.decode(ids_of(stock.tgt[i]))
            )
        ]
        rows = np.array([*range(len(stock)), *natural])
        return Pairs(stock, Rows(stock.src, rows), Rows(stock.tgt, rows))

    def _tag(self, ids: List[int]) -> List[int]:
        return [self.src_dict.bos(), *ids]

    def _drop_in_context(self, ids: List[int]) -> List[int]:
        source, dropper = self.vocabularies[0], self.dropper()
        if source.bos not in ids:
            return ids
        end = ids.index(source.bos)
        text = source.decode(ids[:end])
        return source.encode(delete(text, dropper.find(text))) + ids[end:]

    def _probabilities(self, pairs: Any) -> np.ndarray:
        source, target = self.vocabularies
        omitted = [
            omitted_pronouns(
                source.decode(ids_of(pairs.src[i])), target.decode(ids_of(pairs.tgt[i]))
            )
            for i in range(len(pairs))
        ]
        # What each copy leaves for the model to recover, that its original did not
        made = [own - omitted[i] for i, own in zip(pairs.origins, omitted[pairs.originals :])]
        if self.cfg.idea == "matched":
            return np.array([float(bool(own)) for own in made])
        # As many copies for each pronoun as the corpus has natural omissions of it
        natural = Counter(pronoun for own in omitted[: pairs.originals] for pronoun in own)
        supply = Counter(pronoun for own in made for pronoun in own)
        return np.array([min((natural[p] / supply[p] for p in own), default=0) for own in made])
