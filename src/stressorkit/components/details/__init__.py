"""Giving mentions the details of the schema."""
