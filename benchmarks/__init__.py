"""Measurements of accuracy, speed and memory. Run ``python -m benchmarks --help`` in a checkout."""
