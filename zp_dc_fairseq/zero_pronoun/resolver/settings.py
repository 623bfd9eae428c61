"""What `zp-dc train-resolver` sets, and the manifest of the folder that it writes."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.settings import setting
from zp_dc_fairseq.storage.versions import check_version
from zp_dc_fairseq.text.json_values import parse_json
from zp_dc_fairseq.zero_pronoun.english import PRONOUNS

CLASSES = (None, *PRONOUNS)
"""What a sentence omits as its subject: nothing, or one of the pronouns."""

MIN_CONFIDENCE = 0.4
MANIFEST = "zp_dc_resolver.json"
FORMAT = 1


@dataclass(frozen=True)
class Training:
    encoder: str = setting(
        "FacebookAI/xlm-roberta-base",
        "a BERT-like model on the Hugging Face hub, its folder, or a resolver to go on from",
        metavar="NAME_OR_FOLDER",
    )
    layers: int = setting(10, "how many of the encoder's lowest layers to keep", minimum=1)
    trained_layers: int = setting(3, "how many of those, from the top, to fine-tune", minimum=1)
    context: int = setting(0, "earlier sentences that the resolver reads", minimum=0)
    epochs: int = setting(2, "passes over the corpus", minimum=1)
    lr: float = setting(1.5e-4, "the encoder's highest learning rate", minimum=0)
    seed: int = setting(1, "the same seed gives the same resolver on one machine", minimum=0)

    def __post_init__(self) -> None:
        is_path = self.encoder.startswith((".", "/", "~")) or self.encoder.count("/") > 1
        if is_path and not Path(self.encoder).is_dir():
            raise UserError(f"Cannot find the encoder's folder {self.encoder}. Check --encoder.")


@dataclass(frozen=True)
class Manifest:
    """What a resolver's folder says of itself."""

    context_size: int
    min_confidence: float = MIN_CONFIDENCE

    def write(self, folder: Path) -> None:
        fields = {"format": FORMAT, **asdict(self)}
        (folder / MANIFEST).write_text(json.dumps(fields, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        """A UserError unless `folder` holds a resolver that this release can read."""
        try:
            text = (folder / MANIFEST).read_text(encoding="utf-8-sig")
            fields = parse_json(text, str(folder / MANIFEST), 1, "Correct it, or copy it again.")
            check_version(folder, fields["format"], FORMAT)
            context_size = max(int(fields["context_size"]), 0)
            return cls(context_size, float(fields["min_confidence"]))
        except (OSError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{folder} is not a resolver: it has no readable {MANIFEST}. "
                "Give a folder that zp-dc train-resolver wrote."
            ) from None
