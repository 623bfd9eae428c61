"""A result as a line of `zp-dc translate --trace`."""

from __future__ import annotations

from zp_dc_fairseq.clauses.layout import DRAFT_SEPARATOR, SEGMENT_SEPARATOR
from zp_dc_fairseq.evaluation.traces import TRACE_FORMAT
from zp_dc_fairseq.text.lines import to_json_line
from zp_dc_fairseq.translation.result import Result


def trace_line(number: int, result: Result) -> str:
    """JSON, with the keys that docs/reference/formats.md lists. `number` counts from 1."""
    # A line's route is that of its most divided sentence.
    routes = sorted(result.sentences, key=lambda s: (s.route == "copied", -len(s.clauses)))
    route = routes[0].route if routes else "blank"
    clauses = result.clauses
    pairs = (f"{clause.text} {DRAFT_SEPARATOR} {clause.draft}" for clause in clauses)
    return to_json_line(
        {
            "format": TRACE_FORMAT,
            "line": number,
            "speaker": result.speaker,
            "source": result.source,
            "route": "refused" if result.refusal else route,
            "segments": [clause.text for clause in clauses],
            "drafts": [clause.draft for clause in clauses],
            "input": f" {SEGMENT_SEPARATOR} ".join(pairs) if route == "model2" else None,
            "translation": result.text,
            "sentences": [
                {"source": sentence.source, "translation": sentence.text, "route": sentence.route}
                for sentence in result.sentences
            ],
            "pronouns": [pronoun._asdict() for pronoun in result.pronouns],
            "missing_numbers": result.missing_numbers,
            "omitted": [clause.text for clause in clauses if clause.omitted],
            "repeated": [clause.text for clause in clauses if clause.repeated],
        }
    )
