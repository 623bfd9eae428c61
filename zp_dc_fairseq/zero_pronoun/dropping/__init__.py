"""Drop pronouns from training sources (the paper's section 4). Start at `dropper.py`."""
