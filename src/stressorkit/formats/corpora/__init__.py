"""Labelled corpora, in the formats of the common annotation tools."""
