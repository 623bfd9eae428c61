"""How often a corpus omits pronouns, and what predicts them (the paper's section 3)."""
