"""One function per command: the public calls of the library."""
