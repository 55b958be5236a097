"""Tokens, sentences, sections and phrase matches, as flat arrays over a batch of notes."""
