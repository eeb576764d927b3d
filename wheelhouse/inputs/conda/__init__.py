"""Reads conda's and pixi's descriptions of an environment."""
