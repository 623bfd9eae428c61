"""The inverse of dropping: a pretrained encoder finds omitted pronouns, and rules write them in."""
