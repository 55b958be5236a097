"""Bytes to records and back: notes, labelled corpora, rules, tables and runs."""
