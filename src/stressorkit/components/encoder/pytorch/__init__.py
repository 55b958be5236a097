"""Training the whole encoder. Everything here needs the torch extra."""
