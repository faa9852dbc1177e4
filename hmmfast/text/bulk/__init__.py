"""Lines, JSON and Arrow in and out, with no Python object per word."""
