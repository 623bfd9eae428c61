"""From ids to ids: beam search and scoring, on the fastest engine that gives the same results."""
