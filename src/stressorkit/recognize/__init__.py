"""Finding spans."""
