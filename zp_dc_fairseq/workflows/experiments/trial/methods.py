"""What a trial can try: each method is a system, its controls, and the measures that judge it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

from zp_dc_fairseq.clauses import settings as dc
from zp_dc_fairseq.settings import Values
from zp_dc_fairseq.zero_pronoun import settings as zp

STOCK_TASK = "translation"
_QUALITY, _PRONOUNS = ("bleu", "chrf"), ("pronoun_f1", "bleu")
_NO_REPEATS: Values = {"no_repeat_ngram_size": 4}


@dataclass(frozen=True)
class System:
    """A way to translate. Its length penalty, and a fine-tune's learning rate, are left to dev."""

    name: str
    title: str
    parts: tuple[str, ...] = ()
    """What it changes of the checkpoint's way. Systems that change different parts combine."""
    settings: Values = field(default_factory=dict, compare=False)
    """Flags of `zp-dc translate`."""
    task: str | None = None
    """That with which the checkpoint is fine-tuned first."""
    slowness: float = 1.0
    """Roughly, its time to translate over the checkpoint's, for the estimate."""

    @property
    def restores(self) -> bool:
        return "source" in self.parts


CHECKPOINT = System("checkpoint", "The checkpoint")
WHOLE_LINES = System("whole-lines", "Whole lines, as in fairseq", ("lines",), {"whole_lines": True})
NO_REPEATS = System("no-repeats", "Blocking repeated 4-grams", ("search",), _NO_REPEATS)
GUIDED = System("guided", "Guided search", ("search",), {"merge": "guided"}, slowness=1.6)
JOINED = System(
    "joined", "Joined drafts", ("search",), {"merge": "concat", "min_length": 21, **_NO_REPEATS}
)
RESOLVER = System("resolver", "Resolver", ("source",))
FINE_TUNING = System("fine-tuning", "Plain fine-tuning", ("model",), task=STOCK_TASK)
DROPPING = System("dropping", "Fine-tuning with dropping", ("model",), task=zp.TASK)
MODEL2 = System("model2", "Model 2", ("model", "search"), task=dc.TASK, slowness=2.2)


@dataclass(frozen=True)
class Method:
    system: System
    meaning: str
    controls: tuple[System, ...] = (CHECKPOINT,)
    """The first decides the verdict. The others could explain a gain away, or cancel it."""
    measures: tuple[str, ...] = _QUALITY
    own_title: str | None = None

    @property
    def title(self) -> str:
        return self.own_title or self.system.title


METHODS = {
    "sentences": Method(
        CHECKPOINT,
        "split each line into sentences, as zp-dc translate does by default",
        controls=(WHOLE_LINES,),
        own_title="Splitting into sentences",
    ),
    "no-repeats": Method(NO_REPEATS, "the plain search, with no 4-gram repeated"),
    "guided": Method(GUIDED, "drafts of the clauses guide the search", (CHECKPOINT, NO_REPEATS)),
    "joined": Method(JOINED, "the drafts of long sentences' clauses, in the source's order"),
    "resolver": Method(RESOLVER, "write omitted subjects into the Japanese", measures=_PRONOUNS),
    "fine-tuning": Method(FINE_TUNING, "train on, with fairseq's own task"),
    "dropping": Method(
        DROPPING, "train on, with dropped pronouns", (FINE_TUNING, CHECKPOINT), _PRONOUNS
    ),
    "model2": Method(MODEL2, "train a model that merges the drafts", (FINE_TUNING, CHECKPOINT)),
}


def systems_of(methods: Sequence[Method]) -> list[System]:
    """The checkpoint first, and each control before its system."""
    systems = (system for method in methods for system in (*method.controls, method.system))
    return list(dict.fromkeys([CHECKPOINT, *systems]))


def combined(systems: Sequence[System]) -> System:
    """One that does what each of these does."""
    titles = [systems[0].title, *(system.title.lower() for system in systems[1:])]
    return System(
        "+".join(system.name for system in systems),
        " + ".join(titles),
        tuple(part for system in systems for part in system.parts),
        {name: value for system in systems for name, value in system.settings.items()},
        next((system.task for system in systems if system.task), None),
        max(system.slowness for system in systems),
    )
