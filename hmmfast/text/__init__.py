"""Segmenting and tagging text."""
