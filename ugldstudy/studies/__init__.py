"""A study as a whole: its file, creating and changing it, and what is kept about it."""
