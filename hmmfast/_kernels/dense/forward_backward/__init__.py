"""Sums over all paths."""
