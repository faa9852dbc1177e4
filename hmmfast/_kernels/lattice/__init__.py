"""Recursions whose states or arcs change at each step."""
