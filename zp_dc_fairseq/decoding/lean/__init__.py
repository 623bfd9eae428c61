"""Our own beam search over a stock Transformer's weights. It finds what fairseq's finds, sooner."""
