"""Giving each span its type, assertion, temporality, cue and CUI."""
