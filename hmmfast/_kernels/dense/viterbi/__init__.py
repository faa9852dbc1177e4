"""The best path."""
