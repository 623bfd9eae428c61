"""Contrastive sets: their files, and building one from a corpus."""
