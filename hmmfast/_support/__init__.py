"""Plumbing that every layer may use: files, threads and optional packages."""
