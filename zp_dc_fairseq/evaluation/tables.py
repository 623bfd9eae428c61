"""A comparison's figures as rows of text, for the terminal and the HTML page alike."""

from __future__ import annotations

from typing import Any, Iterator, List, Mapping

Rows = List[List[str]]
ENOUGH_TO_RESAMPLE = 10


def with_interval(value: float, low: float, high: float, scale: float = 1) -> str:
    return f"{scale * value:.1f} [{scale * low:.1f}, {scale * high:.1f}]"


def difference(found: Mapping[str, float], scale: float = 1) -> str:
    value, low, high = (scale * found[name] for name in ("value", "low", "high"))
    return f"{value:+.1f} [{low:+.1f}, {high:+.1f}] p={found['p_value']:.3f}"


def comparison_tables(report: Mapping[str, Any]) -> Iterator[tuple[str, Rows]]:
    """Each table's title and rows, the first of them its header."""
    systems = report["systems"]
    against = ["against the first"] * (len(systems) > 1)

    def cells(figure: Mapping[str, Any], size: int, scale: float = 1) -> list[str]:
        found = figure.get("difference")
        if size < ENOUGH_TO_RESAMPLE:
            change = f"{scale * found['value']:+.1f}" if found else ""
            shown = f"{scale * figure['value']:.1f}"
        else:
            change = difference(found, scale) if found else ""
            shown = with_interval(figure["value"], figure["low"], figure["high"], scale)
        return [shown, change][: 1 + len(against)]

    for bucket, size in report["bucket_sizes"].items():
        if not size:
            continue
        rows = [["", "BLEU [95%]", *against, "chrF [95%]", *against, "length ratio"]]
        for system in systems:
            own = system["buckets"][bucket]
            ratio = f"{own['length_ratio']:.3f}"
            rows.append(
                [system["name"], *cells(own["bleu"], size), *cells(own["chrf"], size), ratio]
            )
        title = "All" if bucket == "all" else f"Sources of {bucket} {report['length_unit']}"
        yield f"{title}: {_sentences(size)}", rows

    pronouns = systems[0]["pronouns"]
    if pronouns:
        rows = [
            ["", "F1 [95%]", *against, "macro F1 [95%]", *against, "F1, all sentences", *against]
        ]
        by_pronoun = [["", *(f"{p} ({own['count']})" for p, own in pronouns["by_pronoun"].items())]]
        for system in systems:
            own = system["pronouns"]
            names = ("f1", "macro_f1", "all_sentences_f1")
            figures = (cell for n in names for cell in cells(own[n], own["sentences"], 100))
            rows.append([system["name"], *figures])
            triples = (
                "/".join(f"{100 * one[name]:.0f}" for name in ("precision", "recall", "f1"))
                for one in own["by_pronoun"].values()
            )
            by_pronoun.append([system["name"], *triples])
        yield f"Omitted pronouns: {_sentences(pronouns['sentences'])}", rows
        yield "Precision/recall/F1 by pronoun", by_pronoun


def _sentences(size: int) -> str:
    few = ", too few for intervals" if size < ENOUGH_TO_RESAMPLE else ""
    return f"{size} sentence{'s' * (size != 1)}{few}"


def method_notes(report: Mapping[str, Any]) -> list[str]:
    sizes = ", ".join(f"{name}: {size}" for name, size in report["bucket_sizes"].items())
    return [
        f"Source length is in {report['length_unit']}. Sentences by length: {sizes}.",
        f"Intervals and p-values: paired bootstrap, {report['resamples']} resamples.",
        f"BLEU: {report['signatures']['bleu']}",
        f"chrF: {report['signatures']['chrf']}",
    ]
