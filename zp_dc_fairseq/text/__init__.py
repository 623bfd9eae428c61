"""Lines, corpora and subwords."""
