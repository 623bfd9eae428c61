"""A sentence's segments and drafts as text for people."""

from __future__ import annotations

from zp_dc_fairseq.clauses import segmentation
from zp_dc_fairseq.clauses.coverage import check_coverage
from zp_dc_fairseq.clauses.merging.base import Merged
from zp_dc_fairseq.host.codec import SOURCE, Codec
from zp_dc_fairseq.text.alignment import locate
from zp_dc_fairseq.translation.result import Clause


def describe_clauses(merged: Merged, source: str, codec: Codec) -> list[Clause]:
    """In the user's own characters, where the model saw `<unk>` or a normalised form."""
    if not merged.segments:
        return []
    segments = [codec.display(ids, SOURCE) for ids in merged.segments]
    if " ".join(segments) != source:
        starts = locate([text.replace("<unk>", "?") for text in segments], source)
        originals = segmentation.segments(source, starts[1:]) if starts else []
        if len(originals) == len(segments):
            segments = originals
    drafts = [codec.display(ids) for ids in merged.drafts]
    coverages = check_coverage(drafts, codec.display(merged.hypothesis.ids))
    return [
        Clause(text, draft, coverage.omitted, coverage.repeated)
        for text, draft, coverage in zip(segments, drafts, coverages)
    ]
