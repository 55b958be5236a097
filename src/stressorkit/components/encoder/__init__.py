"""The second tier: a small transformer that reads the promising sentences again."""
