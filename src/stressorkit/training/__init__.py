"""Fitting a model to labelled notes."""
