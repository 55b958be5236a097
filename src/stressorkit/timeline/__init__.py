"""One timeline of what each chart says, and the answers that are read from it."""
