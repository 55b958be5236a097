"""The report of a risk study, a module per group of sections."""
