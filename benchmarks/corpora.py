"""The corpora's files, in `--corpora`. A pair is a dev and a test corpus."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.corpus import Pair
from zp_dc_fairseq.text.lines import to_json_line

KYOTO = "kyoto_wiki/dev.tsv.gz", "kyoto_wiki/test.tsv.gz"
KYOTO_TRAIN = "kyoto_wiki/train.tsv.gz"
TANAKA = "tanaka/all.tsv.gz"
BSD = "bsd/dev.json", "bsd/test.json"
BSD_TRAIN = "bsd/train_docs.json", "bsd/train_scattered.json"


def write_corpus(path: Path, pairs: Sequence[Pair], languages: Sequence[str]) -> None:
    write_text(path, "".join(f"{to_json_line(dict(zip(languages, pair)))}\n" for pair in pairs))
