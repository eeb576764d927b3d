"""Installs conda packages into a prefix, with no conda."""
