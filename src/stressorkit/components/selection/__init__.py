"""From probabilities and lexicons to the spans that are reported."""
