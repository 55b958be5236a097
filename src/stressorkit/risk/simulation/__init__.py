"""A fictional cohort whose true risks are known."""
