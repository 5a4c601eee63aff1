"""Runs a study's points with real programs on a real Linux kernel, in virtual time."""
