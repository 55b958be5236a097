"""Linking mentions to each other."""
