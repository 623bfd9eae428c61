"""From parallel corpora to a resolver's folder."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Sequence

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.storage.atomic import atomic_folder, writing
from zp_dc_fairseq.text.corpus import check_columns, read_corpus
from zp_dc_fairseq.zero_pronoun.resolver.examples import Example, class_counts, examples_of
from zp_dc_fairseq.zero_pronoun.resolver.settings import CLASSES, Manifest, Training

if TYPE_CHECKING:
    from zp_dc_fairseq.zero_pronoun.resolver.training import DevScore

logger = logging.getLogger(__name__)

MIN_OMISSIONS = 20
_ENOUGH_OMISSIONS = 1000
_REMEDY = "Use dialogue or other conversational text"


def train_resolver(
    train: Sequence[str],
    valid: Sequence[str],
    out: str | Path,
    settings: Training,
    encoding: str = "utf-8",
    columns: Sequence[str] = (),
    device: str | None = None,
) -> DevScore:
    """Write the folder `out`, whole or not at all, and return the score on `valid`.

    Until then the progress is kept in `OUT.checkpoint`, from which the same call resumes.
    """
    check_columns(columns, [*train, *valid])
    final = Path(out).resolve()
    checkpoint = final.with_name(f"{final.name}.checkpoint")
    with atomic_folder(out) as folder:
        examples = _read(train, settings.context, encoding, columns, MIN_OMISSIONS)
        held_out = _read(valid, settings.context, encoding, columns, 1)
        omissions = class_counts(examples)[1:].sum()
        if omissions < _ENOUGH_OMISSIONS:
            logger.warning(
                "%d omitted subjects are too few for a good resolver, which needs about %d. %s.",
                *(omissions, _ENOUGH_OMISSIONS, _REMEDY),
            )

        from zp_dc_fairseq.zero_pronoun.resolver.network import Network, choose_device
        from zp_dc_fairseq.zero_pronoun.resolver.training import Trainer

        network = Network.pretrained(settings).to(choose_device(device))
        score = Trainer(network, examples, settings, checkpoint).train(held_out)
        with writing(out):
            network.save(folder)
            Manifest(settings.context).write(folder)
    checkpoint.unlink(missing_ok=True)
    if score.accuracy <= score.majority_accuracy:
        logger.warning("The resolver does not beat the majority baseline. It needs more examples.")
    return score


def _read(
    paths: Sequence[str], context: int, encoding: str, columns: Sequence[str], min_omissions: int
) -> list[Example]:
    examples = []
    for path in paths:
        pairs = read_corpus(path, "ja", "en", encoding, columns, skip_broken_rows=True)
        examples += examples_of(pairs, context)
    counts, name = class_counts(examples), ", ".join(paths)
    if counts[1:].sum() < min_omissions:
        raise UserError(
            f"{name} has too few omissions: its Japanese leaves out {counts[1:].sum()} English "
            f"subject pronouns, and {min_omissions} is the least. {_REMEDY}."
        )
    by_pronoun = ", ".join(f"{x} {count:,}" for x, count in zip(CLASSES, counts) if x and count)
    logger.info("%s: omitted subjects: %s; none in %s", name, by_pronoun, f"{counts[0]:,}")
    return examples
