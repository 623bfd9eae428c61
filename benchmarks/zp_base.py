"""The Japanese to English data and the stock base model that the zero-pronoun benchmarks share."""

from __future__ import annotations

from pathlib import Path

from small_model import FROM_SCRATCH, run, train, turn

from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.zero_pronoun.omission import find_omissions

BASE_UPDATES = 4000
# he, she and they have few items, so one item would move a macro mean by points.
COMMON_PRONOUNS = ("I", "you", "we")
BSD_TRAINING = ("bsd/train_docs.json", "bsd/train_scattered.json")


def prepare(out: Path, *flags: str | Path) -> None:
    if not out.exists():
        run(out.parent, "zp-dc", "prepare", "-s", "ja", "-t", "en", "--out", out, *flags)


def same_vocabulary(data: Path) -> list[str | Path]:
    model, dictionary = data / "sentencepiece.bpe.model", data / "dict.ja.txt"
    return ["--sentencepiece-model", model, "--srcdict", dictionary]


def without_omissions(corpus: Path, out: Path) -> Path:
    """The pairs whose English has no pronoun that the Japanese leaves out."""
    kept = (pair for pair in read_corpus(corpus, "ja", "en") if not find_omissions(*pair[:2]))
    out.write_text("".join(f"{pair.source}\t{pair.target}\n" for pair in kept), encoding="utf-8")
    return out


def base_model(corpora: Path, work: Path) -> Path:
    """Also leaves the data-bins `mixed`, `in-domain` and `overt`, and the contrastive sets."""
    work.mkdir(parents=True, exist_ok=True)
    bsd = [corpora / name for name in BSD_TRAINING]
    dev, test = corpora / "bsd/dev.json", corpora / "bsd/test.json"
    with turn(work / "base"):
        splits = ["--train", corpora / "tanaka/all.tsv.gz", *bsd, "--valid", dev, "--test", test]
        prepare(work / "mixed", *splits, "--vocab-size", "5000")
        vocabulary = same_vocabulary(work / "mixed")
        prepare(work / "in-domain", "--train", *bsd, "--valid", dev, *vocabulary)
        if not (work / "overt").exists():
            overt = without_omissions(work / "mixed/text/train", work / "overt.tsv")
            prepare(work / "overt", "--train", overt, "--valid", dev, *vocabulary)
        for corpus in (dev, test):
            if not (items := work / f"{corpus.stem}.jsonl").exists():
                run(work, "zp-dc", "contrastive-set", corpus, "--out", items)
        return train(work / "mixed", work / "base", BASE_UPDATES, FROM_SCRATCH)
