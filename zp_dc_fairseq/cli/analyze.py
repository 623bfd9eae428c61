"""Count a corpus's omitted pronouns, and test how well the rest of the sentence predicts them.

This is section 3 of the zero-pronoun paper. It needs eflomal, scikit-learn and spaCy.

example:
  zp-dc analyze train.tsv --json analysis.json --plot analysis.svg
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from zp_dc_fairseq.cli import flags
from zp_dc_fairseq.cli.arguments import add_corpora, check_not_an_input
from zp_dc_fairseq.cli.printing import print_table, report_file
from zp_dc_fairseq.errors import UserError
from zp_dc_fairseq.evaluation.plot import bar_plot
from zp_dc_fairseq.evaluation.reports import as_json
from zp_dc_fairseq.settings import as_flag, declared, resolve
from zp_dc_fairseq.text.corpus import corpus_files, read_corpora
from zp_dc_fairseq.zero_pronoun.dropping.dropper import Dropper
from zp_dc_fairseq.zero_pronoun.dropping.lexicon import parse_persons
from zp_dc_fairseq.zero_pronoun.settings import Settings

if TYPE_CHECKING:
    from zp_dc_fairseq.workflows.analyze import AnalysisReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument("--alignments", metavar="FILE", help="Pharaoh links, in place of eflomal's")
    parser.add_argument(
        "--write-tokens", metavar="FILE", help="write 'Japanese ||| English' to align, and stop"
    )
    parser.add_argument(
        "--parser-model", metavar="PATH", help="spaCy's model (default: en_core_web_sm)"
    )
    parser.add_argument("--json", metavar="FILE", help="write the figures")
    parser.add_argument("--plot", metavar="FILE.svg", help="write the paper's Figure 2")
    flags.add_settings(parser, {"dropping": flags.only(declared(Settings), "rules persons")})


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.workflows.analyze import Analysis

    if args.plot and not args.plot.lower().endswith(".svg"):
        raise UserError("--plot writes SVG. End its name in .svg.")
    for output in (args.json, args.plot, args.write_tokens):
        check_not_an_input(output, args.alignments, *corpus_files(args.corpora, "ja", "en"))
    settings = resolve(Settings, flags.given_settings(args), as_flag)
    dropper = Dropper(settings.rules, parse_persons(settings.persons))
    pairs = list(read_corpora(args.corpora, "ja", "en", args.encoding, args.columns))
    analysis = Analysis(pairs, args.parser_model)
    if args.write_tokens:
        with report_file(args.write_tokens) as save:
            sides = zip(analysis.japanese, analysis.english)
            save("".join(f"{' '.join(ja)} ||| {' '.join(en)}\n" for ja, en in sides))
        return
    with report_file(args.json) as save_json, report_file(args.plot) as save_plot:
        report = analysis.report(dropper, args.alignments)
        save_json(as_json(report))
        series = {
            "overt": [counts.overt for counts in report.pronouns.values()],
            "omitted": [counts.omitted for counts in report.pronouns.values()],
        }
        save_plot(bar_plot(list(report.pronouns), series, "English pronoun", "occurrences"))
    _print(report)


def _print(report: AnalysisReport) -> None:
    print(
        f"{report.pairs} pairs ({report.skipped_as_too_long} too long to analyse): "
        f"{report.with_zero_pronoun} have a natural zero pronoun, and dropping would change "
        f"{report.changed_by_dropping}."
    )
    roles = ", ".join(f"{role} {count}" for role, count in report.omitted_by_role.items())
    print(f"Omitted pronouns by role: {roles}\n")
    rows = [["", "overt", "omitted", "recall %", "random baseline %"]]
    for pronoun, counts in report.pronouns.items():
        recalls = ["-", "-"]
        if prediction := counts.prediction:
            recalls = [f"{100 * prediction.recall:.1f}", f"{100 * prediction.baseline_recall:.1f}"]
        rows.append([pronoun, str(counts.overt), str(counts.omitted), *recalls])
    print_table(rows)
    print("\nStrongest cues")
    for pronoun, counts in report.pronouns.items():
        if counts.prediction and counts.prediction.cues:
            cues = " / ".join(cue.replace(" ", "") for cue in counts.prediction.cues)
            print(f"{pronoun:<5} {cues}")
