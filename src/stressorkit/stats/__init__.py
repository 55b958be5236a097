"""Span scores, 2x2 tables and intervals."""
