"""Each other feature as a whole command, on few and on many lines, beside plain translation."""

from __future__ import annotations

import functools
import itertools
import os
import subprocess
import sys
from pathlib import Path
from typing import Iterator, Sequence, Union

from benchmarks.corpora import BSD_TRAIN, KYOTO, KYOTO_TRAIN
from benchmarks.figures import Timing
from benchmarks.speed import PLUGIN, binarise, spread, timed
from zp_dc_fairseq.evaluation.tables import Rows
from zp_dc_fairseq.storage.atomic import write_text
from zp_dc_fairseq.text.corpus import read_corpus
from zp_dc_fairseq.text.lines import read_lines
from zp_dc_fairseq.workflows.commands import run_command

_SIZES = (10, 5000)
_PLAIN = "`zp-dc translate`"
_EVALUATED_LINES = 60_000

Command = Sequence[Union[str, Path]]


def feature_timings(models: Path, corpora: Path, work: Path) -> Iterator[Timing]:
    """`work` must be empty, or the drafts would be cached."""
    for direction, corpus in (("en-ja", KYOTO[1]), ("ja-en", BSD_TRAIN[1])):
        source, target = direction.split("-")
        pairs = list(read_corpus(corpora / corpus, source, target))
        for size in _SIZES:
            folder = work / f"{direction}-{size}"
            data = binarise(
                spread(pairs, min(size, len(pairs))), models / direction, direction, folder
            )
            commands = (_from_english if source == "en" else _from_japanese)(
                data, models / direction / "model.pt"
            )
            seconds = {
                name: timed(functools.partial(run_command, command, work / "commands.log"))[0]
                for name, command in commands.items()
            }
            plain, lines = seconds.pop(_PLAIN), min(size, len(pairs))
            for name, own in seconds.items():
                yield Timing(f"Small, {direction}", name, _PLAIN, lines, own, plain)


def _from_english(data: Path, path: Path) -> dict[str, Command]:
    text, marked = data / "text/test.en", data / "marked.en"
    lines = (
        f"- **{n}**: see https://example.com/{n}. {x}\n" for n, x in enumerate(read_lines(text))
    )
    write_text(marked, "".join(x.replace(" the ", " the {name} ", 1) for x in lines))
    translate: Command = ["zp-dc", "translate", data, "--path", path]
    generate: Command = ["fairseq-generate", data, *PLUGIN, "--path", path, "--task=clause_reorder"]
    draft: Command = ["zp-dc", "draft", data, "--model1", path, "--parser=rules", "--subsets=test"]
    return {
        _PLAIN: [*translate, text],
        "With markup, a URL and a format string on each line": [*translate, marked],
        "`--merge guided`": [*translate, "--merge=guided", text],
        "`fairseq-generate --dc-merge guided`": [
            *generate,
            "--dc-merge=guided",
            f"--dc-cache-dir={data / 'cache'}",
        ],
        "`zp-dc draft`": [*draft, "--cache-dir", data / "drafts"],
    }


def _from_japanese(data: Path, path: Path) -> dict[str, Command]:
    corpus, test_set = data.with_suffix(".jsonl"), data / "set.jsonl"
    generate: Command = ["fairseq-generate", data, *PLUGIN, "--path", path]
    commands: dict[str, Command] = {
        _PLAIN: ["zp-dc", "translate", data, "--path", path, data / "text/test.ja"],
        "`fairseq-generate --task zp_augmented_translation`": [
            *generate,
            "--task=zp_augmented_translation",
        ],
        "`zp-dc contrastive-set`": ["zp-dc", "contrastive-set", corpus, "--out", test_set],
        "`contrastive_zp`": ["contrastive_zp", data, "--path", path, "--test-set", test_set],
    }
    if model := os.environ.get("SPACY_MODEL"):
        commands["`zp-dc analyze`"] = ["zp-dc", "analyze", corpus, "--parser-model", model]
    return commands


def evaluation_memory(corpora: Path, work: Path) -> Rows:
    """The peak of `zp-dc evaluate` with two outputs, and what each further line adds to it."""
    # A child's peak starts at its parent's size, so this process reads no more than it must.
    pairs = list(itertools.islice(read_corpus(corpora / KYOTO_TRAIN, "en", "ja"), _EVALUATED_LINES))
    peaks = []
    for count in (_EVALUATED_LINES // 60, _EVALUATED_LINES):
        sources, references = zip(*(pair[:2] for pair in pairs[:count]))
        texts = sources, references, [x[1:] for x in references], [x[:-2] for x in references]
        files = [work / name for name in ("source", "reference", "first", "second")]
        for file, lines in zip(files, texts):
            write_text(file, "".join(f"{line}\n" for line in lines))
        command = [sys.executable, "-m", "zp_dc_fairseq", "evaluate", "--source", str(files[0])]
        command += ["--reference", *map(str, files[1:])]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert not status
        peaks.append(usage.ru_maxrss)
    each = (peaks[1] - peaks[0]) / (_EVALUATED_LINES - _EVALUATED_LINES // 60)
    figures = [f"{_EVALUATED_LINES:,}", f"{peaks[1] / 1024:.0f} MB", f"{each:.1f} KB"]
    return [["Lines", "Peak memory", "For each further line"], figures]
