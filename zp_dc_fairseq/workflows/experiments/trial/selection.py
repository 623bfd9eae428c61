"""Which methods a trial tries: those that apply to the checkpoint, the corpora and the flags."""

from __future__ import annotations

import itertools
from pathlib import Path

from zp_dc_fairseq.errors import UserError, check_choice, require
from zp_dc_fairseq.text.layout import split_line
from zp_dc_fairseq.translation.pipeline import Pipeline
from zp_dc_fairseq.workflows.experiments.trial.corpora import Corpora, Split
from zp_dc_fairseq.workflows.experiments.trial.methods import METHODS, Method
from zp_dc_fairseq.workflows.experiments.trial.options import Options
from zp_dc_fairseq.workflows.train_resolver import MIN_OMISSIONS
from zp_dc_fairseq.zero_pronoun.omission import find_omissions
from zp_dc_fairseq.zero_pronoun.resolver.examples import examples_of
from zp_dc_fairseq.zero_pronoun.resolver.settings import Manifest, Training

# With fewer lines of several sentences than this, no test set would show the difference.
_SEVERAL_SENTENCES = 0.03


def select_methods(
    options: Options, corpora: Corpora, pipeline: Pipeline
) -> tuple[dict[str, Method], dict[str, str]]:
    """The methods to try, and why each other that suits the direction is not tried.

    One that `--methods` names and that cannot run is a UserError.
    """
    for name in options.methods:
        check_choice("--methods", name, list(METHODS))
    methods, untried = {}, {}
    for name in options.methods or _usual(corpora, pipeline):
        obstacle = _obstacle(name, options, corpora, pipeline)
        if obstacle and options.methods:
            raise UserError(f"--methods {name}: {obstacle}.")
        if obstacle:
            untried[name] = obstacle
        else:
            methods[name] = METHODS[name]
    _check_all_is_used(options, methods, untried)
    for speaker in pipeline.setup.speaker_pronouns:
        if not (speaker in corpora.test.speakers and corpora.dev.speakers):
            raise UserError(
                f"--speaker-pronoun names {speaker}, who does not speak in --test and --valid. "
                "Give corpora with a column named speaker."
            )
    if "resolver" in methods:
        require("transformers", "The resolver")
        if options.resolver:
            Manifest.read(Path(options.resolver))
        else:
            Training(options.encoder)  # refuses a folder that is not there
    return methods, untried


def _usual(corpora: Corpora, pipeline: Pipeline) -> list[str]:
    language = pipeline.setup.data.languages[0]
    several = sum(len(split_line(line, language).sentences) > 1 for line in corpora.dev.sources)
    names = ["sentences"] if several > _SEVERAL_SENTENCES * len(corpora.dev) else []
    names += ["no-repeats", "guided"]
    if corpora.from_japanese:
        return [*names, "resolver", "fine-tuning", "dropping"]
    return [*names, "fine-tuning", "model2"]


def _obstacle(name: str, options: Options, corpora: Corpora, pipeline: Pipeline) -> str | None:
    if name in ("resolver", "dropping"):
        if not corpora.from_japanese:
            return "it is for Japanese to English"
        if not any(find_omissions(pair.source, pair.target) for pair in corpora.test.pairs):
            return "no test sentence omits a pronoun that its reference has"
    if name == "resolver" and not (options.train or options.resolver):
        return "it needs dialogue as --train, or a --resolver"
    if name == "resolver" and not options.resolver:
        if not _omits_subjects(corpora.train, MIN_OMISSIONS):
            return f"--train omits fewer than {MIN_OMISSIONS} subjects; give dialogue"
        if not _omits_subjects(corpora.dev, 1):
            return "--valid omits no subject; give dialogue"
    if METHODS[name].system.task and not options.updates:
        return "it needs --updates"
    if name == "sentences" and options.settings.get("whole_lines"):
        return "--whole-lines turns it off"
    if name == "guided":
        try:
            _ = pipeline.decoder.guided_engine
        except UserError:
            return "it needs a stock Transformer"
    return None


def _omits_subjects(split: Split, count: int) -> bool:
    omitting = (pair for pair in split.pairs if any(x.label for x in examples_of([pair], 0)))
    return len(list(itertools.islice(omitting, count))) == count


def _check_all_is_used(
    options: Options, methods: dict[str, Method], untried: dict[str, str]
) -> None:
    fine_tunes = any(method.system.task for method in methods.values())
    restores = "resolver" in methods
    trains = fine_tunes or (restores and not options.resolver)
    for flag, is_given, is_used, purpose in (
        ("--resolver", options.resolver, restores, "the method resolver"),
        ("--min-confidence", options.min_confidence is not None, restores, "the method resolver"),
        ("--updates", options.updates, fine_tunes, "fine-tuning, dropping and model2"),
        ("What follows --", options.training_flags, fine_tunes, "fine-tunes, with --updates"),
        ("--train", options.train, trains, "a new resolver, or for fine-tunes with --updates"),
        ("--seeds", options.seeds > 1, trains, "systems that the trial trains"),
    ):
        if is_given and not is_used:
            why = ""
            if flag in ("--resolver", "--train") and "resolver" in untried:
                why = f" The resolver is not tried: {untried['resolver']}."
            raise UserError(f"{flag} is for {purpose}, and nothing here would use it.{why}")
