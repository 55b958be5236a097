"""Dropping labelled spans that are not to be reported."""
