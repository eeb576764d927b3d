"""Conda packages: `--conda`, and the channels that a bundled Python comes from."""
