"""OMOP, MEDS and plain tables, read into one table of events."""
