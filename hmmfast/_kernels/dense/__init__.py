"""Recursions for any number of states under one transition matrix."""
