"""fairseq's beam search, step for step, with less work in each."""

from __future__ import annotations

import math
from typing import Sequence

import torch

from zp_dc_fairseq.decoding.engine import Guide, Hypothesis, Source
from zp_dc_fairseq.decoding.lean.guide import Rewards
from zp_dc_fairseq.decoding.lean.state import DecoderState
from zp_dc_fairseq.decoding.lean.transformer import BLOCK, Transformer
from zp_dc_fairseq.decoding.settings import Search
from zp_dc_fairseq.host.ensemble import Ensemble
from zp_dc_fairseq.host.ngrams import block_repeats

# Finished sentences stay in the batch until they are this share of it: removing them is a copy.
_IDLE_SHARE = 0.12
_PATIENCE = 10


class BeamSearch:
    """Of one batch. Each tensor has a row for a sentence, and a column for a place in its beam."""

    def __init__(
        self,
        transformers: Sequence[Transformer],
        ensemble: Ensemble,
        sources: Sequence[Source],
        search: Search,
    ) -> None:
        self._search, self._marks = search, ensemble.marks
        self._pad, self._eos = ensemble.pad, ensemble.marks.end
        self._unk = ensemble.task.target_dictionary.unk()
        self._vocabulary_size = transformers[0].vocabulary_size
        self._beam = beam = min(search.beam, self._vocabulary_size - 1)
        rows, most = [self._marks.source(x.ids) for x in sources], ensemble.positions(1) - 1
        self._limits = [min(search.limit(len(row) - 1), most) for row in rows]
        tokens = ensemble.padded(rows)
        self._state = DecoderState(transformers, tokens, beam, max(self._limits) + 1)
        self._sentences = list(range(len(sources)))
        """Which sentence each row holds."""
        self._unfinished = set(self._sentences)
        self._finished: list[list[tuple[float, Hypothesis]]] = [[] for _ in sources]
        """Each with what it is ranked by."""
        self._tokens = tokens.new_full((len(sources), beam, 1), self._marks.start)
        self._sums = torch.zeros(len(sources), beam, 1, device=tokens.device)
        """Each hypothesis's log probability after each of its tokens."""
        self._scores = self._sums[:, :, 0].clone()
        """What the search ranks by: the same, with any rewards."""
        self._scores[:, 1:] = -math.inf  # at first, all places would hold the same hypothesis
        self._rewards = None
        if any(source.guide for source in sources):
            guides = [source.guide or Guide() for source in sources]
            # Each mark but the last earns what any token does.
            guides = [x._replace(length=x.length + self._marks.in_target - 1) for x in guides]
            self._rewards = Rewards(guides, beam, self._pad, self._eos, tokens.device)

    def run(self, stragglers: int) -> list[list[Hypothesis] | None]:
        """Each sentence's `nbest` hypotheses, best first.

        Up to `stragglers` sentences that go on long after the others are given up, and get None.
        """
        step = alone = 0
        while self._unfinished and alone < _PATIENCE:
            self._step(step)
            step += 1
            few = len(self._unfinished) <= stragglers
            if few and any(self._limits[i] > 2 * step for i in self._unfinished):
                alone += 1
        ranked = (sorted(ended, key=lambda entry: -entry[0]) for ended in self._finished)
        return [
            None if i in self._unfinished else [entry[1] for entry in ended[: self._search.nbest]]
            for i, ended in enumerate(ranked)
        ]

    def _step(self, step: int) -> None:
        log_probs = self._state.next_log_probs(self._tokens[:, :, -1], step)
        self._forbid(log_probs, step)
        scores = self._scores
        if self._rewards:
            scores = scores + self._rewards.add(log_probs, step)
        # Twice the beam, since up to half may end here.
        scores, parents, tokens = _best_continuations(log_probs, scores, 2 * self._beam)
        tokens.clamp_(max=self._vocabulary_size - 1)  # where too few are possible to fill the beam
        ends = tokens == self._eos
        self._finish(ends[:, : self._beam], scores, parents, step)
        going_on = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, : self._beam]
        scores, parents, tokens = (x.gather(1, going_on) for x in (scores, parents, tokens))
        history = parents[:, :, None].expand(-1, -1, step + 1)
        self._tokens = torch.cat([self._tokens.gather(1, history), tokens[:, :, None]], dim=2)
        self._scores = sums = scores
        if self._rewards:
            self._rewards.follow(parents, tokens, step)
            sums = scores - self._rewards.earned
        self._sums = torch.cat([self._sums.gather(1, history), sums[:, :, None]], dim=2)
        self._state.follow(parents)
        idle = len(self._sentences) - len(self._unfinished)
        if self._unfinished and (self._state.is_full or idle > _IDLE_SHARE * len(self._sentences)):
            self._remove_finished()

    def _forbid(self, log_probs: torch.Tensor, step: int) -> None:
        log_probs[:, :, self._pad] = -math.inf
        log_probs[:, :, self._vocabulary_size :] = -math.inf
        if self._search.unkpen:
            log_probs[:, :, self._unk] -= self._search.unkpen
        if step == 0 and (forced := self._marks.forced) is not None:
            log_probs[:, :, :forced] = log_probs[:, :, forced + 1 :] = -math.inf
        size = self._search.no_repeat_ngram_size
        if self._rewards and size:
            repeatable = self._rewards.repeatable()
            kept = log_probs.gather(2, repeatable)
            block_repeats(self._tokens, log_probs, size).scatter_(2, repeatable, kept)
        else:
            block_repeats(self._tokens, log_probs, size)
        at_limit = [row for row, i in enumerate(self._sentences) if self._limits[i] <= step]
        ending = log_probs[at_limit, :, self._eos] if at_limit else None
        if step < self._search.min_len:
            log_probs[:, :, self._eos] = -math.inf
        if at_limit:
            log_probs[at_limit] = -math.inf
            log_probs[at_limit, :, self._eos] = ending

    def _finish(
        self, ends: torch.Tensor, scores: torch.Tensor, parents: torch.Tensor, step: int
    ) -> None:
        """A sentence is finished when as many hypotheses have ended as the beam holds."""
        rows, places = ends.nonzero(as_tuple=True)
        if len(rows):
            parents = parents[rows, places]
            totals = final = scores[rows, places]
            if self._rewards:
                final = totals - self._rewards.earned[rows, parents]
            sums = torch.cat([self._sums[rows, parents], final[:, None]], dim=1)
            ended = zip(
                rows.tolist(),
                self._tokens[rows, parents, 1:].tolist(),
                zip(totals.tolist(), final.tolist()),
                sums.diff(dim=1).tolist(),
            )
            for row, ids, (total, log_prob), token_scores in ended:
                sentence = self._sentences[row]
                if sentence in self._unfinished and total > -math.inf:
                    score = log_prob / (step + 1) ** self._search.lenpen
                    # Divided by the length, rewards would favour short outputs.
                    rank = total if self._rewards else score
                    hypothesis = Hypothesis(self._marks.text(ids), score, token_scores)
                    self._finished[sentence].append((rank, hypothesis))
                    if len(self._finished[sentence]) == self._beam:
                        self._unfinished.remove(sentence)
        self._unfinished = {i for i in self._unfinished if self._limits[i] > step}

    def _remove_finished(self) -> None:
        kept = [row for row, i in enumerate(self._sentences) if i in self._unfinished]
        rows = torch.tensor(kept, device=self._tokens.device)
        self._sentences = [self._sentences[row] for row in kept]
        self._tokens, self._sums = self._tokens[rows], self._sums[rows]
        self._scores = self._scores[rows]
        self._state.keep(kept)
        if self._rewards:
            self._rewards.keep(rows)


def _best_continuations(
    log_probs: torch.Tensor, scores: torch.Tensor, count: int
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The score, the parent and the token of each sentence's `count` best continuations.

    They lie in the `count` blocks with the highest maxima, and maxima cost far less than `topk`.
    """
    sentences, beam, size = log_probs.shape
    per_parent = size // BLOCK
    maxima = log_probs.view(sentences, beam, per_parent, BLOCK).amax(dim=3) + scores[:, :, None]
    blocks = (
        _without_nan(maxima).flatten(1).topk(min(count, beam * per_parent), sorted=False).indices
    )
    parents = torch.div(blocks, per_parent, rounding_mode="floor")
    candidates = log_probs.view(sentences, -1, BLOCK).gather(
        1, blocks[:, :, None].expand(-1, -1, BLOCK)
    )
    candidates += scores.gather(1, parents)[:, :, None]
    best, places = _without_nan(candidates).flatten(1).topk(count)
    chosen = torch.div(places, BLOCK, rounding_mode="floor")
    tokens = blocks.gather(1, chosen) % per_parent * BLOCK + places % BLOCK
    return best, parents.gather(1, chosen), tokens


def _without_nan(scores: torch.Tensor) -> torch.Tensor:
    """As in fairseq, a hypothesis that overflows in half precision is dropped."""
    return scores.nan_to_num_(nan=-math.inf, neginf=-math.inf)
