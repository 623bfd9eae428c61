"""The layouts of a parallel corpus. `text.corpus` is the way in."""
