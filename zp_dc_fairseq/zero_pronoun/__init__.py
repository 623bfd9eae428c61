"""Zero-pronoun data augmentation (Ri, Nakazawa and Tsuruoka)."""
