"""Both methods, end to end, through the real commands, on the synthetic sample."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Iterator

from zp_dc_fairseq.hooks import PACKAGE_FOLDER
from zp_dc_fairseq.text.lines import chunks, read_lines
from zp_dc_fairseq.workflows.commands import run_command
from zp_dc_fairseq.workflows.sample import CLAUSE, write_sample

TINY_MODEL = (
    "--arch transformer --share-all-embeddings --encoder-layers 2 --decoder-layers 2 "
    "--encoder-embed-dim 64 --encoder-ffn-embed-dim 128 --encoder-attention-heads 4 "
    "--decoder-attention-heads 4 --encoder-normalize-before --decoder-normalize-before "
    "--dropout 0 --optimizer adam --adam-betas (0.9,0.98) --lr 0.004 --clip-norm 1 "
    "--lr-scheduler inverse_sqrt --warmup-updates 60 --max-tokens 600 --num-workers 0 "
    "--no-epoch-checkpoints --distributed-world-size 1 --cpu"
).split()
_CAVEAT = (
    "The sample is synthetic: a small grammar wrote it, with the cues that these methods rely on.\n"
    "It shows the commands working and the models learning, and proves nothing about quality."
)


class Demo:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def run(self) -> Iterator[str]:
        """Yield what to tell the user, as it happens."""
        yield _CAVEAT
        write_sample(self._folder / "sample")
        yield "\nPreparing 3,000 pairs (zp-dc prepare)"
        splits = " ".join(f"--{split} sample/{split}" for split in ("train", "valid", "test"))
        self._run(f"zp-dc prepare -s ja -t en {splits} --vocab-size 220 --out data")
        yield from self._zero_pronouns()
        yield from self._divide_and_conquer()
        yield from self._long_input()
        yield f"\n{_CAVEAT}"

    def _zero_pronouns(self) -> Iterator[str]:
        yield "\n== Zero pronouns, Japanese to English ==\n"
        yield "Before and after dropping (zp-dc drop):"
        after = self._run("zp-dc drop sample/train.ja").split("\n")
        changed = [(a, b) for a, b in zip(self._lines("sample/train.ja"), after) if a != b]
        yield from (f"  {before}  ->  {dropped}" for before, dropped in changed[:4])
        yield "\nTraining without dropping, then with it, for 400 updates each (fairseq-train)"
        yield self._train("stock", "-s ja -t en --task translation", 400)
        yield self._train("dropping", "-s ja -t en --task zp_augmented_translation", 400)
        self._run(
            "contrastive_zp data --path dropping/checkpoint_last.pt --compare "
            "stock/checkpoint_last.pt --test-set sample/contrastive.jsonl --json contrastive.json"
        )
        report = json.loads((self._folder / "contrastive.json").read_bytes())
        yield f"\nContrastive accuracy on {report['count']} omitted subjects (contrastive_zp):"
        for name, scores in (
            ("without dropping", report["compare"]),
            ("with dropping", report),
            ("shuffled sources", report["control"]),
        ):
            low, high = scores["accuracy_interval"]
            yield f"  {name:<17} {scores['accuracy']:6.1%}  (95% interval {low:.1%} to {high:.1%})"

    def _divide_and_conquer(self) -> Iterator[str]:
        yield "\n== Divide and conquer, English to Japanese ==\n"
        yield "Training model 1, then model 2 on its drafts (fairseq-train)"
        yield self._train("model1", "-s en -t ja --task translation", 700)
        task = "-s en -t ja --task clause_reorder --dc-model1 model1/checkpoint_last.pt"
        yield self._train("model2", f"{task} --dc-parser rules --dc-nbest 2", 500)
        self._run(
            "zp-dc translate data --path model2/checkpoint_last.pt --trace trace.jsonl --cpu "
            "sample/test.en"
        )
        traces = [json.loads(line) for line in self._lines("trace.jsonl")]
        results = list(zip(traces, self._lines("sample/test.ja")))
        divided = [result for result in results if len(result[0]["segments"]) > 1]
        yield "\nThe first held-out sentences of two clauses (zp-dc translate):"
        for trace, reference in divided[:3]:
            yield f"\n  source     {trace['source']}"
            yield f"  segments   {' ||| '.join(trace['segments'])}"
            yield f"  drafts     {' ||| '.join(trace['drafts'])}"
            yield f"  merged     {trace['translation']}\n  reference  {reference}"
        exact = sum(trace["translation"] == reference for trace, reference in divided)
        yield f"\n{exact} of {len(divided)} such translations equal their reference."

    def _long_input(self) -> Iterator[str]:
        yield "\n== Long input, with model 1 alone ==\n"
        english, japanese = self._lines("sample/test.en"), self._lines("sample/test.ja")
        # A pronoun's sentence has several right translations; these have one.
        pairs = [pair for pair in zip(english, japanese) if pair[0].startswith("The ")]
        groups = [list(zip(*group)) for group in chunks(pairs, 3) if len(group) == 3]
        paragraphs = [" ".join(sources) for sources, _ in groups]
        references = ["".join(targets) for _, targets in groups]
        (self._folder / "paragraphs.en").write_text("\n".join(paragraphs) + "\n", encoding="utf-8")
        command = "zp-dc translate data paragraphs.en --path model1/checkpoint_last.pt --cpu"
        plain, ours = (
            self._run(command, flag).split("\n") for flag in ("--whole-lines", "--merge=guided")
        )
        yield "The first held-out paragraph (zp-dc translate):"
        yield f"\n  source          {paragraphs[0]}\n  --whole-lines   {plain[0]}"
        yield f"  --merge guided  {ours[0]}\n  reference       {references[0]}\n"
        for name, lines in (("Plain search over the whole line", plain), ("Ours", ours)):
            kept = [
                clause in line
                for line, reference in zip(lines, references)
                for clause in CLAUSE.findall(reference)
            ]
            yield f"{name} keeps {sum(kept)} of the paragraphs' {len(kept)} clauses."

    def _train(self, name: str, flags: str, updates: int) -> str:
        command = f"fairseq-train data {flags} --max-update {updates} --save-dir {name}"
        log = self._folder / f"{name}.log"
        self._run(
            command, *TINY_MODEL, "--log-format=json", f"--user-dir={PACKAGE_FOLDER}", log=log
        )
        text = log.read_text(encoding="utf-8")
        losses = re.findall(r'"train_loss": "([^"]+)"', text)
        return f"  {name:<9} training loss by epoch: {' '.join(losses)}"

    def _run(self, command: str, *more: str, log: Path | None = None) -> str:
        return run_command(
            [*command.split(), *more],
            log or self._folder / "commands.log",
            self._folder,
            ZP_DC_CACHE="cache",
            # So small a model is fastest on one thread.
            OMP_NUM_THREADS="1",
        )

    def _lines(self, name: str) -> list[str]:
        return list(read_lines(self._folder / name))
