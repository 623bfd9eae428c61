"""Names for fairseq's objects, which have no types of their own."""

from typing import Any, Dict

FairseqModel = Any
FairseqModule = Any
FairseqTask = Any
FairseqTrainer = Any
FairseqDictionary = Any
FairseqDataset = Any
FairseqIterator = Any
FairseqGenerator = Any
FairseqTokenizer = Any
FairseqConfig = Any
"""An omegaconf node, a config dataclass or an argparse namespace."""
FairseqArgument = Any
"""What an override only hands on to fairseq."""
FairseqSample = Dict[str, Any]
"""A batch: `id`, `net_input`, `target` and more."""
FairseqHypothesis = Dict[str, Any]
"""`tokens`, with the end-of-sentence symbol, `score`, `positional_scores` and more."""
FairseqState = Dict[str, Any]
"""A checkpoint's content, or a task's part of it."""
