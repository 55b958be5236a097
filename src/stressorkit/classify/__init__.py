"""Labelling spans: type, assertion, temporality and CUI."""
