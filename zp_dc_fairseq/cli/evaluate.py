"""Compare translations: BLEU, chrF and length ratio by source length, and omitted pronouns.

Each HYP is plain text or a fairseq-generate log. The first is the baseline of the paired tests.
Subwords are joined. Give text that is not tokenised, or tokenise HYP and the reference alike.
A Japanese reference is scored with ja-mecab.

example:
  zp-dc evaluate --source test.en --reference test.ja model1.ja model2.log --html report.html
"""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from zp_dc_fairseq.cli.arguments import add_encoding, check_not_an_input
from zp_dc_fairseq.cli.printing import print_table, report_file
from zp_dc_fairseq.evaluation.outputs import read_aligned
from zp_dc_fairseq.evaluation.reports import as_json
from zp_dc_fairseq.evaluation.tables import comparison_tables, method_notes
from zp_dc_fairseq.evaluation.traces import read_traces
from zp_dc_fairseq.text import subwords

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outputs", nargs="+", metavar="HYP", help="a translation of the source")
    parser.add_argument(
        "--source", required=True, metavar="FILE", help="the text that was translated"
    )
    parser.add_argument("--reference", required=True, metavar="FILE", help="its right translation")
    unit = parser.add_mutually_exclusive_group()
    unit.add_argument("--sentencepiece-model", metavar="FILE", help="count length in its subwords")
    unit.add_argument("--bpe-codes", metavar="FILE", help="count length in subword-nmt's subwords")
    parser.add_argument("--json", metavar="FILE", help="write the figures")
    parser.add_argument("--html", metavar="FILE", help="write a page with a plot and examples")
    parser.add_argument(
        "--trace",
        action="append",
        default=[],
        metavar="FILE",
        help="from zp-dc translate, to find omitted clauses",
    )
    add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from zp_dc_fairseq.evaluation.comparison import compare
    from zp_dc_fairseq.evaluation.page import render_page

    for output in (args.json, args.html):
        check_not_an_input(output, args.source, args.reference, *args.outputs, *args.trace)
    sources, references, *outputs = read_aligned(
        args.source, args.reference, args.outputs, args.encoding
    )
    model: subwords.Words | None = None
    if args.sentencepiece_model:
        model = subwords.load_sentencepiece(args.sentencepiece_model)
    elif args.bpe_codes:
        model = subwords.load_subword_nmt(args.bpe_codes)
    names = [Path(path).name for path in args.outputs]
    names = names if len(set(names)) == len(names) else args.outputs
    traces = read_traces(args.trace)
    if args.trace and not any(source.strip() and source in traces for source in sources):
        logger.warning("No line of %s is in the trace. Is it of another input?", args.source)
    with report_file(args.json) as save_json, report_file(args.html) as save_page:
        comparison = compare(sources, references, list(zip(names, outputs)), model, traces)
        save_json(as_json(comparison.report))
        if args.html:
            save_page(render_page(comparison, traces))
    for title, rows in comparison_tables(comparison.report):
        print(title)
        print_table(rows)
        print()
    print("\n".join(method_notes(comparison.report)))
