"""Risk studies: events, cohort, features, models."""
