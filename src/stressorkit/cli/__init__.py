"""Options and printing."""
