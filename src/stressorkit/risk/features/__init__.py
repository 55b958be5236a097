"""Blocks of features. Each is fitted on training rows, and reads nothing after a row's day."""
